"""What the hooks know of one chat between calls. It is bookkeeping, kept in the state folder, and holds no memory."""

from __future__ import annotations

import os
import time

from memvault.core.store import files
from memvault.core.store.state import writable_state_folder
from memvault.core.text.digests import digest
from memvault.core.text.ndjson import json_line, parse_json
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.knowledge import Knowledge
    from memvault.frontends.hooks.call import HookCall

KEPT_DAYS = 90
_OPEN_SECONDS = 12 * 3600


class Chat(Record):
    key: str
    project: str = ""
    folder: str = ""
    repository: str = ""  # Until one has a session, two repositories with one name give the same project.
    session: str = ""  # The one that the chat was last seen to write to.
    began: str = ""  # The latest event's id when the chat began, or "0". Empty until a hook has opened the vault.
    clock: float = 0.0  # When that was, by the clock that dates files.
    told_id: str = ""  # Other agents' changes have been passed on up to this event,
    told_row: int = 0  # and up to this row of the index, where an older event from another device lands last.
    shares: bool = False  # Whether another chat writes to it too.
    turns: int = 0
    needs_brief: bool = False
    offers: int = 0  # How often its dialogue has been offered for shelving.
    told: dict[str, str] = {}  # What is in its context: item ids, each with a mark. Never a text.
    briefed: float = 0.0  # When it last had a brief, by the vault's clock. 0: there is none in its context.
    cited: str = ""  # Checksums of the names of the files that its project's claims cite,
    cited_as_of: str = ""  # the state of the journals when they were listed,
    touched: str = ""  # and checksums of the paths whose claims it has been given.

    def forget(self) -> None:
        """Its context was cleared or compacted, so whatever it was told may be told again."""
        self.told, self.briefed, self.touched = {}, 0.0, ""


def _folder() -> str:
    return os.path.join(writable_state_folder(), "chats")


def chat_of(call: HookCall) -> Chat:
    return load_chat(digest(f"{call.host}\0{call.chat_id}", 16))


def load_chat(key: str) -> Chat:
    blank = Chat(key)
    try:
        kept = parse_json(files.read_bytes(os.path.join(_folder(), key)) or b"{}").items()
    except (ValueError, AttributeError):
        return blank
    fields = blank.fields()
    return blank.replace(**{name: value for name, value in kept if type(value) is type(fields.get(name, ()))})


def save_chat(call: HookCall, chat: Chat) -> None:
    if not (call.dry_run or call.off):
        os.makedirs(_folder(), mode=0o700, exist_ok=True)
        files.write_atomically(os.path.join(_folder(), chat.key), json_line(chat).encode(), durable=False)


def forget_old(folder: str | None = None) -> None:
    """Delete the chats, or the files of another such folder, that have not changed for KEPT_DAYS."""
    folder = folder or _folder()
    for name in files.list_names(folder):
        try:
            if os.lstat(path := os.path.join(folder, name)).st_mtime < time.time() - KEPT_DAYS * 86400:
                files.remove(path)
        except FileNotFoundError:
            continue  # Another hook got there first.


def current_session(ws: Workspace, chat: Chat) -> str:
    """The session named in the chat's tool calls, else the latest that this agent has used here since it began."""
    from memvault.errors import MemvaultError
    from memvault.features.sessions.lookup import find_session, project_of

    used = ws.journal.sessions_used(ws.agent, ws.device, chat.began) if chat.began else []
    for name in filter(None, (chat.session, *used)):
        try:
            draft = find_session(ws, name)
        except MemvaultError:
            continue
        if name == chat.session:
            return draft.session
        if (not chat.project or project_of(ws, draft) in (chat.project, name)) and not claimed_by_another(chat, name):
            return draft.session
    return ""


def recalled_project(ws: Workspace, chat: Chat) -> str:
    """The project of the session that the chat writes to, else of its folder."""
    from memvault.core.store.layout import archived_path, session_note

    live = session_note(chat.session)
    own = (ws.catalog.summaries_of([live]) or ws.catalog.summaries_of([archived_path(live)])) if chat.session else []
    return own[0].project if own else chat.project


def heard(ws: Workspace, known: Knowledge, chat: Chat) -> dict[str, str]:
    """What it has been told, and what it has written itself since its brief."""
    mine = (item for note in known.notes.values() if chat.session == note.session != "" for item in note.items)
    since = int(chat.briefed) if chat.briefed and not chat.shares else float("inf")
    return {
        **{item.id: "" for item in mine if ws.is_self(item.author, item.person) and (item.added or 0) >= since},
        **chat.told,
    }


def claimed_by_another(chat: Chat, session: str) -> bool:
    """Whether another chat, active since this one began, is known to work in the session."""
    return any(load_chat(key).session == session for key in _others(chat, since=chat.clock))


def has_company(chat: Chat) -> bool:
    """Whether another chat may be open on this machine. No hook says for sure that one has ended."""
    return any(_others(chat, since=chat.clock - _OPEN_SECONDS))


def _others(chat: Chat, since: float) -> Iterator[str]:
    folder = _folder()
    others = (key for key in files.list_names(folder) if key != chat.key and key[0] != ".")
    return (key for key in others if os.path.getmtime(os.path.join(folder, key)) > since)


def mark_beginning(ws: Workspace, chat: Chat) -> None:
    """Note where the journals stand. A chat that is resumed or compacted keeps its first beginning."""
    now = ws.journal.bookmark()
    chat.told_id, chat.told_row = now.event, now.row
    if not chat.began:
        chat.began, chat.clock = chat.told_id, time.time()
