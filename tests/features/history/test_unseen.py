"""What others did since a bookmark, and the summaries that stand in for a journal that has not arrived."""

from contextlib import closing

import pytest
from features.sync.carriers import NOTE, carry, new_device, replace

from memvault.core.markdown.items import Item
from memvault.core.merge.change_summaries import action_of, describe, is_about, item_action_of
from memvault.core.store.drafts import Draft
from memvault.core.store.workspace import Workspace
from memvault.features.history.unseen import since_bookmark


@pytest.fixture
def reader(monkeypatch):
    """Takes a bookmark on a device, and returns a function that tells what has happened since."""

    def start(device):
        def workspace():
            for name, value in device.env().items():
                monkeypatch.setenv(name, value)
            return Workspace(str(device.root))

        def unseen(own_too=False):
            with closing(workspace()) as ws:
                found = since_bookmark(ws, Draft(ws, NOTE), seen, own_too=own_too)
            return [(each.agent, each.line.change, each.line.text, each.fallen) for each in found if each.line]

        with closing(workspace()) as ws:
            seen = ws.journal.bookmark()
        return unseen

    return start


def add(device, text, *flags, **options):
    return device.ok("add", "plan", "todos", text, *flags, **options)["id"]


def test_each_item_is_told_once_as_it_stands_and_so_is_what_fell(device, reader):
    device.ok("open", "plan")
    wrong, doomed = (add(device, text, agent="codex") for text in ("Paint it red", "Buy a ladder"))
    unseen = reader(device)
    add(device, "My own")
    add(device, "Paint it green", "--supersedes", wrong, agent="codex")
    device.ok("edit", "plan", doomed, "Buy two ladders", agent="codex")
    device.ok("remove", "plan", doomed, agent="codex")
    device.ok("remove", "plan", add(device, "Came and went", agent="codex"), agent="codex")
    others = [("codex", "added", "Paint it green", [wrong]), ("codex", "removed", "Buy two ladders", [doomed])]
    assert unseen() == others
    assert unseen(own_too=True) == [("claude", "added", "My own", []), *others]
    assert reader(device)() == []


@pytest.mark.parametrize("markdown_only", [False, True])
def test_an_earlier_change_that_arrives_later_is_told(device, reader, tmp_path, markdown_only):
    desk = new_device(tmp_path, "desk")
    device.ok("open", "plan", now="2031-02-01T10:00:00Z")
    carry(device, desk)
    add(desk, "Written offline", agent="codex", now="2031-02-02T10:00:00Z")
    device.ok("open", "other", now="2031-02-03T10:00:00Z")
    unseen = reader(device)
    carry(desk, device, markdown_only=markdown_only)
    device.ok("sync", now="2031-02-04T10:00:00Z")
    assert unseen() == [("codex", "added", "Written offline", [])]


def test_a_hand_edit_is_told_once_it_is_journaled(device, reader):
    device.ok("open", "plan")
    unseen = reader(device)
    replace(device, NOTE, "## Todos\n", "## Todos\n- [ ] Typed\n")
    assert unseen() == []
    device.ok("sync")
    assert unseen() == [("", "added", "Typed", [])]


def test_an_item_struck_through_has_fallen_and_a_disputed_one_has_not(device, reader):
    device.ok("open", "plan")
    job = add(device, "Buy a ladder")
    rule = device.ok("add", "plan", "facts", "Paint it red", "--tag", "U")["id"]
    unseen = reader(device)
    guess = ("--tag", "I", "--confidence", "high", "--supersedes", rule)
    device.ok("add", "plan", "facts", "Paint it blue", *guess, agent="codex")
    replace(device, NOTE, "[ ] Buy a ladder", "[ ] ~~Buy a ladder~~")
    device.ok("sync")
    assert unseen() == [("codex", "added", "Paint it blue", []), ("", "retired", "Buy a ladder", [job])]


def test_a_tick_in_the_change_log_does_not_date_its_item(device, tmp_path):
    desk = new_device(tmp_path, "desk")
    device.ok("open", "plan")
    first, *_ = (add(device, f"Job {n}") for n in range(6))
    device.ok("tick", "plan", first, agent="codex")
    carry(device, desk, markdown_only=True)
    account = desk.ok("why", first)
    assert account["written"] is None
    assert ("codex", "ticked") in [(e["agent"], line["change"]) for e in account["events"] for line in e["lines"]]


@pytest.mark.parametrize(
    ("summary", "action", "item_action", "section"),
    [
        ("+ facts: Port: 443", "add", "add", "facts"),
        ("~ facts: (hypothesis) Port: 443", "edit", "edit", "facts"),
        ("✓ todos: Port: 4…", "tick", "tick", "todos"),
        ("- todos: Port: 443", "remove", "remove", "todos"),
        ("resolved facts: Port: 443", "resolve", "resolve", "facts"),
        ("closed + handoff: Port: 443", "close", "add", "handoff"),
        ("closed", "close", "close", None),
        ("opened: Port: 443", "open", "open", None),
        ("reopened", "open", "open", None),
        ("undid add, removed facts: Port: 80", "undo", "undo", None),
        ("2 changes: + facts: Port: 443; + facts: B", "note", "note", None),
    ],
)
def test_the_first_releases_summaries_are_read(summary, action, item_action, section):
    assert (action_of(summary), item_action_of(summary)) == (action, item_action)
    about = [name for name in ("facts", "todos", "handoff") if is_about(summary, name, "Port:\n443")]
    assert about == ([section] if section else [])


def test_summaries_are_written_as_the_first_release_reads_them():
    guess = Item("Port\n443", section="facts", tag="I", confidence="low")
    said = [describe(action, guess) for action in ("add", "edit", "tick", "remove")]
    assert said == [f"{mark} facts: (hypothesis) Port 443" for mark in "+~✓-"]
