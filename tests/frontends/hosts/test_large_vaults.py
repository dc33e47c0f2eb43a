"""Hooks in a vault too large to sweep: what has just arrived is recalled, and a new device is served at once."""

import json
import os
import shutil
import subprocess
import time

import pytest
from support import needs

from memvault import Vault
from memvault.core.store import journal_tables, summary_index
from memvault.core.store.workspace import Workspace
from memvault.features.knowledge.knowledge import project_knowledge
from memvault.features.knowledge.repository import repository_at

pytestmark = needs("git")

RULE = "Never deploy the billing service on a Friday"
NEWER = "Deploy the billing service only after the audit"
ORDER = "deploy the billing service now"


def session_text(name, project, fact=""):
    head = f"session: {name}\ntopic: {name}\nstatus: done\nagent: codex\nupdated: 2031-01-01\nproject: {project}\n"
    return f"---\n{head}---\n## Key Facts\n{fact}"


@pytest.fixture
def app(repository, vault, device):
    """A repository with the session `old`. That and another project's `far` are older than every watched note."""
    folder = repository("app")
    vault.open("old", cwd=folder, agent="codex")
    vault.open("far", project="elsewhere", agent="codex")
    return folder


@pytest.fixture
def settle(vault, device, app, chat):
    def crowd():
        ask(chat(cwd=app, name="earlier"))
        time.sleep(0.03)
        for n in range(summary_index.WATCHED + 5):
            device.write(f"context/crowd-{n}/CONTEXT.md", session_text(f"crowd-{n}", "crowd"))
        time.sleep(0.03)
        vault.todos(project="app")
        agent = chat(cwd=app)
        ask(agent, "where is the billing logo")
        return agent

    return crowd


@pytest.fixture
def elsewhere(device, tmp_path, monkeypatch):
    """Does something on another device. Returns a function that brings over the files under a folder."""

    def do(work):
        root = shutil.copytree(device.root, tmp_path / "other")
        with monkeypatch.context() as patch:
            patch.setenv("MEMVAULT_STATE", str(tmp_path / "other-state"))
            patch.setenv("MEMVAULT_DEVICE", "other")
            work(Vault(root, agent="gemini"))
        return lambda folder: shutil.copytree(root / folder, device.root / folder, dirs_exist_ok=True)

    return do


def ask(agent, prompt=ORDER):
    return "".join(agent.context("prompt", prompt=prompt).partition("<memvault-brief>")[1:])


@pytest.mark.parametrize(("session", "with_journal"), [("old", True), ("old", False), ("new", True), ("new", False)])
def test_a_claim_from_another_device_is_recalled_at_the_next_prompt(settle, elsewhere, session, with_journal):
    agent = settle()
    bring = elsewhere(lambda other: (other.open(session, project="app"), other.add(session, "facts", RULE, tag="U")))
    bring(f"context/{session}")
    if with_journal:
        bring("context/_changes/other")
    assert RULE in ask(agent)


def test_a_claim_whose_journal_or_conflict_copy_comes_alone_is_recalled(settle, elsewhere, device):
    agent = settle()
    elsewhere(lambda other: other.add("old", "facts", RULE, tag="U"))("context/_changes/other")
    assert RULE in ask(agent)
    copy = device.read("context/old/CONTEXT.md").replace("## Key Facts\n", f"## Key Facts\n- `[U]` {NEWER}\n")
    device.write("context/old/CONTEXT.sync-conflict-20310203-101010-ABCDEFG.md", copy)
    assert NEWER in ask(agent)


def test_a_note_that_comes_after_its_folder_is_recalled(settle, device):
    agent = settle()
    (device.root / "context/late").mkdir()
    assert ask(agent) == ""
    device.write("context/late/CONTEXT.md", session_text("late", "app", f"- `[U]` {RULE}\n"))
    assert RULE in ask(agent)


def test_a_correction_in_another_project_counts_when_it_follows_its_journal(settle, elsewhere, vault, chat, app):
    rule = vault.add("old", "facts", RULE, tag="U").id
    settle()
    bring = elsewhere(lambda other: other.add("far", "facts", NEWER, tag="U", supersedes=rule))
    bring("context/_changes/other")
    ask(chat(cwd=app, name="between"))
    bring("context/far")
    told = ask(chat(cwd=app, name="later"))
    assert NEWER in told and RULE not in told


def test_an_old_note_moved_here_by_hand_is_found_when_a_chat_ends(settle, device):
    agent = settle()
    text = device.read("context/far/CONTEXT.md").replace("project: elsewhere", "project: app")
    device.write("context/far/CONTEXT.md", text.replace("## Key Facts\n", f"## Key Facts\n- `[U]` {RULE}\n"))
    assert ask(agent) == ""  # The one change that no question looks for.
    agent.send("session-end", "--seconds", "60")
    assert RULE in ask(agent)


def hurried(device, seconds=60):
    ws = Workspace(str(device.root))
    ws.deadline = time.monotonic() + seconds
    return ws


def test_a_new_device_reads_only_the_project_and_what_rules_on_it(settle, vault, device):
    rule = vault.add("old", "facts", RULE, tag="U").id
    vault.add("far", "facts", NEWER, tag="U", supersedes=rule)
    settle()
    shutil.rmtree(device.state / "cache")
    ws = hurried(device)
    known = project_knowledge(ws, "app")
    assert known.standing(known.get(rule)).name == "superseded" and not ws.behind
    read = ws.catalog.cache.use(lambda db: db.execute("SELECT path FROM summaries WHERE value != ''").fetchall())
    assert read == [("context/old/CONTEXT.md",)]
    ws.close()


def test_hooks_with_no_time_each_add_to_what_is_ready(vault, device):
    for n in range(30):
        device.write(f"context/s{n}/CONTEXT.md", session_text(f"s{n}", "shop", f"- `[U]` Rule number {n}\n"))
    time.sleep(0.03)
    ready = []
    for _ in range(2):
        ws = hurried(device, seconds=-1)
        ready.append((len(project_knowledge(ws, "shop").claims) == 30, ws.behind))
        ws.close()
    assert ready == [(False, True), (True, False)]


def test_journals_are_taken_in_over_several_hooks_with_a_purge_first(vault, device, monkeypatch):
    vault.open("s")
    vault.purge(vault.add("s", "facts", "The old door code", tag="U").id, yes=True, authorized="forget it")
    for n in range(3):
        event = {"ts": "2031-02-03T10:00:00Z", "session": "s", "action": "note", "target": "", "id": f"{n:016x}"}
        device.write(f"context/_changes/0-{n}/a-0001.ndjson", f"{json.dumps(event)}\n")
    shutil.rmtree(device.state / "cache")
    monkeypatch.setattr(journal_tables, "PART_BYTES", 1)
    monkeypatch.setattr(journal_tables, "HURRIED_BYTES", 1)
    for taken in (1, 2):
        ws = hurried(device)
        assert len(ws.journal.of_action("note")) == taken and ws.journal.has_purge() and ws.behind
        ws.close()
    ws = hurried(device)
    ws.journal.look_again()  # As every write does.
    assert len(ws.journal.of_action("note")) == 3 and not ws.behind
    ws.close()


def test_git_is_asked_again_only_when_the_repository_has_changed(app, device, monkeypatch):
    def described():
        time.sleep(0.03)
        ws = Workspace(str(device.root))
        found = repository_at(ws, os.path.realpath(app))
        ws.close()
        return found

    first = described()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert described() == first
    git = ["git", "-C", app, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run([*git, "remote", "add", "origin", "https://example.com/shop.git"], check=True)
    assert described().remote == "example.com/shop"
    subprocess.run([*git, "commit", "-q", "--amend", "--allow-empty", "-m", "another root"], check=True)
    assert described().origin != first.origin
