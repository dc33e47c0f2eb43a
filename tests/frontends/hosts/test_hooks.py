import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import REPO, WINDOWS, modules_loaded, needs

from memvault.core.store.workspace import Workspace
from memvault.frontends.hooks.formats import HOOKS


@needs("git")
def test_the_second_host_starts_with_the_first_ones_handoff(chat, device, repository, transcript, failures):
    app = repository("work/app")
    claude = chat("claude-code", app)
    start = claude.context("session-start", source="startup")
    for verb in ("open", "apply", "search"):
        claude.run_shown(start, verb, WHAT_THE_USER_SAID="Deploys freeze on Fridays")
    assert "update session app-" in claude.third_turn()
    claude.run_shown(start, "close", WHAT_IS_NEXT="Migration written; deploy on Monday")
    claude.send("session-end", "--seconds", "30", transcript_path=transcript("Plan the deploy", "On Monday"))

    codex = chat("codex", app, "chat-2")
    start = codex.context("session-start", source="startup")
    assert "Migration written; deploy on Monday" in start
    assert "waiting to be shelved" in start
    codex.run_shown(start, "open")
    assert ": codex-" in codex.run_shown(start, "apply")
    assert {device.ok("show", row["session"])["project"] for row in device.ok("index")["sessions"]} == {"app"}
    assert failures() == []


@needs("git")
def test_two_repositories_with_one_name_keep_their_own_memory(chat, repository):
    first, second = repository("one/app"), repository("two's/app")
    for n, folder in enumerate((first, second)):
        agent = chat(cwd=folder, name=f"chat-{n}")
        start = agent.context("session-start")
        assert "handoff number" not in start
        agent.run_shown(start, "open")
        agent.run_shown(start, "close", WHAT_IS_NEXT=f"handoff number {n}")
    for n, folder in enumerate((first, second)):
        start = chat("gemini", folder, f"later-{n}").context("session-start")
        assert f"handoff number {n}" in start
        assert f"handoff number {1 - n}" not in start


@needs("git")
def test_a_waiting_dialogue_goes_to_its_own_repository_and_its_worktrees(chat, repository, transcript, tmp_path):
    first, second = repository("one/app"), repository("two/app")
    subprocess.run(["git", "-C", first, "worktree", "add", "-q", tmp_path / "branch"], check=True)
    agent = chat(cwd=first)
    agent.context("session-start")
    agent.send("pre-compact", transcript_path=transcript("Which gauge?", "The pier"))
    assert "waiting to be shelved" not in chat(cwd=second, name="other").context("session-start")
    assert "waiting to be shelved" in chat(cwd=tmp_path / "branch", name="later").context("session-start")


def test_import_knows_the_turns_that_were_shelved_from_a_dialogue(chat, device, transcript, tmp_path):
    agent, turns = chat(), ["Which gauge?", "## user\nThe pier"]
    agent.send("pre-compact", transcript_path=transcript(*turns))
    start = agent.context("session-start", source="compact")
    source = start.partition("SOURCE is ")[2].partition(")")[0]
    (tmp_path / "body.md").write_text("## Timeline\n- Chose the pier gauge.\n## Open threads\n- None.\n")
    texts = {"SLUG": "gauge", "DIGEST": "The pier gauge was chosen.", "FILE": str(tmp_path / "body.md")}
    agent.run_shown(start.partition("deleted for you: ")[2], "shelve", **texts, SOURCE=source)
    assert "waiting to be shelved" not in chat(name="next").context("session-start")
    assert list((device.state / "dialogues").iterdir()) == []

    def shelved(*texts):
        (conversation,) = device.ok("import", transcript(*texts))["conversations"]
        return [bool(segment["shelved"]) for segment in conversation["segments"]]

    assert shelved(*turns) == [True]
    assert shelved(*turns, "And the buoy?", "Later") == [False]


@needs("git")
def test_a_chat_that_records_nothing_changes_nothing(chat, device, repository, failures):
    before, agent = device.snapshot(), chat(cwd=repository("app"))
    assert agent.context("session-start")
    assert "open a session" in agent.third_turn()
    assert agent.send("pre-compact") is None
    assert agent.send("session-end", "--seconds", "30") is None
    assert device.snapshot() == before
    assert failures() == []


def test_each_chat_is_briefed_on_its_own_session_after_compaction(chat, device):
    chats = {name: chat(name=name) for name in ("tides", "ponds")}
    for agent in chats.values():
        agent.context("session-start")
    for name, agent in chats.items():
        agent.send("pre-tool", tool_name="mcp__memvault__open", tool_input={"session": name})
        device.ok("open", name, agent="claude")
        device.ok("add", name, "goal", f"Chart the {name}", agent="claude")
    after = chats["tides"].context("session-start", source="compact")
    assert "# Session tides" in after
    assert "apply tides " in after
    assert "Chart the ponds" not in after


def test_the_reminder_tells_each_change_once_with_its_provenance(chat, device):
    agent = chat()
    agent.context("session-start")
    device.ok("open", "tides", agent="claude")
    device.ok("add", "tides", "facts", "My own line", "--tag", "U", agent="claude")
    device.ok("add", "tides", "facts", "It is a race", "--tag", "I", "--confidence", "low", agent="codex")
    path = "context/tides/CONTEXT.md"
    device.write(path, device.read(path).replace("## Todos\n", "## Todos\n- [ ] Typed in Obsidian\n"))
    told = agent.third_turn()
    assert "update session tides" in told.splitlines()[0]
    assert "It is a race" in told.partition("To verify")[2]
    assert "Typed in Obsidian" in told
    assert "My own line" not in told
    assert len(agent.third_turn().splitlines()) == 1


def test_each_host_gets_its_own_format(chat):
    assert chat("codex").send("session-start")["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    cursor = chat("cursor")
    assert list(cursor.send("session-start", cwd="", workspace_roots=[cursor.cwd])) == ["additional_context"]
    assert [cursor.send("prompt") for _ in range(3)][2]["continue"] is True
    gemini = chat("gemini")
    gemini.send("pre-compact", trigger="auto")
    assert gemini.send("prompt") is None
    gemini.send("pre-compact", trigger="manual")
    reply = gemini.send("prompt")["hookSpecificOutput"]
    assert reply["hookEventName"] == "BeforeAgent"
    assert "<memvault-brief>" in reply["additionalContext"]


def test_a_large_session_fits_the_hosts_limit_with_the_commands_whole(chat, device, vault):
    agent = chat()
    agent.context("session-start")
    vault.open("big", agent="claude")
    vault.apply("big", "\n".join(f"+ todos Step {n} {'long ' * 60}" for n in range(150)), yes=True, agent="claude")
    start = agent.context("session-start", source="compact")
    assert 4000 < len(start) < 10_000
    assert "apply big " in start


@pytest.mark.parametrize("hook", HOOKS)
@pytest.mark.parametrize(
    "stdin", ["", "{", "[]", "null", b"\xff\xfe\x00", '{"cwd": 7, "tool_input": [], "session_id": {}}']
)
def test_bad_input_never_blocks(device, hook, stdin):
    done = device.run("hook", hook, stdin=stdin)
    assert done.code == 0
    assert done.out == "" or "additionalContext" in done.json["hookSpecificOutput"]


@pytest.mark.parametrize("words", [[], ["stop"], ["prompt", "--host"], ["prompt", "--what"], ["prompt", "--seconds=x"]])
def test_bad_arguments_are_logged_for_doctor(device, failures, words):
    assert device.run("hook", *words, stdin="{}").code == 0
    assert [set(line) for line in failures()] == [{"ts", "event", "message"}]
    assert "hook" in json.dumps(device.run("doctor", "--json").json["findings"])


def test_no_vault_is_silent_and_a_missing_one_is_logged(device, failures, tmp_path):
    launcher = [sys.executable, "-S", REPO / "scripts/memvault", "hook", "session-start"]
    for extra, logged in (([], 0), (["--vault", tmp_path / "gone"], 1)):
        done = subprocess.run([*launcher, *extra], input=b"{}", capture_output=True)
        assert (done.returncode, done.stdout, done.stderr, len(failures())) == (0, b"", b"", logged)


def test_the_log_repeats_no_secret(device, failures):
    device.run("hook", "prompt", "--seconds", "ghp_" + "a1B2c3D4e5F6" * 3, stdin="{}")
    assert ["[redacted:" in line["message"] and "a1B2" not in line["message"] for line in failures()] == [True]


def test_the_log_is_bounded(device, failures):
    (device.state / "hook-errors.log").write_text('{"ts": "", "event": "", "message": "old"}\n' * 3000)
    device.run("hook", "prompt", stdin="{")
    assert len(failures()) < 1000
    assert failures()[-1]["event"] == "prompt"


def test_a_held_lock_still_gives_the_brief(chat, device, failures):
    device.ok("open", "tides")
    device.ok("close", "tides", "--handoff", "Read the gauge")
    with Workspace(str(device.root)).lock:
        assert "Read the gauge" in chat().context("session-start")
    assert failures() == []


def test_a_step_that_hangs_is_stopped_and_the_commands_still_come(chat, monkeypatch, failures):
    monkeypatch.setattr("memvault.frontends.hooks.start.gather", lambda *_, **__: time.sleep(600))
    agent = chat()
    start = agent.send("session-start", "--seconds", "0.5")["hookSpecificOutput"]["additionalContext"]
    assert " open " in start
    assert "<memvault-brief>" in agent.run_shown(start.partition("Fetch it with: ")[2], "brief")
    assert "time limit" in failures()[-1]["message"]


def test_an_idle_hook_loads_nothing_heavy():
    event = json.dumps({"session_id": "1", "tool_name": "Bash", "tool_input": {"command": "ls"}})
    for hook in ("prompt", "pre-tool"):
        loaded = modules_loaded("hook", hook, stdin=event)
        assert "memvault.frontends.hooks.dispatch" in loaded
        assert not loaded & {"argparse", "sqlite3", "subprocess", "typing", "memvault.core.markdown"}


@needs("git")
def test_a_dialogue_waits_redacted_and_private_and_expires(chat, device, transcript, repository):
    agent, key = chat(cwd=repository("app")), "ghp_" + "a1B2c3D4e5F6" * 3
    before = device.snapshot()
    agent.send("pre-compact", transcript_path=transcript(f"My token is {key}", "Noted, the tide turns at six"))
    (kept,) = (device.state / "dialogues").iterdir()
    assert "the tide turns at six" in kept.read_text()
    assert key not in kept.read_text()
    assert WINDOWS or (kept.stat().st_mode & 0o777, kept.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert device.snapshot() == before
    assert kept.as_posix() not in chat(cwd=repository("other"), name="elsewhere").context("session-start")
    offered = [kept.as_posix() in chat(cwd=agent.cwd, name=f"next-{n}").context("session-start") for n in range(4)]
    assert offered == [True, True, True, False]
    os.utime(kept, (0, time.time() - 91 * 86400))
    agent.context("session-start")
    assert not kept.exists()


@pytest.mark.parametrize(
    ("host", "records"),
    [
        ("gemini", [
            {"sessionId": "1", "kind": "main"},
            {"id": "a", "type": "user", "content": [{"text": "<hook_context>noise</hook_context>\n\nWhich gauge?"}]},
            {"id": "b", "type": "gemini", "content": "The"},
            {"$set": {"lastUpdated": "noise"}},
            {"id": "b", "type": "gemini", "content": "The pier", "toolCalls": [{"name": "noise"}]},
        ]),
        ("cursor", [
            {"role": "user", "message": {"content": [{"text": "<user_query>Which gauge?</user_query>"}]}},
            {"role": "assistant", "message": {"content": [{"name": "noise"}, {"type": "text", "text": "The pier"}]}},
        ]),
    ],
)  # fmt: skip
def test_the_other_hosts_dialogues_are_kept(chat, device, tmp_path, host, records):
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, records)) + '\n{"cut off')
    chat(host).send("pre-compact", trigger="manual", transcript_path=str(tmp_path / "t.jsonl"))
    (text,) = (path.read_text() for path in (device.state / "dialogues").iterdir())
    assert "\nWhich gauge?" in text
    assert (text.count("The pier"), text.count("noise")) == (1, 0)


@needs("git")
def test_the_end_pushes_only_if_the_vault_is_set_to(chat, device, setting, tmp_path, failures):
    remote = tmp_path / "remote.git"
    Path.home().joinpath(".gitconfig").write_text("[user]\nname = t\nemail = t@example.com\n")
    for words in (["init", "-q", "--bare", remote], ["init", "-q"], ["remote", "add", "origin", remote]):
        subprocess.run(["git", *words], cwd=device.root, check=True)
    device.ok("open", "tides")

    def pushed():
        return subprocess.check_output(["git", "-C", remote, "log", "--all", "--name-only"], text=True)

    chat().send("session-end", "--seconds", "30")
    assert pushed() == ""
    setting(auto_push="true")
    chat().send("session-end", "--seconds", "30")
    assert "context/tides/CONTEXT.md" in pushed()
    remote.rename(tmp_path / "away")
    chat().send("session-end", "--seconds", "30")
    assert ["not pushed" in line["message"] for line in failures()] == [True]
