"""A vault that a release stored opens whole. The folders under formats/ are never edited or made again."""

import json
import shutil
from pathlib import Path

import pytest
from support import Device

from memvault.core.store.settings import FORMAT

FORMATS = Path(__file__).parent / "formats"
THEN = {"now": "2031-03-01T12:00:00Z"}


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    shutil.copytree(FORMATS / str(request.param) / "vault", tmp_path / "vault")
    expected = json.loads((FORMATS / str(request.param) / "expected.json").read_text(encoding="utf-8"))
    return Device(tmp_path / "vault", tmp_path / "state", "later"), expected


def items(device, session):
    keys = ("id", "section", "text", "author", "tag", "confidence", "done")
    return [[item[key] for key in keys] for item in device.ok("show", session)["items"]]


def test_it_reads_as_it_did_and_no_line_looks_changed(stored):
    device, expected = stored
    assert {session: items(device, session) for session in expected} == expected
    journals = sorted(device.root.glob("context/_changes/*/*"))
    device.ok("sync", **THEN)
    assert sorted(device.root.glob("context/_changes/*/*")) == journals
    assert device.ok("doctor", **THEN)["findings"] == []
    assert device.ok("shape", "verify", "auth")["ok"]
    assert "Refunds" in device.ok("recall", "2031-02-03-webhooks", "--section", "Open threads")["text"]


def test_its_journals_still_rebuild_its_notes(stored):
    device, expected = stored
    (device.root / "context/auth/CONTEXT.md").unlink()
    device.ok("add", "auth", "artifacts", "Written by a later release", **THEN)
    rebuilt = [item for item in items(device, "auth") if item[2] != "Written by a later release"]
    assert sorted(rebuilt) == sorted(expected["auth"])
