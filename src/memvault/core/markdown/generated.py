"""A line that memvault generates in a note has a hash of its text for a block id, so an edit to it shows."""

from __future__ import annotations

import re

from memvault.core.markdown.items import BULLET, split_block_id
from memvault.core.text.digests import digest
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import one_line

AUTHOR = "memvault"
# How a mark starts: a line under a claim of a lasting memory, which tells a reader its standing.
ENDED, DISPUTED = MARKS = ("- **No longer holds:**", "- **Disputed:**")
_WRAPPED_MARK = pattern(
    rf"\n\s*[-*+]\s+(\*\*(?:No\s+longer\s+holds|Disputed):\*\*[^*]{{0,1000}}?\^{AUTHOR}-[0-9a-f]{{6}})(?!.)"
)


def signed(line: str) -> str:
    return f"{line} ^{AUTHOR}-{digest(one_line(BULLET.sub('', line, count=1)), 6)}"


def is_signed(line: str) -> bool:
    """Whether the line is generated, and nobody has touched it."""
    text, block_id = split_block_id(line)
    return block_id == split_block_id(signed(text))[1]


def is_mark(text: str) -> bool:
    """A mark says nothing of its own, so it is never shown, searched or compared as an item."""
    return f"^{AUTHOR}-" in text and text.lstrip().startswith(MARKS) and is_signed(text.rstrip())


def without_wrapped_marks(lines: str) -> str:
    """Once a formatter has wrapped a mark, and perhaps escaped its links, it is part of its claim's block."""

    def unless_edited(found: re.Match[str]) -> str:
        return "" if is_signed("- " + one_line(found[1]).replace("\\", "")) else found[0]

    return _WRAPPED_MARK.sub(unless_edited, lines)
