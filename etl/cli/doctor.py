"""`pagecut doctor`."""

import io
import os
import shutil
import subprocess
import sys
from collections.abc import Callable

import click

from etl.errors import PagecutError, printable
from etl.page import renderer_for
from etl.records.capture import Capture, NoResources
from etl.segment.ocr import installed_languages, require
from etl.settings import Settings
from etl.store.database import transaction
from etl.store.files import Store


@click.command()
def command() -> None:
    """Try each part, and name what is missing and how to get it."""
    checks: dict[str, Callable[[], str]] = {
        "Chromium": _chromium,
        "Fonts": _fonts,
        "Tesseract": _tesseract,
        "PostgreSQL": _database,
        "Store": _store,
    }
    healthy = True
    for name, check in checks.items():
        try:
            click.echo(f"ok       {name}: {check()}")
        except PagecutError as error:
            click.echo(f"MISSING  {name}: {printable(str(error))}")
            healthy = False
    sys.exit(0 if healthy else 1)


def _chromium() -> str:
    with renderer_for(Settings()) as renderer:
        layout = renderer.render(Capture("http://doctor.invalid/", "<p>A page.</p>", NoResources()))
    if layout.fallback_reason:
        raise PagecutError(f"it starts, but does not render: {layout.fallback_reason}")
    return "renders a page, " + ("without its sandbox, as root" if os.geteuid() == 0 else "in its sandbox")


def _fonts() -> str:
    if not shutil.which("fc-list"):
        return "not checked, as there is no fc-list"
    for language, package in {"en": "fonts-liberation", "zh": "fonts-noto-cjk", "ja": "fonts-noto-cjk"}.items():
        if not subprocess.run(["fc-list", f":lang={language}"], capture_output=True, check=False).stdout:
            raise PagecutError(f"none covers the language {language}: install one (on Debian, {package})")
    return "English, Chinese and Japanese"


def _tesseract() -> str:
    require("eng+chi_sim+chi_tra+jpn")
    return ", ".join(sorted(installed_languages() - {"osd"}))


def _database() -> str:
    with transaction() as connection:
        version = connection.value("SHOW server_version")
    return f"{version}, " + ("at PAGECUT_DATABASE_URL" if os.environ.get("PAGECUT_DATABASE_URL") else "embedded")


def _store() -> str:
    store, probe = Store(), f"doctor-{os.getpid()}"
    store.put(probe, io.BytesIO())
    store.remove(probe)
    return store.location("")
