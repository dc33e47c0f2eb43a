"""Listing a vault's files: no dot-folders, no private folders, and no symbolic link followed."""

from __future__ import annotations

import os

from memvault.records import Finding
from memvault.store.files import signature
from memvault.store.layout import CONFLICTS, JOURNALS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.store.workspace import Workspace


class Listing:
    def __init__(self) -> None:
        self.files: dict[str, str] = {}  # Path -> signature.
        self.hidden: list[str] = []  # Dot-files: placeholders and temporary files.
        self.findings: list[Finding] = []


def walk(ws: Workspace, *tops: str, skip: tuple[str, ...] = (JOURNALS, CONFLICTS), suffix: str = "") -> Listing:
    """Every file under the given folders, or in the whole vault. `suffix` keeps only names that end in it."""
    listing = Listing()
    private = ws.settings.is_private if ws.settings.private else None
    pending = [top for top in tops if not _is_linked(ws, top, listing)] if tops else [""]
    while pending:
        folder = pending.pop()
        if folder in skip or (private and folder and private(folder)):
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
            if not name.isascii() and not _is_unicode(name):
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
                pending.append(path)
            elif entry.is_symlink():
                listing.findings.append(_symlink(path))
    return listing


def _is_unicode(name: str) -> bool:
    return not any("\ud800" <= char <= "\udfff" for char in name)


def _is_linked(ws: Workspace, top: str, listing: Listing) -> bool:
    place = os.path.join(ws.root, *top.split("/"))
    if linked := os.path.realpath(place) != place:
        listing.findings.append(_symlink(top))
    return linked


def _symlink(path: str) -> Finding:
    return Finding(
        path, 1, "symlink", "A symbolic link, which is not followed.", "Put the real file or folder in the vault."
    )


def _unreadable(path: str, error: OSError) -> Finding:
    return Finding(path, 1, "unreadable", f"It cannot be read: {error.strerror}.", "Check its permissions.")
