"""TF-IDF over words and CJK bigrams: each text's nearest, and the terms that two texts share. No I/O."""

from __future__ import annotations

import sys
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from math import log, sqrt
from operator import mul

from memvault.core.text.words import words
from memvault.features.linking.compared_text import subject_term

OPENING_WORDS = 30  # A note starts with its title or its subject.
OPENING_WEIGHT = 1.5
MENTION_WEIGHT = 0.4
FEWEST_SHARED = 2  # One shared word is chance.

_ESTIMATED = 60  # The nearest by estimated cosine, which are ranked again with mentions.
_SCORED = 12  # The best of those, which are scored exactly.
_COLUMN_BYTES = 64 << 20
_BELOW = [bytes(range(cutoff)) for cutoff in range(256)]


class Vectors:
    """A unit vector for each text: √count × (1 + ln((texts + 1) / (texts with the term + 1))), more in the opening."""

    def __init__(self, texts: Sequence[str], names: Sequence[str]) -> None:
        numbers: dict[str, int] = defaultdict(lambda: len(numbers))
        self.terms: list[array[int]] = []  # Ascending.
        self.weights: list[array[float]] = []
        self.holders: Counter[int] = Counter()
        for text in texts:
            said = list(map(subject_term, words(text, characters=False)))
            counts, opening = Counter(filter(None, said)), set(said[:OPENING_WORDS])
            row = sorted((numbers[t], sqrt(n) * (OPENING_WEIGHT if t in opening else 1)) for t, n in counts.items())
            self.terms.append(array("I", [number for number, _ in row]))
            self.weights.append(array("f", [weight for _, weight in row]))
            self.holders.update(self.terms[-1])
        by_holders = [1 + log((len(texts) + 1) / (held + 1)) for held in range(len(texts) + 1)]
        rarity = [by_holders[self.holders[number]] for number in range(len(numbers))]
        for n, terms in enumerate(self.terms):
            raw = list(map(mul, self.weights[n], map(rarity.__getitem__, terms)))
            length = sqrt(sum(map(mul, raw, raw)))
            self.weights[n] = array("f", [weight / length for weight in raw])
        self.names: list[list[tuple[int, float]]] = []  # Each name's terms, with their shares of it.
        for name in names:
            parts = [numbers.get(t, -1) for t in dict.fromkeys(map(subject_term, words(name))) if t]
            whole = sum(by_holders[self.holders[number]] for number in parts)
            self.names.append([(number, rarity[number] / whole) for number in parts if number >= 0])
        self.spellings = list(numbers)
        self._row = [0.0] * len(numbers)  # One text's weights, by term.
        self._loaded: int | None = None

    def score(self, a: int, b: int) -> float:
        """The cosine, raised where one text mentions the other's name. Zero with too few shared terms."""
        products = [product for product in self._products(a, b) if product]
        return self.with_mentions(a, b, sum(products)) if len(products) >= FEWEST_SHARED else 0.0

    def with_mentions(self, a: int, b: int, cosine: float) -> float:
        mentions = self._mention(a, b) + self._mention(b, a)
        return float(1 - (1 - min(cosine, 1.0)) ** (1 + MENTION_WEIGHT * mentions))

    def shared(self, a: int, b: int, most: int) -> list[str]:
        """The terms that add most to the cosine."""
        best = nlargest(most, zip(self._products(a, b), self.terms[b], strict=True), key=lambda pair: pair[0])
        return [self.spellings[number] for product, number in best if product]

    def _mention(self, text: int, named: int) -> float:
        terms, found = self.terms[text], 0.0
        for number, share in self.names[named]:
            at = bisect_left(terms, number)
            found += share if at < len(terms) and terms[at] == number else 0
        return found

    def _products(self, a: int, b: int) -> Iterator[float]:
        row = self._row
        if self._loaded != a:
            for number in () if self._loaded is None else self.terms[self._loaded]:
                row[number] = 0.0
            for number, weight in zip(self.terms[a], self.weights[a], strict=True):
                row[number] = weight
            self._loaded = a
        return map(mul, map(row.__getitem__, self.terms[b]), self.weights[b])


def nearest_by_tfidf(vectors: Vectors, threshold: float, most: int) -> Iterator[tuple[int, list[tuple[int, float]]]]:
    """Each text's index with those of its `most` nearest and their scores, from `threshold` up, best first."""
    estimator = _Estimator(vectors)
    texts = range(len(vectors.terms))
    for a in texts:
        candidates: Sequence[int] = texts
        if len(texts) > _ESTIMATED:
            estimates = {b: vectors.with_mentions(a, b, cosine) for b, cosine in estimator.nearest(a)}
            candidates = nlargest(max(most, _SCORED), estimates, key=estimates.__getitem__)
        # Rounded, so that the last digit of one platform's logarithm cannot reorder two equal scores.
        ranked = sorted((-round(vectors.score(a, b), 6), b) for b in candidates if b != a)
        yield a, [(b, -score) for score, b in ranked[:most] if score and -score >= threshold]


class _Estimator:
    """Cosines of one text with all others, from weights cut to eight bits.

    A common term's weights in every text are one long integer with sixteen bits for each, so that one
    addition serves them all. The vectors are unit ones, so no sum overflows into its neighbour.
    """

    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        count = len(vectors.terms)
        common = vectors.holders.most_common(_COLUMN_BYTES // (2 * count + 1))
        lanes = {number: array("H", bytes(2 * count)) for number, held in common if held > max(1, count // 150)}
        self._postings: dict[int, array[int]] = defaultdict(lambda: array("I"))
        for n in range(count):
            for number, weight in self._cut(n):
                if number in lanes:
                    lanes[number][n] = weight
                elif vectors.holders[number] > 1:
                    self._postings[number].append(n << 8 | weight)
        self._columns = {number: int.from_bytes(lanes.pop(number), sys.byteorder) for number in list(lanes)}

    def nearest(self, a: int) -> list[tuple[int, float]]:
        own = self._cut(a)
        by_weight: dict[int, list[int]] = defaultdict(list)
        for number, weight in own:
            if number in self._columns:
                by_weight[weight].append(self._columns[number])
        total = sum(weight * sum(columns[1:], columns[0]) for weight, columns in by_weight.items())
        sums = array("H", total.to_bytes(2 * len(self._vectors.terms), sys.byteorder))
        for number, weight in own:
            for posting in self._postings.get(number, ()):
                sums[posting >> 8] += weight * (posting & 255)
        sums[a] = 0
        return [(b, sums[b] / 255**2) for b in nlargest(_ESTIMATED, _highest(sums), key=sums.__getitem__)]

    def _cut(self, n: int) -> list[tuple[int, int]]:
        pairs = zip(self._vectors.terms[n], self._vectors.weights[n], strict=True)
        return [(number, cut) for number, weight in pairs if (cut := int(weight * 255))]


def _highest(sums: array[int]) -> list[int]:
    """The places of the highest sums, and a few more, found from their high bytes with no loop over them all."""
    high = sums.tobytes()[sys.byteorder == "little" :: 2]
    cutoff = bisect_left(range(256), True, 2, key=lambda c: len(high.translate(None, _BELOW[c])) < _ESTIMATED) - 1
    marks = high.translate(bytes(cutoff) + b"\1" * (256 - cutoff))
    places = [marks.find(1)]
    while places[-1] >= 0 and len(places) <= 10 * _ESTIMATED:
        places.append(marks.find(1, places[-1] + 1))
    if places[-1] >= 0:  # Very many are alike.
        return list(range(len(sums)))
    return places[:-1]
