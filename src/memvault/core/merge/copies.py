"""The names that sync tools give to conflict copies and to their temporary files."""

from __future__ import annotations

import re

from memvault.core.markdown.blocks import ITEM
from memvault.core.merge.reading import read_file, shares_history
from memvault.core.merge.rev import Counts
from memvault.core.text.patterns import pattern

# Dropbox, Nextcloud, Obsidian Sync and Unison put one of these words in brackets, in several languages.
_WORD = r"conflict|konflikt|conflit|case clash|конфликт|冲突|衝突|競合|충돌"
# A person might too, as in `(conflict notes)`. Only a tool adds a date, or uses one of these phrases.
_DATE = r"\d{4}[-.]\d\d[-.]\d\d|\d\d[-.]\d\d[-.]\d{4}|\d{12}"
_PHRASE = r"conflicted copy|(?:case|unicode encoding|selective sync|whitespace) conflict(?: \d+| ?\(\d+\))?\)"
_INSIDE = r"(?:[^()]|\([^()]*\))*"
_CERTAIN_STEM = pattern(
    r"(?:\.sync-conflict-\d{8}-\d{6}(?:-\w+)?|\.conflict\d+|_conflict-\d{8}-\d{6}"
    rf"| ?\((?:(?={_INSIDE}(?:{_WORD}))(?={_INSIDE}(?:{_DATE}))|(?={_INSIDE}(?:{_PHRASE}))){_INSIDE}\)(?: ?\(\d+\))?"
    r"| ?\[conflict(?: \d+)?\](?: ?\d+)?)$",
    re.I,
)
_CERTAIN_TAIL = pattern(r"(?:\.conflict\d*|\.\.path[12])+$")
_POSSIBLE_STEM = pattern(rf"(?: \d+| ?\(\d+\)|\.conflict| ?[(\[][^()\[\]]*(?:{_WORD})[^()\[\]]*[)\]])$", re.I)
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
    stems = [stem[: dash.start()] for dash in re.finditer("-", stem)]
    rest = stem
    while (plainer := _POSSIBLE_STEM.sub("", rest)) != rest:  # A copy can be copied again: `n 2 2.md`.
        stems.append(rest := plainer)
    return [f"{shorter}{dot}{extension}" for shorter in stems if shorter not in (stem, "")]


def copy_certainty(name: str, original: str) -> bool | None:
    """True for a sure copy of `original`, False for one whose content must prove it, None for no copy."""
    if name == original or not name.startswith(original.rpartition(".")[0]):
        return None
    source = certain_original(name)
    if source == original:
        return True
    return False if original in possible_originals(source or name) else None


def proves_itself_a_copy(text: str, primaries: list[str], journaled: Counts) -> bool:
    """`n 2.md` is a copy only if it shares the note's history, and claims no other identity."""
    own = [reading for primary in primaries for reading in read_file(primary)]
    candidate = read_file(text)[0]
    same_identity = False
    for name in ("session", "project", "date"):
        ours = {value for reading in own if (value := reading.note.get(name))}
        if ours and (theirs := candidate.note.get(name)):
            if theirs not in ours:
                return False
            same_identity = True
            if name == "session":
                break
    known = {*journaled, *(key for reading in own for key in reading.counts)}
    if candidate.has_rev:
        return shares_history(text, known)
    # An excerpt has the note's items but not its frontmatter. A note from the same template has no item with an id.
    return same_identity and any(
        key in known and block.kind == ITEM and block.item.author for key, block in candidate.keyed.items()
    )
