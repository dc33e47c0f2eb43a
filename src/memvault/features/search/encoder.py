"""Texts to unit vectors, with a local model."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from memvault.errors import MemvaultError
from memvault.features.search.bert import Array, Bert
from memvault.features.search.models import CONFIG, POOLING, TOKENIZER

MAX_TOKENS = 128
_BATCH = 8


class Encoder:
    def __init__(self, folder: str, weights: str) -> None:
        config = _read_json(os.path.join(folder, CONFIG))
        self._tokenize = _tokenizer(os.path.join(folder, TOKENIZER))
        self._run = _onnx(weights) if weights.endswith(".onnx") else Bert(weights, config)
        self._first_token = _read_json(os.path.join(folder, POOLING)).get("pooling_mode_cls_token")
        self._e5 = "e5-" in folder.lower().rpartition("models--")[2]  # E5 models are trained with prefixes.

    def encode(self, texts: Sequence[str], *, role: str = "passage") -> Array:
        """One row for each text. `role` is passage or query."""
        rows = []
        for text in texts:
            ids = self._tokenize((f"{role}: " if self._e5 else "") + text[: MAX_TOKENS * 10])
            rows.append(ids if len(ids) <= MAX_TOKENS else ids[: MAX_TOKENS - 1] + ids[-1:])
        order = sorted(range(len(rows)), key=lambda n: len(rows[n]))  # Like lengths waste less padding.
        batches = [self._pooled([rows[n] for n in order[at : at + _BATCH]]) for at in range(0, len(order), _BATCH)]
        return np.concatenate(batches)[np.argsort(order)] if batches else np.zeros((0, 0), np.float32)

    def _pooled(self, rows: list[list[int]]) -> Array:
        ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
        mask = np.zeros_like(ids)
        for n, row in enumerate(rows):
            ids[n, : len(row)], mask[n, : len(row)] = row, 1
        states = self._run(ids, mask)
        if states.ndim == 3:
            states = states[:, 0] if self._first_token else (states * mask[:, :, None].astype(np.float32)).sum(1)
        unit: Array = states / np.maximum(np.linalg.norm(states, axis=1, keepdims=True), 1e-9)
        return unit


@lru_cache(maxsize=1)  # A server loads its model once.
def load_encoder(folder: str, weights: str) -> Encoder:
    try:
        encoder = Encoder(folder, weights)
        encoder.encode(["ready"])
    except Exception as error:  # tokenizers and onnxruntime raise plain Exceptions.
        hint = "Delete that folder and fetch the model again, or set semantic_model in SETTINGS.md to another."
        raise MemvaultError("bad_model", f"The model in {folder} cannot be run: {error}.", hint) from None
    return encoder


def _read_json(path: str) -> dict[str, Any]:
    if not os.path.isfile(path):
        return {}
    with open(path, "rb") as file:
        return dict(json.load(file))


def _tokenizer(path: str) -> Callable[[str], list[int]]:
    tokenizer: Any = Tokenizer.from_file(path)
    if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later.
        tokenizer.padding = None
        tokenizer = tokenizer.compile()
    else:
        tokenizer.no_padding()
    return lambda text: list(tokenizer.encode(text).ids)


def _onnx(path: str) -> Callable[[Array, Array], Array]:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    wanted = [each.name for each in session.get_inputs()]

    def run(ids: Array, mask: Array) -> Array:
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        return np.asarray(session.run(None, {name: inputs[name] for name in wanted})[0])

    return run
