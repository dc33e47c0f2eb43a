"""A BERT encoder in numpy, for a model that is published as safetensors and not as ONNX."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_TYPES = {"F32": np.float32, "F16": np.float16}


def read_safetensors(path: str) -> dict[str, Array]:
    """The file's float tensors, mapped and not read: most of a vocabulary's rows are never needed."""
    data = np.asarray(np.memmap(path, np.uint8, "r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    tensors = {}
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if entry.get("dtype") in _TYPES:
            first, last = entry["data_offsets"]
            tensor = data[start + first : start + last].view(_TYPES[entry["dtype"]]).reshape(entry["shape"])
            tensors[name.removeprefix("bert.")] = tensor
    return tensors


class Bert:
    def __init__(self, path: str, config: dict[str, Any]) -> None:
        if config.get("model_type") != "bert" or config.get("hidden_act", "gelu") != "gelu":
            raise ValueError("only a BERT model can be run from safetensors; others need an ONNX file")
        self._tensors = read_safetensors(path)
        self._layers: int = config["num_hidden_layers"]
        self._heads: int = config["num_attention_heads"]
        self._epsilon: float = config.get("layer_norm_eps", 1e-12)

    def __call__(self, ids: Array, mask: Array) -> Array:
        """The last hidden states of a padded batch."""
        batch, length = ids.shape
        words, places, types = (
            self._tensors[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        )
        states = (words[ids].astype(np.float32) + places[:length] + types[0]).reshape(batch * length, -1)
        states = self._normalize("embeddings", states)
        padding = ((mask - 1) * 1e9).astype(np.float32)[:, None, None, :]
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            attended = self._dense(f"{layer}.attention.output.dense", self._attend(layer, states, padding))
            states = self._normalize(f"{layer}.attention.output", states + attended)
            wide = _gelu(self._dense(f"{layer}.intermediate.dense", states))
            states = self._normalize(f"{layer}.output", states + self._dense(f"{layer}.output.dense", wide))
        return states.reshape(batch, length, -1)

    def _attend(self, layer: str, states: Array, padding: Array) -> Array:
        shape = (padding.shape[0], padding.shape[-1], self._heads, -1)
        query, key, value = (
            self._dense(f"{layer}.attention.self.{name}", states).reshape(shape).transpose(0, 2, 1, 3)
            for name in ("query", "key", "value")
        )
        scores = (query * query.shape[-1] ** -0.5) @ key.transpose(0, 1, 3, 2) + padding
        scores -= scores.max(-1, keepdims=True)
        np.exp(scores, out=scores)
        mixed: Array = (scores @ value) / scores.sum(-1, keepdims=True)
        return mixed.transpose(0, 2, 1, 3).reshape(states.shape)

    def _dense(self, name: str, states: Array) -> Array:
        result: Array = states @ self._tensors[f"{name}.weight"].T
        result += self._tensors[f"{name}.bias"]
        return result

    def _normalize(self, name: str, states: Array) -> Array:
        states -= states.mean(-1, keepdims=True)
        states /= np.sqrt((states * states).mean(-1, keepdims=True) + self._epsilon)
        states *= self._tensors[f"{name}.LayerNorm.weight"]
        states += self._tensors[f"{name}.LayerNorm.bias"]
        return states


def _gelu(x: Array) -> Array:
    """The usual tanh form, as numpy has no erf. In place, because this is the widest array."""
    y: Array = x * x
    y *= 0.044715 * 0.7978845608
    y += 0.7978845608
    y *= x
    np.tanh(y, out=y)
    y += 1
    y *= x
    y *= 0.5
    return y
