"""The lines that a session or a lasting memory gives to a brief."""

from __future__ import annotations

from memvault.api.brief_fitting import Line, inert
from memvault.markdown.blocks import ITEM, PROSE
from memvault.markdown.items import Item
from memvault.markdown.sections import GENERATED_SECTIONS, SESSION_SECTIONS, TAGGED_SECTIONS
from memvault.store.drafts import flagged_edits
from memvault.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterator

    from memvault.markdown.blocks import Block
    from memvault.markdown.note import Note

_HIDDEN = pattern(r"(?s)(?<!\\)(?:<!--.*?-->|%%.*?%%)")
_BLOCK_LINK = pattern(r"#\^([A-Za-z0-9-]+)")
_WIKILINK = pattern(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]")
_OLDEST_FIRST = ("goal", "todos", "questions")


def shell_word(word: str) -> str:
    """A name as one argument of a command that an agent may paste into a shell."""
    if word.replace("-", "").replace("_", "").replace(".", "").isalnum():
        return word
    import shlex

    return shlex.quote(" ".join(word.replace("<", "‹").split()))


def item_line(item: Item, part: str, origin: str = "", fetch: str = "", rank: float = 0) -> Line:
    """An item with its provenance. A hypothesis goes to its own part, whichever was asked for."""
    unsourced = item.tag is None and item.section in TAGGED_SECTIONS
    box = "[ ] " if item.section == "todos" else ""
    lead = f"{box}[{item.tag}] " if item.tag else "[untagged] " if unsourced else box
    fields = {"confidence": item.confidence, "source": item.source, "because": item.why, "from": origin}
    # What a person wrote in their own words is already in the text.
    said = (
        f" ({name}: {inert(value, 160)})"
        for name, value in fields.items()
        if value and (name in ("confidence", "from") or not item.text.endswith(value))
    )
    return Line("verify" if item.hypothesis else part, item.text, lead, f"{''.join(said)} ^{item.id}", fetch, rank)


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
    origin, fetch = f"session {session}", f"memvault show {shell_word(session)}"
    return [
        Line("handoff", entry, "", f" (from: {inert(origin)})", fetch, -n)
        if isinstance(entry, str)
        else item_line(entry, "handoff", origin, fetch, -n)
        for n, (_, entry) in enumerate(entries(note, superseded, lambda section: section == "handoff"))
    ]


def hint_lines(note: Note, superseded: Container[str]) -> list[Line]:
    """The hints for the next agent in a project's Reflection, without those drawn from a corrected item."""
    lines = []
    for block in note.blocks:
        if block.kind not in (ITEM, PROSE) or block.section != "reflection" or "hint" not in block.place.lower():
            continue
        text = block.item.text if block.kind == ITEM else visible_text(block)
        ids = [*_BLOCK_LINK.findall(block.raw), *([block.item.id] if block.kind == ITEM else [])]
        if text and not any(item_id in superseded for item_id in ids):
            guess = block.kind == ITEM and block.item.hypothesis
            lines.append(Line("verify" if guess else "hints", _WIKILINK.sub(r"\1", text)))
    return lines
