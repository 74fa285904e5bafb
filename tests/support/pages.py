"""Article pages, and archives of them, made from a seed."""

import base64
import gzip
import hashlib
import random
import uuid

_WORDS = """river harbour council winter bridge garden market library engine valley lantern orchard ferry meadow quarry
timber signal cellar island tower canal furnace village pasture granite compass weather journey archive station
opened carried measured repaired crossed gathered planted followed described raised narrow quiet early northern
ancient busy careful distant modest bright the the the of of and and in to with after before near under"""


def paragraphs(seed, count=5):
    generator, words = random.Random(seed), _WORDS.split()

    def sentence():
        return " ".join(generator.choices(words, k=generator.randint(9, 18))).capitalize() + "."

    return [" ".join(sentence() for _ in range(4)) for _ in range(count)]


def article(seed, head="", menu="Home"):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs(seed))
    return (
        f'<!doctype html><html lang="en"><head><title>Report {seed}</title>{head}</head><body>'
        f'<nav><a href="/">{menu}</a> <a href="/about">About</a></nav>'
        f"<main><article><h1>Report {seed}</h1>{body}</article></main>"
        '<footer><a href="/privacy">Privacy</a></footer></body></html>'
    )


def digest(body):
    return "sha1:" + base64.b32encode(hashlib.sha1(body.encode() if isinstance(body, str) else body).digest()).decode()


def record(url, body, date="2024-05-01T12:00:00Z", content_type="text/html", status=200, headers="", **fields):
    """One WARC record, uncompressed. `fields` add to the WARC head or override it, with `_` for `-`."""
    body = body.encode() if isinstance(body, str) else body
    block = f"HTTP/1.1 {status} Status\r\nContent-Type: {content_type}\r\n{headers}\r\n".encode() + body
    head = {
        "WARC_Type": "response",
        "WARC_Target_URI": url,
        "WARC_Date": date,
        "WARC_Record_ID": f"<urn:uuid:{uuid.UUID(bytes=hashlib.md5(f'{url}{date}'.encode() + block).digest())}>",
        "WARC_Payload_Digest": digest(body),
        "Content_Type": "application/http; msgtype=response",
        "Content_Length": len(block),
    } | fields
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in head.items() if value is not None)
    return f"WARC/1.1\r\n{lines}\r\n".encode() + block + b"\r\n\r\n"


def revisit(url, original_body, date, **fields):
    return record(url, "", date, WARC_Type="revisit", **{"WARC_Payload_Digest": digest(original_body)} | fields)


def write_warc(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(gzip.compress(each, mtime=0) if path.suffix == ".gz" else each for each in records))
    return path


def articles(count, hosts=3):
    return [record(f"http://site{n % hosts}.example/{n}", article(n)) for n in range(count)]


def font_bomb(paragraph_count=5000):
    """Each paragraph reopens all the <font>s before it, so the tree grows as the square of their number."""
    return "".join(f'<p><font color="#{n:06x}">x' for n in range(paragraph_count))
