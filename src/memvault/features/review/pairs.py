"""Pairs of standing claims of which one may repeat or replace the other. An agent judges; nothing here does."""

from __future__ import annotations

from itertools import chain, takewhile

from memvault.core.text.digests import digest
from memvault.core.text.stand_ins import lru_cache, tally
from memvault.core.text.stopwords import STOP_WORDS, denies, tells_of_change
from memvault.core.text.words import words
from memvault.features.knowledge.claim_index import held_terms
from memvault.features.knowledge.standing import wording
from memvault.features.review.likeness import (
    COMPARED_CHARS,
    COMPARED_KINDS,
    LIKENESS,
    NEAR_DUPLICATE,
    Compared,
    held_by,
    odds,
    written_together,
)
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim
    from memvault.features.knowledge.knowledge import Knowledge

# What a pair was noticed by. The first three show in the wording alone, and are seldom wrong.
SAME, DENIED, ONE_CHANGE = "same", "denied", "one_change"
GUESS_TESTED, TELLS_OF_CHANGE, SUBJECT = "guess_tested", "tells_of_change", "subject"
PLAIN_SIGNS = (SAME, DENIED, ONE_CHANGE)

_LEAST_SCORE = 0.11
_CHANGED = 1.3  # The factor for a newer claim that tells of a change.
_RARE = 40  # A term that more claims hold brings no candidates, so the work grows only as the claims do.
_CANDIDATES = 12
_LIST = 4  # This many claims in one mould are a list, not a history of corrections.
_MOST_TO_HURRY = 200


class Pair(Record):
    old: str
    new: str
    score: float
    sign: str


class _Swept(Compared):
    """Some claims with their terms, oldest first."""

    def __init__(self, held: list[tuple[Claim, str]]) -> None:
        rows = sorted({row[0].id: row for row in held}.values(), key=lambda row: row[0].added or 0)
        self.claims = [claim for claim, _ in rows]
        self.terms = [held.replace("|", " ").split() for _, held in rows]
        self.holding = tally(chain.from_iterable(self.terms))
        super().__init__([held for _, held in rows], self.holding.__getitem__)


def open_pairs(ws: Workspace, known: Knowledge, scope: str, *, hurried: bool = False) -> list[Pair]:
    """Those that nobody has judged, the likeliest first. `scope` names the knowledge in the cache.

    When `hurried`, a large project that has changed gets what is left of its last sweep.
    """
    claims = {claim.id: claim for claim in known.standing_claims() if claim.kind in COMPARED_KINDS}
    swept, rows = ws.catalog.remembered(f"pairs {scope}", "") or ("", [])
    if not (hurried and len(claims) > _MOST_TO_HURRY):
        said = [(c.id, c.text, c.why, c.source, c.cues, c.tag, c.added, c.session, c.contests) for c in claims.values()]
        basis = digest(repr((said, [note.topic for note in known.notes.values()], sorted(known.rulings.replaces))), 32)
        if swept != basis:
            elsewhere = {note.path for note in known.beyond}
            held = [row for row in held_terms(known, LIKENESS, held_by)[1] if row[0].path not in elsewhere]
            rows = [list(pair.fields().values()) for pair in _sweep(_Swept(held), known.rulings.replaces)]
            ws.catalog.remember(f"pairs {scope}", "", (basis, rows))
    pairs = (Pair(*row) for row in rows)
    return [p for p in pairs if p.old in claims and p.new in claims and not _judged(known, p.old, p.new)]


def plain_pairs(claims: list[Claim]) -> list[Pair]:
    """Among a few claims, the pairs that show in the wording alone."""
    held = [(claim, terms) for claim in claims if (terms := held_by(claim, ""))]
    return _sweep(_Swept(held), {}, only_plain=True)


def _judged(known: Knowledge, old: str, new: str) -> bool:
    """A dispute is asked about as one."""
    rulings = known.rulings
    return {old, new} in rulings.both_true or any(other.id == new for other in rulings.disputes.get(old, ()))


def _sweep(compared: _Swept, replaces: dict[str, list[str]], *, only_plain: bool = False) -> list[Pair]:
    """A claim is in at most one pair as the older and one as the newer, so `confirm` brings up no next best."""
    candidates = dict(_candidates(compared))
    # A write waits for the plain pairs, and few claims are in one. The others need no cosine.
    near: dict[int, list[tuple[float, int]]] = {
        new: []
        for new, earlier in candidates.items()
        if not only_plain or any(_plain_sign(compared, old, new) for old in earlier)
    }
    for new, earlier in candidates.items():
        for old in (old for old in earlier if new in near or old in near):
            cosine = compared.cosine(new, old)
            if new in near:
                near[new].append((cosine, old))
            if old in near:
                near[old].append((cosine, new))
    found: list[Pair] = []
    for new, others in near.items():
        has_looked = bool(replaces.get(compared.claims[new].id))  # Its writer said what it corrects.
        found += _pairs_of(compared, new, sorted(others, reverse=True), only_plain=only_plain or has_looked)
    chosen, older, newer = [], set(), set()
    for pair in sorted(found, key=lambda pair: -pair.score):
        if pair.old not in older and pair.new not in newer:
            chosen.append(pair)
            older.add(pair.old)
            newer.add(pair.new)
    return chosen


def _candidates(compared: _Swept) -> Iterator[tuple[int, list[int]]]:
    """Each claim, with the earlier ones that share most of its rarer terms and any that has its very wording."""
    holders: dict[str, list[int]] = {}
    worded: dict[str, int] = {}
    holding = compared.holding
    for new, terms in enumerate(compared.terms):
        common = sorted((each for each in terms if holding[each] > _RARE), key=holding.__getitem__)[:3]
        asked = [*(each for each in terms if 1 < holding[each] <= _RARE), *common]
        counts = tally(chain.from_iterable(holders[each][: -_RARE - 1 : -1] for each in asked if each in holders))
        earlier = sorted(counts, key=counts.__getitem__, reverse=True)[:_CANDIDATES]
        if (twin := worded.get(text := wording(compared.claims[new]))) is not None and twin not in earlier:
            earlier.append(twin)
        yield new, earlier
        worded[text] = new
        for each in terms:
            holders.setdefault(each, []).append(new)


def _pairs_of(compared: _Swept, n: int, nearest: list[tuple[float, int]], *, only_plain: bool) -> Iterator[Pair]:
    """Those in which claim `n` is the newer. `nearest` has cosines with claims on both sides of it, the best first."""
    new = compared.claims[n]
    # A claim that is as near to many is near to none of them.
    crowd, last = nearest[_LIST - 1] if len(nearest) >= _LIST else (0, n)
    in_a_list = last != n and compared.dice(n, last) >= 0.5
    for cosine, other in [each for each in nearest if each[1] < n][:_LIST]:
        old, sign = compared.claims[other], _plain_sign(compared, other, n)
        if sign == SAME and old.from_user and new.from_user and not new.speaks_for(old):
            continue  # Two people who say "I use tabs" say two things.
        one_of_the_list = in_a_list and cosine < 1.2 * crowd
        if sign and not (sign == ONE_CHANGE and one_of_the_list and written_together(old, new)):
            yield Pair(old.id, new.id, (1 if sign == SAME or one_of_the_list else 2) + cosine, sign)
        elif only_plain or one_of_the_list:
            continue
        elif (score := (cosine - crowd / 2) * odds(old, new)) * _CHANGED >= _LEAST_SCORE:
            changed = tells_of_change(f"{new.text} {new.why or ''}"[:COMPARED_CHARS])
            if len(compared.shared(n, other)) > (0 if changed else 1) and (changed or score >= _LEAST_SCORE):
                sign = GUESS_TESTED if old.tag == "I" and new.tag != "I" else TELLS_OF_CHANGE if changed else SUBJECT
                yield Pair(old.id, new.id, score * (_CHANGED if changed else 1), sign)


def _plain_sign(compared: _Swept, first: int, second: int) -> str:
    old, new, alike = compared.claims[first], compared.claims[second], compared.dice(first, second)
    if wording(old) == wording(new):
        return SAME
    if alike < NEAR_DUPLICATE and not (alike > 0.3 and _opens_alike(old, new)):
        return ""
    if denies(old.text) != denies(new.text):
        return DENIED
    # The same terms in another order may swap their roles: "tabs, not spaces".
    return SAME if alike == 1 and compared.in_order(first) == compared.in_order(second) else ONE_CHANGE


def _opens_alike(old: Claim, new: Claim) -> bool:
    """As in "The database is MySQL" and "The database is Postgres", which have only one term in common."""
    first, second = _words(old.text), _words(new.text)
    opening = [word for word, _ in takewhile(lambda both: both[0] == both[1], zip(first, second, strict=False))]
    return len(opening) >= 0.66 * max(len(first), len(second)) and not STOP_WORDS.issuperset(opening)


@lru_cache(maxsize=256)
def _words(text: str) -> list[str]:
    return words(text[:COMPARED_CHARS])
