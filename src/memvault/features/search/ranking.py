"""A score for each passage of the likely notes, from its words, its neighbours, its note and its meaning."""

from __future__ import annotations

from memvault.features.search import lexical
from memvault.features.search.documents import A_QUESTION, AN_ITEM, LINES
from memvault.features.search.index import totals
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from sqlite3 import Connection

    from memvault.core.store.workspace import Workspace
    from memvault.core.text.periods import Period
    from memvault.features.search.filters import Scope
    from memvault.features.search.lexical import Candidate, Term
    from memvault.features.search.question import Question

    # Note -> its similarity to the question, and the passage that is most alike.
    Likeness = dict[int, tuple[float, int]]

POOL = 40  # How many notes are scored closely, beyond the number asked for.
PASSAGE_SHARE = 0.6  # The rest is the whole note's.
ANSWER_SHARE = 0.4  # Of the words of a line that asks something, for the line after it.
NO_SUBJECT_SHARE = 0.67  # For a line that starts with none of the words. Its subject or its speaker comes first.
DATE_BONUS = 0.5
DAYS_TO_REPORT = 7  # What happened on a day is often written down in the week after it.
LITERAL_BONUS = 0.5
PHRASE_BONUS = 2.0
NAME_BONUS = 1.0  # For the note whose name or title is the query.
MEANING_WEIGHT = 0.3
BARELY = 0.05  # The words of a passage that is shown only because its note matches, or its meaning.
FURTHER_PASSAGES = 4
FURTHER_SHARE = 0.5  # A further passage holds at least this much of the weight of its note's best.


class Match(Record):
    """A passage of a note, by number. None stands for the note as a whole."""

    note: int
    passage: int | None
    score: float
    further: tuple[int, ...] = ()  # The note's other prose that matches, the best first.


class Ranking:
    """The notes that may answer a question, scored."""

    def __init__(
        self, ws: Workspace, db: Connection, question: Question, terms: list[Term], scope: Scope, size: int,
        likeness: Likeness,
    ) -> None:  # fmt: skip
        notes = lexical.likely_notes(db, question, terms, scope, size + POOL)
        if not question.strict:
            notes.update(sorted(likeness, key=likeness.__getitem__, reverse=True)[: size + POOL])
        # Of two equal matches, the later is the likelier to hold.
        candidates = sorted(lexical.load(db, notes), key=lambda each: (each.time, each.path), reverse=True)
        lexical.score(candidates, terms, totals(db)[1])
        top = _Best(candidates)
        # Word scores are relative to this vault's best. Scaled by how much of the question that one holds, they can
        # be compared between vaults, and leave more to meaning when the words match poorly.
        self._answered = (1 + max((each.words for each in candidates), default=0)) / (1 + len(terms))
        meaning = _scaled(likeness, MEANING_WEIGHT / self._answered)
        self._notes = []
        for candidate in candidates:
            if not question.strict or all(map(candidate.holds, question.phrases)):
                note = _ScoredNote(ws, candidate, question, top, *meaning.get(candidate.note, (0.0, None)))
                if not (scope.tag or scope.agent) or note.keep_only(_allowed(db, candidate, scope)):
                    self._notes.append(note)

    def hits(self) -> list[Match]:
        """Each item that matches, and each note's best prose."""
        return self._best_first(match for note in self._notes for match in note.hits())

    def lines(self) -> list[Match]:
        """Every passage that matches, and the prose around it."""
        return self._best_first(match for note in self._notes for match in note.lines())

    def _best_first(self, matches: Iterable[Match]) -> list[Match]:
        found = sorted((match for match in matches if match.score > 0), key=lambda match: -match.score)
        for match in found:
            match.score *= self._answered
        return found


class _Best:
    """The highest of each kind of score, by which the others are divided."""

    def __init__(self, candidates: list[Candidate]) -> None:
        self.whole = max((each.whole for each in candidates), default=0) or 1
        self.near = max((max(each.near.values(), default=0) for each in candidates), default=0) or 1
        self.own = max((max(each.own.values(), default=0) for each in candidates), default=0) or 1


class _ScoredNote:
    def __init__(
        self, ws: Workspace, candidate: Candidate, question: Question, top: _Best, meaning: float, alike: int | None
    ) -> None:
        self._candidate = candidate
        self._top = top
        self._whole = (1 - PASSAGE_SHARE) * candidate.whole / top.whole
        self._bonus = NAME_BONUS * candidate.is_named(question.terms) + _timeliness(candidate.day, question.periods)
        self._meaning, self._alike = meaning, alike
        self._exact_bonus, self._exact = _exactness(ws, candidate, question)
        own = candidate.own
        matching = set(self._exact if question.strict else own)
        if alike is not None and alike < len(candidate.shape) and not question.strict:
            matching.add(alike)
        #: The passages that match, the best first.
        self._order = sorted(
            matching, key=lambda n: (n not in self._exact, -own.get(n, 0.0), -candidate.near.get(n, 0.0), n)
        )

    def keep_only(self, allowed: list[int]) -> bool:
        """False if that leaves nothing. Where only the note's name or date matched, its first such passage shows it."""
        passes = set(allowed)
        self._order = [n for n in self._order if n in passes] if self._order else allowed[:1]
        return bool(self._order)

    def hits(self) -> Iterator[Match]:
        note, shape, own = self._candidate.note, self._candidate.shape, self._candidate.own
        items = [n for n in self._order if shape[n] == AN_ITEM]
        yield from (Match(note, n, self._score_of(n), ()) for n in sorted(items, reverse=True))
        if prose := [n for n in self._order if shape[n] != AN_ITEM]:
            best, *rest = prose
            further = [n for n in rest if own.get(n, 0.0) >= FURTHER_SHARE * own.get(best, 0.0) > 0]
            # Among items, prose has only its own words to thank.
            score = self._score_of(best) if items else self._score_of_note()
            yield Match(note, best, score, tuple(further[:FURTHER_PASSAGES]))
        elif not items:
            yield Match(note, None, self._score_of_note())

    def lines(self) -> Iterator[Match]:
        candidate, shape = self._candidate, self._candidate.shape
        beside = (n + step for n in candidate.near for step in (-1, 0, 1) if 0 <= n + step < len(shape))
        passages = sorted({*self._order, *(n for n in beside if shape[n] in LINES)}, reverse=True)
        if self._bonus or not passages:  # The question names the note or its day, so the rest follows from its start.
            passages += sorted({n for n, kind in enumerate(shape) if kind in (AN_ITEM, *LINES)}.difference(passages))
        yield from (Match(candidate.note, n, self._score_of(n), ()) for n in passages)

    def _score_of_note(self) -> float:
        near, shape = self._candidate.near, self._candidate.shape
        headings = (n for n in near if shape[n].isdigit())
        window = max((near.get(n, 0.0) for n in (*self._order, *headings)), default=0) / self._top.near
        return self._whole + PASSAGE_SHARE * window + self._bonus + self._exact_bonus + self._meaning

    def _score_of(self, passage: int) -> float:
        """What is said of the whole note counts for a passage only as far as the passage matches."""
        candidate = self._candidate
        alone = candidate.shape[passage] == AN_ITEM  # The items beside it are about other things.
        words = candidate.own.get(passage, 0.0) / self._top.own if alone else self._in_context(passage)
        bonus = self._bonus + self._exact_bonus * (passage in self._exact)
        return (words or BARELY) * (PASSAGE_SHARE + self._whole + bonus) + self._meaning * (passage == self._alike)

    def _in_context(self, passage: int) -> float:
        """The mean of a line's own words and of the windows that hold it, since prose runs on from line to line."""
        candidate, top = self._candidate, self._top
        windows = range(max(0, passage - 1), min(len(candidate.shape), passage + 2))
        near = sum(candidate.near.get(n, 0.0) for n in windows) / top.near
        words = (candidate.own.get(passage, 0.0) / top.own + near) / (1 + len(windows))
        if passage and candidate.shape[passage - 1] == A_QUESTION:
            words += ANSWER_SHARE * candidate.own.get(passage - 1, 0.0) / top.own
        return words if passage in candidate.subjects else words * NO_SUBJECT_SHARE


def latest(db: Connection, scope: Scope, limit: int) -> list[Match]:
    """With no question: the newest notes that pass the filters, or their items if a tag is asked for."""
    passage, source = (
        ("passage", f"JOIN items ON note = notes.id AND {scope.item_where}") if scope.tag else ("NULL", "")
    )
    rows = db.execute(
        f"SELECT notes.id, {passage} FROM notes {source} WHERE {scope.where} ORDER BY time DESC, path, 2 LIMIT {limit}",
        scope.values,
    )
    return [Match(note, n, 0.0) for note, n in rows]


def _scaled(likeness: Likeness, weight: float) -> Likeness:
    """With the least alike note at 0, and the most alike at `weight`."""
    alike = [similarity for similarity, _ in likeness.values()] or [0.0]
    least, spread = min(alike), max(alike) - min(alike)
    return {
        note: (weight * ((similarity - least) / spread if spread else 1), passage)
        for note, (similarity, passage) in likeness.items()
    }


def _timeliness(day: int | None, periods: list[Period]) -> float:
    if day is None:
        return 0.0
    late = [max(0, day - period.last) for period in periods if day >= period.first]
    return DATE_BONUS * max(0.0, 1 - min(late) / (DAYS_TO_REPORT + 1)) if late else 0.0


def _exactness(ws: Workspace, candidate: Candidate, question: Question) -> tuple[float, set[int]]:
    """The bonus for quoted phrases and for text that is there as typed, and the passages that earn it."""
    bonus = PHRASE_BONUS if question.phrases and all(map(candidate.holds, question.phrases)) else 0.0
    held = {text: phrase for text, phrase in question.literals.items() if candidate.holds(phrase)}
    if not held:
        return bonus, set()
    # The index keeps no punctuation or capitals, so for those the note itself is read.
    marked = [text for text in held if text.isupper() or not text.replace(" ", "").isalnum()]
    note = ws.text_if_readable(candidate.path) if marked else None
    source = "" if note is None else f"{candidate.path}\n{note}"
    lower = source.lower()
    typed = len(held) - sum(text not in source if text.isupper() else text.lower() not in lower for text in marked)
    bonus += LITERAL_BONUS * (len(held) / 2 + typed) / len(question.literals)
    passages = {passage for phrase in held.values() for passage in candidate.passages_with(phrase)}
    return bonus, {n for each in passages for n in candidate.section(each) or [each]}


def _allowed(db: Connection, candidate: Candidate, scope: Scope) -> list[int]:
    """The passages that have the tag and the author asked for."""
    query = f"SELECT passage, {scope.item_where} FROM items JOIN notes ON notes.id = note WHERE note = :note"
    passes = dict(db.execute(query, {**scope.values, "note": candidate.note}))
    (agent,) = db.execute("SELECT agent FROM notes WHERE id = ?", (candidate.note,)).fetchone()
    prose = not scope.tag and agent == scope.agent
    return [passage for passage in range(len(candidate.shape)) if passes.get(passage, prose)]
