"""Reading the session index as it stands on disk, whether memvault or a person wrote it."""

from __future__ import annotations

from memvault.core.markdown.blocks import HEADING, ITEM, PROSE
from memvault.core.markdown.escapes import unquote
from memvault.core.markdown.items import BULLET
from memvault.core.markdown.wikilinks import find_links, table_cells
from memvault.core.store import layout
from memvault.core.store.summaries import parse_status
from memvault.core.text.dates import utc_minute
from memvault.core.text.names import fold
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import one_line
from memvault.features.views.index import TOPIC, UPDATED
from memvault.features.views.pages import MARK
from memvault.records import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.markdown.note import Note
    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace

    # Line, session, then what the row claims: status, tier, topic and time. An empty claim is not checked.
    Row = tuple[int, str, str, str, str, str]

_FIX = "Run: memvault index"
_MARKDOWN_LINK = pattern(r"\]\(<?([^()<>]+)>?\)")
_NAME_END = pattern(r"\s[-–—|·]\s|[:：(（]")
_TIER = pattern(r"(?i)(?<![a-z])(?:(hot|active)|(warm|done)|(cold|archived?))(?![a-z])|(活跃|热)|(完成|温)|(归档|冷)")
_STATUS_IN_LIST = pattern(r"(?i)(?:[(（`\[]|status:\s*|[-–—|·] )(active|done)\s*(?:[)）`\],;|·]|$)")
_NAME_COLUMNS = ("session", "sessions", "session id", "session_id", "id", "name", "会话")
_NO_ROW = ("", "_index", "none", "empty", "n/a", "无", "暂无", "空")


def _session_named(cell: str) -> str:
    if links := find_links(cell):
        target = links[0].target
    elif link := _MARKDOWN_LINK.search(cell):
        from urllib.parse import unquote as decode_url

        target = decode_url(link[1])
    else:
        target = unquote(cell).strip(" *`_()（）.—–-")
    return target.removesuffix(".md").removesuffix("/CONTEXT").rstrip("/").rpartition("/")[2]


def _tier_in(text: str) -> str:
    found = _TIER.search(text)
    return ("hot", "warm", "cold")[((found.lastindex or 1) - 1) % 3] if found else ""


def _table_row(number: int, cells: list[str], header: list[str], tier: str, generated: bool) -> Row:
    named = dict(zip(header, cells, strict=False))
    name = _session_named(next((named[column] for column in _NAME_COLUMNS if column in named), cells[0]))
    status = parse_status("".join(filter(str.isalpha, named.get("status") or named.get("状态", "")))) or ""
    tier = _tier_in(named.get("tier") or named.get("层级", "")) or tier
    claims = (unquote(named.get(TOPIC.lower(), "")), named.get(UPDATED.lower(), "")) if generated else ("", "")
    return (number, name, status, tier, *claims)


def _list_row(number: int, line: str, tier: str) -> Row | None:
    text = BULLET.sub("", line, count=1)
    linked = "[[" in text or "](" in text
    name = _session_named(text if linked else _NAME_END.split(text)[0])
    # Outside the tiers, and in running words, a bullet is a remark.
    if "CONTEXT" not in text and (not tier or (" " in name and not linked)):
        return None
    status = _STATUS_IN_LIST.search(text)
    return (number, name, status[1].lower() if status else "", tier, "", "")


def read_rows(path: str, note: Note) -> list[Row]:
    generated = note.render().startswith(MARK)
    tier = default_tier = "cold" if layout.is_archived(path) else ""
    header: list[str] = []
    rows: list[Row | None] = []
    for block in note.blocks:
        if block.kind == PROSE and "|" in block.raw and "\n" not in block.text:
            if not block.text.strip("|-: "):
                continue
            if header:
                rows.append(_table_row(block.line, table_cells(block.text), header, tier, generated))
            elif block.raw.lstrip().startswith("|") or block.raw.count(" | ") > 0:
                header = [cell.strip("*_` ").lower() for cell in table_cells(block.text)]
            continue
        header = []
        if block.kind == HEADING:
            # A page's title may name every tier.
            tier = _tier_in(block.text) if len(_TIER.findall(block.text)) < 3 else ""
            tier = default_tier or tier
        elif block.kind == ITEM and not generated:
            rows.append(_list_row(block.line, block.text.partition("\n")[0], tier))
    return [row for row in rows if row and (generated or row[1].lower() not in _NO_ROW)]


def _wrong_claim(row: Row, session: Summary) -> str | None:
    _, _, status, tier, topic, updated = row
    if status and status != session.status:
        return f"as {status}, but it is {session.status}"
    if tier and tier != session.tier:
        return f"under {tier.upper()}, but it is {session.tier.upper()}"
    if topic and topic != session.topic and topic != one_line(session.topic, 80):
        return "with an old topic"
    if updated and updated != ("?" if session.updated is None else utc_minute(session.updated)):
        return "with an old time"
    return None


def check_index(ws: Workspace) -> tuple[int, list[Finding]]:
    """The number of sessions and rows with no session, and one finding for each of them that is not right."""
    folders = (f"{layout.INDEX_PAGES}/", f"{layout.ARCHIVE_INDEX_PAGES}/")
    views = ws.catalog.listing().files
    fronts = {path: views[path] for path in (layout.INDEX, layout.ARCHIVE_INDEX) if path in views}
    # Further pages count only while their front page is there to lead to them.
    leads = tuple(folder for folder in folders if f"{folder[:-1]}.md" in fronts)
    pages = fronts | {path: seen for path, seen in views.items() if path.startswith(leads) and path.endswith(".md")}
    sessions = {summary.name: summary for summary in ws.catalog.sessions()}
    folded = {fold(name): summary for name, summary in sessions.items()}
    unread = {layout.owner_of(path) for path in ws.catalog.unreadable}
    listed = set()
    wrong: dict[str, Finding] = {}
    for path, rows in ws.catalog.derive("index-rows-1", pages, read_rows).items():
        for row in rows:
            line, name = row[:2]
            session = sessions.get(name) or folded.get(fold(name))
            if session:
                listed.add(session.name)
                if (claim := _wrong_claim(row, session)) and session.name not in wrong:
                    wrong[session.name] = Finding(path, line, "stale_row", f"The index lists {name} {claim}.", _FIX)
            elif name not in unread and name not in wrong:
                wrong[name] = Finding(path, line, "orphan_row", f"The index lists {name}, which does not exist.", _FIX)
    orphans = len(wrong.keys() - sessions.keys())
    missing = [
        Finding(session.path, 1, "missing_row", f"The index has no row for {name}.", _FIX)
        for name, session in sessions.items()
        if name not in listed
    ]
    return len(sessions) + orphans, [*wrong.values(), *missing]
