"""The names that sync tools give to conflict copies and to their temporary files."""

from __future__ import annotations

import re

from memvault.text.patterns import pattern

# The words that Dropbox, Nextcloud, Obsidian Sync and Unison put in brackets, in several languages.
_CONFLICT = r"conflict|konflikt|conflit|conflicto|conflitto|case clash|конфликт|冲突|衝突|競合|충돌"
_CERTAIN_STEM = pattern(
    r"(?:\.sync-conflict-\d{8}-\d{6}(?:-\w+)?|\.conflict\d*|_conflict-\d{8}-\d{6}"
    rf"| ?\((?:[^()]|\([^()]*\))*?(?:{_CONFLICT})(?:[^()]|\([^()]*\))*\)(?: ?\(\d+\))?"
    r"| ?\[conflict[^\]]*\](?: ?\d+)?)$",
    re.I,
)
_CERTAIN_TAIL = pattern(r"(?:\.conflict\d*|\.\.path[12])+$")
_POSSIBLE_STEM = pattern(r"(?: \d+| ?\(\d+\))$")
_TEMPORARY = pattern(r"^(?:\.|~syncthing~|~\$)|\.(?:tmp|partial|orig)$")


def is_temporary(name: str) -> bool:
    return bool(_TEMPORARY.search(name))


def certain_original(name: str) -> str | None:
    """The file that `name` is a conflict copy of, when only a sync tool would choose such a name."""
    stem, dot, extension = _CERTAIN_TAIL.sub("", name).rpartition(".")
    while (shorter := _CERTAIN_STEM.sub("", stem)) not in (stem, ""):
        stem = shorter
    original = f"{stem}{dot}{extension}"
    return original if original != name and stem else None


def possible_originals(name: str) -> list[str]:
    """What `n 2.md`, `n (1).md` or `n-HOST.md` may be a copy of. These are ordinary names too."""
    stem, dot, extension = name.rpartition(".")
    stems = [_POSSIBLE_STEM.sub("", stem), *(stem[: dash.start()] for dash in re.finditer("-", stem))]
    return [f"{shorter}{dot}{extension}" for shorter in stems if shorter not in (stem, "")]


def copy_certainty(name: str, original: str) -> bool | None:
    """True for a sure copy of `original`, False for one whose content must prove it, None for no copy."""
    if name == original or not name.startswith(original.rpartition(".")[0]):
        return None
    source = certain_original(name)
    if source == original:
        return True
    return False if original in possible_originals(source or name) else None
