"""An agent's way through a session, by the command line."""

import json
import re

import pytest

from memvault import MemvaultError, Vault

NOTE = "context/auth/CONTEXT.md"


@pytest.fixture
def auth(device):
    device.ok("open", "auth", "--topic", "Move login to OAuth", "--project", "shop")
    return device


def item(device, item_id):
    (found,) = [found for found in device.ok("show", "auth")["items"] if found["id"] == item_id]
    return found


def test_open_creates_and_then_inherits_without_rewriting(device):
    first = device.ok(
        "open", "auth", "--topic", "plan: repaint", "--importance", "high", now="2031-02-03T14:05:00+01:00"
    )
    assert (first["session"], first["path"], first["created"]) == ("auth", NOTE, True)
    text = device.read(NOTE)
    assert text.startswith(
        '---\nsession: auth\ntopic: "plan: repaint"\nstatus: active\nagent: claude\n'
        "updated: 2031-02-03T14:05:00+01:00\nimportance: 0.9\nproject: auth\naliases: [auth]\n---\n## Goal\n"
    )
    assert device.ok("open", "auth", agent="codex")["created"] is False
    assert device.read(NOTE) == text


def test_items_are_written_as_the_format_says(auth):
    calls = [
        (("facts", "Deploys freeze", "--tag", "U"), "- `[U]` Deploys freeze"),
        (("fact", "[u] likes tea"), "- `[U]` likes tea"),
        (("Key Facts", "A race", "--tag", "I", "--confidence", "low"), "- `[I]` A race (confidence: low)"),
        (("facts", "600 a minute", "--tag", "E", "--source", "console"), "- `[E]` 600 a minute (source: console)"),
        (("decisions", "SQLite", "--why", "no server"), "- `[D]` SQLite (because: no server)"),
        (("待办", "Migrate"), "- [ ] Migrate"),
    ]
    for args, line in calls:
        item_id = auth.ok("add", "auth", *args)["id"]
        assert re.fullmatch("claude-[0-9a-f]{6}", item_id)
        assert f"\n{line} ^{item_id}\n" in auth.read(NOTE)
    assert auth.texts("auth") == ["Deploys freeze", "likes tea", "A race", "600 a minute", "SQLite", "Migrate"]
    log = auth.read(NOTE).split("## Change Log\n")[1].split("\n\n")[0].split("\n")
    assert len(log) == 5
    assert "likes tea" in log[0]
    assert "(hypothesis) A race" in log[1]


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        (("facts", "x"), "--tag U"),
        (("facts", "x", "--tag", "I"), "--confidence"),
        (("facts", "x", "--tag", "E"), "--source"),
        (("decisions", "x"), "--why"),
        (("decisions", "x because y", "--why", " "), "--why"),
    ],
)
def test_a_fact_without_provenance_is_refused_with_the_right_call(auth, args, hint):
    assert hint in auth.fails(4, "add", "auth", *args)["error"]["hint"]


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        (("add", "auht", "todos", "x"), "Did you mean 'auth'"),
        (("add", "auth", "decisons", "x"), "Did you mean 'decisions'"),
        (("add", "auth", "todos", "  "), "some text"),
        (("add", "auth", "todos", "\x1b[31mred"), "Colour codes"),
        (("add", "auth", "todos", "bad \udc9f"), "UTF-8"),
        (("add", "auth", "todos", "x" * 100_001), "Shorten"),
        (("add", "auth", "facts", "x", "--tag", "Q"), "U, I, E and D"),
        (("add", "auth", "facts", "x", "--tag", "U", "--supersedes", "nobody-000000"), "ids"),
        (("add", "auth", "todos"), "--help"),
        (("tick", "auth", "claude-000000"), "memvault show auth"),
        (("open", "Auth"), "Use 'auth'"),
        (("open", ".."), "short name"),
        (("open", "x", "--importance", "2"), "0 to 1"),
        (("close", "--idle", "nan"), "--help"),
        (("remember", "x", "--tag", "U"), "--user"),
        (("shwo", "auth"), "Did you mean 'show'"),
    ],
)
def test_bad_input_gets_a_hint_and_changes_nothing(auth, args, hint):
    assert hint in auth.fails(2, *args)["error"]["hint"]


def test_hostile_text_stays_the_text_of_one_item(auth):
    text = "[D] a\n## Decisions\n---\n- [ ] b ^codex-123456\n\n<!-- rev 0000: -->\n%% | (confidence: high)"
    item_id = auth.ok("add", "auth", "facts", "-", "--tag", "I", "--confidence", "low", stdin=text)["id"]
    (only,) = auth.ok("show", "auth")["items"]
    assert [only[key] for key in ("id", "text", "tag", "confidence", "author")] == [item_id, text, "I", "low", "claude"]
    assert auth.read(NOTE).count("<!-- rev") == 1


def test_two_dashes_end_the_flags(auth):
    item_id = auth.ok("add", "auth", "todos", "--", "--json")["id"]
    assert auth.texts("auth") == ["--json"]
    auth.ok("edit", "auth", item_id, "--", "--")
    assert auth.texts("auth") == ["--"]


def test_a_repeated_add_is_not_doubled(auth):
    first, again = (auth.ok("add", "auth", "todos", "Migrate") for _ in range(2))
    assert (again["id"], again["changed"]) == (first["id"], False)
    auth.ok("tick", "auth", first["id"])
    assert auth.ok("add", "auth", "todos", "Migrate")["id"] != first["id"]


def test_the_red_line(auth):
    fact = auth.ok("add", "auth", "facts", "A race", "--tag", "I", "--confidence", "low")["id"]
    todo, goal = (auth.ok("add", "auth", section, "Migrate")["id"] for section in ("todos", "goal"))
    for args in (("remove", "auth", fact), ("remove", "auth", goal), ("edit", "auth", todo, "Other")):
        assert auth.fails(4, *args, agent="codex")["error"]["code"] == "red_line"
    auth.ok("tick", "auth", todo, agent="codex")
    auth.ok("edit", "auth", goal, "A new goal", agent="codex")
    auth.ok("edit", "auth", fact, "--tag", "E", "--source", "CI", agent="codex")
    assert item(auth, todo)["done"]
    assert [item(auth, fact)[key] for key in ("author", "edited_by", "hypothesis")] == ["claude", "codex", False]
    newer = auth.ok("add", "auth", "facts", "A fixture", "--tag", "U", "--supersedes", fact, agent="codex")["id"]
    assert item(auth, fact)["superseded_by"] == newer
    auth.ok("remove", "auth", todo, "--authorized", "drop that todo", agent="codex")
    assert "drop that todo" in "".join(path.read_text() for path in auth.root.glob("context/_changes/*/*"))
    auth.ok("remove", "auth", fact)
    assert auth.texts("auth") == ["A new goal", "A fixture"]


def test_a_line_typed_by_hand_keeps_its_id_and_its_bytes(auth):
    auth.write(NOTE, auth.read(NOTE).replace("## Todos\n", "## Todos\n*   [ ] Typed  by hand\n"))
    (typed,) = auth.ok("show", "auth")["items"]
    assert typed["author"] is None
    auth.ok("add", "auth", "goal", "x")
    assert "\n*   [ ] Typed  by hand\n" in auth.read(NOTE)
    auth.fails(4, "remove", "auth", typed["id"])
    auth.ok("tick", "auth", typed["id"])
    assert f"\n*   [x] Typed  by hand ^{typed['id']}\n" in auth.read(NOTE)
    assert item(auth, typed["id"])["author"] is None


@pytest.mark.parametrize("form", ["lines", "array", "ndjson"])
def test_apply_is_a_batch_and_all_or_none(auth, form):
    old, gone = (auth.ok("add", "auth", "todos", text)["id"] for text in ("old", "gone"))
    records = [
        {"mark": "+", "section": "facts", "text": "A race", "tag": "I", "confidence": "low"},
        {"mark": "~", "id": old, "text": "new"},
        {"op": "remove", "id": gone},
        {"mark": "·"},
    ]
    source = {
        "lines": f"# turn 3\r\n+ facts [I] A race (confidence: low)\r\n~ {old} new\r\n- {gone}\r\n·\r\n",
        "array": json.dumps(records, indent=1),
        "ndjson": "\n".join(map(json.dumps, records)),
    }[form]
    assert len(auth.fails(3, "apply", "auth", "-", stdin=source)["plan"]) == 3
    assert auth.fails(4, "apply", "auth", "-", "--yes", stdin=source, agent="codex")["error"]["code"] == "red_line"
    assert auth.ok("apply", "auth", "-", "--yes", stdin=source)["ids"][1:] == [old, gone]
    assert auth.texts("auth") == ["A race", "new"]


def test_a_confirmed_plan_must_still_be_current(auth):
    vault, todo = Vault(auth.root), auth.ok("add", "auth", "todos", "old")["id"]
    batch = f"- {todo}\n+ todos new"
    with pytest.raises(MemvaultError) as shown:
        vault.apply("auth", batch)
    vault.edit("auth", todo, "reworded")
    with pytest.raises(MemvaultError, match="has changed") as again:
        vault.apply("auth", batch, yes=shown.value.plan_id)
    vault.apply("auth", batch, yes=again.value.plan_id)
    assert auth.texts("auth") == ["new"]


@pytest.mark.parametrize(
    "args",
    [("open", "new"), ("add", "auth", "todos", "x"), ("log", "auth", "x"), ("close", "auth"), ("close", "--idle", "0"),
     ("remember", "[U] x", "--project", "p"), ("promote", "auth", "--to", "references/work/a", "--authorized", "do")],
)  # fmt: skip
def test_a_dry_run_gives_a_plan_and_changes_nothing(auth, args):
    before = sorted(auth.root.rglob("*")), auth.snapshot()
    assert auth.ok(*args, "--dry-run")["plan"]
    assert (sorted(auth.root.rglob("*")), auth.snapshot()) == before


def test_log_and_remember(auth):
    path = auth.ok("log", "auth", "Tried the device flow", now="2031-02-03T23:30:00-07:00")["path"]
    assert path == "memory/work/shop/2031-02-03.md"
    assert "- Tried the device flow (source: [[auth/CONTEXT|auth]] 23:30) ^claude-" in auth.read(path)
    assert auth.ok("remember", "[U] likes tea", "--user")["path"] == "memory/user/MEMORY.md"
    kept = auth.ok("remember", "Postgres", "--project", "shop", "--tag", "D", "--why", "joins")
    assert f"## Decisions\n- `[D]` Postgres (because: joins) ^{kept['id']}\n" in auth.read("memory/work/shop/MEMORY.md")
    auth.fails(4, "remember", "a guess", "--user")
    auth.fails(4, "remove", kept["path"], kept["id"])


def test_close_warns_and_open_reopens(auth):
    auth.ok("add", "auth", "todos", "Migrate")
    closed = auth.run("close", "auth")
    assert "1 open todo left: Migrate" in closed.err
    assert "no handoff" in closed.err
    assert "no handoff" not in auth.run("close", "auth", "--handoff", "Deploy on Monday").err
    assert auth.ok("show", "auth")["tier"] == "warm"
    auth.ok("open", "auth")
    assert auth.ok("show", "auth")["tier"] == "hot"


def test_close_idle_spares_what_was_opened_lately(device):
    for name in ("old", "revisited"):
        device.ok("open", name, now="2031-01-01")
    device.ok("open", "revisited", now="2031-01-20")
    device.fails(3, "close", "--idle", "14", now="2031-01-25")
    assert device.ok("close", "--idle", "14", "--yes", now="2031-01-25")["closed"] == ["old"]


def test_awkward_session_names_stay_apart_and_inside_context(device):
    names = ["C++ tips", "C# tips", "Inlet/outlet", "CON", "🌵", "🌊", "海" * 120, "1984"]
    for name in names:
        assert re.fullmatch(r"context/[^/]+/CONTEXT\.md", device.ok("open", name)["path"])
        device.ok("add", name, "goal", name)
    assert [(device.ok("show", name)["topic"], device.texts(name)) for name in names] == [(n, [n]) for n in names]


def test_context_update_script(auth):
    def script(*args, **options):
        done = auth.spawn("--context", auth.root / NOTE, *args, "--json", script="context-update.py", **options)
        assert done.code == 0, done
        return done.json

    base = auth.ok("show", "auth")["updated"]
    add = ("log", "--mark", "+", "--section", "Key Facts", "--summary", "[U] likes tea")
    (item_id,) = script(*add, now="2099-01-01")["ids"]
    assert script(*add, agent="codex")["ids"] == [item_id]
    assert script("merge", "--base", base)["concurrent"] is False
    assert script("merge", "--base", base, agent="codex")["others"] == ["claude"]
    script("log", "--mark", "~", "--section", "goal", "--summary", "reworded by hand")
    assert "~ goal: reworded by hand" in auth.read(NOTE)
    script("log", "--mark", "-", "--section", "facts", "--summary", "obsolete", "--item", item_id)
    assert auth.texts("auth") == []


def test_a_secret_typed_in_the_wrong_place_is_neither_stored_nor_echoed(auth):
    secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    for code, args in (
        (2, (secret, "todos", "x")),
        (2, ("auth", "todos", "x", secret)),
        (4, ("auth", "todos", "x", "--agent", secret)),
    ):
        assert secret not in json.dumps(auth.fails(code, "add", *args))
