"""`_changes.log`: the latest events as NDJSON.

Its lines are merged with the journals', never regenerated from them, so two devices that hold
different journals still come to one file.
"""

from __future__ import annotations

import json

from memvault.errors import MemvaultError, Refused
from memvault.store import layout
from memvault.store.events import RECEIVED, Event
from memvault.text.dates import timestamp, utc_iso
from memvault.text.digests import digest
from memvault.text.ndjson import json_line
from memvault.text.tokens import one_line
from memvault.views.pages import clear_copies, write_view
from memvault.writing.policy import redact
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
    try:
        admitted = {line: _admitted(ws, line) for line in foreign}
    except Refused as error:  # Rewriting the log would drop those lines.
        ws.warn(f"{layout.CHANGES_LOG} is left as it is. {error.message}")
        return
    events = [*events, *(_adopt(ws, admitted) if admitted else ())]
    merged = [*filter(_is_ours, lines), *(_line(event) for event in events if event.action != RECEIVED)]
    by_id = {line[_ID_AT]: line for line in sorted(merged)}
    write_view(ws, layout.CHANGES_LOG, "".join(f"{by_id[event]}\n" for event in sorted(by_id)[-KEPT:]))
    if copies:
        clear_copies(ws, copies)


def events_in_log(ws: Workspace) -> list[Event]:
    """Every line as an event, whoever wrote it."""
    try:
        lines = _read_lines(ws, [layout.CHANGES_LOG])
        return [_event(ws, line, line if _is_ours(line) else _admitted(ws, line)) for line in lines]
    except MemvaultError as error:
        ws.warn(error.message)
        return []


def _admitted(ws: Workspace, line: str) -> str:
    """Another tool's line as the policy lets it be stored. Its writer is gone, so it is masked and never refused.

    Each value is judged alone, with JSON's escapes undone, and then the whole, as in `"password": "…"`.
    """
    fields = _fields(line)
    masked = {name: redact(ws, value) for name, value in fields.items()}
    return redact(ws, line if masked == fields else json_line(_record(line) | masked))


def _event(ws: Workspace, line: str, admitted: str) -> Event:
    """A line that another tool appended gets the same id on every device, if it says when it was written."""
    fields = _fields(admitted)
    moment = timestamp(fields.get("ts") or fields.get("timestamp") or fields.get("time"))
    moment = ws.time if moment is None else moment
    event = Event(utc_iso(moment), fields.get("session", ""), fields.get("action") or "note", fields.get("target", ""))
    event.agent = fields.get("agent", "")
    event.summary = one_line(fields.get("summary", "" if fields else admitted), 200)
    event.id = line[_ID_AT] if _is_ours(line) else f"{max(0, int(moment * 1000)):011x}{digest(line, 6)[:5]}"
    return event


def _adopt(ws: Workspace, lines: dict[str, str]) -> list[Event]:
    """Journal the lines that another tool appended, each as it was admitted."""
    events = []
    with Transaction(ws) as tx:
        for line, admitted in lines.items():
            if admitted != line:
                ws.warn(f"A line that another tool added to {layout.CHANGES_LOG} held what may not be stored: masked.")
            found = _event(ws, line, admitted)
            if known := ws.journal.events("id = ?", found.id):
                events += known
                continue
            data = {"adopted": admitted}
            event = tx.event(found.action, found.target, found.summary, session=found.session, data=data)
            event.id, event.ts, event.agent, event.authorized = found.id, found.ts, found.agent, ""
            events.append(event)
        tx.commit()
    return events


def _record(line: str) -> dict[str, object]:
    try:
        record = json.loads(line.removesuffix(","))
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def _fields(line: str) -> dict[str, str]:
    pairs = _record(line).items()
    return {name: value.encode(errors="replace").decode() for name, value in pairs if isinstance(value, str)}
