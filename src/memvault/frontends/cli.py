"""The `memvault` command: finds the command that was asked for and hands over to it."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    from memvault.frontends.running import run_program

    return run_program(words)
