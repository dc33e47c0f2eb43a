"""The single-item commands of a session."""

from __future__ import annotations

from memvault.core.writing.transaction import Transaction
from memvault.errors import Refused
from memvault.features.sessions.duplicates import report_similar
from memvault.features.sessions.items import (
    ItemChanged,
    Provenance,
    add_item,
    commit_edit,
    edit_item,
    remove_item,
    tick_item,
)
from memvault.features.sessions.lookup import find_section, find_session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.drafts import Draft
    from memvault.core.store.workspace import Workspace


def add(ws: Workspace, session: str, section: str, text: str, provenance: Provenance) -> ItemChanged:
    with Transaction(ws) as tx:
        draft = find_session(ws, session, tx)
        result = commit_edit(tx, draft, add_item(ws, draft, find_section(section), text, provenance))
    if result.changed:
        lasting = [
            ws.layout.project_note((draft.note.get("project") or draft.session).strip("[]")),
            ws.layout.user_note,
        ]
        result.similar = report_similar(ws, draft, result.id, lasting)
    return result


def edit(ws: Workspace, session: str, item_id: str, text: str | None, provenance: Provenance) -> ItemChanged:
    with Transaction(ws) as tx:
        draft = find_note(ws, session, tx)
        return commit_edit(tx, draft, edit_item(ws, draft, item_id, text, provenance))


def tick(ws: Workspace, session: str, item_id: str, done: bool) -> ItemChanged:
    with Transaction(ws) as tx:
        draft = find_note(ws, session, tx)
        return commit_edit(tx, draft, tick_item(draft, item_id, done))


def remove(ws: Workspace, session: str, item_id: str) -> ItemChanged:
    with Transaction(ws) as tx:
        draft = find_note(ws, session, tx)
        if not draft.session and not ws.authorized:
            raise Refused(
                "red_line",
                "An agent removes only what it wrote in its session, and this is a lasting memory.",
                f"Correct it with `memvault remember ... --supersedes {item_id}`, "
                'or pass the user\'s request with --authorized "...".',
            )
        return commit_edit(tx, draft, remove_item(ws, draft, item_id))


def find_note(ws: Workspace, name: str, tx: Transaction) -> Draft:
    """A session by its name, or a lasting memory or daily log by its path."""
    if ws.layout.kind_of(name) in ("user", "project", "log") and ws.exists(name):
        return tx.draft(name)
    return find_session(ws, name, tx)
