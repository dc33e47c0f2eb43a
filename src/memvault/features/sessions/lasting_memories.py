"""What outlives a session: daily logs, and lasting facts about the user or a project."""

from __future__ import annotations

from memvault.core.markdown.escapes import quote
from memvault.core.markdown.fields import ItemFields
from memvault.core.markdown.items import parse_item, render_item, split_tag
from memvault.core.markdown.wikilinks import wikilink
from memvault.core.store import layout
from memvault.core.writing.rules import accept_text
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError
from memvault.features.sessions.items import ItemChanged, add_item, commit_edit, warn_if_disputed
from memvault.features.sessions.lookup import find_session, project_folder, project_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.drafts import Draft
    from memvault.core.store.workspace import Workspace


def project_memory(tx: Transaction, project: str) -> Draft:
    """A project's MEMORY.md, started if it does not exist. `project` is its folder's name."""
    draft = tx.draft(tx.ws.layout.project_note(project))
    if not draft.exists and not draft.note.get("project"):
        draft.note.set_property("project", project)
        draft.note.last_of(f"\n# Project: {quote(project)}")
    return draft


def log(ws: Workspace, session: str, text: str) -> ItemChanged:
    with Transaction(ws) as tx:
        owner = find_session(ws, session, tx)
        project, day = project_of(ws, owner), ws.now.date().isoformat()
        draft = tx.draft(ws.layout.daily_log(project, day))
        if not draft.exists:
            draft.note.set_property("project", project)
            draft.note.set_property("date", day, bare=True)
        edit = add_item(ws, draft, "log", text, ItemFields())
        block = draft.note.blocks_with_id(edit.id)[0]
        source = wikilink(layout.lasting_target(owner.name), owner.session)
        draft.note.replace(block, render_item(parse_item(block.text).replace(source=f"{source} {ws.now:%H:%M}")))
        event = tx.record(draft, "log", edit.id, edit.summary)
        assert event is not None
        event.session = owner.session
        tx.commit()
    return ItemChanged(edit.id, draft.path)


def remember(ws: Workspace, text: str, user: bool, project: str | None, given: ItemFields) -> ItemChanged:
    if not user and project is None:
        from memvault.features.sessions.repositories import working_project

        project = working_project(ws)
    if user == (project is not None):
        raise MemvaultError(
            "no_target", "A lasting fact belongs to the user or to one project.", "Pass --user, or --project NAME."
        )
    with Transaction(ws) as tx:
        if project is None:
            draft, call = tx.draft(ws.layout.user_note), "memvault remember --user"
        else:
            folder = project_folder(ws, accept_text(ws, project, "project", 1000))
            draft, call = project_memory(tx, folder), f"memvault remember --project {folder}"
        tag = (given.tag or split_tag(text.strip())[0] or "").strip("[]`").upper()
        edit = add_item(ws, draft, "decisions" if tag == "D" else "facts", text, given, call)
        result = commit_edit(tx, draft, edit.replace(action="remember"))
    if given.supersedes:
        warn_if_disputed(ws, result.path, [result.id])
    return result
