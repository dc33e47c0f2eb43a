"""The single-item commands of a session."""

from __future__ import annotations

from memvault.core.markdown.fields import ItemFields
from memvault.core.writing.transaction import Transaction
from memvault.features.sessions.items import (
    ItemChanged,
    add_item,
    commit_edit,
    edit_item,
    holder_of,
    remove_item,
    superseded_by,
    tick_item,
)
from memvault.features.sessions.lookup import find_section, find_session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.drafts import Draft
    from memvault.core.store.workspace import Workspace


def add(ws: Workspace, session: str, section: str, text: str, given: ItemFields) -> ItemChanged:
    with Transaction(ws) as tx:
        draft = find_session(ws, session, tx)
        result = commit_edit(tx, draft, add_item(ws, draft, find_section(section), text, given))
    if given.supersedes:
        result.superseded = superseded_by(ws, result.path, [result.id])
    return result


def edit(ws: Workspace, session: str, item_id: str, text: str | None, given: ItemFields) -> ItemChanged:
    with Transaction(ws) as tx:
        named = find_note(ws, session, tx)
        draft = holder_of(tx, named, item_id)
        # To rate a guess or settle a dispute is no new work in a finished session.
        in_passing = draft is not named or text is None
        result = commit_edit(tx, draft, edit_item(ws, draft, item_id, text, given), in_passing=in_passing)
    if given.supersedes:
        result.superseded = superseded_by(ws, result.path, [result.id])
    return result


def tick(ws: Workspace, session: str, item_id: str, done: bool) -> ItemChanged:
    with Transaction(ws) as tx:
        draft = holder_of(tx, find_note(ws, session, tx), item_id)
        return commit_edit(tx, draft, tick_item(draft, item_id, done), in_passing=True)


def remove(ws: Workspace, session: str, item_id: str) -> ItemChanged:
    with Transaction(ws) as tx:
        named = find_note(ws, session, tx)
        draft = holder_of(tx, named, item_id)
        return commit_edit(tx, draft, remove_item(ws, draft, item_id), in_passing=draft is not named)


def find_note(ws: Workspace, name: str, tx: Transaction) -> Draft:
    """A session by its name, or a lasting memory or daily log by its path."""
    if ws.layout.traits_of(name).belongs_to in ("user", "project") and ws.exists(name):
        return tx.draft(name)
    return find_session(ws, name, tx)
