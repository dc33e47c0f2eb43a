"""The third turn's reminder to update, and what other agents have changed since the last one."""

from __future__ import annotations

from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.store.journal import Bookmark
from memvault.features.brief.changes import reminder_lines
from memvault.features.brief.renderer import Line, fit
from memvault.features.sync.sync import reconcile_unless_busy
from memvault.frontends.hooks.chats import Chat, current_session, mark_beginning
from memvault.frontends.launcher import command_line, word

TYPE_CHECKING = False
if TYPE_CHECKING:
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
    written = dict.fromkeys(event.note for event in reversed(events))
    paths = [p for p in written if ws.layout.is_managed(p) and not ws.settings.is_private(p)]
    own = layout.session_note(session)
    lines: list[Line] = []
    for path in sorted(paths, key=lambda path: path != own)[:_NOTES_READ]:
        draft = Draft(ws, path)
        if path == own or _concerns(draft, chat):
            lines += reminder_lines(ws, draft, seen)
    again = f"memvault brief {word(session)}" if session else "memvault brief"
    return [fit(ws, "# Since you last looked", lines, _BUDGET, again).text] if lines else []


def _concerns(draft: Draft, chat: Chat) -> bool:
    """Work in another repository's project is no news here."""
    if draft.kind == "user" or not chat.project:
        return True
    if draft.traits.belongs_to == "project":
        return layout.owner_of(draft.name) == chat.project
    return draft.kind == "session" and draft.note.get("project") in (chat.project, draft.session, None)
