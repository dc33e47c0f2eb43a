"""Obsidian Sync's real text merge between two real vaults, where only commands wrote and the journals travel."""

import os
import random

import pytest
from core.merge.carriers import CARRIERS, Carrier
from core.merge.notes import texts, without
from core.merge.replicas import JOURNALS, LIVE, FolderReplica
from core.merge.world import play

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


@pytest.fixture
def pair(tmp_path):
    """Two devices that share a session which only Ada has written."""
    pair = Pair(tmp_path)
    pair.do(pair.ada, "open", "s", topic="the walled garden", project="p")
    pair.ids = [pair.do(pair.ada, "add", "s", "todos", text).id for text in ("water the ferns", "mend the gate")]
    pair.deliver(pair.ada, pair.bob)
    return pair


def change_unseen(pair, old, new):
    """Ada's file changes, and she reads it before anything of Bob's has reached her."""
    text = pair.ada.snapshot()[LIVE]
    assert old in text
    pair.ada.put(LIVE, text.replace(old, new, 1))
    pair.do(pair.ada, "sync")
    assert new in pair.ada.snapshot()[LIVE]


def receive_journal(pair):
    for path, text in pair.bob.snapshot().items():
        if path.startswith(f"{JOURNALS}bob/"):
            pair.ada.put(path, text)
    pair.do(pair.ada, "sync")
    return pair.ada.snapshot()[LIVE]


def test_a_broken_status_goes_once_the_second_writer_shows_and_undo_brings_it_back_for_good(pair):
    pair.do(pair.bob, "add", "s", "todos", "rake the leaves")
    pair.do(pair.ada, "close", "s")
    change_unseen(pair, "status: done", "status: 4done")
    assert Note(receive_journal(pair)).get("status") == "done"

    repair = next(event for event in pair.do(pair.ada, "history", "s").events if event.action == "repair")
    pair.do(pair.ada, "undo", repair.id)
    assert "status: 4done" in receive_journal(pair)


@pytest.mark.parametrize(("bobs_topic", "days", "kept"), [(None, 0, True), ("roses", 0, False), ("roses", 3, True)])
def test_a_shortened_topic_is_a_persons_unless_two_devices_were_changing_it(pair, bobs_topic, days, kept):
    pair.do(pair.bob, "open", "s", topic=bobs_topic)
    pair.do(pair.bob, "add", "s", "todos", "rake the leaves")
    pair.do(pair.ada, "open", "s", topic="a kitchen garden")
    pair.ada.time += days * 86400
    change_unseen(pair, "topic: a kitchen garden", "topic: garden")
    assert (Note(receive_journal(pair)).get("topic") == "garden") == kept


@pytest.mark.parametrize(("bob_removes", "back"), [(0, True), (1, False)])
def test_an_item_that_went_as_the_time_changed_returns_if_a_clash_explains_it(pair, bob_removes, back):
    """Bob's patch can delete the item that Ada ticked, and leave only his time. A linter leaves a time too."""
    pair.do(pair.ada, "tick", "s", pair.ids[0])
    pair.do(pair.bob, "remove", "s", pair.ids[bob_removes])
    ours, theirs = (Note(device.snapshot()[LIVE]).get("updated") for device in pair.devices)
    pair.ada.put(LIVE, without(pair.ada.snapshot()[LIVE], "water the ferns"))
    change_unseen(pair, ours, theirs)
    assert "water the ferns" not in texts(pair.ada.snapshot()[LIVE])
    assert ("water the ferns" in texts(receive_journal(pair))) == back

    pair.ada.put(LIVE, without(pair.ada.snapshot()[LIVE], "water the ferns"))
    assert "water the ferns" not in texts(receive_journal(pair))


@pytest.mark.parametrize("seed", [406265, 407188, 421097])
def test_an_item_that_a_time_or_another_items_words_ran_into_comes_back(seed):
    assert not play(seed, "text-merge-plugin-off", by_hand=False).faults()


@pytest.mark.parametrize("seed", [401959, 409214, 413281, 415211, 904549, 936946])
def test_a_time_that_is_gone_or_cut_and_a_topic_with_the_end_of_rev_are_mended(seed):
    assert "frontmatter" not in play(seed, "text-merge").faults()


def test_a_time_that_took_the_place_of_the_whole_note_is_mended():
    assert not play(900748, "text-merge", by_hand=False).faults()


@pytest.mark.parametrize(("seed", "carrier"), [(400670, "newest-wins"), (900207, "markdown-copies")])
def test_a_hand_edit_after_a_conflict_of_whole_files_is_not_taken_for_a_patch(seed, carrier):
    assert not play(seed, carrier).faults()


@pytest.mark.parametrize("typed", ["20310301T140509Z", "2031-03-01T9:05Z", "2031-03-01T14:05:09.5Z"])
def test_a_time_that_a_person_spells_another_way_stays(pair, typed):
    change_unseen(pair, Note(pair.ada.snapshot()[LIVE]).get("updated"), typed)
