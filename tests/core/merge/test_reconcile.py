"""The rules of reconcile, one at a time, and its laws."""

import subprocess

import pytest
from core.merge.notes import Writer, merge, seen, texts, under, without
from hypothesis import given, settings
from hypothesis import strategies as st
from support import needs

from memvault.core.markdown.note import Note
from memvault.core.merge.changelog import logged_changes
from memvault.core.merge.keys import flagged_edits
from memvault.core.merge.reconcile import reconcile

BASE = Writer("ada").note
FERNS, GATE = "water the ferns", "mend the gate"


def both_ways(ours, theirs):
    return merge(ours, theirs).render(), merge(theirs, ours).render()


@st.composite
def versions(draw, name):
    writer = Writer(name, BASE)
    for step, action in enumerate(draw(st.lists(st.sampled_from("aetrcph"), max_size=4))):
        items = texts(writer.note)
        if action in "etr" and items:
            item = draw(st.sampled_from(items))
            writer.do(*{"e": ("edit", item, f"{name} edit {step}"), "t": ("tick", item), "r": ("remove", item)}[action])
        elif action == "h":
            writer = Writer(name + "x" * step, under(writer.note, "## Handoff", f"typed {step}"))
        else:
            writer.do(*{"c": ("close",), "p": ("open", f"topic {name}")}.get(action, ("add", f"{name} {step}")))
    return writer.note


@settings(max_examples=60)
@given(versions("ada"), versions("bob"), versions("cy"))
def test_laws(a, b, c):
    merged = merge(a, b, c)
    text = merged.render()
    assert merge(a, c, b).render() == text, "the order of the copies matters"
    assert merge(a, b, c, b, a).render() == text, "a repeated copy matters"
    assert merge(text).render() == text, "not idempotent"
    assert merge(text, a, b, c).render() == text, "old copies change a merged note"
    assert merge(c, a, b).counts == merged.counts, "which file keeps the name matters"
    assert merge(None, a, b, c).render() == merge(None, c, b, a).render()
    assert set(texts(merge(merge(b, c).render(), a).render())) == set(texts(text)), "not associative"


def test_a_note_that_agrees_with_its_rev_is_untouched():
    result = merge(BASE)
    assert (result.render(), result.by_hand) == (BASE, [])


def test_a_stale_overwrite_is_undone_from_the_journal():
    ada = Writer("ada").do("add", "paint the shed").do("remove", GATE)
    assert merge(BASE, journaled=ada.journaled()).render() == ada.note


def test_a_hand_edit_of_a_stale_note_is_kept_with_what_it_missed():
    ada = Writer("ada").do("add", "paint the shed")
    result = merge(without(BASE, FERNS), journaled=ada.journaled())
    assert texts(result.render()) == [GATE, "paint the shed"]
    assert [change.count for change in result.by_hand] == [2]


def test_concurrent_edits_both_stay_and_are_flagged():
    for text in both_ways(*(Writer(name, BASE).do("edit", GATE, f"{name}'s way").note for name in ("bob", "cy"))):
        assert sorted(texts(text)) == ["bob's way", "cy's way", FERNS]
        assert len(flagged_edits(merge(text).note)) == 1


def test_an_edit_survives_a_concurrent_removal():
    for text in both_ways(
        Writer("bob", BASE).do("edit", GATE, "oil it").note, Writer("cy", BASE).do("remove", GATE).note
    ):
        assert texts(text) == [FERNS, "oil it"]


def test_one_tick_made_twice_is_one_change():
    typed = seen(under(BASE, "## Todos", "- [ ] sweep"))
    for text in both_ways(Writer("bob", typed).do("tick", "sweep").note, typed.replace("[ ] sweep", "[x] sweep")):
        assert text.count("] sweep") == text.count("[x] sweep") == 1


def test_a_formatter_changes_no_key():
    formatted = BASE.replace("\n- ", "\n*   ").replace("## Todos", "## TODO")
    result = merge(formatted)
    assert (result.render(), result.by_hand) == (formatted, [])


TABLE = "| Bed | {0} |\n|---|---|\n| north | {0} one |\n| south | {0} two |"
FENCE = "```python\nif {0}:\n    pass\n\n## Todos\n- [ ] not an item\n```"


@pytest.mark.parametrize("typed", ["A line by {0}.\nAnd another by {0}.", TABLE, FENCE, "> {0} said\n> so {0}"])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_what_both_sides_typed_stays_whole(typed, gap):
    ours, theirs = (under(BASE, "## Goal", gap + typed.format(name)) for name in ("bob", "cy"))
    for text in both_ways(ours, theirs):
        assert text.count(typed.format("bob")) == text.count(typed.format("cy")) == 1
        assert "two |\n| Bed" not in text
        assert texts(text) == [FERNS, GATE]


def test_a_new_paragraph_does_not_split_a_table_that_grew():
    start = seen(under(BASE, "## Goal", TABLE.format("x")))
    rows, words = (start.replace("two |\n", f"two |\n{more}\n") for more in ("| east | three |", "\nAfterwards."))
    for text in both_ways(rows, words):
        assert "two |\n| east | three |\n\nAfterwards.\n" in text


def test_a_change_of_indentation_in_code_is_a_change():
    start = seen(under(BASE, "## Goal", "```\nif x:\n    a()\nb()\n```"))
    assert "    a()\n    b()" in merge(start, start.replace("\nb()", "\n    b()")).render()


def test_extra_sections_from_both_sides_are_kept():
    ours, theirs = (BASE.replace("## Change Log", f"## {x}\n\nAbout {x}.\n- {x} one\n\n## Change Log") for x in "AB")
    for text in both_ways(ours, theirs):
        assert all(f"## {x}\n\nAbout {x}.\n- {x} one\n" in text for x in "AB")


def test_a_removed_section_stays_for_what_another_added_to_it():
    start = seen(BASE.replace("## Change Log", "## Ideas\n- old\n\n## Change Log"))
    for text in both_ways(start.replace("## Ideas\n- old\n\n", ""), start.replace("- old\n", "- old\n- new\n")):
        assert "## Ideas\n- new\n" in text


def test_a_close_and_a_concurrent_write_are_both_kept():
    closed, written = Writer("bob", BASE).do("close"), Writer("cy", BASE).do("add", "one").do("add", "two")
    for text in both_ways(closed.note, written.note):
        assert (Note(text).get("status"), texts(text)[2:]) == ("done", ["one", "two"])
        assert Note(text).get("updated") == Note(written.note).get("updated")


def test_concurrent_creation_gives_one_frontmatter():
    for text in both_ways(BASE, Writer("bob").do("open", "topic 1").note.replace("topic 1\n", "another\n")):
        names = [block.text.partition(":")[0] for block in Note(text).of_kind("property")]
        assert sorted(names) == ["agent", "session", "status", "topic", "updated"]
        assert (Note(text).get("topic"), Note(text).get("agent"), len(texts(text))) == ("another", "ada", 4)


def test_crossed_changes_do_not_leave_a_property_without_a_value():
    bob = Writer("bob", BASE).do("open", "oak").do("open", "yew")
    cy = Writer("cy", BASE).do("open", "yew").do("open", "oak")
    settled = both_ways(*both_ways(bob.note, cy.note))
    assert [Note(text).get("topic") for text in settled] == ["oak", "oak"]


def test_the_change_log_is_the_latest_five_of_both_and_keeps_typed_lines():
    bob, cy = Writer("bob", under(BASE, "## Change Log", "- by hand")), Writer("cy", BASE)
    cy.time += 3600
    for n in range(3):
        bob.do("add", f"b{n}"), cy.do("add", f"c{n}")
    for text in both_ways(bob.note, cy.note):
        assert [line.summary[4:] for line in logged_changes(Note(text))] == ["b1", "b2", "c0", "c1", "c2"]
        assert text.count("- by hand\n") == 1
        assert Note(text).get("updated") == Note(cy.note).get("updated")


def test_archiving_wins_over_a_stale_live_note():
    assert merge(BASE, archived=Writer("bob", BASE).do("archive").note).archived


@pytest.mark.parametrize("first", ["note", "journal"])
def test_a_write_that_the_archiver_had_not_seen_revives_the_session(first):
    bob, late = Writer("bob", BASE).do("archive"), Writer("cy", BASE).do("add", "late").note
    result = merge(late, archived=bob.note) if first == "note" else merge(late, journaled=bob.journaled())
    assert not result.archived
    assert texts(result.render()) == [FERNS, GATE, "late"]
    assert merge(BASE, journaled=bob.journaled()).archived


def test_a_move_by_hand_counts_in_either_direction():
    moved = merge(None, archived=BASE)
    assert moved.archived
    assert not merge(moved.render()).archived
    # Sync delivers a move as a new file and a deletion, in either order.
    assert merge(BASE, archived=BASE).archived


def test_a_doubtful_copy_adds_but_never_removes():
    trimmed = under(without(BASE, GATE), "## Todos", "- [ ] new")
    result = reconcile(BASE, None, [], Writer("ada").journaled(), doubtful=[trimmed])
    assert texts(result.render()) == [FERNS, GATE, "new"]


def git_merge(tmp_path, base, ours, theirs, *options):
    for name, text in (("ours", ours), ("base", base), ("theirs", theirs)):
        (tmp_path / name).write_bytes(text.encode())
    command = ["git", "merge-file", "-p", *options, "ours", "base", "theirs"]
    return subprocess.run(command, cwd=tmp_path, capture_output=True).stdout.decode()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("options", [(), ("--diff3",), ("--union",)])
@needs("git")
def test_git_conflicts(tmp_path, options, newline):
    ours = Writer("bob", BASE).do("add", "ours").do("remove", FERNS).note
    theirs = Writer("cy", under(BASE, "## Goal", "Typed.")).do("close").do("add", "theirs").do("tick", GATE).note
    conflicted = git_merge(tmp_path, *(text.replace("\n", newline) for text in (BASE, ours, theirs)), *options)
    assert conflicted.count("<!-- rev") >= 2
    text = merge(conflicted).render()
    assert sorted(texts(text)) == [GATE, "ours", "theirs"]
    assert not any(mark in text for mark in ("<<<<<<<", "=======", "|||||||", ">>>>>>>"))
    assert [text.count(once) for once in ("<!-- rev", "updated:", "status: done", "Typed.", f"[x] {GATE}")] == [1] * 5
    assert text.count("\n") == text.count(newline)
    assert Note(text).get("updated") == Note(theirs).get("updated")


@needs("git")
def test_a_git_conflict_between_two_hand_edits_does_not_bring_back_the_old_line(tmp_path):
    ours, theirs = (BASE.replace(f"] {GATE}", f"] {new}") for new in ("oil it", "burn it"))
    result = merge(git_merge(tmp_path, BASE, ours, theirs), journaled=Writer("ada").journaled())
    assert sorted(texts(result.render())) == ["burn it", "oil it", FERNS]


@needs("git")
def test_a_git_conflict_beside_a_hand_edit_does_not_remove_the_commands_item(tmp_path):
    ours, theirs = Writer("bob", BASE).do("add", "ours").note, BASE.replace("\n\n## Handoff", "\n- typed\n\n## Handoff")
    assert texts(merge(git_merge(tmp_path, BASE, ours, theirs)).render()) == [FERNS, GATE, "ours", "typed"]


def test_markers_in_a_code_fence_are_text():
    quoted = seen(under(BASE, "## Goal", "```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n```"))
    assert "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main" in quoted
    assert merge(quoted).render() == quoted
