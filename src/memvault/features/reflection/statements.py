"""What a project's notes say: its claims, and the paragraphs and log entries beside them."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROSE
from memvault.core.markdown.items import Item
from memvault.core.markdown.sections import GENERATED_SECTIONS, SESSION_SECTIONS
from memvault.core.text.patterns import pattern
from memvault.features.knowledge.claims import VERDICT, Claim, kind_of
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memvault.core.markdown.note import Note
    from memvault.features.knowledge.claims import KnownNote

_LESSON = pattern(
    r"(?i)\b(?:lessons?|learn(?:ed|t)|turn(?:s|ed) out|root cause|mistake|gotcha|pitfall|next time|in hindsight"
    r"|(?:did not|didn't) work|failed because|rolled back|reverted)\b|教训|踩坑|根因|原来是|经验"
)
_DECIDED = pattern(r"(?i)\b(?:decided|decision|chose|settled on)\b|决定|决策")


class Statement(Record):
    item: Item
    kind: str  # The kind of line that it would make in a Reflection, if any.
    path: str
    label: str  # Of a link to its note.
    claim: Claim | None = None  # None if it has no standing.


def _kind(item: Item) -> str:
    if item.section in ("todos", "questions") or item.done is not None:
        is_open = not item.done and bool(item.id)
        return "" if not is_open else "question" if item.section == "questions" else "todo"
    if item.hypothesis:
        return "guess"
    if item.section == "handoff":
        return "handoff"
    if item.tag == "D" or item.section == "decisions":
        return "decision" if item.id else ""
    if _LESSON.search(item.text):
        return "lesson"
    if item.section == "facts" and item.tag:
        return "fact"
    return "decision" if item.section not in SESSION_SECTIONS and _DECIDED.search(item.text) else ""


def known_statements(note: KnownNote) -> list[Statement]:
    """Of a session or a lasting memory, the last first."""
    items = [item for item in note.items if item.kind != VERDICT]
    typed = [Item(each.text, section=each.section, line=each.line) for each in note.paragraphs]
    return [
        Statement(item, _kind(item), note.path, note.session or "memory", item if isinstance(item, Claim) else None)
        for item in sorted([*items, *typed], key=lambda item: -item.line)
    ]


def log_entries(_: str, note: Note) -> list[Any]:
    """Of any other note, as data for the cache."""
    items = []
    for block in reversed(note.blocks):
        if block.section in GENERATED_SECTIONS:
            continue
        if block.reads_as == ITEM and block.item.text and not block.item.cancelled:
            items.append(block.item)
        elif block.reads_as == PROSE and block.text.strip()[:1].isalnum():
            items.append(Item(block.text.strip(), section=block.section))
    return [{name: value for name, value in item.fields().items() if value or name == "done"} for item in items]


def log_statements(path: str, label: str, entries: list[Any]) -> list[Statement]:
    """An entry that a later one corrects is left out."""
    items = [Item(**fields) for fields in entries]
    corrected = {item.supersedes for item in items}
    return [Statement(item, _kind(item), path, label) for item in items if item.id not in corrected]


def loose_statements(path: str, note: Note) -> list[Statement]:
    """Of a note in no vault. With no knowledge to ask, each of its items is taken for a claim."""
    items = [Item(**fields) for fields in log_entries(path, note)]
    claims = [Claim(**item.fields(), path=path, kind=kind_of(item, in_session=False)) for item in items]
    return [Statement(each, _kind(each), path, path.removesuffix(".md"), each if each.id else None) for each in claims]
