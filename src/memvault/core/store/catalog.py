"""The catalog: facts derived from notes, cached for as long as each note's stat stays the same."""

from __future__ import annotations

import os

from memvault.core.markdown.note import Note
from memvault.core.store import files, layout
from memvault.core.store.cache import Cache
from memvault.core.store.kinds import SUMMARIZED_KINDS
from memvault.core.store.summaries import Summary, summarize
from memvault.core.store.walk import Listing, notes_named, walk
from memvault.core.text.digests import digest
from memvault.core.text.ndjson import json_line, parse_json
from memvault.errors import MemvaultError
from memvault.records import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from sqlite3 import Connection
    from typing import Any

    from memvault.core.store.drafts import Draft
    from memvault.core.store.kinds import Kind
    from memvault.core.store.workspace import Workspace

_SCHEMA = """CREATE TABLE IF NOT EXISTS derived (
    name TEXT, path TEXT, signature TEXT, value TEXT, PRIMARY KEY (name, path)) WITHOUT ROWID;
-- The rest is for features/views: see outlines.py and project_pages.py there.
CREATE TABLE IF NOT EXISTS outlines (name TEXT PRIMARY KEY, signature, project, title, tier, updated, value);
CREATE INDEX IF NOT EXISTS by_project ON outlines (project, tier);
CREATE INDEX IF NOT EXISTS by_recency ON outlines (tier, updated DESC, name);
CREATE TABLE IF NOT EXISTS ids (id, name, named_by, PRIMARY KEY (id, name, named_by)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS naming ON ids (named_by) WHERE named_by != '';
CREATE TABLE IF NOT EXISTS pages (
    project TEXT PRIMARY KEY, path DEFAULT '', drawn DEFAULT '', until, listed, stranded, rank, value);
CREATE INDEX IF NOT EXISTS stale ON pages (project) WHERE drawn = '';
CREATE INDEX IF NOT EXISTS ending ON pages (until) WHERE until IS NOT NULL;
CREATE INDEX IF NOT EXISTS listed ON pages (project) WHERE listed;
CREATE INDEX IF NOT EXISTS stranding ON pages (stranded DESC, project) WHERE stranded;
CREATE INDEX IF NOT EXISTS asking ON pages (rank, project) WHERE rank IS NOT NULL"""
_VERSION = 5  # Raise it when any derived value changes its meaning.
_ABSENT = object()


class Catalog:
    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self.cache = Cache(os.path.join(ws.cache_folder, "catalog.sqlite"), _SCHEMA, _VERSION)
        self.unreadable: dict[str, Finding] = {}
        self._listing: Listing | None = None
        self._by_kind: dict[Kind, dict[str, str]] = {}
        self._names: dict[str, list[str]] = {}
        self._summaries: list[Summary] | None = None
        self._last_read: tuple[str, Note] | None = None

    def look_again(self) -> None:
        """Forget the last sweep. The write path calls this after each change."""
        self._listing = self._summaries = None
        self._by_kind, self._names = {}, {}

    def names(self, folder: str) -> list[str]:
        if folder not in self._names:
            self._names[folder] = files.list_names(os.path.join(self._ws.root, folder))
        return self._names[folder]

    def listing(self) -> Listing:
        """The files of the machine zones: `context/` and the memory folders."""
        if self._listing is None:
            where = self._ws.layout
            tops = (layout.CONTEXT, "memory", *((where.user, where.work) if where.classic else ()))
            self._listing, self._by_kind = walk(self._ws, *tops), {}
            for path, signature in self._listing.files.items():
                self._by_kind.setdefault(where.kind_of(path), {})[path] = signature
        return self._listing

    def files(self, *kinds: Kind) -> dict[str, str]:
        """Path -> signature, for notes of those kinds. A session with a live note hides its archived twin."""
        found: dict[str, str] = {}
        for kind in kinds:
            if self._listing is None and kind not in self._by_kind:
                self._sweep(kind)
            found |= self._by_kind.get(kind, {})
        for path in filter(layout.is_archived, self._by_kind.get("session", ()) if "session" in kinds else ()):
            if layout.live_path(path) in found:
                del found[path]
        return found

    def _sweep(self, kind: Kind) -> None:
        """A note whose name is known needs one stat, where listing its folder needs five system calls."""
        ws = self._ws
        if kind == "session":
            self._by_kind[kind] = notes_named(ws, layout.SESSION_NOTE, layout.CONTEXT, layout.ARCHIVE, hidden="._")
        elif kind == "project":
            self._by_kind[kind] = notes_named(ws, layout.MEMORY_NOTE, ws.layout.work)
        elif kind in ("user", "episode"):
            listed = walk(ws, ws.layout.user if kind == "user" else layout.EPISODES).files
            self._by_kind[kind] = {path: seen for path, seen in listed.items() if ws.layout.kind_of(path) == kind}
        else:
            self.listing()

    def remembered(self, name: str, basis: str) -> Any:
        """What `remember` kept under that name, if it was kept for the same `basis`. Else None."""
        sql = "SELECT value FROM derived WHERE name = '' AND path = ? AND signature = ?"
        row = self.cache.use(lambda db: db.execute(sql, (name, basis)).fetchone())
        return parse_json(row[0]) if row else None

    def remember(self, name: str, basis: str, value: object) -> None:
        """Keep a result that depends on many files. `basis` must change whenever the result would."""
        row = (name, basis, json_line(value))
        self.cache.use(lambda db: db.execute("INSERT OR REPLACE INTO derived VALUES ('', ?, ?, ?)", row))

    def memoized(self, name: str, signatures: dict[str, str], compute: Callable[[], object]) -> Any:
        """`compute()` as JSON data, run again only when one of those files has come, gone or changed."""
        basis = digest("\0".join(signatures) + "\0".join(signatures.values()), 32)
        if (value := self.remembered(name, basis)) is None:
            settled = all(map(files.trusted, signatures.values()))
            value = parse_json(json_line(compute()))
            if settled and not self.unreadable:
                self.remember(name, basis, value)
        return value

    def findings(self) -> list[Finding]:
        """What the sweep could not read, and faults in frontmatter."""
        unlisted = self.listing().findings
        faults = [finding for summary in self.summaries() if summary.faults for finding in summary.findings]
        return sorted([*unlisted, *self.unreadable.values(), *faults], key=lambda f: (f.path, f.line))

    def summaries(self) -> list[Summary]:
        """Every session, project memory and the user memory, by path."""
        if self._summaries is None:
            from memvault.core.store.renamed_folders import examine_all

            examine_all(self._ws, self._ws.layout.work)
            self._summaries = self._summarize(self.files(*SUMMARIZED_KINDS), complete=True)
        return self._summaries

    def sessions(self) -> list[Summary]:
        return [summary for summary in self.summaries() if summary.kind == "session"]

    def projects(self) -> list[Summary]:
        return [summary for summary in self.summaries() if summary.kind == "project"]

    def rulings_index(self) -> Callable[[set[str]], list[str]]:
        """`notes_ruling_on` as the notes are now, for a caller that asks about every project in turn."""
        index: dict[str, list[str]] = {}
        for summary in self.summaries():
            for item_id in summary.rules_on:
                index.setdefault(item_id, []).append(summary.path)
        return lambda ids: [path for item_id in ids for path in index.get(item_id, ())]

    def notes_ruling_on(self, ids: set[str]) -> list[str]:
        """The paths of the notes that have a correction of one of those items, or a verdict on it."""
        return [summary.path for summary in self.summaries() if not ids.isdisjoint(summary.rules_on)]

    def summaries_of(self, paths: Iterable[str]) -> list[Summary]:
        """The summaries of a few notes, with no sweep."""
        chosen = (path for path in paths if self._ws.layout.traits_of(path).summarized)
        return self._summarize(self.signatures(chosen), complete=False)

    def summary_of(self, draft: Draft) -> Summary:
        """Of a note as it stands once reconciled."""
        from memvault.core.store.renamed_folders import current_project

        summary = summarize(draft.path, draft.kind, draft.note)
        return summary.replace(project=current_project(self._ws, summary.project))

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

        def from_file(path: str) -> object:
            text = self._ws.read_text(path)
            return _ABSENT if text is None else compute(path, self.parsed(text))

        return self.cached(name, signatures, from_file, complete=complete)

    def cached(
        self, name: str, signatures: dict[str, str], compute: Callable[[str], object], *, complete: bool = True
    ) -> dict[str, Any]:
        """As `derive`, for a value that `compute` gets by itself. Each signature must end as a file's does."""

        def work(db: Connection) -> dict[str, str]:
            sql = "SELECT path, signature, value FROM derived WHERE name = ?"
            each = (row for path in signatures for row in db.execute(f"{sql} AND path = ?", (name, path)))
            rows = db.execute(sql, (name,)) if complete else each
            values, gone = {}, []
            for path, signature, value in rows:
                if path not in signatures:
                    gone.append((name, path))
                elif signatures[path] == signature:
                    values[path] = value
            stale = {path: files.trusted(seen) for path, seen in signatures.items() if path not in values}
            computed = self._compute(list(stale), compute, report=complete)
            if gone:
                db.executemany("DELETE FROM derived WHERE name = ? AND path = ?", gone)
            if storable := [(name, path, stale[path], value) for path, value in computed.items() if stale[path]]:
                db.executemany("INSERT OR REPLACE INTO derived VALUES (?, ?, ?, ?)", storable)
            return values | computed

        values = self.cache.use(work)
        paths = sorted(values)
        return dict(zip(paths, parse_json(f"[{','.join([values[path] for path in paths])}]"), strict=True))

    def _compute(self, paths: list[str], compute: Callable[[str], object], *, report: bool) -> dict[str, str]:
        values = {}
        for done, path in enumerate(paths, 1):
            if report:
                self._ws.progress("Reading notes", done, len(paths))
            try:
                value = compute(path)
            except MemvaultError as error:
                self.unreadable[path] = Finding(path, 1, error.code, error.message, error.hint)
                continue
            if value is not _ABSENT:
                values[path] = json_line(value)
        return values

    def parsed(self, text: str) -> Note:
        """After a write, several views ask about the one note that changed."""
        if self._last_read is None or self._last_read[0] != text:
            self._last_read = text, Note(text)
        return self._last_read[1]

    def _summarize(self, signatures: dict[str, str], *, complete: bool) -> list[Summary]:
        def compute(path: str, note: Note) -> object:
            return list(summarize(path, self._ws.layout.kind_of(path), note).as_dict().values())

        rows = self.derive("summary", signatures, compute, complete=complete)
        summaries, renames = [Summary(*fields) for fields in rows.values()], self._ws.journal.renames()
        for summary in summaries if renames.projects else ():
            if summary.kind == "session":  # It keeps the name that its project had when it was opened.
                summary.project = renames.project(summary.project)
        return summaries
