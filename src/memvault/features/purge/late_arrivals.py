"""Applying recorded purges to what sync has brought since this device last looked."""

from __future__ import annotations

import os
from contextlib import closing

from memvault.core.policy.purged import purges_of
from memvault.core.store import files, layout
from memvault.core.store.cache import Cache
from memvault.core.store.kinds import KINDS
from memvault.core.store.workspace import Workspace
from memvault.core.text.digests import digest
from memvault.errors import MemvaultError
from memvault.features.purge.cleaner import Cleaner

_SCHEMA = "CREATE TABLE IF NOT EXISTS clean (path TEXT PRIMARY KEY, signature TEXT) WITHOUT ROWID"
_PURGES = ""  # The row that says which purges the other rows were checked against.


def enforce(ws: Workspace) -> None:
    with closing(Cache(os.path.join(ws.cache_folder, "purge.sqlite"), _SCHEMA, 1)) as cache, ws.lock:
        _enforce(Cleaner(ws, purges_of(ws)), cache)


def _enforce(cleaner: Cleaner, cache: Cache) -> None:
    ws, purges = cleaner.ws, cleaner.purges
    stamp = digest(" ".join(sorted(purges.events)), 16)
    clean: dict[str, str] = dict(cache.use(lambda db: db.execute("SELECT path, signature FROM clean").fetchall()))
    is_news = clean.get(_PURGES) != stamp
    listing = cleaner.own_listing()
    unchecked = {path: seen for path, seen in listing.items() if is_news or clean.get(path) != seen}
    # Judged now: a file that is too new to trust must not come to be trusted while the others are read.
    checked = {path: seen for path, seen in unchecked.items() if seen and files.trusted(seen)}
    readable = [p for p in unchecked if (p.endswith(".md") or KINDS[cleaner.kind(p)].ours) and _learn(cleaner, p)]
    dirty = cleaner.survey(readable) if purges.erasers or purges.sessions else []
    own = [path for path in dirty if KINDS[cleaner.kind(path)].ours]
    for path in dirty:
        checked.pop(path, None)
        if path not in own:
            ws.warn(f"{purges.shown_path(path)} holds a purged text. It is yours: edit it, or purge again.")
    if ws.dry_run:
        ws.changed += own
        return
    if own or is_news:
        cleaner.clean([*own, layout.CHANGES_LOG])
        cache.close()
        cleaner.clean_device(ws.cache_folder)
        checked |= {path: seen for path, seen in clean.items() if path not in unchecked and path in listing}
    for finding in cleaner.left:
        checked.pop(finding.path, None)
        ws.warn(f"{finding.path} may still hold a purged text. {finding.message}")
    if checked or own or is_news:
        rows = [*checked.items(), (_PURGES, stamp)]
        cache.use(lambda db: db.executemany("INSERT OR REPLACE INTO clean VALUES (?, ?)", rows))


def _learn(cleaner: Cleaner, path: str) -> bool:
    try:
        cleaner.learn(path)
    except MemvaultError as error:
        cleaner.leave(path, error)
        return False
    return True
