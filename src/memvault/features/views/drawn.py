"""The lines that a view made of each note the last time, so that it loads only the notes that have changed."""

from __future__ import annotations

from memvault.core.store.catalog import UNSAVED_NOTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim
    from memvault.features.views.outlines import Outline

    T = TypeVar("T")


class Drawn:
    def __init__(self, ws: Workspace, view: str) -> None:
        self._ws, self._name = ws, f"lines of {view}"
        self._before = ws.catalog.remembered(self._name, "") or {}
        self._now: dict[tuple[object, ...], list[Any]] = {}

    def latest(self, part: str, notes: list[Outline], most: int, draw: Callable[[Claim], T]) -> list[T]:
        """What `draw` makes of the first claims of that part: note by note, each from its end."""
        found: list[T] = []
        for note in notes:
            if len(found) >= most:
                break
            if part[0] in (note.parts or ""):
                found += self.of(note, part, slice(None, -most - 1, -1), draw)
        return found[:most]

    def of(self, note: Outline, part: str, which: slice, draw: Callable[[Claim], T]) -> list[T]:
        """Within one view, a part and a slice must always be drawn in the same way."""
        key = (note.name, note.version, note.parts, part, which.stop)
        lines = None if note.in_doubt else self._before.get(key)
        if lines is None:
            lines = [draw(note.claim(row)) for row in note.rows_in(part)[which]]
        if not note.in_doubt:
            self._now[key] = lines
        return lines

    def save(self) -> None:
        if len({name for name, *_ in self._now.keys() - self._before.keys()}) > UNSAVED_NOTES:
            self._ws.catalog.remember(self._name, "", self._now)
