"""The browser is killed, hangs, grows or is missing."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil
import pytest

from etl.errors import PagecutError
from etl.render import browser, chromium
from etl.render.renderer import Renderer
from etl.settings.recipe import RenderOptions
from etl.store.packing import pack
from tests.render.helpers import page
from tests.support.shared import ROOT

PAGE = page("<p>Some <b>text</b>" * 300)
MARKS = {"driver": "run-driver", "browser": "--remote-debugging-pipe", "tab": "--type=renderer"}


@pytest.fixture
def started():
    """Lists the processes that this test has started, of one kind or of all."""
    earlier = set(psutil.Process().children(recursive=True))

    def processes(kind=None):
        found = []
        for process in set(psutil.Process().children(recursive=True)) - earlier:
            with suppress(psutil.Error):
                command = " ".join(process.cmdline())
                if kind is None or (MARKS[kind] in command and (kind == "tab" or "--type=" not in command)):
                    found.append(process)
        return found

    return processes


def survivors(processes):
    for _ in range(200):
        alive = []
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                alive += [process] if process.status() != psutil.STATUS_ZOMBIE else []
        if not alive:
            break
        time.sleep(0.1)
    return alive


@pytest.mark.parametrize(
    ("kind", "sign"),
    [(kind, signal.SIGKILL) for kind in MARKS]
    + [pytest.param(kind, signal.SIGSTOP, marks=[] if kind == "tab" else pytest.mark.slow) for kind in MARKS],
)
def test_an_innocent_page_is_rendered_again(started, kind, sign):
    with Renderer(RenderOptions(render_timeout=6)) as renderer:
        expected = pack(renderer.render(PAGE))
        first, victims = started(), started(kind)
        assert victims
        striker = threading.Timer(0.02, lambda: [victim.send_signal(sign) for victim in victims])
        striker.start()
        while striker.is_alive():
            assert pack(renderer.render(PAGE)) == expected
        assert pack(renderer.render(PAGE)) == expected
        second = started()
    assert survivors(first + second) == []


def test_markup_takes_a_page_that_the_browser_is_too_slow_for():
    with Renderer(RenderOptions(render_timeout=0.002)) as renderer:
        layout = renderer.render(PAGE)
    assert (layout.reader, layout.fallback_reason, len(layout.texts)) == ("markup", "browser: it took too long", 600)


def test_a_grown_browser_is_replaced(started, monkeypatch):
    with Renderer(RenderOptions()) as renderer:
        expected = pack(renderer.render(PAGE))
        first = started()
        monkeypatch.setattr(browser, "_MAX_MEMORY", 0)
        monkeypatch.setattr(browser, "_NODES_BETWEEN_MEMORY_CHECKS", 0)
        assert pack(renderer.render(PAGE)) == expected
        assert survivors(first) == []


def test_a_page_that_eats_memory_is_stopped(monkeypatch):
    monkeypatch.setattr(chromium, "MAX_BROWSER_MEMORY", 500 * 2**20)
    eater = "document.write(1); for (all = []; all.length < 60; ) all.push(new Uint8Array(1e7).fill(1)); for (;;);"
    with Renderer(RenderOptions(render_timeout=90)) as renderer:
        assert renderer.render(page(f"<script>{eater}</script>")).fallback_reason == "scripts: it took too much memory"


def test_a_forked_process_gets_a_browser_of_its_own():
    program = """
import os
from etl.render.renderer import Renderer, RenderOptions
from tests.render.helpers import page
renderer = Renderer(RenderOptions())
renderer.render(page("a"))
if os.fork():
    os.wait()
print(renderer.render(page("b")).reader, flush=True)
"""
    done = subprocess.run([sys.executable, "-W", "ignore", "-c", program], cwd=ROOT, capture_output=True, timeout=120)
    assert (done.stdout, done.stderr) == (b"browser\nbrowser\n", b"")


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_nothing_outlives_a_killed_worker(started, tmp_path, kill):
    program = """
from etl.render.renderer import Renderer, RenderOptions
from tests.render.helpers import page
renderer = Renderer(RenderOptions(), lambda layout: True)
print(renderer.render(page("<p>a")).reader, flush=True)
renderer.render(page("<script>document.write(1); for (;;);</script>"))
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, start_new_session=True) as worker:
        assert worker.stdout.readline() == b"browser\n"
        time.sleep(0.5)
        processes = started()
        kill(worker.pid, signal.SIGKILL)
    assert survivors(processes) == []
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("path", "message"), [("/no/such/chromium", "was not found"), ("false", "does not start")])
def test_a_missing_chromium_stops_the_run(monkeypatch, path, message):
    monkeypatch.setenv("PAGECUT_CHROMIUM", path)
    with Renderer(RenderOptions()) as renderer, pytest.raises(PagecutError, match=f"{message}.*install"):
        renderer.render(PAGE)
    with Renderer(RenderOptions(reader="markup")) as renderer:
        assert renderer.render(PAGE).reader == "markup"


def test_it_works_inside_an_event_loop(render):
    async def main():
        return render(PAGE)

    assert asyncio.run(main()).reader == "browser"


@pytest.mark.parametrize("scripts", ["off", "on"])
def test_chromium_reaches_no_network_and_no_file(tmp_path, scripts):
    secret = tmp_path / "secret.js"
    secret.write_text("document.write('the secret')")
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        here, datagrams = (f"127.0.0.1:{listener.getsockname()[1]}" for listener in (tcp, udp))
        html = f"""<link rel=preconnect href=http://{here}><link rel=stylesheet href=http://{here}/a.css>
        <p style='background: image-set("http://{here}/b" 1x)'>Words<img src=http://{here}/c>
        <iframe src={secret.as_uri()}></iframe><script src={secret.as_uri()}></script>
        <script>fetch('http://{here}/d'); new WebSocket('ws://{here}'); navigator.sendBeacon('http://{here}/e')</script>
        <script>const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{datagrams}'}},
          {{urls: 'turn:{here}?transport=tcp', username: 'a', credential: 'b'}}]}});
        peer.createDataChannel(''); peer.setLocalDescription()</script>"""
        with Renderer(RenderOptions(scripts=scripts), lambda layout: True) as renderer:
            layout = renderer.render(page(html))
        assert (layout.texts, layout.used_scripts, len(layout.picture)) == (["Words"], scripts == "on", 1)
        for listener, receive in ((tcp, tcp.accept), (udp, lambda: udp.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


def test_find_chromium_prefers_the_variable(monkeypatch):
    monkeypatch.setenv("PAGECUT_CHROMIUM", sys.executable)
    assert chromium.find_chromium() == sys.executable
