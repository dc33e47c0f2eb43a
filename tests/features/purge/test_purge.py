"""Purge, on one device and across two."""

import os
import shutil
import subprocess

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import Device, needs

from memvault.core.markdown.escapes import quote
from memvault.core.markdown.items import Item, render_item
from memvault.core.policy.eraser import PURGED, Eraser, Fingerprint, canonical, canonical_bytes, erase
from memvault.core.text.ndjson import json_line

LEAK = 'zq8Vk<a>#"é*7Wx\\door-code'
TRACES = (b"zq8V", b"door-code")
NOTE = "context/s/CONTEXT.md"
COPY = "context/s/CONTEXT.sync-conflict-20310203-140500-ABCDEFG.md"


@pytest.fixture(autouse=True)
def session(device):
    device.ok("open", "s", "--topic", "Doors")


def holders(device, traces=TRACES):
    places = (path for top in (device.root, device.state) for path in top.rglob("*") if path.is_file())
    return sorted(path.name for path in places if any(trace in path.read_bytes() for trace in traces))


def second(device, tmp_path):
    shutil.copytree(device.root, tmp_path / "other")
    return Device(tmp_path / "other", tmp_path / "other-state", "desktop")


def send_journal(source, target):
    folder = f"context/_changes/{source.name}"
    shutil.copytree(source.root / folder, target.root / folder, dirs_exist_ok=True)


def test_every_form_goes_from_every_place_and_nothing_else_changes(device):
    device.ok("open", "t", "--topic", f"About {LEAK}")
    device.ok("close", "t", "--handoff", f"first line\n{LEAK}")
    device.ok("archive", "--days", "0", "--yes", now="2040-01-01T00:00:00Z")
    kept = device.ok("add", "s", "todos", f"Use {LEAK} today", "--authorized", LEAK)["id"]
    for padding in (90, 180):  # Cut short in the Change Log, and in the journal's summary.
        device.ok("remove", "s", device.ok("add", "s", "todos", f"{'x' * padding} {LEAK}")["id"])
    device.ok("log", "s", LEAK)
    device.ok("shape", "append", "s", "source", LEAK)
    shelve = ("--slug", "d", "--title", "Doors", "--kind", "topic", "--digest", LEAK, "--body", "-")
    device.ok("shelve", *shelve, stdin=f"## Decisions\n- {LEAK}\n")
    device.write(COPY, device.read(NOTE))
    device.write("context/_archive/_conflicts/s/old.md", LEAK)
    device.write("context/_changes/phone/x-0001.ndjson", '{"summary":"torn ' + json_line(LEAK)[1:-1])
    device.write("mine.md", f"\ufeffa\r\n{LEAK}\r\nThe end…".encode("utf-16-le"))
    (device.state / "dialogues").mkdir()
    (device.state / "dialogues" / "chat.md").write_text(f"User: {LEAK}", encoding="utf-8")
    device.ok("search", "door")

    plan = device.fails(3, "purge", "-", stdin=LEAK + "\n")
    assert {NOTE, COPY, "mine.md"} <= {step["path"] for step in plan["plan"]}
    before = device.snapshot()
    assert device.ok("purge", LEAK, "--dry-run")["plan"] == plan["plan"]
    assert device.snapshot() == before
    done = device.run("purge", LEAK, "--yes", "--authorized", f"erase {LEAK}")

    assert done.code == 0
    assert "zq8V" not in f"{plan}{done}"
    assert "git history" in done.out
    assert holders(device) == []
    assert (device.root / "mine.md").read_bytes() == f"\ufeffa\r\n{PURGED}\r\nThe end…".encode("utf-16-le")
    assert [(item["id"], item["text"]) for item in device.ok("show", "s")["items"]] == [(kept, f"Use {PURGED} today")]
    assert device.ok("show", "t")["tier"] == "cold"
    assert device.ok("shape", "verify", "s")["record_count"] == 1
    settled = device.snapshot()
    device.ok("sync")
    assert device.ok("purge", LEAK)["changed"] == []
    assert device.snapshot() == settled


def test_references_need_the_users_word_and_other_files_are_named(device):
    device.write("references/notes/door.md", LEAK)
    device.write("scan.bin", b"\xff\x00" + LEAK.encode())
    left = device.ok("purge", LEAK, "--yes")["findings"]
    assert sorted(found["code"] for found in left) == ["needs_authorization", "not_text"]
    assert holders(device) == ["door.md", "scan.bin"]
    device.ok("purge", LEAK, "--yes", "--authorized", "clean my references too")
    assert holders(device) == ["scan.bin"]


def test_a_name_that_holds_the_text_is_reported_without_it(device):
    device.write("zq8V-door.md", "zq8V")
    done = device.run("purge", "zq8V", "--yes")
    assert "Its name holds the text" in done.out
    assert "zq8V" not in done.out + done.err


def test_an_item_loses_every_wording(device):
    item = device.ok("add", "s", "todos", "zq8V first")["id"]
    device.ok("edit", "s", item, "then door-code")
    device.ok("purge", "--item", item, "--yes")
    assert holders(device) == []
    assert device.texts("s") == [PURGED]


def test_lines_typed_by_hand_go_from_the_journal(device):
    typed = "zq8V is the first of the lines\nand the door-code is the last"
    device.write(NOTE, device.read(NOTE).replace("## Status\n", f"## Status\n{typed}\n"))
    device.ok("sync")
    device.ok("purge", typed, "--yes")
    assert holders(device) == []


@pytest.mark.parametrize("call", [(), ("abc",), ("Key Facts",), ("text", "--session", "s"), ("--item", "a-123456")])
def test_bad_input_changes_nothing(device, call):
    device.fails(2, "purge", "--yes", *call)


def test_a_purged_text_is_refused_afterwards(device):
    device.ok("purge", LEAK, "--yes")
    assert device.fails(4, "add", "s", "todos", f"again {LEAK}")["kinds"] == ["purged"]


@pytest.mark.parametrize("arrives_as", [NOTE, COPY])
def test_it_does_not_come_back_and_concurrent_writes_survive(device, tmp_path, arrives_as):
    device.ok("add", "s", "todos", f"{'x' * 90} {LEAK}")
    other = second(device, tmp_path)
    device.ok("purge", LEAK, "--yes")
    other.ok("add", "s", "todos", f"Repeat {LEAK}")
    other.ok("add", "s", "todos", "Innocent")
    other.ok("search", "door")

    device.write(arrives_as, other.read(NOTE))
    device.write("dashboard (conflicted copy).md", other.read("dashboard.md"))
    send_journal(other, device)
    device.ok("sync")
    send_journal(device, other)
    other.ok("sync")

    for each in (device, other):
        assert holders(each) == []
        assert sorted(each.texts("s")) == ["Innocent", f"Repeat {PURGED}", f"{'x' * 90} {PURGED}"]


@needs("git")
def test_it_does_not_come_back_through_git(device, tmp_path):
    def git(*words):
        subprocess.run(["git", *map(str, words)], check=True, capture_output=True)

    git("config", "--global", "user.name", "Test")
    git("config", "--global", "user.email", "test@example.org")
    git("init", "--bare", "-b", "main", tmp_path / "remote")
    git("init", "-b", "main", device.root)
    git("-C", device.root, "remote", "add", "origin", tmp_path / "remote")
    device.ok("sync", "--git")
    git("clone", tmp_path / "remote", tmp_path / "other")
    other = Device(tmp_path / "other", tmp_path / "other-state", "desktop")
    other.ok("add", "s", "todos", LEAK)
    for each in (other, device):
        each.ok("sync", "--git")
    device.ok("purge", LEAK, "--yes")
    other.ok("add", "s", "todos", "Innocent")  # To the journal that the purge has just rewritten.
    for each in (device, other) * 2:
        each.ok("sync", "--git")
    for each in (device, other):
        assert holders(each) == []
        assert sorted(each.texts("s")) == [PURGED, "Innocent"]


def test_a_write_that_folds_a_late_copy_journals_and_keeps_none_of_it(device):
    stale = device.read(NOTE).replace("## Todos\n", f"## Todos\n- [ ] typed {LEAK}\n")
    device.ok("purge", LEAK, "--yes")
    device.write(COPY, stale)
    device.ok("add", "s", "todos", "Next")
    assert holders(device) == []
    assert device.texts("s") == [f"typed {PURGED}", "Next"]


def test_cleaning_another_devices_journal_does_not_make_it_the_newest(device, tmp_path):
    other = second(device, tmp_path)
    other.ok("add", "s", "todos", LEAK)
    send_journal(other, device)
    other.ok("add", "s", "todos", "Later")
    device.ok("purge", LEAK, "--yes")
    [ours], [theirs] = ((each.root / "context/_changes/desktop").iterdir() for each in (device, other))
    assert b"zq8V" not in ours.read_bytes()
    assert ours.stat().st_mtime_ns < theirs.stat().st_mtime_ns


def test_sync_leaves_a_users_note_and_doctor_finds_it(device):
    device.ok("purge", LEAK, "--yes")
    device.write("memory/mine.md", LEAK)
    device.ok("sync")
    assert device.read("memory/mine.md") == LEAK
    assert "memory/mine.md" in [found["path"] for found in device.fails(1, "doctor")["findings"]]


def test_a_session_is_erased_and_its_name_can_be_used_again(device):
    device.ok("open", "keep")
    device.ok("add", "keep", "todos", "Stays")
    device.ok("add", "s", "todos", LEAK)
    device.ok("shape", "append", "s", "source", LEAK)
    device.fails(3, "purge", "--session", "s")
    device.ok("purge", "--session", "s", "--yes")
    assert holders(device, (*TRACES, b"Doors", b"context/s/")) == []
    device.fails(2, "show", "s")
    assert device.ok("open", "s", "--topic", "Doors")["created"]
    device.ok("add", "s", "todos", "Anew")
    settled = device.snapshot()
    device.ok("sync")
    assert device.snapshot() == settled
    assert (device.texts("s"), device.texts("keep")) == (["Anew"], ["Stays"])


def test_of_an_erased_session_only_an_unseen_write_comes_back(device, tmp_path):
    device.ok("add", "s", "todos", LEAK)
    other = second(device, tmp_path)
    other.ok("add", "s", "todos", "Unseen")
    device.ok("purge", "--session", "s", "--yes")
    device.write(NOTE, other.read(NOTE))
    send_journal(other, device)
    device.ok("sync")
    send_journal(device, other)
    other.ok("sync")
    for each in (device, other):
        assert holders(each) == []
        assert each.texts("s") == ["Unseen"]


@given(st.text(st.sampled_from('ab \n\\"<#*[]()%`|é😀-'), min_size=2, max_size=20))
def test_each_written_form_is_erased(middle):
    text = f"Q{middle}Z"
    eraser = Eraser(text)
    for form in (render_item(Item(f"say {text} now")), quote(text), json_line(render_item(Item(text)))):
        assert not {"Q", "Z"} & set(erase(form, eraser.spans(form)))


@given(st.text(max_size=40), st.text(min_size=1, max_size=20), st.text(max_size=40))
def test_a_hash_finds_its_text_and_no_other(before, text, after):
    assume(canonical(text))
    fingerprint = Fingerprint.of(text, "salt")
    assert fingerprint.find(canonical_bytes(before + text + after)) == canonical(text)
    assert (fingerprint.find(canonical_bytes(before)) is not None) == (canonical(text) in canonical(before))


def test_search_keeps_nothing_of_it_even_when_run_from_another_vault(device, tmp_path):
    elsewhere = Device(tmp_path / "elsewhere", device.state, device.name)
    elsewhere.ok("init", elsewhere.root)
    device.ok("add", "s", "todos", "Use zebrafish9911 today")
    assert len(elsewhere.ok("search", "zebrafish9911", "--also", device.root)["results"]) == 1
    assert "search.sqlite" in holders(device, [b"zebrafish"])
    device.ok("purge", "zebrafish9911", "--yes")
    assert holders(device, [b"zebrafish"]) == []
    (hit,) = elsewhere.ok("search", "today", "--also", device.root)["results"]
    assert hit["snippet"] == f"Use {PURGED} today"


def test_a_stale_episode_or_late_signal_is_read_without_it(device, tmp_path):
    flags = ("--slug", "doors", "--title", f"On {LEAK}", "--kind", "topic", "--digest", "Doors", "--body", "-")
    episode = device.ok("shelve", *flags, stdin=f"## Decisions\n- Use {LEAK}\n")["path"]
    other = second(device, tmp_path)
    other.ok("shape", "append", "s", "decision", f"Keep {LEAK}")
    device.ok("purge", LEAK, "--yes")
    for path in (episode, "memory/shaping/s/SIGNALS.md"):
        device.write(path, other.read(path))
    assert device.ok("recall", "doors")["text"] == f"# On {PURGED}\n\n## Digest\nDoors\n\n## Decisions\n- Use {PURGED}"
    assert [signal["text"] for signal in device.ok("shape", "tail", "s")["records"]] == [f"Keep {PURGED}"]


def test_planning_to_purge_a_typed_item_does_not_break_why(device):
    device.write("context/typed/CONTEXT.md", "## Todos\n- [ ] Oil the hinge ^ana-123456\n")
    os.utime(device.root / "context/typed/CONTEXT.md", (1e9, 1e9))  # Old enough to be cached.
    device.fails(3, "purge", "--item", "ana-123456")
    assert "Oil the hinge" in device.run("why", "ana-123456").out


def test_a_signals_header_is_not_purged_with_its_text(device):
    device.ok("shape", "gate", "s", "DEFER", "Which strategy?")
    device.ok("purge", "strategy", "--yes")
    (gate,) = device.ok("shape", "summary", "s")["open_gates"]
    assert (gate["strategy"], gate["text"]) == ("DEFER", f"Which {PURGED}?")
    device.ok("doctor")


@pytest.mark.parametrize("command", ["show s", "brief s", "search today", "history s", "changes"])
def test_a_late_write_is_shown_without_it(device, tmp_path, command):
    other = second(device, tmp_path)
    other.ok("add", "s", "todos", f"Use {LEAK} today")
    device.ok("purge", LEAK, "--yes")
    device.write(NOTE, other.read(NOTE))
    send_journal(other, device)
    shown = json_line(device.ok(*command.split()))
    assert f"Use {PURGED} today" in shown
    assert "zq8V" not in shown


def test_dropping_the_last_line_of_an_append_does_not_hide_the_lines_before_it(device):
    for name in ("kept", "wiped"):
        device.ok("open", name, now="2001-01-01")
    device.ok("close", "--idle", "1", "--yes")
    device.ok("purge", "--session", "wiped", "--yes")
    (journal,) = device.root.glob("context/_changes/laptop/*0001*")
    closing = [line for line in journal.read_text().splitlines() if '"action":"close"' in line]
    assert [('"kept"' in line, '"more"' in line) for line in closing] == [(True, False)]
