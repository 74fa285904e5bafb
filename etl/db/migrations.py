"""Applies the files of sql/migrations, in order and each once."""

import logging

from sqlalchemy import Connection, func, inspect, select
from sqlalchemy.schema import CreateSchema

from etl.db.expressions import lock_until_commit
from etl.db.tables import migrations
from etl.errors import PagecutError
from etl.paths import bundled

log = logging.getLogger(__name__)


def migrate(connection: Connection) -> None:
    """Apply what is missing in one transaction. The connection must have none open."""
    files = {file.stem: file for file in sorted((bundled("sql") / "migrations").glob("*.sql"))}
    with connection.begin():
        if _applied(connection) == files.keys():
            return
    with connection.begin():
        lock_until_commit(connection, "migrations")
        if not inspect(connection).has_schema("pagecut"):  # IF NOT EXISTS would need the right to create one
            connection.execute(CreateSchema("pagecut"))
        migrations.create(connection, checkfirst=True)
        applied = _applied(connection)
        if unknown := applied - files.keys():
            raise PagecutError(f"the database was migrated by a newer pagecut ({max(unknown)}); upgrade this one")
        for name in sorted(files.keys() - applied):
            log.info("Applying the migration %s", name)
            script = files[name].read_text(encoding="utf-8")
            connection.exec_driver_sql(script, execution_options={"no_parameters": True})
            connection.execute(migrations.insert().values(name=name))


def _applied(connection: Connection) -> set[str]:
    if not connection.scalar(select(func.to_regclass(migrations.fullname))):
        return set()
    return set(connection.scalars(select(migrations.c.name)))
