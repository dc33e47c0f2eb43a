"""How near two claims are, and how likely it is that the later takes the earlier one's place. Words only."""

from __future__ import annotations

from collections import Counter
from itertools import chain, pairwise
from math import sqrt

from memvault.core.text.bm25 import rarity
from memvault.core.text.stopwords import NEGATIONS, STOP_WORDS
from memvault.core.text.terms import term, terms
from memvault.core.text.words import is_unspaced, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.features.knowledge.claims import Claim, KnownNote
    from memvault.features.knowledge.knowledge import Knowledge

COMPARED_KINDS = ("fact", "decision")
COMPARED_CHARS = 1000  # Bounds the cost of a huge item.
NEAR_DUPLICATE = 0.66  # Dice similarity of two sets of terms. One changed term in three gives 0.67.

_ASIDE = 0.5  # A term of the reason, source or cues, beside one of the text.
_TOPIC = 0.3  # A term of the session's topic.
_CHARACTER = 0.3  # One Chinese character, beside a pair.
_UNSEEN_CLAIMS = 20  # Counted as if they were there. Else, of two claims, what both say would seem common.
_ONE_SITTING = 12 * 3600
_FILLER = STOP_WORDS - NEGATIONS  # Rewording adds and drops these.
_STOP_TERMS = frozenset(map(term, STOP_WORDS))


class Compared:
    """The facts and decisions that stand, oldest first, as weighed terms. Each is named by its place in `claims`."""

    def __init__(self, known: Knowledge, new: list[Claim] | None = None) -> None:
        """`new` claims come last, in place of any that have their ids."""
        cached = known.derive("compared terms", _note_terms)
        fresh = {claim.id for claim in new or ()}
        found = {
            claim.id: (claim, held)
            for path, note in known.notes.items()
            for claim, held in zip(note.items, cached.get(path) or _note_terms(note), strict=False)
            if held and claim.id not in fresh and not known.rulings.fall_of(claim)
        }
        rows = sorted(found.values(), key=lambda row: row[0].added or 0)
        for claim in new or ():
            note = known.notes.get(claim.path)
            rows.append((claim, _held(claim, note.topic if note else "")))
        self.claims = [claim for claim, _ in rows]
        self._held = [held for _, held in rows]
        self.terms = [held.replace("|", " ").split() for held in self._held]
        self.holding = Counter(chain.from_iterable(self.terms))
        self._vectors: dict[int, dict[str, float]] = {}
        self._weights: dict[str, float] = {}

    def vector(self, n: int) -> dict[str, float]:
        """Of length 1."""
        if n not in self._vectors:
            parts = zip(self._held[n].split("|"), (1, _ASIDE, _TOPIC), strict=True)
            raw = {each: share * self.weight(each) for part, share in parts for each in part.split()}
            length = sqrt(sum(value * value for value in raw.values()))
            self._vectors[n] = {each: value / length for each, value in raw.items()}
        return self._vectors[n]

    def weight(self, each: str) -> float:
        if each not in self._weights:
            share = _CHARACTER if len(each) == 1 and is_unspaced(each) else 1
            self._weights[each] = share * sqrt(rarity(self.holding[each], len(self.claims) + _UNSEEN_CLAIMS))
        return self._weights[each]

    def cosine(self, first: int, second: int) -> float:
        a, b = self.vector(first), self.vector(second)
        # Rounded, so that the order in which a set is summed cannot decide a tie differently on another device.
        return round(sum([a[each] * b[each] for each in a.keys() & b.keys()]), 6)

    def shared(self, first: int, second: int) -> list[str]:
        """The words that both claims have in their own text, reason or source, as terms."""
        a, b = (self._held[n].rpartition("|")[0].replace("|", " ").split() for n in (first, second))
        return [each for each in set(a).intersection(b) if each[0] != "#" and (len(each) > 1 or not is_unspaced(each))]


def _note_terms(note: KnownNote) -> list[str]:
    return [_held(item, note.topic) if item.kind in COMPARED_KINDS else "" for item in note.items]


def _held(claim: Claim, topic: str) -> str:
    """The terms of the text, of what stands beside it and of the topic, with `|` between. Each is given once."""
    said = terms(claim.text[:COMPARED_CHARS])
    aside = terms(f"{claim.why or ''} {claim.cues or ''}"[:COMPARED_CHARS])
    aside += [each for each in terms((claim.source or "")[:COMPARED_CHARS]) if not each.isdigit()]  # No line numbers.
    seen, parts = set(_STOP_TERMS), []
    for found in ([*said, *_units(said)], aside, terms(topic[:COMPARED_CHARS])):
        parts.append(" ".join(each for each in dict.fromkeys(found) if each not in seen))
        seen.update(found)
    return "|".join(parts)


def _units(said: list[str]) -> list[str]:
    """`5 minutes` and `8 minutes` share `#minut`, and `5.1` and `17.5` share `#`: one kind of value, changed."""
    after_numbers = (after for before, after in pairwise(said) if before.isdigit())
    return ["#" if after.isdigit() else f"#{after}" for after in after_numbers if after not in _STOP_TERMS]


def odds(old: Claim, new: Claim) -> float:
    """A factor on their likeness, from what the two are and not from what they say."""
    factor = 0.4 if written_together(old, new) else 1.0
    if old.tag == "I" and new.tag != "I":
        factor *= 1.5  # An inference is waiting for proof.
    elif old.from_user:
        factor *= 1.3 if new.from_user else 0.8  # It is the user who changes the user's rules.
    elif new.tag == "I" and old.tag != "I":
        factor *= 0.8
    elif new.kind == "decision":
        factor *= 1.2  # To decide is to change how things were.
    return factor * (1.2 if _has_number(old) and _has_number(new) else 1)


def written_together(old: Claim, new: Claim) -> bool:
    """Then the writer still had the one in mind, and they share words because they share a task."""
    one_writer = bool(old.session) and (old.session, old.author) == (new.session, new.author)
    return one_writer and abs((new.added or 0) - (old.added or 0)) < _ONE_SITTING


def _has_number(claim: Claim) -> bool:
    return any(map(str.isdigit, claim.text[:COMPARED_CHARS]))


def said_terms(claim: Claim) -> set[str]:
    """The terms of its text, with a `not` and without the other stop words."""
    return {term(word) for word in words(claim.text[:COMPARED_CHARS]) if word not in _FILLER}


def dice(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)
