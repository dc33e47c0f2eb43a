"""What search sees of a note: its passages, and the properties that filters ask about."""

from __future__ import annotations

from memvault.core.markdown.blocks import (
    CONTINUATION,
    HEADING,
    ITEM,
    PROPERTY,
    PROSE,
    Block,
    heading_parts,
    split_lines,
)
from memvault.core.markdown.frontmatter import parse_property
from memvault.core.markdown.items import Item, is_mark, split_block_id
from memvault.core.markdown.note import Note
from memvault.core.markdown.quotation import as_quotation, is_quoted_guess
from memvault.core.markdown.remote_content import restore
from memvault.core.markdown.sections import section_name
from memvault.core.store import layout
from memvault.core.store.kinds import KINDS
from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.kinds import Kind

# A note's `shape` has one of these for each passage. A heading is its level, from 1 to 6.
AN_ITEM, A_LINE, A_QUESTION, A_PROPERTY = "ilqp"
LINES = (A_LINE, A_QUESTION)


# Properties that keep the books. Filters read them; as text they would match every session.
_BOOKKEEPING = frozenset((
    "session", "status", "agent", "updated", "last_access", "access_count", "importance", "repository",
    "id", "kind", "mode", "approx_tokens", "project", "date", "span", "checkout", "person", "aliases",
))  # fmt: skip
_MAY_HAVE_PROVENANCE = pattern(r"\^|[\[【［][UIEDuied][\]】］\\ ,:/-]|confidence|supersedes")


class Passage:
    """A line of prose, a heading, a property or a whole item."""

    __slots__ = ("heading", "item", "line", "shape", "text")

    def __init__(self, text: str, line: int, heading: str, shape: str = A_LINE, item: Item | None = None) -> None:
        self.text = text
        self.line = line
        self.heading = heading
        self.shape = shape
        self.item = item

    @property
    def searched(self) -> str:
        """The text on one line, with an item's reason, source and cues."""
        if not (item := self.item):
            return self.text
        return f"{self.text} {item.why or ''} {item.source or ''} {item.cues or ''}".replace("\n", " ")


class Document:
    def __init__(self, path: str, kind: Kind, text: str) -> None:
        self.path = path
        self.kind = kind
        self.properties: dict[str, str] = {}
        self.passages: list[Passage] = []
        self._managed = KINDS[kind].managed
        self._heading = ""
        note = Note(as_quotation(restore(text)) if KINDS[kind].quotes else text)
        for block in note.of_kind(PROPERTY):
            self._add_property(block)
        if not note.has_frontmatter():
            self.passages.clear()  # The body has them.
        self._has_item = False  # Whether the last item was taken whole, with the lines that continue it.
        for block in note.body():
            if block.reads_as == CONTINUATION and self._has_item:
                continue
            self._has_item = block.reads_as == ITEM and self._managed
            if self._managed and _is_generated(block):
                self._add_typed_after(block)
            elif block.kind in (PROSE, ITEM, HEADING):
                self._add_body(block)
        #: The ids that its corrections and verdicts name.
        self.ruled_ids = {each for item in note.rulings() for each in item.ruled_ids} if self._managed else set()
        named_by_folder = KINDS[kind].named_by_folder
        self.name = layout.owner_of(path) if named_by_folder else path.rpartition("/")[2].rpartition(".")[0]
        topic = self.properties.get("topic") if kind == "session" else None
        self.title = topic or self.properties.get("title") or note.title() or self.name

    @property
    def names(self) -> str:
        """What the note is called, in every way, a line for each."""
        names = (self.name, self.title, *(self.properties.get(name, "") for name in ("topic", "aliases", "tags")))
        return "\n".join(dict.fromkeys(filter(None, names)))

    @property
    def opening(self) -> Passage:
        """What shows the note as a whole: its first prose. An item would need its standing beside it."""
        return next((each for each in self.passages if each.shape in LINES), Passage(self.title, 1, ""))

    def _add_property(self, block: Block) -> None:
        found = parse_property(block.text)
        if found is None:  # Broken frontmatter may be a note's first paragraph.
            self._add_lines(block)
        elif value := found.text:
            self.properties[found.name] = value
            if found.name not in _BOOKKEEPING or not KINDS[self.kind].ours:
                self.passages.append(Passage(value.replace("\n", " "), block.line, found.name, A_PROPERTY))

    def _add_body(self, block: Block) -> None:
        if block.kind == HEADING:
            level, title = heading_parts(first := block.text.partition("\n")[0])
            self._heading = title or first
            if not (self._managed and (block.raw.startswith("# ") or section_name(self._heading))):  # The template's.
                self.passages.append(Passage(self._heading, block.line, self._heading, str(level or 1)))
        elif block.reads_as == ITEM and KINDS[self.kind].quotes:
            if is_quoted_guess(block.item_text):
                guess = Item(block.item.text, confidence="low")
                self.passages.append(Passage(guess.text, block.line, self._heading, AN_ITEM, guess))
                self._has_item = True
            else:
                self._add_lines(block)
        elif block.reads_as == ITEM and (self._managed or _MAY_HAVE_PROVENANCE.search(block.item_text)):
            if block.item.text and not block.item.verdict:
                self.passages.append(Passage(block.item.text, block.line, self._heading, AN_ITEM, block.item))
            else:
                self._add_typed_after(block)
            self._has_item = True
        else:
            self._add_lines(block)

    def _add_typed_after(self, block: Block) -> None:
        """A line that memvault wrote is not searched, but what a person typed after it is."""
        if block.reads_as == ITEM and (typed := block.parts[2].strip()):
            self.passages.append(Passage(typed.replace("\n", " "), block.line, self._heading))

    def _add_lines(self, block: Block) -> None:
        for number, line in enumerate(split_lines(block.raw), block.line):
            if text := (split_block_id(f" {line}")[0] if "^" in line else line).strip():
                self.passages.append(Passage(text, number, self._heading, A_QUESTION if text[-1] in "?？؟" else A_LINE))


def _is_generated(block: Block) -> bool:
    if block.place.startswith("reflection"):  # Its evidence repeats items that may have been corrected since.
        return block.kind == HEADING or "^memvault-" in block.item_text
    return (
        block.place.startswith(("changelog", "related")) or block.raw.startswith(("<!--", "%%")) or is_mark(block.raw)
    )
