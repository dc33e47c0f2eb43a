"""Obsidian Sync's real text merge between two real vaults, where only commands wrote and the journals travel."""

import os
import random

import pytest
from core.merge.carriers import CARRIERS, Carrier
from core.merge.notes import texts, without
from core.merge.replicas import LIVE, FolderReplica

from memvault.core.markdown.note import Note
from memvault.core.merge import debris

MEMORY = "memory/user/MEMORY.md"
FACTS = ["Prefers tabs", "Reviews on Friday", "Writes the tests first", "Lives in Lisbon", "Dislikes long answers"]
FACTS += ["Deploys from the laptop", "Reads the diff before the summary", "Uses fish", "Wants metric units"]


class Pair:
    def __init__(self, folder):
        self.carrier = Carrier(CARRIERS["text-merge"])
        self.ada, self.bob = self.devices = [FolderReplica(name, folder) for name in ("ada", "bob")]

    def do(self, device, command, *args, **options):
        device.time = max(each.time for each in self.devices) + 61
        with device.vault() as vault:
            return getattr(vault, command)(*args, **options)

    def deliver(self, *devices):
        for device in devices:
            for path in self.carrier.waiting(device):
                self.carrier.exchange(device, path, 0)

    def settle(self):
        for device in self.devices * 3:
            self.deliver(device)
            self.do(device, "sync")
            self.deliver(device)


def frame_of(note):
    return [block.text for block in note.blocks if block.kind not in ("item", "blank", "rev")]


@pytest.fixture(autouse=True)
def same_ids_each_run(monkeypatch):
    """Where a patch lands depends on every character, so the ids are seeded."""
    monkeypatch.setattr(os, "urandom", random.Random(0).randbytes)


def remembered_apart(seed, tmp_path):
    """Whether a memory that two devices add to, with no Change Log to give a merge away, ends as they wrote it."""
    chance, pair = random.Random(seed), Pair(tmp_path)
    facts = chance.sample(FACTS, len(FACTS))
    for fact in facts[:2]:
        pair.do(pair.ada, "remember", fact, user=True, tag="U")
    pair.deliver(pair.ada, pair.bob)
    frame = frame_of(Note(pair.ada.snapshot()[MEMORY]))
    for fact in facts[2:]:
        marks = {"tag": chance.choice("UI"), "confidence": "high", "why": chance.choice([None, None, "it is quick"])}
        pair.do(chance.choice(pair.devices), "remember", fact, user=True, **marks)
        if chance.random() < 0.3:
            pair.deliver(*chance.sample(pair.devices, 2))
    pair.settle()

    text = pair.ada.snapshot()[MEMORY]
    note = Note(text)
    # The heading of an empty section may go. The next write to that section brings it back.
    whole = sorted(item.text for item in note.items()) == sorted(FACTS) and frame_of(note) in (frame, frame[:-1])
    return whole and text == pair.bob.snapshot()[MEMORY]


@pytest.mark.parametrize("seed", range(6))
def test_lasting_memories_come_through_whole(seed, tmp_path):
    assert remembered_apart(seed, tmp_path)


def test_they_do_not_if_a_piece_of_rev_stays_before_a_bullet(tmp_path, monkeypatch):
    monkeypatch.setattr(debris, "unglued", lambda line: [])
    assert not all(remembered_apart(seed, tmp_path / str(seed)) for seed in range(20))


def test_a_removal_that_both_devices_made_costs_no_other_item_and_is_doubted_once(tmp_path):
    pair = Pair(tmp_path)
    ada, bob = pair.devices
    pair.do(ada, "open", "s", topic="garden", project="p")
    ids = [pair.do(ada, "add", "s", "todos", text).id for text in ("water the ferns", "mend the gate")]
    pair.deliver(ada, bob)
    for device in pair.devices:
        pair.do(device, "remove", "s", ids[0])
    # Ada's patch finds its line gone from Bob's note, deletes the next one, and fails everywhere else.
    ada.put(LIVE, without(bob.snapshot()[LIVE], "mend the gate"))

    warnings = []
    pair.do(ada, "sync", warn=warnings.append)
    assert "were put back" in "".join(warnings)
    assert pair.do(ada, "history", "s").events[-1].action == "repair"
    assert texts(ada.snapshot()[LIVE]) == ["mend the gate"]
    ada.put(LIVE, without(ada.snapshot()[LIVE], "mend the gate"))
    assert pair.do(ada, "show", "s").items == []


def test_an_old_removal_of_this_device_does_not_undo_a_hand_deletion(tmp_path):
    pair = Pair(tmp_path)
    ada, bob = pair.devices
    pair.do(ada, "open", "s", topic="garden", project="p")
    pair.do(ada, "remove", "s", pair.do(ada, "add", "s", "todos", "water the ferns").id)
    pair.deliver(ada, bob)
    for fact in FACTS[:5]:  # Ada's removal leaves the Change Log.
        pair.do(bob, "add", "s", "todos", fact)
    pair.deliver(bob, ada)
    ada.put(LIVE, without(ada.snapshot()[LIVE], FACTS[0]))
    assert [item.text for item in pair.do(ada, "show", "s").items] == FACTS[1:5]
