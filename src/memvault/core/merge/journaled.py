"""What the merge asks of the journals about one note. The store answers; the merge never reads a file."""

from __future__ import annotations

from memvault.core.merge.keys import Entry
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memvault.core.merge.rev import Counts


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


class Journaled:
    """Each key's highest count, oldest first. The rest is seldom needed, so it is asked for by a call."""

    def __init__(
        self, counts: Counts, find: Callable[[str], Written], writes: Callable[[], list[Write]] = list
    ) -> None:
        self.counts = counts
        self.find = find
        self.writes = writes
