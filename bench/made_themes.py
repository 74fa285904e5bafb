"""The shells of made pages: real themes and plain templates, with a mark each for the headline and the body."""

import json
import random
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from bench.generators import run

TITLE, BODY = "TITLEMARK", "<p>BODYMARK</p>"
_HEXO = ("landscape", "butterfly", "solitude")
_PELICAN = ("notmyidea", "simple")
_SPHINX = ("alabaster", "classic", "sphinx_rtd_theme", "furo")
_MKDOCS = ("mkdocs", "readthedocs", "material")
# The page of each Start Bootstrap template, its headline, and the element whose content is the body.
_BOOTSTRAP = {
    "clean-blog": ("post.html", "h1", "article .col-md-10"),
    "blog-post": ("index.html", "h1", "article section"),
    "shop-item": ("index.html", "h1", "p.lead"),
    "modern-business": ("blog-post.html", "h1", "article section"),
    "business-casual": ("about.html", "h2", ".about-heading-content p"),
    "simple-sidebar": ("index.html", "h1", "#page-content-wrapper > .container-fluid p"),
}
_OTHER_PAGES = ("Getting started", "A week in the hills", "Notes on the new release", "Questions and answers")


@dataclass
class Theme:
    name: str
    site: Path  # the folder that is served
    page: str  # the path in it of the page with the marks
    html: str
    kind: str = "article"


def real_themes(tools: Path, work: Path) -> Iterator[Theme]:
    """Build each theme once, in a folder of its own under `work`."""
    for builder, names in ((_hexo, _HEXO), (_pelican, _PELICAN), (_sphinx, _SPHINX), (_mkdocs, _MKDOCS)):
        for name in names:
            project = work / f"{builder.__name__[1:]}-{name}"
            if not (project / "site").exists():
                project.mkdir(parents=True, exist_ok=True)
                builder(tools, project, name)
            html = (project / "site/marked.html").read_text()
            kind = "documentation" if builder in (_sphinx, _mkdocs) else "article"
            yield Theme(project.name.replace("_", "-"), project / "site", "marked.html", html, kind)
    for name, (page, headline, body) in _BOOTSTRAP.items():
        site = tools / f"node_modules/startbootstrap-{name}/dist"
        yield Theme(f"bootstrap-{name}", site, page, _marked((site / page).read_text(), headline, body))


def _marked(html: str, headline: str, body: str) -> str:
    document = LexborHTMLParser(html)
    document.css_first("title").inner_html = document.css_first(headline).inner_html = TITLE
    holder = document.css_first(body)
    if holder.tag == "p":
        for other in holder.parent.css("p")[1:]:
            other.decompose()
        holder.replace_with("HOLDERMARK")
    else:
        holder.inner_html = BODY
    return document.html.replace("HOLDERMARK", f"<div>{BODY}</div>")


def _write_pages(folder: Path, template: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "marked.md").write_text(template.format(title=TITLE, day=3, slug="marked") + "BODYMARK\n")
    for day, title in enumerate(_OTHER_PAGES, 1):
        (folder / f"page{day}.md").write_text(template.format(title=title, day=day, slug=f"page{day}") + title)


def _hexo(tools: Path, project: Path, name: str) -> None:
    (project / "node_modules").symlink_to(tools / "node_modules")
    renderers = [f"hexo-renderer-{each}" for each in ("ejs", "pug", "stylus", "marked")]
    package = {"hexo": {"version": "7"}, "dependencies": dict.fromkeys(["hexo", *renderers], "*")}
    (project / "package.json").write_text(json.dumps(package))
    (project / "_config.yml").write_text(f"theme: {name}\npublic_dir: site\npermalink: :title.html\nlanguage: en\n")
    _write_pages(project / "source/_posts", "---\ntitle: {title}\ndate: 2024-03-0{day}\ntags: [notes]\n---\n")
    run(project, tools / "node_modules/.bin/hexo", "generate")


def _pelican(tools: Path, project: Path, name: str) -> None:
    _write_pages(project / "content", "Title: {title}\nDate: 2024-03-0{day}\nSlug: {slug}\nAuthor: Staff\n\n")
    run(project, tools / "venv/bin/pelican", "content", "--output", "site", "--theme-path", name)


def _sphinx(tools: Path, project: Path, name: str) -> None:
    _write_pages(project / "docs", "# {title}\n\n")
    (project / "docs/conf.py").write_text(f'project = "Guide"\nextensions = ["myst_parser"]\nhtml_theme = "{name}"\n')
    (project / "docs/index.rst").write_text("Guide\n=====\n\n.. toctree::\n   :glob:\n\n   *\n")
    run(project, tools / "venv/bin/sphinx-build", "--quiet", "docs", "site")


def _mkdocs(tools: Path, project: Path, name: str) -> None:
    _write_pages(project / "docs", "# {title}\n\n")
    shutil.copy(project / "docs/page1.md", project / "docs/index.md")
    (project / "mkdocs.yml").write_text(f"site_name: Guide\nuse_directory_urls: false\ntheme: {name}\n")
    run(project, tools / "venv/bin/mkdocs", "build", "--quiet")


def plain_style(chance: random.Random) -> str:
    """A small site's stylesheet, for the classes of `made_parts`. Many a page has none."""
    if chance.random() < 0.45:
        return ""
    shade = chance.choice(["#f4f4f4", "#eef3f8", "#fff8e5", "#fff", "#fff"])
    rules = [
        f"body{{font:{chance.randint(14, 19)}px/1.5 {chance.choice(['serif', 'sans-serif'])};color:#222;"
        f"max-width:{chance.randint(640, 1300)}px;margin:auto}}",
        f"footer,.footer{{font-size:{chance.randint(11, 16)}px;color:#666;background:{shade};padding:20px}}",
        f"aside,.sidebar,.widget,.promo,.related{{background:{shade};border:{chance.randint(0, 1)}px solid #ccc}}",
        f"nav a,.menu a{{margin:0 8px}}nav li,.menu li{{display:{chance.choice(['inline', 'block'])}}}",
    ]
    return f"<style>{''.join(rules)}</style>"
