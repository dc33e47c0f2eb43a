"""When a file is first read or edited: the claims that cite it.

This runs at every read, and few files are cited. So the chat's record lists checksums of the cited names,
and the vault is opened only for one of those, or when something has been written since the list was made.
"""

from __future__ import annotations

import os
from zlib import crc32

from memvault.frontends.hooks.chats import chat_of, heard, recalled_project, save_chat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.knowledge import Knowledge
    from memvault.frontends.hooks.call import HookCall
    from memvault.frontends.hooks.chats import Chat


def context(call: HookCall, places: list[str]) -> str:
    chat = chat_of(call)
    places = [place for place in places if _checksum(os.path.realpath(place)) not in chat.touched]
    if not places or (root := call.root()) is None:
        return ""
    listed = chat.cited_as_of == _journals(root) and chat.folder == call.cwd
    if listed and not any(_is_listed(chat, place) for place in places):
        return ""
    return call.run(lambda ws: _recall(call, ws, chat, places)) or ""


def list_cited(ws: Workspace, chat: Chat, known: Knowledge) -> None:
    from memvault.features.brief.recall import cited_names

    chat.cited, chat.cited_as_of = "".join(sorted(map(_checksum, cited_names(known)))), _journals(ws.root)


def _recall(call: HookCall, ws: Workspace, chat: Chat, places: list[str]) -> str:
    from memvault.features.brief.recall import FILE_BUDGET, file_lines
    from memvault.features.brief.renderer import fit_recall
    from memvault.features.brief.told import marks
    from memvault.features.knowledge.knowledge import project_knowledge
    from memvault.frontends.hooks.chat_project import follow_folder

    follow_folder(call, ws, chat)
    known = project_knowledge(ws, recalled_project(ws, chat))
    list_cited(ws, chat, known)
    paths = {path for place in places for path in _as_cited(call.cwd, place)}
    fitted = fit_recall(ws, file_lines(known, paths, heard(ws, known, chat)), FILE_BUDGET)
    latest = chat_of(call)  # Hosts run several reads at once, and each has its own hook.
    chat.told = latest.told | marks(fitted.shown)
    chat.touched = latest.touched
    if len(places) == 1 or not fitted.omitted:  # Else one of the files may have had no turn.
        chat.touched += "".join(_checksum(os.path.realpath(place)) for place in places if _is_listed(chat, place))
    save_chat(call, chat)
    return fitted.text


def _is_listed(chat: Chat, place: str) -> bool:
    return any(_checksum(os.path.basename(spelling)) in chat.cited for spelling in (place, os.path.realpath(place)))


def _as_cited(folder: str, place: str) -> set[str]:
    """The ways in which a source may spell the file: in full, or from the top of the chat's checkout."""
    from memvault.features.knowledge.repository import checkout_root

    top = os.path.join(checkout_root(folder) or os.path.realpath(folder), "")
    unfollowed = os.path.join(os.path.realpath(os.path.dirname(place)), os.path.basename(place))
    whole = {os.path.abspath(place), unfollowed, os.path.realpath(place)}
    return {spelling.replace(os.sep, "/") for each in whole for spelling in (each, each.removeprefix(top))}


def _checksum(name: str) -> str:
    return f"{crc32(name.encode(errors='replace')):08x} "


def _journals(root: str) -> str:
    """Changes with every write, made here or brought by sync, since journals only grow."""
    from memvault.core.store.layout import JOURNALS

    sizes = (
        os.lstat(os.path.join(folder, name)).st_size
        for folder, _, names in os.walk(os.path.join(root, JOURNALS))
        for name in names
        if name[0] != "."
    )
    return _checksum(f"{root} {sum(sizes)}")
