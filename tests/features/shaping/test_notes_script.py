"""scripts/notes.py: signals with no vault."""

import hashlib
import json
import runpy
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import REPO

from memvault.features.shaping import signals

SCRIPT = runpy.run_path(str(REPO / "scripts/notes.py"))
main = SCRIPT["main"]
LOG, META = Path("session_notes.jsonl"), Path("session_meta.json")


@pytest.fixture
def notes(capsysbinary):
    def run(*words, code=0):
        assert main(list(words)) == code
        [line] = capsysbinary.readouterr().out.decode().splitlines()
        reply = json.loads(line)
        assert reply["ok"] is (code == 0)
        return reply

    return run


@pytest.fixture
def lines(notes):
    for text in ("one", "two", "three"):
        notes("append", "--type", "shape", "--text", text)
    return LOG.read_bytes().splitlines(keepends=True)


def checksum(record):
    body = {name: value for name, value in record.items() if name != "checksum"}
    compact = json.dumps(body, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(compact.encode()).hexdigest()[:16]


def spawn(script, *words):
    done = subprocess.run([sys.executable, "-I", "-S", script, *words], capture_output=True, encoding="utf-8")
    return done.returncode, json.loads(done.stdout)


def test_the_script_and_a_vault_know_the_same_signals():
    assert (SCRIPT["TYPES"], SCRIPT["TAIL_LIMIT"]) == (signals.TYPES, signals.TAIL_LIMIT)


def test_a_lone_copy_numbers_parallel_appends_without_gaps_while_verify_runs():
    script = shutil.copy(REPO / "scripts/notes.py", "upload.py")
    spawn(script, "--dir", "n", "init")
    calls = [("append", "--type", "shape", "--text", f"t{n}") if n % 4 else ("verify",) for n in range(24)]
    with ThreadPoolExecutor(12) as pool:
        done = list(pool.map(lambda call: spawn(script, "--dir", "n", *call), calls))
    assert {code for code, _ in done} == {0}
    assert sorted(reply["seq"] for _, reply in done if "seq" in reply) == list(range(1, 19))


def test_records_and_replies(notes):
    session = notes("init")["session_id"]
    text = "-决定\n\u2028 二"
    receipt = notes("append", "--type", "decision", "--text", text, "--effect", "--")
    assert receipt == {"ok": True, "command": "append", "note_id": "n00001", "seq": 1, "path": str(LOG.resolve())}
    assert notes("init")["session_id"] == session
    notes("append", "--type", "gate", "--text", "Who?", "--json")
    first, last = notes("tail")["records"]
    assert (first["text"], first["effect"], first["checksum"]) == (text, "--", checksum(first))
    assert set(last) == {"id", "ts", "session_id", "seq", "type", "text", "checksum"}
    assert notes("tail", "--limit", "1")["records"] == [last]
    summary = notes("summary")
    assert (summary["total"], summary["by_type"]) == (2, {"decision": 1, "gate": 1})
    assert (summary["last_note_id"], summary["last_type"]) == ("n00002", "gate")
    assert notes("export")["record_count"] == 2
    assert json.loads(Path("session_export.json").read_bytes())["records"] == [first, last]


@pytest.mark.parametrize(
    "words",
    [
        ("append", "--type", "idea", "--text", "x"),
        ("append", "--type", "gate", "--text", " "),
        ("append", "--type", "gate", "--text", "\udc9f"),
        ("append", "--type", "gate"),
        ("tail", "--limit", "-1"),
        ("export", "--output", str(LOG)),
        ("--dir", str(LOG), "init"),
        ("--dir", "elsewhere", "verify"),
        (),
    ],
)
def test_bad_input_appends_nothing(notes, lines, words):
    assert isinstance(notes(*words, code=2)["error"], str)
    assert LOG.read_bytes() == b"".join(lines)


def test_a_dry_run_writes_nothing(notes):
    assert notes("append", "--type", "gate", "--text", "x", "--dry-run")["seq"] == 1
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("order", "fault"),
    [
        ((0, 2), "n00002 is missing"),
        ((0, 1), "n00003 is missing"),
        ((), "n00001 to n00003 are missing"),
        ((1, 0, 2), "n00001 is out of order"),
        ((0, 1, 2, 2), "n00003 is repeated"),
    ],
)
def test_verify_finds_missing_and_reordered_records_even_after_an_append(notes, lines, order, fault):
    LOG.write_bytes(b"".join(lines[n] for n in order))
    assert notes("verify", code=1)["faults"] == [fault]
    assert notes("append", "--type", "gate", "--text", "x")["seq"] == 4
    assert notes("verify", code=1)["faults"] == [fault]


@pytest.mark.parametrize("resealed", [False, True])
def test_verify_finds_a_changed_record(notes, lines, resealed):
    record = json.loads(lines[1]) | {"text": "other"}
    record["checksum"] = checksum(record) if resealed else record["checksum"]
    LOG.write_bytes(lines[0] + json.dumps(record).encode() + b"\n" + lines[2])
    assert "changed" in notes("verify", code=1)["error"]


def test_a_torn_last_line_is_reported_and_blocks_nothing(notes, lines):
    LOG.write_bytes(b"".join(lines) + b'{"id":"n00004","text":"\xe5\x86')
    for command in ("tail", "summary", "export", "verify"):
        assert "Line 4 of session_notes.jsonl is torn" in notes(command)["warnings"][0]
    assert notes("append", "--type", "gate", "--text", "x")["seq"] == 4
    assert notes("verify")["record_count"] == 4


@pytest.mark.parametrize("lost", [False, True])
def test_a_meta_file_that_is_behind_or_lost_is_no_fault(notes, lines, lost):
    behind = META.read_bytes()
    notes("append", "--type", "gate", "--text", "x")
    META.write_bytes(b"" if lost else behind)
    notes("verify")
    assert notes("append", "--type", "gate", "--text", "y")["seq"] == 5
    assert "warnings" not in notes("verify")
    assert len({record["session_id"] for record in notes("tail")["records"]}) == 1


def test_inside_a_vault_the_policy_gate_applies(device):
    call = ("--dir", device.root / "scratch", "append", "--type", "source", "--text")
    assert spawn(REPO / "scripts/notes.py", *call, "pass" + "word=hunter2")[0] == 4
    assert spawn(REPO / "scripts/notes.py", *call, "harmless")[1]["seq"] == 1
    assert spawn(shutil.copy(REPO / "scripts/notes.py", "upload.py"), *call, "harmless")[0] == 4
