"""Listing a vault's files: no dot-folders, no private folders, and no symbolic link followed."""

from __future__ import annotations

import os
from stat import S_ISREG

from memvault.core.store.files import signature
from memvault.core.store.layout import CONFLICTS, JOURNALS
from memvault.core.store.paths import leads_elsewhere
from memvault.errors import MemvaultError, Refused, read_hint, reason_of
from memvault.records import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memvault.core.store.workspace import Workspace


class Listing:
    def __init__(self) -> None:
        self.files: dict[str, str] = {}  # Path -> signature.
        self.hidden: list[str] = []  # Dot-files: placeholders and temporary files.
        self.findings: list[Finding] = []


def walk(
    ws: Workspace,
    *tops: str,
    skip: tuple[str, ...] = (JOURNALS, CONFLICTS),
    suffix: str = "",
    skips: Callable[[str, list[str]], bool] | None = None,
) -> Listing:
    """Every file under the given folders, or in the whole vault. `suffix` keeps only names that end in it.

    `skips` is asked about each folder, with the dot-files met so far, which include those of the folders above it.
    """
    listing = Listing()
    private = ws.settings.is_private if ws.settings.private else None
    pending = [top for top in tops if not _is_linked(ws, top, listing)] if tops else [""]
    while pending:
        folder = pending.pop()
        if folder in skip or (private and folder and private(folder)) or (skips and skips(folder, listing.hidden)):
            continue
        prefix = f"{folder}/" if folder else ""
        try:
            with os.scandir(f"{ws.root}/{folder}") as scan:
                entries = list(scan)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            listing.findings.append(_unreadable(folder, error))
            continue
        for entry in entries:
            name = entry.name
            path = prefix + name
            if not name.isascii() and not is_unicode(name):
                shown = os.fsencode(path).decode(errors="replace")
                listing.findings.append(Finding(shown, 1, "bad_name", "The name is not UTF-8.", "Rename it."))
            elif name[0] == ".":
                listing.hidden.append(path)
            elif entry.is_file(follow_symlinks=False):
                try:
                    if (name.endswith(suffix) or name.lower().endswith(suffix)) and not (private and private(path)):
                        listing.files[path] = signature(entry.stat(follow_symlinks=False))
                except FileNotFoundError:
                    pass  # A sync tool is swapping it.
                except OSError as error:
                    listing.findings.append(_unreadable(path, error))
            elif entry.is_dir(follow_symlinks=False):
                pending.append(ws.layout.spelled(ws.root, path) if path.lower() in ws.layout.folders else path)
            elif entry.is_symlink():
                listing.findings.append(_symlink(path))
    return listing


def is_unicode(name: str) -> bool:
    return not any("\ud800" <= char <= "\udfff" for char in name)


def _is_linked(ws: Workspace, top: str, listing: Listing) -> bool:
    place = os.path.join(ws.root, *top.split("/"))
    if linked := leads_elsewhere(place):
        listing.findings.append(_symlink(top))
    return linked


def _symlink(path: str) -> Finding:
    return Finding(
        path, 1, "symlink", "A symbolic link, which is not followed.", "Put the real file or folder in the vault."
    )


def _unreadable(path: str, error: OSError) -> Finding:
    return Finding(path, 1, "unreadable", f"It cannot be read: {reason_of(error)}.", read_hint(error))


def notes_named(ws: Workspace, name: str, *parents: str, hidden: str = ".") -> dict[str, str]:
    """Path -> signature. Folders whose first character is in `hidden` are passed over."""
    found = {}
    for parent in parents:
        place = os.path.join(ws.root, *parent.split("/"))
        if leads_elsewhere(place) or ws.settings.is_private(parent):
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


def require_readable(ws: Workspace | None, path: str) -> None:
    if not os.path.isdir(path) and not os.path.isfile(path):
        raise MemvaultError("no_transcript", f"{path} is not a file or a folder.", "Check the path.")
    if is_private_place(ws, path):
        raise Refused("private", f"{path} is in a folder that SETTINGS.md lists as private.", "Choose another path.")


def is_private_place(ws: Workspace | None, path: str) -> bool:
    if ws is None or not ws.settings.private:
        return False
    place = os.path.realpath(path)
    return place.startswith(ws.root + os.sep) and ws.settings.is_private(ws.relative(place))
