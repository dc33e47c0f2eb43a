"""Putting a reconciled note on disk, and tidying away the files that it was merged from."""

from __future__ import annotations

import os

from memvault.errors import MemvaultError
from memvault.store import files, layout
from memvault.store.workspace import MAX_NOTE_BYTES
from memvault.text.encoding import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.store.drafts import Draft
    from memvault.store.workspace import Workspace


class Publication:
    """What has to happen on disk for one draft."""

    def __init__(self, ws: Workspace, draft: Draft) -> None:
        self._ws = ws
        self.draft = draft
        self.path = draft.path
        self.data = encode(draft.state.render(), draft.encoding)
        self.rewrites = self.data != draft.primaries.get(self.path)
        self._other = next((place for place in draft.places if place != self.path), None)
        self._staged: files.Staged | None = None
        if len(self.data) > MAX_NOTE_BYTES:
            raise MemvaultError(
                "too_large", f"{self.path} would pass {MAX_NOTE_BYTES >> 20} MB.", "Go on in a new session."
            )

    @property
    def needed(self) -> bool:
        return self.rewrites or bool(self.draft.copies) or self._other in self.draft.primaries or bool(self._strays())

    def stage(self) -> None:
        if self.rewrites:
            self._staged = files.Staged(self._ws.locate(self.path), self.data, self._ws.token)

    def discard(self) -> None:
        if self._staged:
            self._staged.discard()

    def publish(self) -> bool:
        """False if a person or a sync tool replaced the note after it was read; then nothing is touched."""
        ws, primaries = self._ws, self.draft.primaries
        if any(ws.read(place) != primaries.get(place) for place in self.draft.places):
            return False
        twins = len(primaries) == 2
        if self._staged:
            if twins and layout.is_archived(self.path):
                set_aside(ws, self.path, "CONTEXT (twin).md")
            self._staged.publish()
        ws.changed.append(self.path)
        if self._other in primaries and ws.read(self._other) == primaries[self._other]:
            if twins and layout.is_archived(self._other):
                set_aside(ws, self._other, "CONTEXT (twin).md")
            else:
                os.unlink(ws.locate(self._other))  # The second half of a move.
            ws.changed.append(self._other)
        for path, data in self.draft.copies.items():
            if ws.read(path) == data:
                set_aside(ws, path)
        self._bring_strays()
        return True

    def _strays(self) -> list[str]:
        """The session's other files, if any are in the folder that the note has left."""
        if not self._other:
            return []
        folder = self._other.rpartition("/")[0]
        names = files.list_names(os.path.join(self._ws.root, folder))
        return [
            path
            for name in sorted(names)
            if not name.startswith(
                (layout.SESSION_NOTE.removesuffix(".md") + ".", ".syncthing.", "~syncthing~", files.TEMPORARY_PREFIX)
            )
            and (path := f"{folder}/{name}") not in self.draft.copies
            and not any(private.startswith(f"{path.casefold()}/") for private in self._ws.settings.private)
        ]

    def _bring_strays(self) -> None:
        if not self._other:
            return
        home = os.path.dirname(self._ws.locate(self.path))
        for path in self._strays():
            _move_once(os.path.join(self._ws.root, path), os.path.join(home, path.rpartition("/")[2]))
        if self._other in self.draft.primaries or os.path.isdir(
            os.path.join(self._ws.root, os.path.dirname(self._other))
        ):
            files.remove_empty([os.path.join(self._ws.root, os.path.dirname(self._other))])


def set_aside(ws: Workspace, path: str, name: str = "") -> None:
    """Move a file whose content has been merged to `_conflicts/`."""
    target = f"{layout.CONFLICTS}/{layout.owner_of(path) or 'root'}/{name or path.rpartition('/')[2]}"
    _move_once(ws.locate(path), ws.locate(target))


def _move_once(source: str, target: str) -> None:
    """Move, unless another device's identical move has already arrived."""
    plain = all(os.path.isfile(place) and not os.path.islink(place) for place in (source, target))
    if (
        plain
        and os.path.getsize(source) == os.path.getsize(target)
        and files.read_bytes(source) == files.read_bytes(target)
    ):
        os.unlink(source)
    else:
        files.move(source, target)
