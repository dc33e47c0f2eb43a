"""git's conflict markers: one file that holds two copies."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROSE, REV_PREFIX, split_lines
from memvault.core.markdown.note import parse_blocks


def split_sides(text: str, *, in_fences: bool = False) -> list[str]:
    """Both sides of a conflicted file, or the text alone if it has no conflict.

    Markers that stand only in code fences are a quotation, unless `in_fences` says that the fences are what matters.
    """
    if "<<<<<<< " not in text or (not in_fences and _only_quoted(text)):
        return [text]
    sides = _split(text)
    if sides is None:
        return [text]
    # A conflict that was committed unresolved can be inside another.
    return [side for outer in sides for side in split_sides(outer, in_fences=in_fences)]


def _split(text: str) -> tuple[str, str] | None:
    """The text as each side had it, or None if the markers do not pair up."""
    ours: list[str] = []
    theirs: list[str] = []
    into, depth, conflicts = [ours, theirs], 0, 0
    for line in split_lines(text):
        opens, closes = line.startswith("<<<<<<< "), line.startswith(">>>>>>> ") and depth > 0
        depth += opens - closes
        if opens and depth == 1:
            into = [ours]
        elif closes and depth == 0:
            into, conflicts = [ours, theirs], conflicts + 1
        elif depth == 1 and line.startswith("|||||||"):
            into = []  # The common ancestor, which neither side needs.
        elif depth == 1 and line.rstrip() == "=======":
            into = [theirs]
        else:
            for side in into:
                side.append(line)
    return ("".join(ours), "".join(theirs)) if conflicts and not depth else None


def _only_quoted(text: str) -> bool:
    """Whether every marker is inside a code fence, as in a note about git."""
    if text.count(f"\n{REV_PREFIX}") > 1:
        return False
    holders = [block for block in parse_blocks(text) if "<<<<<<< " in block.raw]
    return all(block.kind in (PROSE, ITEM) and not block.raw.startswith("<<<<<<< ") for block in holders)
