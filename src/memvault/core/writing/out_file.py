"""The file that a caller names with `--out`. It may lie anywhere, but it never replaces a note in the vault."""

from __future__ import annotations

import os

from memvault.core.store import files
from memvault.core.store.workspace import MAX_NOTE_BYTES, Workspace
from memvault.errors import MemvaultError, Refused
from memvault.records import Step

_MARK_WITHIN = 400


class OutFile:
    """`mark` stands near the top of each such file that memvault wrote. `ws` is None where there is no vault."""

    def __init__(self, ws: Workspace | None, named: str, mark: str) -> None:
        if not named or "\0" in named or named.endswith(("/", os.sep)):
            raise MemvaultError("bad_out", f"{named!r} does not name a file.", "Give --out a file's path.")
        self._ws = ws
        self._place = os.path.realpath(os.path.expanduser(named))
        self._inside = ws is not None and self._place.startswith(ws.root + os.sep)
        self.path = ws.relative(self._place) if ws and self._inside else self._place
        if os.path.exists(self._place) and not os.path.isfile(self._place):
            raise MemvaultError("bad_out", f"{named} is not a plain file.", "Give --out a file's path.")
        self.before = self._read_inside(ws, mark) if ws and self._inside else self._read_outside()

    def _read_outside(self) -> bytes | None:
        if os.path.exists(self._place) and os.path.getsize(self._place) > MAX_NOTE_BYTES:
            raise MemvaultError("too_large", f"{self.path} is over {MAX_NOTE_BYTES >> 20} MB.", "Name another file.")
        return files.read_bytes(self._place)

    def _read_inside(self, ws: Workspace, mark: str) -> bytes | None:
        before = ws.read(self.path)
        if ws.layout.kind_of(self.path) not in ("note", "reference"):
            reason = "is a place that memvault manages"
        elif before and mark.encode() not in before[:_MARK_WITHIN]:
            reason = "is someone's note"
        else:
            return before
        raise Refused("out_taken", f"{self.path} {reason}, so it was left alone.", "Name another file with --out.")

    def write(self, data: bytes, *, dry_run: bool = False) -> None:
        ws = self._ws
        if ws and self._inside:
            from memvault.core.writing.transaction import Transaction

            with Transaction(ws) as tx:
                tx.put(self.path, data, before=self.before)
                tx.commit()
            ws.views_fresh = True  # No view shows this file, and a report must not mend what it reports.
        elif ws and ws.dry_run:
            ws.steps.append(Step("write", self.path))
        elif data != self.before and not dry_run:
            files.write_atomically(self._place, data)
