"""The little that a brief needs to know of every note, so that it loads whole summaries for only a few."""

from __future__ import annotations

import os

from memvault.store import files
from memvault.store.cache import Cache
from memvault.text.names import fold

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from memvault.store.summaries import Summary
    from memvault.store.workspace import Workspace

_SCHEMA = """CREATE TABLE IF NOT EXISTS notes (
    path TEXT PRIMARY KEY, signature TEXT, tier TEXT, project TEXT, updated REAL, supersedes TEXT) WITHOUT ROWID"""
_VERSION = 1  # Raise it when a summary changes its meaning.
_FEW = 200


class Census:
    """The sessions of a project, or of the vault for None, and the ids that any note supersedes."""

    def __init__(self, ws: Workspace, project: str | None) -> None:
        self._ws = ws
        self.tiers: dict[str, str] = {}  # By path, the latest session first.
        self.superseded: set[str] = set()
        cache = Cache(os.path.join(ws.cache_folder, "census.sqlite"), _SCHEMA, _VERSION)
        try:
            cache.use(lambda db: self._take(db, project))
        finally:
            cache.close()

    def _take(self, db: Connection, project: str | None) -> None:
        catalog = self._ws.catalog
        present = catalog.files("session", "project", "user")
        known = dict(db.execute("SELECT path, signature FROM notes"))
        if known != present:
            stale = {path: files.trusted(seen) for path, seen in present.items() if known.get(path) != seen}
            summaries = catalog.summaries_of(stale) if len(stale) <= _FEW else catalog.summaries()
            gone = (path for path in known if path in stale or path not in present)
            db.executemany("DELETE FROM notes WHERE path = ?", [(path,) for path in gone])
            rows = (_row(summary, stale[summary.path]) for summary in summaries if summary.path in stale)
            db.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?, ?, ?)", rows)
        query = "SELECT path, tier FROM notes WHERE tier != '' AND (?1 IS NULL OR project = ?1) ORDER BY -updated, path"
        self.tiers = dict(db.execute(query, (project and fold(project),)))
        corrections = db.execute("SELECT supersedes FROM notes WHERE supersedes != ''")
        self.superseded = {item_id for (ids,) in corrections for item_id in ids.split("\n")}

    def summaries(self, paths: list[str]) -> list[Summary]:
        """In the order given."""
        return sorted(self._ws.catalog.summaries_of(paths), key=lambda summary: paths.index(summary.path))


def _row(summary: Summary, signature: str) -> tuple[object, ...]:
    tier = summary.tier if summary.kind == "session" else ""
    return summary.path, signature, tier, fold(summary.project), summary.updated or 0, "\n".join(summary.supersedes)
