import io
import os
import stat

import pytest

from etl.store.files import Store


@pytest.fixture(autouse=True)
def generous_umask():
    usual = os.umask(0)
    yield
    os.umask(usual)


def modes(root):
    return {str(path.relative_to(root)): stat.S_IMODE(path.stat().st_mode) & 0o777 for path in [root, *root.rglob("*")]}


def test_a_new_store_is_closed_to_other_users(home):
    Store().put("warc/run/0.warc.gz", io.BytesIO(b"text"))
    assert modes(home / "store") == {".": 0o700, "warc": 0o700, "warc/run": 0o700, "warc/run/0.warc.gz": 0o600}


def test_an_open_store_is_closed_when_it_is_next_used(home):
    (home / "store/layouts").mkdir(0o755, parents=True)
    Store()
    assert modes(home / "store") == {".": 0o700, "layouts": 0o700}


def test_in_the_users_own_folder_only_the_stores_parts_are_closed(tmp_path, monkeypatch):
    for name in ("data", "data/warc", "data/theirs"):
        (tmp_path / name).mkdir(0o755)
    monkeypatch.setenv("PAGECUT_STORE", str(tmp_path / "data"))
    Store()
    assert modes(tmp_path / "data") == {".": 0o755, "warc": 0o700, "theirs": 0o755}


def test_a_setgid_folder_is_shared_with_its_group_alone(tmp_path, monkeypatch):
    (tmp_path / "team").mkdir()
    (tmp_path / "team").chmod(0o2775)
    monkeypatch.setenv("PAGECUT_STORE", str(tmp_path / "team"))
    Store().put("warc/0.warc.gz", io.BytesIO(b"text"))
    assert modes(tmp_path / "team") == {".": 0o775, "warc": 0o770, "warc/0.warc.gz": 0o660}
