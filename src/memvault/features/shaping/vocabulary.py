"""The kinds of signal, the same with a vault and without."""

from __future__ import annotations

TYPES = ("mode", "shape", "gate", "decision", "discard", "tension", "source", "artifact")
TAIL_LIMIT = 5


def count_types(types: list[str]) -> dict[str, int]:
    return {name: types.count(name) for name in dict.fromkeys(types)}
