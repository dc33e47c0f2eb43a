"""Noticing that a new fact nearly repeats an old one, so that a correction supersedes and does not pile up."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM
from memvault.core.markdown.note import Note
from memvault.core.markdown.sections import TAGGED_SECTIONS
from memvault.core.store import layout
from memvault.core.text.stopwords import NEGATIONS, STOP_WORDS
from memvault.core.text.terms import term, terms
from memvault.core.text.tokens import one_line
from memvault.core.text.words import words
from memvault.errors import MemvaultError
from memvault.features.sessions.items import Similar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.markdown.blocks import Block
    from memvault.core.store.drafts import Draft
    from memvault.core.store.workspace import Workspace

# Dice similarity of two sets of terms. One changed term in three gives 0.67.
NEAR = 0.66
_SHOWN = 3
_COMPARED_CHARS = 1000  # Bounds the cost of a huge item.
_FILLER = STOP_WORDS - NEGATIONS  # Rewording adds and drops these.


def report_similar(ws: Workspace, draft: Draft, item_id: str, lasting: list[str]) -> list[Similar]:
    """Warn of facts like the new one, in its own note and in the `lasting` memories."""
    item = draft.note.blocks_with_id(item_id)[0].item
    wanted = _terms(item.text) if item.section in TAGGED_SECTIONS and not item.supersedes else None
    if not wanted:
        return []
    notes = {draft.path: draft.note}
    for path in lasting:
        try:
            text = ws.read_text(path) if path != draft.path else None
        except MemvaultError:
            continue  # The write has succeeded, and this is only advice.
        # Most notes have no item that shares enough to be worth parsing.
        if text and any(_may_match(entry, wanted) for entry in text.split("\n- ")):
            notes[path] = Note(text)
    scored = [
        (score, Similar(block.item.id, block.item.text[:200], path))
        for path, note in notes.items()
        for block in note.of_kind(ITEM)
        if _is_fact(block, in_session=bool(draft.session) and path == draft.path) and _may_match(block.raw, wanted)
        if (score := _likeness(wanted, _terms(block.item.text))) >= NEAR and block.item.id != item_id
    ]
    corrected = {b.item.supersedes for note in notes.values() for b in note.of_kind(ITEM) if "upersedes" in b.raw}
    if any(found.path != layout.session_note(draft.session) and found.id not in corrected for _, found in scored):
        # Any session may have corrected a lasting fact. This sweeps the vault, but few additions come here.
        corrected.update(ws.catalog.superseded())
    similar = [found for _, found in sorted(scored, key=lambda pair: -pair[0]) if found.id not in corrected][:_SHOWN]
    if similar:
        from memvault.core.text.names import shell_word

        ws.warn(
            f"This is a near-duplicate of {similar[0].id} in {similar[0].path}: {one_line(similar[0].text)!r}. "
            f"If it corrects that, run: memvault edit {shell_word(draft.session or draft.path)} {item_id} "
            f"--supersedes {similar[0].id}"
        )
    return similar


def _is_fact(block: Block, *, in_session: bool) -> bool:
    """People keep lasting facts under headings of their own."""
    return block.section in TAGGED_SECTIONS or not (in_session or block.place.partition("\n")[0])


def _terms(text: str) -> set[str]:
    return {term(word) for word in words(text[:_COMPARED_CHARS]) if word not in _FILLER}


def _may_match(raw: str, wanted: set[str]) -> bool:
    """A quick test that no near-duplicate fails."""
    return len(wanted.intersection(terms(raw))) >= len(wanted) * NEAR / (2 - NEAR)


def _likeness(new: set[str], old: set[str]) -> float:
    return 2 * len(new & old) / (len(new) + len(old))
