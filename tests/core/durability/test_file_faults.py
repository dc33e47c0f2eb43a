"""Whatever file operation fails, a change is whole or absent, and the command says which."""

import errno
import os
from unittest import mock

import pytest
from core.durability.children import writing_in_place
from core.durability.faults import NOTE, STRIKES, sweep
from support import WINE

from memvault.core.store import files, journal_tables
from memvault.core.writing.transaction import Transaction


@pytest.mark.parametrize("fault", STRIKES)
@pytest.mark.parametrize("write", ["add", "apply", "archive", "sync"])
def test_every_operation_may_fail(device, write, fault, record_property):
    # A file operation takes a millisecond under Wine, so there only a sample of them is struck.
    step = {"permission": 13, "disk-full": 4, "kill": 4}.get(fault, 1) if WINE else 1
    outcomes = dict(sweep(device, write, fault, step))
    record_property("faults", len(outcomes))
    assert len(outcomes) >= 2
    assert {at: wrong for at, wrong in outcomes.items() if wrong} == {}


def first_wrong(device, write, fault, **options):
    return next((wrong for _, wrong in sweep(device, write, fault, **options) if wrong), "")


def test_it_fails_if_notes_are_written_in_place(device):
    assert first_wrong(device, "apply", "kill-mid-write", broken=writing_in_place) == "a note is torn"


def test_it_fails_if_half_an_append_counts(device):
    with mock.patch.object(journal_tables, "finished_end", len):
        assert first_wrong(device, "archive", "kill-mid-write") == "the change is neither whole nor absent"


def test_it_fails_if_a_failed_append_is_not_taken_back(device):
    with mock.patch.object(files, "_take_back", return_value=True):
        assert first_wrong(device, "add", "disk-full").startswith("it failed, yet the vault changed")


def test_it_fails_if_an_error_after_the_commit_point_is_called_a_failure(device):
    with mock.patch.object(Transaction, "_publish", lambda self, publication: publication.publish()):
        assert first_wrong(device, "add", "disk-full").startswith("it failed, yet the vault changed")


def test_it_fails_if_a_short_write_is_not_finished(device):
    with mock.patch.object(files, "_write_all", lambda descriptor, data: os.write(descriptor, data)):
        assert first_wrong(device, "add", "short-write") == "a note is torn"


@pytest.mark.parametrize(("missing", "kept"), [(0, True), (1, True), (2, False)])
def test_an_append_that_cannot_be_taken_back_is_reported_truthfully(device, missing, kept):
    device.ok("open", "one")
    write_all = files._write_all

    def fail_late(descriptor, data):
        if not data.startswith(b'{"ts"'):
            return write_all(descriptor, data)
        write_all(descriptor, data[: len(data) - missing])
        raise OSError(errno.EIO, "Input/output error")

    with mock.patch.object(files, "_write_all", fail_late), mock.patch.object(os, "ftruncate", side_effect=OSError):
        done = device.run("add", "one", "todos", "late")
    assert (done.code, device.texts("one")) == ((0, ["late"]) if kept else (2, []))
    assert ("was kept" in done.err) == kept


def test_the_journal_is_on_disk_before_the_note_is_replaced(device):
    """A kill cannot show a missing fsync; only a power cut would. So the order of the calls is checked."""
    device.ok("open", "one")
    calls = []
    sync_file, replace = files._sync_file, os.replace

    def syncing(descriptor):
        calls.append(os.fstat(descriptor).st_ino)
        sync_file(descriptor)

    with (
        mock.patch.object(files, "_sync_file", syncing),
        mock.patch.object(os, "replace", lambda old, new: (calls.append(new), replace(old, new))),
    ):
        device.ok("add", "one", "todos", "safe")
    (log,) = device.root.glob("context/_changes/*/*.ndjson")
    note = device.root / NOTE
    assert calls[:3] == [note.stat().st_ino, log.stat().st_ino, str(note)]
