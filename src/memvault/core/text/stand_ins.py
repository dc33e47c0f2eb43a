"""What writes and hooks need of `functools` and `collections`, which would take a twentieth of their time to import."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from functools import cached_property
    from typing import Any, TypeVar, TypeVarTuple

    Arguments = TypeVarTuple("Arguments")
    T = TypeVar("T")
else:

    class cached_property:
        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute = compute

        def __get__(self, owner: object, _: type | None = None) -> Any:
            return self if owner is None else vars(owner).setdefault(self._compute.__name__, self._compute(owner))


__all__ = ["cached_property", "lru_cache", "tally"]


def lru_cache(maxsize: int) -> Callable[[Callable[[*Arguments], T]], Callable[[*Arguments], T]]:
    """For arguments by position. It forgets everything when it is full, which is as good for a short process."""

    def decorate(compute: Callable[[*Arguments], T]) -> Callable[[*Arguments], T]:
        kept: dict[object, T] = {}

        def recall(*arguments: *Arguments) -> T:
            if (value := kept.get(arguments)) is None:
                if len(kept) >= maxsize:
                    kept.clear()
                value = kept[arguments] = compute(*arguments)
            return value

        return recall

    return decorate


def tally(things: Iterable[T]) -> dict[T, int]:
    """As `Counter`, in the order of first appearance."""
    counts: dict[T, int] = {}
    for thing in things:
        counts[thing] = counts.get(thing, 0) + 1
    return counts
