"""A match as the caller sees it: where it is, what it says, and how far to trust it."""

from __future__ import annotations

from memvault.core.text.dates import age, utc_iso
from memvault.core.text.terms import term_lines
from memvault.core.text.tokens import one_line
from memvault.errors import MemvaultError
from memvault.features.search.documents import Document, Passage
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from sqlite3 import Connection

    from memvault.core.store.workspace import Workspace
    from memvault.features.search.ranking import Match

SNIPPET_WIDTH = 280
_STEP = 40


class Hit(Record):
    path: str
    title: str
    line: int
    snippet: str
    score: float
    heading: str = ""
    zone: str = ""
    status: str | None = None
    updated: str | None = None
    age: str = ""  # Since `added` where that is known, else since `updated`.
    id: str | None = None  # From here on: only for a hit on an item.
    added: str | None = None  # When a command wrote it.
    author: str | None = None
    tag: str | None = None
    confidence: str | None = None
    source: str | None = None
    why: str | None = None
    done: bool | None = None
    hypothesis: bool = False
    supersedes: str | None = None
    superseded_by: str | None = None  # The correction's id, and the note that holds it.
    superseded_in: str | None = None
    vault: str | None = None  # The root of another vault that `path` is relative to.


def describe(ws: Workspace, db: Connection, matches: list[Match], stems: Collection[str]) -> list[Hit]:
    """Quote each match from the note itself."""
    documents: dict[str, Document] = {}
    hits = []
    for match in matches:
        query = "SELECT path, kind, zone, status, time FROM notes WHERE id = ?"
        path, kind, zone, status, time = db.execute(query, (match.note,)).fetchone()
        if path not in documents:
            try:
                text = ws.read_text(path)
            except MemvaultError:
                text = None
            if text is None:  # It went away during the search.
                continue
            documents[path] = Document(path, kind, text)
        document = documents[path]
        passage = _passage(document, match.passage)
        hit = Hit(
            path, one_line(document.title), passage.line, _snippet(passage.text, stems), round(match.score, 4),
            passage.heading, zone, status or None, utc_iso(max(0, time)), age(ws.time - time),
        )  # fmt: skip
        if item := passage.item:
            hit = hit.replace(
                id=item.id, author=item.author, tag=item.tag, confidence=item.confidence, source=item.source,
                why=item.why and one_line(item.why, SNIPPET_WIDTH), done=item.done, hypothesis=item.hypothesis,
                supersedes=item.supersedes,
            )  # fmt: skip
        if match.correction:
            query = "SELECT items.id, path FROM items JOIN notes ON notes.id = note WHERE note = ? AND passage = ?"
            hit.superseded_by, hit.superseded_in = db.execute(query, match.correction).fetchone()
        hits.append(hit)
    if items := {hit.id for hit in hits if hit.id}:
        added = ws.journal.written_times(items)
        for hit in hits:
            if hit.id in added:
                hit.added, hit.age = utc_iso(added[hit.id]), age(ws.time - added[hit.id])
    return hits


def _passage(document: Document, number: int | None) -> Passage:
    passages = document.passages
    if number is not None and number < len(passages):
        return passages[number]
    # The note as a whole is shown by its first prose. An item would need its trust looked up.
    prose = (each for each in passages if not each.item and each.heading not in (each.text, *document.properties))
    return next(prose, Passage(document.title, 1, ""))


def _snippet(text: str, stems: Collection[str]) -> str:
    """The text on one line; of a long one, the stretch that holds most of the question's words."""
    text = one_line(text)
    if len(text) <= SNIPPET_WIDTH:
        return text
    found = []  # For each step along the text, the words that start in it.
    for start in range(0, len(text), _STEP):
        piece = term_lines(text[start : start + 2 * _STEP])
        found.append({stem for stem in stems if f" {stem} " in piece})
    span = SNIPPET_WIDTH // _STEP - 2
    best = max(range(len(found)), key=lambda n: (len(set().union(*found[n : n + span])), bool(found[n])))
    start = min(best * _STEP, len(text) - SNIPPET_WIDTH + 20)
    start = text.rfind(" ", max(0, start - 15), start) + 1 or start
    return ("…" if start else "") + one_line(text[start : start + 2 * SNIPPET_WIDTH], SNIPPET_WIDTH)
