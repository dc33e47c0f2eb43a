"""`_index.md`: the HOT and WARM sessions. The archive's own `_index.md` lists the COLD ones."""

from __future__ import annotations

import os

from memvault.markdown.escapes import quote
from memvault.markdown.wikilinks import wikilink
from memvault.records import Finding, Record, Result
from memvault.store import files, layout
from memvault.store.cache import Cache
from memvault.text.dates import utc_iso, utc_minute
from memvault.text.digests import digest
from memvault.views.pages import MARK, write_pages, write_view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.store.summaries import Summary
    from memvault.store.workspace import Workspace

FRONT_ROWS = 100

_SCHEMA = "CREATE TABLE IF NOT EXISTS pages (folder TEXT PRIMARY KEY, stamp TEXT, more TEXT)"
_VERSION = 1  # Raise it when the further pages change their look.

_HEADER = "| Session | Topic | Status | Project | Agent | Updated (UTC) |\n|---|---|---|---|---|---|\n"
# Further pages leave out `updated`, so that an ordinary write changes the front page only.
_PAGE_HEADER = "| Session | Topic | Status | Project |\n|---|---|---|---|\n"


class IndexRow(Record):
    session: str
    status: str
    tier: str
    updated: str | None  # None if the note's date is missing or unclear.
    topic: str
    project: str
    agent: str
    path: str


class Index(Result):
    sessions: list[IndexRow]
    findings: list[Finding]


def list_sessions(ws: Workspace) -> Index:
    rows = [
        IndexRow(
            s.name, s.status, s.tier, None if s.updated is None else utc_iso(s.updated),
            s.topic, s.project, s.agent, s.path,
        )
        for s in by_recency(ws.catalog.sessions())
    ]  # fmt: skip
    return Index(rows, ws.catalog.findings())


def by_recency(sessions: list[Summary]) -> list[Summary]:
    """HOT, WARM, COLD; the latest first in each."""
    rank = {"hot": 0, "warm": 1, "cold": 2}
    return sorted(sessions, key=lambda session: (rank[session.tier], -(session.updated or 0), session.name))


def _cells(session: Summary) -> str:
    link = wikilink(session.path, session.name, in_table=True)
    return f"| {link} | {quote(session.topic, 80)} | {session.status} | {quote(session.project, 60)} |"


def _table(sessions: list[Summary]) -> str:
    rows = [
        f"{_cells(s)} {quote(s.agent, 40)} | {utc_minute(s.updated) if s.updated is not None else '?'} |\n"
        for s in sessions
    ]
    return _HEADER + "".join(rows) if rows else "None.\n"


def render_index(front: list[Summary], more: str) -> str:
    hot, warm = ([session for session in front if session.tier == tier] for tier in ("hot", "warm"))
    return (
        f"{MARK}\n# Sessions\n\n## HOT (active)\n\n{_table(hot)}\n## WARM (done)\n\n{_table(warm)}\n"
        f"## COLD (archived)\n\nSee {wikilink(layout.ARCHIVE_INDEX, 'the archive')}.\n{more}"
    )


def write_indexes(ws: Workspace, sessions: list[Summary]) -> None:
    """`sessions` is every session, in the order of `by_recency`."""
    live = [session for session in sessions if session.tier != "cold"]
    cold = sessions[len(live) :]
    write_view(ws, layout.INDEX, render_index(live[:FRONT_ROWS], _further_pages(ws, layout.INDEX_PAGES, live)))
    more = _further_pages(ws, layout.ARCHIVE_INDEX_PAGES, cold)
    write_view(
        ws, layout.ARCHIVE_INDEX, f"{MARK}\n# Archive\n\n## COLD (archived)\n\n{_table(cold[:FRONT_ROWS])}{more}"
    )


def _further_pages(ws: Workspace, folder: str, sessions: list[Summary]) -> str:
    """The `More` section. Pages that were right for these same rows, and are untouched since, are not made again."""
    if len(sessions) <= FRONT_ROWS:
        return _write_further_pages(ws, folder, [])
    pages = sorted(page for page in ws.catalog.listing().files.items() if page[0].startswith(f"{folder}/"))
    rows = sorted([f"{s.path}\0{s.topic}\0{s.status}\0{s.project}" for s in sessions])
    stamp = digest("\0".join([*rows, repr(pages)]), 32)
    cache = Cache(os.path.join(ws.cache_folder, "index.sqlite"), _SCHEMA, _VERSION)
    try:
        found = cache.use(lambda db: db.execute("SELECT more FROM pages WHERE stamp = ?", (stamp,)).fetchone())
        if found:
            return str(found[0])
        changed = len(ws.changed)
        more = _write_further_pages(ws, folder, sessions)
        if len(ws.changed) == changed and all(files.trusted(signature) for _, signature in pages):
            cache.use(lambda db: db.execute("INSERT OR REPLACE INTO pages VALUES (?, ?, ?)", (folder, stamp, more)))
        return more
    finally:
        cache.close()


def _write_further_pages(ws: Workspace, folder: str, sessions: list[Summary]) -> str:
    rows = {session.name: f"{_cells(session)}\n" for session in sessions}
    return write_pages(ws, folder, rows, lambda page: f"# Sessions by name\n\n{_PAGE_HEADER}{''.join(page)}")
