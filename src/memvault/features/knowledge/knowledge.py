"""What a project knows: the claims of all its sessions and of its memory, with the user's, and their standing."""

from __future__ import annotations

import os

from memvault.core.markdown.items import PURGED
from memvault.core.store import files, layout
from memvault.core.store.drafts import Draft
from memvault.core.text.dates import utc_iso
from memvault.core.text.digests import digest
from memvault.core.text.stand_ins import cached_property
from memvault.errors import MemvaultError
from memvault.features.knowledge.claims import (
    CLAIM_KINDS,
    VERDICT,
    Claim,
    KnownNote,
    Paragraph,
    claims_in,
    paragraphs_in,
)
from memvault.features.knowledge.projects import is_anothers_memory, notes_of, user_notes
from memvault.features.knowledge.standing import Rulings, Standing, named_ids, standing_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from memvault.core.markdown.items import Item
    from memvault.core.store.kinds import Kind
    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.anchors import Checkout

KNOWING_KINDS: tuple[Kind, ...] = ("session", "project", "user")
_PART = 2000  # Notes.


class Knowledge:
    """Some notes, read as they stand once reconciled, and whatever the rest of the vault rules about them."""

    def __init__(self, ws: Workspace, notes: list[KnownNote], beyond: list[KnownNote], *, recorded: bool) -> None:
        self._ws = ws
        self._recorded = recorded
        self._checkout: Checkout | None = None
        self.notes = {note.path: note for note in notes}
        self.stamps: dict[str, str] = {}  # Of every note that was looked for, by its live path.
        self.items = [item for note in notes for item in note.items]
        self.beyond = beyond
        others = (item for note in beyond for item in note.items)
        # The day is UTC's, so that every device agrees on what has expired.
        self.rulings = Rulings((*self.items, *others), utc_iso(ws.time)[:10])

    @property
    def claims(self) -> list[Claim]:
        """The facts, decisions, todos and questions, fallen ones too, by path and then line."""
        return [item for item in self.items if item.is_claim]

    def standing_claims(self) -> list[Claim]:
        """Those that have not fallen. Some may be in doubt: ask `standing` about each one that is shown."""
        return [item for item in self._unfallen if item.kind in CLAIM_KINDS]

    def standing_items(self) -> list[Claim]:
        """The items that stand and say something, with the corrections elsewhere that have taken the place of one."""
        rulings = self.rulings
        heirs = (heir for item in self.items if item.id in rulings.corrections for heir in rulings.heirs(item.id))
        elsewhere = {heir.id: heir for heir in heirs if heir.path not in self.notes}
        items = (*self._unfallen, *(heir for heir in elsewhere.values() if not rulings.fall_of(heir)))
        return [item for item in items if item.kind != VERDICT and item.text not in ("", PURGED)]

    @cached_property
    def _unfallen(self) -> list[Claim]:
        return [item for item in self.items if not self.rulings.fall_of(item)]

    def get(self, item_id: str) -> Claim | None:
        """An item of these notes, or one elsewhere that corrects, disputes or is named by one of them."""
        return self.rulings.by_id.get(item_id)

    def claim_of(self, item: Item) -> Claim:
        """An item that was read from a note directly, as `standing` takes it. It need not be one of these."""
        known = self.get(item.id)
        return known.replace(**item.fields()) if known else Claim(**item.fields())

    def standing(self, claim: Claim) -> Standing:
        """It may read the files that the claim cites, so ask only about the claims that are shown."""
        return standing_of(claim, self.rulings, source_changed=self.source_changed(claim))

    def sources_of(self, claim: Claim) -> list[Claim]:
        """The items that give a claim a source: the claim itself, then each confirmation that names one."""
        return [item for item in (claim, *self.rulings.confirmations.get(claim.id, ())) if item.source]

    def latest_source(self, claim: Claim) -> Claim | None:
        return max(reversed(self.sources_of(claim)), key=lambda item: item.added or 0, default=None)

    def source_changed(self, claim: Claim) -> bool:
        """Each branch may have confirmed the claim for itself, so one source that is still there is enough."""
        if self._recorded or not (claim.anchor or claim.id in self.rulings.confirmations):
            return False
        sources = [item for item in self.sources_of(claim) if item.anchor or item.verdict]
        return bool(sources) and not self.rulings.fall_of(claim) and all(map(self.checkout.has_lost, sources))

    def with_changed_source(self) -> set[str]:
        """The ids of all such claims."""
        cited = (item for item in self.items if item.anchor or item.id in self.rulings.confirmations)
        changed = {item.id for item in cited if item.is_claim and self.source_changed(item)}
        if self._checkout:
            self._checkout.remember_found()
        return changed

    @property
    def checkout(self) -> Checkout:
        if self._checkout is None:
            from memvault.features.knowledge.anchors import Checkout

            self._checkout = Checkout(self._ws)
        return self._checkout

    def forget_the_day(self) -> None:
        """From here on nothing has expired, so what is found does not depend on when it is asked."""
        self.rulings = Rulings(self.rulings.by_id.values(), "")
        vars(self).pop("_unfallen", None)

    def require_no_circle(self, old_id: str, new_id: str) -> None:
        """Raises if `old_id` has itself taken the place of `new_id`, which is about to correct it."""
        if old_id in self.rulings.successors(new_id):
            raise MemvaultError(
                "circle",
                f"{old_id} supersedes {new_id}, so the two would correct each other in a circle. Nothing was changed.",
                f"If {new_id} holds again, add it anew with --supersedes {old_id}, or undo the correction.",
            )

    def derive(self, name: str, compute: Callable[[KnownNote], object]) -> dict[str, Any]:
        """`compute(note)` for each of the notes in built-in values, cached for as long as the note stays the same."""
        stamps = {path: note.stamp for path, note in self.notes.items()}
        return self._ws.catalog.cached(name, stamps, lambda path: compute(self.notes[path]), complete=False)


def project_knowledge(ws: Workspace, project: str | None, *, recorded: bool = False) -> Knowledge:
    """With no project, the user's memory alone.

    `recorded` leaves out what depends on the checkout. Use it for whatever goes into a note, a view or the journal.
    """
    return knowledge_of(ws, [*user_notes(ws), *(notes_of(ws, project) if project else ())], recorded=recorded)


def vault_knowledge(ws: Workspace, only: Iterable[str] | None = None) -> Iterator[Knowledge]:
    """Of every note or `only` some, as recorded. It comes in parts, since a large vault would fill memory."""
    paths = sorted(ws.catalog.files(*KNOWING_KINDS) if only is None else only)
    ruling_on = ws.catalog.rulings_index()
    for at in range(0, len(paths), _PART):
        yield knowledge_of(ws, paths[at : at + _PART], recorded=True, ruling_on=ruling_on)


def knowledge_of(
    ws: Workspace,
    paths: Iterable[str],
    *,
    recorded: bool = False,
    ruling_on: Callable[[set[str]], list[str]] | None = None,
) -> Knowledge:
    """Of just these notes. A claim has the same standing here as in its project's knowledge.

    `ruling_on` stands in for `Catalog.notes_ruling_on`, when the caller has an index of its own.
    """
    ruling_on = ruling_on or ws.catalog.notes_ruling_on
    stamps = stamps_of(ws, paths)
    notes = read_notes(ws, stamps)
    beyond: list[KnownNote] = []
    held: set[str] = set()
    latest = notes
    while latest:
        ids = ids_of([item for note in latest for item in note.items])
        held |= ids
        missing = {item_id for note in latest for item_id in note.named_ids} - held
        holders = (path for item_id in missing for path in ws.journal.notes_holding(item_id))
        wanted = {layout.live_path(path) for path in (*ruling_on(ids), *holders)} - stamps.keys()
        further = stamps_of(ws, wanted) if wanted else {}
        stamps |= further
        latest = read_notes(ws, further) if further else []
        beyond += (_unquoted(note) if is_anothers_memory(ws, note.path) else note for note in latest)
    known = Knowledge(ws, notes, beyond, recorded=recorded)
    known.stamps = stamps
    return known


def _unquoted(note: KnownNote) -> KnownNote:
    """Another person's memory counts for a shared claim's standing, but its words are kept from this person."""
    said = {"text": "(a line of someone's own memory)", "why": None, "source": None, "cues": None}
    return note.replace(items=[item.replace(**said) for item in note.items])


def ids_of(items: list[Claim]) -> set[str]:
    return {item.id for item in items}.union(*(item.earlier_ids for item in items if "\n" in item.text))


def stamps_of(ws: Workspace, paths: Iterable[str]) -> dict[str, str]:
    """By each note's live path, a value that changes whenever what the note says could."""
    live, kind_of = dict.fromkeys(map(layout.live_path, dict.fromkeys(paths))), ws.layout.kind_of
    names = [name for name in ws.settings.not_private(live) if kind_of(name) in KNOWING_KINDS]
    # A claim names its project, and what a release with other fields has cached is of no use.
    common = digest(f"{ws.journal.renames().projects}{Claim._fields}{KnownNote._fields}", 8)
    return {name: f"{common}-{stamp}:{_on_disk(ws, name)}" for name, stamp in ws.journal.note_stamps(names).items()}


def read_notes(ws: Workspace, stamps: dict[str, str]) -> list[KnownNote]:
    """A note that cannot be read is left out. So are the last ones, where a hook has no time for them all."""
    rows = ws.catalog.cached("knowledge", stamps, lambda name: _as_row(ws, name), complete=False, hurried=True)
    for finding in filter(None, map(ws.catalog.unreadable.get, sorted(stamps.keys() - rows.keys()))):
        ws.warn(f"{finding.message} What it holds is left out. {finding.fix}")
    return [_from_row(row, stamps[name]) for name, row in rows.items() if row]


def _from_row(row: list[Any], stamp: str) -> KnownNote:
    *head, items, paragraphs, named = row
    claims = list(map(Claim.from_sparse, items))
    fields: list[Any] = [*head, claims, [Paragraph(*each) for each in paragraphs], stamp, named]
    return KnownNote(*fields)


def _on_disk(ws: Workspace, name: str) -> str:
    """A signature of the note, and of its folder, where a conflict copy would appear. The latest time comes last."""
    place = f"{ws.root}/{name}"
    try:
        note, folder = os.lstat(place), os.lstat(place.rpartition("/")[0])
    except OSError:
        may_be_archived = name.endswith(layout.SESSION_NOTE) and not layout.is_archived(name)
        return _on_disk(ws, layout.archived_path(name)) if may_be_archived else "0"
    seen = ws.catalog.seen[name] = files.signature(note)
    beside = files.changed_at(folder)
    return f"{seen}:{beside}" if beside > files.changed_at(note) else f"{beside}:{seen}"


def _as_row(ws: Workspace, name: str) -> list[object] | None:
    draft = Draft(ws, name)
    if not draft.exists:
        return None
    summary = ws.catalog.summary_of(draft)
    items = claims_in(draft.note, draft.path, draft.session, summary.project, ws.journal.item_times(draft.name))
    paragraphs = paragraphs_in(draft.note, in_session=bool(draft.session))
    head = (draft.path, draft.kind, draft.session, summary.project, summary.topic, summary.status, summary.updated)
    named = [item_id for item in items for item_id in named_ids(item)]
    return [*head, [item.sparse() for item in items], [list(each.fields().values()) for each in paragraphs], named]
