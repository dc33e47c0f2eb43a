"""`undo`: a new event that reverses an old one. Nothing leaves the journals, so an undo can be undone."""

from __future__ import annotations

import os
from collections.abc import Iterator

from memvault.core.markdown.blocks import HEADING, ITEM, PROPERTY, PROSE
from memvault.core.merge.change_summaries import MARKS, describe
from memvault.core.merge.keys import Entry
from memvault.core.merge.placement import rearrange
from memvault.core.merge.rev import ARCHIVED
from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.store.events import FOUND, HAND_EDIT, Event
from memvault.core.store.workspace import Workspace
from memvault.core.text.names import signature
from memvault.core.text.tokens import one_line, plural
from memvault.core.writing.batches import confirm
from memvault.core.writing.rules import SHARED_SECTIONS
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError, Refused
from memvault.features.history.line_changes import EDIT_PREFIX, RESOLVE, Swap, SwapReader, identity, public_id
from memvault.features.history.timeline import pending_events, unjournaled_drafts
from memvault.records import Result, Step

UNDO = "undo"
_NAMING_PROPERTIES = ("session", "project", "date", "aliases")


class Undone(Result):
    id: str  # The new event.
    undone: str
    path: str
    restored: list[str] = []  # Items that are back, or back as they were.
    removed: list[str] = []


def undo(ws: Workspace, event_id: str, dropped_only: bool) -> Undone:
    event = _find_event(ws, event_id.strip().removeprefix("^").removeprefix("log-"))
    if event.spliced() and ws.layout.is_managed(event.note):
        return _undo_repair(ws, event)
    if not event.changes or not ws.layout.is_managed(event.note) or event.action == "erase":
        raise _not_undoable(event, "changed no line that `undo` can change back", "")
    with Transaction(ws) as tx:
        draft = tx.draft(event.note)
        swaps = _reversible(event, SwapReader(ws).swaps(event))
        if not swaps and not dropped_only:
            return _undo_move(tx, draft, event)
        swaps = _chosen(ws, draft, event, swaps, dropped_only)
        steps = [_step(draft, swap) for swap in swaps]
        if sum(swap.block.kind in (ITEM, PROSE) for swap in swaps) > 1:
            confirm(ws, steps)
        restored = {swap.old.key: swap.old.entry for swap in swaps if swap.old}
        rearrange(draft.note, draft.state.keyed, {s.new.key for s in swaps if s.new}, _in_order(ws, draft, restored))
        items = [swap for swap in swaps if swap.block.kind == ITEM]
        said = (
            f"{steps[0].action}d {steps[0].detail}" if len(steps) == 1 else f"{plural(len(steps), 'line')} changed back"
        )
        target = items[0].block.item.id if len(items) == 1 else draft.name
        archived = draft.state.archived
        # What settled a claim without reopening its session is taken back in the same way.
        in_passing = bool(draft.session) and not event.logged and event.action not in FOUND
        undone = _commit(tx, draft, event, target, said, logged=not in_passing, archived=in_passing and archived)
    kept_whole = f"{draft.name.rpartition('/')[0]}/{layout.ADOPTED}"
    if event.action == "adopt" and os.path.isdir(ws.locate(kept_whole)):
        ws.warn(f"The long prose and code in {kept_whole}/ stay. Delete a note there if it is not wanted.")
    back, gone = ([s.block.item.id for s in items if bool(s.old) == wanted] for wanted in (True, False))
    return undone.replace(restored=back, removed=gone)


def _undo_repair(ws: Workspace, event: Event) -> Undone:
    """Put back the lines that were taken for garbled. A version of an item goes beside the other, for `resolve`."""
    with Transaction(ws) as tx:
        draft = tx.draft(event.note)
        keyed = draft.state.keyed
        present = {(block.place, block.text) for block in keyed.values()}
        swaps = [s for s in SwapReader(ws).swaps(event) if (s.block.place, s.block.text) not in present]
        if not swaps:
            raise _already_undone(event)
        if len(swaps) > 1:
            confirm(ws, [_step(draft, swap) for swap in swaps])
        properties = {identity(swap.block) for swap in swaps if swap.block.kind == PROPERTY}
        replaced = {key for key, block in keyed.items() if block.kind == PROPERTY and identity(block) in properties}
        rearrange(draft.note, keyed, replaced, {str(n): swap.old.entry for n, swap in enumerate(swaps) if swap.old})
        undone = _commit(tx, draft, event, draft.name, f"{plural(len(swaps), 'line')} put back")
    return undone.replace(restored=[swap.block.item.id for swap in swaps if swap.block.kind == ITEM])


def _commit(tx: Transaction, draft: Draft, event: Event, target: str, said: str, **how: bool) -> Undone:
    """`how` is for `Transaction.record`."""
    summary = ", ".join(filter(None, (f"{MARKS[UNDO]} {event.action}", said)))
    made = tx.record(draft, UNDO, target, summary, always=True, data={"undone": public_id(event)}, **how)
    tx.commit()
    assert made is not None
    return Undone(made.id, public_id(event), draft.path)


def _found_events(ws: Workspace) -> Iterator[Event]:
    """What reconciles have found, and then what the next will find."""
    for action in FOUND:
        yield from ws.journal.of_action(action)
    for draft in unjournaled_drafts(ws, 0, []):
        yield from pending_events(ws, draft)


def _find_event(ws: Workspace, event_id: str) -> Event:
    if event_id.startswith(EDIT_PREFIX):
        for event in _found_events(ws):
            if public_id(event) == event_id:
                return event
    elif journaled := ws.journal.event(event_id):
        return journaled
    lead = f"That is an item; `memvault why {event_id}` lists its events. " if ws.journal.knows_item(event_id) else ""
    raise MemvaultError(
        "no_event",
        f"No journal on this device has an event {event_id!r}.",
        f"{lead}`memvault changes` gives the ids. A change whose journal has not arrived is undone where it was made.",
    )


def _reversible(event: Event, swaps: list[Swap]) -> list[Swap]:
    """Leave out what the first write of a note puts around its item."""
    added = [swap.block for swap in swaps if not swap.old]
    if any(block.kind == PROPERTY and identity(block) == "session" for block in added):
        raise _not_undoable(event, "began the session", f"`memvault close {event.session}` ends it.")
    return [
        swap
        for swap in swaps
        if swap.old
        or not (
            identity(swap.block) in _NAMING_PROPERTIES or (swap.block.kind == HEADING and event.action != HAND_EDIT)
        )
    ]


def _undo_move(tx: Transaction, draft: Draft, event: Event) -> Undone:
    move = next((change for change in event.changes if change.key == ARCHIVED), None)
    if move is None:
        raise _not_undoable(event, "changed no line whose text this device holds, or only repeated another event", "")
    if draft.state.archived != bool(move.count % 2):
        raise _already_undone(event)
    return _commit(tx, draft, event, draft.name, "", logged=False, archived=not draft.state.archived)


def _chosen(ws: Workspace, draft: Draft, event: Event, swaps: list[Swap], dropped_only: bool) -> list[Swap]:
    """The swaps to reverse. Raises if one has been built on since, or is not this agent's to reverse."""
    keyed = draft.state.keyed
    present = {identity(block) for block in keyed.values()} - {""}
    dropped = [swap for swap in swaps if swap.dropped and identity(swap.block) not in present]
    if dropped_only:
        if not dropped:
            raise _not_undoable(event, "dropped no item that is still missing", "")
        return dropped
    standing = [s for s in swaps if (s.old and s.old.key not in keyed) or (s.new and s.new.key in keyed)]
    for swap in swaps:
        # An item that is in the note in neither of these versions was edited again.
        in_place = any(version and version.key in keyed for version in (swap.old, swap.new))
        moved_on = identity(swap.block) in present and event.action != RESOLVE
        if not in_place and (moved_on or (swap.old and swap.new)):
            raise _changed_since(event, swap, bool(dropped))
    if not standing:
        raise _already_undone(event)
    barred = next((swap for swap in standing if not _allowed(ws, event, swap)), None)
    if barred and dropped and event.action == HAND_EDIT:
        ws.warn("Only the dropped items are put back. The rest of the edit is a person's, and needs --authorized.")
        return dropped
    if barred:
        raise Refused(
            "red_line",
            f"Undoing this would take out what {signature(event.agent, event.person) or 'a person'} wrote "
            f"({_shown(barred)}), and {signature(ws.agent, ws.person)} may not.",
            'If the user asked for it, pass their words with --authorized "...". Or correct it with --supersedes.',
        )
    return standing


def _allowed(ws: Workspace, event: Event, swap: Swap) -> bool:
    """The red line. Putting something back, a tick and a property are open to all."""
    block = swap.block
    if ws.authorized or not swap.new or swap.only_ticks or block.kind in (PROPERTY, HEADING):
        return True
    if block.kind == ITEM and ws.is_self(block.item.author, block.item.person):
        return True
    # Reversing a direct rewording gives an item its author's words back.
    return ws.is_self(event.agent, event.person) or bool(
        swap.old and (event.action == HAND_EDIT or block.section in SHARED_SECTIONS)
    )


def _in_order(ws: Workspace, draft: Draft, entries: dict[str, Entry]) -> dict[str, Entry]:
    """In the order in which they were first written, so that each finds the line that it followed."""
    return {key: entries[key] for key in ws.journal.about(draft.name).counts if key in entries}


def _shown(swap: Swap) -> str:
    block = swap.old.block if swap.old else swap.block
    return describe("", block.item).lstrip() if block.kind == ITEM else one_line(block.text, 200)


def _step(draft: Draft, swap: Swap) -> Step:
    return Step("restore" if swap.old else "remove", draft.path, _shown(swap))


def _not_undoable(event: Event, reason: str, hint: str) -> MemvaultError:
    message = f"The event {public_id(event)} ({event.action}) {reason}."
    return MemvaultError("not_undoable", message, hint or "`memvault changes` shows what each event did.")


def _already_undone(event: Event) -> MemvaultError:
    return MemvaultError(
        "already_undone",
        f"What the event {public_id(event)} ({event.action}) did has been reversed already.",
        f"`memvault history {event.session or event.note}` shows by whom.",
    )


def _changed_since(event: Event, swap: Swap, any_dropped: bool) -> Refused:
    item_id = swap.block.item.id if swap.block.kind == ITEM else ""
    look = f"memvault why {item_id}" if item_id else f"memvault history {event.session or event.note}"
    return Refused(
        "changed_since",
        f"{item_id or identity(swap.block)} has changed since the event {public_id(event)}, so nothing was undone.",
        f"Undo the later change first; `{look}` lists it.{' Or add --dropped, to put back only that.' * any_dropped}",
    )
