"""Locks that the system releases when their process dies, so none is ever stale."""

from __future__ import annotations

import os
import sys
import time

from memvault.errors import MemvaultError


def _try_lock(descriptor: int) -> bool:
    if sys.platform == "win32":
        import msvcrt

        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:
            return False
    else:
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


class Lock:
    """An exclusive lock for a `with` block, which may be nested.

    Where it can, it locks `folder` itself. That leaves no file, and holds between processes that
    share no state folder, such as a sandboxed agent and a scheduler. Windows and some network
    mounts cannot lock a folder; there it locks `file`.
    """

    def __init__(self, file: str, folder: str | None = None, *, timeout: float = 120.0) -> None:
        self._file = file
        self._folder = folder
        self._timeout = timeout
        self._descriptor = -1
        self._depth = 0

    def __enter__(self) -> None:
        if not self._depth:
            self._descriptor = self._acquire()
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if not self._depth:
            try:
                os.close(self._descriptor)
            except OSError:
                pass  # The lock is released even so, and what was written under it stands.

    def _acquire(self) -> int:
        if self._folder and sys.platform != "win32":
            descriptor = os.open(self._folder, os.O_RDONLY)
            try:
                return self._wait(descriptor)
            except OSError:
                pass
        os.makedirs(os.path.dirname(self._file), exist_ok=True)
        return self._wait(os.open(self._file, os.O_RDWR | os.O_CREAT, 0o600))

    def _wait(self, descriptor: int) -> int:
        deadline = time.monotonic() + self._timeout
        try:
            while not _try_lock(descriptor):
                if time.monotonic() > deadline:
                    raise MemvaultError(
                        "locked",
                        f"Another memvault process has been writing for over {self._timeout:g} seconds.",
                        "Wait for it to finish, then run the command again. Nothing was changed.",
                    )
                time.sleep(0.002 + os.urandom(1)[0] / 25600)  # Uneven, so that waiters take turns.
        except BaseException:
            os.close(descriptor)
            raise
        return descriptor
