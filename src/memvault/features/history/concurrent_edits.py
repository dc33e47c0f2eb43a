"""Settling an item that concurrent edits left in more than one version."""

from __future__ import annotations

from collections.abc import Callable

from memvault.core.merge.change_summaries import describe
from memvault.core.merge.keys import flagged_edits
from memvault.core.store.drafts import Draft
from memvault.core.store.workspace import Workspace
from memvault.core.text.tokens import plural
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError
from memvault.features.history.line_changes import RESOLVE
from memvault.features.sessions.lookup import no_item, notes_holding
from memvault.records import Record, Result


class Choice(Record):
    number: int
    section: str
    text: str
    markdown: str  # The whole line, with its checkbox and provenance.


class Resolved(Result):
    id: str
    path: str
    versions: list[Choice]
    kept: int | None  # None if the versions were only listed.


def resolve(ws: Workspace, item_id: str, keep: int | None) -> Resolved:
    item_id = item_id.removeprefix("^")
    if keep is None:
        return _listed(_flagged_note(ws, item_id, lambda note: Draft(ws, note)), item_id)
    with Transaction(ws) as tx:
        draft = _flagged_note(ws, item_id, tx.draft)
        listed, versions = _listed(draft, item_id), flagged_edits(draft.note)[item_id]
        if not 1 <= keep <= len(versions):
            raise MemvaultError(
                "no_version",
                f"{item_id} has {plural(len(versions), 'version')}, and none is number {keep}.",
                f"`memvault resolve {item_id}` lists them.",
            )
        kept = versions[keep - 1]
        for block in draft.note.blocks_with_id(item_id):
            if block.key != kept.key:
                draft.note.remove(block)
        event = tx.record(draft, RESOLVE, item_id, describe(RESOLVE, kept.item))
        assert event is not None
        # Another device may be choosing the other version. Then both must stay, not both go.
        draft.state.counts[kept.key] += 2
        event.changes += draft.state.changes({kept.key})
        tx.commit()
    return listed.replace(path=draft.path, kept=keep)


def _flagged_note(ws: Workspace, item_id: str, load: Callable[[str], Draft]) -> Draft:
    notes = notes_holding(ws, item_id)
    for draft in map(load, notes):
        if item_id in flagged_edits(draft.note):
            return draft
    if not notes:
        raise no_item(item_id)
    raise MemvaultError(
        "no_conflict", f"{item_id} has no rival version to settle.", f"`memvault why {item_id}` shows its history."
    )


def _listed(draft: Draft, item_id: str) -> Resolved:
    versions = enumerate(flagged_edits(draft.note)[item_id], 1)
    return Resolved(item_id, draft.path, [Choice(n, b.section, b.item.text, b.text) for n, b in versions], None)
