"""An episode's sections, found with the one parser: a heading in a code fence or a comment is none."""

from __future__ import annotations

from memvault.core.markdown.blocks import HEADING, heading_parts
from memvault.core.markdown.sections import section_name
from memvault.core.text.patterns import pattern
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.markdown.note import Note

DIGEST = "Digest"

_ALIASES = {
    DIGEST: ("digest", "摘要"),
    "Timeline": ("timeline", "时间线", "時間線"),
    "Open threads": ("openthreads", "openthread", "threads", "未决事项", "遗留问题"),
    "Raw excerpts": ("rawexcerpts", "rawexcerpt", "excerpts", "raw", "原文摘录", "摘录"),
}
_BY_ALIAS = {alias: name for name, aliases in _ALIASES.items() for alias in aliases}
_SHARED_WITH_SESSIONS = {"decisions": "Decisions", "artifacts": "Artifacts"}
_DECORATION = pattern(r"[(（][^()（）]*[)）]|[\W\d_]+")


class Section(Record):
    name: str  # Empty for the text above the first section.
    heading: str
    content: str

    @property
    def text(self) -> str:
        return f"{self.heading}{self.content}".strip()


def standard_name(title: str) -> str | None:
    """The section that a heading or an argument names, whatever its case, numbering or emoji."""
    known = _BY_ALIAS.get(_DECORATION.sub("", title[:200].lower()))
    return known or _SHARED_WITH_SESSIONS.get(section_name(title) or "")


def sections_of(note: Note) -> list[Section]:
    """The text above the first section, then each section with its subheadings."""
    found: list[tuple[str, str, list[str]]] = [("", "", [])]
    depth = 6  # The deepest heading that ends the present section.
    for block in note.body():
        if block.kind == HEADING:
            level, title = heading_parts(block.text.partition("\n")[0])
            level, title = level or 2, title if level else block.text.partition("\n")[0]  # Underlined.
            name = standard_name(title)
            is_note_title = level == 1 and not name and len(found) == 1
            if title and not is_note_title and (level <= depth or (name and level <= 2)):
                found.append((name or title, f"{block.text}\n", []))
                depth = 6 if name == DIGEST else level if name else max(level, 2)
                continue
        found[-1][2].append(f"{block.text}\n")
    return [Section(name, heading, "".join(lines)) for name, heading, lines in found]
