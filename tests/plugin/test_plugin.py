import subprocess
import sys

import httpx

from tests.quality.runs import Nights
from tests.quality.viewing import INJECTED, MARKUP, URLS, browser_page, run_two_nights
from tests.support.airflow import running_airflow
from tests.support.shared import ROOT

PATHS = ("/", "/runs/2", "/pages/1", "/find?q=harbour", "/diff?old=1&new=2")


def test_only_a_logged_in_user_gets_from_airflows_menu_to_a_pages_blocks(database, tmp_path):
    run_two_nights(Nights(tmp_path), reader="browser")
    with running_airflow() as airflow, browser_page() as page:

        def statuses(paths, **headers):
            return {
                httpx.get(f"{airflow.url}/pagecut{path}", headers=headers, timeout=120).status_code for path in paths
            }

        assert statuses(PATHS) == {401}
        assert statuses(PATHS, Authorization="Bearer wrong") == {403}
        assert statuses(PATHS, Authorization=f"Bearer {airflow.token}") == {200}
        assert statuses(["/docs", "/redoc", "/openapi.json"]) == {404}

        page.goto(airflow.url)
        airflow.log_in(page)
        page.click("a[href$='plugin/pagecut']")
        frame = page.frame_locator("iframe")

        def shows(heading, name):
            frame.locator("h1", has_text=heading).wait_for()
            assert frame.locator(INJECTED).count() == 0
            page.screenshot(path=tmp_path / f"{name}.png")

        shows("Runs", "runs")
        frame.get_by_role("link", name="Run 2").click()
        shows("Run 2", "report")
        frame.locator("#drift").get_by_role("link", name=URLS[0]).click()
        shows(MARKUP, "blocks")
        assert MARKUP in frame.locator(".prose").inner_text()
        assert frame.locator(".drawing .box").count() == frame.locator(".blocks li").count() > 1
        frame.get_by_role("link", name="History").click()
        shows("History", "history")
        assert frame.locator("[name=q]").input_value() == URLS[0]
        assert frame.locator("#versions tbody tr").count() == 2
        frame.locator("[name=q]").fill("harbour wall notice")
        frame.locator("[name=q]").press("Enter")
        shows("Search", "search")
        assert frame.locator(".entry h3").all_inner_texts() == [MARKUP]


def test_a_task_that_loads_the_plugin_imports_none_of_its_pages(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    script = "import sys, pagecut_plugin; print([m for m in sys.modules if m == 'etl' or 'api.security' in m])"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT / "plugins", capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines()[-1] == "[]"
