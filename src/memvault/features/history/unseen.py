"""What others have done to a note since a reader last looked.

Each item is given once, as it stands now, and never as it was journaled: it may since have been
reworded, corrected or called a guess. One that was removed is given as it last stood, and one that
another has ended is named only by that other.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROSE
from memvault.core.markdown.items import Item
from memvault.core.merge.changelog import logged_changes
from memvault.core.store.drafts import Draft
from memvault.core.store.events import FOUND, RECEIVED, Event
from memvault.core.store.journal import AFTER_EVERY_ID, Bookmark
from memvault.core.store.workspace import Workspace
from memvault.features.history.timeline import Happened, Timeline, Touched, pending_events, touched_item
from memvault.features.knowledge.claims import Claim
from memvault.features.knowledge.knowledge import Knowledge, knowledge_of
from memvault.features.knowledge.standing import RETIRED, SUPERSEDED
from memvault.records import Record

_EVENTS_READ = 200


class Unseen(Record):
    event: Happened  # The latest that touched the line.
    agent: str  # Empty for a hand edit, and where nothing here says who it was.
    line: Touched | None  # An item or prose. None stands for the event itself, such as a session's closing.
    fallen: list[str] = []  # The ids of the items that this removed, struck through, superseded or retired.


def since_bookmark(ws: Workspace, draft: Draft, seen: Bookmark, *, own_too: bool = False) -> list[Unseen]:
    """Oldest first. A hand edit waits until it is journaled, since only then can a bookmark pass it.

    `own_too` keeps what this very agent wrote, which is news if it did so in another chat.
    """
    return _unseen(ws, draft, _events_after(ws, draft, seen), seen, own_too)


def since_last_look(ws: Workspace, draft: Draft) -> tuple[list[Unseen], bool]:
    """Since this agent last wrote to the note or opened it, and whether it ever has, on any device."""
    this_command = min((event.id for event in ws.committed), default=AFTER_EVERY_ID)
    here = ws.journal.last_look(draft.name, ws.agent, before=this_command, person=ws.person)
    # A Change Log line names no person, so in a team it may be another's agent of the same name.
    elsewhere = (line.event for line in logged_changes(draft.note) if line.agent == ws.agent and not ws.team)
    seen = Bookmark(max([here, *elsewhere]))
    events = [*_events_after(ws, draft, seen), *pending_events(ws, draft)]
    # Without an earlier look on this device, all of the note would count as received.
    events = [event for event in events if here or event.action != RECEIVED]
    return _unseen(ws, draft, events, seen, False), bool(seen.event)


def _events_after(ws: Workspace, draft: Draft, seen: Bookmark) -> list[Event]:
    """A change that this device found after the bookmark is new here, however long ago its journal says it was made."""
    events = ws.journal.writes_after(seen, notes=[draft.name], limit=_EVENTS_READ)
    found = [c for event in events if event.action in FOUND and event.device == ws.device for c in event.changes]
    owners = ws.journal.owners(draft.name) if found else {}
    earlier = {owners.get((change.key, change.count), "") for change in found} - {event.id for event in events}
    return [*events, *filter(None, map(ws.journal.event, sorted(earlier)[-_EVENTS_READ:]))]


def _unseen(ws: Workspace, draft: Draft, events: list[Event], seen: Bookmark, own_too: bool) -> list[Unseen]:
    timeline = Timeline(ws, (event for event in events if own_too or not ws.is_self(event.agent, event.person)))
    timeline.add_change_log(draft, after=seen.event)
    happened = timeline.events()
    items = {item.id: item for item in draft.note.items()} if happened else {}
    prose = {block.text for block in draft.note.of_kind(PROSE)}
    latest: dict[str, Unseen] = {}  # By what changed.
    added: set[str] = set()
    # An arrival goes first, so that the writer's own record of a change has the last word.
    for event in sorted(happened, key=lambda event: event.action != RECEIVED):
        changes: list[tuple[str, Touched | None]] = [] if event.action == RECEIVED else [(event.id, None)]
        for line in event.lines:
            if line.kind == PROSE and line.change == "added" and line.text in prose:
                changes.append((f"prose under {line.section}", line))
            elif line.kind == ITEM and line.change != "removed":
                if line.change == "added":
                    added.add(line.id)
                if line.id in items:
                    changes.append((line.id, touched_item(line.change, items[line.id])))
            # Nobody needs to unlearn what they never saw.
            elif line.kind == ITEM and seen.event and line.id not in items and line.id not in added:
                changes.append((line.id, line))
        for subject, touched in changes:
            latest.pop(subject, None)
            agent = _agent(event, touched)
            if own_too or not ws.is_self(agent, event.person or (touched.person if touched else None)):
                latest[subject] = Unseen(event, agent, touched)
    unseen = sorted(latest.values(), key=lambda each: each.event.ts)
    if not any(each.line and each.line.id for each in unseen):
        return unseen
    knowledge = knowledge_of(ws, [draft.name])
    return list(filter(None, (_with_standing(each, items, knowledge) for each in unseen)))


def _with_standing(unseen: Unseen, items: dict[str, Item], knowledge: Knowledge) -> Unseen | None:
    def has_ended(claim: Claim | None) -> bool:
        return claim is not None and knowledge.rulings.fall_of(claim) in (SUPERSEDED, RETIRED)

    if not (line := unseen.line) or not line.id:
        return unseen
    if line.id not in items:
        return unseen.replace(fallen=[line.id])
    claim = knowledge.claim_of(items[line.id])
    if claim.cancelled and line.change != "added":
        return unseen.replace(line=line.replace(change="retired"), fallen=[line.id])
    fallen = [item_id for item_id in claim.ruled_ids if has_ended(knowledge.get(item_id))]
    return None if has_ended(claim) else unseen.replace(fallen=fallen)


def _agent(event: Happened, line: Touched | None) -> str:
    """Of what arrived without its journal, a block id says who added an item, and not who changed it."""
    if event.action != RECEIVED:
        return event.agent
    return (line.author or "") if line and line.change == "added" else ""
