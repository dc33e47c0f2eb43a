"""Regular expressions that compile on first use, since most commands need few of them."""

from __future__ import annotations

import re

TYPE_CHECKING = False


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        member = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, member)
        return member


if TYPE_CHECKING:

    def pattern(source: str, flags: int = 0) -> re.Pattern[str]: ...
else:

    def pattern(source, flags=0):
        return _Lazy(source, flags)
