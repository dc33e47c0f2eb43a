"""`dashboard.md`: what needs a person, open todos by session and author, and recent changes.

It is drawn from the notes, so a device that receives only Markdown draws the same page. Only
the notices of dropped items need a journal; see `notices`.
"""

from __future__ import annotations

from memvault.core.markdown.escapes import quote
from memvault.core.markdown.wikilinks import wikilink
from memvault.core.merge.changelog import logged_changes
from memvault.core.store import layout
from memvault.core.store.summaries import open_todos
from memvault.core.text.tokens import one_line, plural
from memvault.features.views.notices import notice_lines
from memvault.features.views.pages import MARK, write_view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memvault.core.markdown.note import Note
    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace

SESSIONS = 15
TODOS = 10
CHANGES = 20
CONFLICTS = 20
_NOTHING = ((), ())  # The details of a note that has just gone.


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
    shown = ws.catalog.signatures({session.path for session in (*active[:SESSIONS], *busy)})
    details = ws.catalog.derive("dashboard", shown, _details, complete=False)
    sections = [
        ("Needs a person", [*_flagged(notes), *notice_lines(ws)]),
        ("Active sessions", _active(active, details)),
        ("Recent changes", _recent(busy, details) or ["None yet."]),
    ]
    body = "".join(f"\n## {title}\n\n" + "\n".join(lines) + "\n" for title, lines in sections if lines)
    write_view(ws, layout.DASHBOARD, f"{MARK}\n# Dashboard\n{body}")


def _details(_: str, note: Note) -> object:
    """A session's first open todos, as author and text, and its Change Log."""
    todos = [(todo.author, one_line(todo.text, 140)) for todo in open_todos(note)[:TODOS]]
    return todos, [(line.event, line.when, line.agent, line.summary) for line in logged_changes(note)]


def _link(note: Summary) -> str:
    return wikilink(note.path, note.name or "user memory")


def _flagged(notes: list[Summary]) -> list[str]:
    flagged = sorted((note.path, item_id, _link(note)) for note in notes for item_id, _ in note.flagged)
    return [
        f"- Conflict in {link}: concurrent edits left two versions of `{item_id}`. "
        f"Read them with `memvault resolve {item_id}`; `memvault resolve {item_id} --keep 1` keeps the first."
        for _, item_id, link in flagged[:CONFLICTS]
    ]


def _active(sessions: list[Summary], details: dict[str, Any]) -> list[str]:
    lines = []
    for session in sessions[:SESSIONS]:
        lines.append(f"- {_link(session)}: {quote(session.topic, 80)} · {plural(session.open_todos, 'open todo')}")
        # No checkboxes: a tick made here would be overwritten.
        by_author = sorted(details.get(session.path, _NOTHING)[0], key=lambda todo: todo[0] or "")
        lines += [f"\t- **{author or 'typed by hand'}** · {quote(text)}" for author, text in by_author]
        if session.open_todos > len(by_author):
            lines.append(f"\t- and {session.open_todos - len(by_author)} more")
    if len(sessions) > SESSIONS:
        lines.append(f"- The rest are in {wikilink(layout.INDEX, 'the index')}.")
    return lines or ["None."]


def _recent(sessions: list[Summary], details: dict[str, Any]) -> list[str]:
    changes = sorted((change, n) for n, s in enumerate(sessions) for change in details.get(s.path, _NOTHING)[1])
    return [
        f"- {quote(when)} · **{quote(agent)}** in {_link(sessions[n])} · {quote(summary)}"
        for (_, when, agent, summary), n in reversed(changes[-CHANGES:])
    ]
