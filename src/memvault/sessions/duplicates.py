"""Noticing that a new fact nearly repeats an old one, so that a correction supersedes and does not pile up."""

from __future__ import annotations

from memvault.errors import MemvaultError
from memvault.markdown.blocks import ITEM
from memvault.markdown.note import Note
from memvault.markdown.sections import TAGGED_SECTIONS
from memvault.sessions.items import Similar
from memvault.text.words import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.store.drafts import Draft
    from memvault.store.workspace import Workspace

# Dice similarity of two sets of words. One changed word in four gives 0.75.
NEAR = 0.7
_SHOWN = 3


def report_similar(ws: Workspace, draft: Draft, item_id: str, lasting: list[str]) -> list[Similar]:
    """Warn of facts like the new one, in its own note and in the `lasting` memories."""
    item = draft.note.blocks_with_id(item_id)[0].item
    if item.section not in TAGGED_SECTIONS or item.supersedes:
        return []
    wanted = _terms(item.text)
    scored = _near(draft.note, draft.path, wanted, item_id)
    for path in lasting:
        try:
            text = ws.read_text(path) if path != draft.path else None
        except MemvaultError:
            continue  # The write has succeeded, and this is only advice.
        # Most lines share too few words to be worth parsing.
        if text and any(_may_match(line, wanted) for line in text.split("\n")):
            scored += _near(Note(text), path, wanted, item_id)
    similar = [found for _, found in sorted(scored, key=lambda pair: -pair[0])[:_SHOWN]]
    for found in similar[:1]:
        ws.warn(
            f"This is a near-duplicate of {found.id} in {found.path}: {found.text!r}. If it corrects that, run: "
            f"memvault edit {draft.session or repr(draft.path)} {item_id} --supersedes {found.id}"
        )
    return similar


def _terms(text: str) -> set[str]:
    return {word.removesuffix("s") or word for word in words(text)}


def _may_match(raw: str, wanted: set[str]) -> bool:
    lower = raw.casefold()
    return 2 * sum([term in lower for term in wanted]) >= len(wanted)


def _near(note: Note, path: str, wanted: set[str], own_id: str) -> list[tuple[float, Similar]]:
    facts = [block for block in note.of_kind(ITEM) if block.section in TAGGED_SECTIONS]
    superseded = {block.item.supersedes for block in facts if "upersedes" in block.raw}
    scored = []
    for item in (block.item for block in facts if wanted and _may_match(block.raw, wanted)):
        terms = _terms(item.text)
        score = 2 * len(terms & wanted) / (len(terms) + len(wanted))
        if score >= NEAR and item.id != own_id and item.id not in superseded:
            scored.append((score, Similar(item.id, item.text[:200], path)))
    return scored
