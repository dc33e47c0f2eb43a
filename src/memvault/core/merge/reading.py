"""Reading one file against its own `rev`: what it holds, and what a person changed in it."""

from __future__ import annotations

from memvault.core.markdown.blocks import CHANGE, PROPERTY, REV, RULE
from memvault.core.markdown.note import Note
from memvault.core.merge.changelog import log_marks
from memvault.core.merge.keys import UPDATED, Entry, assign_keys
from memvault.core.merge.markers import split_sides
from memvault.core.merge.rev import ARCHIVED, Counts, parse_marks, parse_rev, raise_to
from memvault.core.text.dates import timestamp, utc_iso

# The counts that mark a hand edit as one that a text merge may have made. See memvault.core.merge.hindsight.
SUSPECT_VALUE, SUSPECT_REMOVAL = 101, 200


class Reading:
    """One file, compared with its `rev`.

    The `rev` is *sound* if there is just one and its checksum holds. The file is *intact* if, besides, no tool has
    mixed it with another version. Only in an intact file does a missing line mean that a person removed it.
    `rev` holds the counts as they were written, and `counts` adds the changes `by_hand` to them.
    """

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
        self._log_marks = log_marks(self.note)
        # A text merge often leaves one side's `rev` whole. The other side's Change Log lines then give it away.
        self.merged = side or (not self._log_marks <= self.marks if self.sound else self.has_rev)
        self.intact = self.sound and trusted and not self.merged
        self.spliced: list[Entry] = []  # Set by memvault.core.merge.damage.
        self.doubted = False
        self.counts = dict(self.rev)
        self.by_hand: set[str] = set()
        if self.intact:
            self._count_hand_edits()
        else:
            self._count_unlisted()

    @property
    def is_as_written(self) -> bool:
        """Whether the file looks as a command left it, in the parts that have no key too. Most files do."""
        logged = self.note.of_kind(CHANGE)
        if not self.intact or self.by_hand or len(self._log_marks) < len(logged) or self.suspects():
            return False
        blocks = [block for block in self.note.blocks if block.key or block.kind == PROPERTY]
        if len(blocks) > len(self.keyed) + 1:  # `updated` has no key. Any other is a line that stands twice.
            return False
        if not logged:
            return True
        updated = self.note.get(UPDATED) or ""
        moment = timestamp(updated) if updated[16:17] == ":" and len(updated) in (20, 25) else None
        minute = "?" if moment is None else utc_iso(moment)[:16].replace("T", " ")
        return len(self.note.of_kind(RULE)) == 2 and any(minute in block.raw for block in logged)

    def suspects(self) -> list[str]:
        return [key for key, count in self.counts.items() if count in (SUSPECT_VALUE, SUSPECT_REMOVAL)]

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
