"""A project memory's Related Memories: which lines `link` wrote, and changing only those. No I/O.

A generated line has no id and no score. Two devices then write the same line, which merges as one,
and a line changes only when it is no longer true.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROSE
from memvault.core.markdown.wikilinks import find_links, wikilink
from memvault.core.store import layout
from memvault.core.text.names import fold
from memvault.core.text.patterns import pattern
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from memvault.core.markdown.blocks import Block
    from memvault.core.markdown.note import Note

NO_LINKS = "- No related project was found. (auto)"

_ALIKE = "similar spelling only"
_GENERATED = pattern(rf"[-*+] (\[\[[^\[\]]+\]\]|\[[^\[\]]*\]\([^()\s]+\)) \(auto: (?:{_ALIKE}|shares ([^()\n]+))\)\s*")


class Section(Record):
    generated: list[str]  # The lines that `link` wrote.
    by_hand: list[str]  # The projects that people linked to.
    has_own_links: bool  # Whether people linked to anything at all.


def project_link(path: str) -> str:
    """By its whole path, since every project memory has the same file name."""
    return wikilink(path, layout.owner_of(path))


def link_line(path: str, terms: Sequence[str]) -> str:
    return f"- {project_link(path)} (auto: {'shares ' + ', '.join(terms) if terms else _ALIKE})"


def line_parts(line: str) -> tuple[str, list[str]]:
    """The link and the terms of a generated line. Both are empty for NO_LINKS."""
    found = _GENERATED.fullmatch(line)
    return (found[1], found[2].split(", ") if found[2] else []) if found else ("", [])


def read_section(note: Note) -> Section:
    blocks = [block for block in note.blocks if block.section == "related" and block.kind in (ITEM, PROSE)]
    typed = "\n".join(block.text for block in blocks if not _is_generated(block))
    generated = [f"-{block.text[1:].rstrip()}" for block in blocks if _is_generated(block)]
    targets = (link.target.removesuffix(".md") for link in find_links(typed))
    projects = [layout.owner_of(target) for target in targets if target.endswith("/MEMORY")]
    return Section(generated, list(dict.fromkeys(projects)), "[[" in typed or "](" in typed)


def wanted_lines(
    section: Section, links: Sequence[tuple[str, Sequence[str]]], still_shared: Callable[[str, list[str]], bool]
) -> list[str]:
    """The generated lines for those paths and terms. A line that is there stays for as long as it is true."""
    by_hand = {fold(project) for project in section.by_hand}
    present = [(line, *line_parts(line)) for line in sorted(section.generated)]
    lines = []
    for path, terms in links:
        if fold(layout.owner_of(path)) not in by_hand:
            link, fresh = project_link(path), link_line(path, terms)
            true = (line for line, old, said in present if old == link and said and still_shared(path, said))
            lines.append(fresh if fresh in section.generated else next(true, fresh))
    return lines or ([] if section.has_own_links else [NO_LINKS])


def write_section(note: Note, lines: list[str]) -> None:
    """Put `lines` where the generated lines stand, or at the section's end."""
    old = [block for block in note.blocks if block.section == "related" and _is_generated(block)]
    anchor = old[-1] if old else note.last_of("related")
    for line in lines:
        anchor = note.insert_after(anchor, line, ITEM, anchor.place)
    for block in old:
        note.remove(block)


def _is_generated(block: Block) -> bool:
    text = block.text.rstrip()
    return block.kind == ITEM and (text[1:] == NO_LINKS[1:] or bool(_GENERATED.fullmatch(text)))
