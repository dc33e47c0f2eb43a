"""Every question that can be put to the journals. Events come oldest first, and each once."""

from __future__ import annotations

import time

from memvault.core.merge.changelog import change_line
from memvault.core.merge.journaled import Journaled, Write, Written
from memvault.core.store.cache import AMONG
from memvault.core.store.events import (
    ACCESS,
    CAUGHT_UP,
    FOUND,
    HAND_EDIT,
    PURGE,
    RECEIVED,
    REPAIR,
    SEEN,
    Event,
    next_event_id,
    parse_event,
)
from memvault.core.store.journal_files import JournalFiles
from memvault.core.store.journal_tables import JournalTables, item_of
from memvault.core.store.renames import RENAME, UNRECORDED, Renames, rename_in
from memvault.core.text.dates import timestamp
from memvault.core.text.names import nfc, spellings
from memvault.core.text.ndjson import json_line
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence
    from typing import Any

AFTER_EVERY_ID = "~"

# Of the latest hand edits, those that took out an item with an id, put no other version in its place,
# and have not been reversed. This runs on every write, so the rest are never parsed.
_DROPPING_EDITS = """row IN (
    SELECT edit.row
    FROM (SELECT row, note FROM events WHERE action = ? AND time >= ? ORDER BY time DESC LIMIT 1000) AS edit
    CROSS JOIN entries AS gone ON gone.note = edit.note AND gone.event = edit.row AND gone.count % 2 = 0
    CROSS JOIN entries AS was ON was.note = gone.note AND was.key = gone.key AND was.item IS NOT NULL
    WHERE NOT EXISTS (SELECT 1 FROM entries WHERE item = was.item AND event = edit.row)
    AND NOT EXISTS (SELECT 1 FROM entries WHERE note = gone.note AND key = gone.key AND count > gone.count))"""
# Given OR, SQLite would go through every event in the order of their ids.
_EITHER = "row IN (SELECT row FROM events WHERE {} UNION ALL SELECT row FROM events WHERE {})"
_ENTRIES = "entries JOIN events ON row = event"


class Bookmark(Record):
    """How far a reader has come. Ids sort by time, but another device's earlier event can arrive later."""

    event: str
    row: int = 2**62  # The last that had arrived on this device. By default, late arrivals are not looked for.


class Journal:
    def __init__(self, root: str, cache_folder: str, *, hurried: bool = False) -> None:
        self.files = JournalFiles(root)
        self._tables = JournalTables(self.files, cache_folder, hurried=hurried)
        self._query = self._tables.query
        self.cache = self._tables.cache
        self._scanned_renames: Renames | None = None

    def append(self, device: str, token: str, events: Sequence[Event]) -> None:
        self._tables.appended = device
        self.files.append(device, token, events)

    @property
    def has_tables(self) -> bool:
        """If not, most questions will first read every journal."""
        return self._tables.exist

    @property
    def behind(self) -> bool:
        """Whether some journals have been left for later. It is as if they had not arrived yet."""
        return self._tables.behind

    def look_again(self) -> None:
        """Make the next question check the files, which is otherwise done once, and leave none for later."""
        self._tables.hurried = False
        self.cache.fresh.clear()

    def _events(self, where: str, *parameters: object, limit: int = -1) -> list[Event]:
        sql = f"SELECT line, session, target, note FROM events WHERE {where} GROUP BY id ORDER BY id DESC LIMIT ?"
        return [_named_today(*row) for row in reversed(self._query(sql, *parameters, limit))]

    def _column(self, sql: str, *parameters: object) -> list[Any]:
        return [value for (value,) in self._query(sql, *parameters)]

    # By id and by action.

    def event(self, event_id: str) -> Event | None:
        return next(iter(self._events("id = ?", event_id)), None)

    def has_event(self, event_id: str) -> bool:
        return bool(self._query("SELECT 1 FROM events WHERE id = ? LIMIT 1", event_id))

    def latest_id(self) -> str:
        return self._column("SELECT max(id) FROM events WHERE id < 'f'")[0] or ""

    def latest_ids(self, limit: int) -> list[str]:
        """Latest first, without what only arrived here."""
        return self._column(
            "SELECT DISTINCT id FROM events WHERE action != ? ORDER BY id DESC LIMIT ?", RECEIVED, limit
        )

    def of_action(self, action: str, *, session: str = "", limit: int = -1) -> list[Event]:
        return self._events("action = ? AND ? IN ('', session)", action, session, limit=limit)

    def targets(self, action: str) -> dict[str, str]:
        """The target of each event of that action, by the event's id."""
        return dict(self._query("SELECT id, target FROM events WHERE action = ?", action))

    def last_time(self, action: str) -> float | None:
        return self._column("SELECT max(time) FROM events WHERE action = ?", action)[0] or None

    def has_purge(self) -> bool:
        """A search asks this, and must not wait for a new device's tables to be built."""
        if self._tables.exist:
            return bool(self._query("SELECT 1 FROM events WHERE action = ? LIMIT 1", PURGE))
        mark = f'"{PURGE}"'.encode()
        return any(event.action == PURGE for event in self.files.scan(lambda data: mark in data))

    def accesses(self) -> dict[str, tuple[float, int]]:
        """By a session's live path or an episode's path: the time of its latest access, and their number."""
        rows = self._query("SELECT * FROM accesses")
        return {path: (when, count) for target, when, count in rows for path in spellings(target)}

    def dropping_edits(self, since: float, limit: int) -> list[Event]:
        return self._events(_DROPPING_EDITS, HAND_EDIT, since, limit=limit)

    def latest_events(
        self, note: str = "", session: str = "", *, since: float = float("-inf"), before: str = AFTER_EVERY_ID,
        limit: int = -1,
    ) -> list[Event]:  # fmt: skip
        """Of the vault, of a note, or of a note and all else that was done in a session, such as its episodes."""
        either = _EITHER.format("note = ?", "session = ?")
        where = f"{either} AND +id < ?" if session else "note = ? AND +id < ?" if note else "id < ?"
        return self._events(f"{where} AND time >= ?", *filter(None, (note, session)), before, since, limit=limit)

    # Who did what, and what they have seen.

    def bookmark(self) -> Bookmark:
        """Where the journals stand now."""
        latest = self.latest_id()
        if self.behind:  # What is still to be taken in is no news.
            return Bookmark(next_event_id(time.time(), latest))
        return Bookmark(latest or "0", self._column("SELECT max(row) FROM events")[0] or 0)

    def notes_since(self, mark: str | None) -> tuple[str | None, list[str] | None]:
        """A mark for now, and the notes whose events have arrived since an earlier one. None if that is not known."""
        if not self._tables.exist:
            return None, None
        row, _, event_id = (mark or "0 ").partition(" ")
        now = self._query("SELECT row || ' ' || id FROM events ORDER BY row DESC LIMIT 1") or [("0 ",)]
        # Tables that were built anew number their rows anew.
        if not mark or (event_id and self._column("SELECT id FROM events WHERE row = ?", row) != [event_id]):
            return now[0][0], None
        return now[0][0], self._column("SELECT DISTINCT +note FROM events WHERE row > ? AND +note != ''", int(row))

    def writes_after(self, seen: Bookmark, *, notes: Collection[str] | None = None, limit: int = -1) -> list[Event]:
        """The latest events since the bookmark that belong to a note, or to one of those notes."""
        where = f"{_EITHER.format('id > ?', 'row > ?')} AND +note != ''"
        if notes is not None:
            where = f"(+id > ? OR +row > ?) AND note IN ({','.join('?' * len(notes))})"
        return self._events(where, seen.event, seen.row, *notes or (), limit=limit)

    def last_event_by(self, agent: str) -> str:
        return self._column("SELECT max(id) FROM events WHERE agent = ?", agent)[0] or ""

    def last_look(self, note: str, agent: str, before: str, person: str = "") -> str:
        """The id of the last event, below `before`, in which the agent wrote to the note or opened it."""
        theirs = f'"person":{json_line(person)}' if person else ""
        sql = "SELECT max(+id), max(time) FROM events WHERE note = ? AND agent = ? AND +id < ? AND instr(line, ?)"
        wrote, when = self._query(sql, note, agent, before, theirs)[0]
        # From the newest back to the last write, since a vault holds very many accesses.
        opened = self._column(
            "SELECT id FROM events WHERE action = ? AND time >= ? AND target = ? AND agent = ? AND +id < ? "
            "AND instr(line, ?) ORDER BY time DESC, id DESC LIMIT 1",
            ACCESS, when or 0, note, agent, before, theirs,
        )  # fmt: skip
        return str(max([wrote or "", *opened]))

    def sessions_used(self, agent: str, device: str, after: str) -> list[str]:
        """The sessions that the agent has lately worked in on that device, latest first."""
        where = "id > ? AND agent = ? AND session != '' AND action NOT IN (?, ?, 'archive')"
        events = self._events(where, after, agent, *FOUND, limit=50)
        return list(dict.fromkeys(event.session for event in reversed(events) if event.device in ("", device)))

    def write_counts(self, since: float) -> dict[str, int]:
        """How often each agent has written to a note. Hand edits have no agent."""
        sql = "SELECT agent, count(DISTINCT id) FROM events WHERE time >= ? AND note != '' AND action != ? GROUP BY 1"
        return dict(self._query(sql, since, RECEIVED))

    # Items.

    def knows_item(self, item_id: str) -> bool:
        return bool(self._query("SELECT 1 FROM entries WHERE item = ? LIMIT 1", item_id))

    def notes_holding(self, item_id: str) -> list[str]:
        """The live paths of the notes that hold the item, or once did, as far as the journals here know."""
        return self._column("SELECT DISTINCT note FROM entries WHERE item = ?", item_id)

    def of_item(self, item_id: str) -> list[Event]:
        """The events that wrote a version of the item."""
        return self._events("row IN (SELECT event FROM entries WHERE item = ?)", item_id)

    def item_times(self, note: str) -> dict[str, float]:
        """When each item's first version was written, or found by a reconcile if no command here wrote it."""
        versions = (
            "SELECT item, coalesce(min(CASE WHEN action NOT IN (?, ?) THEN time END), min(time)) AS time "
            f"FROM {_ENTRIES} WHERE entries.note = ? AND +item IS NOT NULL AND time GROUP BY key, count, item"
        )
        return dict(self._query(f"SELECT item, min(time) FROM ({versions}) GROUP BY item", *FOUND, note))

    def written_times(self, item_ids: Collection[str]) -> dict[str, float]:
        """When a command first wrote each of those items. A search asks this, so it builds no tables either."""
        if self._tables.exist:
            sql = f"SELECT min(time) FROM {_ENTRIES} WHERE item = ? AND +action NOT IN (?, ?) AND time"
            return {item: when for item in item_ids if (when := self._column(sql, item, *FOUND)[0])}
        import re

        times: dict[str, float] = {}
        mentions = re.compile(rf"\^(?:{'|'.join(map(re.escape, item_ids))})".encode())
        for event in self.files.scan(mentions.search) if item_ids else ():
            if event.action not in FOUND and (when := timestamp(event.ts)):
                for item in map(item_of, event.changes):
                    if item and item in item_ids:
                        times[item] = min(when, times.get(item, when))
        return times

    # Renamed folders.

    def renames(self) -> Renames:
        """Builds no tables, since a search asks this too."""
        if self._tables.exist:
            return self._tables.renames()
        if self._scanned_renames is None:
            mark = f'"{RENAME}"'.encode()
            self._scanned_renames = Renames(filter(None, map(rename_in, self.files.scan(lambda data: mark in data))))
        return self._scanned_renames

    def notice_rename(self, old: str, new: str) -> None:
        """It counts on this device from now on. The next transaction that loads a note journals it."""
        sql = "INSERT INTO renames SELECT printf('%s%09d', ?, max(rowid)), ?, ?, NULL FROM renames"
        self._tables.change_noticed(sql, UNRECORDED, nfc(old), nfc(new))

    def withdraw_renames(self) -> None:
        self._tables.change_noticed("DELETE FROM renames WHERE file IS NULL")

    def knows_folder(self, folder: str) -> bool:
        # "0" is the character after "/".
        return bool(self._query("SELECT 1 FROM events WHERE note > ? AND note < ? LIMIT 1", f"{folder}/", f"{folder}0"))

    # Notes.

    def span(self, note: str) -> tuple[str, str]:
        """The ids of the note's first and last events, or two empty ones."""
        first, last = self._query("SELECT min(+id), max(+id) FROM events WHERE note = ?", note)[0]
        return first or "", last or ""

    def notes(self) -> set[str]:
        return set(self._column("SELECT DISTINCT note FROM events"))

    def note_stamps(self, notes: Iterable[str]) -> dict[str, int]:
        """For each note, a value that changes whenever its events do."""
        names = list(notes)
        sql = "SELECT asked.key, stamp FROM json_each(?) AS asked CROSS JOIN stamps ON note = asked.value"
        stamps = dict(self._query(sql, json_line(list(map(nfc, names)))))
        return {note: stamps.get(n, 0) for n, note in enumerate(names)}

    def actions_behind(self, note: str, key: str, count: int) -> list[str]:
        """The actions of the events that gave the key that count."""
        sql = f"SELECT action FROM {_ENTRIES} WHERE entries.note = ? AND key = ? AND count = ?"
        return self._column(sql, note, key, count)

    def owners(self, note: str) -> dict[tuple[str, int], str]:
        """For each (key, count) that several events hold, the id of the one that made it.

        That is a command before a hand edit, a hand edit before an arrival, and then the earliest.
        """
        rows = self._query(
            f"SELECT key, count, substr(min(((action = ?) + 2 * (action = ?)) || id), 2) FROM {_ENTRIES} "
            "WHERE entries.note = ? GROUP BY key, count HAVING count(DISTINCT id) > 1",
            HAND_EDIT, RECEIVED, note,
        )  # fmt: skip
        return {(key, count): owner for key, count, owner in rows}

    def settled(self, notes: Iterable[str]) -> dict[str, str]:
        """The signature that each note had when it last agreed with these journals."""
        return dict(self._query(f"SELECT note, signature FROM settled WHERE note {AMONG}", json_line(list(notes))))

    def mark_settled(self, signatures: dict[str, str], seen: Bookmark) -> None:
        """Skips a note that has gained an event since the bookmark was taken, before it was reconciled."""
        sql = (
            "INSERT OR REPLACE INTO settled SELECT ?, ? "
            "WHERE NOT EXISTS (SELECT 1 FROM events WHERE note = ? AND row > ?)"
        )
        if signatures:
            rows = [(nfc(note), signature, nfc(note), seen.row) for note, signature in signatures.items()]
            self.cache.use(lambda db: db.executemany(sql, rows))

    def about(self, note: str) -> Journaled:
        rows = self._query(
            f"SELECT key, max(count), sum(count = 2 AND action != ?) FROM {_ENTRIES} WHERE entries.note = ? "
            "GROUP BY key ORDER BY min(id || printf('%06d', position))",
            HAND_EDIT,
            note,
        )
        parsed: dict[int, Event | None] = {}
        return Journaled(
            {key: count for key, count, _ in rows},
            lambda key: self._written(note, key, parsed),
            lambda: [_as_write(event) for event in self._events("note = ?", note)],
            has_a_clash=any(removers > 1 for _, _, removers in rows),
        )

    def _written(self, note: str, key: str, parsed: dict[int, Event | None]) -> Written:
        rows = self._query(
            "SELECT count, position, row FROM entries JOIN events ON row = event "
            "WHERE entries.note = ? AND key = ? ORDER BY count DESC, id",
            note,
            key,
        )
        written = Written(None)
        for count, position, row in rows:
            if row not in parsed:  # One event may hold thousands of keys, so its line is fetched only once.
                parsed[row] = next(map(parse_event, self._column("SELECT line FROM events WHERE row = ?", row)), None)
            if (event := parsed[row]) is None:
                continue
            written.entry = written.entry or event.changes[position].entry
            if count == rows[0][0] and not written.ts and event.action not in (*FOUND, REPAIR):
                written.ts = event.ts
                written.seen = seen if type(seen := event.data.get(SEEN)) is int else None
                written.change_line = _change_line(event)
        return written


def _named_today(line: str, session: str, target: str, note: str) -> Event:
    """Where only the Unicode form differs, the writer's is kept: it is the likelier to be the one on disk."""
    event = parse_event(line)
    if (nfc(event.session), nfc(event.target), nfc(event.note)) != (session, target, note):
        event.session, event.target, event.note = session, target, note
    return event


def _as_write(event: Event) -> Write:
    return Write(
        event.device,
        event.ts,
        _change_line(event),
        received=event.action == RECEIVED and any(change.entry for change in event.changes),
        counts=[(change.key, change.count) for change in event.changes],
        spliced=bool(event.spliced()),
        by_hand=event.action == HAND_EDIT,
        by_command=event.action not in (*FOUND, REPAIR) and bool(event.changes),
        caught_up=CAUGHT_UP in event.data,
    )


def _change_line(event: Event) -> str:
    return change_line(event.id, event.ts, event.agent, event.summary) if event.logged else ""
