"""What the score needs to know of each project memory: its Reflection and its Related Memories."""

from __future__ import annotations

from memvault.markdown.blocks import HEADING, ITEM, PROSE, Block
from memvault.markdown.escapes import without_comments
from memvault.markdown.wikilinks import Resolver, links_in
from memvault.records import Record
from memvault.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.markdown.note import Note
    from memvault.store.workspace import Workspace

TO_WRITE = "*To write:*"

_VARIABLE = pattern(r"\{\{[^{}]*+\}\}")
_LABEL = pattern(r"^(?:\*\*[^*]+\*\*|[^:：]{0,40}[:：][*_]*)")
_PLACEHOLDER = pattern(
    r"(?i)[\W_]*+(?:(?:todo|tbd|tbc|none(?: yet)?|nothing yet|n/?a|empty|pending|placeholder|无|暂无)?[\W_]*$"
    r"|to be (?:filled|written|added|done)|to (?:fill|write)\b|fill (?:in|me|this)|todo:|待(?:填|补|写|定|完善))"
)
_MARKDOWN_LINK = pattern(r"\]\(<?([^()<>:#]+\.md)(?:#[^()]*)?>?\)")


class MemoryCheck(Record):
    reflection_line: int  # 0: there is no such section.
    reflection_filled: bool
    related_line: int
    links: list[tuple[str, int]]  # Under Related Memories: target, line.


def says_something(block: Block) -> bool:
    """False for the parts of a skeleton: a heading, a comment, a bare label, an empty bullet or a placeholder."""
    if block.kind not in (ITEM, PROSE):
        return False
    text = _VARIABLE.sub("", without_comments(block.item.text if block.kind == ITEM else block.text)).strip()
    return not (_PLACEHOLDER.match(text) or _PLACEHOLDER.match(_LABEL.sub("", text)))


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
        self._resolver: Resolver | None = None

    def resolve(self, target: str, source: str) -> str | None:
        if f"{target}.md" in self._files:
            return f"{target}.md"
        if self._resolver is None:
            from memvault.store.walk import walk

            self._resolver = Resolver(walk(self._ws).files)
        return self._resolver.resolve(target, source)
