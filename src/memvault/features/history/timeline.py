"""What happened: each change once, from the best source that is here.

`changes`, `history`, `why`, the brief, the reminder and the dashboard's notices all render this.

The journals come first. What they lack is read from the note: its `rev` shows hand edits and what
arrived, its block ids name the authors, and its Change Log dates the latest five changes.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import CHANGE, HEADING, ITEM, PROPERTY, PROSE
from memvault.core.markdown.fields import ItemView, view_of
from memvault.core.markdown.items import Item
from memvault.core.merge.change_summaries import action_of, is_about, item_action_of
from memvault.core.merge.changelog import event_of, logged_changes
from memvault.core.merge.reading import Reading
from memvault.core.merge.rev import ARCHIVED
from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.store.events import FOUND, HAND_EDIT, RECEIVED, Event
from memvault.core.store.journal import AFTER_EVERY_ID
from memvault.core.store.kinds import MANAGED_KINDS
from memvault.core.text.dates import timestamp, utc_iso
from memvault.core.text.stand_ins import tally
from memvault.core.text.tokens import plural
from memvault.errors import MemvaultError
from memvault.features.history.line_changes import Swap, SwapReader, absent_ids, public_id, restoring_command
from memvault.records import Finding, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from memvault.core.markdown.note import Note
    from memvault.core.store.workspace import Workspace

_CHANGES = {"add": "added", "edit": "edited", "tick": "ticked", "remove": "removed"}


class Touched(ItemView, kw_only=True):
    """An item, property or line of prose that an event changed. Only an item has an id."""

    change: str  # added, removed, edited, ticked or cleared.
    kind: str
    was: str | None = None  # The text before an edit.


class Happened(Record):
    id: str  # What `undo` takes.
    ts: str
    session: str
    action: str
    target: str
    agent: str
    summary: str
    note: str
    device: str = ""
    authorized: str = ""
    person: str = ""
    lines: list[Touched] = []
    dropped: list[str] = []  # Agents' items that this direct edit took out, and that are still out.
    restore: str | None = None  # The command that puts them back.


def pending_events(ws: Workspace, draft: Draft) -> list[Event]:
    """What the next reconcile of the note will journal."""
    found = ((RECEIVED, draft.state.received), (HAND_EDIT, draft.state.by_hand)) if draft.adopted else ()
    return [
        Event(utc_iso(ws.time), draft.session, action, draft.name, note=draft.name, id=AFTER_EVERY_ID, changes=changes)
        for action, changes in found
        if changes
    ]


class Timeline:
    """Gathers events from any source, and gives them back oldest first."""

    def __init__(self, ws: Workspace, events: Iterable[Event] = ()) -> None:
        self._ws = ws
        self._reader = SwapReader(ws)
        self._entries: list[tuple[str, Happened]] = []  # Each after the id that orders it.
        self.add_events(events)

    def add_events(self, events: Iterable[Event]) -> None:
        for event in events:
            if (self._reader.own_changes(event) or not event.changes) and not _is_only_a_title(event):
                self._entries.append((event.id, self._happened(event)))

    def add_note(self, draft: Draft) -> None:
        """Add what only the note's files know. Call it after `add_events`."""
        self.add_events(pending_events(self._ws, draft))
        self.add_change_log(draft)

    def add_change_log(self, draft: Draft, after: str = "") -> None:
        """Add the changes whose journal has not arrived: those after an event, and those that explain an arrival."""
        arrivals = [each for _, each in self._entries if each.action == RECEIVED and each.note == draft.name]
        unknown = [line for line in logged_changes(draft.note) if not self._ws.journal.has_event(line.event)]
        for line in reversed(unknown):
            ts, action = utc_iso(timestamp(line.when) or 0), action_of(line.summary)
            logged = Happened(line.event, ts, draft.session, action, draft.name, line.agent, line.summary, draft.name)
            if _find_item(logged, draft, arrivals) or line.event > after:
                self._entries.append((line.event, logged))
        for arrival in arrivals if unknown else ():
            arrival.lines = [line for line in arrival.lines if line.kind != PROPERTY]
            _summarize(arrival)

    def event_ids(self) -> set[str]:
        return {event_id for event_id, _ in self._entries}

    def events(self) -> list[Happened]:
        ordered = (each for _, each in sorted(self._entries, key=lambda pair: pair[0]))
        return [each for each in ordered if each.summary or each.action not in FOUND]

    def _happened(self, event: Event) -> Happened:
        swaps = self._reader.swaps(event)
        happened = Happened(
            public_id(event), event.ts, event.session, event.action, event.target, event.agent, event.summary,
            event.note, event.device, event.authorized, event.person, [_touched(swap) for swap in swaps],
        )  # fmt: skip
        if event.action in FOUND and event.changes:
            _summarize(happened)
            happened.summary = happened.summary or _unspoken(event, self._reader)
        if event.action == HAND_EDIT and (ids := [item.id for swap in swaps if (item := swap.dropped)]):
            happened.dropped = absent_ids(self._ws, event.note, ids) or []
            happened.restore = restoring_command(event, swaps) if happened.dropped else None
        return happened


def _is_only_a_title(event: Event) -> bool:
    """The first write to a note that `init` made finds its title there, which nobody typed."""
    entry = event.changes[0].entry if event.action == HAND_EDIT and len(event.changes) == 1 else None
    return bool(entry and entry.kind == HEADING and entry.text.startswith("# "))


def _touched(swap: Swap) -> Touched:
    block, old = swap.block, swap.old.block if swap.old and swap.new else None
    change = "edited" if old else "added" if swap.new else "removed"
    if block.kind != ITEM:
        section = "" if block.kind == PROPERTY else block.section
        return Touched(change=change, kind=block.kind, section=section, text=block.text, was=old.text if old else None)
    item = block.item
    if swap.only_ticks:
        change = "ticked" if item.done else "cleared"
    return touched_item(change, item).replace(was=old.item.text if old and old.item.text != item.text else None)


def touched_item(change: str, item: Item) -> Touched:
    return Touched(change=change, kind=ITEM, **view_of(item))


def _summarize(happened: Happened) -> None:
    """Describe a change that no command here described."""
    counts = tally((line.change, "item" if line.kind == ITEM else "line") for line in happened.lines)
    happened.summary = ", ".join(f"{change} {plural(count, noun)}" for (change, noun), count in counts.items())
    content = [line for line in happened.lines if line.kind in (ITEM, PROSE)]
    authors = {line.author if line.change == "added" else None for line in content}
    if happened.action == RECEIVED:  # A block id says who added an item, and not who changed it.
        happened.agent = (authors.pop() or "") if len(authors) == 1 else ""


def _unspoken(event: Event, reader: SwapReader) -> str:
    """The summary of an event with no line to show."""
    changes = reader.own_changes(event)
    if moved := next((change for change in changes if change.key == ARCHIVED), None):
        return "moved to the archive" if moved.count % 2 else "came back from the archive"
    return f"removed {plural(len(changes), 'line')} that this device never saw" if event.action == HAND_EDIT else ""


def _find_item(logged: Happened, draft: Draft, arrivals: list[Happened]) -> bool:
    """Give a Change Log line the item that it names. Returns whether that was taken away from an arrival."""
    change = _CHANGES.get(item_action_of(logged.summary))
    if change is None:
        return False
    for arrival in arrivals:
        for line in arrival.lines:
            # An item that is new here was added by someone, whoever ticked it afterwards.
            fits = line.change == change or not {"added", "removed"} & {line.change, change}
            if fits and line.kind == ITEM and is_about(logged.summary, line.section, line.text):
                logged.target, logged.lines = line.id, [line]
                arrival.lines.remove(line)
                return True
    for item in draft.note.items() if change != "removed" else ():
        if is_about(logged.summary, item.section, item.text):
            logged.target, logged.lines = item.id, [touched_item(change, item)]
            break
    return False


def scope_of(draft: Draft) -> tuple[str, str]:
    """What `latest_events` takes for a note's events. A session's include its daily-log lines and its episodes."""
    return draft.name, draft.session if draft.kind == "session" else ""


def unjournaled_drafts(ws: Workspace, latest: int, findings: list[Finding]) -> list[Draft]:
    """The notes edited by hand since their last reconcile, and those of the `latest` that are ahead of the journals."""
    marks = ws.catalog.derive("news", ws.catalog.files(*MANAGED_KINDS), _signs)
    findings += ws.catalog.unreadable.values()
    paths = {path for path, (edited, _) in marks.items() if edited}
    if bare := [path for path, (edited, _) in marks.items() if edited is None]:
        written = ws.journal.notes()
        paths.update(path for path in bare if layout.live_path(path) in written)
    for logged, path in sorted(((logged, path) for path, (_, logged) in marks.items()), reverse=True)[:latest]:
        if not all(ws.journal.has_event(event_id) for event_id in logged.split()):
            paths.add(path)
    drafts = []
    for path in sorted(paths):
        try:
            drafts.append(Draft(ws, path))
        except MemvaultError as error:
            findings.append(error.finding(path))
    return drafts


def _signs(_: str, note: Note) -> tuple[bool | None, str]:
    """Whether the text differs from its `rev` (None without one), and the Change Log's event ids, latest first."""
    reading = Reading(note.render())
    logged = " ".join(sorted((event_of(block.text) for block in note.of_kind(CHANGE)), reverse=True))
    return bool(reading.by_hand or reading.merged) if reading.has_rev else None, logged
