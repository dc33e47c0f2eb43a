"""SETTINGS.md: the format version and the settings, as properties."""

from __future__ import annotations

import os

from memvault.core.markdown.frontmatter import Property, locate
from memvault.core.markdown.note import Note
from memvault.core.store import files, layout
from memvault.core.text.encoding import UnknownEncoding, decode
from memvault.core.text.names import fold
from memvault.errors import MemvaultError

FORMAT = 1

BOOLEANS = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False, "1": True, "0": False}


class Settings:
    """Typed access by name. Each caller gives its own default; templates/SETTINGS.md lists them all."""

    def __init__(self, root: str) -> None:
        data = files.read_bytes(os.path.join(root, layout.SETTINGS)) or b""
        try:
            lines = decode(data)[0].splitlines(keepends=True)
        except UnknownEncoding as error:
            # Going on without it would ignore the list of private folders.
            raise MemvaultError("bad_settings", f"SETTINGS.md cannot be read: {error}.", "Save it as UTF-8.") from None
        span = locate(lines)
        self.properties: dict[str, Property] = Note("".join(lines[: span[1] + 1])).properties() if span else {}
        self.private = tuple(_folder_prefix(root, folder) for folder in self.names("private"))

    def text(self, name: str, default: str) -> str:
        found = self.properties.get(name)
        return (found.text if found else None) or default

    def names(self, name: str) -> list[str]:
        found = self.properties.get(name)
        if found is None or not found.value:
            return []
        if found.opaque:
            raise self._bad(name, "a plain list")
        members = found.value if isinstance(found.value, list) else found.value.split(",")
        return [member.strip() for member in members if member.strip()]

    def choice(self, name: str, choices: tuple[str, ...], default: str) -> str:
        value = self.text(name, default).lower()
        if value not in choices:
            raise self._bad(name, f"one of {', '.join(choices)}")
        return value

    def flag(self, name: str, default: bool = False) -> bool:
        return BOOLEANS[self.choice(name, tuple(BOOLEANS), str(default))]

    def number(self, name: str, default: float) -> float:
        try:
            value = float(self.text(name, str(default)).replace(",", "."))
        except ValueError:
            value = -1.0
        if not 0 <= value < 1e9:
            raise self._bad(name, "a number, zero or more")
        return value

    def is_private(self, path: str) -> bool:
        return bool(self.private) and f"{fold(path)}/".startswith(self.private)

    def require_known_format(self) -> None:
        if (version := self.number("format", FORMAT)) > FORMAT:
            raise MemvaultError(
                "newer_format",
                f"This vault has format {version:g}, and this memvault writes format {FORMAT}.",
                "Upgrade memvault on this device. Until then it can read the vault, but not write to it.",
            )

    def _bad(self, name: str, wanted: str) -> MemvaultError:
        found = self.properties[name]
        return MemvaultError(
            "bad_settings", f"SETTINGS.md line {found.line}: {name} is {found.text!r}.", f"Set {name} to {wanted}."
        )


def _folder_prefix(root: str, folder: str) -> str:
    """`Diary`, `./Diary/`, `[[Diary]]`, `Diary/**` and an absolute path all name one folder."""
    folder = os.path.expanduser(folder.strip("[]")).replace("\\", "/")
    if os.path.isabs(folder) and os.path.realpath(folder).startswith(root + os.sep):
        folder = os.path.relpath(os.path.realpath(folder), root).replace(os.sep, "/")
    return fold(folder.removeprefix("./").rstrip("*").strip("/")) + "/"
