"""The journal's questions, and the shortcuts that answer two of them before any table is built."""

import contextlib
import os
import tempfile

from memvault.core.store.journal import Journal
from memvault.core.text.dates import timestamp

MONDAY, TUESDAY, FRIDAY = (f"2026-03-0{day}T09:00:00Z" for day in (2, 3, 6))


@contextlib.contextmanager
def new_reader(device):
    with tempfile.TemporaryDirectory() as cache:
        journal = Journal(str(device.root), cache)
        with contextlib.closing(journal.cache):
            yield journal


def written(device):
    """An item that a command wrote and edited, and one that was typed and then ticked by a command."""
    path = device.ok("open", "pay", "--topic", "Payments", now=MONDAY)["path"]
    added = device.ok("add", "pay", "todos", 'Say "purge" near ^other-1', now=MONDAY)["id"]
    device.write(path, device.read(path).replace(f"^{added}\n", f"^{added}\n- [ ] Typed ^mine-1\n", 1))
    device.ok("edit", "pay", added, "Reworded", now=TUESDAY)
    device.ok("tick", "pay", "mine-1", now=FRIDAY)
    return path, added


def test_an_item_dates_from_its_first_version(device):
    path, added = written(device)
    with new_reader(device) as journal:
        assert journal.item_times(path) == {added: timestamp(MONDAY), "mine-1": timestamp(TUESDAY)}
        assert journal.notes_holding(added) == [path]


def test_a_stamp_changes_only_with_its_own_note(device):
    path, _ = written(device)
    other = device.ok("open", "other", "--topic", "Other")["path"]
    with new_reader(device) as journal:
        stamps = [journal.note_stamps([path, other])]
        for command in (("add", "pay", "todos", "The key is hunter22"), ("purge", "hunter22", "--yes")):
            device.ok(*command)
            journal.look_again()
            stamps.append(journal.note_stamps([path, other]))
    assert len({stamp[path] for stamp in stamps}) == 3
    assert stamps[0][other] == stamps[1][other]


def test_the_shortcuts_agree_with_the_tables_wherever_a_journal_is_cut(device):
    _, added = written(device)
    secret = device.ok("add", "pay", "todos", "The key is hunter22")["id"]
    device.ok("purge", "hunter22", "--yes")
    ids = {added, secret, "mine-1", "other-1", added[:-1]}
    (file,) = device.root.glob("context/_changes/*/*.ndjson")
    whole = b'not json ^mine-1 "purge"\n' + file.read_bytes()
    ends = [at + 1 for at, byte in enumerate(whole) if byte == ord("\n")]
    answers = []
    for cut in sorted(end - short for end in ends for short in (0, 1, 20)):
        file.write_bytes(whole[:cut])
        with new_reader(device) as journal:
            quick = journal.has_purge(), journal.written_times(ids)
            assert not os.path.exists(journal.cache.path)
            journal.latest_id()
            assert (journal.has_purge(), journal.written_times(ids)) == quick
            answers.append(quick)
    assert answers[0] == (False, {})
    assert (answers[-1][0], set(answers[-1][1])) == (True, {added, secret, "mine-1"})
