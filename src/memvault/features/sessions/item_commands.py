"""The single-item commands of a session, and how an edit of any item is committed and answered."""

from __future__ import annotations

from memvault.core.markdown.fields import ItemFields
from memvault.core.markdown.sections import TAGGED_SECTIONS
from memvault.core.store.summaries import parse_status
from memvault.core.writing.transaction import Transaction
from memvault.features.sessions.items import Edit, add_item, edit_item, remove_item, require_own_memory, tick_item
from memvault.features.sessions.lookup import find_section, find_session, project_named_in
from memvault.records import Record, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.drafts import Draft
    from memvault.core.store.events import Event
    from memvault.core.store.workspace import Workspace

    Written = tuple[Draft, str]  # With the item's id.


class Similar(Record):
    """An existing fact that a new one nearly repeats."""

    id: str
    text: str
    path: str


class Related(Record):
    """A claim that stands, near one that was just written."""

    id: str
    text: str
    path: str
    added: str | None
    tag: str | None
    to: str  # The id that was written.
    supersede: str  # The command to run if that replaces this.


class Advised(Result):
    """A write whose new facts and decisions `Vault` answers with their related claims."""

    written = ()  # type: tuple[Written, ...]

    def follow_up(self, ws: Workspace, edits: list[tuple[Draft, Edit]]) -> None:
        """Note what the committed edits have superseded, and which of them may be new facts or decisions.

        Any other write loads no code for standing or for related claims.
        """
        if any(edit.corrects for _, edit in edits):
            self.superseded = _superseded_by(ws, edits)
        self.written = tuple(
            (draft, edit.id)
            for draft, edit in edits
            if edit.section is not None and (edit.section in TAGGED_SECTIONS or not draft.session)
        )


class ItemChanged(Advised):
    id: str
    path: str
    changed: bool = True  # False if the note already said so.
    project: str | None = None  # None for a user's or the team's memory.
    superseded: list[str] = []
    similar: list[Similar] = []
    related: list[Related] = []


def add(ws: Workspace, session: str, section: str, text: str, given: ItemFields) -> ItemChanged:
    with Transaction(ws) as tx:
        draft = find_session(ws, session, tx)
        return commit_edit(tx, draft, add_item(ws, draft, find_section(section), text, given))


def edit(ws: Workspace, session: str, item_id: str, text: str | None, given: ItemFields) -> ItemChanged:
    with Transaction(ws) as tx:
        named = find_note(ws, session, tx)
        draft = holder_of(tx, named, item_id)
        # To rate a guess or settle a dispute is no new work in a finished session.
        in_passing = draft is not named or text is None
        return commit_edit(tx, draft, edit_item(ws, draft, item_id, text, given), in_passing=in_passing)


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


def holder_of(tx: Transaction, named: Draft, item_id: str) -> Draft:
    """The note that was named, unless the item is not there and is elsewhere in its project."""
    item_id = item_id.removeprefix("^")
    if named.note.blocks_with_id(item_id):
        return named
    from memvault.features.knowledge.knowledge import project_knowledge

    items = project_knowledge(tx.ws, project_named_in(named), recorded=True).items
    return next((tx.draft(item.path) for item in items if item.id == item_id), named)


def commit_edit(tx: Transaction, draft: Draft, edit: Edit, *, in_passing: bool = False) -> ItemChanged:
    event = record_edit(tx, draft, edit, in_passing=in_passing)
    tx.commit()
    result = ItemChanged(edit.id, draft.path, event is not None, project_named_in(draft))
    result.follow_up(tx.ws, [(draft, edit)])
    return result


def record_edit(tx: Transaction, draft: Draft, edit: Edit, *, in_passing: bool = False) -> Event | None:
    """An edit `in_passing` settles something in a finished session, which stays where it is and keeps its date."""
    require_own_memory(tx.ws, draft.name)
    archived = in_passing and draft.state.archived
    finished = archived or (in_passing and parse_status(draft.note.get("status") or "") == "done")
    return tx.record(draft, edit.action, edit.id, edit.summary, logged=not finished, archived=archived)


def _superseded_by(ws: Workspace, edits: list[tuple[Draft, Edit]]) -> list[str]:
    """The ids that these corrections have ended. A correction that has only started a dispute gets a warning."""
    from memvault.features.knowledge.knowledge import knowledge_of

    known = knowledge_of(ws, {draft.path for draft, _ in edits}, recorded=True)
    item_ids = [edit.id for _, edit in edits]
    for claim in filter(None, map(known.get, item_ids)):
        if others := known.standing(claim).disputed_with:
            ws.warn(
                f"{claim.id} is disputed, and is briefed beside {', '.join(others)}. Only the user's word ends what "
                "the user said, a guess ends no firm claim, and two corrections must agree. See: memvault review"
            )
    return [old for item_id in item_ids for old in known.rulings.replaces.get(item_id, ())]
