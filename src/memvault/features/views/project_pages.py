"""A page for each project: what stands, each line linked to its source.

The cache's `pages` table says which are stale, and keeps what the dashboard needs of each project.
"""

from __future__ import annotations

from memvault.core.markdown.escapes import quote
from memvault.core.markdown.wikilinks import wikilink
from memvault.core.store import files, layout
from memvault.core.store.walk import walk
from memvault.core.text.dates import utc_iso
from memvault.core.text.names import shell_word
from memvault.core.text.ndjson import json_line, parse_json
from memvault.core.text.tokens import plural
from memvault.features.knowledge.standing import DISPUTED, UNDERMINED
from memvault.features.views.drawn import Drawn
from memvault.features.views.outlines import GUESS, RULE, SAYING_PARTS, USERS, Outlines, counts, of_project
from memvault.features.views.pages import ANY_MARK, claim_link, is_shared, note_link, write_view
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim
    from memvault.features.views.outlines import Outline

# Not the other views' mark: the first release deletes a page that has that one and that it does not know.
MARK = f"{ANY_MARK} of a project: generated, so edits here are overwritten -->"
# Part -> its heading, the most lines that it shows, and the command that lists the rest.
PARTS = {
    RULE: ("The user said", 30, "search --tag U"),
    "decision": ("Decisions", 30, "search --tag D"),
    "todo": ("Open todos", 30, "todos"),
    "question": ("Open questions", 10, "brief"),
    GUESS: ("To verify", 15, "review"),
    "fact": ("Latest facts", 15, "search WORDS"),
}
PINNED = 20
SESSIONS = 10
QUESTIONS = 5
TODOS_NAMED = 3
_WIDTH = 240
# Mostly the indexed columns stay as they are, and then their indexes need no writing.
_FILED = "project, until, listed, stranded, rank"
_REDRAWN = f"UPDATE pages SET path = ?, drawn = ?, value = ? WHERE ({_FILED}) IS (?, ?, ?, ?, ?)"
_REFILED = f"INSERT OR REPLACE INTO pages (path, drawn, value, {_FILED}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"


class Page(Record):
    """What the other views need to know of a project."""

    path: str = ""  # Empty if it has no page.
    title: str = ""
    link: str = ""  # To its page, else to its memory or its latest session.
    stranded: int = 0  # The open todos outside its active sessions,
    todos: list[str] = []  # and the latest few as lines.
    questions: list[tuple[int, str]] = []  # Each with its rank.
    pairs: dict[str, list[Any]] = {}  # The look-alike claims, by what they were found among.


def today(ws: Workspace) -> str:
    return utc_iso(ws.time)[:10]


def pages_where(ws: Workspace, condition: str, *values: object) -> dict[str, Page]:
    sql = f"SELECT project, value FROM pages WHERE {condition}"
    rows = ws.catalog.cache.use(lambda db: db.execute(sql, values).fetchall())
    return {project: Page(*parse_json(value or "[]")) for project, value in rows}


def stranded_todos(ws: Workspace) -> int:
    sql = "SELECT total(stranded) FROM pages WHERE stranded"
    return int(ws.catalog.cache.use(lambda db: db.execute(sql).fetchone())[0])


def stale_pages(ws: Workspace) -> dict[str, Page]:
    """Those whose notes have changed, or that show a claim whose last day has passed."""
    return pages_where(ws, "drawn = ''") | pages_where(ws, "until < ?", today(ws))


def check_pages(ws: Workspace) -> None:
    """Mark the pages that someone has changed or deleted as stale, and delete those that are no project's."""
    present = walk(ws, ws.layout.project_pages).files
    rows = ws.catalog.cache.use(lambda db: db.execute("SELECT project, path, drawn FROM pages").fetchall())
    basis = {path: f"{ws.team} {seen}" for path, seen in present.items()}
    touched = [(project,) for project, path, drawn in rows if drawn and drawn != basis.get(path, f"{ws.team} {path}")]
    if touched:
        ws.catalog.cache.use(lambda db: db.executemany("UPDATE pages SET drawn = '' WHERE project = ?", touched))


def clear_other_pages(ws: Workspace) -> None:
    """Conflict copies, and the pages of projects that are gone."""
    wanted = ws.catalog.cache.use(lambda db: {path for (path,) in db.execute("SELECT path FROM pages")})
    for path in sorted(walk(ws, ws.layout.project_pages).files.keys() - wanted):
        _delete(ws, path)


def draw_page(ws: Workspace, project: str, before: Page, known: Outlines) -> None:
    notes = [note for note in known.notes if is_shared(ws, note.name)]
    named = bool(notes) and project != USERS
    page = Page(title=notes[0].title if named else "")
    # A session that is a project all by itself is its own page.
    listed = named and (len(notes) > 1 or notes[0].name != layout.session_note(page.title))
    lines = Drawn(ws, f"project {project}")
    text = _render(ws, page.title, notes, known, lines) if listed else ""
    path = f"{ws.layout.project_pages}/{page.title} overview.md"
    path = path if text and not ws.settings.is_private(path) else ""
    if before.path and before.path != path:
        _delete(ws, before.path)
    if path and _is_ours(ws, path):
        write_view(ws, path, text)
        page.path = path
    if notes:
        page.link = wikilink(page.path or layout.lasting_target(notes[0].name), page.title or "user memory")
    _summarize(ws, page, before, notes, known, lines)
    lines.save()
    # A page that has just been written is not trusted yet, so the next sweep draws it once more.
    seen = files.trusted(ws.catalog.signatures([path]).get(path, "0")) if path else ""
    drawn = "" if ws.dry_run else f"{ws.team} {seen}"
    ends = (row[3]["until"] for note in notes for row in note.asked if "until" in row[3])
    until = min((day for day in ends if day >= known.rulings.today), default=None)
    rank = page.questions[0][0] if page.questions else None
    row = (path, drawn, json_line(list(page.fields().values())), project, until, listed, page.stranded, rank)
    if known.notes or ws.dry_run:
        ws.catalog.cache.use(lambda db: db.execute(_REDRAWN, row).rowcount or db.execute(_REFILED, row))
    else:
        ws.catalog.cache.use(lambda db: db.execute("DELETE FROM pages WHERE project = ?", (project,)))


def _summarize(ws: Workspace, page: Page, before: Page, notes: list[Outline], known: Outlines, drawn: Drawn) -> None:
    """Fill in what the dashboard shows."""
    left = [note for note in notes if note.tier != "hot"]
    page.stranded = counts(left)["todo"]
    page.todos = drawn.latest("todo", left, TODOS_NAMED, lambda todo: claim_line(ws, known, todo, 140))
    if known.tied or any(map(counts(notes).get, SAYING_PARTS)):
        from memvault.features.views.questions import questions_about

        page.questions, page.pairs = questions_about(ws, notes, known, drawn, before.pairs, QUESTIONS)


def project_outlines(ws: Workspace, project: str) -> Outlines:
    return Outlines(ws, of_project(ws, project), today(ws))


def _is_ours(ws: Workspace, path: str) -> bool:
    """A crash can leave a view empty or zeroed. Any other file without the mark is the user's."""
    old = ws.read(path) or b""
    return MARK.encode() in old or not old.strip(b"\0 \n")


def _delete(ws: Workspace, path: str) -> None:
    if MARK.encode() in (ws.read(path) or b""):
        ws.changed.append(path)
        if not ws.dry_run:
            files.remove(ws.locate(path))


def _render(ws: Workspace, title: str, notes: list[Outline], known: Outlines, drawn: Drawn) -> str:
    names = {note.name for note in notes}
    pins = (known.rulings.by_id[item_id] for item_id in sorted(known.rulings.pinned))
    pinned = [claim for claim in pins if claim.path in names and known.standing(claim).stands]

    def draw(claim: Claim) -> tuple[str, str]:
        return claim.id, f"- {claim_line(ws, known, claim, _WIDTH)}"

    shown = dict(map(draw, pinned[:PINNED]))
    sections = {"Pinned": [*shown.values(), *_rest(len(pinned) - PINNED, "brief", title)]}
    totals = counts(notes)
    for part, (heading, most, command) in PARTS.items():
        found = drawn.latest(part, notes, most, draw) if totals[part] else []
        sections[heading] = [line for item_id, line in found if item_id not in shown]
        sections[heading] += _rest(totals[part] - most, command, title)
    if not any(sections.values()):
        return ""
    sessions = [note for note in notes if note.tier]
    sources = [f"{wikilink(note.name, 'Lasting memory')}" for note in notes if not note.tier]
    if sessions:
        links = ", ".join(note_link(ws, note.name) for note in sessions[:SESSIONS])
        sources.append(f"{plural(len(sessions), 'session')}{', latest' * (len(sessions) > SESSIONS)}: {links}")
    body = "".join(f"\n## {heading}\n\n" + "\n".join(lines) + "\n" for heading, lines in sections.items() if lines)
    lead = "What stands, the latest first. To change a line, follow its link."
    return f"{MARK}\n# {quote(title)}\n\n{lead}\n{body}\n## Sources\n\n" + "".join(f"- {each}\n" for each in sources)


def _rest(more: int, command: str, title: str) -> list[str]:
    return [f"- And {more:,} more: `memvault {command} --project {shell_word(title)}`"] if more > 0 else []


def claim_line(ws: Workspace, known: Outlines, claim: Claim, width: int) -> str:
    """No checkbox: a tick made in a view would be overwritten."""
    standing, marks = known.standing(claim), []
    if claim.why and claim.why not in claim.text and width >= _WIDTH:
        marks.append(f"because: {quote(claim.why, width // 2)}")
    if claim.until:
        marks.append(f"until {claim.until}")
    if claim.person and claim.from_user:
        marks.append(f"said by {quote(claim.person, 40)}")
    if standing.name == DISPUTED:
        marks.append(f"**disputed**{_others(ws, known, ' with ', standing.disputed_with)}")
    elif standing.name == UNDERMINED:
        marks.append(f"**rests on what no longer holds**{_others(ws, known, ': ', standing.undermined_by)}")
    elif claim.hypothesis:
        marks.append("a guess")
    said = f"{quote(claim.text, width)} ({'; '.join(marks)})" if marks else quote(claim.text, width)
    return f"{said} · {claim_link(ws, claim)}"


def _others(ws: Workspace, known: Outlines, lead: str, ids: Iterable[str]) -> str:
    links = [claim_link(ws, known.rulings.by_id[item_id], item_id) for item_id in sorted(ids)[:3]]
    return lead + ", ".join(links) if links else ""
