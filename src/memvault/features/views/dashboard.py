"""`dashboard.md`: what needs a person, what may be wrong, open todos by session and author, and recent changes.

It is drawn from the notes, so a device that receives only Markdown draws the same page. Only
the notices of dropped items need a journal (see `notices`), and a standing that turns on which claim came first.
"""

from __future__ import annotations

from memvault.core.markdown.escapes import quote
from memvault.core.markdown.wikilinks import wikilink
from memvault.core.merge.changelog import logged_changes
from memvault.core.policy.gate import hide_purged
from memvault.core.store import layout
from memvault.core.text.tokens import plural
from memvault.features.views.drawn import Drawn
from memvault.features.views.notices import notice_lines
from memvault.features.views.outlines import Outlines, counts, of_notes
from memvault.features.views.pages import MARK, summary_link, write_view
from memvault.features.views.project_pages import QUESTIONS, pages_where, stranded_todos, today

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.markdown.note import Note
    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim

SESSIONS = 15
TODOS = 10
CHANGES = 20
CONFLICTS = 20
PROJECTS = 10


def dashboard_is_ours(ws: Workspace) -> bool:
    """In a vault that `init` has never seen, a dashboard.md without our mark is the user's."""
    if ws.exists(layout.SETTINGS):
        return ws.settings.flag("dashboard", True)
    return MARK.encode() in (ws.read(layout.DASHBOARD) or MARK.encode())


def write_dashboard(ws: Workspace, front: list[Summary], notes: list[Summary]) -> None:
    """`front` is the index's front page. `notes` holds at least every note with a flagged edit."""
    if not dashboard_is_ours(ws):
        return
    active = [session for session in front if session.tier == "hot"]
    # The latest changes can only be in the sessions whose own last change is latest.
    busy = sorted(front, key=lambda session: session.last_change)[-CHANGES:]
    sections = [
        ("Needs a person", [*_flagged(notes), *notice_lines(ws)]),
        ("May be wrong", _questions(ws)),
        ("Active sessions", _active(ws, active)),
        ("Open todos outside active sessions", _stranded(ws)),
        ("Recent changes", _recent(ws, busy) or ["None yet."]),
    ]
    body = "".join(f"\n## {title}\n\n" + "\n".join(lines) + "\n" for title, lines in sections if lines)
    write_view(ws, layout.DASHBOARD, f"{MARK}\n# Dashboard\n{body}")


def _change_log(_: str, note: Note) -> object:
    return [(line.event, line.when, line.agent, line.summary) for line in logged_changes(note)]


def _flagged(notes: list[Summary]) -> list[str]:
    flagged = sorted((note.path, item_id, summary_link(note)) for note in notes for item_id, _ in note.flagged)
    return [
        f"- Conflict in {link}: concurrent edits left two versions of `{item_id}`. "
        f"Read them with `memvault resolve {item_id}`; `memvault resolve {item_id} --keep 1` keeps the first."
        for _, item_id, link in flagged[:CONFLICTS]
    ]


def _questions(ws: Workspace) -> list[str]:
    pages = pages_where(ws, "rank IS NOT NULL ORDER BY rank, project LIMIT ?", QUESTIONS).values()
    ranked = sorted((question for page in pages for question in page.questions), key=lambda question: question[0])
    lines = list(dict.fromkeys(f"- {line}" for _, line in ranked))[:QUESTIONS]
    return [*lines, "", "`memvault review` lists every question, with the commands that answer it."] if lines else []


def _active(ws: Workspace, sessions: list[Summary]) -> list[str]:
    known = Outlines(ws, of_notes(ws, [session.path for session in sessions[:SESSIONS]]), today(ws))
    notes, drawn, lines = {note.name: note for note in known.notes}, Drawn(ws, "dashboard"), []
    for session in sessions[:SESSIONS]:
        note = notes.get(session.path)
        total = counts([note])["todo"] if note else 0
        lines.append(f"- {summary_link(session)}: {quote(session.topic, 80)} · {plural(total, 'open todo')}")
        todos = drawn.of(note, "todo", slice(TODOS), _todo_line) if note and total else []
        lines += [line for _, line in sorted(todos, key=lambda todo: todo[0])]
        if total > TODOS:
            lines.append(f"\t- and {total - TODOS} more")
    drawn.save()
    if len(sessions) > SESSIONS:
        lines.append(f"- The rest are in {wikilink(layout.INDEX, 'the index')}.")
    return lines or ["None."]


def _todo_line(todo: Claim) -> tuple[str, str]:
    """With its author. No checkbox: a tick made here would be overwritten."""
    return todo.author or "", f"\t- **{todo.author or 'typed by hand'}** · {quote(todo.text, 140)}"


def _stranded(ws: Workspace) -> list[str]:
    """Those of done and archived sessions, and of lasting memories."""
    pages = pages_where(ws, "stranded ORDER BY stranded DESC, project LIMIT ?", PROJECTS).values()
    lines = []
    for page in pages:
        lines += [f"- {page.link}: {plural(page.stranded, 'open todo')}", *(f"\t- {todo}" for todo in page.todos)]
    if len(pages) == PROJECTS and (rest := stranded_todos(ws) - sum(page.stranded for page in pages)):
        lines.append(f"- And {rest:,} in other projects: `memvault todos --all`")
    return lines


def _recent(ws: Workspace, sessions: list[Summary]) -> list[str]:
    signatures = ws.catalog.signatures((session.path for session in sessions), lately=True)
    logs = ws.catalog.derive("change log", signatures, _change_log, complete=False)
    changes = sorted((change, n) for n, session in enumerate(sessions) for change in logs.get(session.path, ()))
    latest = hide_purged(ws, changes[-CHANGES:])
    return [
        f"- {quote(when)} · **{quote(agent)}** in {summary_link(sessions[n])} · {quote(summary)}"
        for (_, when, agent, summary), n in reversed(latest)
    ]
