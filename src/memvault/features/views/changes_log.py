"""`_changes.log`: the latest events as NDJSON.

Its lines are merged with the journals', never regenerated from them, so two devices that hold
different journals still come to one file.
"""

from __future__ import annotations

from memvault.core.store import layout
from memvault.core.store.events import RECEIVED, Event
from memvault.core.text.ndjson import json_line
from memvault.core.writing.transaction import Transaction
from memvault.errors import Refused
from memvault.features.history.changes_log import (
    ID_AT,
    admitted_line,
    event_of_line,
    is_ours,
    read_lines,
)
from memvault.features.views.pages import clear_copies, write_view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace

KEPT = 100


def _line(event: Event) -> str:
    fields = ("ts", "session", "action", "target", "agent", "summary")
    return json_line({**{name: getattr(event, name) for name in fields}, "event": event.id})


def write_changes_log(ws: Workspace, events: list[Event], copies: list[str]) -> None:
    lines = read_lines(ws, [layout.CHANGES_LOG, *copies])
    foreign = [line for line in lines if not is_ours(line)]
    try:
        admitted = {line: admitted_line(ws, line) for line in foreign}
    except Refused as error:  # Rewriting the log would drop those lines.
        ws.warn(f"{layout.CHANGES_LOG} is left as it is. {error.message}")
        return
    events = [*events, *(_adopt(ws, admitted) if admitted else ())]
    merged = [*filter(is_ours, lines), *(_line(event) for event in events if event.action != RECEIVED)]
    by_id = {line[ID_AT]: line for line in sorted(merged)}
    write_view(ws, layout.CHANGES_LOG, "".join(f"{by_id[event]}\n" for event in sorted(by_id)[-KEPT:]))
    if copies:
        clear_copies(ws, copies)


def _adopt(ws: Workspace, lines: dict[str, str]) -> list[Event]:
    """Journal the lines that another tool appended, each as it was admitted."""
    events = []
    with Transaction(ws) as tx:
        for line, admitted in lines.items():
            if admitted != line:
                ws.warn(f"A line that another tool added to {layout.CHANGES_LOG} held what may not be stored: masked.")
            found = event_of_line(ws, line, admitted)
            if known := ws.journal.event(found.id):
                events.append(known)
                continue
            data = {"adopted": admitted}
            event = tx.event(found.action, found.target, found.summary, session=found.session, data=data)
            event.id, event.ts, event.agent, event.authorized = found.id, found.ts, found.agent, ""
            events.append(event)
        tx.commit()
    return events
