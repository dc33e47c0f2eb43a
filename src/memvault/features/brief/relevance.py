"""Which of a project's claims bear on a prompt, by their words."""

from __future__ import annotations

from math import log

from memvault.core.text import bm25
from memvault.core.text.query_terms import query_terms
from memvault.core.text.terms import terms
from memvault.core.text.vocabulary import Vocabulary
from memvault.features.brief.known_lines import standing_items

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.features.knowledge.claims import Claim, KnownNote
    from memvault.features.knowledge.knowledge import Knowledge


def _terms_of(claim: Claim) -> str:
    return f" {' '.join(terms(f'{claim.text} {claim.why or str()} {claim.source or str()} {claim.cues or str()}'))} "


def _note_terms(note: KnownNote) -> list[str]:
    return [_terms_of(item) for item in note.items]


def bearing_on(known: Knowledge, prompt: str) -> list[Claim]:
    cached = known.derive("claim-terms", _note_terms)
    held = {id(i): t for path, note in known.notes.items() for i, t in zip(note.items, cached[path], strict=True)}
    claims = [claim for claim in standing_items(known) if claim.is_claim]
    if not claims:
        return []
    texts = [held.get(id(claim)) or _terms_of(claim) for claim in claims]
    mean = sum(map(len, texts)) / len(texts)
    scores: dict[int, float] = {}
    for asked in query_terms(prompt, Vocabulary(set("".join(texts).split()))):
        counts: dict[int, float] = {}
        for form, worth in asked.forms.items():
            for n in (n for n, text in enumerate(texts) if f" {form} " in text):
                counts[n] = counts.get(n, 0) + worth
        rarity = bm25.rarity(len(counts), len(texts))
        for n, count in counts.items():
            scores[n] = scores.get(n, 0) + asked.weight * rarity * bm25.saturated(count, len(texts[n]) / mean)
    least = max(0.4 * max(scores.values(), default=0), 0.7 * log(len(texts)))
    return [claims[n] for n in sorted(scores, key=lambda n: -scores[n]) if scores[n] >= least]
