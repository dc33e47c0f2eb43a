"""Faults in file names: conflict copies, placeholders, and names that other systems cannot hold."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memvault.core.merge.copies import certain_original
from memvault.core.store.files import TEMPORARY_PREFIX
from memvault.core.store.kinds import MANAGED_KINDS
from memvault.core.text.names import fold, portability_fault
from memvault.errors import KEEP_DOWNLOADED
from memvault.records import Finding

if TYPE_CHECKING:
    from memvault.core.store.walk import Listing
    from memvault.core.store.workspace import Workspace

# Windows allows 260 characters, less the vault's own path and a conflict suffix.
MAX_PATH_CHARS = 200


def check_names(ws: Workspace, listing: Listing) -> list[Finding]:
    findings = []
    seen: dict[str, str] = {}
    folders = {path.rpartition("/")[0] for path in listing.files} - {""}
    folders |= {folder[:at] for folder in folders for at, char in enumerate(folder) if char == "/"}
    for path in sorted({*listing.files, *folders}):
        folder, _, name = path.rpartition("/")
        if fault := portability_fault(name):
            findings.append(Finding(path, 1, "unportable_name", f"{fault}.", "Rename it."))
        if len(path) > MAX_PATH_CHARS and path not in folders:
            findings.append(Finding(path, 1, "unportable_name", "The path is too long for Windows.", "Shorten it."))
        if (twin := seen.setdefault(f"{folder}/{fold(name)}", path)) != path:
            message = f"macOS and Windows cannot tell this name from {twin}."
            findings.append(Finding(path, 1, "name_collision", message, "Rename one of them."))
        if path in folders and (stray := _other_case(ws, path, listing)):
            findings.append(stray)
        if path not in folders and (original := certain_original(name)):
            findings.append(_copy(ws, path, f"{folder}/{original}".lstrip("/")))
    return findings + [finding for path in listing.hidden if (finding := _hidden(ws, path))]


def _other_case(ws: Workspace, folder: str, listing: Listing) -> Finding | None:
    """A `Context/` that came from a disk which ignores case, with memvault's notes in it."""
    name = folder.rpartition("/")[2]
    if folder.lower() not in ws.layout.folders or name == name.lower():
        return None
    inside = (ws.layout.respelled(path) for path in listing.files if path.startswith(f"{folder}/"))
    if not any(ws.layout.kind_of(path) in (*MANAGED_KINDS, "episode", "journal") for path in inside):
        return None
    message = f"memvault's notes in it are not found on this disk, where {folder.lower()} is another folder."
    return Finding(folder, 1, "folder_case", message, f"Rename it {folder.lower()}, or move them there.")


def _copy(ws: Workspace, path: str, original: str) -> Finding:
    ours = ws.layout.kind_of(original) in (*MANAGED_KINDS, "view", "episode")
    fix = "memvault sync" if ours else "Compare the two, keep what you want, and delete the copy."
    return Finding(path, 1, "conflict_copy", f"A sync tool's conflict copy of {original}.", fix)


def _hidden(ws: Workspace, path: str) -> Finding | None:
    name = path.rpartition("/")[2]
    if name.endswith(".icloud"):
        message = f"{name[1:].removesuffix('.icloud')} is in iCloud, and not on this device."
        return Finding(path, 1, "icloud_placeholder", message, KEEP_DOWNLOADED)
    if name.startswith(TEMPORARY_PREFIX) and name.endswith(".tmp"):
        return Finding(path, 1, "leftover", "A temporary file from an interrupted write.", "memvault doctor --fix")
    return None
