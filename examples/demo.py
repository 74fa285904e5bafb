"""Serves the example site on loopback, and runs `pagecut_nightly` on it through Airflow."""

import json
import os
import shlex
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from sqlalchemy import text

from etl.db.engine import transaction

SITE = Path(__file__).parent / "site"
PAGECUT = Path(sys.executable).with_name("pagecut")
PORT = 8765  # the same each time, so that a second demo shows an incremental run
METRICS = "SELECT name, value FROM run_metrics WHERE run_id = :run_id AND host IS NULL AND value <> 0 ORDER BY name"
SAMPLES = """
    SELECT DISTINCT ON (language) title, url, left(text, CASE language WHEN 'zh' THEN 120 ELSE 300 END)
    FROM corpus WHERE host = '127.0.0.1' ORDER BY language, word_count DESC
"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def serve_site() -> str:
    handler = partial(QuietHandler, directory=str(SITE))
    try:
        server = ThreadingHTTPServer(("127.0.0.1", PORT), handler)
    except OSError:
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def main() -> None:
    prefix = ""
    if not os.environ.get("PAGECUT_HOME") and not os.environ.get("PAGECUT_DATABASE_URL"):
        os.environ["PAGECUT_HOME"], prefix = ".demo", "PAGECUT_HOME=.demo "  # apart from any real corpus
    home = Path(os.environ.get("PAGECUT_HOME") or ".demo").expanduser().absolute()
    home.mkdir(parents=True, exist_ok=True)
    site, urls, log = serve_site(), home / "demo-urls.txt", home / "demo.log"
    urls.write_text("".join(f"{site}/{page.name}\n" for page in sorted(SITE.glob("*.html"))))
    print(f"Serving the example site at {site}/ and running pagecut_nightly on it; Airflow logs to {log}", flush=True)

    conf = json.dumps({"sources": [str(urls)], "allow_private": True, "host_delay": 0})
    with log.open("w") as output:
        command = [str(PAGECUT), "airflow", "dags", "test", "pagecut_nightly", "--conf", conf]
        if subprocess.call(command, stdout=output, stderr=output):
            sys.exit(f"The DAG run failed; see {log}, and run {os.path.relpath(PAGECUT)} doctor")

    with transaction() as connection:
        run_id, state = connection.execute(text("SELECT run_id, state FROM runs ORDER BY run_id DESC LIMIT 1")).one()
        print(f"\nRun {run_id}: {state}")
        for name, value in connection.execute(text(METRICS), {"run_id": run_id}):
            print(f"  {name:<32}{round(value, 3):>10g}")
        for title, url, sample in connection.execute(text(SAMPLES)):
            print(f"\n{title}\n{url}\n  {' '.join(sample.split())}...")

    pagecut = prefix + shlex.quote(os.path.relpath(PAGECUT))
    print(
        "\nTry next:\n"
        f'  {pagecut} sql "SELECT title, language, word_count FROM corpus"\n'
        f"  {pagecut} report -o report.html\n"
        f"  {pagecut} db stop"
    )


if __name__ == "__main__":
    main()
