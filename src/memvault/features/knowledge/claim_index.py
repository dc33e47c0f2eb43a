"""A project's standing claims by their terms, so that a prompt or a write loads only the few that it needs.

The index is kept whole in the catalog. Each use checks the stats of the project's notes, and takes in again just
those that have changed, with the notes that corrections and verdicts tie to them. Nothing stale is ever answered.
"""

from __future__ import annotations

from memvault.core.store import files, layout
from memvault.core.text.dates import utc_iso
from memvault.core.text.terms import terms
from memvault.features.knowledge.holders import Holders
from memvault.features.knowledge.knowledge import ids_of, knowledge_of, project_knowledge, read_notes, stamps_of
from memvault.features.knowledge.projects import is_session_of, likely_notes_of
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim, KnownNote
    from memvault.features.knowledge.knowledge import Knowledge

    TermsOf = Callable[[Claim, str], str]  # Of a claim and its session's topic, with spaces between. Empty: left out.

# Saving costs as much as taking in this many notes again, or as looking at this many rulings made elsewhere.
_UNSAVED_NOTES = 4
_UNSAVED_RULINGS = 500


class ClaimIndex(Record):
    """A claim is named by its place in the six lists. Notes go by their live paths."""

    holders: Holders
    ids: list[str] = []
    paths: list[str] = []
    added: list[float] = []
    from_user: list[bool] = []
    cued: list[bool] = []
    terms: list[str] = []
    topics: dict[str, str] = {}  # Each of the project's notes -> the terms of its topic, with spaces around each.
    # What tells whether it still holds:
    memories: list[str] = []  # The lasting memories that were asked for.
    stamps: dict[str, str] = {}  # Of those notes, and of any other that may bear on them.
    notes_by_id: dict[str, tuple[str, ...]] = {}  # For every item, fallen ones too.
    named: dict[str, list[str]] = {}  # A note -> the ids that it rules on or rests on.
    mark: int = 0  # See `Catalog.rulings_since`.
    days: tuple[str, str] = ("", "")  # Nothing expires from the first to the last.

    def notes_with(self, ids: Iterable[str]) -> set[str]:
        return {path for item_id in ids for path in self.notes_by_id.get(item_id, ()) if path in self.topics}

    def claims_at(self, ws: Workspace, places: Iterable[int]) -> dict[int, Claim]:
        """Those in the project's own notes, unless they have been removed in this very moment."""
        wanted = {(self.paths[n], self.ids[n]): n for n in places if self.paths[n] in self.topics}
        return {
            wanted[path, item.id]: item
            for note in read_notes(ws, stamps_of(ws, {path for path, _ in wanted}))
            for path in [layout.live_path(note.path)]
            for item in note.items
            if (path, item.id) in wanted
        }

    def add(self, claim: Claim, held: str) -> None:
        self.holders.add(held.split(), len(self.ids))
        for column, value in zip(self._columns(), _row(claim, held), strict=True):
            column.append(value)

    def remove(self, places: Iterable[int]) -> None:
        """The last claims move into their places."""
        for n in sorted(places, reverse=True):
            last = len(self.ids) - 1
            self.holders.move(self.terms[n].split(), n, None)
            self.holders.move(self.terms[last].split(), last, n)
            for column in self._columns():
                column[n] = column[last]
                column.pop()

    def take(self, known: Knowledge, name: str, terms_of: TermsOf) -> None:
        """Put these notes in place of what was known of them."""
        topics, claims = held_terms(known, name, terms_of)
        self.topics |= {layout.live_path(path): topic for path, topic in topics.items()}
        own = set(map(layout.live_path, known.notes))
        new = {_row(claim, held): claim for claim, held in claims}
        old = [n for n, path in enumerate(self.paths) if path in own]
        self.remove([n for n in old if not new.pop(tuple(column[n] for column in self._columns()), None)])
        for row, claim in new.items():
            self.add(claim, row[-1])
        ends = (claim.until for claim, _ in claims if claim.until and claim.until >= known.rulings.today)
        self.days = known.rulings.today, min([self.days[1] or "~", *ends])

    def tied_to(self, paths: set[str]) -> set[str]:
        """Those notes, and all that name one of their items or are named by one, and so on."""
        holders = self.notes_by_id
        ties = [(path, other) for path, ids in self.named.items() for each in ids for other in holders.get(each, ())]
        while more := {path for tie in ties if (tie[0] in paths) != (tie[1] in paths) for path in tie}:
            paths = paths | more
        return paths

    def note_ties(self, known: Knowledge) -> None:
        """An id that has left a note stays listed under it, which at worst has the note taken in needlessly."""
        for note in (*known.beyond, *known.notes.values()):
            here = (path,) = (layout.live_path(note.path),)
            for item_id in ids_of(note.items):
                if path not in (others := self.notes_by_id.get(item_id, ())):
                    self.notes_by_id[item_id] = others + here
            if note.named_ids or path in self.named:
                self.named[path] = note.named_ids

    def _columns(self) -> tuple[list[Any], ...]:
        return self.ids, self.paths, self.added, self.from_user, self.cued, self.terms


def _row(claim: Claim, held: str) -> tuple[Any, ...]:
    return claim.id, layout.live_path(claim.path), claim.added or 0, claim.from_user, bool(claim.cues), held


def held_terms(known: Knowledge, name: str, terms_of: TermsOf) -> tuple[dict[str, str], list[tuple[Claim, str]]]:
    """The terms of each note's topic, and each standing claim with its own. They are cached under `name`."""

    def of_note(note: KnownNote) -> tuple[str, list[str]]:
        return f" {' '.join(terms(note.topic))} ", [terms_of(item, note.topic) for item in note.items]

    cached = known.derive(name, of_note)
    held = {
        id(item): text
        for path, (_, texts) in cached.items()
        for item, text in zip(known.notes[path].items, texts, strict=False)
    }
    claims = [(item, held[id(item)] if id(item) in held else terms_of(item, "")) for item in known.standing_items()]
    return {path: topic for path, (topic, _) in cached.items()}, [row for row in claims if row[1]]


def project_index(ws: Workspace, project: str | None, name: str, terms_of: TermsOf) -> ClaimIndex:
    """As recorded, and with the user's memory. `name` stands for `terms_of` in the cache. The caller may change it."""
    memories, sessions = likely_notes_of(ws, project)
    key = f"{name} of {project} for {ws.team and ws.person}"
    kept = ws.catalog.remembered(key, str(ClaimIndex._fields))
    index = ClaimIndex(Holders(kept[0]), *kept[1:]) if kept else ClaimIndex(Holders())
    mark, rulings = ws.catalog.rulings_since(index.mark if kept else None)
    ruling = [path for item_id, path in rulings if item_id in index.notes_by_id]
    stamps = stamps_of(ws, [*memories, *sessions, *ruling, *index.stamps])
    changed = {path for path, stamp in stamps.items() if stamp != index.stamps.get(path)}
    settled = {path: files.trusted(stamps[path]) for path in changed}  # Asked before they are read.
    usable = kept and index.memories == memories and index.days[0] <= utc_iso(ws.time)[:10] <= index.days[1]
    if usable and (not changed or _catch_up(ws, index, project, changed, name, terms_of)):
        index.stamps |= settled
    else:
        known, stamps = project_knowledge(ws, project, recorded=True), stamps | settled
        watched = (*memories, *map(layout.live_path, sessions), *known.stamps)
        index, usable = ClaimIndex(Holders(), memories=memories), False
        index.stamps = {path: stamps.get(path, "") for path in watched}
        index.note_ties(known)
        index.take(known, name, terms_of)
    worth_saving = not usable or len(changed) > _UNSAVED_NOTES or len(rulings) > _UNSAVED_RULINGS
    if worth_saving and not (ws.left_unread or ws.catalog.unreadable):
        index.mark = mark
        ws.catalog.remember(key, str(ClaimIndex._fields), [index.holders.saved(), *list(index.fields().values())[1:]])
    return index


def _catch_up(
    ws: Workspace, index: ClaimIndex, project: str | None, changed: set[str], name: str, terms_of: TermsOf
) -> bool:
    """False if a note has left the project, or another project's note is involved. Then all is read again."""
    own = index.topics.keys() | changed
    tied = index.tied_to(changed)  # What they ruled on before counts as much as what they rule on now.
    while tied <= own:
        known = knowledge_of(ws, tied, recorded=True)
        sessions = (path for path in known.notes if layout.live_path(path) in changed and path not in index.memories)
        if len(known.notes) < len(tied) or not all(project and is_session_of(ws, each, project) for each in sessions):
            break
        index.note_ties(known)
        if (more := index.tied_to(tied) | {layout.live_path(note.path) for note in known.beyond}) == tied:
            index.take(known, name, terms_of)
            return True
        tied = more
    return False
