"""Reading one file against its own `rev`: what it holds, and what a person changed in it."""

from __future__ import annotations

from memvault.core.markdown.blocks import CHANGE, REV
from memvault.core.markdown.note import Note
from memvault.core.merge.changelog import is_spliced_change, is_whole, log_marks
from memvault.core.merge.keys import assign_keys
from memvault.core.merge.markers import split_sides
from memvault.core.merge.rev import ARCHIVED, Counts, parse_marks, parse_rev, raise_to
from memvault.core.text.patterns import pattern

# Where two lines have been run together. Neither a person nor a command writes these.
SEAM = pattern(
    r"[\w.]- (?:\[[ x]\] |\d{4}-\d\d-\d\d \d\d:\d\dZ · )|^## (?:Change Log|Todos|Handoff)\S.* \^[a-z]+-[0-9a-f]{6}$"
    r"| \^(?!log-)[a-z]+-[0-9a-f]{6}[g-z]|\dZ · .*(?<!log-)\b[0-9a-f]{7,16}-[0-9a-f]{4}$| log:[0-9a-f.]{4,} -->$"
)
_LOG_ID = pattern(r" \^log-[0-9a-f]{16}-[0-9a-f]{4}$")


class Reading:
    def __init__(self, text: str, *, side: bool = False, trusted: bool = True) -> None:
        """`side` marks one side of git's markers. Without `trusted`, an absent item proves nothing."""
        self.note = Note(text)
        self.keyed = assign_keys(self.note)
        lines = [block.text for block in self.note.of_kind(REV)]
        revs = [parse_rev(line) for line in lines]
        self.side = side
        self.has_rev = bool(revs)
        self.sound = len(revs) == 1 and revs[0][1]
        self.marks = parse_marks(lines[0]) if self.sound else set()
        self.rev: Counts = {}
        for counts, _ in revs:
            raise_to(self.rev, counts)
        self.merged = side or (self._shows_a_merge() if self.sound else self.has_rev)
        self.intact = self.sound and trusted and not self.merged
        self.spliced: list[str] = []  # Set by memvault.core.merge.damage.
        self.doubted = False
        self.counts = dict(self.rev)
        self.by_hand: set[str] = set()
        if self.intact:
            self._count_hand_edits()
        else:
            self._count_unlisted()

    def _shows_a_merge(self) -> bool:
        """A text merge often leaves one side's `rev` whole. The other side's lines, or a seam, give it away."""
        marks = log_marks(self.note)
        logged = [block.text for block in self.note.of_kind(CHANGE)]
        new = [block.text for key, block in self.keyed.items() if key not in self.rev and "\n" not in block.text]
        return (
            not marks <= self.marks
            or (len(marks) < len(logged) and any(is_spliced_change(line) for line in logged))
            or any(SEAM.search(line) or (_LOG_ID.search(line) and not is_whole(line)) for line in new)
        )

    def _count_hand_edits(self) -> None:
        present = {key for key, count in self.counts.items() if count % 2 and key != ARCHIVED}
        self.by_hand = present.symmetric_difference(self.keyed)
        for key in self.by_hand:
            self.counts[key] = self.counts.get(key, 0) + 1

    def _count_unlisted(self) -> None:
        """With no `rev` to trust, an absent item proves nothing: only additions are inferred."""
        self.by_hand = {key for key in self.keyed if key not in self.counts}
        self.counts.update(dict.fromkeys(self.by_hand, 1))

    def doubt_removals(self) -> None:
        """Keep what was added by hand, but take nothing for removed."""
        self.doubted = True
        for key in self.by_hand - self.keyed.keys():
            self.counts[key] -= 1
            self.by_hand.remove(key)

    def found_in(self, archive: bool) -> None:
        """Count a move by hand: a command never leaves a note in a folder that its `rev` denies."""
        if archive != bool(self.counts.get(ARCHIVED, 0) % 2):
            self.counts[ARCHIVED] = self.counts.get(ARCHIVED, 0) + 1
            self.by_hand.add(ARCHIVED)


def read_file(text: str, *, trusted: bool = True) -> list[Reading]:
    """One reading, or one for each side of git's conflict markers."""
    texts = split_sides(text)
    readings = [Reading(side, side=len(texts) > 1, trusted=trusted) for side in texts]
    if len(readings) > 1 and trusted and all(reading.sound for reading in readings):
        _count_agreed_removals(readings)
    return readings


def _count_agreed_removals(sides: list[Reading]) -> None:
    """git mixes one side's `rev` into the other's text. Only a line that every side lists and lacks was removed."""
    for key, count in sides[0].rev.items():
        if (
            count % 2
            and key != ARCHIVED
            and all(side.rev.get(key) == count and key not in side.keyed for side in sides)
        ):
            for side in sides:
                side.counts[key] += 1
                side.by_hand.add(key)


def shares_history(candidate: str, known: set[str]) -> bool:
    """Whether a file's `rev` lists a key that a note is known to have held: evidence that it is a copy."""
    return any(not known.isdisjoint(reading.rev.keys() - {ARCHIVED}) for reading in read_file(candidate))
