"""How alike in meaning a question is to each of some short texts."""

from __future__ import annotations

import os
import time
from sqlite3 import Connection

from memvault.core.store import files
from memvault.core.store.cache import Cache
from memvault.core.store.workspace import Workspace
from memvault.core.text.digests import digest
from memvault.features.search.models import find_weights

_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (digest TEXT PRIMARY KEY, vector BLOB)"
_BATCH = 16


def likeness(ws: Workspace, question: str, texts: list[str], until: float) -> list[float | None]:
    """None for a text that there was no time to embed before `until`. The vectors are kept for the next call."""
    folder, weights = find_weights(ws)
    import numpy as np

    from memvault.features.search.encoder import load_encoder

    encoder = load_encoder(folder, weights)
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

    model = digest(f"{weights} {files.signature(os.stat(weights))}", 12)
    cache = Cache(os.path.join(ws.cache_folder, f"text-vectors-{model}.sqlite"), _SCHEMA, 1)
    try:
        held = cache.use(work)
    finally:
        cache.close()
    return [float(np.frombuffer(held[key], np.float16) @ asked) if key in held else None for key in keys]
