"""What outlives a session: daily logs, and lasting facts about the user or a project."""

from __future__ import annotations

from memvault.core.markdown.escapes import quote
from memvault.core.markdown.fields import ItemFields
from memvault.core.markdown.items import parse_item, render_item, split_tag
from memvault.core.markdown.wikilinks import wikilink
from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.store.workspace import Workspace
from memvault.core.writing.rules import accept_text, require_person
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError
from memvault.features.sessions.item_commands import ItemChanged, commit_edit
from memvault.features.sessions.items import add_item
from memvault.features.sessions.lookup import find_session, project_folder, project_of


def project_memory(tx: Transaction, project: str) -> Draft:
    """A project's MEMORY.md, started if it does not exist. `project` is its folder's name."""
    draft = tx.draft(tx.ws.layout.project_note(project))
    if not draft.exists and not draft.note.get("project"):
        draft.note.set_property("project", project)
        if not draft.note.property_block("aliases"):  # Obsidian's quick switcher calls every memory MEMORY.
            draft.note.set_property("aliases", [f"{project} memory"])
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
    return ItemChanged(edit.id, draft.path, project=project)


def user_memory(ws: Workspace, *, team: bool = False) -> str:
    """The path of the memory that `--user` means, or `--team`."""
    if team and not ws.team:
        hint = "Use --user or --project, or share the vault first: memvault init VAULT --team"
        raise MemvaultError("no_team", "This vault has one user, and no team.", hint)
    if team or not ws.team:
        return ws.layout.team_note if team else ws.layout.user_note
    from memvault.core.store.people import person_key

    require_person(ws, "User memory is each person's own")
    return ws.layout.person_note(person_key(ws.person))


def lasting_memory(tx: Transaction, *, user: bool, team: bool, project: str | None) -> tuple[Draft, str]:
    """The memory that a caller chose, started if need be, and the flag that names it.

    With no choice it is the working directory's project.
    """
    from memvault.features.sessions.working_project import record_repository, repository_of, working_project

    ws = tx.ws
    project = working_project(ws) if project is None and not (user or team) else project
    if user + team + (project is not None) != 1:
        raise MemvaultError(
            "no_target", "A lasting fact belongs to the user or to one project.", "Pass --user, or --project NAME."
        )
    if project is None:
        draft = tx.draft(user_memory(ws, team=team))
        if ws.team and not draft.exists:
            draft.note.last_of("\n# What the team has agreed" if team else f"\n# {quote(ws.person)}")
        return draft, "--team" if team else "--user"
    folder = project_folder(ws, accept_text(ws, project, "project", 1000))
    draft, repository = project_memory(tx, folder), repository_of(ws, folder)
    if repository and not draft.exists:
        record_repository(draft.note, repository)
    return draft, f"--project {folder}"


def remember(
    ws: Workspace, text: str, given: ItemFields, *, user: bool, team: bool, project: str | None
) -> ItemChanged:
    with Transaction(ws) as tx:
        draft, flag = lasting_memory(tx, user=user, team=team, project=project)
        call = f"memvault remember {flag}"
        tag = (given.tag or split_tag(text.strip())[0] or "").strip("[]`").upper()
        edit = add_item(ws, draft, "decisions" if tag == "D" else "facts", text, given, call)
        return commit_edit(tx, draft, edit.replace(action="remember"))
