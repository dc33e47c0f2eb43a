"""What is kept from call to call must always equal what a device with no cache would work out."""

import contextlib
import random
import shutil
import sqlite3
from datetime import UTC, datetime, timedelta

import pytest

from memvault import MemvaultError, Vault
from memvault.core.store import files
from memvault.core.store.workspace import Workspace
from memvault.features.brief.wording import Wording
from memvault.features.knowledge import claim_index
from memvault.features.knowledge.texts import Texts

WORDS = [
    "port",
    "cache",
    "deploy",
    "friday",
    "redis",
    "token",
    "queue",
    "backup",
    "schema",
    "retry",
    "invoice",
    "locale",
]
SESSIONS = {"a": "shop", "b": "shop", "c": "shop", "d": "shop", "e": "shop", "x": "blog"}


def indexed(root, now):
    ws = Workspace(str(root), now=now)
    try:
        index = Wording(ws, "shop").index
    finally:
        ws.close()
    rows = list(zip(index.ids, index.paths, index.from_user, index.terms, strict=True))
    return sorted(rows), {
        term: sorted(rows[n] for n in index.holders.places(term)) for term in index.holders.terms().split()
    }


def views(root):
    return {
        path.name: path.read_text(encoding="utf-8") for path in (root / "dashboard.md", *root.rglob("* overview.md"))
    }


def change(rng, device, vault, items, now):
    session, text = rng.choice(list(SESSIONS)), " ".join(rng.sample(WORDS, 3))
    old, holder = rng.choice(items) if items else ("", session)
    options = {"now": now, "agent": "claude"}
    note = f"context/{holder}/CONTEXT.md"
    match rng.randrange(11) if items else 0:
        case 0 | 1:
            until = (now + timedelta(days=3)).date().isoformat() if rng.random() < 0.3 else None
            items.append((vault.add(session, "facts", text, tag=rng.choice("UI"), until=until, **options).id, session))
        case 2 | 3 | 4:
            items.append(
                (vault.add(session, "facts", text, tag=rng.choice("UI"), supersedes=old, **options).id, session)
            )
        case 5:
            items.append((vault.add(session, "decisions", text, why=f"follows from {old}", **options).id, session))
        case 6:
            vault.remove(holder, old, **options)
        case 7:
            vault.retire(old, why="gone", **options)
        case 8:
            vault.pin(old, **options)
        case 9:
            lines = device.read(note).splitlines(keepends=True)
            device.write(note, "".join(line for line in lines if not line.endswith(f"^{old}\n")))
            vault.sync(**options)
        case 10:
            was, now_is = rng.sample(["project: shop", "project: blog"], 2)
            device.write(note, device.read(note).replace(was, now_is))
            vault.sync(**options)


def faults_in(seed, device, monkeypatch, tmp_path):
    monkeypatch.setattr(files, "trusted", lambda signature: signature)  # Or what is this new would never be kept.
    rng, vault, items = random.Random(seed), Vault(device.root), []
    now = datetime(2031, 1, 1, tzinfo=UTC)
    for session, project in SESSIONS.items():
        vault.open(session, project=project, now=now)
    for step in range(40):
        now += timedelta(hours=9)
        try:
            change(rng, device, vault, items, now)
        except MemvaultError:
            continue
        vault.add("e", "todos", f"Step {step}", now=now)
        kept = indexed(device.root, now), views(device.root)
        with monkeypatch.context() as new_device:
            shutil.rmtree(tmp_path / "new", ignore_errors=True)
            new_device.setenv("MEMVAULT_STATE", str(tmp_path / "new"))
            vault.index(now=now)
            if kept != (indexed(device.root, now), views(device.root)):
                yield step


@pytest.mark.parametrize("seed", range(2))
def test_the_index_and_the_views_follow_any_change(seed, device, monkeypatch, tmp_path):
    assert list(faults_in(seed, device, monkeypatch, tmp_path)) == []


def test_the_index_goes_wrong_if_it_does_not_follow_ties(device, monkeypatch, tmp_path):
    vault = Vault(device.root)
    monkeypatch.setattr(files, "trusted", lambda signature: signature)
    for session in "ab":
        vault.open(session, project="shop")
    old = vault.add("a", "facts", "The port is 80", tag="U").id
    new = vault.add("b", "facts", "The port is 81", tag="U", supersedes=old).id
    assert [row[0] for row in indexed(device.root, None)[0]] == [new]
    vault.remove("b", new)
    with monkeypatch.context() as off:
        off.setattr(claim_index.ClaimIndex, "tied_to", lambda self, paths, ids: ids)
        assert indexed(device.root, None)[0] == []
    assert [row[0] for row in indexed(device.root, None)[0]] == [old]


def test_a_last_day_that_is_changed_by_hand_is_kept_to(device, monkeypatch):
    monkeypatch.setattr(files, "trusted", lambda signature: signature)
    vault, now, memory = Vault(device.root), datetime(2031, 1, 1, tzinfo=UTC), "memory/work/shop/MEMORY.md"
    vault.remember("The port is 80", project="shop", tag="U", until="2031-06-01", now=now)
    assert len(indexed(device.root, now)[0]) == 1
    device.write(memory, device.read(memory).replace("2031-06-01", "2031-01-02"))
    assert len(indexed(device.root, now)[0]) == 1
    assert indexed(device.root, now + timedelta(days=2))[0] == []


def test_a_folder_counts_only_while_it_is_not_private(device, monkeypatch):
    monkeypatch.setattr(files, "trusted", lambda signature: signature)
    vault, settings = Vault(device.root), device.read("SETTINGS.md")
    for session in "ab":
        vault.open(session, project="shop")
    old = vault.add("a", "facts", "The port is 80", tag="U").id
    new = vault.add("b", "facts", "The port is 81", tag="U", supersedes=old).id
    for private, standing in (("", new), ("context/b", old), ("", new)):
        device.write("SETTINGS.md", settings.replace("private: []", f"private: [{private}]"))
        assert [row[0] for row in indexed(device.root, None)[0]] == [standing]


@pytest.mark.parametrize("sessions", ["a", "abcd"])
@pytest.mark.parametrize("command", [("index",), ("add", "e", "status", "Going well")])
def test_a_damaged_outline_costs_only_time(sessions, command, device, monkeypatch):
    monkeypatch.setattr(files, "trusted", lambda signature: signature)
    vault = Vault(device.root)
    for session in (*sessions, "e"):
        vault.open(session, project="shop")
        vault.add(session, "facts", f"The port of {session} is open", tag="U")
        vault.add(session, "todos", f"Close the port of {session}")
    vault.index()
    (cache,) = device.state.rglob("catalog.sqlite")
    with contextlib.closing(sqlite3.connect(cache)) as db, db:
        db.execute("UPDATE outline_rows SET value = x'0011223344' WHERE name = 'context/a/CONTEXT.md'")
    device.ok(*command)
    drawn = views(device.root)
    assert "Close the port of a" in drawn["dashboard.md"]
    assert "The port of a is open" in drawn["shop overview.md"]
    shutil.rmtree(cache.parent)
    device.ok("index")
    assert views(device.root) == drawn


def test_an_index_that_was_made_while_the_cache_failed_misses_no_later_correction(device, monkeypatch):
    monkeypatch.setattr(files, "trusted", lambda signature: signature)
    vault = Vault(device.root)
    vault.open("a", project="shop")
    vault.open("x", project="blog")
    old = vault.add("a", "facts", "The port is 80", tag="U").id
    for step in range(10):
        vault.add("x", "todos", f"Step {step}")
    (cache,) = device.state.rglob("catalog.sqlite")
    indexed(device.root, None)
    with contextlib.closing(sqlite3.connect(cache)) as db, db:
        assert db.execute("DELETE FROM derived WHERE path LIKE '% of shop for %'").rowcount
        assert db.execute("UPDATE derived SET value = x'0011223344' WHERE name = 'knowledge'").rowcount
    assert [row[0] for row in indexed(device.root, None)[0]] == [old]
    new = vault.add("x", "facts", "The port is 81", tag="U", supersedes=old).id
    assert [row[0] for row in indexed(device.root, None)[0]] == [new]


def test_texts_behave_as_a_list_through_any_change_and_any_saving():
    rng, texts, plain = random.Random(0), Texts(), []
    for _ in range(2000):
        text = rng.choice(["", "a", "端口 80", "\ud800", *WORDS])
        match rng.randrange(6) if plain else 0:
            case 0 | 1:
                texts.append(text)
                plain.append(text)
            case 2 | 3:
                texts.pop()
                plain.pop()
            case 4:
                n = rng.randrange(len(plain))
                texts[n] = plain[n] = text
            case 5:
                pieces, lengths = texts.saved()
                texts = Texts(b"".join(pieces), lengths)
        assert len(texts) == len(plain)
        if rng.random() < 0.3:
            assert list(texts) == plain


def test_the_front_page_shows_a_hand_edit_to_a_session_that_it_had_kept(device, monkeypatch):
    monkeypatch.setattr(files, "trusted", lambda signature: signature)
    vault = Vault(device.root)
    for session in "abcde":
        vault.open(session, project="shop", topic=f"Topic {session}")
    vault.add("e", "todos", "One")
    (cache,) = device.state.rglob("catalog.sqlite")
    with contextlib.closing(sqlite3.connect(cache)) as db:
        assert db.execute("SELECT 1 FROM derived WHERE path = 'front'").fetchall()
    device.write("context/a/CONTEXT.md", device.read("context/a/CONTEXT.md").replace("Topic a", "Retitled"))
    vault.add("e", "todos", "Two")
    drawn = device.read("context/_index.md")
    assert "Retitled" in drawn
    assert "Topic b" in drawn
    vault.index()
    assert device.read("context/_index.md") == drawn


def test_a_summary_that_was_read_too_soon_is_not_kept_for_the_front_page(device, monkeypatch):
    """As on a disk with whole seconds, where a second edit can leave a signature as it was."""
    monkeypatch.setattr(files, "trusted", lambda signature: "")
    monkeypatch.setattr(files, "signature", lambda stat: f"{stat.st_size}:1:1")
    paths = [f"context/{session}/CONTEXT.md" for session in "abc"]
    for session in "abc":
        Vault(device.root).open(session, topic="First")
    with contextlib.closing(Workspace(str(device.root))) as ws:
        ws.catalog.summaries_of(paths)
        device.write(paths[0], device.read(paths[0]).replace("First", "Later"))
        monkeypatch.setattr(files, "trusted", lambda signature: signature)
        ws.catalog.usual_summaries("front", paths)
    with contextlib.closing(Workspace(str(device.root))) as ws:
        assert [note.topic for note in ws.catalog.usual_summaries("front", paths)] == ["Later", "First", "First"]
