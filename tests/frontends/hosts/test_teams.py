"""Several people in one vault, and two chats of one agent."""

import shutil
import subprocess

import pytest
from support import Device, needs

pytestmark = needs("git")

USER = ("--tag", "U")


def git(folder, *words):
    subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True)


@pytest.fixture
def team(device):
    device.ok("init", device.root, "--team")
    device.ok("open", "s", "--project", "shop")
    return device


def briefed(device, *flags):
    return device.ok("brief", "--project", "shop", *flags)["text"]


def test_three_people_on_git_clones_from_init_to_a_report(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "hub.git")
    ana, ben, cy = (Device(tmp_path / name, tmp_path / f"{name}-state", name) for name in ("ana", "ben", "cy"))
    ana.ok("init", ana.root, "--team", "--person", "Ana")
    git(ana.root, "init", "-q")
    git(ana.root, "remote", "add", "origin", str(tmp_path / "hub.git"))
    ana.ok("remember", "Is on leave in March", "--user", *USER)
    ana.ok("remember", "Reviews happen before merging", "--team", *USER)
    ana.ok("open", "auth", "--project", "shop")
    rule = ana.ok("add", "auth", "facts", "Deploys freeze on Fridays", *USER)["id"]
    ana.ok("sync", "--git")
    for device, person in ((ben, "Ben"), (cy, "Cy")):
        git(tmp_path, "clone", "-q", "hub.git", device.name)
        device.ok("init", device.root, "--person", person)
    ben.ok("remember", "Wants every step explained", "--user", *USER)
    ben.ok("add", "auth", "decisions", "Keep tokens in SQLite", "--why", "no server")
    cy.ok("remember", "Wants no explanations", "--user", *USER)
    for device in (ben, cy, ana, ben):
        assert not device.ok("sync", "--git")["conflicts"]

    personal = {ana: "on leave", ben: "every step", cy: "no explanations"}
    for device, own in personal.items():
        text = briefed(device, "--query", "leave, step, explanations")
        assert [said for said in personal.values() if said in text] == [own]
        assert all(shared in text for shared in ("Reviews happen", "tokens in SQLite"))
        assert "Ana" in next(line for line in briefed(device).splitlines() if "Fridays" in line)
    assert ben.ok("why", rule)["person"] == "Ana"
    assert "claude for Ana" in ben.run("why", rule).out
    assert "claude for Ben" in ana.ok("brief", "auth")["text"].partition("## Changed by others")[2]
    assert ben.fails(4, "remove", "auth", rule)["error"]["code"] == "red_line"
    cy.ok("score", "--out", tmp_path / "report.md")
    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "shop" in report and "on leave" not in report


def test_a_personal_write_needs_a_person(team):
    assert (
        team.fails(4, "remember", "Likes tea", "--user", "--tag", "I", "--confidence", "high")["error"]["code"]
        == "no_person"
    )
    assert team.fails(4, "add", "s", "facts", "Likes tea", *USER)["error"]["code"] == "no_person"
    assert team.fails(2, "add", "s", "todos", "Migrate", "--person", "a) (until: x")["error"]["code"] == "bad_person"
    assert team.ok("add", "s", "todos", "Migrate")["project"] == "shop"


def test_the_red_line_runs_between_persons(team):
    ana, ben = ("--person", "Ana López"), ("--person", "Ben")
    rule = team.ok("add", "s", "facts", "Freeze on Fridays", *USER, *ana)["id"]
    own = team.ok("remember", "Likes tea", "--user", *USER, *ana)
    event = team.ok("history", "s", rule)["events"][0]["id"]
    for command in (
        ("edit", "s", rule, "No freeze"),
        ("undo", event),
        ("retire", own["id"], "--why", "no"),
        ("edit", own["path"], own["id"], "--confidence", "low"),
        ("add", "s", "facts", "Likes coffee", *USER, "--supersedes", own["id"]),
    ):
        team.fails(4, *command, *ben)
    rival = team.ok("add", "s", "facts", "Freeze on Mondays", *USER, "--supersedes", rule, *ben)["id"]
    assert {item["standing"] for item in team.ok("show", "s")["items"]} == {"disputed"}
    exported = team.ok("export", "--project", team.ok("show", "s")["project"])["text"]
    assert "Fridays" in exported and "Mondays" not in exported  # Being later does not put Ben's word in force.
    assert team.ok("retire", rule, "--for", rival, *ben, "--authorized", "we agreed")["standing"] == "superseded"
    team.ok("remove", "s", rule, "--person", "ana-lópez")


def test_the_earlier_user_memory_goes_only_to_whoever_claims_it(device, first_release):
    device.ok("remember", "Is on leave in March", "--user", *USER, "--person", "Ana")
    assert "on leave" in briefed(device, "--person", "Ben")
    before = device.read("memory/user/MEMORY.md")
    assert "--claim-user-memory" in device.ok("init", device.root, "--team", "--person", "Ana")["warnings"][0]
    assert device.read("memory/user/MEMORY.md") == before
    assert "on leave" not in briefed(device)

    device.ok("init", device.root, "--claim-user-memory")
    device.fails(4, "init", device.root, "--claim-user-memory", "--person", "Ben")
    device.ok("remember", "Drinks tea", "--user", *USER)
    first_release("remember", "Cycles to work", "--user", *USER)
    for command in ("sync", "changes", "brief"):
        first_release(command)
    said = ("on leave", "Drinks tea", "Cycles")
    assert all(text in briefed(device) for text in said)
    assert not any(text in briefed(device, "--person", "Ben") for text in said)


def test_two_devices_of_one_person_merge_their_memory(team, tmp_path):
    desk = Device(shutil.copytree(team.root, tmp_path / "desk"), tmp_path / "desk-state", "desk")
    path = team.ok("remember", "Drinks tea", "--user", *USER, "--person", "Ana")["path"]
    desk.ok("remember", "Cycles to work", "--user", *USER, "--person", "Ana")
    team.write(path.replace(".md", ".sync-conflict-20310203-101112-ABCDEFG.md"), desk.read(path))
    team.ok("sync")
    assert {item["text"] for item in team.ok("show", "--user", "--person", "ana")["items"]} == {
        "Drinks tea",
        "Cycles to work",
    }


def test_two_chats_of_one_agent_hear_of_each_others_decisions(device, chat, repository):
    folder = repository("shop")
    chats = {name: chat(cwd=folder, name=name) for name in ("pay", "mail")}
    for each in chats.values():
        each.context("session-start", source="startup")
    for name, each in chats.items():
        each.send("pre-tool", tool_name="Bash", tool_input={"command": f"memvault open {name}"})
        device.ok("open", name, "--project", "shop", agent="claude")
        device.ok("add", name, "decisions", f"Chosen in {name}", "--why", "simple", agent="claude")
    heard = chats["pay"].third_turn()
    assert "Chosen in mail" in heard and "Chosen in pay" not in heard


@pytest.mark.parametrize("personal_first", [True, False])
def test_a_dispute_with_a_shared_claim_does_not_pass_on_a_persons_own(team, tmp_path, personal_first):
    ana, ben, seen = ("--person", "Ana"), ("--person", "Ben"), ("--tag", "E", "--source", "the rota")
    if personal_first:
        own = team.ok("remember", "Has asthma", "--user", *USER, *ana)["id"]
        team.ok("add", "s", "facts", "Everyone works the kiln", *seen, "--supersedes", own, *ana)
    else:
        shared = team.ok("add", "s", "facts", "Everyone works the kiln", *USER, *ana)["id"]
        team.ok("remember", "Has asthma", "--user", *seen, "--supersedes", shared, *ana)
    assert "asthma" in briefed(team, *ana)
    assert "Everyone works" in briefed(team, *ben)
    for command in (("brief",), ("brief", "--query", "kiln", "--budget", "200"), ("search", "kiln"), ("review",)):
        assert "asthma" not in str(team.ok(*command, "--project", "shop", *ben))
    team.ok("score", "--out", tmp_path / "report.md", *ana)
    assert "asthma" not in (tmp_path / "report.md").read_text(encoding="utf-8") + str(team.read("dashboard.md"))
