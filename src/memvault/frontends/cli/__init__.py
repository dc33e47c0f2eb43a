"""The `memvault` command: finds the command that was asked for and hands over to it."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn


def run() -> NoReturn:
    """The whole life of a process."""
    code = main()
    from memvault.frontends.cli.startup import end_process

    end_process(code)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        from memvault.frontends.cli.startup import prepare_process

        prepare_process()
    words = list(sys.argv[1:] if argv is None else argv)
    if _is_hook_call(words):
        # A host reads exit code 2 as "block", so a hook stays clear of argparse and of the usual error handling.
        from memvault.frontends.hooks.dispatch import run_hook

        return run_hook(words)
    from memvault.frontends.cli.dispatch import run_program

    return run_program(words)


def _is_hook_call(words: list[str]) -> bool:
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in ("--vault", "--agent", "--person", "--authorized", "--host") else 1
    return words[at : at + 1] == ["hook"] and "--help" not in words and "-h" not in words
