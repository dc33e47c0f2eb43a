"""`history` and `why`. Neither writes anything."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM
from memvault.core.markdown.fields import ItemView, view_of
from memvault.core.merge.keys import flagged_edits
from memvault.core.store.drafts import Draft
from memvault.core.store.events import RECEIVED
from memvault.core.store.workspace import Workspace
from memvault.errors import MemvaultError, did_you_mean
from memvault.features.history.timeline import Happened, Timeline, Touched, scope_of
from memvault.features.knowledge.knowledge import Knowledge, knowledge_of
from memvault.features.sessions.lookup import find_session, no_item, notes_holding
from memvault.records import Result

_CHAIN = 50


class History(Result):
    path: str
    events: list[Happened]


class Account(ItemView, kw_only=True):
    """An item as it stands, or as it last stood, and where it came from."""

    path: str
    state: str  # current, superseded, removed or conflict.
    standing: str | None  # None once it is removed.
    standing_note: str
    written: str | None  # When. None if neither a journal here nor the Change Log says.
    superseded_by: str | None


class Explained(Account, kw_only=True):
    replaced: list[Account]  # What it corrected, latest first.
    replaced_by: list[Account]  # What corrected it, earliest first.
    events: list[Happened]  # Of all of these.


def history(ws: Workspace, name: str, item_id: str | None) -> History:
    draft = named_note(ws, name)
    events = _all_events(ws, draft)
    if item_id is not None:
        item_id = item_id.removeprefix("^")
        known = {line.id for event in events for line in event.lines} | {item.id for item in draft.note.items()}
        if not item_id or item_id not in known:
            hint = f"{did_you_mean(item_id, known)}`memvault why {item_id}` looks in every note."
            raise MemvaultError("no_item", f"{draft.path} has never had an item {item_id!r}.", hint)
        events = _about(events, item_id)
    return History(draft.path, events)


def named_note(ws: Workspace, name: str) -> Draft:
    """A session by its name, or any managed note by its path, reconciled in memory."""
    if ws.layout.is_managed(name) and (draft := Draft(ws, name)).exists:
        return draft
    return find_session(ws, name)


def why(ws: Workspace, item_id: str) -> Explained:
    item_id = item_id.removeprefix("^")
    tracer = _Tracer(ws)
    account = tracer.account(item_id)
    if account is None:
        raise no_item(item_id)
    replaced, replaced_by = tracer.follow(account, "supersedes"), tracer.follow(account, "superseded_by")
    events = [event for link in (*reversed(replaced), account, *replaced_by) for event in tracer.events[link.id]]
    once = sorted({event.id: event for event in events}.values(), key=lambda event: event.ts)
    return Explained(**account.as_dict(), replaced=replaced, replaced_by=replaced_by, events=once)


def _all_events(ws: Workspace, draft: Draft) -> list[Happened]:
    timeline = Timeline(ws, ws.journal.latest_events(*scope_of(draft)))
    timeline.add_note(draft)
    return timeline.events()


def _about(events: list[Happened], item_id: str) -> list[Happened]:
    """The events that touched the item or corrected it, with only those lines."""
    narrowed = (e.replace(lines=[line for line in e.lines if item_id in (line.id, line.supersedes)]) for e in events)
    return [event for event in narrowed if event.lines or event.target == item_id]


class _Tracer:
    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._notes: dict[str, tuple[Draft, list[Happened], Knowledge]] = {}
        self.events: dict[str, list[Happened]] = {}

    def follow(self, start: Account, field: str) -> list[Account]:
        chain = [start]
        while len(chain) <= _CHAIN and (next_id := getattr(chain[-1], field)) and next_id not in self.events:
            if (account := self.account(next_id)) is None:
                break
            chain.append(account)
        return chain[1:]

    def account(self, item_id: str) -> Account | None:
        found = [account for note in notes_holding(self._ws, item_id) if (account := self._account_in(note, item_id))]
        return min(found, key=lambda account: account.state == "removed", default=None)

    def _account_in(self, note: str, item_id: str) -> Account | None:
        if note not in self._notes:
            draft = Draft(self._ws, note)
            self._notes[note] = draft, _all_events(self._ws, draft), knowledge_of(self._ws, [note])
        draft, all_events, knowledge = self._notes[note]
        events = _about(all_events, item_id)
        versions: list[Touched] = [line for e in events for line in e.lines if line.id == item_id and line.kind == ITEM]
        present = [block.item for block in draft.note.blocks_with_id(item_id)]
        if not (present or versions):
            return None
        self.events.setdefault(item_id, []).extend(events)
        last = present[0] if present else versions[-1]
        standing = knowledge.standing(knowledge.claim_of(present[0])) if present else None
        correction = standing.superseded_by if standing else None
        state = "conflict" if item_id in flagged_edits(draft.note) else "superseded" if correction else "current"
        # A reconcile knows when it found a line, not when it was written.
        writes = (event for event in events if event.agent and event.action not in (RECEIVED, "undo"))
        made = (event.ts for event in writes for line in event.lines if (line.id, line.change) == (item_id, "added"))
        return Account(
            path=draft.path,
            state=state if present else "removed",
            standing=standing.name if standing else None,
            standing_note=standing.note if standing else "",
            written=next(made, None),
            superseded_by=correction,
            **view_of(last),
        )
