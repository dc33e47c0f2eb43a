"""Cleaning the records, dialogues and logs in this device's state folder."""

from __future__ import annotations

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


def _files_in(folder: str) -> list[str]:
    return list(filter(os.path.isfile, (os.path.join(folder, name) for name in files.list_names(folder))))
