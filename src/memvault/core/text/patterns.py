"""Regular expressions that compile on first use, since most commands need few of them. Flags go inline: `(?i)`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from re import Pattern


def _compile(source: str) -> Pattern[str]:
    import re

    return re.compile(source)


compiler: Callable[[str], Pattern[str]] = _compile  # The command line puts in one that keeps them between calls.


class _Lazy:
    def __init__(self, source: str) -> None:
        self._source = source
        self._compiled: Pattern[str] | None = None

    def __getattr__(self, name: str) -> object:
        self._compiled = self._compiled or compiler(self._source)
        member = getattr(self._compiled, name)
        setattr(self, name, member)
        return member


if TYPE_CHECKING:

    def pattern(source: str) -> Pattern[str]: ...
else:
    pattern = _Lazy
