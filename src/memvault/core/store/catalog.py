"""The catalog: facts derived from notes, cached for as long as each note's stat stays the same."""

from __future__ import annotations

import os
import time
from zlib import crc32

from memvault.core.markdown.items import Item
from memvault.core.markdown.note import Note
from memvault.core.store import files, layout, summary_index
from memvault.core.store.cache import AMONG, OR_UPDATE, Cache, packed, unpacked
from memvault.core.store.kinds import SUMMARIZED_KINDS
from memvault.core.store.summaries import Summary, summarize
from memvault.core.store.walk import Listing, notes_named, walk
from memvault.core.text.digests import digest
from memvault.core.text.ndjson import json_line
from memvault.errors import MemvaultError
from memvault.records import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from sqlite3 import Connection
    from typing import Any, TypeVar

    from memvault.core.store.drafts import Draft
    from memvault.core.store.kinds import Kind
    from memvault.core.store.workspace import Workspace

    T = TypeVar("T")

_SCHEMA = f"""{summary_index.SCHEMA};
CREATE TABLE IF NOT EXISTS derived (name TEXT, path TEXT, signature TEXT, value BLOB, PRIMARY KEY (name, path));
-- The rest is for features/views: see outlines.py and project_pages.py there.
CREATE TABLE IF NOT EXISTS outlines (
    name TEXT PRIMARY KEY, signature, project, title, tier, updated, parts, version) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS outline_rows (name TEXT PRIMARY KEY, value);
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
_KEEP = f"INSERT INTO derived VALUES (?, ?, ?, ?) {OR_UPDATE}, signature = excluded.signature"
# Raise the first number when any derived value changes its meaning. A new field needs no word here.
_VERSION = crc32(f"10 {Summary._fields} {Item._fields}".encode()) >> 1
# A value made of many notes is not saved for a note or two: the one being written in will soon have changed again.
UNSAVED_NOTES = 2
_PART = 100  # This many notes are read between two commits.
_FEWEST = 20  # So many are read however late it is.
_LARGE = 200_000  # Bytes.
_ABSENT = object()


class Catalog:
    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self.cache = Cache(os.path.join(ws.cache_folder, "catalog.sqlite"), _SCHEMA, _VERSION)
        self.cache.patience = ws.patience
        self._index = summary_index.SummaryIndex(ws, self)
        self.unreadable: dict[str, Finding] = {}
        self.seen: dict[str, str] = {}  # The signatures that were taken since the last change.
        self._too_new: dict[tuple[str, str, str], bytes] = {}  # Values that may serve this call, but not the next.
        self._listing: Listing | None = None
        self._by_kind: dict[Kind, dict[str, str]] = {}
        self._names: dict[str, list[str]] = {}
        self._summaries: list[Summary] | None = None
        self._last_read: tuple[str, Note] | None = None

    def look_again(self) -> None:
        """Forget the last sweep. The write path calls this after each change."""
        self._listing = self._summaries = None
        self._by_kind, self._names, self.seen, self._too_new = {}, {}, {}, {}
        self.cache.fresh.clear()
        self._index.look_again()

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
        return (self.remembered_with_tail(name, basis) or (None,))[0]

    def remembered_with_tail(self, name: str, basis: str) -> tuple[Any, memoryview] | None:
        """And bytes that end with the `tail` that was given."""
        sql = "SELECT value FROM derived WHERE name = '' AND path = ? AND signature = ?"

        def work(db: Connection) -> tuple[Any, memoryview] | None:
            (kept,) = db.execute(sql, (name, basis)).fetchone() or (None,)
            if isinstance(kept, str):
                kept = self._large_value(name, kept)
            return None if kept is None else (unpacked(kept), memoryview(kept))

        return self.cache.use(work)

    def remember(self, name: str, basis: str, value: object, tail: bytes = b"") -> None:
        """Keep a result that depends on many files. `basis` must change whenever the result would.

        A `tail` comes back without being copied or parsed.
        """
        kept: bytes | str = (data := packed(value, tail))
        if len(data) > _LARGE:  # From a file of its own it loads three times as fast. The row holds its checksum.
            try:
                files.write_atomically(self._large_file(name), data, durable=False)
                kept = data[:4].hex()
            except OSError:
                pass
        self.cache.use(lambda db: db.execute(_KEEP, ("", name, basis, kept)))

    def _large_file(self, name: str) -> str:
        return os.path.join(self._ws.cache_folder, f"{digest(name, 16)}.value")

    def _large_value(self, name: str, checksum: str) -> bytes | None:
        try:
            data = files.read_bytes(self._large_file(name))
        except OSError:
            return None
        return data if data and data[:4].hex() == checksum else None

    def memoized(self, name: str, signatures: dict[str, str], compute: Callable[[], object]) -> Any:
        """`compute()` in built-in values, run again only when one of those files has come, gone or changed."""
        basis = digest("\0".join(signatures) + "\0".join(signatures.values()), 32)
        if (value := self.remembered(name, basis)) is None:
            settled = all(map(files.trusted, signatures.values()))
            value = unpacked(packed(compute()))
            if settled and not self.unreadable:
                self.remember(name, basis, value)
        return value

    def findings(self) -> list[Finding]:
        """What the sweep could not read, and faults in frontmatter."""
        unlisted = self.listing().findings
        faults = [finding for summary in self.summaries() if summary.faults for finding in summary.findings]
        return sorted([*unlisted, *self.unreadable.values(), *faults], key=lambda f: (f.path, f.line))

    def summaries(self) -> list[Summary]:
        """Every session, project memory and the user memory, by path. It sweeps, so it is not for a hook or a write."""
        if self._summaries is None:
            from memvault.core.store.renamed_folders import examine_all

            examine_all(self._ws, self._ws.layout.work)
            self._summaries = self._named_today(self._index.of_notes(self.files(*SUMMARIZED_KINDS), swept=True))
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
        return self._index.paths_having(ids)

    def rulings_since(self, mark: int | None) -> tuple[int, list[tuple[str, str]]]:
        """A mark for now, and each id that a note may have come to rule on since an earlier mark, with its path."""
        return self._index.rulings_since(mark)

    def notes_of_project(self, name: str) -> list[Summary]:
        """The notes that give their project that name or a former one, in any spelling, by path."""
        return self._named_today(self._index.having(self._project_keys(name)))

    def paths_of_project(self, name: str) -> list[str]:
        """Likewise, for a caller that looks at each of them anew, since one may have left the project."""
        return self._index.paths_having(self._project_keys(name))

    def _project_keys(self, name: str) -> set[str]:
        self._notice_renamed_projects()
        keys, renamed = summary_index.project_keys(name), self._ws.journal.renames().projects
        former = [old for old, new in renamed.items() if keys & summary_index.project_keys(new)]
        return keys.union(*map(summary_index.project_keys, former))

    def notes_of_repository(self, label: str) -> list[Summary]:
        """The notes whose `repository` has any word of that label, by path."""
        self._notice_renamed_projects()
        return self._named_today(self._index.having(summary_index.repository_keys(label)))

    def unfiled_sessions(self) -> list[Summary]:
        """Those that name no project and no repository, by path."""
        return self._index.having([summary_index.UNFILED])

    def latest_notes(self, count: int) -> list[str]:
        """The paths of the sessions and memories that were last seen to change, here or by sync."""
        return self._index.latest(count)

    def _notice_renamed_projects(self) -> None:
        """That takes a look at every project's folder, so it is done only when one has come or gone."""
        work = self._ws.layout.work
        if "projects examined" in self.cache.fresh:
            return
        basis = digest("\0".join([*self._index.missing(work), *self._index.names(work)]), 16)
        if not (self.remembered("projects examined", basis) or self._ws.behind):
            from memvault.core.store.renamed_folders import examine_all

            examine_all(self._ws, work)
            self.remember("projects examined", basis, True)
        self.cache.fresh.add("projects examined")

    def summaries_of(self, paths: Iterable[str], *, lately: bool = False) -> list[Summary]:
        """The summaries of a few notes, with no sweep. `lately` is as for `signatures`."""
        chosen = (path for path in paths if self._ws.layout.traits_of(path).summarized)
        return self._named_today(self._index.of_notes(self.signatures(chosen, lately=lately)))

    def usual_summaries(self, name: str, paths: Iterable[str]) -> list[Summary]:
        """As `summaries_of` with `lately`, for a caller that asks for much the same notes at every write.

        They are kept under `name` as one value, which loads in a quarter of the time of a hundred rows.
        """
        basis, seen = ascii(self._ws.journal.renames().projects), self.signatures(paths, lately=True)
        before = self.remembered(name, basis) or {}
        kept = {path: before[path, signature] for path, signature in seen.items() if (path, signature) in before}
        others = self.summaries_of(seen.keys() - kept.keys(), lately=True)
        # One that has just been read may have been too new to trust at that moment.
        settled = {note.path: note.sparse() for note in others if note.path not in self._index.read_in_this_call()}
        if len(settled) > UNSAVED_NOTES:
            self.remember(name, basis, {(path, seen[path]): fields for path, fields in (kept | settled).items()})
        return sorted([*map(Summary.from_sparse, kept.values()), *others], key=lambda note: note.path)

    def summary_of(self, draft: Draft) -> Summary:
        """Of a note as it stands once reconciled."""
        from memvault.core.store.renamed_folders import current_project

        summary = summarize(draft.path, draft.kind, draft.note)
        return summary.replace(project=current_project(self._ws, summary.project))

    def signatures(self, paths: Iterable[str], *, lately: bool = False) -> dict[str, str]:
        """Path -> signature for those of a few notes that exist, with no sweep.

        With `lately`, one that was taken since the last change will do. Use that to see whether a cache is current.
        """
        found, root, seen = {}, self._ws.root, self.seen if lately else {}
        for path in self._ws.settings.not_private(paths):
            try:
                found[path] = seen.get(path) or files.signature(os.lstat(f"{root}/{path}"))
            except OSError:
                continue
        self.seen |= found
        return found

    def derive(
        self, name: str, signatures: dict[str, str], compute: Callable[[str, Note], object], *, complete: bool = True
    ) -> dict[str, Any]:
        """`compute(path, note)` for each readable note, in built-in values, from the cache where the note is unchanged.

        `complete` says that these are all the notes that `name` applies to, so other rows can go.
        """

        def from_file(path: str) -> object:
            text = self._ws.read_text(path)
            return _ABSENT if text is None else compute(path, self.parsed(text))

        return self.cached(name, signatures, from_file, complete=complete)

    def cached(
        self, name: str, signatures: dict[str, str], compute: Callable[[str], object], *, complete: bool = True,
        hurried: bool = False,
    ) -> dict[str, Any]:  # fmt: skip
        """As `derive`, for a value that `compute` gets by itself. Each signature must end as a file's does."""

        def as_kept(path: str) -> bytes | None:
            return None if (value := compute(path)) is _ABSENT else packed(value)

        def work(db: Connection) -> dict[str, Any]:
            sql = "SELECT path, signature, value FROM derived WHERE name = ?"
            asked = (name,) if complete else (name, json_line([*signatures]))
            values, gone = {}, []
            for path, signature, value in db.execute(sql if complete else f"{sql} AND path {AMONG}", asked):
                if path not in signatures:
                    gone.append((name, path))
                elif signatures[path] == signature:
                    values[path] = unpacked(value)
            for path in signatures.keys() - values.keys() if self._too_new else ():
                if kept := self._too_new.get((name, path, signatures[path])):
                    values[path] = unpacked(kept)
            stale = {path: seen for path, seen in signatures.items() if path not in values}
            for part in self.in_parts(stale, as_kept, report=complete, hurried=hurried):
                values.update((path, unpacked(value)) for path, (_, value) in part.items() if value)
                self._too_new |= {(name, p, stale[p]): value for p, (seen, value) in part.items() if value and not seen}
                if storable := [(name, path, *row) for path, row in part.items() if all(row)]:
                    db.executemany(_KEEP, storable)
                    db.commit()
            if gone:
                db.executemany("DELETE FROM derived WHERE name = ? AND path = ?", gone)
            return values

        values = self.cache.use(work)
        return {path: values[path] for path in sorted(values)}

    def in_parts(
        self, stale: dict[str, str], compute: Callable[[str], T], *, report: bool = False, hurried: bool = False
    ) -> Iterator[dict[str, tuple[str, T | None]]]:
        """For each of those notes, the signature to cache and its value, which is None if it cannot be read.

        The caller commits each part, so that it keeps its progress and never holds the cache for long.
        With `hurried`, a hook spends at most half of its time here, and the last notes are left for the next one.
        """
        ws = self._ws
        part: dict[str, tuple[str, T | None]] = {}
        until = (time.monotonic() + ws.deadline) / 2 if hurried and ws.deadline else float("inf")
        for done, (path, seen) in enumerate([(path, files.trusted(seen)) for path, seen in stale.items()], 1):
            if done > _FEWEST and time.monotonic() > until:
                ws.left_unread = True
                break
            if report:
                ws.progress("Reading notes", done, len(stale))
            try:
                part[path] = seen, compute(path)
            except MemvaultError as error:
                self.unreadable[path] = Finding(path, 1, error.code, error.message, error.hint)
                part[path] = "", None
            if len(part) == _PART:
                yield part
                part = {}
        yield part

    def parsed(self, text: str) -> Note:
        """After a write, several views ask about the one note that changed."""
        if self._last_read is None or self._last_read[0] != text:
            self._last_read = text, Note(text)
        return self._last_read[1]

    def _named_today(self, summaries: list[Summary]) -> list[Summary]:
        renames = self._ws.journal.renames()
        for summary in summaries if renames.projects else ():
            if summary.kind == "session":  # It keeps the name that its project had when it was opened.
                summary.project = renames.project(summary.project)
        return summaries
