"""What other extractors make of a labelled set, each with its defaults."""

import json
from contextlib import suppress
from pathlib import Path

from bench.segment_pages import SHARED
from etl.runners.single_page import captures_of


def trafilatura(html: str, url: str) -> dict:
    from trafilatura import bare_extraction

    found = bare_extraction(html, url=url, with_metadata=True, include_comments=False)
    return {"text": found.text, "title": found.title, "author": found.author, "published": found.date} if found else {}


def resiliparse(html: str, url: str) -> dict:
    from resiliparse.extract.html2text import extract_plain_text

    return {"text": extract_plain_text(html, main_content=True)}


def readability(html: str, url: str) -> dict:
    from readability import Document
    from readability.readability import Unparseable
    from resiliparse.extract.html2text import extract_plain_text

    with suppress(Unparseable):
        return {"text": extract_plain_text(Document(html).summary(), list_bullets=False, alt_texts=False)}
    return {}


PEERS = {"trafilatura": trafilatura, "Resiliparse": resiliparse, "Readability": readability}


def results(peer: str, name: str, folder: Path | None) -> dict[str, dict]:
    """By URL. `folder` keeps them for next time."""
    file = folder and folder / f"{name}.{peer}.json"
    if file and file.exists():
        return json.loads(file.read_text())
    captures = captures_of(str(SHARED / "corpus" / f"{name}.warc.gz"))
    found = {url: PEERS[peer](capture.html, url) for url, capture in captures}
    if file:
        file.write_text(json.dumps(found))
    return found
