"""Records that are made by the thousand."""

from __future__ import annotations

from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Row(Record):
    """A record of texts and numbers only, which are JSON-ready as they are."""

    def as_dict(self) -> dict[str, Any]:
        return self.__dict__.copy()
