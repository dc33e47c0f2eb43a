"""A note as a list of blocks. Rendering gives back the parsed text; an edit touches only its own lines."""

from __future__ import annotations

from itertools import takewhile

from memvault.core.markdown.blocks import (
    BLANK,
    CONTINUATION,
    FRONTMATTER,
    HEADING,
    ITEM,
    PROPERTY,
    PROSE,
    REV,
    RULE,
    Block,
    Parser,
    heading_parts,
    split_lines,
)
from memvault.core.markdown.frontmatter import KEY, Property, is_text, parse_property, render_property, trailing_comment
from memvault.core.markdown.items import Item, is_mark
from memvault.core.markdown.sections import section_heading, section_order


def parse_blocks(text: str) -> list[Block]:
    parser = Parser(split_lines(text))
    blocks = parser.parse()
    if parser.suspects:
        from memvault.core.markdown.loose_items import read_loosely

        read_loosely(blocks, parser.suspects, text)
    return blocks


def _content(item: Item) -> tuple[object, ...]:
    return tuple({**item.fields(), "line": 0, "nested": False}.values())


class Note:
    def __init__(self, text: str) -> None:
        self.blocks = parse_blocks(text)
        self._appended: tuple[Block | None, list[Block]] = None, []  # The last item added, and the blocks just after.
        first = next((block.raw for block in self.blocks if block.raw[-1] in "\r\n"), "\n")
        self.newline = "\r\n" if first.endswith("\r\n") else first[-1]

    def render(self) -> str:
        return "".join([block.raw for block in self.blocks])

    def of_kind(self, kind: str) -> list[Block]:
        return [block for block in self.blocks if block.kind == kind]

    def has_frontmatter(self) -> bool:
        """False too where what was taken for it is really text between two horizontal rules."""
        first = next((block for block in self.blocks if block.kind != BLANK), None)
        properties = [block.text for block in self.of_kind(PROPERTY)]
        return bool(self._body_start()) and not is_text(properties, at_top=bool(first and first.kind == RULE))

    def body(self) -> list[Block]:
        """The blocks of all but the frontmatter."""
        start = self._body_start()
        if not start or self.has_frontmatter():
            return [block for block in self.blocks if block.place != FRONTMATTER]
        opening = next(block for block in self.blocks if block.kind == RULE)
        # A rule of stars opens no frontmatter.
        reread = parse_blocks("".join("***\n" if block is opening else block.raw for block in self.blocks[:start]))
        reread = [Block(PROSE, opening.raw, b.place, b.line) if b.line == opening.line else b for b in reread]
        return reread + self.blocks[start:]

    def item_blocks(self) -> list[Block]:
        """The block that each item starts in."""
        return [block for block in self.blocks if block.reads_as == ITEM]

    def items(self) -> list[Item]:
        """Every item that has text, but the Change Log and the marks. Identical lines in a section count once."""
        found: dict[object, Item] = {}
        for block in self.body():
            if block.reads_as == ITEM and block.place != "changelog" and block.item.text and not is_mark(block.raw):
                item = block.item
                first = found.setdefault(item.id, item)
                if first is not item and _content(first) != _content(item):  # Seldom, and slow to compare.
                    found.setdefault(_content(item), item)
        return list(found.values())

    def rulings(self) -> list[Item]:
        """The corrections and the verdicts. What they amount to is for features/knowledge to say."""
        # Parsing an item is slow, and few have these fields.
        likely = (b for b in self.item_blocks() if "supersedes" in (lower := b.item_text.lower()) or "verdict" in lower)
        return [block.item for block in likely if block.item.ruled_ids]

    def blocks_with_id(self, item_id: str) -> list[Block]:
        by_hand = item_id.startswith("hand-")
        # A batch asks for each of its lines, so most blocks get only a glance. A loose item's id may be in a later one.
        likely = [b for b in self.blocks if item_id in b.raw or by_hand or type(b) is not Block]
        return [b for b in likely if b.reads_as == ITEM and b.item.id == item_id]

    def rewrite_items(self, texts: dict[Block, str]) -> None:
        """Give each item new lines, or none, in the place of all of its own."""
        if all(type(block) is Block for block in texts):
            for block, text in texts.items():
                if text:
                    self.replace(block, text)
                else:
                    self.remove(block)
            return
        # Indented again, a loose item may take in the blocks after it, so the note is read anew.
        raws, rewritten = [], False
        for block in self.blocks:
            rewritten = block in texts or (rewritten and block.reads_as == CONTINUATION)
            if not rewritten:
                raws.append(block.raw)
            elif texts.get(block):
                raws.append(self._block(ITEM, texts[block], block.place).raw)
        self.blocks = parse_blocks("".join(raws))

    def title(self) -> str | None:
        """The first heading, if it is a top-level one."""
        first = next((block for block in self.blocks if block.kind == HEADING), None)
        level, title = heading_parts(first.text) if first else (0, "")
        return title if level == 1 else None

    def properties(self) -> dict[str, Property]:
        """By lower-case name. Of two with one name the last wins, as in YAML readers."""
        parsed = (parse_property(block.text, block.line) for block in self.of_kind(PROPERTY))
        return {found.name: found for found in parsed if found}

    def get(self, name: str) -> str | None:
        block = self.property_block(name)
        found = parse_property(block.text) if block else None
        return found.text if found else None

    def property_block(self, name: str) -> Block | None:
        for block in reversed(self.of_kind(PROPERTY)):
            if name[:3] in block.raw[:8].lower() and (found := parse_property(block.text)) and found.name == name:
                return block
        return None

    def set_property(self, name: str, value: str | float | list[str], *, bare: bool = False) -> None:
        block = self.property_block(name)
        if block is None:
            self.append(FRONTMATTER, render_property(name, value, bare=bare), PROPERTY)
            return
        key = KEY.match(block.text.partition("\n")[0])
        assert key is not None
        old = block.text[key.end() :]
        comment = trailing_comment(old) if "#" in old and "\n" not in old else ""
        self.replace(block, render_property(key[1], value, bare=bare) + comment)

    def replace(self, block: Block, text: str) -> Block:
        new = self._block(block.kind, text, block.place)
        self.blocks[self.blocks.index(block)] = new
        return new

    def remove(self, block: Block) -> None:
        self.blocks.remove(block)

    def append(self, place: str, text: str, kind: str = ITEM) -> Block:
        """Add a block at the end of the first section of that place, which is made if it is missing."""
        # A batch adds many items to one section, and need not look for its end each time.
        last, before = self._appended
        anchor = last if last and last.place == place and before == self.blocks else self.last_of(place)
        new = self.insert_after(anchor, text, kind, place)
        self._appended = new if kind == ITEM else None, self.blocks.copy()
        return new

    def insert_after(self, anchor: Block, text: str, kind: str, place: str) -> Block:
        """Add a block after `anchor`. A newline at the start of `text` asks for a blank line before it."""
        if kind == ITEM and anchor.raw and type(anchor) is not Block:  # Not between the lines of one item.
            after = self.blocks[self.blocks.index(anchor) + 1 :]
            anchor = [anchor, *takewhile(lambda block: block.reads_as == CONTINUATION, after)][-1]
        spaced = text.startswith("\n") or (kind == PROSE and anchor.kind == ITEM)
        new = [self._block(BLANK, "", place)] if spaced and anchor.kind != BLANK else []
        new.append(self._block(kind, text.lstrip("\n"), place))
        self._insert(self.blocks.index(anchor) + 1 if anchor.raw else self._body_start(), new)
        return new[-1]

    def last_of(self, place: str) -> Block:
        """The block after which new content of that place goes."""
        if place == FRONTMATTER:
            return self._last_property()
        if not place:
            body = self.blocks[self._body_start() :]
            return self._last_content(body, Block(BLANK, "", ""))
        heading = self.heading(place) or self._add_heading(place)
        return self._last_content(self.blocks[self.blocks.index(heading) + 1 :], heading)

    def heading(self, place: str) -> Block | None:
        return next((b for b in self.blocks if b.kind == HEADING and b.place == place), None)

    def set_last_line(self, rev: str) -> None:
        """Put `rev` on the last line, in place of any other."""
        self.blocks = [block for block in self.blocks if block.kind != REV]
        gap = [self._block(BLANK, "", "")] if self.blocks and self.blocks[-1].kind != BLANK else []
        self._insert(len(self.blocks), [*gap, self._block(REV, rev, "")])

    def _block(self, kind: str, text: str, place: str) -> Block:
        return Block(kind, f"{text}\n".replace("\n", self.newline), place)

    def _insert(self, at: int, new: list[Block]) -> None:
        if at and self.blocks[at - 1].raw[-1] not in "\r\n":
            self.blocks[at - 1].raw += self.newline
        self.blocks[at:at] = new

    def _body_start(self) -> int:
        return max((n + 1 for n, block in enumerate(self.blocks) if block.place == FRONTMATTER), default=0)

    @staticmethod
    def _last_content(blocks: list[Block], last: Block) -> Block:
        for block in blocks:
            if block.kind == HEADING:
                break
            if block.kind not in (BLANK, REV):
                last = block
        return last

    def _last_property(self) -> Block:
        inside = [block for block in self.blocks if block.place == FRONTMATTER]
        if not inside:
            inside = [self._block(RULE, "---", FRONTMATTER), self._block(RULE, "---", FRONTMATTER)]
            self._insert(0, inside)
        return next((block for block in reversed(inside) if block.kind == PROPERTY), inside[0])

    def _add_heading(self, place: str) -> Block:
        known, _, line = place.partition("\n")
        if known and line:  # A subheading goes to the end of its section.
            self.last_of(known)
            inside = [n for n, b in enumerate(self.blocks) if b.section == known and b.kind not in (BLANK, REV)]
            at = inside[-1] + 1
        elif line.startswith("# ") and not self.title():
            at = next((n for n, block in enumerate(self.blocks) if block.kind == HEADING), self._content_end())
        else:
            rank = section_order(known)
            later = (
                n
                for n, block in enumerate(self.blocks)
                if block.kind == HEADING and "\n" not in block.place and section_order(block.place) > rank
            )
            at = next(later, self._content_end())
        heading = self._block(HEADING, line or section_heading(known), place)
        before = at > 0 and self.blocks[at - 1].kind not in (BLANK, RULE)
        after = at < len(self.blocks) and self.blocks[at].kind != BLANK
        gaps = [[self._block(BLANK, "", place)] if wanted else [] for wanted in (before, after)]
        self._insert(at, [*gaps[0], heading, *gaps[1]])
        return heading

    def _content_end(self) -> int:
        return max((n + 1 for n, block in enumerate(self.blocks) if block.kind not in (BLANK, REV)), default=0)
