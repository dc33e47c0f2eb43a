"""When each item was written. A note does not say, so it is read from the journals and cached."""

from __future__ import annotations

import os

from memvault.core.store import files, layout
from memvault.core.store.cache import Cache
from memvault.core.text.dates import timestamp
from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator
    from sqlite3 import Connection

    from memvault.core.store.workspace import Workspace

_SCHEMA = """
CREATE TABLE IF NOT EXISTS added (item TEXT PRIMARY KEY, time REAL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS journals (path BLOB PRIMARY KEY, signature TEXT) WITHOUT ROWID
"""
_EARLIEST = "INSERT INTO added VALUES (?, ?) ON CONFLICT (item) DO UPDATE SET time = min(time, excluded.time)"
_START = pattern(r'\{"ts":"([^"]+)","session":"(?:[^"\\]|\\.)*","action":"([^"]+)"')
_BLOCK_ID = pattern(r' \^([A-Za-z0-9-]+)(?:"|\\n)')


def added_times(ws: Workspace, items: Collection[str]) -> dict[str, float]:
    """The time of each of those ids that a command wrote. The journals are looked at only for an unknown one."""

    def known(db: Connection) -> dict[str, float]:
        return dict(row for item in items for row in db.execute("SELECT * FROM added WHERE item = ?", (item,)))

    def work(db: Connection) -> dict[str, float]:
        if len(found := known(db)) == len(items):
            return found
        _refresh(ws, db)
        return known(db)

    cache = Cache(os.path.join(ws.cache_folder, "ages.sqlite"), _SCHEMA, 1)
    try:
        return cache.use(work) if items else {}
    finally:
        cache.close()


def _refresh(ws: Workspace, db: Connection) -> None:
    read = dict(db.execute("SELECT path, signature FROM journals"))
    for path, signature in ws.journal.files().items():
        if read.get(os.fsencode(path)) != signature:
            trusted = files.trusted(signature)
            try:
                data = files.read_bytes(os.path.join(ws.root, layout.JOURNALS, path)) or b""
            except OSError:
                continue
            db.executemany(_EARLIEST, _written(data.decode(errors="replace")))
            db.execute("INSERT OR REPLACE INTO journals VALUES (?, ?)", (os.fsencode(path), trusted))


def _written(journal: str) -> Iterator[tuple[str, float]]:
    """The ids in each event's entries, with its time. Parsing every event would double a first search's time."""
    from memvault.core.store.events import HAND_EDIT, RECEIVED

    for line in journal.split("\n"):
        head, _, entries = line.partition('"entries":')
        start = _START.search(head) if entries else None
        # Those two actions say when an item was found, not when it was written.
        if start and start[2] not in (HAND_EDIT, RECEIVED) and (time := timestamp(start[1])) is not None:
            yield from ((item, time) for item in _BLOCK_ID.findall(entries))
