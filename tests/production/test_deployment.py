"""docker-compose.yml: checked by Compose itself, and its services run for real, as plain processes on loopback."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest
import yaml

from etl.admin.local_airflow import stop_processes
from tests.support.airflow import Airflow
from tests.support.commands import PAGECUT, free_port, wait_for
from tests.support.pages import articles, write_warc
from tests.support.s3 import s3_server
from tests.support.shared import ROOT

pytestmark = pytest.mark.slow


def compose_config(*arguments):
    command = ["docker-compose", *arguments, "--file", ROOT / "docker-compose.yml", "config"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def secrets(tmp_path):
    (tmp_path / "env").write_bytes(subprocess.check_output([sys.executable, ROOT / "scripts/make_secrets.py"]))
    return tmp_path / "env"


@pytest.fixture
def services(secrets, monkeypatch):
    monkeypatch.setenv("WORKER_REPLICAS", "2")
    done = compose_config("--env-file", secrets)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


def test_containers_are_confined_and_have_no_default_secret(services, secrets):
    for name, service in services.items():
        assert service["init"] and ("healthcheck" in service or name == "migrate")
        assert service.get("user") in ("postgres", "redis") or "build" in service
        assert all("127.0.0.1" in str(port) for port in service.get("ports", []))
    assert "ports" not in services["worker"] and "container_name" not in services["worker"]
    assert services["worker"]["depends_on"]["api-server"] == {"condition": "service_healthy"}
    assert "\nUSER 50000\n" in (ROOT / "Dockerfile").read_text()

    lines = secrets.read_text().splitlines()
    for line in lines:
        secrets.write_text("\n".join(other for other in lines if other != line))
        assert "run make .env" in compose_config("--env-file", secrets).stderr


def is_up(url):
    try:
        return httpx.get(f"{url}/api/v2/version").is_success
    except httpx.TransportError:
        return False


def test_backfill_runs_across_two_celery_workers(services, secrets, postgres, query, tmp_path):
    """With more batches than slots, and a queue that fails what waits in it for 10 s."""
    api_port, redis_port = free_port(), free_port()
    metadata = re.sub(r"@/\w+", "@/airflow", postgres().replace(":", "+psycopg2:", 1))
    given = services["worker"]["environment"]
    on_loopback = {
        "AIRFLOW__API__HOST": "127.0.0.1",
        "AIRFLOW__API__PORT": str(api_port),
        "AIRFLOW__CELERY__BROKER_URL": given["AIRFLOW__CELERY__BROKER_URL"].replace(
            "@redis:6379", f"@127.0.0.1:{redis_port}"
        ),
        "AIRFLOW__CELERY__RESULT_BACKEND": f"db+{metadata}",
        "AIRFLOW__CELERY__WORKER_CONCURRENCY": "1",
        "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "dags"),
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(ROOT / "plugins"),
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"http://127.0.0.1:{api_port}/execution/",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": metadata,
        "AIRFLOW__SCHEDULER__TASK_QUEUED_TIMEOUT": "10",
        "AIRFLOW__SCHEDULER__TASK_QUEUED_TIMEOUT_CHECK_INTERVAL": "1",
        "PAGECUT_DATABASE_URL": os.environ["PAGECUT_DATABASE_URL"],
        "PAGECUT_STORE": "s3://bucket/store",
        "PATH": f"{PAGECUT.parent}:{os.environ['PATH']}",
    }

    def launch(service, *arguments, name=None):
        home = tmp_path / (name or service)
        home.mkdir()
        environment = os.environ | given | on_loopback | {"AIRFLOW_HOME": str(home), "PAGECUT_HOME": str(home / "own")}
        command = [part.replace("$$", "$") for part in services[service]["command"]]
        with (home / "output.log").open("w") as log:
            running.append(subprocess.Popen([*command, *arguments], env=environment, cwd=home, stdout=log, stderr=log))
        return running[-1]

    running = []
    with s3_server() as s3, ExitStack() as stack:
        stack.callback(stop_processes, running)
        assert shutil.which("redis-server")
        launch("redis", "--bind", "127.0.0.1", "--port", str(redis_port))
        assert launch("migrate").wait() == 0
        launch("api-server")
        wait_for(lambda: is_up(f"http://127.0.0.1:{api_port}"), pause=0.5)
        for name in ("one", "two"):
            launch("worker", "--celery-hostname", f"{name}@local", name=name)
            wait_for(lambda name=name: " ready." in (tmp_path / name / "output.log").read_text())
        for service in ("scheduler", "dag-processor"):
            launch(service)
        s3.put(str(write_warc(tmp_path / "a.warc.gz", articles(320))), "bucket/crawl/a.warc.gz")
        airflow = Airflow(f"http://127.0.0.1:{api_port}", re.search("ADMIN_PASSWORD=(.*)", secrets.read_text())[1])

        dag_run = airflow.trigger("pagecut_backfill", sources=["s3://bucket/crawl/*.warc.gz"], workers=6)
        assert [process.returncode for process in running if process.poll() is not None] == [0]  # only `migrate`
        assert airflow.wait(dag_run) == "success"
        assert airflow.call("GET", "/pools/pagecut")["slots"] == 2
        tasks = airflow.tasks(dag_run)
        assert sum(task["task_id"] == "batch.render" for task in tasks) > 2
        assert {(task["pool"], task["try_number"]) for task in tasks} == {("pagecut", 1)}
        assert s3.find("bucket/store/layouts") and not s3.find("bucket/store/work")

    assert query("SELECT reader, count(*) FROM corpus GROUP BY 1") == [("browser", 320)]
    for name in ("one", "two"):
        assert list((tmp_path / name).glob("logs/dag_id=pagecut_backfill/run_id=manual*/task_id=batch.*"))
        assert {path.name for path in (tmp_path / name).glob("own/*")} <= {"cache"}
