"""The evidence for a Reflection: what each session and log holds, and which of it is worth keeping."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROSE
from memvault.core.markdown.items import Item
from memvault.core.markdown.sections import GENERATED_SECTIONS, SESSION_SECTIONS
from memvault.core.markdown.wikilinks import replace_links, wikilink
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import one_line, plural
from memvault.features.reflection.recurring_terms import recurring_terms, terms_in
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterator
    from typing import Any

    from memvault.core.markdown.note import Note

# The most lines of each kind that a Reflection is given.
LIMITS = {
    "term": 5, "reversal": 5, "lesson": 5, "decision": 12,
    "handoff": 3, "todo": 8, "question": 3, "guess": 4, "fact": 3,
}  # fmt: skip
_PARTS = {"reversal": "lessons", "lesson": "lessons", "decision": "decisions"}
_LEADS = {"handoff": "Handoff: ", "todo": "Open todo: ", "question": "Open question: ", "fact": "Keep in mind: "}
_WIDTH = 300
_GUESS = "Hypothesis to verify: "

_LESSON = pattern(
    r"(?i)\b(?:lessons?|learn(?:ed|t)|turn(?:s|ed) out|root cause|mistake|gotcha|pitfall|next time|in hindsight"
    r"|(?:did not|didn't) work|failed because|rolled back|reverted)\b|教训|踩坑|根因|原来是|经验"
)
_DECIDED = pattern(r"(?i)\b(?:decided|decision|chose|settled on)\b|决定|决策")


class Source(Record):
    """A session or log, with what `gather` found in it."""

    target: str  # For a link to it.
    label: str
    entries: list[Any]
    terms: dict[str, int]


class Evidence(Record):
    part: str  # patterns, lessons, decisions or hints.
    item: Item


def _statements(note: Note) -> Iterator[tuple[Item, bool]]:
    """Each item and line of prose, and whether a link can lead to its block id."""
    for block in note.blocks:
        if block.section in GENERATED_SECTIONS:
            continue
        if block.kind == ITEM and block.item.text:
            yield block.item, f"^{block.item.id}" in block.raw
        elif block.kind == PROSE and block.text.strip()[:1].isalnum():
            yield Item(block.text.strip(), section=block.section), False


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


def gather(_: str, note: Note) -> tuple[list[Any], dict[str, int]]:
    """A note's entries as (kind, linkable, the item's fields), and the number of its statements that use each term."""
    entries = []
    terms: dict[str, int] = {}
    for item, linkable in _statements(note):
        kind = _kind(item)
        # Any fact may turn out to be the one that a later session reversed.
        if kind or item.supersedes or item.tag or item.section == "facts":
            source = item.source if item.tag == "E" else None
            fields = (
                item.text[: 4 * _WIDTH],
                item.id,
                "",
                item.tag,
                item.confidence,
                source,
                item.why,
                item.supersedes,
            )
            entries.append((kind, linkable, fields))
        for term in terms_in(replace_links(item.text)):
            terms[term] = terms.get(term, 0) + 1
    return entries, terms


def _excerpt(text: str, width: int = _WIDTH) -> str:
    """One line, with no link or code span left open to swallow the link to its source."""
    text = one_line(replace_links(text), width).replace("[[", "[ [")
    return text.replace("`", "'") if text.count("`") % 2 else text


def _cite(source: Source, item: Item, linkable: bool) -> str:
    link = wikilink(source.target, source.label, f"^{item.id}" if linkable else "")
    cited = f"{item.author} in {link}" if item.author else link
    return f"{_excerpt(item.source, 120)}; {cited}" if item.source else cited


def _patterns(sources: list[Source], own_name: str) -> Iterator[Item]:
    for term, count, holders in recurring_terms([source.terms for source in sources], own_name, LIMITS["term"]):
        links = ", ".join(wikilink(sources[n].target, sources[n].label) for n in holders[:3])
        yield Item(f'"{term}" comes up {count} times, in {plural(len(holders), "note")}', source=links)


def choose(
    sources: list[Source], own_name: str, superseded: Container[str], accept: Callable[[str], str | None]
) -> list[Evidence]:
    """The lines for a Reflection, from sources that are given newest first.

    `accept` returns a text as it may be stored, or None if it may not be copied.
    """
    entries = [
        (kind, Item(*fields), source, linkable) for source in sources for kind, linkable, fields in source.entries[::-1]
    ]
    by_id = {item.id: item for _, item, _, _ in entries}
    reversed_here = {item.supersedes for _, item, _, _ in entries if item.supersedes}
    chosen = [Evidence("patterns", item) for item in _patterns(sources, own_name)]
    taken: dict[str, dict[str, Evidence]] = {kind: {} for kind in LIMITS}
    for kind, item, source, linkable in entries:
        if item.id in superseded or item.id in reversed_here:
            continue
        for each in (
            "reversal" if item.supersedes else "",
            "" if item.supersedes and kind in ("lesson", "fact") else kind,
        ):
            if not each or len(taken[each]) >= LIMITS[each] or item.text in taken[each]:
                continue
            old = by_id.get(item.supersedes or "") if each == "reversal" else None
            if line := _line(each, item, old, accept):
                line.source = _cite(source, item.replace(source=line.source), linkable)
                taken[each][item.text] = Evidence(_PARTS.get(each, "hints"), line)
    return chosen + [evidence for kind in LIMITS for evidence in taken[kind].values()]


def _reversal_lead(new: Item, old: Item | None, before: str) -> str:
    """A guess disproves nothing, and a guess that was superseded may have been right."""
    if old is None:
        return "Correction: "
    if new.hypothesis:
        return f'In doubt: "{before}". '
    if old.hypothesis or old.text == new.text:
        return f'{"Guessed" if old.hypothesis else "First noted"}: "{before}". Found: '
    return f'No longer holds: "{before}". Now: '


def _line(kind: str, item: Item, old: Item | None, accept: Callable[[str], str | None]) -> Item | None:
    # Each text is checked whole: a secret that has been cut short is no longer recognised.
    texts = [text and accept(text) for text in (item.text, item.why or "", item.source or "", old.text if old else "")]
    if None in texts:
        return None
    text, why, source, before = (each or "" for each in texts)
    if why and why in text:
        why = ""  # A person gave the reason in their own words.
    text = f"{_GUESS if item.hypothesis else ''}{_excerpt(text)}"
    if kind == "reversal":
        text = _reversal_lead(item, old, _excerpt(before, 140)) + text
    return Item(
        f"{_LEADS.get(kind, '')}{text}", tag=item.tag, confidence=item.confidence, source=source or None,
        why=_excerpt(why, 200) or None,
    )  # fmt: skip
