"""What others changed in a session since this agent last looked.

Each change is told from the item as it stands now, never from the text that was journaled: that
may since have been reworded, corrected or called a guess.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROSE
from memvault.core.markdown.items import parse_item
from memvault.core.merge.changelog import KEPT, logged_changes
from memvault.core.store.events import HAND_EDIT, RECEIVED, Event
from memvault.core.store.journal import Bookmark
from memvault.core.text.dates import age, timestamp
from memvault.core.text.tokens import one_line
from memvault.features.brief.renderer import Line, inert

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from memvault.core.markdown.items import Item
    from memvault.core.merge.changelog import Logged
    from memvault.core.merge.reconcile import Change
    from memvault.core.store.drafts import Draft
    from memvault.core.store.workspace import Workspace

_EVENTS_READ = 200
_WIDTH = 70  # The item itself is printed whole under its own heading.
_OF_THE_SESSION = {
    "open": "opened the session", "close": "closed the session", "archive": "archived the session",
    "restore": "restored the session",
}  # fmt: skip


def change_lines(ws: Workspace, draft: Draft, superseded: Container[str], fetch: str) -> list[Line]:
    """Oldest first, one line for each item. An agent that has never looked gets the latest few."""
    logged = logged_changes(draft.note)
    looked_here = _last_look(ws, draft)
    since = max([looked_here, *(line.event for line in logged if line.agent == ws.agent)])
    # Without an earlier look on this device, all of the note would count as received.
    events = ws.journal.writes_after(Bookmark(since), not_by=ws.agent, notes=[draft.name], limit=_EVENTS_READ)
    events = [event for event in events if looked_here or event.action != RECEIVED]
    known = {event.id for event in events}
    if looked_here and draft.state.received:
        events.append(Event(ws.ts, draft.session, RECEIVED, "", changes=draft.state.received))
    if draft.adopted and draft.state.by_hand:
        events.append(Event(ws.ts, draft.session, HAND_EDIT, "", changes=draft.state.by_hand))
    teller = _Teller(ws, draft, superseded, first_look=not since)
    # What a reconcile found goes first, so that the writer's own record of it has the last word.
    for event in sorted(events, key=lambda event: event.action not in (RECEIVED, HAND_EDIT)):
        teller.tell_event(event)
    for line in logged:
        if line.event > since and line.agent != ws.agent and line.event not in known:
            teller.tell_logged(line)
    told = sorted(teller.told.values(), key=lambda pair: pair[0])[0 if since else -KEPT :]
    return [line.replace(fetch=fetch, rank=-n) for n, (_, line) in enumerate(told)]


def _last_look(ws: Workspace, draft: Draft) -> str:
    """The id of this agent's last event in the session, before those of the running command."""
    before = min((event.id for event in ws.committed), default="g")
    return ws.journal.last_look(draft.name, ws.agent, before)


class _Teller:
    def __init__(self, ws: Workspace, draft: Draft, superseded: Container[str], *, first_look: bool) -> None:
        self.ws, self.draft, self.superseded, self.first_look = ws, draft, superseded, first_look
        self.told: dict[str, tuple[float, Line]] = {}  # By what changed: when, and the line.
        self.unseen: set[str] = set()  # Keys that came after the last look.
        self.journaled = ws.journal.about(draft.name)

    def tell_event(self, event: Event) -> None:
        who = event.agent or ("a hand edit" if event.action == HAND_EDIT else "")
        if event.action in _OF_THE_SESSION:
            self._say(f"{event.action} {who}", event.ts, who, _OF_THE_SESSION[event.action])
        gone = {item.id: (change, item) for change in event.changes if (item := self._removed(change))}
        for change in event.changes:
            block = self.draft.state.keyed.get(change.key) if change.count % 2 else None
            if block and block.kind == ITEM and block.section != "changelog":
                item = block.item
                if who or item.author != self.ws.agent:
                    verb = "ticked" if item.done else "edited" if item.id in gone else "added"
                    self._say_item(event.ts, who or item.author or "another device", verb, item)
            elif block and block.kind == PROSE:
                self._say(f"prose {block.section}", event.ts, who, f"typed under {inert(block.section or 'the top')}")
        for change, item in gone.values():
            # Nobody needs to unlearn what they never saw.
            if not (self.first_look or change.key in self.unseen or self.draft.note.blocks_with_id(item.id)):
                self._say_item(event.ts, who, "removed", item)
        self.unseen.update(change.key for change in event.changes if change.count % 2)

    def tell_logged(self, line: Logged) -> None:
        """A change whose journal has not arrived. Its summary gives only the start of the item's text."""
        label, _, start = line.summary.partition(": ")
        start = start.removeprefix("(hypothesis) ").removesuffix("…")
        mark, _, section = label.removeprefix("closed ").partition(" ")
        if label.startswith(("closed", "opened", "reopened")):
            action = "close" if label.startswith("closed") else "open"
            self._say(f"{action} {line.agent}", line.when, line.agent, _OF_THE_SESSION[action])
        verb = {"+": "added", "~": "edited", "✓": "ticked"}.get(mark)
        for item in self.draft.note.items() if verb and start else ():
            if verb and item.section == section and one_line(item.text).startswith(start):
                self._say_item(line.when, line.agent, verb, item)
                break

    def _removed(self, change: Change) -> Item | None:
        entry = None if change.count % 2 else self.journaled.find(change.key).entry
        if entry is None or entry.kind != ITEM:
            return None
        return parse_item(entry.text.lstrip("\n"), entry.place.partition("\n")[0])

    def _say_item(self, when: str, who: str, verb: str, item: Item) -> None:
        if item.id in self.superseded or not item.text:
            return
        if item.hypothesis:
            self._say(item.id, when, who, f"{verb} a hypothesis", tail=f" ^{item.id}")
        else:
            verb = "corrected an item" if item.supersedes and verb == "added" else verb
            what = f"{verb} ({inert(item.section, 30)}): "
            self._say(item.id, when, who, what, one_line(item.text, _WIDTH), f" ^{item.id}")

    def _say(self, subject: str, when: str, who: str, what: str, text: str = "", tail: str = "") -> None:
        moment = timestamp(when) or self.ws.time
        lead = f"{inert(who or 'another device', 40)}, {age(self.ws.time - moment)}, {what}"
        self.told.pop(subject, None)
        self.told[subject] = (moment, Line("changes", text, lead, tail))
