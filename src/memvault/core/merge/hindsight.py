"""A second look at what was taken for a hand edit, once the other device's journal is here.

A text merge can leave `status: 4done`, or take out an item, on a device that has not yet heard of the other write.
The change then counts, as a person's would. But it gets a count that marks it, so later readers know to look again.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROPERTY
from memvault.core.merge.clashes import are_near, contested
from memvault.core.merge.keys import Entry
from memvault.core.merge.reading import SUSPECT_REMOVAL, SUSPECT_VALUE
from memvault.core.merge.splices import STATUSES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.merge.journaled import Journaled, Write
    from memvault.core.merge.reading import Reading
    from memvault.core.merge.splices import Material
    from memvault.core.merge.text_merges import Evidence


def mark_suspects(reading: Reading, evidence: Evidence) -> None:
    """Mark a `topic` or `status` that has no new word, and lines that went as `updated` took a strange time."""
    material = evidence.material
    for block in (reading.keyed[key] for key in (reading.by_hand & reading.keyed.keys()) - material.listed):
        changeable = block.kind == PROPERTY and block.text.startswith(("topic:", "status:"))
        if changeable and (material.is_remnant(block.text) or material.stray_hash(block.text)):
            reading.counts[block.key] = SUSPECT_VALUE
    if reading.by_hand and reading.by_hand.isdisjoint(reading.keyed) and evidence.has_a_strange_time():
        for key in reading.by_hand:
            reading.counts[key] = max(reading.counts[key], SUSPECT_REMOVAL)


def review(reading: Reading, journaled: Journaled, material: Material) -> None:
    """Reverse each marked change that the journals now explain."""
    for key in reading.suspects():
        count, block = reading.counts[key], reading.keyed.get(key)
        known = journaled.counts.get(key, 0)
        if known > count or (known == count and journaled.find(key).ts):
            continue  # It is settled, or commands have counted this far.
        around = _writes_near(key, count, journaled.writes())
        if not block and _is_a_stray_removal(key, around, journaled):
            reading.doubted = True
        elif block and block.kind == PROPERTY and _is_a_spliced_value(block.text, around, journaled, material):
            reading.spliced.append(Entry(block.text, block.place, PROPERTY))
        else:
            continue
        reading.counts[key] += 1
        reading.by_hand.discard(key)


def _is_a_stray_removal(key: str, around: list[Write], journaled: Journaled) -> bool:
    """A patch that finds its item changed by the other side deletes one that looks like it, which no command did."""
    if any(each == key and not count % 2 for write in around if write.change_line for each, count in write.counts):
        return False
    return any(entry.kind == ITEM for entry, _ in contested(around, journaled))


def _is_a_spliced_value(text: str, around: list[Write], journaled: Journaled, material: Material) -> bool:
    """A person may shorten a topic, so that needs a clash. A stray hash or a broken status needs a second writer."""
    name, _, value = text.partition(":")
    if any(write.spliced for write in around):
        return True
    if any(entry.kind == PROPERTY and entry.text.startswith(f"{name}:") for entry, _ in contested(around, journaled)):
        return True
    unreadable = name == "status" and value.strip() not in STATUSES
    return len({write.device for write in around}) > 1 and (unreadable or material.keeps_the_end_of_a_rev(text))


def _writes_near(key: str, count: int, writes: list[Write]) -> list[Write]:
    """The writes around the one that found the change. If it is being found now, those around the last."""
    found = [write for write in writes if (key, count) in write.counts] or writes[-1:]
    return [write for write in writes if are_near(write, found[0])]
