"""Level 1: FTS5 finds the likely notes, and each is then scored as a whole and by its best passage."""

from __future__ import annotations

import re
from math import sqrt

from memvault.core.text.bm25 import rarity, saturated
from memvault.core.text.query_terms import query_terms
from memvault.core.text.words import BREAK
from memvault.features.search.index import totals, vocabulary
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from sqlite3 import Connection

    from memvault.features.search.filters import Scope
    from memvault.features.search.question import Question

NAME_WEIGHT = 3.0  # A word in a note's title counts as this many in its text.
NEIGHBOUR = 0.6  # A word in the passage before or after counts for this much.
UNDER_HEADING = 0.6  # So does a word in the heading above,
SECTION_LENGTH = 12  # for this many passages.


class Term(Record):
    """One word of the question: its stem, the other forms in this vault, and how much it tells."""

    forms: dict[str, float]
    rarity: float  # Among notes.
    share: float


class Candidate:
    """A note that may answer the question."""

    def __init__(self, note: int, path: str, day: int | None, time: float, shape: str, names: str, body: str) -> None:
        self.note = note
        self.path = path
        self.day = day
        self.time = time
        self.shape = shape
        self.names = names
        self.body = body
        self.whole = 0.0  # BM25 of the whole note.
        self.own: dict[int, float] = {}  # Passage -> the weight of the words in it and in its heading.
        self.near: dict[int, float] = {}  # BM25 of the passage with those on either side, which may hold the words.
        self.subjects: set[int] = set()  # The passages that start with one of the words.
        self.words = 0  # How many of the question's words it holds.

    def passages_with(self, phrase: str) -> list[int]:
        """The passage in which each occurrence starts. A phrase may run over a line break."""
        body = self.body
        if " " in phrase:
            if not all(f" {term} " in body for term in phrase.split()):
                return []
            places = [found.start() for found in re.finditer(_across_lines(phrase), body)]
        else:
            places, needle, at = [], f" {phrase} ", -1
            while (at := body.find(needle, at + 1)) >= 0:
                places.append(at)
        passages, passage, last = [], 0, 0
        for place in places:
            passage += body.count(BREAK, last, place)
            passages.append(passage)
            last = place
        return passages

    def section(self, passage: int) -> list[int]:
        """The first passages under that one, if it is a heading."""
        level = self.shape[passage]
        found: list[int] = []
        for n in range(passage + 1, len(self.shape)) if level.isdigit() else ():
            if self.shape[n] <= level or len(found) == SECTION_LENGTH:
                break
            if not self.shape[n].isdigit():
                found.append(n)
        return found

    def is_named(self, terms: str) -> bool:
        return bool(terms) and f"{BREAK} {terms} {BREAK}" in f"{BREAK}{self.names}{BREAK}"

    def holds(self, phrase: str) -> bool:
        return f" {phrase} " in self.names or bool(self.passages_with(phrase))


def _across_lines(phrase: str) -> str:
    return " " + rf" (?:\{BREAK} )?".join(map(re.escape, phrase.split())) + "(?= )"


def weigh(db: Connection, question: Question) -> list[Term]:
    """The question's words. One that the vault does not hold in any form has no `forms`."""
    count, found = totals(db)[0], []

    def holders(term: str) -> int:
        return sum(notes for (notes,) in db.execute("SELECT doc FROM vocabulary WHERE term = ?", (term,)))

    for asked in query_terms(question.text, vocabulary(db), guess=True, stop_words=True):
        holding = holders(asked.term) or sum(map(holders, asked.forms))
        found.append(Term(asked.forms, rarity(min(count, holding), count), asked.weight))
    return found


def likely_notes(db: Connection, question: Question, terms: list[Term], scope: Scope, size: int) -> set[int]:
    """The best `size` notes by FTS5's own BM25, and as many again for the phrases and for the dates."""

    def best(match: str, condition: str = "1") -> list[int]:
        rows = db.execute(
            f"SELECT notes.id FROM texts JOIN notes ON notes.id = texts.rowid WHERE texts MATCH :match "
            f"AND {scope.where} AND ({condition}) ORDER BY bm25(texts, {NAME_WEIGHT}, 1), notes.path LIMIT {size}",
            {**scope.values, "match": match},
        )
        return [note for (note,) in rows]

    words = _any_of(form for term in terms for form in term.forms)
    found = set(best(" AND ".join(f'"{phrase}"' for phrase in question.phrases)) if question.phrases else ())
    if question.strict:
        return found
    if words:
        found.update(best(words))
        if len(found) >= size and (
            literals := _any_of(phrase for phrase in question.literals.values() if " " in phrase)
        ):
            found.update(best(literals))
    if question.periods:
        dated = " OR ".join(f"notes.day BETWEEN {period.first} AND {period.last + 7}" for period in question.periods)
        found.update(best(words, dated) if words else ())
        latest = f"SELECT id FROM notes WHERE ({dated}) AND {scope.where} ORDER BY day, path LIMIT {size}"
        found.update(note for (note,) in db.execute(latest, scope.values))
    return found


def _any_of(phrases: Iterable[str]) -> str:
    # Terms hold no ASCII punctuation, so quoting them is enough.
    return " OR ".join(f'"{phrase}"' for phrase in dict.fromkeys(phrases))


def load(db: Connection, notes: Iterable[int]) -> list[Candidate]:
    query = "SELECT id, path, day, time, shape, names, body FROM notes JOIN texts ON texts.rowid = id WHERE id = ?"
    return [Candidate(*row) for note in notes for row in db.execute(query, (note,))]


def score(candidates: list[Candidate], terms: list[Term], mean_length: float) -> None:
    """Fill in each candidate's `whole`, `own`, `near` and `words`."""
    # The lengths of each note's passages, and a last 0 that stands for what is before the first and after the last.
    lengths = []
    starts = tuple(f" {form} " for term in terms for form, worth in term.forms.items() if worth == 1)
    for candidate in candidates:
        texts = candidate.body.split(BREAK)
        candidate.subjects = {n for n, text in enumerate(texts) if text.startswith(starts)}
        lengths.append([*map(len, texts), 0])
    passages = sum(len(each) - 1 for each in lengths)
    mean_window = 3 * sum(map(sum, lengths)) / (passages or 1)
    for term in terms:
        counts = [_counts(candidate, term) for candidate in candidates]
        # A name that is in every note still tells their passages apart.
        weight = term.share * sqrt(term.rarity * rarity(sum(map(len, counts)), passages))
        for candidate, held, length in zip(candidates, counts, lengths, strict=True):
            named = max((worth for form, worth in term.forms.items() if f" {form} " in candidate.names), default=0)
            count = sum(held.values()) + NAME_WEIGHT * named
            candidate.words += count > 0
            candidate.whole += weight * saturated(count, len(candidate.body) / mean_length)
            for n, times in _with_sections(candidate, held).items():
                candidate.own[n] = candidate.own.get(n, 0.0) + weight * min(1.0, times)
            for n in {n + step for n in held for step in (-1, 0, 1)}:
                if 0 <= n < len(length) - 1:
                    count = held.get(n, 0.0) + NEIGHBOUR * (held.get(n - 1, 0.0) + held.get(n + 1, 0.0))
                    size = (length[n - 1] + length[n] + length[n + 1]) / mean_window
                    candidate.near[n] = candidate.near.get(n, 0.0) + weight * saturated(count, size)


def _with_sections(candidate: Candidate, held: dict[int, float]) -> dict[int, float]:
    """A heading hands its words to the text under it, and is itself a match only if there is none."""
    found = dict(held)
    for heading, times in held.items():
        for n in candidate.section(heading):
            found.pop(heading, None)
            found[n] = max(found.get(n, 0.0), UNDER_HEADING * min(1.0, times))
    return found


def _counts(candidate: Candidate, term: Term) -> dict[int, float]:
    """Passage -> how often it holds the term."""
    held: dict[int, float] = {}
    for form, worth in term.forms.items():
        for passage in candidate.passages_with(form):
            held[passage] = held.get(passage, 0.0) + worth
    return held
