"""The words of a project's standing claims, indexed, so that a prompt loads only the few claims that it needs."""

from __future__ import annotations

from collections import Counter

from memvault.core.text import bm25
from memvault.core.text.terms import terms
from memvault.features.knowledge.knowledge import project_memo
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim, KnownNote
    from memvault.features.knowledge.knowledge import Knowledge

_UNSEEN = 50  # A few claims cannot show what is rare, so rarity is counted as if there were this many more.


class Wording(Record):
    """A claim is named by its place in the first five lists."""

    ids: list[str]
    paths: list[str]
    added: list[float]
    from_user: list[bool]
    terms: list[str]  # Of its text, reason, source and cues.
    holders: dict[str, str]  # A term -> the places of the claims that have it, once for each use.
    topics: dict[str, str]  # A session's path -> the terms of its topic.
    items: dict[str, str]  # A note's path -> the ids of all its items, fallen ones too.
    with_cues: int
    mean_length: float

    def gains(self, forms: Mapping[str, float]) -> tuple[dict[int, float], float]:
        """BM25 for one word: what each claim that holds a form of it gains, and the word's rarity."""
        counts: dict[int, float] = {}
        for form, worth in forms.items():
            for n, uses in Counter(map(int, self.holders.get(form, "").split())).items():
                counts[n] = counts.get(n, 0) + worth * uses
        rarity = bm25.rarity(len(counts), len(self.ids) + _UNSEEN)
        held, mean = self.terms, self.mean_length
        return {n: rarity * bm25.saturated(count, len(held[n]) / mean) for n, count in counts.items()}, rarity

    def uses(self, term: str) -> int:
        return self.holders[term].count(" ") + 1

    def notes_with(self, ids: set[str]) -> list[str]:
        return [path for path, held in self.items.items() if not ids.isdisjoint(held.split())]


def project_wording(ws: Workspace, project: str | None) -> Wording:
    return Wording(*project_memo(ws, project, "wording", _indexed))


def _indexed(known: Knowledge) -> list[object]:
    from memvault.features.brief.known_lines import standing_items

    claims = [claim for claim in standing_items(known) if claim.is_claim]
    cached = known.derive("wording", _terms_of_note)
    held = {
        id(item): text
        for path, (_, texts) in cached.items()
        for item, text in zip(known.notes[path].items, texts, strict=False)
    }
    texts = [held.get(id(claim)) or _terms_of(claim) for claim in claims]
    holders: dict[str, list[str]] = {}
    for place, text in zip(map(str, range(len(texts))), texts, strict=True):
        for term in text.split():
            holders.setdefault(term, []).append(place)
    wording = Wording(
        ids=[claim.id for claim in claims],
        paths=[claim.path for claim in claims],
        added=[claim.added or 0 for claim in claims],
        from_user=[claim.from_user for claim in claims],
        terms=texts,
        holders={term: " ".join(places) for term, places in holders.items()},
        topics={path: topic for path, (topic, _) in cached.items()},
        items={path: " ".join(item.id for item in note.items) for path, note in known.notes.items()},
        with_cues=sum(1 for claim in claims if claim.cues),
        mean_length=sum(map(len, texts)) / max(1, len(texts)),
    )
    return list(wording.fields().values())


def _terms_of(claim: Claim) -> str:
    return f" {' '.join(terms(claim.searched))} "


def _terms_of_note(note: KnownNote) -> tuple[str, list[str]]:
    return f" {' '.join(terms(note.topic))} ", [_terms_of(item) if item.is_claim else "" for item in note.items]
