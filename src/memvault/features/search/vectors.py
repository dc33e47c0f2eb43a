"""The embeddings of each note's passages, cached outside the vault and compared with a question's."""

from __future__ import annotations

import json
import os
from contextlib import closing
from sqlite3 import Connection
from typing import TYPE_CHECKING

import numpy as np

from memvault.core.store.cache import Cache
from memvault.core.text.digests import digest
from memvault.core.text.tokens import count_tokens
from memvault.features.search.documents import Document
from memvault.features.search.lexical import NEIGHBOUR

if TYPE_CHECKING:
    from memvault.core.store.kinds import Kind
    from memvault.core.store.workspace import Workspace
    from memvault.features.search.bert import Array
    from memvault.features.search.encoder import Encoder
    from memvault.features.search.filters import Scope

# `chunks` is a JSON list of each row's first passage and the digest of its text.
_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (path TEXT PRIMARY KEY, signature TEXT, chunks TEXT, matrix BLOB)"
_VERSION = 3  # Raise it when passages are numbered or cut up in another way.
_SHORT, _LONG = 16, 110  # Tokens. Shorter prose is joined to what follows; longer is cut up.
_SHARES = np.array([3.0, 2.0, 1.0])  # Of a note's best passages, in its similarity.
_MAX_CHUNKS = 2000
_MAX_REUSED = 50_000


class Vectors:
    def __init__(self, ws: Workspace, encoder: Encoder, model: str) -> None:
        self._ws = ws
        self._encoder = encoder
        self._cache = Cache(os.path.join(ws.cache_folder, f"vectors-{model}.sqlite"), _SCHEMA, _VERSION)

    def likeness(self, index: Connection, question: str, scope: Scope) -> dict[int, tuple[float, int]]:
        """For each note in scope, its similarity to the question and the passage that is most alike."""
        rows = index.execute(f"SELECT path, id, kind, signature FROM notes WHERE {scope.where}", scope.values)
        notes = {path: rest for path, *rest in rows}
        present = dict(index.execute("SELECT path, signature FROM notes"))
        asked = self._encoder.encode([question], role="query")[0]

        def work(db: Connection) -> dict[int, tuple[float, int]]:
            self._refresh(db, {path: kind for path, (_, kind, _) in notes.items()}, present)
            found = {}
            for path, chunks, matrix in db.execute("SELECT path, chunks, matrix FROM vectors"):
                if path in notes and matrix:
                    similarity, best = _similarity(np.frombuffer(matrix, np.float16).reshape(-1, len(asked)), asked)
                    found[notes[path][0]] = (similarity, json.loads(chunks)[best][0])
            return found

        with closing(self._cache):
            return self._cache.use(work)

    def _refresh(self, db: Connection, kinds: dict[str, Kind], present: dict[str, str]) -> None:
        """Embed the new passages of changed notes. An edit or a move keeps the vectors of the others."""
        known = dict(db.execute("SELECT path, signature FROM vectors"))
        outdated = [path for path, seen in known.items() if not seen or present.get(path) != seen]
        reusable: dict[str, bytes] = {}
        for path in outdated:
            for chunks, matrix in db.execute("SELECT chunks, matrix FROM vectors WHERE path = ?", (path,)):
                if len(reusable) < _MAX_REUSED and (keys := [key for _, key in json.loads(chunks)]):
                    size = len(matrix) // len(keys)
                    reusable.update((key, matrix[n * size : (n + 1) * size]) for n, key in enumerate(keys))
        db.executemany("DELETE FROM vectors WHERE path = ?", [(path,) for path in outdated if path not in present])
        db.commit()
        stale = [path for path in kinds if not present[path] or known.get(path) != present[path]]
        for done, path in enumerate(stale, 1):
            text = self._ws.text_if_readable(path) or ""
            chunks = [(first, digest(words, 16), words) for first, words in _chunks(Document(path, kinds[path], text))]
            new = {key: words for _, key, words in chunks if key not in reusable}
            made = dict(zip(new, self._encoder.encode(list(new.values())).astype(np.float16), strict=True))
            matrix = b"".join(reusable.get(key) or made[key].tobytes() for _, key, _ in chunks)
            listed = json.dumps([chunk[:2] for chunk in chunks])
            db.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)", (path, present[path], listed, matrix))
            db.commit()  # Work that is interrupted is kept.
            self._ws.progress("Embedding notes", done, len(stale))


def _similarity(matrix: Array, asked: Array) -> tuple[float, int]:
    """How alike a note is to the question, and its row that is most so. A row is read with its neighbours."""
    rows = matrix.astype(np.float32)
    windows = rows.copy()
    windows[1:] += NEIGHBOUR * rows[:-1]
    windows[:-1] += NEIGHBOUR * rows[1:]
    best = np.sort(windows @ asked / np.linalg.norm(windows, axis=1))[::-1][: len(_SHARES)]
    return float(np.average(best, weights=_SHARES[: len(best)])), int((rows @ asked).argmax())


def _chunks(document: Document) -> list[tuple[int, str]]:
    """Texts of a size that the model reads well, each with its first passage. An item always stands alone."""
    chunks: list[tuple[int, str]] = []
    joinable = False
    for number, passage in enumerate(document.passages[: _MAX_CHUNKS * 4]):
        first, text = number, passage.searched.strip()
        if joinable and not passage.item:
            earlier, start = chunks.pop()
            first, text = (earlier if len(start) > len(text) else number), f"{start} {text}"
        tokens = count_tokens(text)
        size = len(text) // (tokens // _LONG + 1) + 1
        chunks += [(first, text[at : at + size]) for at in range(0, len(text), size)]
        joinable = 0 < tokens < _SHORT and not passage.item
    return chunks[:_MAX_CHUNKS]
