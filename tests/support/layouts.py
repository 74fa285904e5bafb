"""A way to make a stage fail as a bug in it would."""

from dataclasses import replace

from etl.store.files import Store
from tests.support.rows import query


def spoil_layout(url):
    [(file, key)] = query("SELECT layout_file, layout_key FROM captures WHERE url = %s", url)
    records = Store().read_records(file)
    Store().write_records(file, [replace(each, content=b"?") if each.position == key else each for each in records])
