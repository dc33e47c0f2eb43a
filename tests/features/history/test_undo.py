"""`undo`, `resolve`, and the notices of dropped items."""

import re
import shutil

import pytest
from features.sync.carriers import NOTE, carry, new_device, replace


@pytest.fixture
def plan(device):
    device.ok("open", "plan", "--project", "shed")
    return device


def last(device):
    return device.ok("changes")["events"][-1]


def drop(device, *texts):
    lines = device.read(NOTE).splitlines(keepends=True)
    device.write(NOTE, "".join(line for line in lines if not any(f"] {text} ^" in line for text in texts)))


def swap_journals(*devices):
    for source in devices:
        for target in set(devices) - {source}:
            own = f"context/_changes/{source.name}"
            shutil.copytree(source.root / own, target.root / own, dirs_exist_ok=True)


def state(device):
    shown = device.ok("show", "plan")
    return shown["status"], [(item["id"], item["text"], item["done"]) for item in shown["items"]]


def test_each_command_is_reversed_in_turn_and_an_undo_is_redone(plan):
    states, events = [state(plan)], []
    item = ""
    for command in ("add", "edit", "tick", "remove", "close"):
        args = {"add": ("todos", "Paint"), "edit": (item, "Paint twice"), "close": ("--handoff", "Done")}
        item = plan.ok(command, "plan", *args.get(command, (item,))).get("id")
        states.append(state(plan))
        events.append(last(plan)["id"])
    for event, before in zip(events[::-1], states[-2::-1], strict=True):
        undone = plan.ok("undo", event)
        assert state(plan) == before
    assert plan.fails(2, "undo", events[0])["error"]["code"] == "already_undone"
    plan.ok("undo", undone["id"])
    assert state(plan) == states[1]


def test_archiving_is_undone_and_opening_is_not(plan):
    assert plan.fails(2, "undo", last(plan)["id"])["error"]["code"] == "not_undoable"
    plan.ok("close", "plan")
    plan.ok("archive", "--days", "0", "--yes", now="2099-01-01")
    undone = plan.ok("undo", last(plan)["id"])
    assert undone["path"] == NOTE
    assert plan.ok("undo", undone["id"])["path"] == "context/_archive/plan/CONTEXT.md"


def test_a_first_lasting_fact_is_undone_without_its_note(plan):
    path = plan.ok("remember", "Green", "--project", "fence", "--tag", "U")["path"]
    plan.ok("undo", last(plan)["id"])
    assert ("Green" in plan.read(path), "project: fence" in plan.read(path)) == (False, True)


def test_an_item_that_has_changed_since_is_refused(plan):
    item = plan.ok("add", "plan", "todos", "Paint")["id"]
    added = last(plan)["id"]
    plan.ok("edit", "plan", item, "Paint twice")
    assert plan.fails(4, "undo", added)["error"]["code"] == "changed_since"


def test_the_red_line(plan):
    item = plan.ok("add", "plan", "todos", "Paint", agent="codex")["id"]
    added = last(plan)["id"]
    assert plan.fails(4, "undo", added)["error"]["code"] == "red_line"
    for command in ("tick", "remove"):
        plan.ok(command, "plan", item, agent="codex")
        plan.ok("undo", last(plan)["id"])
    before = plan.snapshot()
    plan.ok("undo", added, "--authorized", "take it out", "--dry-run")
    assert plan.snapshot() == before
    plan.ok("undo", added, "--authorized", "take it out")
    assert (plan.texts("plan"), last(plan)["authorized"]) == ([], "take it out")


@pytest.mark.parametrize("reconciled", [False, True])
def test_hand_edits(plan, reconciled):
    def edit(old, new):
        replace(plan, NOTE, old, new)
        if reconciled:
            plan.ok("sync")
        return last(plan)

    plan.ok("add", "plan", "todos", "Paint", agent="codex")
    reworded = edit("] Paint ^", "] Stain ^")
    assert reworded["restore"] is None
    plan.ok("undo", reworded["id"])
    assert plan.texts("plan") == ["Paint"]
    typed = edit("## Goal\n", "## Goal\nA green shed\n")["id"]
    assert plan.fails(4, "undo", typed)["error"]["code"] == "red_line"
    plan.ok("undo", typed, "--authorized", "that was a slip")
    assert "A green shed\n" not in plan.read(NOTE).partition("## Change Log")[0]


@pytest.mark.parametrize("where", ["changes", "dashboard", "plain undo"])
def test_dropped_items_come_back_with_the_command_that_is_shown(plan, where):
    for text in ("Sand", "Prime", "Paint"):
        plan.ok("add", "plan", "todos", text, agent="codex")
    drop(plan, "Sand", "Prime")
    replace(plan, NOTE, "## Goal\n", "## Goal\n- Mine\n")
    event = last(plan)
    assert len(event["dropped"]) == 2
    assert plan.fails(3, "undo", event["id"], "--dropped")["plan"][0]["action"] == "restore"
    if where == "dashboard":
        plan.ok("sync")
    shown = {"changes": plan.run("changes").out, "dashboard": plan.read("dashboard.md")}
    command = re.search(r"memvault (undo [^`\n]+)", shown.get(where, f"memvault undo {event['id']} --yes"))[1]
    plan.ok(*command.split())
    assert sorted(plan.texts("plan")) == ["Mine", "Paint", "Prime", "Sand"]
    assert "memvault undo" not in plan.run("changes").out + plan.read("dashboard.md")


def test_devices_with_different_journals_agree_on_the_dashboard(plan, tmp_path):
    phone = new_device(tmp_path, "phone")
    plan.ok("add", "plan", "todos", "Sand", agent="codex")
    drop(plan, "Sand")
    plan.ok("sync", now="2031-02-01T12:00Z")

    def exchange(laptop_time, phone_time):
        for _ in range(2):
            carry(plan, phone, markdown_only=True)
            changed = phone.ok("sync", now=phone_time)["changed"]
            carry(phone, plan, markdown_only=True)
            changed += plan.ok("sync", now=laptop_time)["changed"]
        assert "dashboard.md" not in changed
        return "memvault undo" in phone.read("dashboard.md")

    assert exchange("2031-02-01T13:00Z", "2031-02-01T03:00Z")
    assert exchange("2031-02-04T08:00Z", "2031-02-04T18:00Z")
    assert not exchange("2031-02-15T20:00Z", "2031-02-16T06:00Z")


def test_a_notice_does_not_outlive_a_purge(plan):
    plan.ok("add", "plan", "todos", "Ring " * 10 + "the-hidden-number-5551234", agent="codex")
    drop(plan, "Ring " * 10 + "the-hidden-number-5551234")
    plan.ok("sync")
    assert "the-hidd" in plan.read("dashboard.md").partition("## Active")[0]
    plan.ok("purge", "the-hidden-number-5551234", "--yes", "--authorized", "erase it")
    assert "the-hidd" not in plan.read("dashboard.md")


@pytest.fixture(params=["plan", "memory/user/MEMORY.md", "log"])
def rivals(plan, tmp_path, request):
    """Two devices that each reworded one item, and now hold both versions."""
    desk = new_device(tmp_path, "desk")
    writes = {"plan": ("add", "plan", "todos", "Paint"), "log": ("log", "plan", "Paint")}
    made = plan.ok(*writes.get(request.param, ("remember", "Paint", "--user", "--tag", "U")))
    carry(plan, desk)
    for device in (plan, desk):
        device.ok("edit", "plan" if request.param == "plan" else made["path"], made["id"], f"Paint the {device.name}")
    swap_journals(plan, desk)
    for device in (plan, desk):
        assert [found["code"] for found in device.ok("sync")["conflicts"]] == ["concurrent_edit"]
    return plan, desk, made["id"]


def test_resolve_settles_it_everywhere_and_can_be_undone(rivals):
    laptop, desk, item = rivals
    before = laptop.snapshot()
    assert [version["text"] for version in laptop.ok("resolve", item)["versions"]] == [
        "Paint the laptop",
        "Paint the desk",
    ]
    assert laptop.snapshot() == before
    assert laptop.fails(2, "resolve", item, "--keep", "3")["error"]["code"] == "no_version"
    laptop.ok("resolve", item, "--keep", "2")
    swap_journals(laptop, desk)
    for device in (laptop, desk):
        assert device.ok("sync")["conflicts"] == []
        assert (device.ok("why", item)["text"], "Conflict" in device.read("dashboard.md")) == ("Paint the desk", False)
    assert laptop.fails(2, "resolve", item, "--keep", "1")["error"]["code"] == "no_conflict"
    laptop.ok("undo", last(laptop)["id"])
    assert laptop.ok("why", item)["state"] == "conflict"


def test_opposite_choices_keep_both_versions(rivals):
    laptop, desk, item = rivals
    for device in (laptop, desk):
        device.ok("resolve", item, "--keep", "1")
    swap_journals(laptop, desk)
    assert {version["text"] for version in desk.ok("resolve", item)["versions"]} == {
        "Paint the laptop",
        "Paint the desk",
    }
