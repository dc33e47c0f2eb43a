"""Which project a chat works in."""

from __future__ import annotations

import os

from memvault.core.store import files
from memvault.frontends.launcher import word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.frontends.hooks.call import HookCall
    from memvault.frontends.hooks.chats import Chat


def from_chat_folder(call: HookCall) -> str:
    """Given the chat's folder, `open` finds the repository itself, and records which one it is."""
    return f" --cwd {word(call.cwd)}"


def find_project(call: HookCall, ws: Workspace, chat: Chat) -> str:
    """Set the chat's project. Returns the flags with which `open` files a session under it."""
    from memvault.features.sessions.repositories import find_repository, project_for

    chat.folder, chat.repository = call.cwd, ""
    if repository := find_repository(ws):
        chat.project, chat.repository = project_for(ws, repository), repository.label
        # With --project no repository is recorded, and a second one of the same name would be taken for this one.
        if not any(session.repository and repository.matches(session.repository) for session in ws.catalog.sessions()):
            return from_chat_folder(call)
    else:
        name = os.path.basename(call.cwd)
        same = [session for session in ws.catalog.sessions() if session.project == name]
        known = same or name in files.list_names(os.path.join(ws.root, ws.layout.work))
        chat.project = name if known and not any(session.repository for session in same) else ""
    return f" --project {word(chat.project)}" if chat.project else ""


def follow_folder(call: HookCall, ws: Workspace, chat: Chat) -> None:
    """Finding a project asks git, so in the middle of a chat it is done only when the folder has changed."""
    if chat.folder != call.cwd or not chat.project:
        before = chat.project
        find_project(call, ws, chat)
        if before and chat.project != before:
            chat.session, chat.cited_as_of = "", ""
