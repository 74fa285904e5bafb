"""The Markdown documents of a round trip, taken from Debian's packages."""

import gzip
import re
from itertools import chain, zip_longest
from pathlib import Path

from markdown_it.common.utils import normalizeReference

from bench.generators import run
from bench.markdown_parts import PARSER

_SIZES = range(600, 24_000)  # characters
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_TEMPLATING = re.compile(r"\{[{%]|``` ?\{|\{\w+\}`")  # one generator's own syntax
_REFERENCE = re.compile(r"(?<!\\)\[((?:[^\[\]`]|`[^`]*`)+)\](?:\[([^\[\]]*)\]|(?![(:\[]))")
_RELATIVE_TARGET = re.compile(r"(\]\(|^\[[^\]\n]+\]: +)(?![a-z]+:|#|<)[./]*", re.MULTILINE)


def write_documents(tools: Path, folder: Path, count: int) -> None:
    """Take documents from each package in turn, so that no large manual outweighs the others."""
    packages = sorted((tools / "debian/usr/share/doc").iterdir())
    by_package = [list(filter(None, map(_usable, sorted(package.rglob("*.md*"))))) for package in packages]
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_package)))
    folder.mkdir(parents=True)
    for number, markdown in enumerate(list(dict.fromkeys(in_turn))[:count]):
        (folder / f"page{number:03}.md").write_text(markdown)
    # MkDocs does not speak CommonMark: it needs lists indented by four. This spelling means the same to all.
    formatter = tools / "venv/bin/mdformat"
    run(folder, formatter, "--number", "--extensions", "gfm", "--extensions", "mkdocs", "--no-validate", ".")
    for document in folder.iterdir():
        document.write_text(_with_inline_links(document.read_text()).expandtabs(4))


def _with_inline_links(markdown: str) -> str:
    """MkDocs also misses a reference whose label has code in it."""
    PARSER.parse(markdown, found := {})
    targets = {label: reference["href"] for label, reference in found.get("references", {}).items()}

    def inline(link: re.Match[str]) -> str:
        target = targets.get(normalizeReference(link[2] or link[1]))
        return f"[{link[1]}]({target})" if target else link[0]

    return _REFERENCE.sub(inline, markdown)


def _usable(file: Path) -> str | None:
    """Return a document with a headline and absolute links, unless it has HTML or one generator's own syntax."""
    if not file.is_file():
        return None
    source = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    markdown = _COMMENT.sub("", _FRONT_MATTER.sub("", source.decode(errors="replace"))).strip()
    if len(markdown) not in _SIZES or _TEMPLATING.search(markdown):
        return None
    blocks = PARSER.parse(markdown)
    if any(token.type.startswith("html") for block in blocks for token in (block, *(block.children or ()))):
        return None
    if blocks[0].tag != "h1":
        markdown = f"# {file.name.partition('.')[0]}\n\n{markdown}"
    return _RELATIVE_TARGET.sub(r"\1https://elsewhere.example/", markdown) + "\n"
