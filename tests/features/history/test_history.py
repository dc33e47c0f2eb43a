"""`changes`, `history` and `why`."""

import json
import shutil

import pytest
from features.sync.carriers import NOTE, carry, new_device, replace

DAY_1, DAY_5 = "2031-02-01T10:00:00Z", "2031-02-05T10:00:00Z"


def told(device, *args, **options):
    return [(e["agent"], e["action"]) for e in device.ok("changes", *args, **options)["events"]]


def test_changes_filters_and_limits(device):
    device.ok("open", "plan", now=DAY_1)
    device.ok("open", "other", now=DAY_1)
    item = device.ok("add", "plan", "todos", "Buy paint", agent="codex", now=DAY_5)["id"]
    device.ok("log", "plan", "Went to the shop", now=DAY_5)
    device.ok("remember", "Likes green", "--user", "--tag", "U", now=DAY_5)
    recent = [("codex", "add"), ("claude", "log"), ("claude", "remember")]
    assert told(device) == [("claude", "open"), ("claude", "open"), *recent]
    for since in ("1", "0.5", "2h", "90m", "3d", "2031-02-02", "2031-02-05T10:00:00Z", "5 Feb 2031"):
        assert told(device, "--since", since, now="2031-02-05T11:00:00Z") == recent
    assert told(device, "--session", "plan") == [("claude", "open"), *recent[:2]]
    limited = device.ok("changes", "--limit", "3")
    assert (limited["more"], limited["events"][0]["target"], limited["events"][0]["ts"]) == (True, item, DAY_5)


@pytest.mark.parametrize(
    ("args", "code"),
    [
        (("changes", "--since", "soon"), "bad_since"),
        (("changes", "--since", "03/02/2031"), "bad_since"),
        (("changes", "--session", "plam"), "no_session"),
        (("changes", "--limit", "0"), "usage"),
        (("history", "plan", "claude-000000"), "no_item"),
        (("why", "claude-000000"), "no_item"),
        (("why", ""), "no_item"),
        (("undo", "0123456789abcdef"), "no_event"),
        (("undo", "edit-0123456789"), "no_event"),
        (("resolve", "claude-000000", "--keep", "1"), "no_item"),
    ],
)
def test_bad_input(device, args, code):
    device.ok("open", "plan")
    assert device.fails(2, *args)["error"]["code"] == code


def test_changes_sees_what_no_write_has_reconciled_and_writes_nothing(device):
    device.ok("open", "plan", now=DAY_1)
    replace(device, NOTE, "## Todos\n", "## Todos\n- [ ] Typed\n")
    foreign = {"ts": DAY_5, "session": "plan", "action": "deploy", "target": "v2", "agent": "cron"}
    device.write("context/_changes.log", device.read("context/_changes.log") + json.dumps(foreign) + "\n")
    before = device.snapshot()
    seen = device.ok("changes", now=DAY_5)["events"]
    assert device.snapshot() == before
    assert [event["action"] for event in seen] == ["open", "deploy", "hand-edit"]
    assert [(line["change"], line["text"]) for line in seen[2]["lines"]] == [("added", "Typed")]
    device.ok("sync", now=DAY_5)
    assert sorted(event["id"] for event in device.ok("changes")["events"]) == sorted(event["id"] for event in seen)


def test_a_change_is_told_once_however_it_arrives(device, tmp_path):
    desk = new_device(tmp_path, "desk")
    device.ok("open", "plan", now=DAY_1)
    items = [device.ok("add", "plan", "todos", f"Job {n}", agent="codex", now=DAY_1)["id"] for n in range(7)]
    carry(device, desk, markdown_only=True)
    for _ in ("before a reconcile", "after one"):
        events = desk.ok("changes", now=DAY_5)["events"]
        assert sorted(line["id"] for event in events for line in event["lines"]) == sorted(items)
        assert [e["target"] for e in events if (e["action"], e["agent"], e["ts"]) == ("add", "codex", DAY_1)] == items[
            2:
        ]
        old, new = desk.ok("why", items[0]), desk.ok("why", items[-1])
        assert (old["author"], old["written"], new["written"]) == ("codex", None, DAY_1)
        desk.ok("sync", now=DAY_5)

    for each in (device, desk):
        each.ok("tick", "plan", items[0], now=DAY_5)
        replace(each, NOTE, "## Goal\n", "## Goal\nA green shed\n")
        each.ok("sync", now=DAY_5)
    shutil.copytree(device.root / "context/_changes", desk.root / "context/_changes", dirs_exist_ok=True)
    assert [action for _, action in told(desk)] == ["open", *["add"] * 7, "tick", "hand-edit"]


def test_history_of_an_item(device):
    device.ok("open", "plan")
    item = device.ok("add", "plan", "todos", "Buy paint")["id"]
    device.ok("add", "plan", "todos", "Another")
    device.ok("edit", "plan", item, "Buy green paint")
    replace(device, NOTE, "[ ] Buy green", "[x] Buy green")
    device.ok("remove", "plan", item)
    lines = [
        (e["action"], *(line[key] for key in ("change", "text", "was")))
        for e in device.ok("history", "plan", item)["events"]
        for line in e["lines"]
    ]
    assert lines == [
        ("add", "added", "Buy paint", None),
        ("edit", "edited", "Buy green paint", "Buy paint"),
        ("hand-edit", "ticked", "Buy green paint", None),
        ("remove", "removed", "Buy green paint", None),
    ]
    assert len(device.ok("history", "plan")["events"]) == 6
    assert device.ok("why", item)["state"] == "removed"


def test_why_follows_corrections_into_lasting_memories(device):
    device.ok("open", "plan")
    guess = device.ok("add", "plan", "facts", "Port 80", "--tag", "I", "--confidence", "low", now=DAY_1)["id"]
    read = ("--tag", "E", "--source", "the console", "--supersedes", guess)
    fact = device.ok("add", "plan", "facts", "Port 443", *read, agent="codex", now=DAY_5)["id"]
    last = device.ok("remember", "Port 8443", "--project", "shed", "--tag", "U", "--supersedes", fact)["id"]
    account = device.ok("why", fact)
    assert [account[key] for key in ("author", "written", "source", "state")] == [
        "codex",
        DAY_5,
        "the console",
        "superseded",
    ]
    assert [[link["id"] for link in account[side]] for side in ("replaced", "replaced_by")] == [[guess], [last]]
    assert {event["target"] for event in account["events"]} == {guess, fact, last}
    assert [link["text"] for link in device.ok("why", last)["replaced"]] == ["Port 443", "Port 80"]
    assert device.run("why", guess).out.startswith("(hypothesis to verify) Port 80")


def test_a_note_that_only_people_wrote(device):
    device.write(NOTE, "## Key Facts\n- [U] Typed\n")
    (item,) = device.ok("show", "plan")["items"]
    account = device.ok("why", item["id"])
    assert (account["author"], account["tag"], account["events"], told(device)) == (None, "U", [], [])
