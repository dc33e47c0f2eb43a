"""What a merge gives to the journals, and what it may ask of them about one note."""

from __future__ import annotations

from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from memvault.core.merge.keys import Entry
    from memvault.core.merge.rev import Counts


class Change(Record):
    """A key's new count. An odd count carries the text; an even one needs none."""

    key: str
    count: int
    entry: Entry | None = None


class Written(Record):
    """What the journals hold about a key's highest count."""

    entry: Entry | None
    ts: str = ""  # Empty unless a command made the change.
    change_line: str = ""
    seen: int | None = None  # For an archiving: `total` of the counts that it covered.


class Write(Record):
    """One event of the note."""

    device: str
    ts: str
    change_line: str = ""
    received: bool = False  # Whether it records lines that came from another device in the note itself.
    counts: Sequence[tuple[str, int]] = ()
    spliced: bool = False  # Whether it took out lines that a text merge had garbled.
    by_hand: bool = False  # Whether it records what was taken for a hand edit.
    by_command: bool = False
    caught_up: bool = False  # Whether it took lines out of the note here because another device's journal had.


class Journaled:
    """Each key's highest count, oldest first. The rest is seldom needed, so it is asked for by a call."""

    def __init__(
        self, counts: Counts, find: Callable[[str], Written], writes: Callable[[], list[Write]] = list,
        *, has_a_clash: bool = False,
    ) -> None:  # fmt: skip
        self.counts = counts
        self.find = find
        self.writes = writes
        self.has_a_clash = has_a_clash  # Whether two devices may each have taken one line out of the note.

    def entry(self, key: str) -> Entry | None:
        """The key's text, if a journal here has it."""
        return self.find(key).entry if key in self.counts else None
