"""`_changes.log`: the latest events as NDJSON.

Its lines are merged with the journals', never regenerated from them, so two devices that hold
different journals still come to one file.
"""

from __future__ import annotations

import json

from memvault.errors import MemvaultError
from memvault.store import layout
from memvault.store.events import RECEIVED, Event
from memvault.text.dates import timestamp, utc_iso
from memvault.text.digests import digest
from memvault.text.ndjson import json_line
from memvault.text.tokens import one_line
from memvault.views.pages import clear_copies, write_view
from memvault.writing.transaction import Transaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.store.workspace import Workspace

KEPT = 100
_ID_AT = slice(-18, -2)
_GIT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")


def _line(event: Event) -> str:
    fields = ("ts", "session", "action", "target", "agent", "summary")
    return json_line({**{name: getattr(event, name) for name in fields}, "event": event.id})


def _is_ours(line: str) -> bool:
    return (
        line.startswith('{"ts":"')
        and line[-28:-18] == ',"event":"'
        and line.endswith('"}')
        and line.count('{"ts":"') == 1
    )


def _read_lines(ws: Workspace, paths: list[str]) -> list[str]:
    texts = ((ws.read(path) or b"").decode("utf-8-sig", "replace").replace("\0", "") for path in paths)
    lines = (line.strip() for text in texts for line in text.replace("\r", "\n").split("\n"))
    return [line for line in dict.fromkeys(lines) if line and not line.startswith(_GIT_MARKERS)]


def write_changes_log(ws: Workspace, events: list[Event], copies: list[str]) -> None:
    lines = _read_lines(ws, [layout.CHANGES_LOG, *copies])
    foreign = [line for line in lines if not _is_ours(line)]
    events = [*events, *(_adopt(ws, foreign) if foreign else ())]
    merged = [*filter(_is_ours, lines), *(_line(event) for event in events if event.action != RECEIVED)]
    by_id = {line[_ID_AT]: line for line in sorted(merged)}
    write_view(ws, layout.CHANGES_LOG, "".join(f"{by_id[event]}\n" for event in sorted(by_id)[-KEPT:]))
    if copies:
        clear_copies(ws, copies)


def events_in_log(ws: Workspace) -> list[Event]:
    """Every line as an event, whoever wrote it."""
    try:
        return [_event(ws, line) for line in _read_lines(ws, [layout.CHANGES_LOG])]
    except MemvaultError as error:
        ws.warn(error.message)
        return []


def _event(ws: Workspace, line: str) -> Event:
    """A line that another tool appended gets the same id on every device, if it says when it was written."""
    fields = _fields(line)
    moment = timestamp(fields.get("ts") or fields.get("timestamp") or fields.get("time"))
    moment = ws.time if moment is None else moment
    event = Event(utc_iso(moment), fields.get("session", ""), fields.get("action") or "note", fields.get("target", ""))
    event.agent, event.summary = fields.get("agent", ""), one_line(fields.get("summary", "" if fields else line), 200)
    event.id = line[_ID_AT] if _is_ours(line) else f"{max(0, int(moment * 1000)):011x}{digest(line, 6)[:5]}"
    return event


def _adopt(ws: Workspace, lines: list[str]) -> list[Event]:
    """Journal the lines that another tool appended."""
    events = []
    with Transaction(ws) as tx:
        for line in lines:
            found = _event(ws, line)
            if known := ws.journal.events("id = ?", found.id):
                events += known
                continue
            event = tx.event(found.action, found.target, found.summary, session=found.session, data={"adopted": line})
            event.id, event.ts, event.agent, event.authorized = found.id, found.ts, found.agent, ""
            events.append(event)
        tx.commit()
    return events


def _fields(line: str) -> dict[str, str]:
    try:
        record = json.loads(line.removesuffix(","))
    except (ValueError, RecursionError):
        return {}
    pairs = record.items() if isinstance(record, dict) else ()
    return {name: value.encode(errors="replace").decode() for name, value in pairs if isinstance(value, str)}
