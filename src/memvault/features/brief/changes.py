"""What others changed, as lines: short ones for a session's brief, and whole items for a chat's reminder."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM
from memvault.core.merge.changelog import KEPT
from memvault.core.store import layout
from memvault.core.store.events import HAND_EDIT
from memvault.core.text.dates import age, timestamp
from memvault.core.text.names import signature
from memvault.core.text.stand_ins import tally
from memvault.core.text.tokens import one_line, plural
from memvault.features.brief.claim_lines import claim_line
from memvault.features.brief.lines import Line, inert
from memvault.features.history.unseen import Unseen, since_bookmark, since_last_look

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.drafts import Draft
    from memvault.core.store.journal import Bookmark
    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.knowledge import Knowledge

_WIDTH = 70  # The item itself is printed whole under its own heading.
_OF_THE_SESSION = {"open": "opened", "close": "closed", "archive": "archived", "restore": "restored"}


def change_lines(ws: Workspace, draft: Draft, fetch: str) -> list[Line]:
    """Oldest first. An agent that has never looked gets the latest few."""
    unseen, has_looked = since_last_look(ws, draft)
    lines = [line for each in unseen if (line := _short_line(ws, each))]
    once = list({repr(line): line for line in reversed(lines)}.values())[::-1]
    return [line.replace(fetch=fetch, rank=-n) for n, line in enumerate(once if has_looked else once[-KEPT:])]


def reminder_lines(ws: Workspace, known: Knowledge, draft: Draft, seen: Bookmark, *, own_too: bool) -> list[Line]:
    """Latest first. The chat has no brief beside these, so an item comes with its tag."""
    where = "user memory" if draft.kind == "user" else f"{draft.kind} {layout.owner_of(draft.name)}"
    unseen = since_bookmark(ws, draft, seen, own_too=own_too)[::-1]
    items = {block.item.id: block.item for block in draft.note.item_blocks()}
    lines: list[Line] = []
    for each in unseen:
        if not each.line or each.line.kind != ITEM:
            continue
        if (item := items.get(each.line.id)) and item.id not in each.fallen and not item.verdict:
            line = claim_line(known, known.claim_of(item), "changes", len(lines), where)
            lines.append(line.replace(lead=f"{_who(each)}, {inert(item.section, 30)}: {line.lead}"))
        elif removal := _short_line(ws, each):
            lines.append(removal.replace(rank=len(lines)))
    itemless = (each for each in unseen if not each.line and all(line.kind != ITEM for line in each.event.lines))
    counts = tally(f"{_who(each)}: {inert(each.event.action, 20)}" for each in itemless)
    return lines + [Line("changes", where, f"{what} ({plural(n, 'time')}) in ", rank=99) for what, n in counts.items()]


def _who(unseen: Unseen) -> str:
    return inert(signature(unseen.agent, unseen.event.person), 80) or (
        "a hand edit" if unseen.event.action == HAND_EDIT else "another device"
    )


def _short_line(ws: Workspace, unseen: Unseen) -> Line | None:
    line = unseen.line
    lead = f"{_who(unseen)}, {age(ws.time - (timestamp(unseen.event.ts) or ws.time))}, "
    if line is None:
        verb = _OF_THE_SESSION.get(unseen.event.action)
        return Line("changes", "", f"{lead}{verb} the session") if verb else None
    if line.kind != ITEM:
        return Line("changes", "", f"{lead}typed under {inert(line.section or 'the top')}")
    if not line.text:
        return None
    if line.hypothesis:
        return Line("changes", "", f"{lead}{line.change} a hypothesis", id=line.id)
    verb = "corrected an item" if line.supersedes in unseen.fallen and line.change == "added" else line.change
    return Line("changes", one_line(line.text, _WIDTH), f"{lead}{verb} ({inert(line.section, 30)}): ", id=line.id)
