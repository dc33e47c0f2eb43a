"""The journals: append-only files with one writer each, read through an index in the cache."""

from __future__ import annotations

import os
from zlib import crc32

from memvault.core.markdown.items import split_block_id
from memvault.core.merge.changelog import change_line
from memvault.core.merge.reconcile import Journaled, Written
from memvault.core.store import files, layout
from memvault.core.store.cache import Cache, begin
from memvault.core.store.events import ACCESS, HAND_EDIT, RECEIVED, SEEN, Event, parse_event
from memvault.core.text.dates import timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from sqlite3 import Connection
    from typing import Any

# A full file is never touched again, so a sync tool carries at most this much for one write.
SEGMENT_BYTES = 512 * 1024
# Ends each line of an append but the last, so that a reader can tell when a crash has cut one short.
_MORE = b',"more":true}'

_IS_ACCESS = f"action IN ('{ACCESS}', 'restore')"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, path BLOB UNIQUE, signature TEXT, offset INTEGER, crc INTEGER);
CREATE TABLE IF NOT EXISTS events (
    row INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER, id TEXT, time REAL,
    agent TEXT, session TEXT, action TEXT, target TEXT, note TEXT, line TEXT);
CREATE INDEX IF NOT EXISTS events_by_id ON events (id);
CREATE INDEX IF NOT EXISTS events_by_note ON events (note);
CREATE INDEX IF NOT EXISTS events_by_action ON events (action, time);
CREATE TABLE IF NOT EXISTS entries (
    note TEXT, key TEXT, count INTEGER, event INTEGER, position INTEGER, item TEXT,
    PRIMARY KEY (note, key, count, event)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS entries_by_item ON entries (item) WHERE item IS NOT NULL;
CREATE TABLE IF NOT EXISTS settled (note TEXT PRIMARY KEY, signature TEXT) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS unsettle AFTER INSERT ON events
    BEGIN DELETE FROM settled WHERE note = new.note; END;
CREATE TABLE IF NOT EXISTS accesses (target TEXT PRIMARY KEY, time REAL, count INTEGER) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS count_access AFTER INSERT ON events
    WHEN new.{_IS_ACCESS} AND NOT EXISTS (SELECT 1 FROM events WHERE id = new.id AND row < new.row)
    BEGIN INSERT INTO accesses VALUES (new.target, new.time, 1)
        ON CONFLICT (target) DO UPDATE SET time = max(time, new.time), count = count + 1; END
"""


class Journal:
    def __init__(self, root: str, cache_folder: str) -> None:
        self._folder = os.path.join(root, layout.JOURNALS)
        self.cache = Cache(os.path.join(cache_folder, "journal.sqlite"), _SCHEMA, 3)
        self.unreadable: dict[str, str] = {}  # Files that were skipped, and why.
        self._appended = ""  # The device whose folder is all that this process has changed since it looked.

    def append(self, device: str, token: str, events: Sequence[Event]) -> None:
        """Add events to this device's journal and sync them to disk. The caller holds the lock."""
        folder = os.path.join(self._folder, device)
        numbers = (name.removeprefix(f"{token}-").removesuffix(".ndjson") for name in files.list_names(folder))
        number = max((int(n) for n in numbers if n.isascii() and n.isdigit()), default=1)
        path = os.path.join(folder, f"{token}-{number:04}.ndjson")
        if not _takes_more(path):
            path = os.path.join(folder, f"{token}-{number + 1:04}.ndjson")
        *first, last = (event.to_line().encode() for event in events)
        self._appended = device
        files.append_lines(path, b"\n".join([*(line[:-1] + _MORE for line in first), last, b""]))

    def look_again(self) -> None:
        """Make the next query check the files, which is otherwise done once."""
        self.cache.fresh.clear()

    def query(self, sql: str, *parameters: object) -> list[Any]:
        """Rows from the up-to-date index. A conflict copy of a journal repeats its events there."""

        def work(db: Connection) -> list[Any]:
            if self._appended or not self.cache.fresh:
                self._refresh(db, self._appended if self.cache.fresh else "")
                self.cache.fresh.add("journals")
                self._appended = ""
            return db.execute(sql, parameters).fetchall()

        return self.cache.use(work)

    def events(self, where: str = "1", *parameters: object, limit: int = -1) -> list[Event]:
        """The latest `limit` events that meet an SQL condition on the `events` table, oldest first."""
        rows = self.query(
            f"SELECT line FROM events WHERE {where} GROUP BY id ORDER BY id DESC LIMIT ?", *parameters, limit
        )
        return [parse_event(line) for (line,) in reversed(rows)]

    def latest_id(self) -> str:
        return self.query("SELECT max(id) FROM events WHERE id < 'f'")[0][0] or ""

    def knows_item(self, item_id: str) -> bool:
        return bool(self.query("SELECT 1 FROM entries WHERE item = ? LIMIT 1", item_id))

    def notes_holding(self, item_id: str) -> list[str]:
        """The live paths of the notes that hold the item, or once did, as far as the journals here know."""
        return [note for (note,) in self.query("SELECT DISTINCT note FROM entries WHERE item = ?", item_id)]

    def item_times(self, note: str) -> dict[str, float]:
        """When each item's first version was written, or found by a reconcile if no command here wrote it."""
        versions = (
            "SELECT item, coalesce(min(CASE WHEN action NOT IN (?, ?) THEN time END), min(time)) AS time "
            "FROM entries JOIN events ON row = event WHERE entries.note = ? AND +item IS NOT NULL AND time "
            "GROUP BY key, count, item"
        )
        return dict(self.query(f"SELECT item, min(time) FROM ({versions}) GROUP BY item", HAND_EDIT, RECEIVED, note))

    def note_stamps(self, notes: Iterable[str]) -> dict[str, str]:
        """For each note, a value that changes whenever its events do. A rewritten journal gets new rows."""
        sql = "SELECT count(*), max(row), (SELECT id FROM events WHERE note = ? ORDER BY row DESC) FROM events "
        return {note: "{}-{}-{}".format(*self.query(f"{sql} WHERE note = ?", note, note)[0]) for note in notes}

    def has_purge(self) -> bool:
        """A search asks only this, and a look through the bytes is far cheaper than a first index."""
        if self.cache.fresh or os.path.exists(self.cache.path):
            return bool(self.query("SELECT 1 FROM events WHERE action = 'purge' LIMIT 1"))
        try:
            return any(b'"action":"purge"' in (files.read_bytes(f"{self._folder}/{p}") or b"") for p in self.files())
        except PermissionError:
            return True  # The index passes over such a file, and answers for the rest.

    def accesses(self) -> dict[str, tuple[float, int]]:
        """By a session's live path or an episode's path: the time of its latest access, and their number."""
        return {target: (time, count) for target, time, count in self.query("SELECT * FROM accesses")}

    def settled(self) -> dict[str, str]:
        """The signature that each note had when it last agreed with these journals."""
        return dict(self.query("SELECT note, signature FROM settled"))

    def mark_settled(self, signatures: dict[str, str], last_row: int) -> None:
        """Skips a note that has gained an event since `last_row` was read, before it was reconciled."""
        sql = (
            "INSERT OR REPLACE INTO settled SELECT ?, ? "
            "WHERE NOT EXISTS (SELECT 1 FROM events WHERE note = ? AND row > ?)"
        )
        if signatures:
            rows = [(note, signature, note, last_row) for note, signature in signatures.items()]
            self.cache.use(lambda db: db.executemany(sql, rows))

    def last_row(self) -> int:
        return self.query("SELECT max(row) FROM events")[0][0] or 0

    def about(self, note: str) -> Journaled:
        rows = self.query(
            "SELECT key, max(count) FROM entries JOIN events ON row = event WHERE entries.note = ? "
            "GROUP BY key ORDER BY min(id || printf('%06d', position))",
            note,
        )
        parsed: dict[str, Event] = {}
        return Journaled(dict(rows), lambda key: self._written(note, key, parsed))

    def _written(self, note: str, key: str, parsed: dict[str, Event]) -> Written:
        rows = self.query(
            "SELECT count, position, line FROM entries JOIN events ON row = event "
            "WHERE entries.note = ? AND key = ? ORDER BY count DESC, id",
            note,
            key,
        )
        written = Written(None)
        for count, position, line in rows:
            event = parsed.get(line) or parsed.setdefault(line, parse_event(line))
            written.entry = written.entry or event.changes[position].entry
            if count == rows[0][0] and not written.ts and event.action not in (HAND_EDIT, RECEIVED):
                written.ts = event.ts
                written.seen = seen if type(seen := event.data.get(SEEN)) is int else None
                written.change_line = (
                    change_line(event.id, event.ts, event.agent, event.summary) if event.logged else ""
                )
        return written

    def files(self, only: str = "") -> dict[str, str]:
        """The signature of every journal file and conflict copy of one, by `device/name`."""
        found = {}
        for device in [only] if only else self._devices():
            try:
                with os.scandir(f"{self._folder}/{device}") as entries:
                    for entry in entries:
                        if _is_journal(entry.name) and entry.is_file(follow_symlinks=False):
                            try:
                                found[f"{device}/{entry.name}"] = files.signature(entry.stat())
                            except FileNotFoundError:
                                continue  # A sync tool is swapping it.
            except (FileNotFoundError, NotADirectoryError):
                continue
            except PermissionError as error:
                self.unreadable[f"{layout.JOURNALS}/{device}"] = str(error.strerror)
        return found

    def _devices(self) -> list[str]:
        if os.path.islink(self._folder) or not os.path.isdir(self._folder):
            return []
        with os.scandir(self._folder) as entries:
            return [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]

    def _refresh(self, db: Connection, device: str) -> None:
        """Index what has changed in one device's folder, or in all of them if none is named."""
        version = db.execute("PRAGMA data_version").fetchone()
        on_disk, known = self.files(device), _known_files(db, device)
        if on_disk == {path: row[1] for path, row in known.items()}:
            return
        begin(db)
        if db.execute("PRAGMA data_version").fetchone() != version:  # Another process has indexed newer files.
            on_disk, known = self.files(device), _known_files(db, device)
        forgotten = known.keys() - on_disk.keys()
        for path in forgotten:
            _forget(db, known[path][0])
        for path, signature in sorted(on_disk.items()):
            changed = path not in known or known[path][1] != signature
            if changed and self._ingest(db, path, signature, known.get(path)):
                forgotten.add(path)
        if forgotten:
            db.execute("DELETE FROM accesses")
            totals = f"SELECT target, max(time), count(DISTINCT id) FROM events WHERE {_IS_ACCESS} GROUP BY target"
            db.execute(f"INSERT INTO accesses {totals}")

    def _ingest(self, db: Connection, path: str, signature: str, known: tuple[int, str, int, int] | None) -> bool:
        """Index what is new in a file. Returns whether it had been rolled back or rewritten."""
        file_id, _, offset, crc = known or (None, "", 0, 0)
        try:
            data = files.read_bytes(os.path.join(self._folder, path))
        except PermissionError as error:
            # To the merge it is a journal that has not arrived yet.
            data, self.unreadable[f"{layout.JOURNALS}/{path}"] = None, str(error.strerror)
        if data is None:
            return False
        rewritten = len(data) < offset or crc32(memoryview(data)[:offset]) != crc
        if file_id and rewritten:
            _forget(db, file_id)
            offset = crc = 0
        lines, end = _finished_lines(data, offset)
        file_id = db.execute(
            "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)",
            (file_id, os.fsencode(path), signature, end, crc32(data[offset:end], crc)),
        ).lastrowid
        for line, event in lines:
            _index(db, file_id, event, line.decode())
        return rewritten


def _known_files(db: Connection, device: str) -> dict[str, tuple[int, str, int, int]]:
    prefix = os.fsencode(device and f"{device}/")
    rows = db.execute("SELECT path, id, signature, offset, crc FROM files")
    return {os.fsdecode(row[0]): row[1:] for row in rows if row[0].startswith(prefix)}


def _takes_more(path: str) -> bool:
    """Nothing may follow an append that was cut short, or its first lines would pass for a whole change."""
    try:
        with open(path, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - 32))
            tail = file.read()
    except FileNotFoundError:
        return True
    except PermissionError:
        return False
    return not size or (size < SEGMENT_BYTES and tail.endswith(b"\n") and not tail.rstrip().endswith(_MORE))


def _finished_lines(data: bytes, start: int) -> tuple[list[tuple[bytes, Event]], int]:
    """The events from `start` to the end of the last whole append, and that end. The rest may be on its way."""
    lines: list[tuple[bytes, Event]] = []
    finished, end, at = 0, start, start
    for line in data[start:].split(b"\n"):
        at += len(line) + 1
        if event := _try_parse(line):
            lines.append((line, event))
            if not line.rstrip().endswith(_MORE):
                finished, end = len(lines), min(at, len(data))
    return lines[:finished], end


def _is_journal(name: str) -> bool:
    return ".ndjson" in name and name[0] not in ".~" and not name.endswith((".tmp", ".partial", ".orig"))


def _try_parse(line: bytes) -> Event | None:
    try:
        return parse_event(line) if line else None
    except ValueError:
        return None


def _index(db: Connection, file_id: int | None, event: Event, line: str) -> None:
    row = db.execute(
        "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            file_id,
            event.id,
            timestamp(event.ts) or 0,
            event.agent,
            event.session,
            event.action,
            event.target,
            event.note,
            line,
        ),
    ).lastrowid
    db.executemany(
        "INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?, ?)",
        [
            (event.note, change.key, change.count, row, position, _item_id(change.entry.text) if change.entry else None)
            for position, change in enumerate(event.changes)
        ],
    )


def _item_id(text: str) -> str | None:
    return next((found for line in text.split("\n")[::-1] if (found := split_block_id(line)[1])), None)


def _forget(db: Connection, file_id: int) -> None:
    db.execute("DELETE FROM settled WHERE note IN (SELECT note FROM events WHERE file = ?)", (file_id,))
    db.execute("DELETE FROM entries WHERE event IN (SELECT row FROM events WHERE file = ?)", (file_id,))
    db.execute("DELETE FROM events WHERE file = ?", (file_id,))
    db.execute("DELETE FROM files WHERE id = ?", (file_id,))
