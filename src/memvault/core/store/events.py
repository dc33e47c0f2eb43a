"""An event: one line of a journal."""

from __future__ import annotations

from memvault.core.merge.journaled import Change
from memvault.core.merge.keys import Entry
from memvault.core.text.digests import random_hex
from memvault.core.text.ndjson import json_line, parse_json
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Actions that a reconcile records about changes that it found, not made.
HAND_EDIT = "hand-edit"
RECEIVED = "received"
FOUND = (HAND_EDIT, RECEIVED)
# In the data of what was received: it came by journal, and this device changed its own copy of the note to match.
CAUGHT_UP = "caught_up"
# Taking out the lines that a sync tool's text merge garbled. They have no count, so they are kept in the event's data.
REPAIR = "repair"
SPLICED = "spliced"
PURGE = "purge"
# Bringing the generated lines of a lasting memory in line with what stands. It has no agent.
MARKED = "mark"
# Reopening a session or recalling an episode. It changes no note.
ACCESS = "access"
# In the data of an event that archives a note: the sum of the note's counts at that moment.
SEEN = "seen"

_TEXT_FIELDS = ("ts", "session", "action", "target", "agent", "summary", "note", "device", "authorized", "person", "id")


class Event(Record):
    ts: str
    session: str  # Empty when the event belongs to no session.
    action: str
    target: str  # An item's id, or a path.
    agent: str = ""
    summary: str = ""
    note: str = ""  # The live path of the note that `changes` belong to.
    device: str = ""
    authorized: str = ""
    person: str = ""  # In a team vault, for whom the agent acted.
    id: str = ""
    logged: bool = False  # Whether the note's Change Log got a line for it.
    changes: list[Change] = []
    data: dict[str, Any] = {}  # Whatever else an action needs to keep.

    def spliced(self) -> list[Entry]:
        """The lines that a repair took out. One that is malformed is left out."""
        lines = self.data.get(SPLICED) if self.action == REPAIR else None
        packed = (line for line in lines if isinstance(line, list)) if isinstance(lines, list) else ()
        entries = (Entry(*line) for line in packed if len(line) == 3 and all(isinstance(part, str) for part in line))
        return [entry for entry in entries if entry.text.strip() and entry.fits_a_note]

    def to_line(self) -> str:
        record: dict[str, object] = {name: getattr(self, name) for name in _TEXT_FIELDS[:4]}
        record.update((name, value) for name in (*_TEXT_FIELDS[4:], "logged", "data") if (value := getattr(self, name)))
        if self.changes:
            record["entries"] = [_pack(change) for change in self.changes]
        return json_line(record)


def next_event_id(now: float, latest: str) -> str:
    """An id that sorts by time, and after `latest` whatever the clocks say: milliseconds, then noise."""
    floor = milliseconds_of(latest) + 1
    return f"{min(max(int(now * 1000), floor), 16**11 - 1):011x}{random_hex(5)}"


def milliseconds_of(event_id: str) -> int:
    """The time with which an id begins, or 0 if it is no id."""
    try:
        return int(event_id[:11], 16)
    except ValueError:
        return 0


def _pack(change: Change) -> list[object]:
    entry = change.entry
    return [change.key, change.count, *((entry.text, entry.place, entry.kind, entry.after) if entry else ())]


def _unpack(packed: object) -> Change:
    if not isinstance(packed, list) or len(packed) < 2 or not isinstance(packed[0], str):
        raise ValueError("an entry needs a key and a count")
    key, count, *rest = packed[:6]
    if key != "@" and (len(key) != 10 or key.strip("0123456789abcdef")):
        raise ValueError("an entry's key is not ten hex digits")
    if type(count) is not int or not 0 < count < 10**6:
        raise ValueError("an entry's count is out of range")
    if len(rest) < 4:
        return Change(key, count, None)
    if not all(isinstance(part, str) for part in rest) or not rest[0].strip():
        raise ValueError("an entry's text is not text")
    entry = Entry(*rest)
    # A later version may know more kinds and sections. Its count stands, and its text comes with the note.
    return Change(key, count, entry if entry.fits_a_note else None)


class TornLine(ValueError):
    """A line that is not JSON."""


def parse_record(line: bytes | str) -> dict[str, Any]:
    """A line's fields as they were written, known or not. Raises ValueError."""
    try:
        record = parse_json((line if isinstance(line, str) else line.decode()).lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise TornLine(str(error)) from None
    if not isinstance(record, dict):
        raise ValueError("not a JSON object")
    return record


def record_in(line: str) -> dict[str, Any]:
    """Empty if the line holds none."""
    try:
        return parse_record(line)
    except ValueError:
        return {}


def parse_event(line: bytes | str) -> Event:
    """Raises ValueError for a line that is torn or no event. Unknown fields are ignored."""
    record = parse_record(line)
    raw = line if isinstance(line, bytes) else line.encode()
    if b"\\ud" in raw or b"\\uD" in raw:
        import json

        try:
            json.dumps(record, ensure_ascii=False).encode()  # A lone surrogate fits in no note.
        except RecursionError:
            raise ValueError("nested too deeply") from None
    fields: list[Any] = [record.get(name) or "" for name in _TEXT_FIELDS]
    entries, data = record.get("entries", []), record.get("data", {})
    if not all(isinstance(field, str) for field in fields) or not (fields[0] and fields[2] and fields[-1]):
        raise ValueError("ts, action or id is missing, or a field is not text")
    if not isinstance(entries, list) or not isinstance(data, dict):
        raise ValueError("entries or data has the wrong type")
    fields += [bool(record.get("logged")), [_unpack(entry) for entry in entries], data]
    return Event(*fields)
