"""Search: from a question and filters to hits."""

from __future__ import annotations

from sqlite3 import Connection

from memvault.core.store.workspace import Workspace
from memvault.errors import MemvaultError
from memvault.features.search.filters import Filters, Scope
from memvault.features.search.found import Found, choose
from memvault.features.search.hits import Hit, describe
from memvault.features.search.index import with_index
from memvault.features.search.lexical import Term, weigh
from memvault.features.search.question import Question
from memvault.features.search.ranking import Ranking, latest


def search(
    ws: Workspace, query: str, *, limit: int = 10, semantic: bool = False, filters: Filters | None = None
) -> list[Hit]:
    """The best items, and the best prose of each note. With an empty query, the newest notes that pass the filters."""
    if not isinstance(limit, int) or not 0 < limit < 10**9:
        raise MemvaultError("bad_limit", f"The limit is {limit!r}.", "Give a whole number, one or more.")
    scope = Scope(ws, filters or Filters())
    question = Question(query, ws.now.date())
    vectors = None
    if semantic:
        from memvault.features.search.semantic import open_vectors

        vectors = open_vectors(ws)

    def work(db: Connection) -> list[Hit]:
        if not question.text:
            return describe(ws, choose(ws, db, latest(db, scope, limit), limit, heirs=False), ())
        likeness = vectors.likeness(db, question.text, scope) if vectors else {}
        terms = weigh(db, question)
        matches = Ranking(ws, db, question, terms, scope, limit, likeness).hits()
        return describe(ws, choose(ws, db, matches, limit), _sought(terms))

    return with_index(ws, work)


def best_lines(ws: Workspace, query: str, most: int) -> tuple[list[Found], set[str]]:
    """The lines and items that best answer a question, however many of them one note has, and the terms sought."""
    scope, question = Scope(ws, Filters()), Question(query, ws.now.date())

    def work(db: Connection) -> tuple[list[Found], set[str]]:
        terms = weigh(db, question)
        return choose(ws, db, Ranking(ws, db, question, terms, scope, most, {}).lines(), most), _sought(terms)

    return with_index(ws, work)


def _sought(terms: list[Term]) -> set[str]:
    return {form for term in terms for form in term.forms}
