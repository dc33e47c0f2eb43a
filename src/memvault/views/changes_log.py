"""`_changes.log`: the latest events as NDJSON.

Its lines are merged with the journals', never regenerated from them, so two devices that hold
different journals still come to one file.
"""

from __future__ import annotations

import json

from memvault.store import layout
from memvault.store.events import RECEIVED, Event
from memvault.text.dates import timestamp, utc_iso
from memvault.text.digests import digest
from memvault.text.ndjson import json_line
from memvault.views.pages import clear_copies, write_view
from memvault.writing.transaction import Transaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.store.workspace import Workspace

KEPT = 100
_ID_AT = slice(-18, -2)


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


def write_changes_log(ws: Workspace, events: list[Event], copies: list[str]) -> None:
    lines = [
        line.strip()
        for path in (layout.CHANGES_LOG, *copies)
        for line in (ws.read(path) or b"").decode("utf-8-sig", "replace").replace("\0", "").split("\n")
    ]
    foreign = [
        line
        for line in lines
        if line and not _is_ours(line) and not line.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||"))
    ]
    events = [*events, *(_adopt(ws, foreign) if foreign else ())]
    merged = [*filter(_is_ours, lines), *(_line(event) for event in events if event.action != RECEIVED)]
    by_id = {line[_ID_AT]: line for line in sorted(merged)}
    write_view(ws, layout.CHANGES_LOG, "".join(f"{by_id[event]}\n" for event in sorted(by_id)[-KEPT:]))
    if copies:
        clear_copies(ws, copies)


def _adopt(ws: Workspace, lines: list[str]) -> list[Event]:
    """Journal the lines that another tool appended. Each gets the same id on every device."""
    events = []
    with Transaction(ws) as tx:
        for line in dict.fromkeys(lines):
            fields = _fields(line)
            moment = timestamp(fields.get("ts") or fields.get("timestamp") or fields.get("time"))
            event_id = f"{max(0, int((ws.time if moment is None else moment) * 1000)):011x}{digest(line, 6)[:5]}"
            known = ws.journal.events("id = ?", event_id)
            event = known[0] if known else tx.event(
                fields.get("action") or "note", fields.get("target", ""), fields.get("summary", "" if fields else line),
                session=fields.get("session", ""), data={"adopted": line},
            )  # fmt: skip
            if not known:
                event.id, event.agent, event.authorized = event_id, fields.get("agent", ""), ""
                event.ts = event.ts if moment is None else utc_iso(moment)
            events.append(event)
        tx.commit()
    return events


def _fields(line: str) -> dict[str, str]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    pairs = record.items() if isinstance(record, dict) else ()
    return {name: value.encode(errors="replace").decode() for name, value in pairs if isinstance(value, str)}
