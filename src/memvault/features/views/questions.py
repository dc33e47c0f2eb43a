"""The dashboard's questions about a project: those of `review` that need no journal, checkout or date."""

from __future__ import annotations

from itertools import islice

from memvault.core.markdown.escapes import quote
from memvault.core.text.dates import DAY
from memvault.core.text.digests import digest
from memvault.core.text.ndjson import json_line
from memvault.features.knowledge.standing import UNDERMINED
from memvault.features.views.outlines import SAYING_PARTS
from memvault.features.views.pages import claim_link, is_shared

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim
    from memvault.features.views.outlines import Outline, Outlines

    Ranked = tuple[int, str]  # The lower the rank, the sooner it should be answered.
    Pairs = tuple[str, list[Any]]  # A digest of the claims that were compared, and the look-alikes among them.

_READ = 500
_COMPARED = 40


def questions_about(ws: Workspace, notes: list[Outline], known: Outlines, before: Pairs) -> tuple[list[Ranked], Pairs]:
    """Few claims are compared, and only when they have changed, so that most writes cost nothing here."""
    rows = ((n, row) for n in notes for part in SAYING_PARTS for row in reversed(n.rows_in(part)))
    latest = {row[0]: (note, row) for note, row in _worded_alike(list(islice(rows, _READ)))[:_COMPARED]}
    basis = digest(json_line([row for _, row in latest.values()]), 16)
    pairs = before[1] if basis == before[0] else _look_alikes(ws, [n.claim(row) for n, row in latest.values()], basis)
    questions = list(_doubts(ws, notes, known))
    for old, new, same in pairs:
        disputed = any(other.id == old for other in known.rulings.disputes.get(new, ()))
        if not disputed and {old, new} not in known.rulings.both_true:
            first, second = (_quoted(ws, note.claim(row)) for note, row in (latest[old], latest[new]))
            questions.append(
                (3, f"Said twice? {first} and {second}") if same else (2, f"Which holds? {first} or {second}")
            )
    return sorted(questions, key=lambda question: question[0]), (basis, pairs)


def _worded_alike(rows: list[tuple[Outline, Any]]) -> list[tuple[Outline, Any]]:
    """Those that start or end as another does."""
    groups: dict[str, list[int]] = {}
    for n, (_, row) in enumerate(rows):
        for ends in row[4]:
            groups.setdefault(ends, []).append(n)
    return [rows[n] for n in sorted({n for group in groups.values() if len(group) > 1 for n in group})]


def _quoted(ws: Workspace, claim: Claim) -> str:
    said = f"“{quote(claim.text, 100)}”" if is_shared(ws, claim.path) and not claim.verdict else claim.id
    return f"{said} ({claim_link(ws, claim)})"


def _doubts(ws: Workspace, notes: list[Outline], known: Outlines) -> Iterator[Ranked]:
    asked = set()
    for claim in (n.claim(row) for n in notes for row in n.asked if row[0] in known.tied or "contests" in row[3]):
        if not claim.is_claim or not (standing := known.standing(claim)).stands:
            continue
        if claim.contests:
            yield 0, f"The user said it, and an agent marked it down: {_quoted(ws, claim)}"
        for other in sorted(standing.disputed_with):
            if (sides := frozenset((claim.id, other))) not in asked:
                asked.add(sides)
                # By id, so that a dispute between two projects reads the same from both.
                first, second = (_quoted(ws, known.rulings.by_id[side]) for side in sorted(sides))
                yield 0, f"Disputed: {first} against {second}"
        if standing.name == UNDERMINED:
            yield 1, f"Rests on what no longer holds: {_quoted(ws, claim)}"


def _look_alikes(ws: Workspace, latest_first: list[Claim], basis: str) -> list[Any]:
    if len(latest_first) < 2:
        return []
    from memvault.features.knowledge.claims import KnownNote
    from memvault.features.knowledge.knowledge import Knowledge
    from memvault.features.review.pairs import PLAIN_SIGNS, SAME, open_pairs

    # Their order stands in for the dates, which only a journal has.
    claims = [claim.replace(added=n * DAY, supersedes=None) for n, claim in enumerate(reversed(latest_first))]
    note = KnownNote("dashboard", "project", "", "", "", "", None, claims, [], f"{basis}:0:0")
    pairs = open_pairs(ws, Knowledge(ws, [note], [], recorded=True), "/dashboard")
    return [(pair.old, pair.new, pair.sign == SAME) for pair in pairs if pair.sign in PLAIN_SIGNS]
