"""The Jaccard similarity of character bigrams: each text's nearest, exactly, without visiting each pair. No I/O.

A set of texts is an integer with one bit for each. Adding such integers as a circuit would, one for
each bigram of a text, counts what it shares with every other text at once.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush

from memvault.features.linking.compared_text import character_bigrams

_FEW = 6  # The holders of a bigram this rare are kept as a list: Chinese has very many of them.


def nearest_by_bigrams(
    texts: Sequence[str], threshold: float, most: int
) -> Iterator[tuple[int, list[tuple[int, float]]]]:
    """Each text's index with those of its `most` nearest and their scores, from `threshold` up, best first."""
    numbers: dict[str, int] = defaultdict(lambda: len(numbers))
    held = [array("I", map(numbers.__getitem__, character_bigrams(text))) for text in texts]
    order = sorted(range(len(texts)), key=lambda n: len(held[n]))  # So the lowest bit of a set is its smallest text.
    sizes = [len(held[n]) for n in order]
    holders = [array("I") for _ in numbers]
    numbers.clear()
    for bit, n in enumerate(order):
        for number in held[n]:
            holders[number].append(bit)
    columns = [_bits(bits) if len(bits) > _FEW else 0 for bits in holders]
    everyone = (1 << len(texts)) - 1
    for bit, n in enumerate(order):
        planes = _count(columns[k] or _bits(holders[k]) for k in held[n] if len(holders[k]) > 1)
        best = _best(planes, everyone ^ (1 << bit), sizes, sizes[bit], threshold, most)
        yield n, [(order[other], score) for other, score in best]


def _bits(positions: Iterable[int]) -> int:
    return sum([1 << position for position in positions])


def _count(columns: Iterable[int]) -> list[int]:
    """How many of the sets hold each text, in binary: plane k holds the texts whose count has bit k."""
    planes = []
    waiting = list(columns)
    while waiting:
        total = waiting.pop() if len(waiting) % 2 else 0
        carries = []
        for first, second in zip(waiting[::2], waiting[1::2], strict=True):
            either = first ^ second
            if carry := (first & second) | (either & total):
                carries.append(carry)
            total ^= either
        planes.append(total)
        waiting = carries
    return planes


def _best(
    planes: list[int], others: int, sizes: list[int], size: int, threshold: float, most: int
) -> list[tuple[int, float]]:
    """Split the texts by their counts, high bit first, always going on with the set that could score most."""
    queue: list[tuple[float, int, int, int, int]] = []

    def offer(members: int, unread: int, shared: int) -> None:
        at_most = min(size, shared + (1 << unread) - 1)
        if members and at_most:
            smallest = (members & -members).bit_length() - 1
            bound = at_most / (size + max(sizes[smallest], at_most) - at_most)
            if bound >= threshold:
                heappush(queue, (-bound, smallest, unread, shared, members))

    offer(others, len(planes), 0)
    found: list[tuple[int, float]] = []
    while queue and len(found) < most:
        bound, smallest, unread, shared, members = heappop(queue)
        if unread:
            higher = members & planes[unread - 1]
            offer(higher, unread - 1, shared + (1 << (unread - 1)))
            offer(members ^ higher, unread - 1, shared)
        else:  # Every bit is read, so the bound is the smallest member's score.
            found.append((smallest, -bound))
            offer(members ^ (1 << smallest), 0, shared)
    return found
