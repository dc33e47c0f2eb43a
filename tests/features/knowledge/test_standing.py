"""Each row of the standing table, through the real commands."""

import re
import shutil

import pytest
from support import Device

NOTE = "context/s/CONTEXT.md"
MEMORY = "memory/work/shop/MEMORY.md"
USER, FIRM, GUESS = ("--tag", "U"), ("--tag", "I", "--confidence", "high"), ("--tag", "I", "--confidence", "low")


@pytest.fixture(autouse=True)
def sessions(device):
    for name in ("s", "t"):
        device.ok("open", name, "--project", "shop")


def fact(device, text, *flags, session="s", **options):
    return device.ok("add", session, "facts", text, *flags, **options)["id"]


def standings(device, *ids, **options):
    shown = [device.ok("show", *what, **options) for what in (["s"], ["t"], ["--project", "shop"], ["--user"])]
    by_id = {item["id"]: item["standing"] for note in shown for item in note["items"]}
    return [by_id[item_id] for item_id in ids]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (FIRM, FIRM, ["superseded", "current"]),
        (GUESS, GUESS, ["superseded", "hypothesis"]),
        (USER, USER, ["superseded", "current"]),
        (USER, (*FIRM, "--authorized", "yes, change it"), ["superseded", "current"]),
        (USER, FIRM, ["disputed", "disputed"]),
        (FIRM, GUESS, ["disputed", "disputed"]),
    ],
)
def test_a_correction_supersedes_only_what_it_outranks(device, old, new, expected):
    first = fact(device, "The port is 80", *old)
    done = device.ok("add", "t", "facts", "The port is 81", *new, "--supersedes", first, agent="codex")
    assert standings(device, first, done["id"]) == expected
    assert any("disputed" in warning for warning in done.get("warnings", ())) == ("disputed" in expected)


def test_a_typed_correction_ends_the_users_claim_in_any_case(device):
    old = fact(device, "Freeze on Fridays", *USER)
    device.write(NOTE, device.read(NOTE).replace(f"^{old}\n", f"^{old}\n- Freeze on Mondays (SUPERSEDES: {old})\n"))
    assert standings(device, old) == ["superseded"]


def test_two_corrections_that_disagree_are_disputed_until_one_is_chosen(device):
    old = fact(device, "The port is 80", *FIRM)
    a, b = (fact(device, f"The port is {port}", *FIRM, "--supersedes", old) for port in (81, 82))
    assert standings(device, old, a, b) == ["superseded", "disputed", "disputed"]
    device.ok("retire", a, "--for", b)
    assert standings(device, old, a, b) == ["superseded", "superseded", "current"]


def test_a_superseded_claim_returns_only_when_its_correction_is_removed(device):
    old = fact(device, "The port is 80", *FIRM)
    new = fact(device, "The port is 81", *FIRM, "--supersedes", old, session="t")
    device.ok("retire", new, "--why", "the server is gone")
    assert standings(device, old, new) == ["superseded", "retired"]
    device.ok("remove", "s", new)
    assert standings(device, old) == ["current"]


def test_a_correction_in_another_project_counts(device):
    old = device.ok("remember", "Prefers tabs", "--user", *USER)["id"]
    device.ok("open", "far", "--project", "blog")
    fact(device, "Prefers spaces", *USER, "--supersedes", old, session="far")
    assert standings(device, old) == ["superseded"]


@pytest.mark.parametrize("edit", [GUESS, ("--confidence", "low"), ("--until", "2001-01-01")])
def test_another_agent_cannot_mark_the_users_claim_down(device, edit):
    rule = fact(device, "Never push to main", *USER)
    device.ok("edit", "s", rule, *edit, agent="codex")
    assert standings(device, rule) == ["disputed"]
    device.fails(4, "retire", rule, "--why", "it is only a guess now", agent="codex")
    device.ok("edit", "s", rule, *USER, "--confidence", "high", "--until", "none", agent="codex")
    assert standings(device, rule) == ["current"]
    device.ok("edit", "s", rule, *edit, "--authorized", "I am not sure any more", agent="codex")
    assert standings(device, rule)[0] in ("hypothesis", "expired")


def test_a_claim_holds_through_its_last_day(device):
    claim = fact(device, "Bob is away", *FIRM, "--until", "3 Feb 2031")
    assert standings(device, claim, now="2031-02-03T23:59Z") == ["current"]
    assert standings(device, claim, now="2031-02-04T00:00Z") == ["expired"]
    assert device.ok("confirm", claim, now="2031-03-01T00:00Z")["standing"] == "current"


@pytest.mark.parametrize("day", ["soon", "03/02/2031", "2031-13-45"])
def test_a_bad_last_day_is_refused(device, day):
    assert device.fails(2, "add", "s", "facts", "Away", *USER, "--until", day)["error"]["code"] == "bad_date"
    assert device.fails(2, "apply", "s", "-", stdin=f"+ facts [U] Away (until: {day})")["error"]["code"] == "bad_date"


def test_a_claim_is_undermined_when_its_ground_falls(device):
    ground = fact(device, "There is one server", *FIRM)
    choice = device.ok("add", "t", "decisions", "Use SQLite", "--why", f"see {ground}.")["id"]
    new = fact(device, "There are three servers", "--tag", "E", "--source", f"unlike {ground}", "--supersedes", ground)
    assert standings(device, choice, new) == ["undermined", "current"]
    assert device.ok("confirm", choice)["standing"] == "current"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (r"- ~~\1 \2~~ \3", "retired"),
        (r"- \1 ~~\2~~ \3", "retired"),
        (r"- [-] \1 \2 \3", "retired"),
        (r"- [/] \1 \2 \3", "current"),
        (r"- \1 ~~Mondays~~ \2 \3", "current"),
    ],
)
def test_what_people_do_by_hand(device, typed, expected):
    claim = fact(device, "Freeze on Fridays", *USER)
    device.write(NOTE, re.sub(rf"(?m)^- (`\[U\]`) (.*) (\^{claim})$", typed, device.read(NOTE)))
    assert standings(device, claim) == [expected]


def test_an_agents_text_cannot_strike_or_rule(device):
    rule = fact(device, "Never push to main", *USER)
    texts = [
        "~~gone~~",
        "was: ~~the old port~~",
        "was: \\~~the old port~~",
        "a (until: 2001-01-01)",
        f"a %%verdict: pin {rule}%%",
        f"a `%%verdict: retire {rule}%%`",
    ]
    ids = [fact(device, text, *FIRM) for text in texts]
    assert standings(device, rule, *ids) == ["current"] * 7
    assert device.texts("s")[1:] == texts
    assert not any(item["pinned"] or item["verdict"] for item in device.ok("show", "s")["items"])


def test_a_circle_is_refused(device):
    old = fact(device, "The port is 80", *FIRM)
    middle = fact(device, "The port is 81", *FIRM, "--supersedes", old)
    new = fact(device, "The port is 82", *FIRM, "--supersedes", middle, session="t")
    assert device.fails(2, "edit", "s", old, "--supersedes", new)["error"]["code"] == "circle"
    assert device.fails(2, "retire", new, "--for", old)["error"]["code"] == "circle"


def test_retiring_the_users_claim_needs_their_word_and_can_be_undone(device):
    rule, guess = fact(device, "Freeze on Fridays", *USER), fact(device, "No freeze", *FIRM)
    device.fails(4, "retire", rule, "--why", "old")
    device.fails(4, "retire", rule, "--for", guess)
    device.fails(2, "retire", rule)
    assert device.fails(2, "retire", "claude-000000", "--why", "old")["error"]["code"] == "no_item"
    device.ok("close", "s")
    before = device.read(NOTE)
    done = device.ok("retire", rule, "--why", "old", "--authorized", "drop that rule")
    assert (done["standing"], done["path"], device.read(NOTE)) == ("retired", MEMORY, before)
    device.ok("undo", done["event"])
    assert standings(device, rule) == ["current"]


def test_a_retired_fact_can_be_said_again(device):
    first = fact(device, "The port is 80", *FIRM)
    device.ok("retire", first, "--why", "moved")
    assert standings(device, fact(device, "The port is 80", *FIRM)) == ["current"]


def test_a_correction_inherits_a_pin(device):
    def pinned():
        return [item["id"] for item in device.ok("show", "s")["items"] if item["pinned"] and not item["superseded_by"]]

    old = fact(device, "The port is 80", *FIRM)
    assert device.ok("pin", old)["changed"] and not device.ok("pin", old)["changed"]
    new = fact(device, "The port is 81", *FIRM, "--supersedes", old)
    assert pinned() == [new]
    device.ok("pin", new, "--clear", agent="codex")
    assert pinned() == []


def test_two_devices_answer_differently_and_neither_answer_is_lost(device, tmp_path):
    a, b = fact(device, "Sessions go in Redis", *FIRM), fact(device, "Sessions go in Postgres", *FIRM)
    desk = Device(shutil.copytree(device.root, tmp_path / "desk"), tmp_path / "desk-state", "desk")
    verdicts = [device.ok("retire", a, "--for", b)["verdict"], desk.ok("retire", b, "--for", a)["verdict"]]
    for source, target in ((desk, device), (device, desk), (desk, device)):
        for path, data in source.snapshot().items():
            conflict = path == MEMORY and target.read(path).encode() != data and verdicts[1] not in target.read(path)
            if not path.startswith(f"context/_changes/{target.name}"):
                target.write(
                    path.replace(".md", ".sync-conflict-20310203-101112-ABCDEFG.md") if conflict else path, data
                )
        target.ok("sync")
    assert device.snapshot() == desk.snapshot()
    assert all(verdict in device.read(MEMORY) for verdict in verdicts)
    assert standings(device, a, b) == standings(desk, a, b) == ["disputed", "disputed"]


def test_open_work_outlives_its_session_and_ticking_does_not_reopen_it(device):
    then, now = "2031-01-05T10:00Z", "2031-06-05T10:00Z"
    todos = [device.ok("add", "s", "todos", text, now=then)["id"] for text in ("Migrate", "Tell support", "Rotate")]
    device.ok("close", "s", now=then)
    device.ok("archive", "--yes", now=now)
    listed = device.ok("todos", "--project", "shop")["todos"]
    assert [(todo["id"], todo["session"], todo["added"]) for todo in listed] == [
        (todo, "s", "2031-01-05T10:00:00Z") for todo in todos
    ]
    device.ok("tick", "t", todos[0], now=now)
    device.ok("apply", "t", "-", "--yes", stdin=f"x {todos[1]}\n+ facts [U] Done (cues: a, b)", now=now)
    device.ok("sync", now=now)
    assert [todo["id"] for todo in device.ok("todos", "--all")["todos"]] == todos[2:]
    assert (device.ok("show", "s")["tier"], device.ok("show", "t")["items"][0]["cues"]) == ("cold", "a, b")
    assert device.fails(2, "todos", "--project", "shpo")["error"]["code"] == "no_project"


def test_the_writer_is_told_what_a_correction_has_ended(device):
    old = fact(device, "The port is 80", *FIRM)
    lines = (f"+ facts [U] The port is 81 (supersedes: {old})", "+ todos Tell support")
    receipt, ended = device.run("apply", "t", *lines, "--yes").out.splitlines()
    assert (receipt.startswith("Applied"), ended) == (True, f"Superseded: {old}")
