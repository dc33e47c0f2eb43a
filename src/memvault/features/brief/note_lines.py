"""The lines that a session or a lasting memory gives to a brief."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROSE
from memvault.core.markdown.sections import GENERATED_SECTIONS, SESSION_SECTIONS, TAGGED_SECTIONS
from memvault.core.markdown.wikilinks import find_links, replace_links
from memvault.core.merge.keys import flagged_edits
from memvault.core.text.names import shell_word
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import one_line
from memvault.features.brief.renderer import Line, inert

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterator

    from memvault.core.markdown.blocks import Block
    from memvault.core.markdown.items import Item
    from memvault.core.markdown.note import Note

_HIDDEN = pattern(r"(?s)(?<!\\)(?:<!--.*?-->|%%.*?%%)")
_OLDEST_FIRST = ("goal", "todos", "questions")


def argument(text: str) -> str:
    """A name or query inside a suggested command, where it can forge no frame either."""
    return shell_word(one_line(text).replace("<", "‹"))


def item_line(item: Item, part: str, origin: str = "", fetch: str = "", rank: float = 0) -> Line:
    """An item with its provenance. A hypothesis goes to its own part, whichever was asked for."""
    unsourced = item.tag is None and item.section in TAGGED_SECTIONS
    box = "[x] " if item.done else "[ ] " if item.section == "todos" or item.done is False else ""
    lead = f"{box}[{item.tag}] " if item.tag else "[untagged] " if unsourced else box
    fields = {"confidence": item.confidence, "source": item.source, "because": item.why, "from": origin}
    # What a person wrote in their own words is already in the text.
    details = {
        name: value
        for name, value in fields.items()
        if value and (name in ("confidence", "from") or not item.text.endswith(value))
    }
    return Line("verify" if item.hypothesis else part, item.text, lead, "", fetch, rank, details, item.id)


def visible_text(block: Block) -> str:
    """What a reader sees of a block of prose: nothing of a comment or a rule."""
    text = _HIDDEN.sub("", block.text) if "<!--" in block.raw or "%%" in block.raw else block.text
    return text.strip() if text.strip("-*_=|: \t\n") else ""


def entries(note: Note, superseded: Container[str], wanted: Callable[[str], bool]) -> Iterator[tuple[str, Item | str]]:
    """The section and content of each item that still holds and each paragraph, in the wanted sections."""
    seen: set[str] = set()
    paragraph: list[str] = []
    for block, after in zip(note.blocks, [*note.blocks[1:], None], strict=False):
        if block.kind not in (ITEM, PROSE) or not wanted(block.section):
            continue
        if block.kind == PROSE:
            paragraph.append(visible_text(block))
            if after is None or after.kind != PROSE:
                if text := " ".join(paragraph).strip():
                    yield block.section, text
                paragraph = []
        elif (name := block.key or block.text) not in seen:
            seen.add(name)
            item = block.item
            if item.text and item.id not in superseded and not (item.done and item.section in _OLDEST_FIRST):
                yield block.section, item


def session_lines(note: Note, superseded: Container[str], fetch: str) -> list[Line]:
    flagged = flagged_edits(note)
    lines = []
    for n, (section, entry) in enumerate(entries(note, superseded, lambda section: section != "changelog")):
        rank = n if section in _OLDEST_FIRST else -n
        if isinstance(entry, str):
            if section in SESSION_SECTIONS:
                lead = "[untagged] " if section in TAGGED_SECTIONS else ""
                lines.append(Line(section, entry, lead, "", fetch, rank))
        elif section in SESSION_SECTIONS or entry.tag:
            line = item_line(entry, section if section in SESSION_SECTIONS else "facts", "", fetch, rank)
            lines.append(_with_conflict(line) if entry.id in flagged else line)
    return lines


def lasting_lines(note: Note, superseded: Container[str], part: str, origin: str) -> list[Line]:
    """Everything in a user's or project's memory, under any heading but the generated ones."""
    flagged = flagged_edits(note)
    lines = []
    for n, (_, entry) in enumerate(entries(note, superseded, lambda section: section not in GENERATED_SECTIONS)):
        if isinstance(entry, str):
            lines.append(Line(part, entry, "[untagged] ", rank=n))
        else:
            line = item_line(entry, part, origin if entry.hypothesis else "", rank=-n)
            lines.append(_with_conflict(line) if entry.id in flagged else line)
    return lines


def _with_conflict(line: Line) -> Line:
    return line.replace(lead=f"{line.lead}(one of two conflicting edits) ")


def handoff_lines(note: Note, superseded: Container[str], session: str) -> list[Line]:
    """Another session's handoff."""
    origin, fetch = f"session {session}", f"memvault show {argument(session)}"
    return [
        Line("handoff", entry, "", f" (from: {inert(origin)})", fetch, -n)
        if isinstance(entry, str)
        else item_line(entry, "handoff", origin, fetch, -n)
        for n, (_, entry) in enumerate(entries(note, superseded, lambda section: section == "handoff"))
    ]


def hint_lines(note: Note, stale: Container[str]) -> list[Line]:
    """What someone wrote in a project's Reflection, then its generated hints. `stale` holds ids not to cite."""
    if not note.heading("reflection"):
        return []
    from memvault.features.reflection.placeholders import TO_WRITE
    from memvault.features.reflection.section import is_generated, place_of

    hints = place_of(note, "hints")
    lines = []
    for n, block in enumerate(note.blocks):
        if block.kind not in (ITEM, PROSE) or block.section != "reflection" or TO_WRITE in block.raw:
            continue
        generated = is_generated(block)
        if (generated and block.place != hints) or any(link.block_id in stale for link in find_links(block.raw)):
            continue
        rank = 2 * generated + (block.place != hints) - n / len(note.blocks)
        if block.kind == PROSE:
            lines.append(Line("hints", visible_text(block), "[untagged] ", rank=rank))
        elif (item := block.item).id not in stale:
            item = item.replace(source=item.source and replace_links(item.source))
            line = item_line(item, "hints", "reflection" if item.hypothesis else "", rank=rank)
            lines.append(line.replace(id="") if generated else line)
    return [line for line in lines if line.text]
