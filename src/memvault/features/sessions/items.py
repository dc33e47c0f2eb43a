"""Adding, editing, ticking and removing items, on the latest text of a note."""

from __future__ import annotations

from memvault.core.markdown.items import (
    CONFIDENCES,
    TAGS,
    Item,
    parse_item,
    render_item,
    split_details,
    split_tag,
    with_checkbox,
)
from memvault.core.markdown.sections import TAGGED_SECTIONS
from memvault.core.merge.change_summaries import describe
from memvault.core.text.digests import random_hex
from memvault.core.text.tokens import one_line
from memvault.core.writing.rules import accept_text, require_own, require_provenance
from memvault.errors import MemvaultError, Refused, did_you_mean
from memvault.features.sessions.lookup import notes_holding
from memvault.records import Record, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.markdown.blocks import Block
    from memvault.core.store.drafts import Draft
    from memvault.core.store.workspace import Workspace
    from memvault.core.writing.transaction import Transaction


class Provenance(Record):
    tag: str | None = None
    confidence: str | None = None
    why: str | None = None
    source: str | None = None
    supersedes: str | None = None


class Similar(Record):
    """An existing fact that a new one nearly repeats."""

    id: str
    text: str
    path: str


class ItemChanged(Result):
    id: str
    path: str
    changed: bool = True  # False if the note already said so.
    similar: list[Similar] = []


class Edit(Record):
    """One change to a draft, made but not yet recorded."""

    action: str
    id: str
    summary: str


def commit_edit(tx: Transaction, draft: Draft, edit: Edit) -> ItemChanged:
    event = tx.record(draft, edit.action, edit.id, edit.summary)
    tx.commit()
    return ItemChanged(edit.id, draft.path, event is not None)


def add_item(ws: Workspace, draft: Draft, section: str, text: str, provenance: Provenance, call: str = "") -> Edit:
    """`call` is the command to show if provenance is lacking."""
    item = _build(ws, draft, Item("", section=section, done=False if section == "todos" else None), text, provenance)
    item.tag = item.tag or ("D" if section == "decisions" else None)
    require_provenance(item, call or f"memvault add {draft.session} {section}")
    # A retry after a lost acknowledgement must not double the item.
    start = render_item(item)
    for block in draft.note.of_kind("item") if section not in ("log", "status", "handoff") else ():
        if (
            block.place == section
            and block.text[:-7] == f"{start} ^{ws.agent}"
            and not _is_superseded(draft, block.item.id)
        ):
            return Edit("add", block.item.id, "")
    item.id = _new_id(ws, draft)
    draft.note.append(section, render_item(item))
    return Edit("add", item.id, describe("add", item))


def edit_item(ws: Workspace, draft: Draft, item_id: str, text: str | None, provenance: Provenance) -> Edit:
    if text is None and provenance == Provenance():
        raise MemvaultError(
            "nothing_to_edit", "No new text or provenance was given.", "Give TEXT, or a flag such as --confidence high."
        )
    blocks = find_item(draft, item_id, single=True)
    whole = blocks[0].item
    # What someone typed under the item stays as it was typed, even if the new text repeats it.
    head, details = split_details(blocks[0].text)
    old = whole.replace(text=parse_item(head, whole.section).text) if details else whole
    if details and text:
        text = text.rstrip().removesuffix(whole.text.removeprefix(old.text))
    new = _build(ws, draft, old, text, provenance)
    if new == old:
        return Edit("edit", old.id, "")
    if new.text != old.text or new.why != old.why or new.supersedes != old.supersedes:
        require_own(ws, old, "reword", draft.session)
    require_provenance(new, f"memvault edit {draft.session} {old.id}")
    new.edited_by = None if old.author == ws.agent else ws.agent
    for block in blocks:
        indent = block.raw[: len(block.raw) - len(block.raw.lstrip(" \t"))]
        lines = "\n".join(line and indent + line for line in render_item(new).split("\n"))
        draft.note.replace(block, lines + split_details(block.text)[1])
    return Edit("edit", old.id, describe("edit", new))


def tick_item(draft: Draft, item_id: str, done: bool = True) -> Edit:
    blocks = find_item(draft, item_id)
    item = blocks[0].item
    if item.done is None and item.section not in ("todos", "questions"):
        raise MemvaultError(
            "not_a_todo", f"{item.id} is under {item.section} and has no checkbox.", "Tick a todo or an open question."
        )
    for block in blocks:
        if bool(block.item.done) != done:
            draft.note.replace(block, with_checkbox(block.text, item.id, done))
    return Edit("tick", item.id, describe("tick" if done else "edit", item))


def remove_item(ws: Workspace, draft: Draft, item_id: str) -> Edit:
    blocks = find_item(draft, item_id, single=True)
    item = blocks[0].item
    require_own(ws, item, "remove", draft.session)
    if not ws.authorized and split_details(blocks[0].text)[1]:
        raise Refused(
            "red_line",
            f"Someone typed lines under {item.id}, and they would be removed with it.",
            f'Supersede it instead, or pass the user\'s request with --authorized "...". See {draft.path}:{item.line}.',
        )
    for block in blocks:
        draft.note.remove(block)
    return Edit("remove", item.id, describe("remove", item))


def find_item(draft: Draft, item_id: str, *, single: bool = False) -> list[Block]:
    """The blocks with that id. With `single`, they must all be one version."""
    item_id = item_id.removeprefix("^")
    blocks = draft.note.blocks_with_id(item_id)
    if not blocks:
        close = did_you_mean(item_id, (item.id for item in draft.note.items()))
        raise MemvaultError(
            "no_item",
            f"{draft.path} has no item {item_id!r}.",
            f"{close}`memvault show {draft.session}` lists the ids.",
        )
    if single and any(block.item.replace(line=0) != blocks[0].item.replace(line=0) for block in blocks[1:]):
        raise MemvaultError(
            "concurrent_edit",
            f"{item_id} was edited in two places at once, and both versions are in the note.",
            f"Choose one first: memvault resolve {item_id} --keep N",
        )
    return blocks


def _build(ws: Workspace, draft: Draft, old: Item, text: str | None, given: Provenance) -> Item:
    """`old` with the new text and provenance. A new tag drops the fields that went with the old one."""
    tag = given.tag.strip("[]`").upper() if given.tag else None
    confidence = given.confidence.lower() if given.confidence else None
    if tag not in (None, *TAGS) or confidence not in (None, *CONFIDENCES):
        raise MemvaultError(
            "bad_provenance",
            f"{given.tag if tag not in (None, *TAGS) else given.confidence!r} is not a tag or confidence.",
            "Tags are U, I, E and D. Confidence is high, medium or low.",
        )
    if text is not None:
        text = accept_text(ws, text, "text")
        if tag is None and old.section in TAGGED_SECTIONS:
            tag, inner, text = split_tag(text)
            text, confidence = accept_text(ws, text, "text") if tag else text, confidence or inner
    kept = old if tag in (None, old.tag) else Item("")
    why, source = (
        one_line(accept_text(ws, value, what)) if value and value.strip() else None
        for value, what in ((given.why, "reason"), (given.source, "source"))
    )
    supersedes = _existing(ws, draft, given.supersedes.removeprefix("^"), old.id) if given.supersedes else None
    return old.replace(
        text=text or old.text, tag=tag or old.tag, confidence=confidence or kept.confidence,
        why=why or kept.why, source=source or kept.source, supersedes=supersedes or old.supersedes,
    )  # fmt: skip


def _existing(ws: Workspace, draft: Draft, item_id: str, own_id: str) -> str:
    if item_id != own_id and (draft.note.blocks_with_id(item_id) or notes_holding(ws, item_id)):
        return item_id
    raise MemvaultError(
        "no_item",
        f"There is no other item {item_id!r} to supersede.",
        "`memvault show` and `memvault search` give ids.",
    )


def _is_superseded(draft: Draft, item_id: str) -> bool:
    return any(f"(supersedes: {item_id})" in block.raw for block in draft.note.blocks)


def _new_id(ws: Workspace, draft: Draft) -> str:
    while True:
        item_id = f"{ws.agent}-{random_hex(6)}"
        if not ws.journal.knows_item(item_id) and not draft.note.blocks_with_id(item_id):
            return item_id
