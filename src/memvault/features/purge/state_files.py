"""Cleaning this device's state folder: its caches, and the records and dialogues of chats."""

from __future__ import annotations

import mmap
import os

from memvault.core.store import files, layout
from memvault.features.purge.journal_lines import clean_records, said_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.policy.purged import Purges
    from memvault.core.store.workspace import Workspace

# Every other folder is cleaned, so that a new kind of record needs no word here.
_NO_RECORDS = ("cache", "locks", "bytecode", "schedule")


def records(ws: Workspace) -> list[str]:
    """The files that may quote a chat or the vault."""
    found = []
    for name in files.list_names(ws.state):
        place = os.path.join(ws.state, name)
        if name.endswith(".log"):
            found.append(place)
        elif name not in _NO_RECORDS and name[0] != "." and not (os.path.islink(place) or layout.detect_layout(place)):
            found += _files_in(place)
    return sorted(place for place in found if not os.path.islink(place))


def cleaned_record(purges: Purges, place: str) -> bytes | None:
    """None if it is clean."""
    text = (files.read_bytes(place) or b"").decode(errors="surrogateescape")
    is_json = text.startswith("{")
    purges.learn(said_in(text) if is_json else text)
    new = clean_records(purges, text) if is_json else purges.clean(text, derived=True)
    return None if new == text else new.encode(errors="surrogateescape")


def cache_files(ws: Workspace, purges: Purges) -> list[str]:
    """This vault's, and each other cache that holds a text: a vault that was moved or copied has left one behind."""
    parent = os.path.dirname(ws.cache_folder)
    texts = [eraser.text.encode(errors="replace") for eraser in purges.erasers.values()]
    found = []
    for folder in (os.path.join(parent, name) for name in files.list_names(parent)):
        places = [os.path.join(inner, name) for inner, _, names in os.walk(folder) for name in names]
        if folder == ws.cache_folder or any(_holds(place, texts) for place in places if texts):
            found += places
    return found


def _files_in(folder: str) -> list[str]:
    return list(filter(os.path.isfile, (os.path.join(folder, name) for name in files.list_names(folder))))


def _holds(place: str, texts: list[bytes]) -> bool:
    try:
        with open(place, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return any(data.find(text) >= 0 for text in texts)
    except (OSError, ValueError):  # It is empty, or has just gone.
        return False
