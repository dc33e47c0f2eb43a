"""Matches, read from the notes themselves, and put in the order that their standing gives them."""

from __future__ import annotations

from functools import partial

from memvault.features.knowledge.projects import is_anothers_memory
from memvault.features.search.documents import AN_ITEM, Document, Passage
from memvault.features.search.index import notes_ruling_on
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from sqlite3 import Connection

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim
    from memvault.features.knowledge.knowledge import Knowledge
    from memvault.features.search.ranking import Match

FALLEN_SHARE = 0.5  # Of its score, when a claim that no longer stands competes for a place.


class FoundNote(Record):
    document: Document
    zone: str
    status: str
    time: float
    day: int | None  # The ordinal of the day that it is about.


class Found(Record):
    note: FoundNote
    passage: Passage
    score: float
    further: list[Passage] = []
    claim: Claim | None = None  # The passage's item, if it is one.
    known: Knowledge | None = None  # What to ask about the claim.

    @property
    def stands(self) -> bool:
        return not (self.claim and self.known and self.known.rulings.fall_of(self.claim))


def choose(ws: Workspace, db: Connection, matches: list[Match], limit: int, *, heirs: bool = True) -> list[Found]:
    """The best `limit`, with those that stand first. A correction takes the rank of what it corrects.

    Only the notes of the best matches are read, and of more only when some of those have fallen.
    """
    reader = _Reader(ws, db)
    placed: dict[tuple[str, int], Found] = {}
    for start in range(0, len(matches), limit):
        if sum(found.score >= matches[start].score for found in placed.values()) >= limit:
            break
        for found in reader.judged(matches[start : start + limit], heirs=heirs):
            found.score *= 1 if found.stands else FALLEN_SHARE
            placed.setdefault((found.note.document.path, found.passage.line), found)
    best = sorted(placed.values(), key=lambda found: (-found.score, not found.stands))[:limit]
    standing, fallen = [found for found in best if found.stands], [found for found in best if not found.stands]
    for found in fallen if standing else ():
        found.score = min(found.score, standing[-1].score)  # Hits from several vaults are merged by score.
    return standing + fallen


class _Reader:
    def __init__(self, ws: Workspace, db: Connection) -> None:
        self._ws = ws
        self._db = db
        self._notes: dict[str, FoundNote | None] = {}

    def judged(self, matches: list[Match], *, heirs: bool) -> Iterator[Found]:
        read = [found for match in matches if (found := self._read(match))]
        known = self._judge([found for found in read if found.passage.item])
        for found in read:
            if known and found.claim and heirs:
                others = (c for c in _in_force(found.claim, known) if not is_anothers_memory(self._ws, c.path))
                yield from filter(None, [self._place_of(other, known, found.score) for other in others])
            yield found

    def _judge(self, read: list[Found]) -> Knowledge | None:
        """Give each of these items its claim, and the knowledge to ask about it."""
        if not read:
            return None
        from memvault.features.knowledge.knowledge import KNOWING_KINDS, Knowledge, knowledge_of
        from memvault.features.knowledge.standing import named_ids

        ws, items = self._ws, [(found, item) for found in read if (item := found.passage.item)]
        known = Knowledge(ws, [], [], recorded=False)
        ruling_on = partial(notes_ruling_on, self._db)
        # A device that has only searched has not read the journals yet, which takes longer than indexing the notes.
        # It need not, as long as the items stand alone: nothing rules on them, and they name nothing.
        ruling = ruling_on({item.id for _, item in items})
        alone = not (ws.journal.has_tables or ruling or any(named_ids(known.claim_of(item)) for _, item in items))
        if not alone:
            # With `ruling`, a claim that someone has copied into a note of their own falls with its original.
            own = (path for path in ruling if not is_anothers_memory(ws, path))
            known = knowledge_of(ws, {*own, *(found.note.document.path for found in read)}, ruling_on=ruling_on)
        undated = {
            item.id for found, item in items if item.author and (alone or found.note.document.kind not in KNOWING_KINDS)
        }
        times = ws.journal.written_times(undated) if undated else {}
        for found, item in items:
            found.claim, found.known = known.claim_of(item), known
            found.claim.added = found.claim.added or times.get(item.id)
        return known

    def _read(self, match: Match) -> Found | None:
        (path,) = self._db.execute("SELECT path FROM notes WHERE id = ?", (match.note,)).fetchone()
        if not (note := self._note(path)):
            return None
        passages = note.document.passages  # Fewer than the index has, if the note was cut short just now.
        first, *further = [
            passages[n] if n is not None and n < len(passages) else note.document.opening
            for n in (match.passage, *match.further)
        ]
        return Found(note, first, match.score, further)

    def _place_of(self, claim: Claim, known: Knowledge, score: float) -> Found | None:
        if not (note := self._note(claim.path)):
            return None
        written = (each for each in note.document.passages if each.item and each.item.id == claim.id)
        # One that is not in the file yet is in a conflict copy, or in a journal.
        return Found(note, next(written, Passage(claim.text, claim.line, "", AN_ITEM, claim)), score, [], claim, known)

    def _note(self, path: str) -> FoundNote | None:
        """None if it went away during the search."""
        if path not in self._notes:
            query = "SELECT kind, zone, status, time, day FROM notes WHERE path = ? AND kind IS NOT NULL"
            row = self._db.execute(query, (path,)).fetchone()
            text = self._ws.text_if_readable(path) if row else None
            self._notes[path] = None if text is None else FoundNote(Document(path, row[0], text), *row[1:])
        return self._notes[path]


def _in_force(claim: Claim, known: Knowledge) -> list[Claim]:
    """What must be read before this claim, whatever its own words: its corrections, or a dispute's stronger side."""
    standing = known.standing(claim)
    stronger = map(known.get, standing.disputed_with) if standing.outweighed else ()
    return [*known.rulings.heirs(claim.id), *filter(None, stronger)]
