"""The quick sweep: the one note of a known name in each folder of a folder. `walk` finds the same notes."""

from __future__ import annotations

import os
from stat import S_ISREG

from memvault.store.files import signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.store.workspace import Workspace


def notes_named(ws: Workspace, name: str, *parents: str, hidden: str = ".") -> dict[str, str]:
    """Path -> signature. Folders whose first character is in `hidden` are passed over."""
    found = {}
    for parent in parents:
        place = os.path.join(ws.root, *parent.split("/"))
        if os.path.realpath(place) != place or ws.settings.is_private(parent):
            continue
        try:
            with os.scandir(place) as scan:
                folders = [e.name for e in scan if e.name[0] not in hidden and e.is_dir(follow_symlinks=False)]
        except OSError:
            continue
        for folder in folders:
            path = f"{parent}/{folder}/{name}"
            try:
                if not (ws.settings.private and ws.settings.is_private(path)):
                    folder.encode()  # A name that is not UTF-8 is a finding of `walk`.
                    if S_ISREG((stat := os.lstat(f"{place}/{folder}/{name}")).st_mode):
                        found[path] = signature(stat)
            except (OSError, UnicodeEncodeError):
                continue
    return found
