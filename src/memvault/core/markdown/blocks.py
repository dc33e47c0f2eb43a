"""The one parser: text to a list of blocks whose raw texts, joined, are that text."""

from __future__ import annotations

from memvault.core.markdown import frontmatter
from memvault.core.markdown.fences import closes_fence, fence_opened_by
from memvault.core.markdown.items import BULLET, Item, parse_item, split_block_id, split_own, stands_alone
from memvault.core.markdown.sections import GENERATED_SECTIONS, section_name
from memvault.core.text.patterns import pattern

# Block kinds.
RULE = "rule"  # A `---` around the frontmatter.
PROPERTY = "property"
HEADING = "heading"
ITEM = "item"
PROSE = "prose"  # One line, or a whole code fence or comment.
BLANK = "blank"
CHANGE = "change"  # A Change Log line that a command wrote.
REV = "rev"
CONTINUATION = "continuation"  # How a line of prose reads that is more of the item above it.

FRONTMATTER = "---"  # The place of a property.
REV_PREFIX = "<!-- rev "
CHANGE_ID_PREFIX = "log-"

_LINES = pattern(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_RARE_BREAKS = "\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029"


class Block:
    """A run of whole lines.

    Its `place` is a known section's name, or the heading line that it stands under, after the
    enclosing known section (if any) and a newline. The place of the lines above all headings is "".
    """

    __slots__ = ("_item", "key", "kind", "line", "nested", "place", "raw")

    def __init__(self, kind: str, raw: str, place: str, line: int = 0, nested: bool = False) -> None:
        self.kind = kind
        self.raw = raw
        self.place = place
        self.line = line
        self.nested = nested
        self.key = ""  # Set by memvault.core.merge.keys.
        self._item: Item | None = None

    @property
    def text(self) -> str:
        """The lines joined by plain newlines, with none at the end."""
        text = self.raw.rstrip("\r\n")
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    @property
    def section(self) -> str:
        """The known section that holds this block, else its heading's words."""
        known, _, heading = self.place.partition("\n")
        return known or heading.strip("# ")

    @property
    def reads_as(self) -> str:
        """What it is to a reader, where `kind` says what it is to a merge. They differ in loose_items.py."""
        return self.kind

    @property
    def item_text(self) -> str:
        """All the lines of the item that starts here."""
        return self.text

    @property
    def parts(self) -> tuple[str, str, str]:
        """The item's own lines, its block id, and what a person typed after those."""
        return split_own(self.text)

    @property
    def item(self) -> Item:
        if self._item is None:
            self._item = parse_item(self.text, self.section, self.line, self.nested)
        return self._item


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Only CR and LF end a line, as in Markdown."""
    if any(rare in text for rare in _RARE_BREAKS):
        return _LINES.findall(text)
    return text.splitlines(keepends=True)


def heading_parts(line: str) -> tuple[int, str]:
    """The level and title of an ATX heading, or level 0."""
    stripped = line.strip()
    title = stripped.lstrip("#")
    level = len(stripped) - len(title)
    if not 0 < level <= 6 or line.startswith(("    ", "\t")):
        return 0, ""
    # `##Todos` is a slip for a heading, but `#todos` is a tag.
    if title and not title[0].isspace() and not (level > 1 and section_name(title)):
        return 0, ""
    bare = title.rstrip("#")
    return level, (bare if bare[-1:].isspace() else title).strip()


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def _ends_in_id(raw: str) -> bool:
    """A quick look for an id such as `^claude-3f9a2c`."""
    last = raw.rstrip().rpartition(" ")[2]
    return last[:1] == "^" and last[-7:-6] == "-" and last[-6:].isalnum()


class Parser:
    """Call it through `note.parse_blocks`, which also reads the loose items."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.at = 0
        self.blocks: list[Block] = []
        self.place = ""
        self.known = ""  # The enclosing known section, and its heading's level.
        self.level = 0
        self.unclosed: set[str] = set()  # Openers with no closer left, so that none is sought twice.
        self.suspects: list[int] = []  # The blocks that may be loose items.

    def parse(self) -> list[Block]:
        span = frontmatter.locate(self.lines)
        while self.at < len(self.lines):
            if span and self.at == span[0]:
                self._frontmatter(span[1], span[2])
            else:
                self._body_block()
        return self.blocks

    def _take(self, kind: str, end: int, place: str | None = None, nested: bool = False) -> None:
        raw = self.lines[self.at] if end == self.at + 1 else "".join(self.lines[self.at : end])
        self.blocks.append(Block(kind, raw, self.place if place is None else place, self.at + 1, nested))
        self.at = end

    def _frontmatter(self, end: int, closed: bool) -> None:
        self._take(RULE, self.at + 1, FRONTMATTER)
        while self.at < end:
            if not self.lines[self.at].strip():
                self._take(BLANK, self.at + 1, FRONTMATTER)
                continue
            stop = self.at + 1
            for n in range(stop, stop if self.lines[self.at][0] == "#" else end):  # A comment stands alone.
                line = self.lines[n]
                if line.strip() and line[0] != "#":
                    if line[0] not in " \t-]":
                        break
                    stop = n + 1
            self._take(PROPERTY, stop, FRONTMATTER)
        if closed:
            self._take(RULE, end + 1, FRONTMATTER)
        self.place = self.known = ""

    def _body_block(self) -> None:
        line = self.lines[self.at]
        stripped = line.strip()
        if not stripped:
            self._take(BLANK, self.at + 1)
        elif line.startswith(REV_PREFIX):
            self._rev(line)
        elif stripped[0] == "#" and (heading := heading_parts(line))[0]:
            self._heading(*heading, self.at + 1)
        elif BULLET.match(line.rstrip("\r\n")) and not (len(stripped) > 2 and not stripped.strip("-* ")):
            self._item()
        elif level := self._underline(stripped):
            self._heading(level, stripped, self.at + 2)
        else:
            self._prose(stripped)

    def _prose(self, stripped: str) -> None:
        last = len(self.blocks) - 1
        above = last - 1 if last > 0 and self.blocks[last].kind == BLANK else last
        if above >= 0 and self.blocks[above].kind == ITEM and not _ends_in_id(self.blocks[above].raw):
            self.suspects.append(above)
        if stripped[0] in "-*+•" and not stripped[1:2].isascii():
            self.suspects.append(last + 1)
        self._take(PROSE, self._closing_line(stripped, self.at) + 1)

    def _rev(self, line: str) -> None:
        comment, closer, typed = line.partition("-->")
        if typed.strip():  # Appended to a file that had lost its final newline.
            self.blocks.append(Block(REV, comment + closer, self.place, self.at + 1))
            self.lines[self.at] = typed
        else:
            self._take(REV, self.at + 1)

    def _underline(self, title: str) -> int:
        below = self.lines[self.at + 1].strip() if self.at + 1 < len(self.lines) else ""
        if len(below) < 3 or (below.strip("=") and below.strip("-")) or not section_name(title):
            return 0
        return 1 if below[0] == "=" else 2

    def _heading(self, level: int, title: str, end: int) -> None:
        inside = bool(self.known) and level > max(self.level, 2)
        name = None if inside and self.known in GENERATED_SECTIONS else section_name(title)
        if name:
            self.place, self.known, self.level = name, name, level
        else:
            self.known = self.known if inside else ""
            self.place = f"{self.known}\n{'#' * level} {title}"
        self._take(HEADING, end)

    def _closing_line(self, stripped: str, start: int) -> int:
        """The last line of the fence or comment that opens here. One that never closes is a plain line."""
        if stripped[0] not in "`~%<":
            return start
        if opener := fence_opened_by(stripped):
            closer = ""
        elif stripped.startswith("%%") and stripped.count("%%") == 1:
            opener = closer = "%%"
        elif stripped.startswith("<!--") and "-->" not in stripped:
            opener, closer = "<!--", "-->"
        else:
            return start
        if opener not in self.unclosed:
            for n in range(start + 1, len(self.lines)):
                line = self.lines[n].strip()
                if closer and line.startswith(REV_PREFIX):
                    return start
                if closer in line if closer else closes_fence(line, opener):
                    return n
            self.unclosed.add(opener)
        return start

    def _item(self) -> None:
        first = self.lines[self.at]
        indent = _indent(first) if first[0] in " \t" else 0
        end = n = self.at + 1
        while n < len(self.lines):
            line = self.lines[n]
            if stripped := line.strip():
                if line[0] not in " \t" or _indent(line) < indent + 2:
                    break
                if (bullet := BULLET.match(stripped)) and stands_alone(stripped[bullet.end() :]):
                    break
                end = (self._closing_line(stripped, n) if fence_opened_by(stripped) else n) + 1
                n = end - 1
            n += 1
        if self.place == "changelog" and split_block_id(first)[1].startswith(CHANGE_ID_PREFIX):
            self._take(CHANGE, self.at + 1)
        else:
            self._take(ITEM, end, nested=indent > 0 and self._follows_item())
            raw = self.blocks[-1].raw
            # As a command writes it, it ends in a hyphen, six digits and a newline.
            if raw[-8:-7] != "-" and "^" in raw and not _ends_in_id(raw):
                self.suspects.append(len(self.blocks) - 1)

    def _follows_item(self) -> bool:
        before = next((block for block in reversed(self.blocks) if block.kind != BLANK), None)
        return before is not None and before.kind == ITEM and (before.nested or before.raw[0] not in " \t")
