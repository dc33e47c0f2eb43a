"""Search: from a question and filters to hits."""

from __future__ import annotations

from memvault.errors import MemvaultError
from memvault.features.search.filters import Filters, Scope
from memvault.features.search.hits import Hit, describe
from memvault.features.search.index import with_index
from memvault.features.search.question import Question
from memvault.features.search.ranking import latest, rank

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from memvault.core.store.workspace import Workspace

__all__ = ["Filters", "Hit", "search"]


def search(
    ws: Workspace, query: str, *, limit: int = 10, semantic: bool = False, filters: Filters | None = None
) -> list[Hit]:
    """The best passage of each of the best notes. With an empty query, the newest that pass the filters."""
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
            return describe(ws, db, latest(db, scope, limit), ())
        likeness = vectors.likeness(db, question.text, scope) if vectors else {}
        return describe(ws, db, rank(ws, db, question, scope, limit, likeness), question.terms.split())

    return with_index(ws, work)
