"""How near two claims are, and how likely it is that the later takes the earlier one's place. Words only."""

from __future__ import annotations

from itertools import pairwise
from math import hypot, sqrt

from memvault.core.text.bm25 import rarity
from memvault.core.text.stopwords import NEGATIONS, STOP_WORDS, names_a_subject
from memvault.core.text.terms import terms
from memvault.core.text.words import is_unspaced, runs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memvault.features.knowledge.claims import Claim
    from memvault.features.knowledge.texts import Texts

LIKENESS = "likeness"  # The name under which `held_by` is cached.
COMPARED_KINDS = ("fact", "decision")
COMPARED_CHARS = 1000  # Bounds the cost of a huge item.
NEAR_DUPLICATE = 0.66  # Dice similarity of two sets of terms. One changed term in three gives 0.67.
BEST_ODDS = 1.5 * 1.2  # The most that `odds` gives.

_ASIDE = 0.5  # A term of the reason, source or cues, beside one of the text.
_TOPIC = 0.3  # A term of the session's topic.
_SLIGHT = 0.3  # A term that two claims often share by chance.
_UNSEEN_CLAIMS = 20  # Counted as if they were there. Else, of two claims, what both say would seem common.
_ONE_SITTING = 12 * 3600
_FILLER = STOP_WORDS - NEGATIONS  # Rewording adds and drops these.


class Compared:
    """Facts and decisions as weighed terms. Each is named by its place among the `held_by` of each."""

    def __init__(self, held: list[str] | Texts, holding: Callable[[str], int]) -> None:
        """`holding` says how many of them have a term."""
        self._held = held
        self._holding = holding
        self._vectors: dict[int, dict[str, float]] = {}
        self._weights: dict[str, float] = {}
        self._by_holding: dict[int, float] = {}
        self._sets: dict[int, set[str]] = {}

    def vector(self, n: int) -> dict[str, float]:
        """Of length 1."""
        if n not in self._vectors:
            parts = zip(self._held[n].split("|"), (1, _ASIDE, _TOPIC), strict=True)
            raw = {each: share * self.weight(each) for part, share in parts for each in part.split()}
            length = hypot(*raw.values())
            self._vectors[n] = {each: value / length for each, value in raw.items()}
        return self._vectors[n]

    def weight(self, each: str) -> float:
        if each not in self._weights:
            if (holding := self._holding(each)) not in self._by_holding:
                self._by_holding[holding] = sqrt(rarity(holding, len(self._held) + _UNSEEN_CLAIMS))
            self._weights[each] = self._by_holding[holding] * (_SLIGHT if _is_slight(each) else 1)
        return self._weights[each]

    def cosine(self, first: int, second: int) -> float:
        a, b = self.vector(first), self.vector(second)
        # Rounded, so that the order in which a set is summed cannot decide a tie differently on another device.
        return round(sum([a[each] * b[each] for each in a.keys() & b.keys()]), 6)

    def shared(self, first: int, second: int) -> list[str]:
        """The telling terms in either's text that the other has too. One source for both says nothing."""
        found = set()
        for one, other in ((first, second), (second, first)):
            found |= set(self.in_order(one)).intersection(
                self._held[other].rpartition("|")[0].replace("|", " ").split()
            )
        return [each for each in found if not _is_slight(each)]

    def dice(self, first: int, second: int) -> float:
        """The share of their texts' terms that they have in common, however rare."""
        a, b = self._said(first), self._said(second)
        return 2 * len(a & b) / (len(a) + len(b) or 1)

    def _said(self, n: int) -> set[str]:
        if n not in self._sets:
            self._sets[n] = set(self.in_order(n))
        return self._sets[n]

    def in_order(self, n: int) -> list[str]:
        """The terms of the text alone."""
        return self._held[n].partition("|")[0].partition("#")[0].split()  # The units come last.


def _is_slight(each: str) -> bool:
    """An everyday word, a small number, or one Chinese character beside its pair."""
    if each.isdigit():
        return len(each) < 3
    return each[0] != "#" and (not names_a_subject(each) or (len(each) == 1 and is_unspaced(each)))


def held_by(claim: Claim, topic: str) -> str:
    """The terms of the text, of what stands beside it and of the topic, with `|` between. Each is given once."""
    if claim.kind not in COMPARED_KINDS:
        return ""
    said = _terms(claim.text)
    aside = _terms(f"{claim.why or ''} {claim.cues or ''}")
    aside += [each for each in _terms(claim.source or "") if not each.isdigit()]  # No line numbers.
    seen: set[str] = set()
    parts = []
    for found in ([*said, *_units(said)], aside, _terms(topic)):
        parts.append(" ".join(each for each in dict.fromkeys(found) if each not in seen))
        seen.update(found)
    return " | ".join(parts)


def _terms(text: str) -> list[str]:
    """Stop words go before they are stemmed, and those of unspaced scripts once they have been told apart."""
    spaced = map(bytes.decode, runs(text[:COMPARED_CHARS].replace("\n", " ")))
    found = terms(" ".join(run for run in spaced if run.lower() not in _FILLER))
    return [each for each in found if each.isascii() or each not in _FILLER]


def _units(said: list[str]) -> list[str]:
    """`5 minutes` and `8 minutes` share `#minut`, and `5.1` and `17.5` share `#`: one kind of value, changed."""
    after_numbers = (after for before, after in pairwise(said) if before.isdigit())
    return ["#" if after.isdigit() else f"#{after}" for after in after_numbers]


def odds(old: Claim, new: Claim) -> float:
    """A factor on their likeness, from what the two are and not from what they say."""
    factor = 0.4 if old.session and written_together(old, new) else 1.0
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
    one_writer = (old.path, old.author) == (new.path, new.author)
    return one_writer and abs((new.added or 0) - (old.added or 0)) < _ONE_SITTING


def _has_number(claim: Claim) -> bool:
    return any(map(str.isdigit, claim.text[:COMPARED_CHARS]))
