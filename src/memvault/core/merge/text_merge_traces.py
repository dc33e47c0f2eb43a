"""Traces of a text merge in a note whose `rev` is whole.

A fuzzy patch that loses its place in a note gives up on the rest of it. So one side's changes can land among the
items, perhaps on the wrong ones, while the Change Log and `rev` stay the other side's. That looks like a hand edit.
A person could leave any of these traces too, so they never cost a line: they only keep a removal from counting.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import PROPERTY
from memvault.core.markdown.items import split_block_id
from memvault.core.merge.changelog import logged_changes
from memvault.core.merge.keys import UPDATED
from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.merge.reading import Reading
    from memvault.core.merge.reconcile import Journaled, Written

_TELLING = 12  # Characters. A shorter text turns up in another line by chance.

_BULLET = pattern(r"^\s*- (?:\[[ x]\] )?")
_COMMAND_TIME = pattern(r"\d{4}-\d\d-\d\dT\d\d:\d\d:(?!00)\d\dZ")  # A whole minute was probably typed.
_ID = r"\^[a-z]+-[0-9a-f]{6}$"
# Half a checkbox, an id alone, or a checkbox that has run into an item's words.
_BROKEN = pattern(
    rf"^- \[[ x]?$|^(?:- \[[ x]\] +)?{_ID}|(?:^- \[[ x]\]\w|[^\s`] ?- \[[ x]\] |^- \[[ x]\] [^[]*\wx\] ).* {_ID}"
)


def has_traces(reading: Reading, journaled: Journaled) -> bool:
    """Whether the lines that seem removed by hand may have been hit by a text merge instead."""
    absent = reading.by_hand - reading.keyed.keys()
    if all(journaled.counts.get(key, 0) >= reading.counts[key] for key in absent):
        return False
    gone = [entry.text.strip() for key in absent if key in journaled.counts and (entry := journaled.find(key).entry)]
    # A line that has since been taken out may have been typed in this very file, which an editor saved again.
    unlisted = (key for key in reading.keyed.keys() - reading.rev.keys() if journaled.counts.get(key, 1) % 2)
    new = [block.text.strip() for key in unlisted if (block := reading.keyed[key]).kind != PROPERTY]
    # What was written elsewhere, and so cannot have been in front of a person who edited this file.
    unseen = [journaled.find(key) for key, count in journaled.counts.items() if count > reading.rev.get(key, 0)]
    return _has_foreign_time(reading, unseen) or any(
        _is_broken(line, gone) or _has_foreign_text(line, gone, unseen) for line in new if "\n" not in line
    )


def _has_foreign_time(reading: Reading, unseen: list[Written]) -> bool:
    """`updated` comes first in a note, so it is the change most likely to land."""
    updated = reading.note.get(UPDATED) or ""
    minutes = [logged.when[:16].replace(" ", "T") for logged in logged_changes(reading.note)]
    if updated[:16] in minutes:
        return False  # Two commands can share a second.
    # No command leaves it behind the last Change Log line, and a person who sets it moves it forward.
    behind = bool(minutes and _COMMAND_TIME.fullmatch(updated)) and updated < minutes[-1]
    return behind or any(written.change_line and written.ts == updated for written in unseen)


def _is_broken(line: str, gone: list[str]) -> bool:
    if _BROKEN.search(line):
        return True
    for old in gone:
        if item_id := split_block_id(old)[1]:
            cut = old.startswith(line) and len(old) - len(item_id) < len(line) < len(old)
            glued = line.endswith(f"^{item_id}") and not split_block_id(line)[1]
            if cut or glued or (len(line) > 1 and item_id.endswith(line)):
                return True
    return False


def _has_foreign_text(line: str, gone: list[str], unseen: list[Written]) -> bool:
    """Words that a command wrote elsewhere, under an id; or words typed elsewhere, under another item's id."""
    if not (item_id := split_block_id(line)[1]):
        return False
    for written in unseen:
        if written.entry and written.entry.kind != PROPERTY:
            text, its_id = split_block_id(written.entry.text.strip())
            words = _BULLET.sub("", text)
            foreign = len(words) >= _TELLING and words in line and not any(words in old for old in gone)
            if foreign and (written.ts or its_id != item_id):
                return True
    return False
