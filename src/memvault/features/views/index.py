"""`_index.md`: the HOT and WARM sessions. The archive's own `_index.md` lists the COLD ones."""

from __future__ import annotations

from memvault.core.markdown.escapes import quote
from memvault.core.markdown.wikilinks import wikilink
from memvault.core.store import layout
from memvault.core.text.dates import utc_iso, utc_minute
from memvault.features.views.pages import MARK, PAGE_ROWS, page_for, write_pages, write_view
from memvault.records import Finding, Record, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace

FRONT_ROWS = 100

# The score reads these columns back, to see whether a row is out of date.
TOPIC, UPDATED = "Topic", "Updated (UTC)"
_HEADER = f"| Session | {TOPIC} | Status | Project | Agent | {UPDATED} |\n|---|---|---|---|---|---|\n"
# Further pages leave out `updated`, so that an ordinary write changes the front page only.
_PAGE_HEADER = f"| Session | {TOPIC} | Status | Project |\n|---|---|---|---|\n"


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


def update_row(ws: Workspace, session: Summary) -> bool:
    """Put one session's row on its further page. False if the pages have to be laid out anew."""
    path, prefix = page_for(ws, layout.INDEX_PAGES, session.name) or ("", "")
    text = (ws.read(path) or b"").decode(errors="replace") if path else ""
    head, found, table = text.partition(_PAGE_HEADER)
    rows = {line.partition("/")[2].partition("/")[0]: line for line in table.splitlines()}
    # A name that is the start of others has a page to itself.
    apart = [name.casefold() for name in rows] == [prefix] and session.name not in rows
    rows[session.name] = _cells(session)
    if not found or not head.startswith(MARK) or "" in rows or apart or len(rows) > PAGE_ROWS:
        return False
    write_view(ws, path, head + found + "".join(f"{rows[name]}\n" for name in sorted(rows, key=str.casefold)))
    return True


def _further_pages(ws: Workspace, folder: str, sessions: list[Summary]) -> str:
    paged = {session.name: session for session in sessions} if len(sessions) > FRONT_ROWS else {}

    def render(names: list[str]) -> str:
        return f"# Sessions by name\n\n{_PAGE_HEADER}" + "".join(f"{_cells(paged[name])}\n" for name in names)

    rows = {name: f"{s.path}\0{s.topic}\0{s.status}\0{s.project}" for name, s in paged.items()}
    return write_pages(ws, folder, rows, render)
