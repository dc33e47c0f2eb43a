"""What a person has typed into, after or under an agent's item. No agent's edit or removal takes it away."""

from __future__ import annotations

import difflib

from memvault.core.markdown.escapes import escape_text
from memvault.core.markdown.items import Item, parse_item, render_item
from memvault.core.markdown.note import Note
from memvault.core.store.events import HAND_EDIT
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.core.markdown.blocks import Block
    from memvault.core.store.drafts import Draft
    from memvault.core.store.workspace import Workspace

_KEPT_AS = "Typed by hand:"
_WORD = pattern(r"[^\W_]+|\S")
_MOST_WORDS_COMPARED = 2000  # Past this, comparing word by word would take seconds.


def own_item(block: Block) -> Item:
    """The item without what was typed after it."""
    own, _, typed = _parts(block)
    whole = block.item
    return parse_item(f"{own} ^{whole.id}", whole.section, whole.line, whole.nested) if typed else whole


def rewritten(block: Block, new: Item, typed_inside: list[str]) -> str:
    """The lines of `new` in the place of the block's, with all that a person typed."""
    indent = block.raw[: len(block.raw) - len(block.raw.lstrip(" \t"))]
    lines = render_item(new).split("\n")
    beside, newline, under = _parts(block)[2].partition("\n")
    lines[-1] += beside
    lines += [f"  {escape_text(f'{_KEPT_AS} {words}')}" for words in typed_inside]
    return "\n".join(line and indent + line for line in lines) + newline + under


def typed_inside(ws: Workspace, draft: Draft, block: Block, *, unless_in: Item | None = None) -> list[str]:
    """The runs of words that a person added to the item's text or fields. Only the journals can tell them apart."""
    said = _said(own_item(block))
    runs: list[str] = []
    versions = list(_versions(ws, block.item.id))
    is_ours = not block.line or any(change.key == block.key for change in draft.state.received)
    if not is_ours and all(said != version for version, _ in versions):
        versions.append((said, True))
    before = None
    for version, by_hand in versions:
        if by_hand and before is not None:
            runs += _added_runs(before, version)
        before = version
    kept = _said(unless_in) if unless_in else ""
    # A later run may have been typed into an earlier one, so each is found again word by word.
    words = {word for run in runs for word in _WORD.findall(run)} & set(_WORD.findall(said))
    lost = words.difference(_WORD.findall(kept))
    return [run for run in dict.fromkeys(runs) if any(word.isalnum() and word in lost for word in _WORD.findall(run))]


def _parts(block: Block) -> tuple[str, str, str]:
    own, item_id, typed = block.parts
    if block.item.struck and own.count("~~") == 1:  # The stroke ends after the id.
        return f"{own}~~", item_id, typed.replace("~~", "", 1)
    return own, item_id, typed


def _said(item: Item) -> str:
    free = (item.text, item.source, item.why, item.cues, item.authorized, item.supersedes, item.person, item.edited_by)
    return one_line(" ".join(filter(None, free)))


def _versions(ws: Workspace, item_id: str) -> Iterator[tuple[str, bool]]:
    """What each version said, oldest first, and whether any new words in it are a person's."""
    for event in ws.journal.of_item(item_id):
        entries = [change.entry for change in event.changes if change.entry]
        for place in dict.fromkeys(entry.place for entry in entries if item_id in entry.text):
            heading = place.partition("\n")[2] or f"## {place}"
            note = Note("\n".join([heading, *(entry.text for entry in entries if entry.place == place)]))
            for block in note.blocks_with_id(item_id):
                yield _said(own_item(block)), event.action in (HAND_EDIT, "tick")


def _added_runs(before: str, after: str) -> list[str]:
    """A word that was put in the place of another is a correction of the item's own, and no addition."""
    old, found = _WORD.findall(before), list(_WORD.finditer(after))
    matcher = difflib.SequenceMatcher(None, old, [word[0] for word in found], len(old) > _MOST_WORDS_COMPARED)
    return [
        after[found[start].start() : found[end - 1].end()].lstrip(",;:. ")
        for _, old_start, old_end, start, end in matcher.get_opcodes()
        if end - start > old_end - old_start
    ]
