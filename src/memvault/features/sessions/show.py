"""`show`: a session's or lasting memory's items, each with its standing. It writes nothing."""

from __future__ import annotations

from memvault.core.markdown.blocks import PROSE
from memvault.core.markdown.fields import ItemView, view_of
from memvault.core.markdown.items import Item
from memvault.core.merge.keys import flagged_edits
from memvault.core.store.drafts import Draft
from memvault.core.store.workspace import Workspace
from memvault.core.text.dates import utc_iso
from memvault.errors import MemvaultError
from memvault.features.knowledge.knowledge import Knowledge, knowledge_of
from memvault.features.knowledge.projects import memory_of
from memvault.features.sessions.lasting_memories import user_memory
from memvault.features.sessions.lookup import find_session
from memvault.features.sessions.working_project import chosen_project
from memvault.records import Result


class ShownItem(ItemView, kw_only=True):
    done: bool
    standing: str
    standing_note: str
    superseded_by: str | None
    disputed_with: list[str]
    pinned: bool
    added: str | None
    conflict: bool  # One of several versions that concurrent edits left.
    line: int


class Shown(Result):
    session: str  # Empty for a lasting memory.
    topic: str
    status: str
    tier: str
    path: str
    project: str
    updated: str | None
    items: list[ShownItem]
    prose: dict[str, str]  # By section: what people typed that is no list entry.
    conflicts: list[str]


def show(ws: Workspace, session: str | None, project: str | None, user: bool, team: bool) -> Shown:
    draft = _chosen(ws, session, project, user, team)
    summary, note = ws.catalog.summary_of(draft), draft.note
    flagged, known = flagged_edits(note), knowledge_of(ws, [draft.name])
    prose: dict[str, str] = {}
    for block in note.of_kind(PROSE):
        prose[block.section] = f"{prose.get(block.section, '')}\n{block.text}".lstrip("\n")
    for finding in summary.findings:
        ws.warn(f"{finding.path}:{finding.line}: {finding.message} {finding.fix}")
    updated = utc_iso(summary.updated) if summary.updated is not None else None
    items = [_shown(item, known, item.id in flagged) for item in note.items()]
    head = (draft.session, summary.topic, summary.status, summary.tier, draft.path, summary.project)
    return Shown(*head, updated, items, prose, list(flagged))


def _chosen(ws: Workspace, session: str | None, project: str | None, user: bool, team: bool) -> Draft:
    if (session is not None) + (project is not None) + user + team <= 1:
        if session is not None:
            return find_session(ws, session)
        if user or team:
            return Draft(ws, user_memory(ws, team=team))
        if folder := chosen_project(ws, project):
            return Draft(ws, memory_of(ws, folder))
    raise MemvaultError("usage", "show takes a session, --project P or --user.", "See `memvault show --help`.")


def _shown(item: Item, known: Knowledge, conflict: bool) -> ShownItem:
    claim = known.claim_of(item)
    standing = known.standing(claim)
    return ShownItem(
        **view_of(item),
        done=bool(item.done),
        standing=standing.name,
        standing_note=standing.note,
        superseded_by=standing.superseded_by,
        disputed_with=list(standing.disputed_with),
        pinned=standing.pinned,
        added=claim.added_iso,
        conflict=conflict,
        line=item.line,
    )
