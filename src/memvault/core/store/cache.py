"""SQLite caches outside the vault. One that is missing, corrupt, locked or read-only costs only time."""

from __future__ import annotations

import marshal
import os
import sys
from zlib import crc32

from memvault.core.text import stand_ins
from memvault.records import plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")
else:
    # Its C part imports `functools` just for `lru_cache`. With no other thread to notice, ours stands in meanwhile.
    if sys.version_info < (3, 14) and not sys.modules.keys() & {"functools", "threading"}:
        sys.modules["functools"] = stand_ins
    try:
        import _sqlite3 as sqlite3  # The package adds only adapters for dates, at the cost of three imports.
    finally:
        if sys.modules.get("functools") is stand_ins:
            del sys.modules["functools"]

AMONG = "IN (SELECT value FROM json_each(?))"  # Takes a JSON list, where `?, ?, ?` has a limit.
OR_UPDATE = "ON CONFLICT DO UPDATE SET value = excluded.value"  # To replace the row would write to each index too.
_SHORT_LOG = 1024 * 1024


class Cache:
    """A database that may be emptied at any moment.

    All work goes through `use`. When the file fails, it is replaced (or left for one in memory) and
    the work runs again, so the work must begin by bringing its own tables up to date. `fresh`
    names what has been brought up to date on the present connection.
    """

    def __init__(self, path: str, schema: str, version: int, *, patience: float = 2.0) -> None:
        self.path = path
        self.fresh: set[str] = set()
        self.failures = 0  # When this goes up, what was read before is of another database.
        self._schema = schema
        self._version = version
        self.patience = patience  # How long to wait for another writer, before doing without the file.
        self._db: sqlite3.Connection | None = None

    def use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        for _ in range(2):
            try:
                return self._run(work, self.path)
            except (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError) as error:
                self.failures += 1
                self.close()
                if "locked" in str(error) or not self._remove():
                    break
        return self._run(work, ":memory:")

    def close(self, *, leave_log: bool = False) -> None:
        if self._db:
            reader = self._reader_to_close_last() if leave_log else None
            self._db.close()
            if reader:
                reader.close()
        self._db = None
        self.fresh.clear()

    def _reader_to_close_last(self) -> sqlite3.Connection | None:
        """The last writer to close moves the log into the file, with four waits for the disk. A reader cannot.

        So a short log stays for the next process, which takes it up just as it would after a crash.
        """
        try:
            if os.path.getsize(f"{self.path}-wal") > _SHORT_LOG:
                return None
            address = "".join(f"%{byte:02x}" for byte in os.fsencode(self.path))
            reader = sqlite3.connect(f"file:{address}?mode=ro", uri=True, timeout=0)
        except (OSError, sqlite3.Error):
            return None
        try:
            reader.execute("PRAGMA user_version").fetchall()
        except sqlite3.Error:
            pass
        return reader

    def _run(self, work: Callable[[sqlite3.Connection], T], path: str) -> T:
        db = self._db or self._open(path)
        with db:
            return work(db)

    def _open(self, path: str) -> sqlite3.Connection:
        if path == self.path:
            try:
                os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            except OSError as error:
                raise sqlite3.OperationalError(str(error)) from None
        db = self._db = sqlite3.connect(path, timeout=self.patience, isolation_level="IMMEDIATE")
        db.execute("PRAGMA synchronous=NORMAL" if path == self.path else "PRAGMA temp_store=MEMORY")
        found = db.execute("PRAGMA user_version").fetchone()[0]
        if not found:
            db.execute("PRAGMA journal_mode=WAL")
            db.executescript(f"BEGIN IMMEDIATE; {self._schema}; PRAGMA user_version={self._version}; COMMIT")
        elif found != self._version:
            raise sqlite3.DatabaseError("made by another version")
        return db

    def _remove(self) -> bool:
        for suffix in ("", "-wal", "-shm"):
            try:
                os.unlink(self.path + suffix)
            except FileNotFoundError:
                pass
            except OSError:
                return False
        return True


def begin(db: sqlite3.Connection) -> None:
    """Take the write lock now, so that what is read next cannot change before it is acted on."""
    if not db.in_transaction:
        db.execute("BEGIN IMMEDIATE")


def packed(value: Any, tail: bytes = b"") -> bytes:
    """A record becomes a dictionary. This loads three times as fast as JSON, which a hook would feel.

    The checksum covers the `tail` too, and `unpacked` leaves it out.
    """
    try:
        data = marshal.dumps(value, 4)
    except ValueError:
        data = marshal.dumps(plain(value), 4)
    return b"".join((crc32(tail, crc32(data)).to_bytes(4), data, tail))


def unpacked(kept: bytes) -> Any:
    """For use inside `Cache.use`. SQLite does not notice a damaged value, and `marshal` must never be given one."""
    if type(kept) is not bytes or crc32(data := memoryview(kept)[4:]).to_bytes(4) != kept[:4]:
        raise sqlite3.DatabaseError("a value is damaged")
    return marshal.loads(data)
