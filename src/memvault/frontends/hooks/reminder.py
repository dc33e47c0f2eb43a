"""The third turn's reminder to update, and what other agents have changed since the last one."""

from __future__ import annotations

from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.store.events import HAND_EDIT, RECEIVED
from memvault.core.store.journal import Bookmark
from memvault.core.text.tokens import plural
from memvault.features.brief.note_lines import item_line
from memvault.features.brief.renderer import Line, fit, inert
from memvault.features.sync.sync import reconcile_unless_busy
from memvault.frontends.hooks.chats import Chat, current_session, mark_beginning
from memvault.frontends.launcher import command_line, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.events import Event
    from memvault.core.store.workspace import Workspace
    from memvault.frontends.hooks.call import HookCall

_BUDGET = 350
_EVENTS_READ = 60
_NOTES_READ = 6


def reminder(call: HookCall, ws: Workspace, chat: Chat) -> str:
    lines: list[str] = []
    session = ""

    def remind() -> None:
        nonlocal session
        if session := current_session(ws, chat):
            add = command_line(ws.root, ws.agent, f'add {word(session)} facts "WHAT THE USER SAID" --tag U')
            lines.append(f"memvault: update session {word(session)} with new facts, decisions and todos: {add}")
        else:
            from memvault.frontends.hooks.start import find_project, open_command

            opening = open_command(ws, chat, find_project(call, ws, chat))
            lines.append(f"memvault: if this chat holds anything worth keeping, open a session to update: {opening}")

    def tell() -> None:
        lines.extend(_changes(ws, chat, session))
        mark_beginning(ws, chat)

    call.attempt(remind, 0.6)
    if session:
        call.attempt(lambda: reconcile_unless_busy(ws, layout.session_note(session)), 0.5)
    call.attempt(tell, 0.9)
    return "\n".join(lines)


def _changes(ws: Workspace, chat: Chat, session: str) -> list[str]:
    # With no start hook behind it, a chat's changes count from this agent's own last event.
    seen = (
        Bookmark(chat.told_id, chat.told_row) if chat.told_id else Bookmark(ws.journal.last_event_by(ws.agent) or "g")
    )
    events = ws.journal.writes_after(seen, not_by=ws.agent, limit=_EVENTS_READ)
    by_note: dict[str, list[Event]] = {}
    for event in reversed(events):
        if ws.layout.kind_of(event.note) in layout.MANAGED_KINDS and not ws.settings.is_private(event.note):
            by_note.setdefault(event.note, []).append(event)
    own = layout.session_note(session)
    lines: list[Line] = []
    for path in sorted(by_note, key=lambda path: path != own)[:_NOTES_READ]:
        draft = Draft(ws, path)
        if path == own or _concerns(draft, chat):
            lines += _note_lines(ws, draft, by_note[path])
    again = f"memvault brief {word(session)}" if session else "memvault brief"
    return [fit(ws, "# Since you last looked", lines, _BUDGET, again).text] if lines else []


def _concerns(draft: Draft, chat: Chat) -> bool:
    """Work in another repository's project is no news here."""
    if draft.kind == "user" or not chat.project:
        return True
    if draft.kind in ("project", "log"):
        return layout.owner_of(draft.name) == chat.project
    return draft.kind == "session" and draft.note.get("project") in (chat.project, draft.session, None)


def _note_lines(ws: Workspace, draft: Draft, events: list[Event]) -> list[Line]:
    """Each item is told as it stands now, with its tag: the journaled text may since have been corrected."""

    where = "user memory" if draft.kind == "user" else f"{draft.kind} {layout.owner_of(draft.name)}"
    corrected = {item.supersedes for item in draft.note.items()} | set(ws.catalog.superseded())
    lines: dict[str, Line] = {}
    others: dict[str, int] = {}
    for event in events:
        blocks = (draft.state.keyed.get(change.key) for change in event.changes if change.count % 2)
        items = [block.item for block in blocks if block and block.kind == "item" and block.section != "changelog"]
        who = inert(event.agent or ("a hand edit" if event.action == HAND_EDIT else "another device"), 40)
        for item in items:
            if item.id not in corrected and not (event.action == RECEIVED and item.author == ws.agent):
                line = item_line(item, "changes", where, rank=len(lines))
                lead = line.lead.replace("[ ]", "[x]") if item.done else line.lead
                lines.setdefault(item.id, line.replace(lead=f"{who}, {inert(item.section, 30)}: {lead}"))
        if not items and event.action != RECEIVED:
            others[f"{who}: {inert(event.action, 20)}"] = others.get(f"{who}: {inert(event.action, 20)}", 0) + 1
    rest = (Line("changes", where, f"{what} ({plural(count, 'time')}) in ", rank=99) for what, count in others.items())
    return [*lines.values(), *rest]
