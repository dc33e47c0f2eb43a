"""A list of strings that are decoded only when they are used, since a call needs a few of an index's thousands."""

from __future__ import annotations

from itertools import accumulate

_ANY_CHARACTER = "surrogatepass"


class Texts:
    def __init__(self, data: bytes | memoryview = b"", ends: list[int] | None = None) -> None:
        """Takes what `saved` gave."""
        self._data, self._starts = data, [0, *(ends or ())]
        self._items: list[str | int] = list(range(len(self._starts) - 1))  # A number stands for a saved one.

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, n: int) -> str:
        if isinstance(item := self._items[n], int):
            item = self._items[n] = str(self._encoded(item), "utf-8", _ANY_CHARACTER)
        return item

    def __setitem__(self, n: int, text: str) -> None:
        self._items[n] = text

    def append(self, text: str) -> None:
        self._items.append(text)

    def pop(self) -> None:
        self._items.pop()

    def saved(self) -> tuple[bytes, list[int]]:
        """All of them in a row, and where each ends."""
        parts = [self._encoded(item) for item in self._items]
        return b"".join(parts), list(accumulate(map(len, parts)))

    def _encoded(self, item: str | int) -> bytes | memoryview:
        if isinstance(item, str):
            return item.encode(errors=_ANY_CHARACTER)
        return self._data[self._starts[item] : self._starts[item + 1]]
