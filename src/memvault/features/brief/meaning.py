"""Recall by meaning, where the vault asks for it."""

from __future__ import annotations

from memvault.features.brief.relevance import prompt_ends
from memvault.features.search import meaning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim


def nearness(ws: Workspace, prompt: str, claims: list[Claim], seconds: float) -> list[float]:
    return meaning.nearness(ws, prompt_ends(prompt), claims, seconds)
