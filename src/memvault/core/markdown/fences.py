"""Code fences and spans, as CommonMark reads them. Each function takes a line without its indentation."""

from __future__ import annotations

from memvault.core.text.patterns import pattern

FENCES = ("```", "~~~")
CODE_SPAN = pattern(r"(?<!`)(`++)(?:[^`\n]++|(?!\1(?!`))`++)++\1")


def fence_opened_by(line: str) -> str:
    """The run of backticks or tildes with which the line opens a fence, or nothing."""
    if not line.startswith(FENCES):
        return ""
    info = line.lstrip(line[0])
    return "" if line[0] == "`" and "`" in info else line[: len(line) - len(info)]  # ```this``` is a code span.


def closes_fence(line: str, fence: str) -> bool:
    return line.startswith(fence) and not line.rstrip().strip(fence[0])


def fence_after(line: str, fence: str) -> str:
    """The fence that is open after this line, given the one that was open before it."""
    if fence:
        return "" if closes_fence(line, fence) else fence
    return fence_opened_by(line)
