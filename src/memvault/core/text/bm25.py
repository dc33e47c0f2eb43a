"""BM25's two parts. A text scores `rarity` × `saturated` for each term of a question that it holds."""

from __future__ import annotations

from math import log

K1, B = 1.2, 0.75  # The usual constants.


def rarity(holding: int, total: int) -> float:
    """How much a term tells, when `holding` of `total` texts have it."""
    return log(1 + (total - holding + 0.5) / (holding + 0.5))


def saturated(count: float, relative_length: float) -> float:
    """What `count` uses of a term are worth, in a text that is that many times the mean length. One use is about 1."""
    return count * (K1 + 1) / (count + K1 * (1 - B + B * relative_length))
