"""Level 2's entry points. This module loads without the extra."""

from __future__ import annotations

from memvault.errors import MemvaultError
from memvault.features.search.models import find_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from memvault.core.store.workspace import Workspace
    from memvault.features.search.bert import Array
    from memvault.features.search.vectors import Vectors


def open_vectors(ws: Workspace) -> Vectors:
    """The vault's embeddings. Raises an error that says how to get the extra or the model."""
    folder, weights = find_weights(ws)
    from memvault.features.search.encoder import load_encoder
    from memvault.features.search.vectors import Vectors

    return Vectors(ws, load_encoder(folder, weights), weights)


def embed_if_ready(ws: Workspace, texts: Sequence[str]) -> Array | None:
    """A unit vector for the start of each text, or None without the extra or the model. Never downloads."""
    try:
        folder, weights = find_weights(ws)
        from memvault.features.search.encoder import load_encoder

        return load_encoder(folder, weights).encode(texts)
    except MemvaultError:
        return None
