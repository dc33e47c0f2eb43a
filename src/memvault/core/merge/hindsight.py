"""A second look at what was taken for a hand edit, once the other device's journal is here.

A text merge can leave `status: 4done`, or take out an item, on a device that has not yet heard of the other write.
The change then counts, as a person's would. But it gets a count that marks it, so later readers know to look again.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROPERTY
from memvault.core.merge.keys import Entry
from memvault.core.merge.reading import SUSPECT_REMOVAL, SUSPECT_VALUE
from memvault.core.merge.splices import STATUSES
from memvault.core.text.dates import timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.core.merge.reading import Reading
    from memvault.core.merge.reconcile import Journaled, Write
    from memvault.core.merge.splices import Material
    from memvault.core.merge.text_merges import Evidence

_NEAR = 86400  # Seconds. Writes further apart than this, by their devices' clocks, do not explain each other.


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
        near = _writes_near(key, count, journaled.writes())
        if not block and _is_a_stray_removal(key, near, journaled):
            reading.doubted = True
        elif block and block.kind == PROPERTY and _is_a_spliced_value(block.text, near, journaled, material):
            reading.spliced.append(Entry(block.text, block.place, PROPERTY))
        else:
            continue
        reading.counts[key] += 1
        reading.by_hand.discard(key)


def _is_a_stray_removal(key: str, near: list[Write], journaled: Journaled) -> bool:
    """A patch that finds its item changed by the other side deletes one that looks like it, which no command did."""
    if any(each == key and not count % 2 for write in near if write.change_line for each, count in write.counts):
        return False
    return any(entry.kind == ITEM for entry in _contested(near, journaled))


def _is_a_spliced_value(text: str, near: list[Write], journaled: Journaled, material: Material) -> bool:
    """A person may shorten a topic, so that needs a clash. A stray hash or a broken status needs a second writer."""
    name, _, value = text.partition(":")
    if any(write.spliced for write in near):
        return True
    if any(entry.kind == PROPERTY and entry.text.startswith(f"{name}:") for entry in _contested(near, journaled)):
        return True
    unreadable = name == "status" and value.strip() not in STATUSES
    return len({write.device for write in near}) > 1 and (unreadable or material.keeps_the_end_of_a_rev(text))


def _writes_near(key: str, count: int, writes: list[Write]) -> list[Write]:
    """The writes around the one that found the change. If it is being found now, those around the last."""
    found = [write for write in writes if (key, count) in write.counts] or writes[-1:]
    times = [timestamp(write.ts) or 0 for write in found[:1]]
    return [write for write in writes if abs((timestamp(write.ts) or 0) - times[0]) < _NEAR]


def _contested(writes: list[Write], journaled: Journaled) -> Iterator[Entry]:
    """The lines that a command removed or replaced while another device, apart, did so too."""
    removers: dict[tuple[str, int], list[Write]] = {}
    for write in writes:
        for key, count in () if write.received else write.counts:
            if not count % 2:
                removers.setdefault((key, count), []).append(write)
    for (key, _), rivals in removers.items():
        apart = len({write.device for write in rivals}) > 1 and any(write.change_line for write in rivals)
        if apart and (entry := journaled.find(key).entry):
            yield entry
