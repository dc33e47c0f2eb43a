"""Three devices under each carrier: nothing is lost, doubled or revived, and all settle on the same bytes."""

from unittest import mock

import pytest
from core.merge import replicas
from core.merge.carriers import CARRIERS, WHOLE_FILE
from core.merge.replicas import FolderReplica
from core.merge.world import COMMANDS, HAND_EDITS, World, play
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from memvault.core.merge import damage, placement, reading, text_merges
from memvault.core.merge import reconcile as core
from memvault.core.merge.journaled import Journaled
from memvault.core.merge.reconcile import reconcile
from memvault.core.merge.rev import render_rev

devices, picks = st.integers(0, 2), st.integers(0, 69)


class ThreeDevices(RuleBasedStateMachine):
    def __init__(self, carrier):
        super().__init__()
        self.carrier, self.world = carrier, None

    @initialize(created_apart=st.booleans())
    def start(self, created_apart):
        self.world = World(self.carrier, created_apart=created_apart)

    @rule(device=devices, action=st.sampled_from(COMMANDS), pick=picks)
    def command(self, device, action, pick):
        self.world.command(device, action, pick)

    @rule(device=devices, action=st.sampled_from(COMMANDS), pick=picks)
    def crash_after_the_journal(self, device, action, pick):
        self.world.command(device, action, pick, crash=True)

    @rule(device=devices, how=st.sampled_from(HAND_EDITS), pick=picks, seen=st.booleans())
    def hand_edit(self, device, how, pick, seen):
        self.world.hand_edit(device, how, pick)
        if seen:
            self.world.sync(device)

    @rule(device=devices, pick=picks)
    def stale_overwrite(self, device, pick):
        self.world.overwrite_stale(device, pick)

    @rule(device=devices)
    def sync(self, device):
        self.world.sync(device)

    @rule(device=devices, pick=picks)
    def deliver_one_file(self, device, pick):
        self.world.deliver(device, pick)

    @rule(device=devices, pick=picks)
    def deliver_everything(self, device, pick):
        self.world.deliver_all(self.world.replicas[device], pick)

    def teardown(self):
        if self.world:
            assert promised(self.carrier, self.world.faults()) == {}


def promised(carrier, faults):
    """Under a text merge only settling is promised. The rest is a limit, which is measured."""
    return {kind: cases for kind, cases in faults.items() if carrier in WHOLE_FILE or kind in ("unsettled", "diverged")}


@pytest.mark.parametrize("carrier", CARRIERS)
def test_in_memory(carrier):
    examples = 40 if carrier in WHOLE_FILE else 10
    run_state_machine_as_test(
        lambda: ThreeDevices(carrier), settings=settings(max_examples=examples, stateful_step_count=25)
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("carrier", CARRIERS)
def test_real_vaults_and_their_views_settle(carrier, seed, tmp_path):
    world = play(100 + seed, carrier, lambda name: FolderReplica(name, tmp_path))
    assert promised(carrier, world.faults()) == {}
    assert {"dashboard.md", "context/_index.md", "context/_changes.log"} <= world.replicas[0].snapshot().keys()
    stamps = [{path: path.stat().st_mtime_ns for path in replica.root.rglob("*")} for replica in world.replicas]
    assert world.settle() == 0
    assert stamps == [{path: path.stat().st_mtime_ns for path in replica.root.rglob("*")} for replica in world.replicas]


def without_journals(counts, files, journaled, find=core._missing_entries):
    return find(counts, files, Journaled({}, journaled.find))


def without_copies(live, archived, copies, journaled, skeleton, **options):
    return reconcile(live, archived, copies if live is archived else [], journaled, skeleton, **options)


def forgetting_removals(counts, marks):
    return render_rev({key: count for key, count in counts.items() if count % 2}, marks)


def placing_twice(note, keyed, gone, missing, rearrange=placement.rearrange):
    rearrange(note, keyed, set(), missing)
    rearrange(note, keyed, gone, {key: entry for key, entry in missing.items() if entry.kind == "item"})


def stamping(self, render=core.Reconciled.render):
    """As if a note were rewritten by every reconcile."""
    return render(self).replace("\n## Goal\n", "\n## Goal\n\n")


SWITCHES = {
    "journals restore text": ((core, "_missing_entries", without_journals), "newest-wins", "lost"),
    "conflict copies are read": ((replicas, "reconcile", without_copies), "copies", "lost"),
    "hand edits are counted": (
        (reading.Reading, "_count_hand_edits", reading.Reading._count_unlisted), "copies", "revived"),
    "rev keeps removals": ((core, "render_rev", forgetting_removals), "markdown-newest", "unsettled"),
    "only what is missing is placed": ((placement, "rearrange", placing_twice), "copies", "doubled"),
    "a property has one value": ((placement, "rival_properties", lambda texts: []), "copies", "frontmatter"),
    "an unchanged note is not rewritten": ((core.Reconciled, "render", stamping), "newest-wins", "unsettled"),
}  # fmt: skip


@pytest.mark.parametrize("name", SWITCHES)
def test_it_fails_with_a_rule_switched_off(name):
    patch, carrier, expected = SWITCHES[name]
    with mock.patch.object(*patch):
        seed = next((seed for seed in range(100) if expected in play(seed, carrier).faults()), None)
    assert seed is not None
    assert play(seed, carrier).faults() == {}


def test_where_only_commands_write_a_text_merge_is_put_right():
    def spoiled():
        return [seed for seed in range(40) if play(seed, "text-merge", by_hand=False).faults()]

    assert spoiled() == []
    with mock.patch.object(text_merges.Evidence, "proves_a_merge", lambda _: False):
        assert len(spoiled()) > 5


LITTLE_SIGN = {
    "one removal twice": 1263,
    "the same, before other writes": 300544,
    "the time of a missed write": 3395,
    "unclosed frontmatter": 3772,
    "hash in topic": 3351,
    "long checksum": 4440,
    "an edit lands on another item": 102035,
    "two signs and one writer": 108093,
    "the Change Log in a property": 108857,
    "no status left": 104556,
    "a heading runs on": 117302,
    "the agent in the topic": 201531,
    "a rev that lost its space": 101026,
}
IN_HINDSIGHT = {
    "hash in status": 103285,
    "hash in topic": 106464,
    "one topic set twice": 111638,
    "one repair made twice": 116624,
    "live and archived": 118139,
    "a removal hits an edit": 110492,
}


@pytest.mark.parametrize("name", LITTLE_SIGN)
def test_a_text_merge_that_leaves_little_sign_is_put_right(name):
    assert play(LITTLE_SIGN[name], "text-merge", by_hand=False).faults() == {}


@pytest.mark.parametrize("name", IN_HINDSIGHT)
def test_one_that_passes_for_a_hand_edit_is_put_right_by_a_second_look(name):
    assert play(IN_HINDSIGHT[name], "text-merge", by_hand=False).faults() == {}
    with mock.patch.object(damage, "review", lambda *_: None):
        assert play(IN_HINDSIGHT[name], "text-merge", by_hand=False).faults()


def test_without_the_traces_a_text_merge_loses_an_item():
    with mock.patch.object(text_merges.Evidence, "has_traces", lambda _: False):
        assert "lost" in play(147, "text-merge").faults()
    assert "lost" not in play(147, "text-merge").faults()


@pytest.mark.parametrize(
    ("seed", "carrier"), [(30303, "newest-wins"), (32297, "markdown-newest"), (50056, "markdown-copies")]
)
def test_a_hand_edit_that_an_editor_saves_again_is_no_trace_of_a_text_merge(seed, carrier):
    assert play(seed, carrier).faults() == {}
