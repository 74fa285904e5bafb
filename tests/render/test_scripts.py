import io
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from PIL import Image

from etl.records.capture import Capture
from etl.render.renderer import Renderer
from etl.settings.recipe import RenderOptions
from etl.store.packing import pack
from tests.render.helpers import SITE, Files, element, page, shown, size_of, text_of

SHELL = '<!doctype html><noscript>Please turn on JavaScript to see this.</noscript><div id="app">Loading</div>'
FILL = "fetch('story.json').then(r => r.json()).then(story => { app.innerHTML = `<p>${story.text}</p>` })"
STORY = '{"text": "The filled text, 填入的文字"}'
ARTICLE = "<p>" + "An ordinary article has plenty of its own words. " * 40


def shell(script, **files):
    return page(f"{SHELL}<script src=app.js></script>", late={"/app.js": script, "/story.json": STORY, **files})


def test_a_shell_is_filled_from_a_json_request(render):
    layout = render(shell(FILL))
    assert (shown(layout), layout.used_scripts) == (["The filled text, 填入的文字"], True)


@pytest.mark.parametrize(
    "script",
    [
        f"setTimeout(() => {{ {FILL} }}, 3000)",
        f"requestAnimationFrame(function again() {{ requestAnimationFrame(again) }}); setInterval(() => 0); {FILL}",
        f"alert('hello'); fetch('missing').catch(() => {FILL})",
        f"onload = () => {{ location = '/elsewhere'; setTimeout(() => {FILL}, 100) }}",
        f"""app.style.marginTop = '3000px';
        new IntersectionObserver(([seen]) => seen.isIntersecting && {FILL}).observe(app)""",
    ],
    ids=["timer", "never idle", "dialog and failed request", "redirect", "lazy"],
)
def test_text_that_comes_late(render, script):
    assert "The filled text" in text_of(render(shell(script)))


def test_components_keep_their_text_and_styles(render):
    script = """
    customElements.define('x-story', class extends HTMLElement { connectedCallback() {
      const root = this.attachShadow({mode: 'closed'}), sheet = new CSSStyleSheet();
      sheet.replaceSync('p { width: 123px }');
      root.adoptedStyleSheets = [sheet];
      root.innerHTML = '<p id=inner>Inside the shadow</p><slot></slot>';
    }});
    document.head.appendChild(document.createElement('style')).sheet.insertRule('#outer { width: 45px }');
    app.innerHTML = '<style>:not(:defined) { display: none }</style><x-story><p id=outer>Slotted</p></x-story>';
    """
    layout = render(shell(script))
    assert shown(layout) == ["Inside the shadow", "Slotted"]
    assert (size_of(layout, "inner")[0], size_of(layout, "outer")[0]) == (123, 45)


def test_a_visit_replays_from_what_it_fetched(render):
    class Web(Files):
        def get(self, urls, *, fetch=False, cors=False):
            self.late |= {url.removeprefix(self.site): STORY for url in urls if "story.json" in url}
            return super().get(urls, fetch=fetch)

    script = FILL.replace("'story.json'", "`story.json?${Math.random()}&${Date.now()}`")
    live = replace(shell(script), resources=Web(late={"/app.js": script}), captured_at=datetime(2024, 5, 1, tzinfo=UTC))
    first = render(live)
    assert first.used_scripts
    assert pack(render(replace(live, resources=Files(live.resources.late)))) == pack(first)


def test_a_saved_page_gets_the_files_beside_it(render):
    files = Files({"/app.js": FILL, "/story.json": STORY}, site="file:///saved")
    assert render(Capture("file:///saved/page.html", shell(FILL).html, files)).used_scripts


def test_scripts_are_not_paid_for_on_an_article(render):
    capture = page(f"{ARTICLE}<script src=app.js></script>", late={"/app.js": "document.write('more')"})
    assert not render(capture).used_scripts
    assert capture.resources.fetched == []


def test_a_whole_page_in_noscript_is_no_shell(render):
    assert not render(
        page(f"<body><noscript>{ARTICLE}</noscript>{shell(FILL).html}", late={"/app.js": FILL})
    ).used_scripts


def test_an_empty_mount_in_a_wordy_frame_is_a_shell(render):
    capture = shell(FILL)
    assert render(replace(capture, html=capture.html + "<p>A notice about cookies. " * 30)).used_scripts


def test_the_first_layout_stays_when_scripts_gain_nothing(render):
    layout = render(shell("app.remove()"))
    assert (layout.used_scripts, layout.texts[-1]) == (False, "Loading")


@pytest.mark.parametrize(("scripts", "html", "used"), [("on", ARTICLE, True), ("off", SHELL, False)])
def test_scripts_on_and_off(scripts, html, used):
    with Renderer(RenderOptions(scripts=scripts)) as renderer:
        layout = renderer.render(page(f"{html}<script>document.write('<p>Written by a script')</script>"))
    assert ("Written by a script" in layout.texts, layout.used_scripts) == (used, used)


def test_an_endless_script_gives_a_reason_and_spares_the_next_page():
    with Renderer(RenderOptions(render_timeout=6)) as renderer:
        layout = renderer.render(shell("for (;;);"))
        assert (layout.reader, layout.fallback_reason) == ("browser", "scripts: they did not finish in time")
        assert renderer.render(page(ARTICLE)).fallback_reason is None


LATE = "setTimeout(() => { app.innerHTML = '<p class=late>Late</p>' }, 30000)"


@pytest.mark.parametrize("selector", ["#app .late", "//p[text() = 'Late']"])
def test_wait_for_runs_the_scripts_of_any_page_until_it_matches(render, selector):
    capture = shell(LATE)
    layout = render(replace(capture, html=ARTICLE + capture.html, wait_for=selector))
    assert (layout.texts[-1], layout.fallback_reason, layout.failed_requests) == ("Late", None, [])


@pytest.mark.parametrize("selector", [".never", "not [a selector"])
def test_waiting_in_vain_is_said(render, selector):
    layout = render(replace(shell(FILL), wait_for=selector))
    assert "The filled text" in text_of(layout)
    assert layout.fallback_reason == f"scripts: nothing matched wait_for {selector!r}"
    assert layout.failed_requests == [f"{SITE}/#wait_for"]


def test_a_route_is_shown_in_place_of_the_text_that_all_routes_are_served(render):
    capture = page(f"<main id=app>{ARTICLE}</main><script>app.textContent = location.hash</script>")
    assert render(replace(capture, url=f"{SITE}/#/install")).texts == ["#/install"]
    assert not render(replace(capture, url=f"{SITE}/#install")).used_scripts


def test_a_drawing_on_a_canvas_is_pictured(render):
    drawing = "const pen = c.getContext('2d'); pen.fillStyle = '#00f'; pen.fillRect(0, 0, 400, 300)"
    layout = render(
        page(f"<title>picture</title><canvas id=c width=400 height=300></canvas><script>{drawing}</script>")
    )
    assert size_of(layout, "c") == (400, 300)
    assert layout.attributes[element(layout, "c")].keys() == {"id", "width", "height"}
    assert Image.open(io.BytesIO(layout.picture[0])).convert("RGB").getpixel((200, 200)) == (0, 0, 255)
