"""Proposing where to cut a conversation into episodes, and telling which parts are already shelved."""

from __future__ import annotations

from memvault.core.text.dates import utc_iso
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import count_tokens
from memvault.features.transcripts.readers.scan import ASSISTANT
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from memvault.features.shelf.episodes import Episode
    from memvault.features.transcripts.readers.scan import Turn

    Shelvings = dict[str, list["Shelving"]]  # By the conversation's id.

SEGMENT_TOKENS = 6000
PAUSE_SECONDS = 4 * 3600
ALL_TURNS = (1, 10**9)

_RANGE = pattern(r"(.+)#(\d{1,9})(?:-(\d{1,9}))?")


class Segment(Record):
    source: str  # `ID#first-last`, for `import --extract` and `shelve --source`.
    turns: int
    tokens: int
    date: str
    opening: str
    shelved: list[str]  # The episodes that between them cover all of it.


class Shelving(Record):
    """The turns that an episode was made from."""

    first: int
    last: int
    episode: str
    time: float  # When it was shelved.


def parse_source(source: str) -> tuple[str, int, int]:
    """A conversation's id, and the first and last turn meant, counted from 1."""
    found = _RANGE.fullmatch(source)
    return (found[1], int(found[2]), int(found[3] or found[2])) if found else (source, *ALL_TURNS)


def shelvings_of(episodes: Iterable[Episode], shelved_at: Callable[[Episode], float]) -> Shelvings:
    found: Shelvings = {}
    for episode in episodes:
        for source in episode.source.replace(",", " ").split():
            conversation, first, last = parse_source(source)
            found.setdefault(conversation, []).append(Shelving(first, last, episode.id, shelved_at(episode)))
    return found


class Segmenter:
    """Cuts before a user's turn, after a long pause or once a segment is heavy. It holds no dialogue."""

    def __init__(self, label: Callable[[str], str], first: int = 1) -> None:
        self._label = label
        self._first = first
        self._segments: list[Segment] = []
        self._time: float | None = None
        self._ends: list[float | None] = []  # The time of each segment's last turn.

    def add(self, turn: Turn) -> None:
        if not self._segments or self._cuts_before(turn, self._segments[-1].tokens):
            day = "" if turn.time is None else utc_iso(turn.time)[:10]
            self._segments.append(Segment("", 0, 0, day, self._label(turn.text), []))
            self._ends.append(None)
        self._segments[-1].turns += 1
        self._segments[-1].tokens += count_tokens(turn.text)
        self._ends[-1] = self._time = turn.time or self._time

    def finish(self, conversation: str, shelvings: Shelvings, modified: float) -> list[Segment]:
        """`modified` is when the transcript was last written."""
        first = self._first
        for segment, end in zip(self._segments, self._ends, strict=True):
            last = first + segment.turns - 1
            segment.source = f"{conversation}#{first}-{last}"
            segment.shelved = _covering(shelvings.get(conversation, []), first, last, min(end or modified, modified))
            first = last + 1
        return self._segments

    def _cuts_before(self, turn: Turn, tokens: int) -> bool:
        if turn.role == ASSISTANT:
            return tokens >= 4 * SEGMENT_TOKENS  # An agent that worked alone for a long time.
        paused = turn.time is not None and self._time is not None and turn.time - self._time >= PAUSE_SECONDS
        return paused or tokens >= SEGMENT_TOKENS


def _covering(shelvings: list[Shelving], first: int, last: int, said_by: float) -> list[str]:
    # A bare id means the whole conversation as it was then, and the conversation may have gone on.
    known = (each for each in shelvings if (each.first, each.last) != ALL_TURNS or said_by <= each.time)
    overlapping = [each for each in known if each.first <= last and each.last >= first]
    overlapping.sort(key=lambda each: (each.first, each.last, each.episode))
    for each in overlapping:
        if each.first <= first:
            first = max(first, each.last + 1)
    return list(dict.fromkeys(each.episode for each in overlapping)) if first > last else []
