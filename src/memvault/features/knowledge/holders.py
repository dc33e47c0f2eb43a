"""For each term, the claims that have it, in a form that loads at once."""

from __future__ import annotations

from zlib import crc32

from memvault.features.knowledge.texts import Texts

_BUCKETS = 512
_FIRST = 33  # A place is written as one character. Starting here, none is taken for a separator.


class Holders:
    """Making a dictionary of 10,000 terms would be a tenth of a prompt, which looks up a hundred.

    So they are saved in buckets of `term places` lines, and a term is taken out of its bucket when it is first used.
    """

    def __init__(self, buckets: Texts | None = None) -> None:
        """After the buckets comes the list of all terms."""
        self._buckets = buckets or Texts(b" ", [*[0] * _BUCKETS, 1])
        self._used: dict[str, str] = {}
        self._changed: set[str] = set()

    def count(self, term: str) -> int:
        return len(self._used[term] if term in self._used else self._saved(term))

    def places(self, term: str) -> list[int]:
        """One for each use."""
        return [ord(each) - _FIRST for each in self._written(term)]

    def add(self, terms: list[str], place: int) -> None:
        written, used = chr(place + _FIRST), self._used
        for term in terms:
            used[term] = (used.get(term) or self._written(term)) + written
        self._changed.update(terms)

    def move(self, terms: list[str], place: int, to: int | None) -> None:
        """With nowhere to go, the claim is removed."""
        for term in terms:
            self._used[term] = self._written(term).replace(chr(place + _FIRST), "" if to is None else chr(to + _FIRST))
        self._changed.update(terms)

    def terms(self) -> str:
        """All that some claim has, with a space before and after each."""
        found = self._buckets[_BUCKETS]
        for term in (term for term in self._changed if self._saved(term) and not self._used[term]):
            found = found.replace(f" {term} ", " ")
        return found + "".join(
            f"{term} " for term in sorted(self._changed) if self._used[term] and not self._saved(term)
        )

    def saved(self) -> tuple[list[bytes | memoryview], list[int]]:
        """For `Texts`."""
        buckets = self._buckets
        buckets[_BUCKETS] = self.terms()
        for term in self._changed:
            n, before, now = _bucket_of(term), self._saved(term), self._used[term]
            rest = buckets[n].replace(f"\n{term} {before}", "") if before else buckets[n]
            buckets[n] = f"{rest}\n{term} {now}" if now else rest
        self._changed = set()
        return buckets.saved()

    def _saved(self, term: str) -> str:
        return self._buckets[_bucket_of(term)].partition(f"\n{term} ")[2].partition("\n")[0]

    def _written(self, term: str) -> str:
        if term not in self._used:
            self._used[term] = self._saved(term)
        return self._used[term]


def _bucket_of(term: str) -> int:
    return crc32(term.encode(errors="replace")) % _BUCKETS
