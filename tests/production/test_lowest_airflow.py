"""The package beside the lowest Airflow that it supports."""

import json
import os
import re
import subprocess
import sys

import httpx
import pytest

from tests.support.airflow import running_airflow
from tests.support.commands import PAGECUT
from tests.support.pages import article, articles, write_warc
from tests.support.shared import ROOT

pytestmark = pytest.mark.slow

LOWEST = re.search(r"apache-airflow>=([\d.]+)", (ROOT / "pyproject.toml").read_text())[1] + ".0"
RELEASED = "2026-04-15"  # as with Airflow's own constraints file: it does not start with later libraries


def test_installing_leaves_airflow_alone_and_the_dags_and_the_plugin_work(query, server, tmp_path):
    def uv(*arguments):
        environment = os.environ | {"VIRTUAL_ENV": str(tmp_path / "venv")}
        return subprocess.check_output([PAGECUT.with_name("uv"), "--quiet", *arguments], env=environment, text=True)

    def airflows_packages():
        packages = json.loads(uv("pip", "list", "--format", "json"))
        return {each["name"]: each["version"] for each in packages if each["name"].startswith("apache-airflow")}

    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", f"apache-airflow=={LOWEST}", "--exclude-newer", RELEASED)
    before = airflows_packages()
    uv("pip", "install", ROOT)
    assert airflows_packages() == before and before["apache-airflow"] == LOWEST

    server.pages["/"] = article(100)
    with running_airflow(tmp_path / "venv/bin/pagecut") as airflow:
        assert airflow.call("GET", "/version")["version"] == LOWEST
        assert airflow.run("pagecut_backfill", sources=str(write_warc(tmp_path / "a.warc", articles(5)))) == "success"
        assert airflow.run("pagecut_nightly", sources=server.url(), allow_private=True, host_delay=0) == "success"
        assert airflow.run("pagecut_reextract", granularity=3) == "success"
        report = httpx.get(f"{airflow.url}/pagecut/runs/2", headers=airflow.api.headers, timeout=120)
        assert "Passed" in report.text
        assert httpx.get(f"{airflow.url}/pagecut/runs/2").status_code == 401
        [plugin] = [each for each in airflow.call("GET", "/plugins")["plugins"] if each["name"] == "pagecut"]
        assert len(plugin["external_views"]) == 2
    assert query("SELECT count(*) FROM corpus") == [(6,)]
