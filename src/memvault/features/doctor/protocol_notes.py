"""Offering a vault the protocol notes of this release. Only one that is still as a release wrote it is replaced."""

from __future__ import annotations

import os
from collections.abc import Iterator

from memvault.core.store import files, layout
from memvault.core.store.assets import asset_folder, template
from memvault.core.store.workspace import Workspace
from memvault.core.text.digests import digest
from memvault.core.text.encoding import UnknownEncoding, decode, encode
from memvault.errors import MemvaultError
from memvault.records import Finding

OLD_NOTE = "old_protocol_note"
_COMMAND = "memvault doctor --fix --yes"
# The `edition` of each text that a release has had for a note, the oldest first. Add to these, and never take one out.
EDITIONS = {
    "AGENT_PROTOCOL.md": ("4a7593356467ab11", "edf104bf5877356a"),
    "MEMORY.md": ("e0a347a2b7f16a1a", "539bd4cf4876ef6b"),
    "FRONTMATTER_SPEC.md": ("47d6edc59dd111b5", "49f89b83aeb98acc"),
}


def edition(text: str) -> str:
    """Names a text. Git and sync tools change line ends, which is no edit."""
    return digest(text.replace("\r\n", "\n"), 16)


def old_notes(ws: Workspace) -> list[Finding]:
    """Those that an earlier release wrote, and nobody has changed."""
    return [
        Finding(name, 1, OLD_NOTE, "An earlier release wrote it, and this one has a newer text.", _COMMAND)
        for name, text, _ in _differing(ws)
        if _is_released(ws, name, text)
    ]


def offers(ws: Workspace) -> Iterator[str]:
    if old := ", ".join(finding.path for finding in old_notes(ws)):
        yield f"This release has newer protocol notes. `{_COMMAND}` updates those that nobody has edited: {old}."
    for name, text, _ in _differing(ws):
        only_added_to = set(ws.layout.from_standard(template(name)).splitlines()) <= set(text.splitlines())
        if not (_is_released(ws, name, text) or only_added_to):
            yield (
                f"{name} has been edited, so memvault leaves it alone. This release's text is in "
                f"{os.path.join(asset_folder('templates'), name)}. To take it, rename yours and run `memvault init` "
                "on this vault."
            )


def renew(ws: Workspace, names: list[str]) -> None:
    """Each is read again here, since its user may have typed in it after the plan was made."""
    for name, text, encoding in _differing(ws):
        if name in names and _is_released(ws, name, text):
            newer = ws.layout.from_standard(template(name)).replace("\n", "\r\n" if "\r\n" in text else "\n")
            files.write_atomically(ws.locate(name), encode(newer, encoding), ws.token)


def _differing(ws: Workspace) -> Iterator[tuple[str, str, str]]:
    """The name, text and encoding of each protocol note that is not this release's."""
    for name in layout.PROTOCOL_NOTES:
        try:
            data = ws.read(name)
            text, encoding = decode(data or b"")
        except (MemvaultError, UnknownEncoding):  # A link or an unreadable file is not as a release wrote it.
            continue
        if data is not None and edition(text) != edition(ws.layout.from_standard(template(name))):
            yield name, text, encoding


def _is_released(ws: Workspace, name: str, text: str) -> bool:
    standard = text.replace(ws.layout.user, "memory/user").replace(ws.layout.work, "memory/work")
    return edition(standard) in EDITIONS[name] and ws.layout.from_standard(standard) == text
