"""The lines of the feed, `_changes.log`, to which other tools may append lines of their own."""

from __future__ import annotations

from memvault.core.policy.gate import redact
from memvault.core.store import layout
from memvault.core.store.events import Event, record_in
from memvault.core.store.workspace import Workspace
from memvault.core.text.dates import timestamp, utc_iso
from memvault.core.text.digests import digest
from memvault.core.text.ndjson import json_line
from memvault.core.text.tokens import one_line
from memvault.errors import MemvaultError

ID_AT = slice(-18, -2)

_GIT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")


def feed_line(event: Event) -> str:
    fields = ("ts", "session", "action", "target", "agent", "summary")
    return json_line({**{name: getattr(event, name) for name in fields}, "event": event.id})


def is_ours(line: str) -> bool:
    return (
        line.startswith('{"ts":"')
        and line[-28:-18] == ',"event":"'
        and line.endswith('"}')
        and line.count('{"ts":"') == 1
    )


def read_lines(ws: Workspace, paths: list[str]) -> list[str]:
    texts = ((ws.read(path) or b"").decode(errors="replace").lstrip("\ufeff").replace("\0", "") for path in paths)
    lines = (line.strip() for text in texts for line in text.replace("\r", "\n").split("\n"))
    return [line for line in dict.fromkeys(lines) if line and not line.startswith(_GIT_MARKERS)]


def events_in_feed(ws: Workspace) -> list[Event]:
    """Every line as an event, whoever wrote it."""
    try:
        lines = read_lines(ws, [layout.CHANGES_LOG])
        return [event_of_line(ws, line, line if is_ours(line) else admitted_line(ws, line)) for line in lines]
    except MemvaultError as error:
        ws.warn(error.message)
        return []


def admitted_line(ws: Workspace, line: str) -> str:
    """Another tool's line as the policy lets it be stored. Its writer is gone, so it is masked and never refused.

    Each value is judged alone, with JSON's escapes undone, and then the whole, as in `"password": "…"`.
    """
    fields = _fields(line)
    masked = {name: redact(ws, value) for name, value in fields.items()}
    return redact(ws, line if masked == fields else json_line(_record(line) | masked))


def event_of_line(ws: Workspace, line: str, admitted: str) -> Event:
    """A line that another tool appended gets the same id on every device, if it says when it was written."""
    fields = _fields(admitted)
    moment = timestamp(fields.get("ts") or fields.get("timestamp") or fields.get("time"))
    moment = ws.time if moment is None else moment
    event = Event(utc_iso(moment), fields.get("session", ""), fields.get("action") or "note", fields.get("target", ""))
    event.agent = fields.get("agent", "")
    event.summary = one_line(fields.get("summary", "" if fields else admitted), 200)
    event.id = line[ID_AT] if is_ours(line) else f"{max(0, int(moment * 1000)):011x}{digest(line, 6)[:5]}"
    return event


def _record(line: str) -> dict[str, object]:
    return record_in(line.removesuffix(","))


def _fields(line: str) -> dict[str, str]:
    pairs = _record(line).items()
    return {name: value.encode(errors="replace").decode() for name, value in pairs if isinstance(value, str)}
