"""Real processes write to one note while others are killed at random."""

import contextlib
import random
import time
from collections import Counter
from functools import partial

import pytest
from core.durability.children import (
    add_items,
    die_holding_the_lock,
    locking_by_a_file,
    start,
    the_usual_method,
    was_killed,
)
from support import WINDOWS

from memvault import Vault
from memvault.core.markdown.note import Note


class Writer:
    """A process that adds numbered items, and logs each before it starts and after it is acknowledged."""

    def __init__(self, device, name, writes, patience, broken):
        self.device, self.name, self.writes, self.patience = device, name, writes, patience
        self.broken = broken
        self.log = device.root.parent / f"{name}.log"
        self.log.touch()
        self.start()

    def lines(self, word):
        return [line.partition(" ")[2] for line in self.log.read_text().split("\n") if line.startswith(word)]

    def start(self):
        """After a kill it does not repeat the write in flight, so a retry cannot hide a loss."""
        started, left = len(self.lines("try")), self.writes - len(self.lines("ok")) - len(self.lines("refused"))
        numbers = range(started, started + left)
        self.child = start(add_items, self.device.root, self.name, numbers, self.patience, self.log, broken=self.broken)

    def kill(self):
        self.child.kill()
        killed = was_killed(self.child)
        self.start()
        return killed


def contend(device, writes, kills, patience=120.0, broken=contextlib.nullcontext):
    """Returns what went wrong, by kind, and how many writers were killed."""
    device.ok("open", "busy")
    chance = random.Random(3)
    writers = [Writer(device, f"w{n}", writes, patience, broken) for n in range(8)]
    killed = 0
    for step in range(kills):
        # Paced by progress, so that the kills are spread over the run on a machine of any speed.
        while sum(len(w.lines("ok") + w.lines("refused")) for w in writers) < step * 8 * writes // (kills + 5):
            time.sleep(0.02)
        time.sleep(chance.random() / 100)
        killed += chance.choice(writers).kill()
    for writer in writers:
        writer.child.join()
    tried, acknowledged, refused = ([x for w in writers for x in w.lines(word)] for word in ("try", "ok", "refused"))
    on_disk = Counter(block.item.text for block in Note(device.read("context/busy/CONTEXT.md")).of_kind("item"))
    wrong = {
        "refused": refused,
        "lost": [text for text in acknowledged if text not in on_disk],
        "doubled": [text for text, times in on_disk.items() if times > 1],
        "invented": [text for text in on_disk if text not in tried],
    }
    assert len(acknowledged) + len(refused) == 8 * writes
    return {kind: cases for kind, cases in wrong.items() if cases}, killed


def test_eight_writers_with_kills(device, record_property):
    writes, kills = (25, 12) if WINDOWS else (100, 60)  # Each restart there loads Python again.
    wrong, killed = contend(device, writes, kills)
    record_property("killed", killed)
    assert wrong == {}
    assert killed >= kills // 3
    Vault(device.root, lock_timeout=0).add("busy", "status", "no lock was left behind")
    assert not list(device.root.glob("context/busy/.memvault-*"))


def test_a_lock_dies_with_its_process(device, vault):
    vault.open("busy")
    assert was_killed(start(die_holding_the_lock, device.root))
    assert vault.add("busy", "todos", "at once", lock_timeout=0).changed


def test_it_fails_with_a_lock_that_outlives_its_process(device, vault, tmp_path):
    broken = partial(locking_by_a_file, tmp_path / "held")
    vault.open("busy")
    assert was_killed(start(die_holding_the_lock, device.root, broken=broken))
    with broken(), pytest.raises(Exception, match="Another memvault process"):
        vault.add("busy", "todos", "at once", lock_timeout=0)


def test_it_fails_if_writers_do_not_wait_for_the_lock(device):
    assert "refused" in contend(device, writes=8, kills=0, patience=0)[0]


def test_it_fails_with_the_usual_method(device):
    assert "lost" in contend(device, writes=8, kills=0, broken=the_usual_method)[0]
