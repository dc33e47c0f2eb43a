"""Putting a reconciled note on disk, and tidying away the files that it was merged from."""

from __future__ import annotations

import os

from memvault.core.store import files, layout
from memvault.core.store.workspace import MAX_NOTE_BYTES
from memvault.core.text.encoding import encode
from memvault.errors import MemvaultError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.drafts import Draft
    from memvault.core.store.workspace import Workspace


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
        return self.rewrites or bool(self.draft.copies) or self._other in self.draft.primaries

    def stage(self) -> None:
        if self.rewrites:
            self._staged = files.Staged(self._ws.locate(self.path), self.data, self._ws.token)

    def discard(self) -> None:
        if self._staged:
            self._staged.discard()

    def publish(self) -> bool:
        """False if a person or a sync tool replaced the note after it was read; then nothing is touched."""
        ws, primaries = self._ws, self.draft.primaries
        if self._replaced():
            return False
        twins = len(primaries) == 2
        if self._staged:
            if twins and layout.is_archived(self.path):
                set_aside(ws, self.path, "CONTEXT (twin).md")
            self._staged.publish()
        ws.changed.append(self.path)
        for path, data in self.draft.copies.items():
            if ws.read(path) == data:
                set_aside(ws, path)
        if self._other in primaries:
            self._leave(self._other, twins)
        for folder in {os.path.dirname(ws.locate(path)) for path in self.draft.copies}:
            files.remove_empty([folder])
        return True

    def _replaced(self) -> bool:
        return any(self._ws.read(place) != self.draft.primaries.get(place) for place in self.draft.places)

    def _leave(self, old: str, twins: bool) -> None:
        """The second half of a move. The old note goes last, so that after a crash the next reconcile resumes."""
        ws, place = self._ws, self._ws.locate(old)
        for path in self._belongings(old):
            source = os.path.join(ws.root, path)
            target = os.path.join(os.path.dirname(ws.locate(self.path)), os.path.basename(source))
            if _identical(source, target):
                # Never deleted: another device's deletion of the one that stays may be on its way.
                set_aside(ws, path)
            else:
                files.move(source, target)
        if ws.read(old) != self.draft.primaries[old]:
            return
        files.remove_quietly(files.temporary_for(place, ws.token))
        if twins and layout.is_archived(old):
            set_aside(ws, old, "CONTEXT (twin).md")
        else:
            files.remove(place)
        ws.changed.append(old)
        files.remove_empty([os.path.dirname(place)])

    def _belongings(self, note: str) -> list[str]:
        """The session's other files in that note's folder."""
        folder = note.rpartition("/")[0]
        return [
            path
            for name in sorted(files.list_names(os.path.join(self._ws.root, folder)))
            if (path := f"{folder}/{name}") != note
            and path not in self.draft.copies
            and not name.startswith((".syncthing.", "~syncthing~", files.TEMPORARY_PREFIX))
            and not name.endswith(".partial")
            and not any(private.startswith(f"{path.casefold()}/") for private in self._ws.settings.private)
        ]


def set_aside(ws: Workspace, path: str, name: str = "") -> None:
    """Move a file whose content has been merged to `_conflicts/`, unless another device has put it there."""
    source = ws.locate(path)
    target = ws.locate(f"{layout.conflicts_of(path)}/{name or path.rpartition('/')[2]}")
    if _identical(source, target):
        files.remove(source)
    else:
        files.move(source, target)


def _identical(first: str, second: str) -> bool:
    return (
        all(os.path.isfile(place) and not os.path.islink(place) for place in (first, second))
        and os.path.getsize(first) == os.path.getsize(second)
        and files.read_bytes(first) == files.read_bytes(second)
    )
