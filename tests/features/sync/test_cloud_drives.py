"""Files that iCloud has evicted, and the folders that Remotely Save skips. Neither program runs here."""

import builtins
import errno
import os
import shutil
from types import SimpleNamespace

import pytest
from support import Device

NOTE = "context/s/CONTEXT.md"


@pytest.fixture(params=["flag", "error"])
def evict(request, monkeypatch):
    """macOS flags such a file. Opening it then waits for the network, or fails with EDEADLK."""
    evicted, real_open, real_stat = set(), open, os.stat

    def fake_stat(path, **options):
        stat = real_stat(path, **options)
        if request.param == "flag" and isinstance(path, str) and os.path.normpath(path) in evicted:
            fields = {name: getattr(stat, name) for name in dir(stat) if name.startswith("st_")}
            return SimpleNamespace(**fields | {"st_flags": 0x40000000})
        return stat

    def fake_open(path, *args, **options):
        if isinstance(path, str) and os.path.normpath(path) in evicted:
            assert request.param == "error", f"opening {path} would block"
            raise OSError(errno.EDEADLK, os.strerror(errno.EDEADLK), path)
        return real_open(path, *args, **options)

    monkeypatch.setattr(os, "stat", fake_stat)
    monkeypatch.setattr(builtins, "open", fake_open)
    return SimpleNamespace(add=lambda path: evicted.add(str(path)), clear=evicted.clear)


@pytest.fixture
def desk(device, tmp_path):
    """A second device on the same folder, which has indexed nothing yet."""
    for session in ("s", "t"):
        device.ok("open", session, "--project", "shop")
        device.ok("add", session, "todos", f"Feed the zebra of {session}")
    return Device(device.root, tmp_path / "desk-state", "desk")


def works(device):
    assert device.ok("search", "zebra")["results"]
    assert "zebra of t" in device.run("brief", "t").out
    device.ok("add", "t", "todos", "Still writable")
    device.ok("sync")
    return {finding["path"]: finding["fix"] for finding in device.run("doctor", "--json").json["findings"]}


@pytest.mark.parametrize("whose", ["own", "another's"])
def test_an_evicted_journal_stops_nothing(device, desk, evict, whose):
    (journal,) = device.root.glob("context/_changes/*/*.ndjson")
    before = journal.read_bytes()
    shutil.rmtree(device.state / "cache")
    evict.add(journal)
    findings = works(device if whose == "own" else desk)
    assert "Keep Downloaded" in findings[journal.relative_to(device.root).as_posix()]
    evict.clear()
    assert journal.read_bytes() == before
    assert device.texts("t") == ["Feed the zebra of t", "Still writable"]


def test_an_evicted_note_stops_only_a_write_to_itself(desk, evict):
    evict.add(desk.root / NOTE)
    assert "Keep Downloaded" in works(desk)[NOTE]
    assert "Keep Downloaded" in desk.fails(2, "add", "s", "todos", "More")["error"]["hint"]
    evict.clear()
    assert len(desk.ok("search", "zebra")["results"]) == 2


@pytest.mark.parametrize("path", ["dashboard.md", "context/_changes.log", "MOC.md", "memory/user/MEMORY.md"])
@pytest.mark.parametrize("evict", ["flag"], indirect=True)
def test_nor_does_any_other_evicted_file(desk, evict, path):
    evict.add(desk.root / path)
    works(desk)


def test_a_placeholder_keeps_its_journals_name_taken(device, desk):
    (journal,) = device.root.glob("context/_changes/*/*.ndjson")
    journal.rename(journal.with_name(f".{journal.name}.icloud"))
    device.ok("add", "s", "todos", "More")
    assert not journal.exists()


def test_doctor_says_when_remotely_save_leaves_the_journals_behind(device, desk):
    def codes():
        return [finding["code"] for finding in desk.run("doctor", "--json").json["findings"]]

    device.write(".obsidian/plugins/remotely-save/manifest.json", "{}")
    assert codes() == []
    assert not any("Remotely Save" in note for note in desk.ok("doctor")["notes"])
    shutil.rmtree(device.root / "context/_changes")
    assert any("Remotely Save" in note for note in desk.ok("doctor")["notes"])
    desk.ok("sync")
    assert codes() == ["journals_not_synced"]
