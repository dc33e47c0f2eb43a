"""A line that memvault generates in a note has a hash of its text for a block id, so an edit to it shows."""

from __future__ import annotations

from memvault.core.markdown.items import BULLET, split_block_id
from memvault.core.text.digests import digest
from memvault.core.text.tokens import one_line

AUTHOR = "memvault"
# How a mark starts: a line under a claim of a lasting memory, which tells a reader its standing.
ENDED, DISPUTED = MARKS = ("- **No longer holds:**", "- **Disputed:**")


def signed(line: str) -> str:
    return f"{line} ^{AUTHOR}-{digest(one_line(BULLET.sub('', line, count=1)), 6)}"


def is_signed(line: str) -> bool:
    """Whether the line is generated, and nobody has touched it."""
    text, block_id = split_block_id(line)
    return block_id == split_block_id(signed(text))[1]


def is_mark(text: str) -> bool:
    """A mark says nothing of its own, so it is never shown, searched or compared as an item."""
    return f"^{AUTHOR}-" in text and text.lstrip().startswith(MARKS) and is_signed(text.rstrip())
