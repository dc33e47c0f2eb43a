"""The third turn's reminder to update, and what other agents have changed since the last one."""

from __future__ import annotations

from itertools import islice

from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.store.journal import Bookmark
from memvault.features.brief.changes import reminder_lines
from memvault.features.brief.lines import Line
from memvault.features.knowledge.knowledge import knowledge_of
from memvault.features.knowledge.projects import user_notes
from memvault.features.sync.sync import reconcile_unless_busy
from memvault.frontends.hooks.chat_project import find_project
from memvault.frontends.hooks.chats import Chat, claimed_by_another, current_session, has_company, mark_beginning
from memvault.frontends.hooks.instructions import nudge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.frontends.hooks.call import HookCall

_EVENTS_READ = 60
_NOTES_READ = 6


def reminder(call: HookCall, ws: Workspace, chat: Chat) -> tuple[str, list[Line]]:
    """The reminder itself, and the lines for the changes."""
    text, session = "", ""
    lines: list[Line] = []

    def remind() -> None:
        nonlocal text, session
        session = current_session(ws, chat)
        text = nudge(ws, chat, session, "" if session else find_project(call, ws, chat))

    def tell() -> None:
        lines.extend(_changes(ws, chat, session))
        mark_beginning(ws, chat)

    call.attempt(remind, 0.4)
    if session:
        call.attempt(lambda: reconcile_unless_busy(ws, layout.session_note(session)), 0.3)
    call.attempt(tell, 0.4)
    return text, lines


def _changes(ws: Workspace, chat: Chat, session: str) -> list[Line]:
    # With no start hook behind it, a chat's changes count from this agent's own last event.
    seen = (
        Bookmark(chat.told_id, chat.told_row) if chat.told_id else Bookmark(ws.journal.last_event_by(ws.agent) or "g")
    )
    events = ws.journal.writes_after(seen, limit=_EVENTS_READ)
    written = dict.fromkeys(event.note for event in reversed(events))
    paths = [p for p in written if ws.layout.is_managed(p) and not ws.settings.is_private(p)]
    own = layout.session_note(session)
    drafts = (Draft(ws, path) for path in sorted(paths, key=lambda path: path != own))
    wanted = list(islice((draft for draft in drafts if draft.name == own or _concerns(ws, draft, chat)), _NOTES_READ))
    known = knowledge_of(ws, [draft.name for draft in wanted])
    # What this agent wrote may be another chat's work, except in a session that this chat alone is known to write to.
    chat.shares = bool(chat.session) and claimed_by_another(chat, session)
    mine, company = own if chat.session and not chat.shares else "", has_company(chat)
    own_too = {draft.name: company and draft.name != mine for draft in wanted}
    return [line for draft in wanted for line in reminder_lines(ws, known, draft, seen, own_too=own_too[draft.name])]


def _concerns(ws: Workspace, draft: Draft, chat: Chat) -> bool:
    """Work in another project is no news here. A session with no project is its own."""
    if draft.kind == "user":
        return draft.name in user_notes(ws)
    if draft.traits.belongs_to == "project":
        return layout.owner_of(draft.name) == chat.project
    return draft.kind == "session" and (draft.note.get("project") or draft.session) == (chat.project or draft.session)
