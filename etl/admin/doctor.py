"""Tries each part that pagecut needs. A check says what it found, or raises PagecutError with the cure."""

import io
import os
import shutil
import subprocess
from collections.abc import Callable

from sqlalchemy import func, select

from etl.db.engine import transaction
from etl.errors import PagecutError
from etl.quality.gate import counted
from etl.records.capture import Capture, NoResources
from etl.render.chromium import is_sandboxed
from etl.render.renderer import Renderer
from etl.segment.ocr import installed_languages, require
from etl.settings import Settings
from etl.settings.config import config_path, load_config
from etl.store.files import Store


def _chromium() -> str:
    with Renderer(Settings()) as renderer:
        layout = renderer.render(Capture("http://doctor.invalid/", "<p>A page.</p>", NoResources()))
    if layout.fallback_reason:
        raise PagecutError(f"it starts, but does not render: {layout.fallback_reason}")
    return "renders a page, " + ("in its sandbox" if is_sandboxed() else "without its sandbox, as root or by setting")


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
        version = connection.scalar(select(func.current_setting("server_version")))
    return f"{version}, " + ("at PAGECUT_DATABASE_URL" if os.environ.get("PAGECUT_DATABASE_URL") else "embedded")


def _store() -> str:
    store, probe = Store(), f"doctor-{os.getpid()}"
    store.put(probe, io.BytesIO())
    store.remove(probe)
    return store.location("")


def _config() -> str:
    config = load_config()
    if not config_path().exists():
        return f"none at {config_path()}, which is fine"
    collections, rules = counted(len(config.collections), "collection"), counted(len(config.sites), "site rule")
    return f"{config_path()}, with {collections} and {rules}"


CHECKS: dict[str, Callable[[], str]] = {
    "Settings": _config,
    "Chromium": _chromium,
    "Fonts": _fonts,
    "Tesseract": _tesseract,
    "PostgreSQL": _database,
    "Store": _store,
}
