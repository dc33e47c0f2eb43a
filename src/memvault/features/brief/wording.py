"""The words of a project's standing claims, as a prompt is matched against them."""

from __future__ import annotations

from memvault.core.text import bm25
from memvault.core.text.terms import terms
from memvault.features.knowledge.claim_index import project_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim

_UNSEEN = 50  # A few claims cannot show what is rare, so rarity is counted as if there were this many more.


class Wording:
    def __init__(self, ws: Workspace, project: str | None) -> None:
        self.index = project_index(ws, project, "wording", _terms_of)
        self._mean_length = sum(map(len, self.index.terms)) / max(1, len(self.index.terms))

    def gains(self, forms: Mapping[str, float]) -> tuple[dict[int, float], float]:
        """BM25 for one word: what each claim that holds a form of it gains, and the word's rarity."""
        counts: dict[int, float] = {}
        for form, worth in forms.items():
            for n in self.index.holders.places(form):
                counts[n] = counts.get(n, 0) + worth
        held, mean = self.index.terms, self._mean_length
        rarity = bm25.rarity(len(counts), len(held) + _UNSEEN)
        return {n: rarity * bm25.saturated(count, len(held[n]) / mean) for n, count in counts.items()}, rarity


def _terms_of(claim: Claim, _topic: str) -> str:
    """Of its text, reason, source and cues."""
    return f" {' '.join(terms(claim.searched))} " if claim.is_claim else ""
