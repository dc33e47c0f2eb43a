"""Reading one file against its own `rev`: what it holds, and what a person changed in it."""

from __future__ import annotations

from memvault.markdown.blocks import REV
from memvault.markdown.note import Note
from memvault.merge.keys import assign_keys
from memvault.merge.markers import split_sides
from memvault.merge.rev import ARCHIVED, Counts, parse_rev, raise_to

# A text merge can splice the digits of two counts. A jump beyond this is taken for such a splice.
_PLAUSIBLE_JUMP = 4


class Reading:
    def __init__(self, text: str, journaled: Counts, *, merged: bool = False) -> None:
        self.note = Note(text)
        self.keyed = assign_keys(self.note)
        revs = [parse_rev(block.text) for block in self.note.of_kind(REV)]
        self.has_rev = bool(revs)
        self.intact = len(revs) == 1 and revs[0][1] and not merged
        self.merged = merged or (self.has_rev and not self.intact)
        self.rev: Counts = {}
        for counts, sound in revs:
            raise_to(self.rev, counts if sound else self._believable(counts, journaled))
        self.counts = dict(self.rev)
        self.by_hand: set[str] = set()
        if self.intact:
            self._count_hand_edits()
        else:
            self._count_unlisted()

    def _believable(self, counts: Counts, journaled: Counts) -> Counts:
        """Of a damaged `rev`, the counts that the file's own text bears out."""
        return {
            key: count
            for key, count in counts.items()
            if (key == ARCHIVED or (key in self.keyed) == bool(count % 2))
            and count <= journaled.get(key, 0) + _PLAUSIBLE_JUMP
        }

    def _count_hand_edits(self) -> None:
        present = {key for key, count in self.counts.items() if count % 2 and key != ARCHIVED}
        self.by_hand = present.symmetric_difference(self.keyed)
        for key in self.by_hand:
            self.counts[key] = self.counts.get(key, 0) + 1

    def _count_unlisted(self) -> None:
        """With no `rev` to trust, an absent item proves nothing: only additions are inferred."""
        self.by_hand = {key for key in self.keyed if key not in self.counts}
        self.counts.update(dict.fromkeys(self.by_hand, 1))

    def found_in(self, archive: bool) -> None:
        """Count a move by hand: a command never leaves a note in a folder that its `rev` denies."""
        if not self.merged and archive != bool(self.counts.get(ARCHIVED, 0) % 2):
            self.counts[ARCHIVED] = self.counts.get(ARCHIVED, 0) + 1
            self.by_hand.add(ARCHIVED)


def read_file(text: str, journaled: Counts) -> list[Reading]:
    """One reading, or one for each side of git's conflict markers."""
    sides = split_sides(text)
    return [Reading(side, journaled, merged=len(sides) > 1) for side in sides]


def shares_history(candidate: str, known: set[str]) -> bool:
    """Whether a file's `rev` lists a key that a note is known to have held: evidence that it is a copy."""
    return any(not known.isdisjoint(reading.rev.keys() - {ARCHIVED}) for reading in read_file(candidate, {}))
