"""Which project a chat works in."""

from __future__ import annotations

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
    from memvault.features.sessions.working_project import (
        find_repository,
        notes_naming,
        project_for,
        project_named_like_folder,
    )

    repository = find_repository(ws)
    chat.folder, chat.repository = call.cwd, repository.label if repository else ""
    chat.project = project_for(ws, repository) if repository else project_named_like_folder(ws) or ""
    # Run from another folder, `open --project` would not record which repository this is.
    if repository and not any(repository.matches(note.repository) for note in notes_naming(ws, repository)):
        return from_chat_folder(call)
    return f" --project {word(chat.project)}" if chat.project else ""


def follow_folder(call: HookCall, ws: Workspace, chat: Chat) -> None:
    """Finding a project asks git, so in the middle of a chat it is done only when the folder has changed."""
    if chat.folder != call.cwd or not chat.project:
        before = chat.project
        find_project(call, ws, chat)
        if before and chat.project != before:
            chat.session, chat.cited_as_of = "", ""
