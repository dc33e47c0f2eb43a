"""A line that a text merge deleted with no sign comes back once the journals show why. A person's deletion does not."""

import pytest
from core.merge.notes import texts, without
from core.merge.replicas import JOURNALS, LIVE
from core.merge.test_text_merges import Pair
from core.merge.world import play

from memvault.core.merge import clashes

TODOS = ["water the ferns", "mend the gate", "rake the leaves", "oil the hinge", "sweep the path", "prune the pear"]
PLUGINS = ".obsidian/core-plugins.json"


@pytest.fixture
def pair(tmp_path):
    """Apart, Ada has ticked the ferns and Bob has removed them."""
    pair = Pair(tmp_path)
    pair.do(pair.ada, "open", "s", topic="garden", project="p")
    pair.ids = [pair.do(pair.ada, "add", "s", "todos", text).id for text in TODOS]
    pair.deliver(pair.ada, pair.bob)
    pair.do(pair.ada, "tick", "s", pair.ids[0])
    pair.do(pair.bob, "remove", "s", pair.ids[0])
    pair.ada.turn_on_obsidian_sync()
    return pair


def lose(pair, *lines):
    for line in lines:
        pair.ada.put(LIVE, without(pair.ada.snapshot()[LIVE], line))


def hear_from_bob(pair):
    """Only his journal arrives. Returns Ada's todos and her warnings."""
    for path, text in pair.bob.snapshot().items():
        if path.startswith(f"{JOURNALS}bob/"):
            pair.ada.put(path, text)
    warnings = []
    pair.do(pair.ada, "sync", warn=warnings.append)
    return texts(pair.ada.snapshot()[LIVE]), "".join(warnings)


@pytest.mark.parametrize("journaled_first", [False, True])
def test_the_line_comes_back_once(pair, journaled_first):
    lose(pair, "mend the gate")
    if journaled_first:
        pair.do(pair.ada, "sync")
        assert "mend the gate" not in texts(pair.ada.snapshot()[LIVE])
    todos, warned = hear_from_bob(pair)
    assert sorted(todos) == sorted(TODOS)
    assert "were put back" in warned
    lose(pair, "mend the gate")
    assert hear_from_bob(pair) == ([TODOS[0], *TODOS[2:]], "")


def test_history_names_the_repair_and_undo_takes_the_line_out_for_good(pair):
    lose(pair, "mend the gate")
    hear_from_bob(pair)
    repair = pair.do(pair.ada, "history", "s").events[-1]
    assert (repair.action, repair.agent) == ("repair", "")
    pair.do(pair.ada, "undo", repair.id)
    assert "mend the gate" not in hear_from_bob(pair)[0]


@pytest.mark.parametrize("removes_again", [False, True])
def test_what_another_device_does_to_the_line_meanwhile_has_the_last_word(pair, removes_again):
    lose(pair, "mend the gate")
    hear_from_bob(pair)
    pair.do(pair.bob, "remove", "s", pair.ids[1])
    hear_from_bob(pair)
    pair.do(pair.bob, "undo", pair.do(pair.bob, "history", "s").events[-1].id)
    if removes_again:
        pair.do(pair.bob, "remove", "s", pair.ids[1])
    assert ("mend the gate" in hear_from_bob(pair)[0]) != removes_again


def test_a_removal_that_came_by_journal_clashes_with_the_note_that_follows_it(pair):
    """Ada has made no change of her own, but her file and Bob's each lose the line."""
    pair.settle()
    pair.ada.time += 3 * 86400
    for n in range(6):
        pair.do(pair.ada, "tick", "s", pair.do(pair.ada, "add", "s", "todos", f"sow row {n}").id)
    pair.deliver(pair.ada, pair.bob)
    pair.do(pair.bob, "remove", "s", pair.ids[2])
    assert "rake the leaves" not in hear_from_bob(pair)[0]
    lose(pair, "oil the hinge")
    assert "oil the hinge" in hear_from_bob(pair)[0]


@pytest.mark.parametrize(
    ("path", "content", "back"),
    [
        (PLUGINS, '["graph", "sync"]', True),
        (PLUGINS, '{"sync": false}', False),
        (PLUGINS, '"sync', False),
        (PLUGINS, None, False),
        (".stfolder/marker", "", False),
        ("context/_archive/_conflicts/other/CONTEXT (conflicted copy).md", "", False),
    ],
)
def test_only_where_the_vault_seems_to_use_obsidian_sync(pair, path, content, back):
    pair.ada.put(path, content)
    lose(pair, "mend the gate")
    assert ("mend the gate" in hear_from_bob(pair)[0]) == back


def test_a_proved_merge_of_any_note_shows_that_too(pair):
    pair.ada.put(PLUGINS, None)
    pair.do(pair.ada, "open", "t")
    item = pair.do(pair.ada, "add", "t", "todos", "fix the roof").id
    other = "context/t/CONTEXT.md"
    pair.ada.put(other, pair.ada.snapshot()[other].replace(f"^{item}", f"^{item}3:55Z"))
    pair.do(pair.ada, "sync")
    lose(pair, "mend the gate")
    assert "mend the gate" in hear_from_bob(pair)[0]


def test_a_tidying_is_a_persons(pair):
    lose(pair, *TODOS[1:])
    assert hear_from_bob(pair) == (TODOS[:1], "")


@pytest.mark.parametrize("typed", ["[ ] mend the wicket", "[x] mend the gate", "[ ] mend the"])
def test_so_is_a_new_wording_a_tick_or_a_shortening(pair, typed):
    pair.ada.put(LIVE, pair.ada.snapshot()[LIVE].replace("[ ] mend the gate", typed))
    assert hear_from_bob(pair) == ([TODOS[0], typed[4:], *TODOS[2:]], "")


def test_so_is_a_choice_between_two_wordings(pair):
    pair.do(pair.ada, "edit", "s", pair.ids[1], "paint the gate")
    pair.do(pair.bob, "edit", "s", pair.ids[1], "replace the gate")
    assert {"paint the gate", "replace the gate"} <= {*hear_from_bob(pair)[0]}
    pair.ada.put(LIVE, without(pair.ada.snapshot()[LIVE], "[ ] replace the gate"))
    assert "replace the gate" not in hear_from_bob(pair)[0]


@pytest.mark.parametrize(("days", "writes", "back"), [(3, 0, True), (3, 10, False), (20, 0, False)])
def test_so_is_a_deletion_long_after(pair, days, writes, back):
    hear_from_bob(pair)
    for n in range(writes):
        pair.do(pair.ada, "add", "s", "todos", f"sow row {n}")
    pair.ada.time += days * 86400
    lose(pair, "mend the gate")
    assert ("mend the gate" in hear_from_bob(pair)[0]) == back


def test_an_old_deletion_stands_when_the_vault_changes_its_sync_tool(pair):
    pair.ada.put(PLUGINS, None)
    lose(pair, "mend the gate")
    hear_from_bob(pair)
    pair.ada.time += 20 * 86400
    pair.ada.turn_on_obsidian_sync()
    pair.do(pair.ada, "add", "s", "todos", "sow the beans")
    assert "mend the gate" not in hear_from_bob(pair)[0]


@pytest.mark.parametrize("seed", [400952, 401337, 402295, 412934, 417108, 421963])
def test_schedules_that_lose_an_item_without_this_rule(seed, monkeypatch):
    assert "lost" not in play(seed, "text-merge", by_hand=False).faults()
    monkeypatch.setattr(clashes, "put_back", lambda *_: False)
    assert "lost" in play(seed, "text-merge", by_hand=False).faults()
