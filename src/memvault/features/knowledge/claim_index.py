"""A project's standing claims by their terms, so that a prompt or a write loads only the few that it needs.

The index is kept whole in the catalog. Each use checks the stats of the project's notes, and takes in again just
those that have changed, with the items that corrections and verdicts tie to theirs. Nothing stale is ever answered.
"""

from __future__ import annotations

from itertools import compress, count
from zlib import crc32

from memvault.core.store import files, layout
from memvault.core.store.catalog import UNSAVED_NOTES
from memvault.core.text.dates import utc_iso
from memvault.core.text.terms import terms
from memvault.features.knowledge.holders import Holders
from memvault.features.knowledge.knowledge import Knowledge, ids_of, project_knowledge, read_notes, stamps_of
from memvault.features.knowledge.projects import is_session_of, likely_notes_of
from memvault.features.knowledge.texts import Texts
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable
    from typing import Any

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim, KnownNote

    TermsOf = Callable[[Claim, str], str]  # Of a claim and its session's topic, with spaces between. Empty: left out.

# The index is saved once a few more uses would cost as much as saving does. That is when so much has to be taken in
# again each time, or a long lasting memory has. A long session does not count: it is about to change again.
_UNSAVED_CLAIMS = 4
_UNSAVED_RULINGS = 500
_LONG_MEMORY = 100  # Claims.


class ClaimIndex(Record):
    """A claim is named by its place in `terms` and the seven lists. Notes go by their live paths."""

    holders: Holders
    terms: Texts
    ids: list[str] = []
    paths: list[str] = []
    added: list[float] = []
    from_user: list[bool] = []
    cued: list[bool] = []
    hashes: list[int] = []  # Of its last day, and all that its terms are made from.
    lengths: list[int] = []  # Of all its terms, its reason's too, in characters.
    topics: dict[str, str] = {}  # Each of the project's notes -> the terms of its topic, with spaces around each.
    # What tells whether it still holds:
    memories: list[str] = []  # The lasting memories that were asked for.
    stamps: dict[str, str] = {}  # Of those notes, and of any other that may bear on them.
    note_ids: dict[str, str] = {}  # By note: the id of every item, fallen ones too, with spaces between.
    ties: dict[str, list[tuple[str, str]]] = {}  # By note: an item's id, and one that it rules on or once had.
    mark: int = 0  # See `Catalog.rulings_since`.
    days: tuple[str, str] = ("", "")  # Nothing expires from the first to the last.

    def holding(self, ids: Iterable[str]) -> dict[str, set[str]]:
        """The notes that hold any of those ids, each with the ones that it does."""
        wanted = set(ids)
        notes = self.note_ids.items() if wanted else ()
        return {path: own for path, held in notes if (own := wanted.intersection(held.split()))}

    def notes_with(self, ids: Iterable[str]) -> set[str]:
        return self.holding(ids).keys() & self.topics.keys()

    def places_of(self, ids: Collection[str], paths: Collection[str] = ()) -> set[int]:
        """Of the claims that have one of those ids, or are in one of those notes."""
        return _places(self.ids, set(ids)) | _places(self.paths, set(paths))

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

    def add(self, claim: Claim, topic: str, held: str) -> None:
        self.holders.add(held.split(), len(self.ids))
        for column, value in zip(self._columns(), (*_row(claim, topic), len(held), held), strict=True):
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

    def take(self, known: Knowledge, terms_of: TermsOf, paths: Collection[str], ids: Collection[str]) -> None:
        """Put the claims of those notes, and those with these ids, in place of what was known of them."""
        notes = {layout.live_path(path): note for path, note in known.notes.items()}
        self.topics |= {path: _topic_terms(note) for path, note in notes.items() if path in paths}
        items = (item for item in known.standing_items() if item.id in ids or layout.live_path(item.path) in paths)
        new = {_row(item, known.notes[item.path].topic): item for item in items}
        old, columns = sorted(self.places_of(ids, paths)), self._columns()[:-2]
        self.remove([n for n in old if not new.pop(tuple([column[n] for column in columns]), None)])
        topics = ((item, known.notes[item.path].topic) for item in new.values())
        self._add_all(known, [(item, held) for item, topic in topics if (held := terms_of(item, topic))])

    def fill(self, known: Knowledge, name: str, terms_of: TermsOf) -> None:
        topics, claims = held_terms(known, name, terms_of)
        self.topics = {layout.live_path(path): topic for path, topic in topics.items()}
        self.note_ties((*known.notes.values(), *known.beyond))
        self._add_all(known, claims)

    def _add_all(self, known: Knowledge, claims: list[tuple[Claim, str]]) -> None:
        for claim, held in claims:
            self.add(claim, note.topic if (note := known.notes.get(claim.path)) else "", held)
        ends = (claim.until for claim, _ in claims if claim.until and claim.until >= known.rulings.today)
        self.days = known.rulings.today, min([self.days[1] or "~", *ends])

    def tied_to(self, paths: set[str], ids: set[str]) -> set[str]:
        """Those ids, any that an item of those notes is tied to, and so on."""
        ties = [tie for listed in self.ties.values() for tie in listed]
        held = {item_id for path in paths for item_id in self.note_ids.get(path, "").split()}
        ids = ids | {each for tie in ties for each in tie if each in held}
        while more := {each for tie in ties if (tie[0] in ids) != (tie[1] in ids) for each in tie}:
            ids |= more
        return ids

    def note_ties(self, notes: Iterable[KnownNote]) -> None:
        """An id that has left a note stays listed under it, which at worst has the note read needlessly."""
        for note in notes:
            path = layout.live_path(note.path)
            self.note_ids[path] = " ".join(ids_of(note.items).union(self.note_ids.get(path, "").split()))
            self.ties.pop(path, None)
            if ties := [(item.id, other) for item in note.items for other in (*item.ruled_ids, *item.earlier_ids)]:
                self.ties[path] = ties

    def _columns(self) -> tuple[Any, ...]:
        return self.ids, self.paths, self.added, self.from_user, self.cued, self.hashes, self.lengths, self.terms


def _places(column: list[str], wanted: set[str]) -> set[int]:
    return set(compress(count(), map(wanted.__contains__, column))) if wanted else set()


def _row(claim: Claim, topic: str) -> tuple[Any, ...]:
    said = crc32(ascii((claim.kind, claim.text, claim.why, claim.source, claim.cues, claim.until, topic)).encode())
    return claim.id, layout.live_path(claim.path), claim.added or 0, claim.from_user, bool(claim.cues), said


def _topic_terms(note: KnownNote) -> str:
    return f" {' '.join(terms(note.topic))} "


def held_terms(known: Knowledge, name: str, terms_of: TermsOf) -> tuple[dict[str, str], list[tuple[Claim, str]]]:
    """The terms of each note's topic, and each standing claim with its own. They are cached under `name`."""

    def of_note(note: KnownNote) -> tuple[str, list[str]]:
        return _topic_terms(note), [terms_of(item, note.topic) for item in note.items]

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
    basis = ascii((ClaimIndex._fields, ws.settings.private))  # A private note has no stamp that could change.
    kept = _load(ws, key, basis)
    failures = ws.catalog.cache.failures  # A mark means nothing to the cache that takes a failed one's place.
    index = kept or ClaimIndex(Holders(), Texts())
    mark, rulings = ws.catalog.rulings_since(index.mark if kept else None)
    # A note that is watched already needs no second reason.
    further = [(item_id, path) for item_id, path in rulings if layout.live_path(path) not in index.stamps]
    ours = set().union(*index.holding(item_id for item_id, _ in further).values())
    ruling = [path for item_id, path in further if item_id in ours]
    stamps = stamps_of(ws, [*memories, *sessions, *ruling, *index.stamps])
    changed = {path for path, stamp in stamps.items() if stamp != index.stamps.get(path)}
    settled = {path: files.trusted(stamps[path]) for path in changed}  # Asked before they are read.
    usable = kept and index.memories == memories and index.days[0] <= utc_iso(ws.time)[:10] <= index.days[1]
    size = len(index.ids)
    if usable and (not changed or _catch_up(ws, index, project, stamps, changed, terms_of)):
        index.stamps |= settled
    else:
        known, stamps = project_knowledge(ws, project, recorded=True), stamps | settled
        watched = (*memories, *map(layout.live_path, sessions), *known.stamps)
        index, usable = ClaimIndex(Holders(), Texts(), memories=memories), False
        index.stamps = {path: stamps.get(path, "") for path in watched}
        index.fill(known, name, terms_of)
    far_behind = len(changed) > UNSAVED_NOTES or len(index.ids) - size > _UNSAVED_CLAIMS
    long_memory = any(settled.get(path) and index.paths.count(path) > _LONG_MEMORY for path in memories)
    far_behind = far_behind or len(rulings) > _UNSAVED_RULINGS or long_memory
    sound = ws.catalog.cache.failures == failures and not (ws.left_unread or ws.catalog.unreadable)
    if (far_behind or not usable) and sound:
        index.mark = mark
        _save(ws, key, basis, index)
    return index


def _save(ws: Workspace, key: str, basis: str, index: ClaimIndex) -> None:
    (buckets, bucket_sizes), (held, held_sizes) = index.holders.saved(), index.terms.saved()
    value = [bucket_sizes, held_sizes, *list(index.fields().values())[2:]]
    ws.catalog.remember(key, basis, value, b"".join(buckets + held))


def _load(ws: Workspace, key: str, basis: str) -> ClaimIndex | None:
    if not (kept := ws.catalog.remembered_with_tail(key, basis)):
        return None
    (bucket_sizes, held_sizes, *rest), data = kept
    tail = data[-sum(bucket_sizes) - sum(held_sizes) :]
    return ClaimIndex(Holders(Texts(tail, bucket_sizes)), Texts(tail[sum(bucket_sizes) :], held_sizes), *rest)


def _catch_up(
    ws: Workspace, index: ClaimIndex, project: str | None, stamps: dict[str, str], changed: set[str], terms_of: TermsOf
) -> bool:
    """False if a note has left the project, or another project's note is involved. Then all is read again."""
    notes = read_notes(ws, {path: stamps[path] for path in changed})
    sessions = (note.path for note in notes if note.path not in index.memories)
    if len(notes) < len(changed) or not all(project and is_session_of(ws, path, project) for path in sessions):
        return False
    before = index.tied_to(changed, set())  # What they ruled on counts as much as what they rule on now.
    index.note_ties(notes)
    tied = index.tied_to(changed, before)
    holding = index.holding(tied)
    unheld = tied.difference(*holding.values())
    others = {*holding, *(path for each in unheld for path in ws.journal.notes_holding(each))} - changed
    ruling = ws.catalog.notes_ruling_on(ids_of([item for note in notes for item in note.items]))
    if not {*others, *map(layout.live_path, ruling)} <= index.topics.keys() | changed:
        return False
    # Here a claim has its true standing only if it is one of those that are taken.
    known = Knowledge(ws, [*notes, *read_notes(ws, {path: stamps[path] for path in others})], [], recorded=True)
    index.take(known, terms_of, changed, tied)
    return len(known.notes) == len(changed) + len(others)
