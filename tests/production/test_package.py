"""The package, installed outside the checkout and run by an ordinary user."""

import json
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.support.commands import PAGECUT, wait_for
from tests.support.pages import articles, write_warc
from tests.support.shared import ROOT

pytestmark = pytest.mark.slow

UV = PAGECUT.with_name("uv")
NOBODY = pwd.getpwnam("nobody")
AS_USER = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}


@pytest.fixture(scope="module")
def folder():
    """Not under pytest's own folder, which no other user may enter."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        python = shutil.which("python3", path=os.defpath) if AS_USER else PAGECUT.with_name("python")
        subprocess.check_call([UV, "venv", "--quiet", "--seed", "--python", python, f"{name}/venv"])
        yield Path(name)


def install(folder, how):
    constraint = ["--constraint", ROOT / "requirements.lock"]
    subprocess.check_call([UV, "pip", "uninstall", "--quiet", "--python", folder / "venv", "pagecut"])
    if how == "wheel":
        subprocess.check_call([UV, "build", "--quiet", "--wheel", "--out-dir", folder / "dist", ROOT])
        command = [UV, "pip", "install", "--python", folder / "venv", "--compile-bytecode", *folder.glob("dist/*.whl")]
    else:
        command = [folder / "venv/bin/pip", "install", f"git+{ROOT.as_uri()}"]
    subprocess.check_call([*command, "--quiet", *constraint], cwd=folder)


# As Docker's default profile does, it refuses new user namespaces, and keeps chromium-sandbox from becoming root.
WITHOUT_NAMESPACES = """
import errno, os, sys, seccomp
rules = seccomp.SyscallFilter(seccomp.ALLOW)
rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
for call in ("clone", "unshare"):
    rules.add_rule(seccomp.ERRNO(errno.EPERM), call, seccomp.Arg(0, seccomp.MASKED_EQ, *[0x10000000] * 2))
rules.load()
os.execvp(sys.argv[1], sys.argv[1:])
"""


def sandboxed_renderers(process):
    """The kernel's own word for it: mode 2 is a seccomp filter, and a namespace of its own shows as a second pid."""
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        try:
            if "--type=renderer" in " ".join(child.cmdline()):
                status = dict(line.split(":", 1) for line in Path(f"/proc/{child.pid}/status").read_text().splitlines())
                own_depth = Path("/proc/self/status").read_text().split("NSpid:")[1].splitlines()[0].split()
                if status["Seccomp"].strip() == "2" and len(status["NSpid"].split()) > len(own_depth):
                    found.append(child)
        except (psutil.Error, OSError):
            continue
    return found


@pytest.mark.parametrize("how", ["wheel", "git"])
def test_installed_package_runs_the_main_job(folder, how):
    install(folder, how)
    home = folder / how
    warc, second = write_warc(home / "a.warc.gz", articles(60)), write_warc(home / "b.warc.gz", articles(62))
    if AS_USER:
        shutil.chown(home, NOBODY.pw_uid)
    as_user = {"cwd": home, "env": {"HOME": str(home), "PATH": f"{folder}/venv/bin:{os.defpath}"}, **AS_USER}

    def installed(*arguments):
        done = subprocess.run(["pagecut", *map(str, arguments)], capture_output=True, text=True, **as_user)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr
        return done.stdout

    try:
        assert "in its sandbox" in installed("doctor")
        with subprocess.Popen(["pagecut", "run", warc], stdout=subprocess.DEVNULL, **as_user) as process:
            assert wait_for(lambda: sandboxed_renderers(process), seconds=60)
        assert process.returncode == 0
        installed("airflow", "dags", "test", "pagecut_backfill", "--conf", json.dumps({"sources": [str(second)]}))
        assert installed("sql", "SELECT reader, count(*) FROM corpus GROUP BY 1").split() == [
            "reader,count",
            "browser,62",
        ]
        assert "pagecut" in installed("airflow", "plugins", "--output", "json")
        confined = ["/usr/bin/python3", "-c", WITHOUT_NAMESPACES, "env"]
        refused = subprocess.run(
            [*confined, "pagecut", "inspect", warc, "-o", "a.html"], capture_output=True, text=True, **as_user
        )
        assert refused.returncode == 1 and "PAGECUT_CHROMIUM_SANDBOX=off" in refused.stderr
        unboxed = subprocess.check_output([*confined, "PAGECUT_CHROMIUM_SANDBOX=off", "pagecut", "doctor"], **as_user)
        assert b"renders a page, without its sandbox" in unboxed
        installed("report", "-o", "report.html")
        installed("inspect", warc, "-o", "page.html")
    finally:
        installed("db", "stop")
