"""Keeping a lasting memory's generated lines true: a mark under each claim that has fallen, and no stale quotation.

A mark is a nested line whose id is a hash of its text, so every device writes the same one. It never quotes a claim.
"""

from __future__ import annotations

from itertools import takewhile

from memvault.core.markdown import items
from memvault.core.markdown.blocks import BLANK, CONTINUATION, ITEM
from memvault.core.markdown.items import Item, is_mark, is_signed, signed
from memvault.core.store.events import MARKED
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError
from memvault.features.knowledge.standing import DISPUTED, RETIRED, SUPERSEDED
from memvault.features.reflection.quotations import is_outdated, quoted_ids
from memvault.features.views.outlines import Outlines, notes_holding, of_notes
from memvault.features.views.pages import claim_link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.markdown.note import Note
    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim
    from memvault.features.views.outlines import Outline


def update_marks(ws: Workspace, memory: Outline, today: str) -> bool:
    """Whether they were right already."""
    quoted = (item_id for line in memory.generated if not is_mark(line) for item_id in quoted_ids(line))
    known = Outlines(ws, of_notes(ws, [memory.name, *notes_holding(ws, quoted)]), today, whole=True)
    claims = (memory.claim(row) for row in memory.rows if row[0] in known.tied)
    wanted = {claim.id: signed(line) for claim in claims if (line := _mark(ws, known, claim))}
    present = {line for line in memory.generated if is_mark(line)}
    outdated = _outdated_quotations(ws, memory, known)
    if present == set(wanted.values()) and not outdated:
        return True
    try:
        with Transaction(ws) as tx:
            draft = tx.draft(memory.name)
            _place(draft.note, wanted, outdated)
            if draft.exists and (event := tx.record(draft, MARKED, draft.name, "marked what no longer holds")):
                event.agent = event.person = event.authorized = ""
                tx.commit()
    except MemvaultError as error:
        ws.warn(f"{memory.name} may not show which of its lines no longer hold. {error.message}")
    return False


def _mark(ws: Workspace, known: Outlines, claim: Claim) -> str:
    """Nothing where the line shows its own standing, as when it is ticked or struck through."""
    rulings, standing = known.rulings, known.standing(claim)

    def links(others: list[Claim]) -> str:
        return ", ".join(sorted({claim_link(ws, other, other.id) for other in others})[:3])

    if claim.verdict or claim.cancelled:
        return ""
    if standing.name == SUPERSEDED:
        return f"{items.ENDED} {claim.id} is replaced by {links(rulings.corrections[claim.id])}"
    if standing.name == RETIRED:
        return f"{items.ENDED} {claim.id} was retired by {links([rulings.retirements[claim.id]])}"
    if standing.name == DISPUTED and standing.disputed_with:
        return f"{items.DISPUTED} {claim.id} disagrees with {links(rulings.disputes[claim.id])}"
    return ""


def _outdated_quotations(ws: Workspace, memory: Outline, known: Outlines) -> set[str]:
    rows = {row[0]: (note, row) for note in known.notes for row in note.rows} if memory.generated else {}

    def find(item_id: str) -> Claim | None:
        note, row = rows.get(item_id, (None, []))
        return note.claim(row) if note else known.rulings.by_id.get(item_id)

    def is_gone(item_id: str) -> bool:
        """An agent's item that no journal here has seen may still be on its way from another device."""
        return not Item("", item_id).author or bool(ws.journal.notes_holding(item_id))

    quotations = (line for line in memory.generated if not is_mark(line))
    return {line for line in quotations if is_outdated(line, find, is_gone, known.rulings)}


def _place(note: Note, wanted: dict[str, str], outdated: set[str]) -> None:
    """A line that someone has edited is theirs, and so is one that they have typed under."""
    wrapped = (block for block in note.item_blocks() if f"^{items.AUTHOR}-" in block.parts[2])
    note.rewrite_items({block: items.without_wrapped_marks(block.item_text) for block in wrapped})
    content = [block for block in note.blocks if block.kind != BLANK]
    for block, following in zip(content, [*content[1:], None], strict=True):
        line = block.text.strip()
        if block.kind != ITEM or "\n" in line or not is_signed(line):
            continue
        if is_mark(line):
            if line not in wanted.values():
                note.remove(block)
        elif line in outdated and not (following and following.nested):
            note.remove(block)
    for claim_id, line in wanted.items():
        blocks = note.blocks_with_id(claim_id)
        if blocks and not note.blocks_with_id(line.rpartition("^")[2]):
            indent = blocks[0].raw[: len(blocks[0].raw) - len(blocks[0].raw.lstrip(" \t"))]
            below = note.blocks[note.blocks.index(blocks[0]) + 1 :]
            last = [blocks[0], *takewhile(lambda block: block.reads_as == CONTINUATION, below)][-1]
            note.insert_after(last, f"{indent}\t{line}", ITEM, blocks[0].place)
