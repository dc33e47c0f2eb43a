"""Putting back a line that a text merge deleted without leaving a sign.

When two devices, apart, remove or change one item, the patch of one finds that line gone from the other's text and
hits a line that looks like it. The file is then just as a person might have left it. Only the journals show the
*clash*, perhaps much later, so this looks at the removals that they already hold as well as at those being found.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import PROPERTY
from memvault.core.markdown.items import split_block_id
from memvault.core.merge.journaled import Journaled, Write
from memvault.core.merge.splices import Material, words_of
from memvault.core.text.dates import DAY, timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.core.merge.keys import Entry
    from memvault.core.merge.reading import Reading
    from memvault.core.merge.rev import Counts

_REMOVED = 2  # The count of a line that has gone for the first time. A second removal is always believed.
# A device can be offline for days. So a clash also counts if it is among the last few writes and no older than this,
# and a removal is looked at again for as long.
_RECENT_WRITES = 10
_OFFLINE = 14 * DAY
_SPARE_LINES = 2  # A coarse patch can delete a few lines more than it meant to. Many more are a person's tidying.


def put_back(counts: Counts, readings: list[Reading], journaled: Journaled, skeleton: str, now: str) -> bool:
    """Raise the count of each line whose removal a clash explains. Returns whether there was one."""
    writes = journaled.writes()
    commanded = {key for write in writes if write.by_command for key, count in write.counts if count == _REMOVED}
    in_a_file = [write for write in writes if write.by_command or write.caught_up]
    clashes = [(line, rivals) for line, rivals in contested(in_a_file, journaled) if line.kind != PROPERTY]
    typed = {key: reading.counts[key] for reading in readings for key in reading.by_hand}
    found = [(key, count) for key, count in typed.items() if count > journaled.counts.get(key, 0)]
    writes = [*writes, Write("", now, counts=found, by_hand=True)]
    stray = []
    for at, edit in enumerate(writes):
        gone = [key for key, count in edit.counts if count == counts.get(key) == _REMOVED and key not in commanded]
        if edit.by_hand and gone and are_near(edit, writes[-1], _OFFLINE):
            recent = [write for write in writes[max(at - _RECENT_WRITES, 0) : at] if are_near(write, edit, _OFFLINE)]
            missed = [line for line, rivals in clashes if any(w in recent or are_near(w, edit) for w in rivals)]
            stray += _hit_instead(missed, edit, gone, readings[0], journaled, skeleton)
    counts.update(dict.fromkeys(stray, _REMOVED + 1))
    return bool(stray)


def are_near(first: Write, second: Write, seconds: float = DAY) -> bool:
    """By their devices' clocks."""
    return abs((timestamp(first.ts) or 0) - (timestamp(second.ts) or 0)) < seconds


def contested(writes: list[Write], journaled: Journaled) -> Iterator[tuple[Entry, list[Write]]]:
    """Each line that a command removed or replaced while another device, apart, did so too, with those writes."""
    removers: dict[tuple[str, int], list[Write]] = {}
    for write in writes:
        for key, count in () if write.received else write.counts:
            if not count % 2:
                removers.setdefault((key, count), []).append(write)
    for (key, _), rivals in removers.items():
        apart = len({write.device for write in rivals}) > 1 and any(write.by_command for write in rivals)
        if apart and (entry := journaled.find(key).entry):
            yield entry, rivals


def _hit_instead(
    missed: list[Entry], edit: Write, gone: list[str], base: Reading, journaled: Journaled, skeleton: str
) -> list[str]:
    """Those of the lines that an edit removed which a patch can have taken for the ones that it `missed`."""
    alike = {(line.place, line.kind) for line in missed}
    hit = {key: line for key in gone if (line := journaled.entry(key)) and (line.place, line.kind) in alike}
    if not hit or len(hit) > len(missed) + _SPARE_LINES:
        return []
    added = {key: base.keyed.get(key) or journaled.entry(key) for key, count in edit.counts if count % 2}
    lines = [line for line in added.values() if line and line.kind != PROPERTY]
    material = Material(base, journaled, skeleton, without=added.keys())
    if not all(material.is_splice(line.text.strip(), line.kind) for line in lines):
        return []  # A person was at work.
    others = [block.text for key, block in base.keyed.items() if key not in added and key not in hit]
    return [key for key, line in hit.items() if not _lives_on(line.text, [each.text for each in lines], others)]


def _lives_on(line: str, added: list[str], others: list[str]) -> bool:
    """Whether it was only ticked or shortened, or was one of two wordings of an item, between which a person chose."""
    words, item_id = set(words_of(line.strip()).split()), split_block_id(line)[1]
    if any((kept := words_of(each.strip()).split()) and words.issuperset(kept) for each in added):
        return True
    return bool(item_id) and any(split_block_id(each)[1] == item_id for each in others)
