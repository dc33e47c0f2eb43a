"""The full-text index: one row for each note, brought up to date by a stat sweep before every search."""

from __future__ import annotations

import os
import sqlite3

from memvault.core.store import files
from memvault.core.store.cache import Cache, begin
from memvault.core.store.walk import walk
from memvault.core.text.digests import digest
from memvault.core.text.tokens import plural
from memvault.core.text.vocabulary import Vocabulary
from memvault.errors import MemvaultError
from memvault.features.search.ignored import Ignored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from memvault.core.store.workspace import Workspace

    T = TypeVar("T")

VERSION = 8  # Raise it when the terms or passages of a note change their meaning.

# `notes` has every Markdown file; `length` is NULL for one that is not searched. `original` names the note
# that hides this one: a conflict copy's, or an archived twin's. `texts.body` has BREAK between passages.
# `mentions` says where to look for corrections and verdicts; what they amount to is for knowledge to say.
# The catalog could say that too, but a device that has only searched has no catalog yet.
# `totals.terms` lists the vocabulary, which FTS5 can go through only slowly.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS notes (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, signature TEXT, fault TEXT, length INTEGER, kind TEXT, original TEXT,
    zone TEXT, status TEXT, topic TEXT, project TEXT, agent TEXT, day INTEGER, time REAL, shape TEXT);
CREATE INDEX IF NOT EXISTS faults ON notes (path) WHERE fault IS NOT NULL;
CREATE INDEX IF NOT EXISTS days ON notes (day) WHERE day IS NOT NULL;
CREATE TABLE IF NOT EXISTS items (
    note INTEGER, passage INTEGER, author TEXT, tag TEXT, PRIMARY KEY (note, passage)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS mentions (note INTEGER, id TEXT, PRIMARY KEY (note, id)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS mentioned ON mentions (id);
CREATE TABLE IF NOT EXISTS totals (stamp TEXT, notes INTEGER, length REAL, terms TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(names, body, tokenize=ascii);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(texts, row);
INSERT INTO texts (texts, rank) VALUES ('hashsize', 16777216)
"""
_BATCH = 2000  # Notes for each commit, so that a first index that is cut short is not wasted.
_FEW = 20  # Up to this many changed notes, the list of terms is mended and not made again.
_FAULTS_SHOWN = 3


def with_index(ws: Workspace, work: Callable[[sqlite3.Connection], T]) -> T:
    """Run `work` on one snapshot of an index that matches the vault as it is now."""
    ignored = Ignored(ws)
    listing = walk(ws, suffix=".md", skips=ignored.skips)
    ignored.notice(listing.hidden)
    faults = [f"{found.path}: {found.message} {found.fix}" for found in listing.findings if found.code != "symlink"]

    def refreshed(db: sqlite3.Connection) -> T:
        _refresh(ws, db, listing.files, ignored)
        db.execute("BEGIN")
        unread = faults + [fault for (fault,) in db.execute("SELECT fault FROM notes WHERE fault IS NOT NULL")]
        result = work(db)
        for fault in unread[:_FAULTS_SHOWN]:
            ws.warn(f"Not searched: {fault}")
        if len(unread) > _FAULTS_SHOWN:
            ws.warn(f"Not searched: {plural(len(unread) - _FAULTS_SHOWN, 'more file')}. `memvault doctor` lists them.")
        return result

    cache = Cache(os.path.join(ws.cache_folder, "search.sqlite"), _SCHEMA, VERSION)
    try:
        return cache.use(refreshed)
    except sqlite3.OperationalError as error:
        if "no such module" not in str(error):
            raise
        raise MemvaultError(
            "no_fts5",
            f"Search needs SQLite's FTS5, and this Python's SQLite {sqlite3.sqlite_version} was built without it.",
            "Run memvault with a Python from python.org, your system's packages, conda or uv.",
        ) from None
    finally:
        cache.close()


def _refresh(ws: Workspace, db: sqlite3.Connection, signatures: dict[str, str], ignored: Ignored) -> None:
    stamp = digest("\0".join(signatures) + "\0".join(signatures.values()) + f"{ws.layout.classic}{ignored.basis}", 32)
    if db.execute("SELECT 1 FROM totals WHERE stamp = ?", (stamp,)).fetchone():
        return
    from memvault.features.search.note_rows import add_note, drop_note

    left_out = ignored.among(signatures)
    signatures = {path: seen for path, seen in signatures.items() if path not in left_out}
    version = db.execute("PRAGMA data_version").fetchone()
    known = dict(db.execute("SELECT path, signature FROM notes"))
    # Whether a signature can be trusted is settled before its file is read.
    stale = {path: files.trusted(seen) for path, seen in signatures.items() if known.get(path) != seen}
    changed = [*(path for path in known if path not in signatures), *stale]
    del known
    complete = all(stale.values())
    listed = db.execute("SELECT terms FROM totals").fetchone() if len(changed) <= _FEW else None
    before = _terms_of(db, changed) if listed else set()
    for done, path in enumerate(changed):
        if not db.in_transaction:
            begin(db)
            db.execute("DELETE FROM totals")
        drop_note(db, path)
        if path in stale:
            complete &= add_note(ws, db, path, stale[path], int(signatures[path].split(":")[1]) / 1e9)
        ws.progress("Indexing notes", done + 1, len(changed))
        if done % _BATCH == _BATCH - 1:
            db.commit()
    begin(db)
    alone = db.execute("PRAGMA data_version").fetchone() == version  # No other process wrote meanwhile.
    terms = _mended(db, listed[0], before ^ _terms_of(db, changed)) if listed and alone else _all_terms(db)
    db.execute("DELETE FROM totals")
    row = (stamp if complete and alone else "", terms)
    db.execute("INSERT INTO totals SELECT ?, count(length), avg(length), ? FROM notes", row)
    db.commit()


def _terms_of(db: sqlite3.Connection, paths: list[str]) -> set[str]:
    query = "SELECT names || body FROM notes JOIN texts ON texts.rowid = id WHERE path = ?"
    return {term for path in paths for (text,) in db.execute(query, (path,)) for term in text.split()}


def _mended(db: sqlite3.Connection, listed: str, touched: set[str]) -> str:
    if not touched:
        return listed
    held = {term for term in touched if db.execute("SELECT 1 FROM vocabulary WHERE term = ?", (term,)).fetchone()}
    return " ".join([*(term for term in listed.split() if term not in touched), *held])


def _all_terms(db: sqlite3.Connection) -> str:
    return db.execute("SELECT group_concat(term, ' ') FROM vocabulary").fetchone()[0] or ""


def notes_ruling_on(db: sqlite3.Connection, ids: set[str]) -> list[str]:
    query = "SELECT coalesce(original, path) FROM mentions JOIN notes ON notes.id = note WHERE mentions.id = ?"
    return [path for item_id in ids for (path,) in db.execute(query, (item_id,))]


def vocabulary(db: sqlite3.Connection) -> Vocabulary:
    row = db.execute("SELECT terms FROM totals").fetchone()
    return Vocabulary([row[0] if row else _all_terms(db)])


def totals(db: sqlite3.Connection) -> tuple[int, float]:
    """How many notes are searched, and their mean length."""
    row = db.execute("SELECT notes, length FROM totals").fetchone()
    count, length = row or db.execute("SELECT count(length), avg(length) FROM notes").fetchone()
    return count, length or 1.0
