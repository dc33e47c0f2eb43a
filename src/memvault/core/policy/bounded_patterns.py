"""Running a user's regular expression so that it cannot hang.

`re` cannot be interrupted from another thread, and signals reach only the main one. So a pattern
runs here only when its worst case on the text at hand is provably small. Otherwise it runs in a
child process, which ends itself when time is up, even if this process has died.
"""

from __future__ import annotations

import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen
    from typing import Any

SECONDS = 2.0
_MAX_STEPS = 5e7

_CHILD = """
import faulthandler, json, re, sys
pattern = re.compile(json.loads(sys.stdin.readline()))
for request in sys.stdin:
    seconds, lines = json.loads(request)
    faulthandler.dump_traceback_later(seconds, exit=True)
    spans = [[match.span() for match in pattern.finditer(line)] for line in lines]
    faulthandler.cancel_dump_traceback_later()
    print(json.dumps(spans), flush=True)
"""


class BoundedPattern:
    """A pattern that is matched against one line at a time."""

    _child: Popen[str] | None = None

    def __init__(self, source: str) -> None:
        self._pattern = re.compile(source)
        parser = getattr(re, "_parser", None)  # Private to `re`. Without it, every match goes to the child.
        self._tree = parser.parse(source) if parser else [("unknown", None)]

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where it matches. Raises OSError, with a phrase that says why, if that cannot be found out in time."""
        lines = text.split("\n")
        longest = max(map(len, lines)) + 1
        steps = _paths(self._tree, longest) * len(self._pattern.pattern) * len(text)
        if steps <= _MAX_STEPS:
            by_line = [[match.span() for match in self._pattern.finditer(line)] for line in lines]
        else:
            by_line = self._ask_child(lines, SECONDS + len(text) / 1e6)
        found, offset = [], 0
        for line, spans in zip(lines, by_line, strict=True):
            found += [(offset + start, offset + end) for start, end in spans if end > start]
            offset += len(line) + 1
        return found

    def _ask_child(self, lines: list[str], seconds: float) -> list[list[tuple[int, int]]]:
        import json
        from subprocess import DEVNULL, PIPE, Popen

        request = json.dumps([seconds, lines]) + "\n"
        try:
            if self._child is None:
                command = [sys.executable, "-I", "-S", "-c", _CHILD]
                self._child = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, encoding="ascii")
                request = json.dumps(self._pattern.pattern) + "\n" + request
            assert self._child.stdin and self._child.stdout
            self._child.stdin.write(request)
            self._child.stdin.flush()
            reply = self._child.stdout.readline()
        except OSError as error:
            raise OSError(f"could not be run ({error.strerror})") from None
        if not reply:
            raise TimeoutError(f"ran for over {seconds:.0f} seconds and was stopped")
        spans: list[list[tuple[int, int]]] = json.loads(reply)
        return spans

    def __del__(self) -> None:
        if self._child:
            with self._child:
                self._child.kill()


def _paths(tree: Any, length: int) -> float:
    """An upper bound on the ways to match from one position of a line. Infinite for what is not understood."""
    total = 1.0
    for operator, argument in tree:
        name = str(operator)
        if name in ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT"):
            least, most, inner = argument
            most = min(most, max(least, length))
            ways = _paths(inner, length)
            # A repeat of one character costs a step for each try. A longer one may fail late in each.
            plain = len(inner) == 1 and str(inner[0][0]) in ("LITERAL", "NOT_LITERAL", "ANY", "IN")
            if not plain and (most > 30 or ways > _MAX_STEPS):
                return float("inf")
            total *= max(1, most - least + 1, least / 4) if plain else (most + 1) * ways**most
        elif name == "BRANCH":
            total *= sum(_paths(branch, length) for branch in argument[1])
        elif name in ("SUBPATTERN", "ASSERT", "ASSERT_NOT"):
            total *= _paths(argument[-1], length)
        elif name not in ("LITERAL", "NOT_LITERAL", "ANY", "IN", "AT"):
            return float("inf")
    return total
