"""Level 1, through the command line."""

import os
import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import WINDOWS, Device


def paths(device, *args, **options):
    return [hit["path"] for hit in device.ok("search", *args, **options)["results"]]


@pytest.mark.parametrize(
    ("query", "holder", "decoy"),
    [
        ("db:seed", "Run db:seed after a long and careful migration", "seed the db, db seed"),
        ("blue-green", "We use blue-green deploys in every region", "green, blue, blue green"),
        ('"blue-green', "We use blue-green deploys in every region", "green and blue"),
        ("v3.14.2", "Pinned to v3.14.2 for the time being", "v3.2.14"),
        ("it's safe?", "They say it's safe to restart the server", "safe"),
        ("AND", "The AND operator binds tightly", "salt and pepper and oil"),
        ("C++", "The engine is in C++", "C and C#"),
        ("C#", "The tool is in C#", "C and C++"),
        ("cafe", "Meet at the Cafe\u0301", "tea"),
        ("明天", "明天去图书馆还书", "天气很明朗"),
        ("图书馆 咖啡", "明天去图书馆还书", "看书"),
        ("猫", "我有一只猫", "狗"),
        ("タワー", "東京タワーに行った", "大阪"),
        ("도서관", "내일 도서관에서 만나요", "학교"),
        ("กาแฟ", "ฉันชอบดื่มกาแฟมาก", "ชา"),
        ("миграция базы", "Мы обсудили миграцию баз данных", "Погода"),
        ("Häuser", "Das Haus ist alt", "Der Baum"),
        ("Datenbanken", "Die Datenbank ist voll", "Die Bank"),
        ("what did she buy", "She bought a kayak", "what did she do"),
        ('"tide table" harbour', "Print the tide\ntable", "harbour table, harbour tide"),
    ],
)
def test_the_note_that_holds_the_term_comes_first(device, query, holder, decoy):
    device.write("holder.md", holder)
    device.write("decoy.md", decoy)
    assert paths(device, query)[0] == "holder.md"


def test_any_text_is_a_query(device, vault):
    device.write("a.md", "alpha 2031-02-03 明天")

    @settings(max_examples=80)
    @given(st.text(st.characters() | st.sampled_from('"*:^-|\0 a2年月\udc9f')))
    def check(query):
        assert "a.md" in [hit.path for hit in vault.search(f"alpha {query}")]

    check()


def test_a_note_is_found_by_its_name(device):
    device.write("Tide tables.md", "High water is at noon, and the harbour dries out by the evening")
    device.write("Links.md", "See Tide tables\nTide tables again")
    assert paths(device, "tide tables")[0] == "Tide tables.md"


def test_a_phrase_alone_is_required(device):
    device.write("a.md", "the tide table")
    device.write("b.md", "table the tide")
    assert paths(device, '"tide table"') == ["a.md"]


def test_a_hit_gives_its_line_and_heading_despite_bad_frontmatter(device):
    text = "\ufeff---\r\ntopic: plan: shed\r\n\r\n# Shed\r\n## Paint\r\nBuy brushes\r\n" + "filler " * 99 + "ochre"
    device.write("n.md", text)
    (hit,) = device.ok("search", "ochre")["results"]
    assert (hit["title"], hit["heading"], hit["line"]) == ("Shed", "Paint", 7)
    assert hit["snippet"].endswith("ochre")


@pytest.mark.parametrize("when", ["on 3 Feb 2031", "in February 2031", "2031-02-03", "2031年2月3日", "yesterday"])
def test_dates_in_a_question_count(device, when):
    for name, day in (("a", "2031-01-03"), ("b", "2031-02-03"), ("c", "2031-03-03")):
        device.write(f"{name}.md", f"---\ndate: {day}\n---\nWe went sailing")
    assert paths(device, f"sailing {when}", now="2031-02-04T10:00:00Z")[0] == "b.md"


def test_only_memories_are_searched(device):
    device.ok("open", "s", "--topic", "Boats")
    gone = device.ok("add", "s", "todos", "Varnish the dinghy")["id"]
    device.ok("remove", "s", gone)
    device.ok("add", "s", "facts", "The keel is lead", "--tag", "U")
    device.ok("index")
    note = device.read("context/s/CONTEXT.md")
    for copy in ("CONTEXT.sync-conflict-20310203-101010-ABCDEFG.md", "../_archive/s/CONTEXT.md"):
        device.write(os.path.normpath(f"context/s/{copy}"), note)
    device.write("SETTINGS.md", "---\nprivate: [Diary]\n---\n")
    for path in ("Diary/d.md", "_templates/t.md", "AGENT_PROTOCOL.md", "memory/shaping/s/SIGNALS.md"):
        device.write(path, "keel")
    assert paths(device, "keel") == ["context/s/CONTEXT.md"]
    assert paths(device, "dinghy rev claude handoff") == []


@pytest.mark.parametrize("session", ["old", "new"])
@pytest.mark.parametrize("query", ["database MySQL", "database"])
def test_a_superseded_fact_ranks_below_its_correction(device, session, query):
    device.ok("open", "old")
    device.ok("open", "new")
    old = device.ok("add", "old", "facts", "The database is MySQL", "--tag", "U")["id"]
    new = device.ok("add", session, "facts", "We moved the database to Postgres", "--tag", "U", "--supersedes", old)
    hits = device.ok("search", query)["results"]
    assert [(hit["id"], hit["superseded_by"]) for hit in hits] == [(new["id"], None), (old, new["id"])]
    assert f"SUPERSEDED by {new['id']}" in device.run("search", query).out


def test_a_hypothesis_is_marked_also_where_a_reflection_quotes_it(device):
    device.ok("open", "s", "--project", "p")
    device.ok("add", "s", "decisions", "Retry flaky uploads", "--why", "a race", "--confidence", "low", agent="codex")
    device.ok("close", "s")
    device.ok("reflect", "p")
    (hit,) = device.ok("search", "flaky")["results"]
    assert (hit["hypothesis"], hit["author"], hit["tag"], hit["age"]) == (True, "codex", "D", "today")
    assert "Hypothesis" in device.run("search", "flaky").out


def test_an_item_has_its_own_age(device):
    then, now = "2031-01-01T10:00:00Z", "2031-01-21T10:00:00Z"
    device.ok("open", "s", now=then)
    device.ok("add", "s", "facts", "The keel is lead\nand heavy", "--tag", "U", now=then)
    device.ok("remember", "Likes walnuts", "--user", "--tag", "U", now=then)
    device.ok("search", "keel")
    device.ok("close", "s", "--handoff", "Step the mast", now="2031-01-18T10:00:00Z")
    device.ok("remember", "Likes figs", "--user", "--tag", "U", now=now)
    path = "context/s/CONTEXT.md"
    device.write(path, device.read(path).replace("## Todos\n", "## Todos\n- [ ] Oil the tiller ^me-123456\n"))
    device.ok("add", "s", "todos", "Buy rope", now=now)
    hits = [device.ok("search", word, now=now)["results"][0] for word in ("keel", "walnuts", "mast", "tiller")]
    assert [(hit["age"], hit["added"]) for hit in hits] == [
        ("20 days ago", then), ("20 days ago", then), ("3 days ago", "2031-01-18T10:00:00Z"), ("today", now),
    ]  # fmt: skip
    device.write("n.md", f"---\nupdated: {then}\n---\nSand the deck")
    assert "note changed 20 days ago" in device.run("search", "deck", now=now).out


def test_filters_combine(device):
    then, now = "2031-01-01T10:00:00Z", "2031-03-01T10:00:00Z"
    device.ok("open", "a", "--topic", "Login flow", "--project", "shop", now=then)
    device.ok("add", "a", "facts", "Tokens expire", "--tag", "U", now=then)
    device.ok("close", "a", now=then)
    device.ok("archive", "--days", "30", "--yes", now=now)
    device.ok("open", "b", "--topic", "Billing", "--project", "bank", now=now, agent="codex")
    device.ok("add", "b", "decisions", "Rotate tokens", "--why", "audit", now=now, agent="codex")
    a, b = ["context/_archive/a/CONTEXT.md"], ["context/b/CONTEXT.md"]
    assert paths(device, "--topic", "login", "--status", "Done") == paths(device, "--zone", "archive") == a
    assert paths(device, "tokens", "--project", "shop") == paths(device, "--tag", "u") == a
    assert paths(device, "tokens", "--since", "7", now=now) == paths(device, "tokens", "--since", "2031-02-01") == b
    assert paths(device, "tokens", "--agent", "codex") == paths(device, "tokens")
    assert paths(device, "tokens", "--author", "codex") == paths(device, "--status", "active") == b
    assert paths(device, "tokens", "--author", "codex", "--tag", "U") == []
    for bad in (("--since", "03/02/2031"), ("--tag", "X"), ("--zone", "attic"), ("--limit", "0")):
        device.fails(2, "search", *bad)


def test_never_stale(device):
    note = device.root / "n.md"
    note.write_text("walrus")
    assert paths(device, "walrus") == ["n.md"]
    before = note.stat()
    note.write_text("badger")
    if not WINDOWS:  # There a stat shows nothing of an edit that keeps both the size and the time.
        os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (paths(device, "walrus"), paths(device, "badger")) == ([], ["n.md"])
    moved = note.rename(device.root / "\U0001f335.md")
    assert paths(device, "badger") == ["\U0001f335.md"]
    moved.unlink()
    assert paths(device, "badger") == []


def test_a_corrupt_or_locked_cache_costs_only_time(device):
    device.write("a.md", "walrus")
    paths(device, "walrus")
    (cache,) = device.state.rglob("search.sqlite")
    cache.write_bytes(b"junk" * 2000)
    assert paths(device, "walrus") == ["a.md"]
    holder = sqlite3.connect(cache)
    holder.execute("BEGIN EXCLUSIVE")
    device.write("b.md", "badger")
    assert paths(device, "badger") == ["b.md"]
    holder.close()


def test_a_cache_that_cannot_be_written_or_removed_costs_only_time(device):
    device.ok("remember", "Likes walnuts", "--user", "--tag", "U")
    hits = device.ok("search", "walnuts")["results"]
    for name in ("search.sqlite", "journal.sqlite"):
        (cache,) = device.state.rglob(name)
        cache.unlink()
        cache.mkdir()  # Unlike a file's mode, this stops root too.
    assert device.ok("search", "walnuts")["results"] == hits


def test_an_unknown_encoding_is_named_each_time(device):
    device.write("old.md", "caf\xe9 walrus".encode("cp1252"))
    for _ in range(2):
        (warning,) = device.ok("search", "walrus")["warnings"]
        assert "old.md" in warning and "not UTF-8" in warning


def test_also_reads_another_vault(device, tmp_path):
    other = Device(tmp_path / "other", device.state, "laptop")
    other.ok("init", other.root)
    other.write("there.md", "walrus tusk")
    device.write("here.md", "walrus")
    hits = device.ok("search", "walrus tusk", "--also", other.root, "--also", device.root)["results"]
    assert [(hit["path"], hit["vault"]) for hit in hits] == [("there.md", str(other.root)), ("here.md", None)]
    device.fails(2, "search", "walrus", "--also", tmp_path / "home")


def test_the_script_needs_only_the_standard_library(device):
    device.write("a.md", "walrus")
    assert device.spawn("walrus", "--json", script="search.py").json["results"][0]["path"] == "a.md"
    refused = device.spawn("walrus", "--semantic", script="search.py")
    assert refused.code == 2 and "memvault[semantic]" in refused.err
