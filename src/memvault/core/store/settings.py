"""SETTINGS.md: the format version and the settings, as properties.

It and POLICY.md guard the user's privacy, so a conflict must not switch them off. While either has several *sides*
(conflict copies, or git's markers), the strictest holds.
"""

from __future__ import annotations

import os

from memvault.core.markdown.blocks import PROPERTY
from memvault.core.markdown.frontmatter import Property, locate, parse_property
from memvault.core.markdown.note import Note
from memvault.core.merge.markers import split_sides
from memvault.core.store import files, layout
from memvault.core.text.encoding import UnknownEncoding, decode
from memvault.core.text.names import fold
from memvault.errors import KEEP_DOWNLOADED, MemvaultError, read_hint, reason_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

FORMAT = 1

BOOLEANS = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False, "1": True, "0": False}
_OFF = ("off", "false", "no", "0")
# These send notes away or change them with nobody watching.
_OFF_IS_SAFE = ("auto_push", "schedule_archive", "schedule_reflect", "schedule_link")
# What tells a version of a guard from a note of the user's with a like name, such as `POLICY-travel.md`.
_GUARD_MARKS = {layout.SETTINGS: ("\nprivate:", "\nformat:"), layout.POLICY: ("```policy", "~~~policy")}


class Settings:
    """Typed access by name. Each caller gives its own default; templates/SETTINGS.md lists them all."""

    def __init__(self, root: str) -> None:
        self.properties: dict[str, Property] = {}
        private: dict[str, None] = {}
        sides = [_properties_in(text) for _, text in guard_sides(root, layout.SETTINGS)]
        for found in (found for side in reversed(sides) for found in side):
            self.properties[found.name] = found
            if found.name == "private":  # Even if one file has it twice, as a tool that merges text can leave it.
                private |= dict.fromkeys(_folder_prefix(root, folder) for folder in self.names("private"))
        self.private = tuple(private)
        if len(sides) > 1:
            self._take_the_strictest([{found.name: found for found in side} for side in sides])

    def _take_the_strictest(self, sides: list[dict[str, Property]]) -> None:
        for name in _OFF_IS_SAFE:
            # They are all off unless they are set.
            if any((side[name].text or "off").lower() in _OFF if name in side else True for side in sides):
                self.properties.pop(name, None)
        off: list[str] = []
        for side in sides:
            if found := side.get("projects_off"):
                self.properties[found.name] = found
                off += self.names(found.name)
                self.properties[found.name] = found.replace(value=off)
            if "team" in side and BOOLEANS.get((side["team"].text or "").lower()):
                self.properties["team"] = side["team"]
            if "format" in side:
                known, highest = self.properties["format"], self.number("format", FORMAT)
                self.properties["format"] = side["format"]
                if self.number("format", FORMAT) < highest:
                    self.properties["format"] = known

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

    def not_private(self, paths: Iterable[str]) -> Iterable[str]:
        return (path for path in paths if not self.is_private(path)) if self.private else paths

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


def guard_sides(root: str, guard: str) -> list[tuple[str, str]]:
    """The file name and text of each side of SETTINGS.md or POLICY.md, the file's own first.

    Raises if one cannot be read, since going on without it would lift a guard.
    """
    texts = (
        (name, _read_guard(root, name, guard)) for name in (guard, *guard_copies(root, guard, files.list_names(root)))
    )
    return [(name, side) for name, text in texts if text is not None for side in split_sides(text, in_fences=True)]


def guard_copies(root: str, guard: str, names: list[str]) -> list[str]:
    """Those of the names at the vault's root that are conflict copies of SETTINGS.md or POLICY.md."""
    copies, stem = [], guard.removesuffix(".md")
    for name in sorted(name for name in names if stem in name and name != guard):
        from memvault.core.merge.copies import copy_certainty

        place, certain = os.path.join(root, name), copy_certainty(name, guard)
        if name == f".{guard}.icloud" and not os.path.exists(os.path.join(root, guard)):
            raise MemvaultError(_fault_code(guard), f"{guard} is in iCloud, not on this device.", KEEP_DOWNLOADED)
        if certain is not None and os.path.isfile(place) and not os.path.islink(place):
            text = "" if certain else (_read_guard(root, name, guard) or "").lower()
            if certain or any(mark in text for mark in _GUARD_MARKS[guard]):
                copies.append(name)
    return copies


def _read_guard(root: str, name: str, guard: str) -> str | None:
    place = os.path.join(root, name)
    if not os.path.isfile(place) and os.path.exists(place):
        raise MemvaultError(_fault_code(guard), f"{name} is not a plain file.", "Move it aside.")
    try:
        # Nothing can go on without a guard, so it is worth waiting for iCloud to fetch one.
        data = files.read_bytes(place, wait=True)
        return None if data is None else decode(data)[0]
    except UnknownEncoding as error:
        raise MemvaultError(_fault_code(guard), f"{name} cannot be read: {error}.", "Save it as UTF-8.") from None
    except OSError as error:
        raise MemvaultError(
            _fault_code(guard), f"{name} cannot be read: {reason_of(error)}.", read_hint(error)
        ) from None


def _fault_code(guard: str) -> str:
    return "bad_settings" if guard == layout.SETTINGS else "bad_policy"


def _properties_in(text: str) -> list[Property]:
    lines = text.splitlines(keepends=True)
    span = locate(lines)
    blocks = Note("".join(lines[: span[1] + 1])).of_kind(PROPERTY) if span else []
    return [found for block in blocks if (found := parse_property(block.text, block.line))]


def _folder_prefix(root: str, folder: str) -> str:
    """`Diary`, `./Diary/`, `[[Diary]]`, `Diary/**` and an absolute path all name one folder."""
    folder = os.path.expanduser(folder.strip("[]")).replace("\\", "/")
    if os.path.isabs(folder) and os.path.realpath(folder).startswith(root + os.sep):
        folder = os.path.relpath(os.path.realpath(folder), root).replace(os.sep, "/")
    return fold(folder.removeprefix("./").rstrip("*").strip("/")) + "/"
