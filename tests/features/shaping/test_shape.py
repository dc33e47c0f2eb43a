"""`memvault shape`: states, gates and approval, on one device and across two."""

import shutil

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import Device

from memvault.core.markdown.note import Note
from memvault.core.store.workspace import Workspace
from memvault.features.shaping.readback import position
from memvault.features.shaping.signals import Signal, parse_signal, render_signal

NOTE = "memory/shaping/s/SIGNALS.md"
COPY = "memory/shaping/s/SIGNALS (conflicted copy).md"


@pytest.fixture(autouse=True)
def shaping(device):
    device.ok("open", "s")
    shape(device, "mode", "SHAPING")


def shape(device, command, *words, **options):
    return device.ok("shape", command, "s", *words, **options)


def obstacles(device):
    return " ".join(device.fails(4, "shape", "mode", "s", "SYNTHESIS")["obstacles"])


def synthesize(device):
    shape(device, "summary")
    shape(device, "approve", "Go ahead")
    assert shape(device, "mode", "SYNTHESIS")["state"] == "SYNTHESIS"


def second(device, tmp_path):
    shutil.copytree(device.root, tmp_path / "other")
    return Device(tmp_path / "other", tmp_path / "other-state", "desktop")


@pytest.mark.parametrize(
    "words",
    [
        ("append", "s", "idea", "x"),
        ("append", "s", "approval", "x"),
        ("append", "s", "mode", "SYNTHESIS"),
        ("append", "s", "gate", "x"),
        ("append", "s", "shape", " "),
        ("append", "s", "discard", "x", "--supersedes", "1"),
        ("append", "nobody", "shape", "x"),
        ("gate", "s", "GUESS", "x"),
        ("resolve", "s", "1", "x"),
        ("approve", "s", ""),
        ("mode", "s", "SHAPING"),
        ("mode", "s", "READING_ALIGNMENT"),
    ],
)
def test_bad_input_appends_nothing(device, words):
    device.fails(2, "shape", *words)


def test_a_receipt_holds_no_text_and_a_dry_run_counts_for_nothing(device):
    assert set(shape(device, "append", "shape", "Short")) == {"ok", "id", "seq", "state"}
    before = device.snapshot()
    shape(device, "append", "shape", "Long", "--dry-run")
    shape(device, "summary", "--dry-run")
    assert device.snapshot() == before


def test_a_readback_must_cover_every_unread_signal_and_leaves_the_note(device):
    shape(device, "summary")
    for text in ("One", "Two"):
        shape(device, "append", "shape", text)
    shape(device, "approve", "Go")
    note = device.read(NOTE)
    shape(device, "tail", "--limit", "2")
    assert "read back" in obstacles(device)
    shape(device, "tail", "--limit", "3")
    assert device.read(NOTE) == note
    shape(device, "mode", "SYNTHESIS")


def test_an_inference_does_not_settle_an_ask_gate(device):
    gate = shape(device, "gate", "ask", "Who?")["id"]
    device.fails(4, "shape", "resolve", "s", gate, "Everyone", "--inferred")


@pytest.mark.parametrize(
    "words",
    [("mode", "SHAPING"), ("append", "decision", "New"), ("append", "discard", "No", "--supersedes", "2")],
)
def test_leaving_synthesis_is_a_mode_signal_and_voids_the_approval(device, words):
    shape(device, "append", "decision", "Old")
    synthesize(device)
    assert shape(device, *words)["state"] == "SHAPING"
    modes = [each["state"] for each in shape(device, "export")["records"] if each["type"] == "mode"]
    assert modes == ["SHAPING", "SYNTHESIS", "SHAPING"]
    assert "void" in obstacles(device)
    synthesize(device)


@pytest.mark.parametrize("clock", ["2001-01-01T00:00:00Z", "2041-01-01T00:00:00Z"])
def test_an_unseen_decision_voids_the_approval_with_only_markdown_synced(device, tmp_path, clock):
    other = second(device, tmp_path)
    late = shape(other, "append", "decision", "Made elsewhere", now=clock)
    synthesize(device)
    ours, theirs = device.read(NOTE), other.read(NOTE)
    device.write(COPY, theirs)
    other.write(COPY, ours)
    for each in (device, other):
        each.ok("sync")
        assert shape(each, "summary")["state"] == "SHAPING"
        assert "void" in obstacles(each)
        shape(each, "verify")
    records = shape(device, "export")["records"]
    assert records == shape(other, "export")["records"]
    assert [each["seq"] for each in records] == [1, 2, 2, 3]
    assert late["id"] in [each["id"] for each in records]
    synthesize(device)


def test_a_stale_overwrite_loses_no_gate(device):
    stale = device.read(NOTE)
    gate = shape(device, "gate", "STOP", "The source is wrong")["id"]
    device.write(NOTE, stale)
    assert gate in obstacles(device)


@pytest.mark.parametrize("with_journal", [True, False])
def test_removing_a_gate_by_hand_is_found_and_blocks_synthesis(device, tmp_path, with_journal):
    gate = shape(device, "gate", "ASK", "Who?")["id"]
    whole = device.read(NOTE)
    device.write(NOTE, "".join(line for line in whole.splitlines(True) if gate not in line))
    if not with_journal:
        shutil.rmtree(device.root / "context/_changes")
    assert [found["code"] for found in device.fails(1, "shape", "verify", "s")["findings"]] == ["signal_missing"]
    shape(device, "summary")
    shape(device, "approve", "Go")
    assert "was removed" in obstacles(device)
    shape(device, "mode", "SYNTHESIS", "--authorized", "I removed that line myself")


def test_a_reworded_signal_is_found_until_it_is_put_back(device):
    shape(device, "append", "decision", "Use tables")
    device.write(NOTE, device.read(NOTE).replace("tables", "charts"))
    device.ok("sync")
    assert [found["code"] for found in device.fails(1, "shape", "verify", "s")["findings"]] == ["signal_changed"]
    device.write(NOTE, device.read(NOTE).replace("charts", "tables"))
    shape(device, "verify")


def test_carry_keeps_provenance_and_repeats_nothing(device):
    decided = shape(device, "append", "decision", "One page", "--effect", "It must print")["id"]
    shape(device, "append", "decision", "Dark theme", "--inferred")
    gate = shape(device, "gate", "DEFER", "Translate it?")["id"]
    device.fails(3, "shape", "carry", "s")
    shape(device, "carry", "--yes")
    assert shape(device, "carry")["ids"] == []
    page, theme, question = device.ok("show", "s")["items"]
    assert (page["tag"], page["source"]) == ("D", f"shaping signal {decided}")
    assert page["why"] == "decided while shaping; effect: It must print"
    assert (theme["tag"], theme["confidence"]) == ("I", "low")
    assert (question["section"], question["text"]) == ("questions", "Translate it?")

    shape(device, "resolve", gate, "English only")
    shape(device, "append", "decision", "Two pages", "--supersedes", decided)
    shape(device, "carry", "--yes")
    items = {item["text"]: item for item in device.ok("show", "s")["items"]}
    assert items["Translate it?"]["done"]
    assert items["English only"]["why"] == "settles: Translate it?"
    assert items["Two pages"]["supersedes"] == page["id"]


def test_an_answer_keeps_its_question_when_it_has_an_effect_or_is_replaced(device):
    shape(device, "gate", "ASK", "Who reads it?")
    shape(device, "resolve", "2", "Developers")
    shape(device, "append", "decision", "On-call engineers", "--supersedes", "3", "--effect", "Lead with symptoms")
    assert [each["question"] for each in shape(device, "summary")["decisions"]] == ["Who reads it?"]
    shape(device, "carry")
    [item] = device.ok("show", "s")["items"]
    assert item["why"] == "settles: Who reads it?; effect: Lead with symptoms"


@pytest.mark.parametrize("declared", ["shape", "decision", "discard"])
@pytest.mark.parametrize("inferred", ["decision", "discard", "tension"])
def test_an_inference_does_not_replace_the_operators_word(device, declared, inferred):
    shape(device, "append", declared, "Developers")
    refused = device.fails(4, "shape", "append", "s", inferred, "Managers", "--inferred", "--supersedes", "2")
    assert refused["error"]["code"] == "needs_operator"


def test_an_inference_replaces_an_inference(device):
    shape(device, "append", "decision", "Developers", "--inferred")
    shape(device, "append", "decision", "Managers", "--inferred", "--supersedes", "2")
    assert [each["text"] for each in shape(device, "summary")["decisions"]] == ["Managers"]


def test_the_operators_word_outlives_an_inference_that_an_older_release_let_in(device):
    said = shape(device, "append", "decision", "Developers")["id"]
    shape(device, "carry")
    guess = Signal("codex-123456", 3, "decision", "Managers", closes=said, basis="inferred")
    device.write(NOTE, device.read(NOTE).replace(f"^{said}\n", f"^{said}\n{render_signal(guess)}\n"))
    assert [each["text"] for each in shape(device, "summary")["decisions"]] == ["Developers", "Managers"]
    shape(device, "carry")
    assert [item["superseded_by"] for item in device.ok("show", "s")["items"]] == [None, None]


def test_an_edit_after_approval_stops_the_artifact_and_the_carry_until_it_is_accepted(device):
    def edit(old, new):
        device.write(NOTE, device.read(NOTE).replace(old, new))
        device.fails(4, "shape", "append", "s", "artifact", "x.md")
        device.fails(4, "shape", "carry", "s")

    shape(device, "append", "decision", "One page")
    synthesize(device)
    edit("One page", "Two pages")
    assert "was changed" in device.run("shape", "tail", "s").err
    shape(device, "mode", "SHAPING")
    shape(device, "summary")
    shape(device, "approve", "Go")
    shape(device, "mode", "SYNTHESIS", "--authorized", "I made it two pages")
    shape(device, "append", "artifact", "x.md")
    edit("Two pages", "Fifty pages")


def test_the_position_is_no_readback(device):
    shape(device, "gate", "ASK", "Who?")
    shape(device, "resolve", "2", "Developers")
    shape(device, "gate", "STOP", "Legal has not cleared this")
    device.ok("open", "plain")
    before, ws = device.snapshot(), Workspace(str(device.root))
    found = position(ws, "s")
    assert (found.state, [gate.strategy for gate in found.open_gates]) == ("SHAPING", ["STOP"])
    assert [(each.question, each.text) for each in found.decisions] == [("Who?", "Developers")]
    assert position(ws, "plain") is None
    ws.close()
    assert device.snapshot() == before


def test_the_artifact_check(device):
    signal = shape(device, "append", "discard", "Too slow. Record a video tour of the code.")["id"]
    draft = f'Intro\nSee {signal} and n00012\n{{"note_id": 1}}\nWe could **record** a video\ntour of the code\n'
    found = device.fails(1, "shape", "verify", "s", "--artifact", "-", stdin=draft)["findings"]
    assert [(each["line"], each["code"]) for each in found] == [
        (1, "not_approved"), (2, "signal_id"), (2, "signal_id"), (3, "receipt"), (4, "discarded_text"),
    ]  # fmt: skip
    synthesize(device)
    shape(device, "verify", "--artifact", "-", stdin="Builds are too slow. Watch no video.")


_PIECES = ["a", " ", "\n", "`", "## Goal", "- ", " ^codex-123456", "<!-- rev", "(source: x)", "\nEffect: y", "\\", "%%"]


@given(st.lists(st.sampled_from(_PIECES), min_size=1, max_size=8).map("".join), st.sampled_from(["", "Effect: `e`"]))
def test_any_text_stays_the_text_of_one_signal(text, effect):
    text = "\n".join(line if line.strip() else "" for line in text.strip().split("\n"))
    assume(text)
    signal = Signal("claude-3f9a2c", 7, "gate", text, effect, strategy="ASK")
    [item] = Note(f"## Signals\n{render_signal(signal)}\n").items()
    assert parse_signal(item) == (signal, True)


@pytest.mark.parametrize(
    ("marks", "intact"),
    [
        ("strategy=ASK effect=below check=f6b8aa03", True),
        ("strategy=ASK weight=2 effect=below check=6e1ad754", True),  # As a later release might write it.
        ("strategy=ASK weight=2 effect=below check=f6b8aa03", False),
        ("strategy=STOP effect=below check=f6b8aa03", False),
    ],
)
def test_a_stored_checksum_outlives_the_release_that_wrote_it(marks, intact):
    (item,) = Note(f"- `4 gate {marks}` Who reads it?\n  Effect: tone ^claude-3f9a2c\n").items()
    signal, is_intact = parse_signal(item)
    assert (signal.text, signal.effect, is_intact) == ("Who reads it?", "tone", intact)
