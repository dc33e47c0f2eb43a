"""The catalog: facts derived from notes, cached for as long as each note's stat stays the same."""

from __future__ import annotations

import json
import os

from memvault.errors import MemvaultError
from memvault.markdown.note import Note
from memvault.records import Finding
from memvault.store import files, layout
from memvault.store.cache import Cache
from memvault.store.summaries import Summary, summarize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from sqlite3 import Connection
    from typing import Any

    from memvault.store.walk import Listing
    from memvault.store.workspace import Workspace

_SCHEMA = """CREATE TABLE IF NOT EXISTS derived (
    name TEXT, path TEXT, signature TEXT, value TEXT, PRIMARY KEY (name, path))"""
_VERSION = 1  # Raise it when any derived value changes its meaning.
_SUMMARIZED = ("session", "project", "user")


class Catalog:
    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self.cache = Cache(os.path.join(ws.cache_folder, "catalog.sqlite"), _SCHEMA, _VERSION)
        self.unreadable: dict[str, Finding] = {}
        self._listing: Listing | None = None
        self._by_kind: dict[str, dict[str, str]] = {}
        self._summaries: list[Summary] | None = None

    def look_again(self) -> None:
        """Forget the last sweep. The write path calls this after each change."""
        self._listing = self._summaries = None

    def listing(self) -> Listing:
        """The files of the machine zones: `context/` and the memory folders."""
        if self._listing is None:
            from memvault.store.walk import walk

            where = self._ws.layout
            tops = (layout.CONTEXT, "memory", *((where.user, where.work) if where.classic else ()))
            self._listing, self._by_kind = walk(self._ws, *tops), {}
            for path, signature in self._listing.files.items():
                self._by_kind.setdefault(where.kind_of(path), {})[path] = signature
        return self._listing

    def files(self, *kinds: str) -> dict[str, str]:
        """Path -> signature, for notes of those kinds. A session with a live note hides its archived twin."""
        self.listing()
        found = {path: seen for kind in kinds for path, seen in self._by_kind.get(kind, {}).items()}
        for path in filter(layout.is_archived, self._by_kind.get("session", ()) if "session" in kinds else ()):
            if layout.live_path(path) in found:
                del found[path]
        return found

    def findings(self) -> list[Finding]:
        """What the sweep could not read, and faults in frontmatter."""
        faults = [finding for summary in self.summaries() if summary.faults for finding in summary.findings]
        return sorted([*self.listing().findings, *self.unreadable.values(), *faults], key=lambda f: (f.path, f.line))

    def summaries(self) -> list[Summary]:
        """Every session, project memory and the user memory, by path."""
        if self._summaries is None:
            self._summaries = self._summarize(self.files(*_SUMMARIZED), complete=True)
        return self._summaries

    def sessions(self) -> list[Summary]:
        return [summary for summary in self.summaries() if summary.kind == "session"]

    def projects(self) -> list[Summary]:
        return [summary for summary in self.summaries() if summary.kind == "project"]

    def superseded(self) -> dict[str, tuple[str, str]]:
        """Old item id -> the id and path of its correction, across the vault."""
        return {old: (new, s.path) for s in self.summaries() for old, new in s.supersedes.items()}

    def summaries_of(self, paths: Iterable[str]) -> list[Summary]:
        """The summaries of a few notes, with no sweep."""
        chosen = (path for path in paths if self._ws.layout.kind_of(path) in _SUMMARIZED)
        return self._summarize(self.signatures(chosen), complete=False)

    def signatures(self, paths: Iterable[str]) -> dict[str, str]:
        """Path -> signature for those of a few notes that exist, with no sweep."""
        found = {}
        for path in paths:
            try:
                if not self._ws.settings.is_private(path):
                    found[path] = files.signature(os.lstat(f"{self._ws.root}/{path}"))
            except OSError:
                continue
        return found

    def derive(
        self, name: str, signatures: dict[str, str], compute: Callable[[str, Note], object], *, complete: bool = True
    ) -> dict[str, Any]:
        """`compute(path, note)` for each readable note, as JSON data, from the cache where the note is unchanged.

        `complete` says that these are all the notes that `name` applies to, so other rows can go.
        """

        def work(db: Connection) -> dict[str, str]:
            chosen = "" if complete else f" AND path IN ({','.join('?' * len(signatures))})"
            rows = db.execute(
                f"SELECT path, signature, value FROM derived WHERE name = ?{chosen}",
                (name, *(() if complete else signatures)),
            )
            values, gone = {}, []
            for path, signature, value in rows:
                if path not in signatures:
                    gone.append((name, path))
                elif signatures[path] == signature:
                    values[path] = value
            stale = {path: files.trusted(seen) for path, seen in signatures.items() if path not in values}
            computed = self._compute(list(stale), compute)
            if gone:
                db.executemany("DELETE FROM derived WHERE name = ? AND path = ?", gone)
            if storable := [(name, path, stale[path], value) for path, value in computed.items() if stale[path]]:
                db.executemany("INSERT OR REPLACE INTO derived VALUES (?, ?, ?, ?)", storable)
            return values | computed

        values = self.cache.use(work)
        paths = sorted(values)
        return dict(zip(paths, json.loads(f"[{','.join([values[path] for path in paths])}]"), strict=True))

    def _compute(self, paths: list[str], compute: Callable[[str, Note], object]) -> dict[str, str]:
        values = {}
        for done, path in enumerate(paths, 1):
            self._ws.progress("Reading notes", done, len(paths))
            try:
                text = self._ws.read_text(path)
            except MemvaultError as error:
                self.unreadable[path] = Finding(path, 1, error.code, error.message, error.hint)
                continue
            if text is not None:
                values[path] = json.dumps(compute(path, Note(text)), separators=(",", ":"))
        return values

    def _summarize(self, signatures: dict[str, str], *, complete: bool) -> list[Summary]:
        def compute(path: str, note: Note) -> object:
            return list(summarize(path, self._ws.layout.kind_of(path), note).as_dict().values())

        return [Summary(*fields) for fields in self.derive("summary", signatures, compute, complete=complete).values()]
