"""A match as the caller sees it: where it is, what it says, and how far to trust it."""

from __future__ import annotations

from memvault.core.markdown.fields import ItemFields
from memvault.core.policy.gate import hide_purged
from memvault.core.text.dates import age, utc_iso
from memvault.core.text.terms import term_lines
from memvault.core.text.tokens import one_line
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from memvault.core.store.workspace import Workspace
    from memvault.features.search.documents import Passage
    from memvault.features.search.found import Found

SNIPPET_WIDTH = 280
_STEP = 40


class Excerpt(Record):
    line: int
    heading: str
    snippet: str


class _Place(Record):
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


class Hit(ItemFields, _Place):
    passages: list[Excerpt] = []  # The note's further prose that matches.
    id: str | None = None  # From here on, like the item's fields: only for a hit on an item.
    added: str | None = None
    author: str | None = None
    done: bool | None = None
    hypothesis: bool = False
    standing: str | None = None
    caution: str | None = None  # The standing in words, where it is a reason not to act on the item.
    superseded_by: str | None = None  # The latest correction's id, and the note that holds it.
    superseded_in: str | None = None
    vault: str | None = None  # The root of another vault that `path` is relative to.


def describe(ws: Workspace, chosen: list[Found], sought: Collection[str]) -> list[Hit]:
    """`sought` are the terms around which a long passage is cut."""
    hits = []
    for found in chosen:
        note, passage = found.note, found.passage
        hit = Hit(
            note.document.path,
            one_line(note.document.title),
            passage.line,
            snippet(ws, passage, sought),
            round(found.score, 4),
            passage.heading,
            note.zone,
            note.status or None,
            utc_iso(max(0, note.time)),
            age(ws.time - note.time),
            passages=[Excerpt(each.line, each.heading, snippet(ws, each, sought)) for each in found.further],
        )
        if (claim := found.claim) and (known := found.known):
            vars(hit).update(claim.item_fields())
            hit.id, hit.author, hit.done, hit.hypothesis = claim.id, claim.author, claim.done, claim.hypothesis
            standing = known.standing(claim)
            hit.standing, hit.caution = standing.name, standing.note or None
            for heir in known.rulings.heirs(claim.id)[:1]:
                hit.superseded_by, hit.superseded_in = heir.id, heir.path
            if claim.added is not None:
                hit.added, hit.age = claim.added_iso, age(ws.time - claim.added)
        hits.append(hit)
    return hits


def snippet(ws: Workspace, passage: Passage, sought: Collection[str], width: int = SNIPPET_WIDTH) -> str:
    """The text on one line; of a long one, the stretch that holds most of the question's words."""
    text = one_line(hide_purged(ws, passage.text))  # A purged text is known only while it is whole.
    if len(text) <= width:
        return text
    found = []  # For each step along the text, the words that start in it.
    for start in range(0, len(text), _STEP):
        piece = term_lines(text[start : start + 2 * _STEP])
        found.append({term for term in sought if f" {term} " in piece})
    span = width // _STEP - 2
    best = max(range(len(found)), key=lambda n: (len(set().union(*found[n : n + span])), bool(found[n])))
    start = min(best * _STEP, len(text) - width + 20)
    start = text.rfind(" ", max(0, start - 15), start) + 1 or start
    return ("…" if start else "") + one_line(text[start : start + 2 * width], width)
