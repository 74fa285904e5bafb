"""Pages that scripts build, on a night when a request fails."""

import json

from tests.support import sites
from tests.support.pages import paragraphs
from tests.support.server import Reply
from tests.support.sites import body_of

APOLOGY = "Jotain meni pieleen, emmekä saaneet haettua tätä juttua. Yritä hetken kuluttua uudelleen, tai palaa etusivulle ja valitse sieltä jokin toinen juttu."  # noqa: E501
APP = f"""
    fetch('/tracker?' + Math.random()).catch(() => 0);
    {sites.FILL}.catch(() => {{ if (location.pathname == '/apologetic') app.innerHTML = {json.dumps(APOLOGY)} }})
"""


def test_the_good_text_stays_and_the_next_night_renders_again(site):
    names = ["plain", "apologetic", "edited"]
    site.listed = [f"/{name}" for name in names]
    good = {f"/{name}.json": sites.data(name, paragraphs(name)) for name in names} | {"/app.js": sites.script(APP)}
    site.pages |= good | {f"/{name}": sites.shell(name) for name in names}
    corpus = {f"/{name}": body_of(name) for name in names}
    assert set(site.night("--reader", "browser").values()) == {"stored"}

    site.pages["/app.js"] = Reply("", 503)
    assert set(site.night("--reader", "browser").values()) == {"held: unfilled shell"}
    assert site.corpus() == corpus and site.is_red

    site.pages |= good | {"/plain.json": Reply("", 500), "/apologetic.json": Reply("", 500)}
    site.pages["/edited.json"] = sites.data("edited", paragraphs("edited")[:2])
    outcomes = {"/plain": "held: unfilled shell", "/apologetic": "held: script failed", "/edited": "stored"}
    assert site.night("--reader", "browser") == outcomes
    assert site.corpus() == corpus | {"/edited": "\n\n".join(paragraphs("edited")[:2])}

    site.pages |= good | {"/plain.json": sites.data("plain", paragraphs("anew"))}
    site.night("--reader", "browser")
    assert site.corpus() == corpus | {"/plain": body_of("anew")}
