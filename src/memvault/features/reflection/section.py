"""The `## Reflection` section: generated lines come and go, and whatever someone wrote stays.

A generated line's block id is a hash of its text. So every device writes the same line for the same
evidence, no id stands on two texts, and a line that no longer matches its id has been edited.
"""

from __future__ import annotations

from itertools import zip_longest

from memvault.core.markdown.blocks import BLANK, HEADING, ITEM, PROSE, REV, Block, heading_parts
from memvault.core.markdown.escapes import without_comments
from memvault.core.markdown.items import AUTHOR, is_signed, render_item, signed, split_block_id
from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.markdown.note import Note
    from memvault.features.reflection.evidence import Evidence

# Part -> its heading, then the words by which a person's own heading for it is known.
PARTS = {
    "patterns": ("Patterns", "pattern", "模式", "规律"),
    "lessons": ("Lessons", "lesson", "教训", "经验"),
    "decisions": ("Reusable decisions", "decision", "决策"),
    "hints": ("Hints for the next agent", "hint", "next agent", "提示", "建议"),
}
# What evidence alone cannot say.
QUESTIONS = {
    "patterns": "what keeps happening here, and why?",
    "lessons": "what would you do differently?",
    "hints": "what should the next agent do first, or avoid?",
}

TO_WRITE = "*To write:*"

_VARIABLE = pattern(r"\{\{[^{}]*+\}\}")

_LABEL = pattern(r"^(?:\*\*[^*]+\*\*|[^:：]{0,40}[:：][*_]*)")

_PLACEHOLDER = pattern(
    r"(?i)[\W_]*+(?:(?:todo|tbd|tbc|none(?: yet)?|nothing yet|n/?a|empty|pending|placeholder|无|暂无)?[\W_]*$"
    r"|to be (?:filled|written|added|done)|to (?:fill|write)\b|fill (?:in|me|this)|todo:|待(?:填|补|写|定|完善))"
)


def is_generated(block: Block) -> bool:
    """Whether this is a line that a reflection wrote, and that nobody has touched."""
    if block.kind != ITEM or block.section != "reflection" or "\n" in block.text:
        return False
    return is_signed(block.text)


def place_of(note: Note, part: str) -> str:
    for block in note.of_kind(HEADING):
        if block.place.startswith("reflection\n"):
            title = heading_parts(block.text)[1].lower()
            if next((name for name, (_, *cues) in PARTS.items() if any(cue in title for cue in cues)), "") == part:
                return block.place
    section = note.heading("reflection")
    level = max(heading_parts(section.text)[0], 2) if section else 2
    return f"reflection\n{'#' * min(level + 1, 6)} {PARTS[part][0]}"


def unwritten_parts(note: Note) -> list[str]:
    """The parts in which no agent or person has written yet."""
    written = {b.place for b in note.blocks if b.section == "reflection" and not is_generated(b) and says_something(b)}
    return [part for part in QUESTIONS if place_of(note, part) not in written]


def update_section(note: Note, evidence: list[Evidence], call: str = "") -> list[Block]:
    """`call` is the command that adds a line, if any. Returns the lines that are new."""
    # Only a project's memory is kept true between reruns, so a file elsewhere needs no anchors.
    lines = [
        (each.part, signed(render_item(each.item if call else each.item.replace(anchor=None)))) for each in evidence
    ]
    for part in unwritten_parts(note):
        how = f'Run `{call} --{part.removesuffix("s")} "TEXT"`, or type it here.' if call else "Type it here."
        lines.append((part, signed(f"- {TO_WRITE} {QUESTIONS[part]} {how}")))
    wanted = {split_block_id(line)[1]: (part, line) for part, line in lines}
    content = [block for block in note.blocks if block.kind != BLANK]
    for block, following in zip_longest(content, content[1:]):
        if is_generated(block) and block.item.id not in wanted and not (following and following.nested):
            note.remove(block)
    present = {block.item.id for block in note.of_kind(ITEM) if f"^{AUTHOR}-" in block.raw}
    places = {part: place_of(note, part) for part in PARTS}
    for place in places.values():
        note.last_of(place)
    return [_append(note, places[part], line) for block_id, (part, line) in wanted.items() if block_id not in present]


def _append(note: Note, place: str, line: str) -> Block:
    """At the end of its part, but above the line that asks for more."""
    last = note.last_of(place)
    if is_generated(last) and last.item.text.startswith(TO_WRITE):
        last = note.blocks[note.blocks.index(last) - 1]
    return note.insert_after(last, line, ITEM, place)


def add_own_line(note: Note, place: str, line: str) -> None:
    """What someone wrote goes above the generated lines."""
    last = note.last_of(place)
    blocks = note.blocks[: note.blocks.index(last) + 1]
    while blocks[-1].kind != HEADING and (blocks[-1].kind == BLANK or is_generated(blocks[-1])):
        blocks.pop()
    note.insert_after(blocks[-1], line, ITEM, place)


def section_text(note: Note) -> str:
    lines = (block.text for block in note.blocks if block.section == "reflection" and block.kind != REV)
    return "\n".join(lines).strip()


def says_something(block: Block) -> bool:
    """False for the parts of a skeleton: a heading, a comment, a bare label, an empty bullet or a placeholder."""
    if block.kind not in (ITEM, PROSE):
        return False
    text = _VARIABLE.sub("", without_comments(block.item.text if block.kind == ITEM else block.text)).strip()
    return not (_PLACEHOLDER.match(text) or _PLACEHOLDER.match(_LABEL.sub("", text)))
