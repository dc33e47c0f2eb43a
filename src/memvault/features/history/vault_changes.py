"""`changes`: who did what, across the vault. It writes nothing, yet sees what no write has reconciled."""

from __future__ import annotations

from datetime import date

from memvault.core.store.journal import AFTER_EVERY_ID
from memvault.core.store.workspace import Workspace
from memvault.core.text.dates import parse_since, timestamp
from memvault.errors import MemvaultError
from memvault.features.history.feed import events_in_feed
from memvault.features.history.item_history import named_note
from memvault.features.history.timeline import Happened, Timeline, scope_of, unjournaled_drafts
from memvault.records import Finding, Result

LIMIT = 100
FILTERED_LIMIT = 1000


class Changes(Result):
    events: list[Happened]  # Oldest first.
    more: bool  # Whether the limit left out earlier ones.
    findings: list[Finding]


def changes(ws: Workspace, since: str | float | date | None, session: str | None, limit: int | None) -> Changes:
    start = float("-inf") if since is None else parse_since(str(since), ws.time)
    if limit is None:
        limit = LIMIT if since is None and session is None else FILTERED_LIMIT
    if limit < 1:
        raise MemvaultError("usage", f"The limit is {limit}.", "Give a whole number, one or more.")
    chosen = None if session is None else named_note(ws, session)
    note, of_session = scope_of(chosen) if chosen else ("", "")
    timeline, before = Timeline(ws), AFTER_EVERY_ID
    # Events that repeat another's change are not told, so one page may not be enough.
    while len(timeline.events()) <= limit:
        page = ws.journal.latest_events(note, of_session, since=start, before=before, limit=limit + 1)
        if not page:
            break
        timeline.add_events(page)
        before = page[0].id
    findings: list[Finding] = []
    for draft in [chosen] if chosen else unjournaled_drafts(ws, limit + 1, findings):
        timeline.add_note(draft)
    told = timeline.event_ids()
    timeline.add_events(
        event
        for event in events_in_feed(ws)
        if event.id not in told
        and not ws.journal.has_event(event.id)
        and (not chosen or event.session == chosen.session != "")
    )
    events = [event for event in timeline.events() if (timestamp(event.ts) or 0) >= start]
    return Changes(events[-limit:], len(events) > limit, findings)
