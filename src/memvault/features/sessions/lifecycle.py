"""Opening and closing a session."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROSE
from memvault.core.markdown.fields import ItemFields
from memvault.core.merge.change_summaries import MARKS
from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.store.events import ACCESS
from memvault.core.store.renamed_folders import current_project
from memvault.core.store.summaries import Summary, parse_importance, summarize
from memvault.core.store.workspace import Workspace
from memvault.core.text.dates import DAY
from memvault.core.text.names import shell_word
from memvault.core.text.tokens import one_line, plural
from memvault.core.writing.batches import confirm
from memvault.core.writing.rules import accept_text
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError
from memvault.features.knowledge.knowledge import knowledge_of
from memvault.features.knowledge.projects import same_project
from memvault.features.sessions.items import add_item
from memvault.features.sessions.lookup import find_session, project_folder, session_folder
from memvault.features.sessions.todos import first_todos, open_todos
from memvault.features.sessions.working_project import find_repository, project_for, record_repository, repository_of
from memvault.records import Result, Step


class Opened(Result):
    session: str
    path: str
    created: bool
    project: str
    text: str = ""  # What the agent should read first.
    due: list[str] = []  # Sessions that are due for archiving.


class Closed(Result):
    status: str
    closed: list[str]
    open_todos: int = 0


def open_session(
    ws: Workspace, name: str, topic: str | None, project: str | None, importance: str | float | None
) -> Opened:
    wanted: dict[str, str | float] = {}
    accept_text(ws, name, "session name", 1000)
    if topic is not None:
        wanted["topic"] = one_line(accept_text(ws, topic, "topic", 1000))
    if project is not None:
        wanted["project"] = project_folder(ws, accept_text(ws, project, "project", 1000))
    if importance is not None:
        wanted["importance"] = _importance(importance)
    with Transaction(ws) as tx:
        draft = tx.draft(layout.session_note(session_folder(ws, name, creating=True)))
        if draft.exists:
            _inherit(tx, draft, wanted)
        else:
            _create(tx, draft, name, wanted)
        tx.commit()
    return Opened(draft.session, draft.path, not draft.exists, ws.catalog.summary_of(draft).project)


def _importance(importance: str | float) -> float:
    try:
        return parse_importance(str(importance))
    except ValueError:
        raise MemvaultError(
            "bad_importance", f"{importance!r} is not an importance.", "Use high, medium, low or a number from 0 to 1."
        ) from None


def _create(tx: Transaction, draft: Draft, name: str, wanted: dict[str, str | float]) -> None:
    ws, note = tx.ws, draft.note
    if "project" in wanted:
        repository = repository_of(ws, str(wanted["project"]))
    else:
        repository = find_repository(ws)
        wanted["project"] = project_for(ws, repository) if repository else draft.session
    if ws.person:
        wanted["person"] = ws.person
    topic = wanted.pop("topic", one_line(name))
    for key, value in {"session": draft.session, "topic": topic, "status": "active", "agent": ws.agent}.items():
        note.set_property(key, value)
    note.set_property("updated", ws.ts, bare=True)
    for key, value in wanted.items():
        note.set_property(key, value)
    if not note.property_block("aliases"):  # Obsidian's quick switcher calls every session CONTEXT.
        note.set_property("aliases", [draft.session])
    if repository:
        record_repository(note, repository)
    tx.record(draft, "open", draft.name, f"{MARKS['open']}: {topic}")


def _inherit(tx: Transaction, draft: Draft, wanted: dict[str, str | float]) -> None:
    summary = _summary(draft)
    _check_project(tx.ws, summary, str(wanted.get("project", "")))
    changes = {key: value for key, value in {**wanted, "status": "active"}.items() if getattr(summary, key) != value}
    for key, value in changes.items():
        draft.note.set_property(key, value)
    if changes or draft.state.archived:
        said = ", ".join(f"{key} {value}" for key, value in changes.items() if key != "status")
        tx.record(draft, "open", draft.name, f"{MARKS['reopen']}{': ' if said else ''}{said}", always=True)
    tx.event(ACCESS, draft.name, "picked up the session", session=draft.session)


def _check_project(ws: Workspace, session: Summary, named: str) -> None:
    """Names such as `fix-tests` recur, so one that is taken in another project is never inherited in silence."""
    own = current_project(ws, session.project)
    repository = None if named and same_project(own, named) else find_repository(ws)
    here = project_for(ws, repository) if repository else ""
    wanted = named or here
    if not wanted or same_project(own, wanted):
        return
    if session.repository and wanted == here and not ws.authorized:
        raise MemvaultError(
            "name_taken",
            f"The session {session.name} belongs to the project {own}, and this folder to {here}.",
            f"Choose another name, such as {shell_word(f'{here}-{session.name}')}. "
            f"To carry on with that one, add --project {shell_word(own)}.",
        )
    if named and own != session.name:
        ws.warn(f"The session {session.name} has moved from the project {own} to {named}, with all its claims.")
    elif not named:
        ws.warn(f"The session {session.name} belongs to the project {own}, not to this folder's {here}.")


def _summary(draft: Draft) -> Summary:
    return summarize(draft.path, draft.kind, draft.note)


def close(ws: Workspace, name: str, handoff: str | None) -> Closed:
    with Transaction(ws) as tx:
        draft = find_session(ws, name, tx)
        said = add_item(ws, draft, "handoff", handoff, ItemFields()).summary if handoff is not None else ""
        summary = _summary(draft)
        if summary.status != "done":
            draft.note.set_property("status", "done")
        tx.record(draft, "close", draft.name, f"{MARKS['close']} {said}".strip())
        tx.commit()
    if todos := open_todos(knowledge_of(ws, [draft.name], recorded=True)):
        ws.warn(f"{plural(len(todos), 'open todo')} left: {first_todos(ws, todos)}")
    if not any(b.section == "handoff" and b.kind in (ITEM, PROSE) and b.text.strip("-* ") for b in draft.note.blocks):
        ws.warn(f'There is no handoff for the next agent. Add one: memvault close {draft.session} --handoff "..."')
    return Closed("done", [draft.session], len(todos))


def last_used(summary: Summary, accesses: dict[str, tuple[float, int]]) -> tuple[float | None, int]:
    """When a session was last written or opened, and how often it has been opened again."""
    latest, count = accesses.get(layout.live_path(summary.path), (None, 0))
    for moment in (summary.updated, summary.last_access):
        if latest is None or (moment is not None and moment > latest):
            latest = moment
    return latest, summary.access_count + count


def idle_sessions(ws: Workspace, days: float) -> list[tuple[Summary, float]]:
    """The active sessions that nobody has used for that long, each with its idle days."""
    accesses = ws.journal.accesses()
    active = (summary for summary in ws.catalog.sessions() if summary.tier == "hot" and summary.dates_clear)
    idle = ((summary, (ws.time - (last_used(summary, accesses)[0] or 0)) / DAY) for summary in active)
    return [(summary, span) for summary, span in idle if span >= days]


def close_idle(ws: Workspace, days: float) -> Closed:
    with Transaction(ws) as tx:
        idle = idle_sessions(ws, days)
        confirm(ws, [Step("close", summary.path, f"idle for {plural(int(span), 'day')}") for summary, span in idle])
        for summary, _ in idle:
            draft = tx.draft(summary.path)
            draft.note.set_property("status", "done")
            # Unlogged, so that `updated` still says when the work stopped.
            tx.record(draft, "close", draft.name, "closed as idle", logged=False)
        tx.commit()
    return Closed("done", [summary.name for summary, _ in idle])
