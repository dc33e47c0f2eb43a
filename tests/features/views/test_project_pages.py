"""A project's page, and how every view follows a claim's standing."""

import shutil
from unittest import mock

import pytest
from handwritten import NOW, ago, session
from support import Device

from memvault.core.store.catalog import Catalog

PAGE = "memory/work/_links/projects/shop overview.md"


def add(device, *args, **options):
    return device.ok("add", *args, **options)["id"]


def under(device, heading, path=PAGE):
    return device.read(path).partition(f"## {heading}\n")[2].partition("\n## ")[0]


def views(device):
    return {
        path: device.read(path) for path in device.snapshot() if path.endswith(("overview.md", "MOC.md", "board.md"))
    }


@pytest.fixture
def shop(device):
    device.ok("open", "auth", "--project", "shop", now=ago(90))
    device.rule = add(device, "auth", "facts", "Never deploy on Fridays", "--tag", "U", now=ago(90))
    device.choice = add(device, "auth", "decisions", "Keep tokens in SQLite", "--why", "no server", now=ago(90))
    device.guess = add(device, "auth", "facts", "The flake is a race", "--tag", "I", "--confidence", "low", now=ago(90))
    device.todo = add(device, "auth", "todos", "Write the migration", now=ago(90))
    device.ok("close", "auth", now=ago(90))
    return device


def test_it_shows_what_stands_with_a_link_to_each_block(shop):
    for heading, said, item in (
        ("The user said", "Never deploy on Fridays", shop.rule),
        ("Decisions", "Keep tokens in SQLite (because: no server)", shop.choice),
        ("Open todos", "Write the migration", shop.todo),
        ("To verify", "The flake is a race (a guess)", shop.guess),
    ):
        assert under(shop, heading).strip() == f"- {said} · [[auth/CONTEXT#^{item}|auth]]"
    assert f"[[{PAGE.removesuffix('.md')}|shop]]" in shop.read("MOC.md")
    shop.ok("pin", shop.rule)
    assert "Fridays" in under(shop, "Pinned")
    assert shop.read(PAGE).count("Fridays") == 1
    assert {hit["path"] for hit in shop.ok("search", "Fridays")["results"]} == {"context/auth/CONTEXT.md"}


@pytest.mark.parametrize("how", ["supersede", "from another project", "retire", "remove", "strike"])
def test_a_claim_that_falls_leaves_every_view_at_once(shop, how):
    assert "SQLite" in under(shop, "Recent decisions", "MOC.md")
    shop.ok("open", "next", "--project", "other" if "another" in how else "shop")
    if how == "retire":
        shop.ok("retire", shop.choice, "--why", "too slow")
    elif how == "remove":
        shop.ok("remove", "auth", shop.choice)
    elif how == "strike":
        note = "context/auth/CONTEXT.md"
        shop.write(note, shop.read(note).replace("`[D]` Keep tokens in SQLite", "`[D]` ~~Keep tokens in SQLite~~"))
        add(shop, "next", "todos", "Anything")
    else:
        add(shop, "next", "decisions", "Use Postgres", "--why", "one store", "--supersedes", shop.choice)
    assert "SQLite" not in shop.read(PAGE) + shop.read("MOC.md")
    drawn = views(shop)
    shop.ok("index")
    assert views(shop) == drawn


def test_a_removed_correction_brings_the_claim_back_and_a_last_day_ends_one(shop):
    shop.ok("open", "next", "--project", "other", now=NOW)
    new = add(shop, "next", "decisions", "Use Postgres", "--why", "one store", "--supersedes", shop.choice, now=NOW)
    shop.ok("remove", "next", new, now=NOW)
    assert "SQLite" in shop.read(PAGE)
    shop.ok("remember", "The freeze is on", "--project", "shop", "--tag", "U", "--until", ago(-2)[:10], now=NOW)
    assert "The freeze is on (until " in shop.read(PAGE)
    add(shop, "next", "todos", "Anything", now=ago(-4))
    assert "freeze" not in shop.read(PAGE)


def test_open_work_is_not_stranded(shop, tmp_path):
    plan = shop.ok("archive", "--dry-run", now=NOW)["plan"]
    assert f"1 open todo: Write the migration ({shop.todo})" in plan[0]["detail"]
    shop.ok("archive", "--yes", now=NOW)
    left = under(shop, "Open todos outside active sessions", "dashboard.md")
    assert "|shop]]: 1 open todo\n\t- Write the migration" in left
    shop.ok("score", "--out", tmp_path / "report.md", now=NOW)
    rows = [line.split(" | ") for line in (tmp_path / "report.md").read_text("utf-8").splitlines()]
    header, row = (next(row for row in rows if row[0] == first and len(row) > 5) for first in ("| Project", "| shop"))
    assert row[header.index("Open todos")] == "1"


def test_the_dashboard_asks_until_a_question_is_answered(shop):
    shop.ok("open", "next", "--project", "shop")
    first = add(shop, "next", "facts", "The port is 80", "--tag", "U")
    second = add(shop, "next", "facts", "The port is not 80", "--tag", "U")
    weak = add(shop, "next", "facts", "Fridays are fine", "--tag", "E", "--source", "chat", "--supersedes", shop.rule)
    disputed, pair = under(shop, "May be wrong", "dashboard.md").strip().splitlines()[:2]
    assert disputed.startswith("- Disputed: ")
    assert pair.startswith("- Which holds? “The port is 80”")
    assert "Fridays are fine (**disputed** with" in under(shop, "To verify")
    shop.ok("retire", weak, "--why", "the rule holds")
    shop.ok("confirm", first, "--beside", second)
    assert "May be wrong" not in shop.read("dashboard.md")


def test_views_need_no_journal(shop, tmp_path):
    shop.ok(
        "remember",
        "Deploy on Fridays",
        "--project",
        "shop",
        "--tag",
        "I",
        "--supersedes",
        shop.rule,
        "--confidence",
        "high",
    )
    shutil.copytree(shop.root, tmp_path / "copy", ignore=shutil.ignore_patterns("_changes", "_links", "dashboard.md"))
    other = Device(tmp_path / "copy", tmp_path / "other-state", "phone")
    other.ok("sync")
    assert views(other) == views(shop)
    assert other.read("memory/work/shop/MEMORY.md") == shop.read("memory/work/shop/MEMORY.md")


def test_it_is_bounded_and_its_text_is_inert(device):
    lines = "".join(f"- [U] Rule {n} ![[secret]] <b>{'long ' * 200}\n" for n in range(300))
    session(device, "s", f"## Key Facts\n{lines}", project="shop")
    device.ok("index")
    page = device.read(PAGE)
    assert len(page) < 12_000
    assert "And 270 more" in page
    assert "![[" not in page
    assert "<b>" not in page


def test_a_users_file_in_its_place_is_left_alone_and_copies_go(shop):
    page, copy = shop.read(PAGE), PAGE.replace(".md", ".sync-conflict-20310203-140500-ABCDEFG.md")
    shop.write(copy, page)
    shop.write(PAGE, page + "An edit\n")
    shop.ok("index")
    assert (shop.read(PAGE), copy in shop.snapshot()) == (page, False)
    shop.write(PAGE, "My own notes\n")
    add(shop, "auth", "todos", "More")
    shop.ok("sync")
    assert shop.read(PAGE) == "My own notes\n"
    assert "overview" not in shop.read("MOC.md")


def test_a_purge_reaches_it(shop):
    shop.ok("purge", "Never deploy on Fridays", "--yes", "--authorized", "forget that")
    assert not [path for path, data in shop.snapshot().items() if b"Never deploy on F" in data]


def test_the_first_release_neither_searches_nor_deletes_it(shop, first_release):
    shop.ok("remember", "Ship on Mondays", "--project", "shop", "--tag", "U", "--supersedes", shop.rule)
    page = shop.read(PAGE)
    for command in (["link", "--yes"], ["sync"], ["index"], ["reflect", "--all", "--yes"]):
        first_release(*command)
    assert shop.read(PAGE) == page
    assert not [hit for hit in first_release("search", "migration")["results"] if "overview" in hit["path"]]
    assert first_release("doctor")["findings"] == []


def test_a_team_is_not_shown_a_persons_own_memory(device, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMVAULT_PERSON", "Ada")
    device.ok("init", device.root, "--team")
    for text in ("My salary is 80", "My salary is not 80"):
        device.ok("remember", text, "--user", "--tag", "I", "--confidence", "low")
    device.ok("remember", "Tabs may be banned", "--team", "--tag", "I", "--confidence", "low")
    device.ok("score", "--out", tmp_path / "report.md")
    report = (tmp_path / "report.md").read_text("utf-8")
    assert "salary" not in report + "".join(views(device).values())
    assert "| Ada | 3 / 3 | claude |" in report
    assert "Tabs may be banned" in device.read("MOC.md")


def test_new_notes_have_aliases(shop):
    shop.ok("remember", "Ship on Mondays", "--project", "shop", "--tag", "U")
    assert "\naliases: [auth]\n" in shop.read("context/auth/CONTEXT.md")
    assert "\naliases: [shop memory]\n" in shop.read("memory/work/shop/MEMORY.md")


def test_a_large_vault_is_not_swept_and_ends_as_if_it_were(device):
    from memvault.features.views import refresh

    for n in range(330):
        session(device, f"s{n}", "## Todos\n- [ ] Open\n", days=n + 1, status="active", project=f"p{n % 40}")
    device.ok("index", now=NOW)
    sweeps = []

    def watched(ws, refresh_after_write=refresh.refresh_after_write):
        with mock.patch.object(Catalog, "files", lambda *kinds: sweeps.append(kinds) or {}):
            refresh_after_write(ws)

    for words in (
        ("open", "s31b", "--project", "p3"),
        ("close", "s2"),
        ("open", "s310", "--topic", "Renamed"),
        ("close", "s31b"),
        ("remember", "Lasting", "--project", "new", "--tag", "U"),
    ):
        with mock.patch.object(refresh, "refresh_after_write", watched):
            device.ok(*words, now=NOW)
        assert sweeps == []
        before = device.snapshot()
        device.ok("index", now=NOW)
        assert device.snapshot() == before


def test_the_page_knows_which_of_two_claims_came_first(shop):
    for day, store in enumerate(("Redis", "Postgres", "MySQL", "DuckDB")):
        add(shop, "auth", "decisions", f"Use {store}", "--why", "quick", "--supersedes", shop.choice, now=ago(9 - day))
        assert under(shop, "Decisions").startswith(f"\n- Use {store} ")
        assert under(shop, "Decisions").count("- Use") == 1
    add(shop, "auth", "decisions", "Drop the backup job", "--why", f"{shop.choice} was given up", now=ago(1))
    assert "Drop the backup job" in under(shop, "Decisions")
    assert "rests on" not in shop.read("dashboard.md").lower()


def test_what_the_user_said_is_no_hypothesis_once_an_agent_marks_it_down(shop):
    shop.ok("edit", "auth", shop.rule, "--tag", "I", "--confidence", "low", agent="codex")
    for command in (("show", "auth"), ("search", "Fridays"), ("provenance",)):
        assert not any("Fridays" in line and "ypothesis" in line for line in shop.run(*command).out.splitlines())
    assert shop.run("why", shop.rule).out.startswith("Never deploy")
    assert [each["id"] for each in shop.ok("provenance")["hypotheses"]] == [shop.guess]


def test_a_purged_text_that_sync_brings_back_does_not_enter_a_view(shop):
    note = "context/auth/CONTEXT.md"
    before = shop.read(note)
    shop.ok("purge", "SQLite", "--yes")
    shop.write(note, before)
    shop.ok("index")
    assert "Keep tokens in" in shop.read(PAGE)
    assert "SQLite" not in str(views(shop))
