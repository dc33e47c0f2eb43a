"""The SQLite tables that mirror the journals, kept in the cache. Only `journal.py` asks them anything."""

from __future__ import annotations

import os
from zlib import crc32

from memvault.core.markdown.items import split_block_id, split_own
from memvault.core.store.cache import Cache, begin
from memvault.core.store.events import ACCESS, PURGE, Event, parse_event
from memvault.core.store.files import size_in
from memvault.core.store.journal_files import JournalFiles, event_in, finished_end
from memvault.core.store.renames import RENAME, Rename, Renames, is_session, name_of, rename_in
from memvault.core.text.dates import timestamp
from memvault.core.text.names import nfc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from sqlite3 import Connection
    from typing import Any, TypeVar

    from memvault.core.merge.journaled import Change

    T = TypeVar("T")
    Known = tuple[int, str, int, int]  # A file's id, signature, the offset up to which it is read, and a CRC of that.

PART_BYTES = 1024 * 1024  # About this much is taken in between two commits,
HURRIED_BYTES = PART_BYTES  # and by one hook.
# Without these a hook could give a purged text away, or take a renamed folder for another.
_NEVER_LEFT = (f'"{PURGE}"'.encode(), f'"{RENAME}"'.encode())
_IS_ACCESS = f"action IN ('{ACCESS}', 'restore')"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, path BLOB UNIQUE, signature TEXT, offset INTEGER, crc INTEGER);
CREATE TABLE IF NOT EXISTS waiting (path BLOB PRIMARY KEY, signature TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS events (
    row INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER, id TEXT, time REAL,
    agent TEXT, session TEXT, action TEXT, target TEXT, note TEXT, line TEXT);
CREATE INDEX IF NOT EXISTS events_by_id ON events (id);
CREATE INDEX IF NOT EXISTS events_by_note ON events (note);
CREATE INDEX IF NOT EXISTS events_by_session ON events (session);
CREATE INDEX IF NOT EXISTS events_by_action ON events (action, time);
CREATE TABLE IF NOT EXISTS entries (
    note TEXT, key TEXT, count INTEGER, event INTEGER, position INTEGER, item TEXT,
    PRIMARY KEY (note, key, count, event)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS entries_by_item ON entries (item) WHERE item IS NOT NULL;
CREATE TABLE IF NOT EXISTS renames (id TEXT, old TEXT, new TEXT, file INTEGER);  -- No file: only noticed so far.
CREATE TABLE IF NOT EXISTS settled (note TEXT PRIMARY KEY, signature TEXT) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS unsettle AFTER INSERT ON events
    BEGIN DELETE FROM settled WHERE note = new.note; END;
CREATE TABLE IF NOT EXISTS stamps (note TEXT PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS stamp_added AFTER INSERT ON events WHEN new.note != ''
    BEGIN INSERT OR REPLACE INTO stamps VALUES (new.note, random()); END;
CREATE TRIGGER IF NOT EXISTS stamp_forgotten AFTER DELETE ON events
    BEGIN INSERT OR REPLACE INTO stamps VALUES (old.note, random()); END;
CREATE TRIGGER IF NOT EXISTS stamp_refiled AFTER UPDATE OF note ON events
    BEGIN INSERT OR REPLACE INTO stamps VALUES (old.note, random()), (new.note, random()); END;
CREATE TABLE IF NOT EXISTS accesses (target TEXT PRIMARY KEY, time REAL, count INTEGER) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS count_access AFTER INSERT ON events
    WHEN new.{_IS_ACCESS} AND NOT EXISTS (SELECT 1 FROM events WHERE id = new.id AND row < new.row)
    BEGIN INSERT INTO accesses VALUES (new.target, new.time, 1)
        ON CONFLICT (target) DO UPDATE SET time = max(time, new.time), count = count + 1; END
"""


class JournalTables:
    """A conflict copy of a journal repeats its events here, so one event may have several rows.

    Sessions and notes stand under the names that they have today. Only `events.line` has them as they were written.
    """

    def __init__(self, files: JournalFiles, cache_folder: str, *, hurried: bool) -> None:
        self._files = files
        self.cache = Cache(os.path.join(cache_folder, "journal.sqlite"), _SCHEMA, 9)
        self.appended = ""  # The device whose folder is all that this process has changed since it looked.
        self.hurried = hurried
        self.behind = False
        self._renames: Renames | None = None

    @property
    def exist(self) -> bool:
        return bool(self.cache.fresh) or os.path.exists(self.cache.path)

    def query(self, sql: str, *parameters: object) -> list[Any]:
        names = [nfc(value) if isinstance(value, str) else value for value in parameters]
        return self._use(lambda db: db.execute(sql, names).fetchall())

    def renames(self) -> Renames:
        def work(db: Connection) -> Renames:
            self._renames = self._renames or _read_renames(db)
            return self._renames

        return self._use(work)

    def change_noticed(self, sql: str, *parameters: str) -> None:
        """Change the renames that this device has noticed and not yet journaled."""

        def work(db: Connection) -> None:
            begin(db)
            before = _read_renames(db)
            db.execute(sql, parameters)
            self._renames = None
            _refile(db, before)

        self._use(work)

    def _use(self, work: Callable[[Connection], T]) -> T:
        """Brings the tables up to date first."""

        def fresh(db: Connection) -> T:
            if self.appended or not self.cache.fresh:
                self._renames = None
                self._refresh(db, self.appended if self.cache.fresh else "")
                self.cache.fresh.add("journals")
                self.appended = ""
            return work(db)

        return self.cache.use(fresh)

    def _refresh(self, db: Connection, device: str) -> None:
        """Take in what has changed in one device's folder, or in all of them if none is named."""
        version = db.execute("PRAGMA data_version").fetchone()
        on_disk, known = self._files.signatures(device), _known_files(db, device)
        self.behind, taken = False, 0
        passed: set[str] = set()
        while pending := _differing(on_disk, known, passed):
            if self.hurried and taken >= HURRIED_BYTES and not self.behind:
                passed.update(self._able_to_wait(db, {path: on_disk[path] for path in pending if path in on_disk}))
                self.behind = True
                continue
            begin(db)
            if (now := db.execute("PRAGMA data_version").fetchone()) != version:  # Another process has taken in files.
                version, on_disk, known = now, self._files.signatures(device), _known_files(db, device)
                pending = _differing(on_disk, known, passed)
            taken += self._take_part(db, pending, on_disk, known, passed)
            db.commit()

    def _able_to_wait(self, db: Connection, signatures: dict[str, str]) -> Iterator[str]:
        """Each file is searched once, since searching them all could take up a hook's time."""
        searched = dict(db.execute("SELECT path, signature FROM waiting"))
        for path, signature in signatures.items():
            if searched.get(os.fsencode(path)) != signature:
                if (data := self._files.read(path)) and any(mark in data for mark in _NEVER_LEFT):
                    continue
                if data is not None:
                    db.execute("INSERT OR REPLACE INTO waiting VALUES (?, ?)", (os.fsencode(path), signature))
                    db.commit()
            yield path

    def _take_part(
        self, db: Connection, pending: list[str], on_disk: dict[str, str], known: dict[str, Known], passed: set[str]
    ) -> int:
        """Take in the first of those files, and add them to `passed`. Returns about how many bytes that was."""
        renames, taken, forgot = _read_renames(db), 0, False
        for path in pending:
            passed.add(path)
            if path not in on_disk:
                _forget(db, known[path][0])
                forgot = True
                continue
            forgot |= self._ingest(db, path, on_disk[path], known.get(path), renames)
            taken += max(0, size_in(on_disk[path]) - (known[path][2] if path in known else 0))
            if taken >= PART_BYTES:
                break
        if forgot:
            _count_accesses(db)
        _refile(db, renames)
        return taken

    def _ingest(self, db: Connection, path: str, signature: str, known: Known | None, renames: Renames) -> bool:
        """Take in what is new in a file. Returns whether it had been rolled back or rewritten."""
        file_id, _, offset, crc = known or (None, "", 0, 0)
        if (data := self._files.read(path)) is None:
            return False
        rewritten = len(data) < offset or crc32(memoryview(data)[:offset]) != crc
        if file_id and rewritten:
            _forget(db, file_id)
            offset = crc = 0
        end = max(offset, finished_end(data))
        file_id = db.execute(
            "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)",
            (file_id, os.fsencode(path), signature, end, crc32(data[offset:end], crc)),
        ).lastrowid
        for line in data[offset:end].split(b"\n"):
            if event := event_in(line):
                _insert(db, file_id, event, line.decode(), renames)
        return rewritten


def _differing(on_disk: dict[str, str], known: dict[str, Known], passed: set[str]) -> list[str]:
    """The files that have gone, then those that have changed."""
    changed = {path for path, seen in on_disk.items() if path not in known or known[path][1] != seen}
    return [*(known.keys() - on_disk.keys() - passed), *sorted(changed - passed)]


def _known_files(db: Connection, device: str) -> dict[str, Known]:
    prefix = os.fsencode(device and f"{device}/")
    sql = "SELECT path, id, signature, offset, crc FROM files WHERE path BETWEEN ? AND ?"
    return {os.fsdecode(row[0]): row[1:] for row in db.execute(sql, (prefix, prefix + b"\xff" * 2))}


def _insert(db: Connection, file_id: int | None, event: Event, line: str, renames: Renames) -> None:
    session, target, note = renames.names_in(event)
    if rename := rename_in(event):
        db.execute("DELETE FROM renames WHERE file IS NULL AND old = ? AND new = ?", (rename.old, rename.new))
        db.execute("INSERT INTO renames VALUES (?, ?, ?, ?)", (rename.id, rename.old, rename.new, file_id))
    row = db.execute(
        "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (file_id, event.id, timestamp(event.ts) or 0, event.agent, session, event.action, target, note, line),
    ).lastrowid
    db.executemany(
        "INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?, ?)",
        [
            (note, change.key, change.count, row, position, item_of(change))
            for position, change in enumerate(event.changes)
        ],
    )


def _read_renames(db: Connection) -> Renames:
    return Renames(Rename(*row) for row in db.execute("SELECT DISTINCT id, old, new FROM renames"))


def _refile(db: Connection, before: Renames) -> None:
    """If the renames have changed, put each event that they touch under its present name."""
    renames = _read_renames(db)
    were, are = ({(each.id, each.old, each.new) for each in which.all} for which in (before, renames))
    folders = {folder for _, *moved in were ^ are for folder in moved}
    touched: dict[int, tuple[str, str]] = {}
    for folder in {*folders, *map(before.folder, folders)}:
        sql = "SELECT row, note, line FROM events WHERE session = ?1 OR instr(note, ?2) = 1 OR instr(target, ?2) = 1"
        rows = db.execute(sql, (name_of(folder) if is_session(folder) else None, f"{folder}/"))
        touched.update((row, (note, line)) for row, note, line in rows)
    for row, (was, line) in touched.items():
        session, target, note = renames.names_in(parse_event(line))
        db.execute("UPDATE events SET session = ?, target = ?, note = ? WHERE row = ?", (session, target, note, row))
        if note != was:
            db.execute("UPDATE entries SET note = ? WHERE note = ? AND event = ?", (note, was, row))
            db.execute("DELETE FROM settled WHERE note IN (?, ?)", (note, was))
    if touched:
        _count_accesses(db)


def _count_accesses(db: Connection) -> None:
    db.execute("DELETE FROM accesses")
    totals = f"SELECT target, max(time), count(DISTINCT id) FROM events WHERE {_IS_ACCESS} GROUP BY target"
    db.execute(f"INSERT INTO accesses {totals}")


def item_of(change: Change) -> str | None:
    """The block id in the text that a change adds."""
    if not change.entry or "^" not in change.entry.text:
        return None
    lines = change.entry.text.split("\n")
    at_an_end = next((found for line in reversed(lines) if (found := split_block_id(line)[1])), None)
    return at_an_end or split_own(change.entry.text.lstrip("\n"))[1] or None


def _forget(db: Connection, file_id: int) -> None:
    db.execute("DELETE FROM settled WHERE note IN (SELECT note FROM events WHERE file = ?)", (file_id,))
    db.execute("DELETE FROM entries WHERE event IN (SELECT row FROM events WHERE file = ?)", (file_id,))
    db.execute("DELETE FROM events WHERE file = ?", (file_id,))
    db.execute("DELETE FROM renames WHERE file = ?", (file_id,))
    db.execute("DELETE FROM files WHERE id = ?", (file_id,))
