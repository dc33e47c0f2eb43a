"""Open todos. Closing or archiving a session strands none of them."""

from __future__ import annotations

from itertools import chain

from memvault.core.policy.gate import hide_purged
from memvault.core.store.workspace import Workspace
from memvault.core.text.tokens import one_line
from memvault.errors import MemvaultError
from memvault.features.knowledge.claims import Claim
from memvault.features.knowledge.knowledge import Knowledge, project_knowledge, vault_knowledge
from memvault.features.knowledge.projects import is_anothers_memory
from memvault.records import Record, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class Todo(Record):
    id: str
    text: str
    session: str  # Empty for one in a lasting memory.
    project: str
    added: str | None
    path: str
    author: str | None


class Todos(Result):
    todos: list[Todo]
    project: str | None  # None if they are every project's.


def open_todos(known: Knowledge) -> list[Claim]:
    """Oldest first. Of the versions that concurrent edits left, one is given."""
    todos = {(claim.path, claim.id): claim for claim in known.standing_claims() if claim.kind == "todo"}
    return _oldest_first(todos.values())


def _oldest_first(todos: Iterable[Claim]) -> list[Claim]:
    return sorted(todos, key=lambda todo: (todo.added or 0, todo.path, todo.line))


def first_todos(ws: Workspace, todos: list[Claim]) -> str:
    """A few of them, for one line of a message."""
    named = "; ".join(f"{one_line(hide_purged(ws, todo.text), 140)} ({todo.id})" for todo in todos[:3])
    return f"{named}; and {len(todos) - 3:,} more" if todos[3:] else named


def list_todos(ws: Workspace, named: str | None, *, every_project: bool) -> Todos:
    from memvault.features.sessions.working_project import chosen_project

    if every_project and named is not None:
        raise MemvaultError("usage", "todos takes --project P or --all, not both.", "See `memvault todos --help`.")
    project = None if every_project else chosen_project(ws, named)
    parts = [project_knowledge(ws, project, recorded=True)] if project else vault_knowledge(ws)
    own = (
        todo
        for todo in _oldest_first(chain.from_iterable(map(open_todos, parts)))
        if not is_anothers_memory(ws, todo.path)
    )
    todos = [Todo(t.id, t.text, t.session, t.project, t.added_iso, t.path, t.author) for t in own]
    return Todos(todos, project)
