"""The summaries of sessions and memories, found by project, repository or ruling with no sweep of the vault.

Before the first question, these are looked at: folders that have come or gone, notes that the journals have
newly named, notes that were missing, and the notes that changed most lately. The notes of an answer are looked
at too. So only one change has to wait for the next sweep: an edit that no journal tells of, to a note that has
long been still, which moves it to another project or makes it rule on another project's claim.
"""

from __future__ import annotations

import os
import time
from stat import S_ISREG

from memvault.core.store import files, layout
from memvault.core.store.cache import AMONG, OR_UPDATE
from memvault.core.store.summaries import Summary, summarize
from memvault.core.store.walk import is_unicode
from memvault.core.text.digests import digest
from memvault.core.text.names import fold, safe_name
from memvault.core.text.ndjson import json_line, parse_json
from memvault.core.text.patterns import pattern
from memvault.errors import MemvaultError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable
    from sqlite3 import Connection

    from memvault.core.store.catalog import Catalog
    from memvault.core.store.workspace import Workspace

# A note with no signature is missing, or is yet to be read. One with a signature and no value has only been skimmed.
SCHEMA = """
CREATE TABLE IF NOT EXISTS summaries (
    path TEXT UNIQUE, signature TEXT DEFAULT '', changed REAL, value TEXT, serial INTEGER PRIMARY KEY AUTOINCREMENT);
CREATE INDEX IF NOT EXISTS summaries_by_change ON summaries (changed);
CREATE INDEX IF NOT EXISTS summaries_unread ON summaries (signature, path) WHERE value IS NULL;
CREATE TABLE IF NOT EXISTS summary_keys (key TEXT, path TEXT, PRIMARY KEY (key, path)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS summary_keys_by_path ON summary_keys (path);
CREATE TABLE IF NOT EXISTS summary_marks (name TEXT PRIMARY KEY, value)"""
WATCHED = 100  # How many of the latest notes are looked at for every question.
_LEADING = 5  # These first ones will stay among them for long, so a new event need not move them up.
MOST_READ_IN_A_HURRY = 100
UNFILED = "no project"

_HAVING = f"SELECT DISTINCT path FROM summary_keys WHERE key {AMONG}"
_RULINGS_SINCE = """SELECT key, path FROM summaries CROSS JOIN summary_keys USING (path)
    WHERE serial > ? AND NOT instr(key, ' ')"""
_UNREAD = "SELECT path FROM summaries WHERE value IS NULL"
_LATEST = "SELECT path FROM summaries WHERE changed > 0 ORDER BY changed DESC LIMIT ?"
_FILED_UNDER = pattern(r"(?m)^(project|repository): *[\"'\[]*(.*?)[\"'\]]*\r?$")  # As in `project: "[[shop]]"`.
_RULES_ON = pattern(r"(?:\(supersedes|%verdict):([^)%\n]*)")  # As in `(supersedes: claude-3f9a2c)`.


def project_keys(name: str) -> set[str]:
    """As it was typed, and as its folder would be named."""
    try:
        return {f"project {fold(name)}", f"project {fold(safe_name(name, 'project'))}"}
    except MemvaultError:
        return {f"project {fold(name)}"}


def repository_keys(label: str) -> set[str]:
    return {f"repository {part}" for part in label.split()}


def _keys(summary: Summary) -> set[str]:
    """An id is its own key. No id has a space in it, and every other key does."""
    unfiled = summary.kind == "session" and summary.project == summary.name and not summary.repository
    filed = {UNFILED} if unfiled else repository_keys(summary.repository)
    return {*project_keys(summary.project), *filed, *summary.rules_on}


class SummaryIndex:
    def __init__(self, ws: Workspace, catalog: Catalog) -> None:
        self._ws = ws
        self._catalog = catalog
        self._cache = catalog.cache
        self._checked: set[str] = set()  # The notes that have been looked at since the last change,
        self._parsed: dict[str, Summary] = {}  # and those that an answer has held.
        self._new: dict[str, str] = {}  # Notes read in this call, though too new to be trusted by the next: signatures.

    def look_again(self) -> None:
        self._new = {}

    def read_in_this_call(self) -> Collection[str]:
        return self._new

    def of_notes(self, signatures: dict[str, str], *, swept: bool = False) -> list[Summary]:
        """By path. `swept` says that these are all the notes there are."""

        def work(db: Connection) -> list[Summary]:
            sql = "SELECT path, signature, value FROM summaries"
            rows = db.execute(sql) if swept else db.execute(f"{sql} WHERE path {AMONG}", (json_line([*signatures]),))
            known = {path: (signature or self._new.get(path, ""), value) for path, signature, value in rows}
            values = {path: value for path, (seen, value) in known.items() if value and signatures.get(path) == seen}
            gone = {path: "" for path, (seen, value) in known.items() if (seen or value) and path not in signatures}
            stale = {path: seen for path, seen in signatures.items() if path not in values}
            if stale.keys() - known.keys():  # The next listing says whether they are spelled as on disk.
                db.execute("DELETE FROM summary_marks WHERE name = 'folders'")
                db.commit()
            return _summaries(values | self._read(db, gone | stale, report=swept))

        return self._cache.use(work)

    def having(self, keys: Iterable[str]) -> list[Summary]:
        """By path, each as its note is now."""
        asked = (json_line(list(keys)),)

        def work(db: Connection) -> list[Summary]:
            self._look(db)
            if new := [path for path in _column(db, _HAVING, *asked) if path not in self._parsed]:
                self._check(db, new, may_skim=False)
                sql = f"SELECT path, value FROM summaries WHERE path {AMONG} AND value IS NOT NULL"
                found = _summaries(dict(db.execute(sql, (json_line(new),))))
                self._parsed.update((summary.path, summary) for summary in found)
            return [self._parsed[path] for path in sorted(_column(db, _HAVING, *asked)) if path in self._parsed]

        return self._cache.use(work)

    def paths_having(self, keys: Iterable[str]) -> list[str]:
        """For a caller that reads them anew, so one of them may no longer have the key."""
        return self._ask(_HAVING, json_line(list(keys)))

    def rulings_since(self, mark: int | None) -> tuple[int, list[tuple[str, str]]]:
        def work(db: Connection) -> tuple[int, list[tuple[str, str]]]:
            self._look(db)
            now = db.execute("SELECT max(serial) FROM summaries").fetchone()[0] or 0
            return now, db.execute(_RULINGS_SINCE, (now if mark is None else mark,)).fetchall()

        return self._cache.use(work)

    def missing(self, folder: str) -> list[str]:
        """The notes that the folders in that one do not have, or not yet."""
        return self._ask(f"{_UNREAD} AND signature = '' AND instr(path, ?) = 1", f"{folder}/")

    def latest(self, count: int) -> list[str]:
        return self._ask(_LATEST, count)

    def _ask(self, sql: str, value: object) -> list[str]:
        def work(db: Connection) -> list[str]:
            self._look(db)
            return _column(db, sql, value)

        return self._cache.use(work)

    def _look(self, db: Connection) -> None:
        if "summaries" in self._cache.fresh:
            return
        self._checked, self._parsed = set(), {}
        marks = dict(db.execute("SELECT * FROM summary_marks"))
        folders = self._list_folders(db, marks.get("folders"))
        row, journaled = self._ws.journal.notes_since(marks.get("row"))
        if journaled is None:
            paths = _column(db, "SELECT path FROM summaries")
        else:
            paths = [*journaled, *map(layout.archived_path, journaled)]
            latest = _column(db, _LATEST, WATCHED)
            # A journal can come before its note does, so the note is watched from now on, unless it leads already.
            if new := [path for path in paths if path not in latest[:_LEADING]]:
                db.execute(f"UPDATE summaries SET changed = ? WHERE path {AMONG}", (time.time(), json_line(new)))
                db.commit()
            paths += _column(db, f"{_UNREAD} AND signature = ''" if self._ws.deadline else _UNREAD)
            paths += latest
        self._check(db, paths, may_skim=bool(self._ws.deadline))
        if marks != (now := {"folders": folders, "row": row}) and not self._ws.behind:
            db.executemany(f"INSERT INTO summary_marks VALUES (?, ?) {OR_UPDATE}", now.items())
            db.commit()
        self._cache.fresh.add("summaries")

    def _list_folders(self, db: Connection, before: str | None) -> str:
        """Give each folder a row, even while it has no note. Returns a digest of their names."""
        where = self._ws.layout
        notes = dict.fromkeys((layout.CONTEXT, layout.ARCHIVE), layout.SESSION_NOTE)
        notes |= dict.fromkeys((where.work, where.people), layout.MEMORY_NOTE)
        listed = {parent: self.names(parent) for parent in notes}
        if (now := digest("//".join(map("/".join, listed.values())), 16)) != before:
            paths = {where.user_note, where.team_note}
            for parent, names in listed.items():
                hidden = "._" if notes[parent] == layout.SESSION_NOTE else "."
                plain = (name for name in names if name[0] not in hidden and (name.isascii() or is_unicode(name)))
                paths.update(f"{parent}/{name}/{notes[parent]}" for name in plain)
            known = set(_column(db, "SELECT path FROM summaries"))
            for table in ("summaries", "summary_keys"):
                db.executemany(f"DELETE FROM {table} WHERE path = ?", zip(known - paths))
            db.executemany("INSERT OR IGNORE INTO summaries (path) VALUES (?)", zip(sorted(paths - known)))
            db.commit()
        return now

    def names(self, parent: str) -> list[str]:
        try:
            return [] if self._ws.settings.is_private(parent) else self._catalog.names(parent)
        except OSError:
            return []  # A sweep reports it.

    def _check(self, db: Connection, paths: list[str], *, may_skim: bool) -> None:
        """Take in those of the notes that have changed."""
        if not (paths := [path for path in paths if path not in self._checked]):
            return
        sql = f"SELECT path, signature, value IS NOT NULL FROM summaries WHERE path {AMONG}"
        stale = {}
        for path, kept, is_read in db.execute(sql, (json_line(paths),)).fetchall():
            seen = self._signature(path)
            if seen == (kept or self._new.get(path, "")) and is_read == bool(seen):
                self._checked.add(path)
            elif not (seen and seen == kept and may_skim):
                stale[path] = seen
        stale = dict(sorted(stale.items(), key=lambda pair: -files.last_change(pair[1])))
        if may_skim and len(stale) > MOST_READ_IN_A_HURRY:
            self._skim(db, stale)
        else:
            self._checked.update(self._read(db, stale, hurried=True))

    def _signature(self, path: str) -> str:
        """Empty if the note is not there, is private, or is the archived twin of a live one."""
        ws = self._ws
        try:
            stat = os.lstat(f"{ws.root}/{path}")
        except OSError:
            return ""
        hidden = layout.is_archived(path) and self._signature(layout.live_path(path))
        if hidden or not S_ISREG(stat.st_mode) or (ws.settings.private and ws.settings.is_private(path)):
            return ""
        seen = self._catalog.seen[path] = files.signature(stat)
        return seen

    def _read(
        self, db: Connection, stale: dict[str, str], *, report: bool = False, hurried: bool = False
    ) -> dict[str, str]:
        """Returns the values of those that could be read."""

        def compute(path: str) -> Summary | None:
            text = self._ws.read_text(path) if stale[path] else None
            return None if text is None else summarize(path, self._ws.layout.kind_of(path), self._catalog.parsed(text))

        values = {}
        for part in self._catalog.in_parts(stale, compute, report=report, hurried=hurried):
            for path, (trusted, summary) in part.items():
                self._parsed.pop(path, None)
                self._new[path] = stale[path] if summary else ""
                if summary:
                    values[path] = json_line(list(summary.fields().values()))
                _store(db, path, trusted if summary else "", stale[path], summary, values.get(path))
            db.commit()
        return values

    def _skim(self, db: Connection, stale: dict[str, str]) -> None:
        """File many notes by a glance at their text, which is ten times as quick. Each is read when it is asked for."""

        def compute(path: str) -> Summary | None:
            if not stale[path] or (text := self._ws.read_text(path)) is None:
                return None
            kind, name = self._ws.layout.kind_of(path), layout.owner_of(path)
            stated = dict(_FILED_UNDER.findall(text, 0, max(0, text.find("\n---"))))
            project = stated.get("project", name) if kind == "session" else name
            ids = " ".join(_RULES_ON.findall(text)).split()
            return Summary(path, kind, name, project=project, repository=stated.get("repository", ""), rules_on=ids)

        for part in self._catalog.in_parts(stale, compute, hurried=True):
            for path, (trusted, summary) in part.items():
                _store(db, path, trusted if summary else "", stale[path], summary, None)
            db.commit()


def _store(db: Connection, path: str, trusted: str, seen: str, summary: Summary | None, value: str | None) -> None:
    """A note gets a new serial only when its keys change."""
    row, keys = (path, trusted, files.last_change(seen), value), _keys(summary) if summary else set()
    if keys and keys == set(_column(db, "SELECT key FROM summary_keys WHERE path = ?", path)):
        db.execute("UPDATE summaries SET signature = ?, changed = ?, value = ? WHERE path = ?", (*row[1:], path))
        return
    db.execute("INSERT OR REPLACE INTO summaries VALUES (?, ?, ?, ?, NULL)", row)
    db.execute("DELETE FROM summary_keys WHERE path = ?", (path,))
    db.executemany("INSERT INTO summary_keys VALUES (?, ?)", [(key, path) for key in keys])


def _summaries(values: dict[str, str]) -> list[Summary]:
    return [Summary(*fields) for fields in parse_json(f"[{','.join([values[path] for path in sorted(values)])}]")]


def _column(db: Connection, sql: str, *values: object) -> list[str]:
    return [value for (value,) in db.execute(sql, values)]
