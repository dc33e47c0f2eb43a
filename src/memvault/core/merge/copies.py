"""Conflict copies: the names that sync tools give them, and when a file with an ordinary name is proved to be one."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROPERTY
from memvault.core.merge.reading import read_file, shares_history
from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.merge.journaled import Journaled
    from memvault.core.merge.reading import Reading

# Dropbox, Nextcloud, Obsidian Sync and Unison put one of these words in brackets, in several languages.
_WORD = r"conflict|konflikt|conflit|case clash|конфликт|冲突|衝突|競合|충돌"
# A person might too, as in `(conflict notes)`. Only a tool adds a date (`2026-01-31`, `31.01.2026` or `202601310936`),
# or uses one of these phrases (`conflicted copy` or `Case Conflict 1)`).
_DATE = r"\d{4}[-.]\d\d[-.]\d\d|\d\d[-.]\d\d[-.]\d{4}|\d{12}"
_PHRASE = r"conflicted copy|(?:case|unicode encoding|selective sync|whitespace) conflict(?: \d+| ?\(\d+\))?\)"
# What stands between two brackets, which may hold one more pair: `Jo's conflicted copy 2026-01-31 (1)`.
_INSIDE = r"(?:[^()]|\([^()]*\))*"
# What only a tool puts before the extension: `.sync-conflict-20260131-093612-ABCDEF7`, `.conflict2`, `.dup`,
# `_conflict-20260131-093612`, ` (Jo's conflicted copy 2026-01-31)` or ` [Conflict]`.
_CERTAIN_STEM = pattern(
    r"(?i)(?:\.sync-conflict-\d{8}-\d{6}(?:-\w+)?|\.conflict\d+|\.dup|_conflict-\d{8}-\d{6}"
    rf"| ?\((?:(?={_INSIDE}(?:{_WORD}))(?={_INSIDE}(?:{_DATE}))|(?={_INSIDE}(?:{_PHRASE}))){_INSIDE}\)(?: ?\(\d+\))?"
    r"| ?\[conflict(?: \d+)?\](?: ?\d+)?)$",
)
# What rclone puts after the extension: `.conflict1` or `..path2`.
_CERTAIN_TAIL = pattern(r"(?:\.conflict\d*|\.\.path[12])+$")
# What a tool or a person may put before the extension: ` 2`, ` (1)`, `.conflict` or ` (conflict notes)`.
_POSSIBLE_STEM = pattern(rf"(?i)(?: \d+| ?\(\d+\)|\.conflict| ?[(\[][^()\[\]]*(?:{_WORD})[^()\[\]]*[)\]])$")
# Of those, what is more likely a tool's: ` 2` or ` (1)`, but not ` 2025`, nor the ` 1` of Obsidian's "Make a copy".
_NUMBERED = pattern(rf"(?i)(?: (?:[2-9]|[1-9]\d)| ?\(\d\d?\))+|.*(?:{_WORD}).*")
# A computer's name, as OneDrive adds it: `-DESKTOP-4F2A9C1` or `-Jos-MacBook-Pro-2`.
_COMPUTER = pattern(r"-(?:DESKTOP|LAPTOP|(?:[\w’']+[- ])*(?:MacBook|iMac|Mac-mini|PC))(?:[- ]\w+)*")
# A file that is still being written: `.syncthing.n.md.tmp`, `~$n.md`, `n.md.4f2a.partial` or `n.md.orig`.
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
    stems = [stem[:at] for at, char in enumerate(stem) if char == "-"]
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


def proves_itself_a_copy(suffix: str, text: str, primaries: list[str], journaled: Journaled) -> bool | None:
    """Whether a file whose name is the note's with that suffix, such as ` 2`, may be folded into the note.

    False is for a file that is plainly the user's own. None is for one that may be either, which is left and asked
    about: a note that was split off has the note's `rev` just as a conflict copy does.
    """
    own = [reading for primary in primaries for reading in read_file(primary)]
    candidate = read_file(text)[0]
    if not _has_the_notes_past(candidate, text, own, journaled):
        return False
    unproved = None if candidate.has_rev else False
    # Nobody runs a command on a copy that they made. So one that is ahead of the note was written on another device.
    sound = [reading.rev for reading in own if reading.sound]
    ahead = candidate.sound and any(n > rev.get(key, 0) for rev in sound for key, n in candidate.rev.items())
    if ahead and not candidate.by_hand:
        return True
    if not _is_named_by_a_tool(suffix, journaled):
        return unproved
    # Folding in a note that was split off would undo the split, and hide the lines that only it still has.
    return ahead or not own or _has_the_same_lines(candidate, own[0], journaled) or unproved


def _has_the_notes_past(candidate: Reading, text: str, own: list[Reading], journaled: Journaled) -> bool:
    """Whether the file began as this note, and claims to be no other session, project or day."""
    same_identity = False
    for name in ("session", "project", "date"):
        ours = {value for reading in own if (value := reading.note.get(name))}
        if ours and (theirs := candidate.note.get(name)):
            if theirs not in ours:
                return False
            same_identity = True
            if name == "session":
                break
    known = {*journaled.counts, *(key for reading in own for key in reading.counts)}
    if candidate.has_rev:
        return shares_history(text, known)
    # An excerpt has the note's items but not its frontmatter. A note from the same template has no item with an id.
    return same_identity and any(
        key in known and block.kind == ITEM and block.item.author for key, block in candidate.keyed.items()
    )


def _is_named_by_a_tool(suffix: str, journaled: Journaled) -> bool:
    if _NUMBERED.fullmatch(suffix) or _COMPUTER.fullmatch(suffix):
        return True
    computer = suffix.casefold().rstrip("0123456789").strip("-")
    return any(computer == write.device.casefold().rstrip("0123456789").strip("-") for write in journaled.writes())


def _has_the_same_lines(candidate: Reading, note: Reading, journaled: Journaled) -> bool:
    """Whether neither file was trimmed against the other. An item may have been added, ticked or reworded."""

    def lacking(holder: Reading, keys: set[str], other: Reading) -> bool:
        ids = {block.item.id for block in other.note.of_kind(ITEM)}
        blocks = (holder.keyed[key] for key in keys if key in holder.keyed and key not in other.keyed)
        return any(block.kind != PROPERTY and not (block.kind == ITEM and block.item.id in ids) for block in blocks)

    cut_from_copy = set(candidate.rev if candidate.has_rev else note.keyed)
    # What a command removed from the note stays removed, whichever file still has it.
    gone = (key for key in candidate.keyed if key in note.counts and not note.counts[key] % 2)
    cut_from_note = {key for key in gone if journaled.counts.get(key, 1) % 2 or not journaled.find(key).ts}
    return not lacking(note, cut_from_copy, candidate) and not lacking(candidate, cut_from_note, note)
