"""The dashboard's questions about a project: those of `review` that need no journal, checkout or date."""

from __future__ import annotations

from itertools import chain, islice, repeat
from zlib import crc32

from memvault.core.markdown.escapes import quote
from memvault.core.text.dates import DAY
from memvault.core.text.digests import digest
from memvault.features.knowledge.standing import UNDERMINED
from memvault.features.views.outlines import SAYING_PARTS
from memvault.features.views.pages import claim_link, is_shared

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim
    from memvault.features.views.drawn import Drawn
    from memvault.features.views.outlines import Outline, Outlines

    Ends = tuple[str, int, int, int]  # A claim's id, and hashes of its start, its end and all its fields.
    Ranked = tuple[int, str]  # The lower the rank, the sooner it should be answered.
    Pairs = dict[str, list[Any]]  # By a digest of some claims that were compared, the look-alikes among them.

_READ = 500
_COMPARED = 40


def questions_about(
    ws: Workspace, notes: list[Outline], known: Outlines, drawn: Drawn, before: Pairs, most: int
) -> tuple[list[Ranked], Pairs]:
    """Few claims are compared, and only when they have changed, so that most writes cost nothing here."""
    parts = ((note, part) for note in notes for part in SAYING_PARTS if part[0] in (note.parts or ""))
    read = (zip(repeat(note), drawn.of(note, part, slice(None, None, -1), _ends)) for note, part in parts)
    alike = _worded_alike(list(islice(chain.from_iterable(read), _READ)))
    holders = {ends[0]: note for note, ends in alike}

    def claim_of(item_id: str) -> Claim:
        note = holders[item_id]
        return note.claim(next(row for row in reversed(note.rows) if row[0] == item_id))

    pairs: Pairs = {}
    for group in _groups(alike):
        basis = digest(ascii(group), 16)
        pairs[basis] = before[basis] if basis in before else _look_alikes([claim_of(ends[0]) for ends in group])
    doubts = sorted(_doubts(ws, notes, known), key=lambda question: question[0])
    return list(islice(chain(doubts, _about_pairs(ws, known, pairs, claim_of)), most)), pairs


def _about_pairs(ws: Workspace, known: Outlines, pairs: Pairs, claim_of: Callable[[str], Claim]) -> Iterator[Ranked]:
    """By rank, and each worded only when it is asked for. They all rank after the doubts."""
    for old, new, same in sorted(chain.from_iterable(pairs.values()), key=lambda pair: pair[2]):  # Repeats last.
        disputed = any(other.id == old for other in known.rulings.disputes.get(new, ()))
        if not disputed and {old, new} not in known.rulings.both_true:
            first, second = _quoted(ws, claim_of(old)), _quoted(ws, claim_of(new))
            yield (3, f"Said twice? {first} and {second}") if same else (2, f"Which holds? {first} or {second}")


def _ends(claim: Claim) -> Ends:
    """Its start and end are two words each, or two characters in a text without spaces."""
    text = claim.text.casefold().rstrip(".。")
    words = text.split() if text.count(" ") > 1 else text
    start, end, whole = (crc32(repr(part).encode()) for part in (words[:2], words[-2:], vars(claim)))
    return claim.id, start, ~end, whole


def _worded_alike(read: list[tuple[Outline, Ends]]) -> list[tuple[Outline, Ends]]:
    """The first of those that start or end as another does."""
    seen: set[int] = set()
    shared: set[int] = set()
    for _, (_, start, end, _) in read:
        (shared if start in seen else seen).add(start)
        (shared if end in seen else seen).add(end)
    return list(islice(((note, ends) for note, ends in read if ends[1] in shared or ends[2] in shared), _COMPARED))


def _groups(alike: list[tuple[Outline, Ends]]) -> list[list[Ends]]:
    """Those that their ends join, directly or through others. A new claim changes only one group."""
    joined: list[set[int]] = []
    for _, (_, *ends, _) in alike:
        met = [each for each in joined if not each.isdisjoint(ends)]
        joined = [*(each for each in joined if each not in met), set(ends).union(*met)]
    return [[ends for _, ends in alike if ends[1] in each] for each in joined]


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


def _look_alikes(latest_first: list[Claim]) -> list[Any]:
    if len(latest_first) < 2:
        return []
    from memvault.features.review.pairs import SAME, plain_pairs

    # Their order stands in for the dates, which only a journal has.
    claims = [claim.replace(added=n * DAY) for n, claim in enumerate(reversed(latest_first))]
    return [(pair.old, pair.new, pair.sign == SAME) for pair in plain_pairs(claims)]
