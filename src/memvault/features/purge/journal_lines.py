"""Cleaning a journal or `_changes.log`, line by line. A line with nothing to erase keeps its bytes."""

from __future__ import annotations

from memvault.core.markdown.blocks import FRONTMATTER, PROPERTY
from memvault.core.policy.purged import with_texts
from memvault.core.policy.structure import names_in
from memvault.core.store import layout
from memvault.core.store.events import PURGE, record_in
from memvault.core.store.renames import FROM, RENAME
from memvault.core.text.ndjson import json_line
from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from memvault.core.policy.purged import ErasedSession, Purges

# What ties an event to its note and its place in history.
_IDENTITY = ("ts", "id", "event", "action", "device", "agent", "session", "note")
# A target that is an item's id or the path of one of our notes. `context-update` can give any other.
_OWN_TARGET = pattern(r"[a-z0-9-]+-[0-9a-f]{6}|(?:context|memory|work memory|user memory)/.*\.md")


def said_in(ndjson: str) -> str:
    """Every string of the file, with JSON's escapes undone."""
    return "\n".join(string for line in ndjson.split("\n") for string in _strings(record_in(line) or line))


def clean_lines(purges: Purges, ndjson: str, is_journaled: Callable[[str], bool]) -> str:
    lines = []
    for line in ndjson.split("\n"):
        record = record_in(line)
        cleaned = _clean_record(purges, record, is_journaled) if record else None
        if not record:
            lines.append(purges.clean(line, derived=True))
        elif cleaned:
            lines.append(line if cleaned == record else json_line(cleaned))
        elif "more" not in record and lines and (before := record_in(lines[-1])) and before.pop("more", None):
            lines[-1] = json_line(before)  # It now ends its append, or it would pass for one that was cut short.
    return "\n".join(lines)


def clean_records(purges: Purges, ndjson: str) -> str:
    """The same for JSON of any other shape."""
    lines = []
    for line in ndjson.split("\n"):
        record = record_in(line)
        cleaned = _clean_value(purges, record) if record else purges.clean(line, derived=True)
        lines.append(cleaned if isinstance(cleaned, str) else line if cleaned == record else json_line(cleaned))
    return "\n".join(lines)


def names_kept(ndjson: str) -> set[str]:
    """The names that cleaning leaves in the file."""
    names: set[str] = set()
    for record in filter(None, map(record_in, ndjson.split("\n"))):
        names.update(str(record.get(name, "")) for name in ("device", "agent", "session", "note"))
        texts = (_as_frontmatter(each) if each.startswith("project:") else each for each in _strings(record))
        names.update(name for text in texts for name in names_in(text))
        names.update([target] if "/" in (target := str(record.get("target"))) else [])
        names.update([str(data.get(FROM, ""))] if isinstance(data := record.get("data"), dict) else [])
    return names


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)


def _clean_record(purges: Purges, record: dict[str, Any], is_journaled: Callable[[str], bool]) -> dict[str, Any] | None:
    for erased in purges.of_session(str(record.get("session"))):
        if "event" in record:  # A line of `_changes.log` goes with its event.
            if str(record["event"]) < erased.event and not is_journaled(str(record["event"])):
                return None
        elif kept := _without_session(record, erased):
            record = kept
        else:
            return None
    cleaned = dict(record)
    for name, value in record.items() if purges.erasers else ():
        if name == "entries" and isinstance(value, list):
            cleaned[name] = [_clean_entry(purges, entry) for entry in value]
        elif not _is_identity(record, name):
            cleaned[name] = _clean_value(purges, value)
    return cleaned


def _is_identity(record: dict[str, Any], name: str) -> bool:
    if name == "target":
        return bool(_OWN_TARGET.fullmatch(str(record[name])))
    return name in _IDENTITY or (name == "data" and record.get("action") in (PURGE, RENAME))


def _clean_entry(purges: Purges, entry: object) -> object:
    """The key stays. A reconcile that meets the new text under it retires that key, as the purge itself did."""
    match entry:
        case [key, count, str(text), str(place), *rest] if place == FRONTMATTER:
            return [key, count, purges.clean(_as_frontmatter(text))[4:-4], place, *rest]
        case [key, count, str(text), str(place), *rest]:
            return [key, count, purges.clean(text), purges.clean(place), *rest]
    return entry


def _as_frontmatter(line: str) -> str:
    return f"---\n{line}\n---"


def _clean_value(purges: Purges, value: object) -> object:
    return with_texts(value, lambda _, text: purges.clean(text, derived=True))


def _without_session(record: dict[str, Any], erased: ErasedSession) -> dict[str, Any] | None:
    """None if nothing of the event is left. A write that the purging device had not seen is kept."""
    notes = (layout.session_note(record["session"]), layout.shaping_note(record["session"]))
    if (record.get("note") or layout.live_path(str(record.get("target")))) not in notes:
        return record
    earlier = str(record.get("id")) < erased.event
    entries = record.get("entries")
    if not isinstance(entries, list) or not entries:
        return None if earlier else record

    def goes(entry: object) -> bool:
        match entry:
            case [str(key), _, _, _, kind, *_]:
                # A new session of the same name has some of the same properties.
                return key in erased.keys and (earlier or kind != PROPERTY)
            case [str(key), *_]:
                return earlier and key in erased.keys
        return False

    kept = [entry for entry in entries if not goes(entry)]
    return {**record, "entries": kept} if kept else None
