"""Items that read as more than their block, or as less.

Where a block ends belongs to the format, since keys depend on it. But Markdown lets a wrapped item go on without
indentation, and the marks are at its end. So such lines stay blocks of prose for a merge, and are read with the item.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import BLANK, CONTINUATION, ITEM, PROSE, Block
from memvault.core.markdown.displaced import find_block_id, holds_mark, is_mention, line_endings
from memvault.core.markdown.fences import FENCES
from memvault.core.markdown.items import Item, parse_item, split_own, stands_alone
from memvault.core.text.patterns import pattern

# A bullet with an ideographic or other rare space after it.
_ODD_BULLET = pattern(r"([ \t]*(?:[-*+•]|\d{1,9}[.)]))(?:[^\S\r\n]|[\u200b\u2060\ufeff])+")
_RULE = pattern(r"[-*_= ]{3,}")


class LooseItem(Block):
    __slots__ = ("cites", "lines")
    lines: str
    cites: bool

    @property
    def reads_as(self) -> str:
        return ITEM

    @property
    def item_text(self) -> str:
        return self.lines

    @property
    def item(self) -> Item:
        if self._item is None:
            self._item = parse_item(self.lines, self.section, self.line, self.nested, cites=self.cites)
        return self._item

    @property
    def parts(self) -> tuple[str, str, str]:
        return split_own(self.lines, cites=self.cites)


class Continuation(Block):
    __slots__ = ()

    @property
    def reads_as(self) -> str:
        return CONTINUATION


def read_loosely(blocks: list[Block], suspects: list[int], note: str) -> None:
    """Replace those of the suspected blocks that are loose items, and the blocks that continue them."""
    endings = line_endings(note)
    for at in dict.fromkeys(suspects):
        block = blocks[at]
        if block.reads_as == CONTINUATION or (head := _head(block)) is None:
            continue
        tail = _tail(blocks, at, head)
        indent = head[: len(head) - len(head.lstrip(" \t"))] + "  "
        rest = [line for n in tail for line in blocks[n].text.split("\n")]
        lines = "\n".join([head, *(line.strip() and indent + line.lstrip() for line in rest)])
        found = find_block_id(lines, len(lines)) if "^" in lines else None
        if block.kind != ITEM and not (found or stands_alone(head.split(None, 1)[-1])):
            continue  # With no mark it stays the prose that Markdown takes it for.
        among_words = bool(found and lines[found.end() :].partition("\n")[0].strip())
        cites = bool(found and among_words and is_mention(lines, found, endings))
        if tail or cites or block.kind != ITEM:
            loose = blocks[at] = LooseItem(block.kind, block.raw, block.place, block.line, block.nested)
            loose.lines, loose.cites = lines, cites
            for n in tail:
                blocks[n] = Continuation(blocks[n].kind, blocks[n].raw, block.place, blocks[n].line)


def _head(block: Block) -> str | None:
    """The block's text with a plain bullet, if it has a bullet."""
    if block.kind == ITEM:
        return block.text
    bullet = _ODD_BULLET.match(block.text) if block.kind == PROSE else None
    return f"{bullet[1]} {block.text[bullet.end() :]}" if bullet else None


def _tail(blocks: list[Block], at: int, head: str) -> range:
    """The blocks after an item that are more of its lines. Once it has its id, only indented lines are."""
    start = at + 1
    if split_own(head)[1]:
        return range(start, start if blocks[at].kind == ITEM else _indented_end(blocks, start))
    adjacent = _paragraph_end(blocks, start)
    # A merge, or a person, may put a blank line inside it.
    spaced = adjacent < len(blocks) and blocks[adjacent].kind == BLANK
    for n in range(start, _paragraph_end(blocks, adjacent + 1) if spaced else adjacent):
        line = f" {blocks[n].text}"
        found = find_block_id(line, len(line)) if "^" in line else None
        if found and (n < adjacent or "-" in found[1]):
            return range(start, _indented_end(blocks, n + 1))
    # With no id to end it, a plain bullet or an open todo above plain prose may well be two things.
    content = head.split(None, 1)[-1].removeprefix("[ ] ")
    marked = stands_alone(content) or holds_mark(" ".join([head, *(block.text for block in blocks[start:adjacent])]))
    return range(start, adjacent if marked else start)


def _paragraph_end(blocks: list[Block], start: int) -> int:
    return next((n for n in range(start, len(blocks)) if not _goes_on(blocks[n])), len(blocks))


def _indented_end(blocks: list[Block], start: int) -> int:
    ends = (n for n in range(start, len(blocks)) if not (_goes_on(blocks[n]) and blocks[n].raw[0] in " \t"))
    return next(ends, len(blocks))


def _goes_on(block: Block) -> bool:
    """Whether Markdown takes the line for more of the paragraph above it."""
    line = block.text.lstrip()
    starts_a_block = line.startswith((*FENCES, ">", "|", "<!--")) or _RULE.fullmatch(line)
    return block.kind == PROSE and not starts_a_block and _head(block) is None
