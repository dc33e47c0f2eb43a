"""The process that runs the embedding model for a hook, whose own Python has no packages."""

from __future__ import annotations

import json
import sys

from memvault.errors import MemvaultError
from memvault.features.search.semantic import likeness
from memvault.runner import run


def main() -> None:
    """Reads the vault's `root` and the other arguments of `likeness` as JSON, and prints the result."""
    asked = json.load(sys.stdin)
    try:
        print(json.dumps(run(asked.pop("root"), {}, lambda ws: likeness(ws, **asked))))
    except MemvaultError as error:
        raise SystemExit(error.message) from None
