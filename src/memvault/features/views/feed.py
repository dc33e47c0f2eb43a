"""The feed, `_changes.log`: the latest events as NDJSON.

Its lines are merged with the journals', never regenerated from them, so two devices that hold
different journals still come to one file.
"""

from __future__ import annotations

from memvault.core.store import layout
from memvault.core.store.events import RECEIVED, Event
from memvault.core.writing.transaction import Transaction
from memvault.errors import Refused
from memvault.features.history.feed import ID_AT, admitted_line, event_of_line, feed_line, is_ours, read_lines
from memvault.features.views.pages import clear_copies, write_view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace

KEPT = 100


def missing_from_feed(ws: Workspace) -> list[Event]:
    """Those of the latest events that it has no whole line for."""
    shown = {line[ID_AT] for line in read_lines(ws, [layout.CHANGES_LOG]) if is_ours(line)}
    missing = (event_id for event_id in ws.journal.latest_ids(KEPT) if event_id not in shown)
    return list(filter(None, map(ws.journal.event, missing)))


def write_feed(ws: Workspace, events: list[Event], copies: list[str]) -> None:
    lines = read_lines(ws, [layout.CHANGES_LOG, *copies])
    foreign = [line for line in lines if not is_ours(line)]
    try:
        admitted = {line: admitted_line(ws, line) for line in foreign}
    except Refused as error:  # Rewriting the feed would drop those lines.
        ws.warn(f"{layout.CHANGES_LOG} is left as it is. {error.message}")
        return
    events = [*events, *(_adopt(ws, admitted) if admitted else ())]
    merged = [*filter(is_ours, lines), *(feed_line(event) for event in events if event.action != RECEIVED)]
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
            event.id, event.ts, event.agent = found.id, found.ts, found.agent
            event.person = event.authorized = ""
            events.append(event)
        tx.commit()
    return events
