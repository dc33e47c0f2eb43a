"""Journals, caches and notes that are not as memvault left them."""

import json
import os
import random
import shutil
import sqlite3
from unittest import mock

import pytest
from support import needs_symlinks

from memvault.core.store import cache, files, journal, journal_files
from memvault.core.writing.publication import Publication

NOTE = "context/s/CONTEXT.md"
ARCHIVED = "context/_archive/s/CONTEXT.md"


@pytest.fixture
def stale(device):
    """A session whose note has been overwritten, so that only the journal holds `second`."""
    device.ok("open", "s")
    device.ok("add", "s", "todos", "first")
    text = device.read(NOTE)
    device.ok("add", "s", "todos", "second")
    device.write(NOTE, text)
    return text


def journals(device):
    return sorted(device.root.glob("context/_changes/*/*.ndjson"))


def entry_line(*entries):
    record = {"ts": "2031-01-01T00:00:00Z", "action": "add", "id": "0" * 16, "note": NOTE, "entries": entries}
    return json.dumps(record).encode() + b"\n"


@pytest.mark.parametrize(
    "junk",
    [
        b'{"ts":"2031-01-01T00:00:00Z","act', b"\0" * 300, b"\xff\xfe\n[]\n7\n", b"[" * 100_000 + b"\n",
        b"<<<<<<< HEAD\n=======\n>>>>>>> main\n", entry_line(["short", 1]), entry_line(["a" * 10, -1]),
        entry_line(["a" * 10, 1, "- x", "a section of a later version", "item", ""]),
        entry_line(["a" * 10, 1, "no bullet", "todos", "item", ""]),
        entry_line(["a" * 10, 1, "\ud800", "todos", "prose", ""]),
    ],
    ids=range(10),
)  # fmt: skip
def test_junk_in_a_journal_costs_nothing(device, stale, junk):
    with journals(device)[0].open("ab") as file:
        file.write(junk)
    device.ok("add", "s", "todos", "third")
    device.write(NOTE, stale)
    assert device.texts("s") == ["first", "second", "third"]


def test_a_journal_that_arrives_in_pieces_is_read_once_whole(device, stale):
    (path,) = journals(device)
    data = path.read_bytes()
    for end, expected in ((len(data) - 30, ["first"]), (len(data) - 1, ["first", "second"])):
        path.write_bytes(data[:end])
        assert device.texts("s") == expected
    path.write_bytes(data)
    assert len(device.ok("changes")["events"]) == len(data.splitlines())


def test_a_later_write_does_not_complete_an_append_that_was_cut(device):
    for name in "st":
        device.ok("open", name)
        device.ok("close", name, now="2001-01-01T00:00:00Z")
    with mock.patch.object(Publication, "publish", return_value=True):
        device.ok("archive", "--days", "1", "--yes")
    (path,) = journals(device)
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))
    device.ok("open", "u")
    assert [device.ok("show", name)["tier"] for name in "st"] == ["warm", "warm"]


@pytest.mark.parametrize("how", ["rolled back", "deleted"])
def test_a_lost_journal_is_made_good_from_the_note(device, stale, how):
    device.ok("sync")
    (path,) = journals(device)
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))
    if how == "deleted":
        shutil.rmtree(path.parent)
    device.ok("sync")
    device.write(NOTE, stale)
    assert device.texts("s") == ["first", "second"]


def test_a_journal_rewritten_in_the_middle_is_read_again(device, stale):
    (path,) = journals(device)
    device.ok("add", "s", "todos", "third")
    device.write(NOTE, stale)
    path.write_bytes(path.read_bytes().replace(b"second", b"SECOND") + b"\n")
    assert device.texts("s") == ["first", "SECOND", "third"]


def test_full_segments_are_never_touched_again(device, stale):
    with mock.patch.object(journal_files, "SEGMENT_BYTES", 600):
        full = journals(device)[0].read_bytes()
        for n in range(6):
            device.ok("add", "s", "todos", f"item {n}")
    assert len(journals(device)) >= 3
    assert journals(device)[0].read_bytes() == full
    (device.root / NOTE).unlink()
    assert device.texts("s") == ["first", "second", *(f"item {n}" for n in range(6))]


def test_a_journal_that_cannot_be_read_is_reported_and_stops_nothing(device, stale):
    device.write("context/_changes/other/x-0001.ndjson", entry_line())
    read = files.read_bytes

    def denied(path, **options):
        if path.endswith("x-0001.ndjson"):
            raise PermissionError(13, "Permission denied")
        return read(path, **options)

    with mock.patch.object(files, "read_bytes", denied):
        done = device.run("add", "s", "todos", "third")
    assert done.code == 0
    assert "other/x-0001.ndjson was skipped" in done.err


@needs_symlinks
def test_a_linked_journal_folder_is_not_followed(device, stale, tmp_path):
    folder = journals(device)[0].parent
    folder.symlink_to(folder.rename(tmp_path / "outside"))
    assert device.texts("s") == ["first"]


def garbage(size):
    return random.Random(size).randbytes(size)


SPOILERS = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "garbage": lambda path: path.write_bytes(garbage(5000)),
    "cut": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "rotten pages": lambda path: path.write_bytes(
        path.read_bytes()[:4096] + garbage(max(0, path.stat().st_size - 4096))
    ),
}


@pytest.mark.parametrize("how", SPOILERS)
def test_nothing_in_the_state_folder_is_needed(device, stale, how):
    for step, command in enumerate((["add", "s", "todos", "third"], ["sync"], ["index"])):
        spoiled = [path for path in device.state.rglob("*") if path.is_file()]
        assert step or len(spoiled) >= 3
        for path in spoiled:
            SPOILERS[how](path)
        device.ok(*command)
    assert device.texts("s") == ["first", "second", "third"]


def test_a_cache_that_is_a_folder_or_whose_folder_is_a_file(device, stale):
    (path,) = device.state.glob("cache/*/journal.sqlite")
    path.unlink()
    path.mkdir()
    assert device.texts("s") == ["first", "second"]
    shutil.rmtree(device.state / "cache")
    (device.state / "cache").write_text("in the way")
    assert device.texts("s") == ["first", "second"]


def test_a_locked_cache(device, stale):
    holders = [sqlite3.connect(path) for path in device.state.glob("cache/*/*.sqlite")]
    for holder in holders:
        holder.execute("BEGIN EXCLUSIVE")
    with mock.patch.dict(cache.Cache.__init__.__kwdefaults__, patience=0.01):
        device.ok("add", "s", "todos", "third")
    for holder in holders:
        holder.close()
    assert device.texts("s") == ["first", "second", "third"]


def test_a_read_only_cache(device, stale):
    connect = sqlite3.connect

    def read_only(path, **options):  # Permissions would not stop a test that runs as root.
        return connect(path if path == ":memory:" else f"file:{path}?mode=ro", uri=True, **options)

    with (
        mock.patch.object(sqlite3, "connect", read_only),
        mock.patch.object(cache.Cache, "_remove", return_value=False),
    ):
        device.ok("add", "s", "todos", "third")
        device.write(NOTE, stale)
        assert device.texts("s") == ["first", "second", "third"]


@pytest.mark.parametrize("looks_again", [True, False])
def test_a_note_replaced_between_read_and_rename(device, stale, looks_again):
    append = journal.Journal.append

    def save_meanwhile(*args):
        append(*args)
        device.write(NOTE, stale.replace("## Goal\n", "## Goal\nSaved meanwhile.\n"))

    replaced = Publication._replaced if looks_again else lambda self: False
    with (
        mock.patch.object(journal.Journal, "append", save_meanwhile),
        mock.patch.object(Publication, "_replaced", replaced),
    ):
        device.ok("add", "s", "todos", "third")
    assert "- [ ] third" in device.read(NOTE)
    assert ("Saved meanwhile." in device.read(NOTE)) == looks_again


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_merge_keeps_the_notes_encoding_and_line_ends(device, stale, encoding, newline):
    device.write(NOTE, stale.replace("\n", newline).encode(encoding))
    device.write("context/s/CONTEXT.conflict1.md", stale.replace("## Goal\n", "## Goal\n图书馆\n").encode("utf-16"))
    device.ok("sync")
    data = (device.root / NOTE).read_bytes()
    text = data.decode(encoding)
    assert text.encode(encoding) == data
    assert text.count("\n") == text.count(newline) and ("\r" in text) == ("\r" in newline)
    assert "图书馆" in text and "] second" in text


def test_a_sessions_other_files_are_never_deleted_by_a_move(device, stale):
    """One device's move arrives file by file. Deleting either of two equal files could leave none."""
    for path in ("context/s/plan.txt", "context/_archive/s/plan.txt", "context/s/CONTEXT.png"):
        device.write(path, "drawing")
    device.ok("close", "s", now="2001-01-01T00:00:00Z")
    assert (device.root / "context/_archive/s/plan.txt").exists()
    device.ok("archive", "--days", "1", "--yes")
    assert sorted(path for path, data in device.snapshot().items() if data == b"drawing") == [
        "context/_archive/_conflicts/s/plan.txt", "context/_archive/s/CONTEXT.png", "context/_archive/s/plan.txt",
    ]  # fmt: skip
    assert not (device.root / "context/s").exists()


def test_a_folder_moved_to_the_archive_by_hand_stays_there(device, stale):
    device.ok("sync")
    (device.root / "context/_archive").mkdir(exist_ok=True)
    (device.root / "context/s").rename(device.root / "context/_archive/s")
    device.ok("sync")
    assert (device.ok("show", "s")["path"], (device.root / NOTE).exists()) == (ARCHIVED, False)


def test_two_files_with_long_like_names_do_not_share_a_temporary_file(tmp_path):
    names = [f"{first}{'🌵' * 58}.md" for first in "ab"]
    for staged in [files.Staged(str(tmp_path / name), name.encode(), "tag") for name in names]:
        staged.publish()
    assert [(tmp_path / name).read_bytes().decode() for name in names] == names
    assert not [name for name in os.listdir(tmp_path) if name.startswith(".")]
