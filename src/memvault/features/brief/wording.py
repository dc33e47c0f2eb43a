"""The words of a project's standing claims, as a prompt is matched against them."""

from __future__ import annotations

from memvault.core.text import bm25
from memvault.core.text.stopwords import lays_down_a_rule
from memvault.core.text.terms import terms
from memvault.features.knowledge.claim_index import project_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim

_UNSEEN = 50  # A few claims cannot show what is rare, so rarity is counted as if there were this many more.
_RULE_MARK = "!"  # Kept among the terms of a claim that lays down a rule. No word has this term.


class Wording:
    def __init__(self, ws: Workspace, project: str | None) -> None:
        self.index = project_index(ws, project, "marked wording", _terms_of)
        # A claim says one thing, and a longer one adds its reason or its remedy. Only a far longer one is diluted.
        self._long = 2 * sum(self.index.lengths) / max(1, len(self.index.lengths))

    def rules(self) -> set[int]:
        return set(self.index.holders.places(_RULE_MARK))

    def may_be_english(self) -> bool:
        """Even terse English has one of these words in every few claims. The first twenty cannot tell."""
        uses = sum(map(self.index.holders.count, ("the", "and", "with", "not")))
        return uses >= (len(self.index.ids) - 20) / 5

    def gains(self, forms: Mapping[str, float]) -> tuple[dict[int, float], float]:
        """BM25 for one word: what each claim that holds a form of it gains, and the word's rarity."""
        counts: dict[int, float] = {}
        for form, worth in forms.items():
            for n in self.index.holders.places(form):
                counts[n] = counts.get(n, 0) + worth
        lengths, long = self.index.lengths, self._long
        rarity = bm25.rarity(len(counts), len(lengths) + _UNSEEN)
        gains = {n: rarity * bm25.saturated(count, max(1, lengths[n] / long)) for n, count in counts.items()}
        return gains, rarity


def _terms_of(claim: Claim, _topic: str) -> str:
    """Of its text, reason, source and cues."""
    if not claim.is_claim:
        return ""
    mark = [_RULE_MARK] if lays_down_a_rule(claim.text) else []
    return f" {' '.join(terms(claim.searched) + mark)} "
