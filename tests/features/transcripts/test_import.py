import json
import os
import random
import re
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from features.shelf.shelf_samples import SECRET, chatgpt, claude, claude_ai, codex, codex_event, jsonl, shelve
from support import DATA, REPO, needs_data, needs_memory_cap, needs_symlinks

from memvault.errors import MemvaultError
from memvault.features.transcripts.conversations import extract_dialogue, list_conversations
from memvault.features.transcripts.readers import json_stream
from memvault.features.transcripts.readers.scan import Scan
from memvault.features.transcripts.readers.sources import read_path
from memvault.frontends.cli import main


def text(*parts):
    return [{"type": "text", "text": part} for part in parts]


def uuid7(millisecond):
    return f"01900000-{millisecond:04x}-7000-8000-000000000000"


CLAUDE_CODE = jsonl(
    claude("user", "<command-name>/NOISE</command-name>"),
    claude("user", "<system-reminder>NOISE</system-reminder>Fix it", uuid="u1"),
    claude("user", "NOISE", uuid="u1"),
    *(claude("user", "NOISE", **{flag: True}) for flag in ("isMeta", "isSidechain", "isCompactSummary")),
    claude("assistant", [{"type": "thinking", "thinking": "NOISE"}, *text("Look")], "m1"),
    claude("user", [{"type": "tool_result", "content": "NOISE"}]),
    claude("assistant", text("Looking."), "m1"),
    claude("assistant", text("Done."), "m1"),
    {"type": "assistant", "message": {"model": "<synthetic>", "content": "NOISE"}},
    {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Add a test"}},
)
CODEX = jsonl(
    {"type": "session_meta", "payload": {"id": uuid7(5), "forked_from_id": "parent"}},
    {"type": "turn_context", "payload": {"turn_id": uuid7(4)}},
    codex("user", "NOISE"),
    {"type": "turn_context", "payload": {"turn_id": uuid7(6)}},
    codex("developer", "NOISE"),
    codex("user", "# AGENTS.md instructions NOISE"),
    codex("user", "<environment_context>NOISE</environment_context>"),
    codex("user", '<codex_internal_context source="goal">NOISE</codex_internal_context>'),
    codex("user", "<recommended_plugins>NOISE</recommended_plugins>"),
    codex_event("user_message", message="Go"),
    codex("user", "Go"),
    codex("assistant", "Gone"),
    codex_event("agent_message", message="Gone"),
    {"type": "compacted", "payload": {"replacement_history": [codex("user", "Go")["payload"]]}},
)


def gemini(name, kind, content, **more):
    return {"id": name, "type": kind, "content": [{"text": content}] if kind == "user" else content, **more}


GEMINI_HEAD = {"sessionId": "g1", "projectHash": "0a", "kind": "main"}
GEMINI = jsonl(
    GEMINI_HEAD,
    {"$set": {"messages": [gemini("0", "user", "<session_context>NOISE</session_context>")]}},
    gemini("1", "user", "Read NOISE", displayContent=[{"text": "Read @a.md"}]),
    gemini("2", "gemini", "NOISE"),
    gemini("2", "gemini", "Rea", thoughts=[{"subject": "NOISE"}]),
    {"$patch": {"updates": [gemini("1", "user", "NOISE"), {"id": "2", "content": [{"text": "Read."}]}]}},
    gemini("3", "info", "NOISE"),
    gemini("4", "user", "NOISE"),
    {"$rewindTo": "3"},
    gemini("5", "user", "NOISE"),
    gemini("6", "user", "<hook_context>NOISE</hook_context>Next"),
    {"$patch": {"removeIds": ["5"]}},
)
COMPRESSION = [
    gemini("7", "user", "<state_snapshot>NOISE</state_snapshot>"),
    gemini("8", "gemini", "Got it. Thanks for the additional context!"),
    gemini("9", "user", "Next"),
]
CURSOR = jsonl(
    {"role": "user", "message": {"content": text("<timestamp>NOISE</timestamp>\n<user_query>\nGo\n</user_query>")}},
    {"role": "assistant", "message": {"content": [*text("Gone"), {"type": "tool_use", "name": "NOISE"}]}},
    {"type": "turn_ended", "status": "success"},
)
EDITED = claude_ai(texts=("Ask", "NOISE", "Answer"))
EDITED["chat_messages"][2] |= {"sender": "assistant", "parent_message_uuid": "m0"}
SAMPLES = {
    "claude-code": (CLAUDE_CODE, ["Fix it", "Looking.\n\nDone.", "Add a test"]),
    "codex": (CODEX, ["Go", "Gone"]),
    "codex fork, own turn with no time": (CODEX.replace(uuid7(6), "turn-1"), ["Go", "Gone"]),
    "codex events": (jsonl("junk", codex_event("user_message", message="Go")), ["Go"]),
    "gemini": (GEMINI, ["Read @a.md", "Read.", "Next"]),
    "gemini, compressed by a patch": (
        GEMINI + jsonl(*COMPRESSION, {"$patch": {"removeIds": list("0126"), "orderIds": list("789")}}),
        ["Read @a.md", "Read.", "Next"],
    ),
    "gemini, compressed whole": (GEMINI + jsonl({"$set": {"messages": COMPRESSION}}), ["Read @a.md", "Read.", "Next"]),
    "gemini document": (json.dumps(GEMINI_HEAD | {"messages": [gemini("1", "user", "Go")]}, indent=2), ["Go"]),
    "cursor": (CURSOR, ["Go", "Gone"]),
    "cursor, fenced": (f"```jsonl\n{CURSOR}```\n", ["Go", "Gone"]),
    "chatgpt": (json.dumps([chatgpt()]), ["Which queue?", "Use NATS."]),
    "no current node": (json.dumps(chatgpt(None), indent=1), ["Which queue?", "Use Kafka."]),
    "claude.ai": (json.dumps({"conversations": [EDITED]}), ["Ask", "Answer"]),
    "markdown": ("# Chat\n\n**User:** Hi\n```\nAI: x\n```\n## Assistant\nYes", ["Hi\n```\nAI: x\n```", "Yes"]),
    "fenced": (f"```json\n{json.dumps([chatgpt()])}\n```\n", ["Which queue?", "Use NATS."]),
    "prose": ("[09:15] Only a note.\n", ["[09:15] Only a note."]),
}


def saved(content, name="sample", encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return name


def said(path):
    return [turn.text for _, turn in read_path(None, Scan(), path) if turn]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("name", SAMPLES)
def test_only_what_was_said_is_read(name, encoding):
    content, turns = SAMPLES[name]
    assert said(saved(content.replace("\n", "\r\n"), encoding=encoding)) == turns


@pytest.mark.parametrize("chunk", [1, 7, 64])
def test_a_chunk_may_end_anywhere(monkeypatch, chunk):
    monkeypatch.setattr(json_stream, "CHUNK", chunk)
    texts = ["🚀\\" * n + "x" for n in range(40)]
    assert said(saved(json.dumps([chatgpt(), claude_ai(texts=texts)]))) == ["Which queue?", "Use NATS.", *texts]


def test_damage_is_counted_and_named(device):
    path = saved(jsonl(claude("user", "a\udc9fb"), {"type": "brand-new"}) + '{"type": "us')
    done = device.ok("import", path, "--extract", "s1", "--out", "out.md")
    assert "a\ufffdb" in Path("out.md").read_text(encoding="utf-8")
    assert sorted(entry["where"] for entry in done["skipped"]) == [["sample:1"], ["sample:2"], ["sample:3"]]
    cut = device.ok("import", saved(json.dumps([claude_ai(), claude_ai("a2")])[:-20]))
    assert ([each["id"] for each in cut["conversations"]], cut["skipped"][0]["damage"]) == (["a1"], True)


@pytest.mark.parametrize("content", [b"", b"\x89PNG\0\0", b'{"a": 1}', b"caf\xe9", b"PK\x03\x04cut", b"[" * 99_999])
def test_what_is_no_transcript_is_refused(device, content):
    device.fails(2, "import", saved(content))


def test_a_folder_with_a_zip_and_find(device):
    saved(CLAUDE_CODE, "all/s1.jsonl")
    saved("User: NOISE\nAssistant: NOISE", "all/s1/tool-results/output.txt")
    with zipfile.ZipFile("all/export.zip", "w") as archive:
        archive.writestr("conversations-000.json", json.dumps([chatgpt()]))
        archive.writestr("conversations-001.json", json.dumps([claude_ai(), chatgpt() | {"is_do_not_remember": True}]))
        archive.writestr("user.json", '{"email": "x"}')

    def ids(*args):
        return [each["id"] for each in device.ok("import", "all", *args)["conversations"]]

    assert (ids(), ids("--find", "use nats"), ids("--find", "NOISE")) == (["g1", "a1", "s1"], ["g1"], [])


def test_a_subagents_transcript_is_read_only_by_name():
    for n, mark in enumerate(({"thread_source": "subagent"}, {"source": {"subagent": "review"}})):
        saved(jsonl({"type": "session_meta", "payload": {"id": f"c{n}", **mark}}, codex("user", "Task")), f"all/{n}")
    saved(jsonl(GEMINI_HEAD | {"kind": "subagent"}, gemini("1", "user", "Task")), "all/2")
    saved(CODEX, "all/3")
    assert (said("all"), said("all/0")) == (["Go", "Gone"], ["Task"])


@pytest.mark.parametrize("indent", [None, 2])
def test_an_exports_manifest_is_explained(device, indent):
    links = {"files": [{"name": "conversations-000.zip", "url": "https://example.invalid/1"}]}
    path = saved(json.dumps(links, indent=indent), "all/export.json")
    assert "Download the zips" in device.fails(2, "import", path)["error"]["hint"]
    assert "must be downloaded" in device.ok("import", "all")["skipped"][0]["reason"]


@pytest.mark.parametrize("timed", [True, False])
def test_a_bare_id_covers_only_what_had_been_said(device, timed):
    def shelved_after(*years):
        turns = (claude("user", "Hi", timestamp=f"{year}-01-01" if timed else None) for year in years)
        os.utime(saved(jsonl(*turns)), (written, written))
        return [bool(segment["shelved"]) for segment in device.ok("import", "sample")["conversations"][0]["segments"]]

    shelve(device, source="s1", now="2021-06-01T00:00:00Z")
    written = 1.61e9  # January 2021.
    assert shelved_after(2021) == [True]
    written = time.time()
    assert shelved_after(2021, 2022) == ([True, False] if timed else [False])
    assert "in part" in device.run("import", "sample").out


def test_all_that_is_shown_is_redacted_and_no_extract_enters_a_vault(device):
    path = saved(jsonl(claude("user", f"{'x ' * 30}{SECRET} here")))
    extracted = device.ok("import", path, "--extract", "s1", "--out", "o")
    assert SECRET[:12] not in f"{device.ok('import', path, '--find', 'here')}{extracted}{Path('o').read_text()}"
    device.fails(4, "import", path, "--extract", "s1", "--out", device.root / "a.md")
    device.fails(2, "import", path, "--extract", "s1", "--out", path)


@needs_symlinks
def test_no_extract_enters_a_vault_through_a_link(device):
    os.symlink(device.root, "link")
    device.fails(4, "import", saved(CLAUDE_CODE), "--extract", "s1", "--out", "link/new/a.md")


def test_import_needs_no_vault(capsys):
    assert main(["import", saved(CLAUDE_CODE), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["conversations"][0]["turns"] == 3


def test_a_hooks_extract_reads_back_and_says_when_it_is_partial():
    turns = ["a\n## Assistant\n\\## User\n<!-- memvault dialogue {} -->\n```", "b"]
    path = saved(jsonl(claude("user", turns[0]), claude("assistant", turns[1])))
    assert said(saved(extract_dialogue(None, path), "again")) == turns
    assert list_conversations(None, "again").conversations[0].id == "s1"
    assert "partial" in extract_dialogue(None, path, deadline=time.monotonic() - 1)


def test_from_a_transcript_to_five_answers(device):
    facts = {
        "database": ("Which database holds invoices?", "Postgres 16"),
        "retries": ("How many retries does the webhook get?", "seven attempts"),
        "region": ("Which region hosts staging?", "eu-north-1"),
        "freeze": ("When is the deploy freeze?", "Thursday noon"),
        "fonts": ("Which font do receipts use?", "Inter Tight"),
    }
    records = []
    for day, (question, answer) in enumerate(facts.values(), 1):
        records += [
            claude("user", question, timestamp=f"2031-01-0{day}T09:00:00Z"),
            claude("user", [{"type": "tool_result", "content": "NOISE " * 500}]),
            claude("assistant", f"Settled: {answer}."),
        ]
    path = saved(jsonl(*records))
    segments = device.ok("import", path)["conversations"][0]["segments"]
    for slug, segment in zip(facts, segments, strict=True):
        device.ok("import", path, "--extract", segment["source"], "--out", "part.md")
        asked, settled = said("part.md")
        shelve(device, f"## Decisions\n- {settled}", slug=slug, title=asked, digest=asked, source=segment["source"])
        again = device.ok("import", path)["conversations"][0]["segments"]
        assert [bool(each["shelved"]) for each in again] == [n <= segments.index(segment) for n in range(5)]
    index = device.read("memory/episodes/INDEX.md")
    for question, answer in facts.values():
        assert answer not in index
        by_index = re.search(rf"\[\[([^|]+)\|{re.escape(question)}", index)[1]
        assert device.ok("search", question)["results"][0]["path"] == f"{by_index}.md"
        assert answer in device.ok("recall", by_index, "--section", "Decisions")["text"]
    assert not any(b"NOISE" in data for data in device.snapshot().values())


def mutated(value, rng):
    if rng.random() < 0.06:
        return rng.choice([None, True, -1, 1e308, "", "ask", "\ud800", [], [[]], {}, {"type": {}}, "0001-01-01"])
    if isinstance(value, dict):
        return {key: mutated(member, rng) for key, member in value.items()}
    return [mutated(member, rng) for member in value] if isinstance(value, list) else value


def test_fuzzed_transcripts_are_read_or_refused():
    rng, read = random.Random(5), 0
    with zipfile.ZipFile("z", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("c.json", json.dumps([chatgpt()]))
    seeds = [Path("z").read_bytes(), *(content.encode() for content, _ in SAMPLES.values())]
    records = [[json.loads(line) for line in log.splitlines()] for log in (CLAUDE_CODE, CODEX)]
    for number in range(1200):
        data = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + 1] = rng.choice([rng.randbytes(1), b"", b"[", b'"', b"\n"])
        if number % 2:
            data = jsonl(
                *(json.dumps(mutated(each, rng)) for each in rng.choice([*records, [chatgpt()], [EDITED]]))
            ).encode()
        try:
            listing = list_conversations(None, saved(bytes(data)))
        except MemvaultError:
            continue
        read += 1
        again = extract_dialogue(None, "sample")
        assert len(said(saved(again, "again")) if again else []) == sum(c.turns for c in listing.conversations)
    assert read > 800


def capped(*args):
    """The command in a process that may map 100 MB and use 30 s of CPU."""
    limits = "r.setrlimit(r.RLIMIT_AS, (10**8,) * 2); r.setrlimit(r.RLIMIT_CPU, (30, 30))"
    code = f"import resource as r, runpy; {limits}; runpy.run_module('memvault', run_name='__main__')"
    env = os.environ | {"PYTHONPATH": str(REPO / "src")}
    done = subprocess.run([sys.executable, "-S", "-c", code, "import", "--json", *args], capture_output=True, env=env)
    return json.loads(done.stdout)


@needs_memory_cap
@pytest.mark.parametrize("array", [True, False])
def test_100_mb_stream_under_the_cap(array):
    words = "some words " * 2300
    with open("big", "w") as file:
        for n in range(2000):
            record = json.dumps(claude_ai(f"c{n}", [words] * 2) if array else claude("user", words * 2))
            file.write(f"{',' if n else '['}{record}" if array else f"{record}\n")
        file.write("]" * array)
    assert os.path.getsize("big") > 10**8
    assert sum(each["turns"] for each in capped("big")["conversations"]) == (4000 if array else 2000)
    os.unlink("big")


@needs_memory_cap
def test_past_the_limits_is_a_clear_refusal():
    saved(jsonl(claude("user", "kept"), claude("user", "x" * 110_000_000)))
    assert "Line 2 of sample is over the limit of 32 MB" in capped("sample")["error"]["message"]
    assert capped("sample", "--skip-long-lines")["conversations"][0]["title"] == "kept"
    saved(json.dumps([claude_ai(texts=["x" * 40_000_000])]))
    assert capped("sample")["error"]["code"] == "too_large"
    with zipfile.ZipFile("sample", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, archive.open("c", "w") as c:
        for _ in range(520):
            c.write(b" " * 2**20)
    assert "would unpack to 520 MB" in capped("sample")["error"]["message"]


@needs_data
def test_the_public_samples():
    for path in (DATA / "transcripts").glob("*/*.json*"):
        dialogue = extract_dialogue(None, path)
        assert "\n## User" in dialogue or "\n## Assistant" in dialogue, path
        assert not re.search("Superseded answer|must not survive|<command-name>|<environment_context>", dialogue)
