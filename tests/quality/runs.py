"""Real runs over small archives, for the tests of quality, exports and the plugin."""

from etl.runners.local import run_pipeline
from etl.settings import Settings
from tests.support.pages import paragraphs, record, write_warc


def run(*sources, kind="run", **options):
    settings = Settings(**{"reader": "markup", "workers": 1, "allow_private": True, "host_delay": 0} | options)
    return run_pipeline([str(source) for source in sources], settings, kind)


def story(seed, count=5, title=None, more=""):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs(seed, count))
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title or f"Story {seed}"}</title></head>'
        f'<body><nav><a href="/">Home</a> <a href="/about">About</a></nav><main><article>{body}{more}</article></main>'
        '<footer><a href="/privacy">Privacy</a></footer></body></html>'
    )


class Nights:
    """Each call runs an archive of the given pages, by URL, captured a day after the last."""

    def __init__(self, folder):
        self._folder, self._day = folder, 0

    def __call__(self, pages, **options):
        self._day += 1
        date = f"2024-05-{self._day:02}T12:00:00Z"
        records = [
            record(url, "Sorry", date, status=page) if isinstance(page, int) else record(url, page, date)
            for url, page in pages.items()
        ]
        return run(write_warc(self._folder / f"{self._day}.warc", records), **options)
