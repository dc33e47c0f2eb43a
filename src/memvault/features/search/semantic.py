"""Ranking by meaning: of the vault's notes, or of a few short texts. This module loads without the extra."""

from __future__ import annotations

import os
import time
from contextlib import closing
from sqlite3 import Connection

from memvault.core.store import files
from memvault.core.store.cache import Cache
from memvault.core.store.workspace import Workspace
from memvault.core.text.digests import digest
from memvault.features.search.models import find_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.features.search.encoder import Encoder
    from memvault.features.search.vectors import Vectors

_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (digest TEXT PRIMARY KEY, vector BLOB)"
_BATCH = 16


def open_model(ws: Workspace) -> tuple[Encoder, str]:
    """The encoder, and a name for its caches. Raises an error that says how to get the extra or the model."""
    folder, weights = find_weights(ws)
    from memvault.features.search.encoder import load_encoder

    return load_encoder(folder, weights), digest(f"{weights} {files.signature(os.stat(weights))}", 12)


def open_vectors(ws: Workspace) -> Vectors:
    """The embeddings of the vault's notes."""
    encoder, model = open_model(ws)
    from memvault.features.search.vectors import Vectors

    return Vectors(ws, encoder, model)


def likeness(ws: Workspace, question: str, texts: list[str], until: float) -> list[float | None]:
    """How alike the question is to each text. The vectors are kept for the next call.

    None for a text that there was no time to embed before `until`.
    """
    encoder, model = open_model(ws)
    import numpy as np

    asked = encoder.encode([question], role="query")[0]
    keys = [digest(text, 16) for text in texts]

    def work(db: Connection) -> dict[str, bytes]:
        sql = "SELECT digest, vector FROM vectors WHERE digest = ?"
        held = dict(row for key in keys for row in db.execute(sql, (key,)))
        missing = [(key, text) for key, text in zip(keys, texts, strict=True) if key not in held]
        while missing and time.time() < until:
            batch, missing = dict(missing[:_BATCH]), missing[_BATCH:]
            vectors = encoder.encode(list(batch.values())).astype(np.float16)
            made = {key: vector.tobytes() for key, vector in zip(batch, vectors, strict=True)}
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", made.items())
            db.commit()
            held |= made
        return held

    with closing(Cache(os.path.join(ws.cache_folder, f"text-vectors-{model}.sqlite"), _SCHEMA, 1)) as cache:
        held = cache.use(work)
    return [float(np.frombuffer(held[key], np.float16) @ asked) if key in held else None for key in keys]
