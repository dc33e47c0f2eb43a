"""What the score needs to know of each project memory: its Reflection and its Related Memories."""

from __future__ import annotations

from memvault.core.markdown.blocks import HEADING
from memvault.core.markdown.escapes import without_comments
from memvault.core.markdown.note import Note
from memvault.core.markdown.wikilinks import LinkTargets, links_in
from memvault.core.store.walk import walk
from memvault.core.store.workspace import Workspace
from memvault.core.text.patterns import pattern
from memvault.features.reflection.section import says_something
from memvault.records import Record

_MARKDOWN_LINK = pattern(r"\]\(<?([^()<>:#]+\.md)(?:#[^()]*)?>?\)")


class MemoryCheck(Record):
    reflection_line: int  # 0: there is no such section.
    reflection_filled: bool
    related_line: int
    links: list[tuple[str, int]]  # Under Related Memories: target, line.


def _check_note(_: str, note: Note) -> object:
    headings = {block.place: block.line for block in reversed(note.of_kind(HEADING))}
    filled = any(says_something(block) for block in note.blocks if block.section == "reflection")
    note.blocks = [block for block in note.blocks if block.section == "related"]
    links = [(link.target, link.line) for link in links_in(note) if link.target]
    for block in note.blocks:
        if "](" in block.raw and "`" not in block.raw:
            from urllib.parse import unquote

            links += [(unquote(target), block.line) for target in _MARKDOWN_LINK.findall(without_comments(block.raw))]
    return headings.get("reflection", 0), filled, headings.get("related", 0), links


def check_memories(ws: Workspace) -> dict[str, MemoryCheck]:
    derived = ws.catalog.derive("memory-checks-1", ws.catalog.files("project"), _check_note)
    return {path: MemoryCheck(*fields) for path, fields in derived.items()}


class Links:
    """Resolves links. A generated link gives a whole path, so the rest of the vault is seldom listed."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._files = ws.catalog.listing().files
        self._targets: LinkTargets | None = None

    def follow(self, target: str, source: str) -> str | None:
        if f"{target}.md" in self._files:
            return f"{target}.md"
        if self._targets is None:
            self._targets = LinkTargets(walk(self._ws).files)
        return self._targets.follow(target, source)
