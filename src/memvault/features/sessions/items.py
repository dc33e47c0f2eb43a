"""Adding, editing, ticking and removing items, on the latest text of a note."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, Block
from memvault.core.markdown.fields import CONFIDENCES, ItemFields
from memvault.core.markdown.items import TAGS, Item, render_item, split_tag, with_checkbox
from memvault.core.markdown.sections import TAGGED_SECTIONS
from memvault.core.merge.change_summaries import describe
from memvault.core.store.drafts import Draft
from memvault.core.store.workspace import Workspace
from memvault.core.text.dates import AmbiguousDate, parse_date, utc_iso
from memvault.core.text.digests import random_hex
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import one_line
from memvault.core.writing.rules import accept_text, require_own, require_person, require_provenance
from memvault.errors import MemvaultError, Refused, did_you_mean
from memvault.features.sessions.lookup import notes_holding
from memvault.records import Record

MAX_CUE_CHARS = 1000
_CUE_SEPARATOR = pattern(r"[,;，、；،%`\n]")
_REPEATABLE = ("log", "status", "handoff")  # In these sections one text may be added twice.


class Edit(Record):
    """One change to a draft, made but not yet recorded."""

    action: str
    id: str
    summary: str
    section: str | None = None  # Set if the item now says something that it did not.
    corrects: bool = False  # Whether the caller named an item that it supersedes.


def add_item(ws: Workspace, draft: Draft, section: str, text: str, given: ItemFields, call: str = "") -> Edit:
    """`call` is the command to show if provenance is lacking."""
    item = _build(ws, draft, Item("", section=section, done=False if section == "todos" else None), text, given)
    item.tag = item.tag or ("D" if section == "decisions" else None)
    require_provenance(item, call or f"memvault add {draft.session} {section}")
    item.person = ws.person or None
    # A retry after a lost acknowledgement must not double the item.
    start = render_item(item)
    first_line = start.partition("\n")[0]
    for block in [b for b in draft.note.blocks if first_line in b.raw] if section not in _REPEATABLE else ():
        if (
            (block.kind, block.place) == (ITEM, section)
            and block.text[:-7] == f"{start} ^{ws.agent}"
            and _still_stands(ws, draft, block.item.id)
        ):
            return Edit("add", block.item.id, "", corrects=bool(given.supersedes))
    item.id = append_item(ws, draft, section, item)
    return Edit("add", item.id, describe("add", item), section, corrects=bool(given.supersedes))


def append_item(ws: Workspace, draft: Draft, place: str, item: Item) -> str:
    """Write a finished item at the end of its place, signed by this agent. Returns its new id."""
    item_id = _new_id(ws, draft)
    draft.note.append(place, render_item(item.replace(id=item_id, person=ws.person or None)))
    return item_id


def edit_item(ws: Workspace, draft: Draft, item_id: str, text: str | None, given: ItemFields) -> Edit:
    if text is None and given == ItemFields():
        raise MemvaultError(
            "nothing_to_edit", "No new text or provenance was given.", "Give TEXT, or a flag such as --confidence high."
        )
    from memvault.features.sessions.typed_words import own_item, rewritten, typed_inside

    blocks = find_item(draft, item_id, single=True)
    old = own_item(blocks[0])
    if text:  # What someone typed after the item stays as it was typed, even if the new text repeats it.
        text = text.rstrip().removesuffix(blocks[0].item.text.removeprefix(old.text))
    new = _build(ws, draft, old, text, given)
    if new == old and not (old.contests and ws.authorized):  # The user may agree to how it was marked down.
        return Edit("edit", old.id, "", corrects=bool(given.supersedes))
    if new.text != old.text or new.why != old.why or new.supersedes != old.supersedes:
        require_own(ws, old, "reword", draft.session)
    require_provenance(new, f"memvault edit {draft.session} {old.id}")
    if new.tag == "U" and old.tag != "U" and not old.contests and ws.team:  # It will name who said it.
        require_own(ws, old, "put the user's name to", draft.session)
        new.person = ws.person
    new.edited_by = None if ws.is_self(old.author, old.person) else ws.agent
    new.contests = _contest(ws, old, new)
    if displaced := typed_inside(ws, draft, blocks[0], unless_in=new):
        ws.warn(f"Someone typed {one_line(' … '.join(displaced), 120)!r} into {old.id}. That is kept, under its text.")
    draft.note.rewrite_items({block: rewritten(block, new, displaced) for block in blocks})
    section = None if given.supersedes and new.text == old.text else old.section  # It only answers the advice.
    return Edit("edit", old.id, describe("edit", new), section, corrects=bool(given.supersedes))


def tick_item(draft: Draft, item_id: str, done: bool = True) -> Edit:
    blocks = find_item(draft, item_id)
    item = blocks[0].item
    if item.done is None and item.section not in ("todos", "questions"):
        raise MemvaultError(
            "not_a_todo", f"{item.id} is under {item.section} and has no checkbox.", "Tick a todo or an open question."
        )
    changing = (block for block in blocks if bool(block.item.done) != done)
    draft.note.rewrite_items({block: with_checkbox(block.item_text, item.id, done) for block in changing})
    return Edit("tick", item.id, describe("tick" if done else "edit", item))


def remove_item(ws: Workspace, draft: Draft, item_id: str) -> Edit:
    from memvault.features.sessions.typed_words import typed_inside

    blocks = find_item(draft, item_id, single=True)
    item = blocks[0].item
    if not draft.session and not ws.authorized:
        raise Refused(
            "red_line",
            "An agent removes only what it wrote in a session, and this is a lasting memory.",
            f'Run `memvault retire {item.id} --why "..."`, or pass the user\'s request with --authorized "...".',
        )
    require_own(ws, item, "remove", draft.session)
    if not ws.authorized and (blocks[0].parts[2].strip("~ ") or typed_inside(ws, draft, blocks[0])):
        raise Refused(
            "red_line",
            f"Someone typed words into or under {item.id}, and they would be removed with it.",
            f'Supersede it instead, or pass the user\'s request with --authorized "...". See {draft.path}:{item.line}.',
        )
    draft.note.rewrite_items(dict.fromkeys(blocks, ""))
    return Edit("remove", item.id, describe("remove", item))


def require_own_memory(ws: Workspace, path: str) -> None:
    """In a team, the red line runs around each person's memory."""
    if ws.team and not ws.authorized:
        from memvault.features.knowledge.projects import is_anothers_memory

        if is_anothers_memory(ws, path):
            hint = 'If its owner asked for this, pass their words with --authorized "...".'
            raise Refused("red_line", f"{path} is not this person's memory.", hint)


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


def _build(ws: Workspace, draft: Draft, old: Item, text: str | None, given: ItemFields) -> Item:
    """`old` with the new text and fields. A new tag drops the fields that went with the old one."""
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
    if tag == "U":
        require_person(ws, "A [U] claim names who said it")
    kept = old if tag in (None, old.tag) else Item("")
    why, source = (
        one_line(accept_text(ws, value, what)) if value and value.strip() else None
        for value, what in ((given.why, "reason"), (given.source, "source"))
    )
    new = old.replace(
        text=text or old.text,
        tag=tag or old.tag,
        confidence=confidence or kept.confidence,
        why=why or kept.why,
        source=source or kept.source,
        cues=old.cues if given.cues is None else _cues(ws, given.cues),
        until=old.until if given.until is None else _last_day(ws, given.until),
    )
    if (new.source != old.source or source) and not (old.adopted and new.source == old.source):
        new.anchor = _anchor(ws, new.source)
    if given.supersedes:
        new.supersedes = _correctable(ws, draft, given.supersedes.removeprefix("^"), old.id)
    if new.supersedes and (ws.authorized or new.supersedes != old.supersedes):
        new.authorized = users_words(ws)
    return new


def _anchor(ws: Workspace, source: str | None) -> str | None:
    if not source:
        return None
    from memvault.features.knowledge.anchors import Checkout

    return Checkout(ws).anchor_for(source)


def users_words(ws: Workspace) -> str | None:
    """What `--authorized` gave, as an item keeps it, so that the note alone shows that the user asked."""
    return one_line(accept_text(ws, ws.authorized, "authorization"), 200) if ws.authorized else None


def _cues(ws: Workspace, given: str) -> str | None:
    """An empty text clears them."""
    listed = accept_text(ws, given, "list of cues", MAX_CUE_CHARS) if given.strip() else ""
    return ", ".join(dict.fromkeys(filter(None, map(one_line, _CUE_SEPARATOR.split(listed))))) or None


def _last_day(ws: Workspace, given: str) -> str | None:
    """An empty text, or `none`, clears it."""
    if given.strip().lower() in ("", "none"):
        return None
    try:
        day = parse_date(given).date().isoformat()
    except ValueError as error:
        fault = "could be day first or month first" if isinstance(error, AmbiguousDate) else "is not a date"
        hint = "Give the last day on which it holds, as YYYY-MM-DD."
        raise MemvaultError("bad_date", f"--until {one_line(given, 80)!r} {fault}.", hint) from None
    if day < utc_iso(ws.time)[:10]:
        ws.warn(f"{day} has passed already, so no brief will give this.")
    return day


def _contest(ws: Workspace, old: Item, new: Item) -> str | None:
    """Only the user's word ends the user's claim. Another agent that marks it down has started a dispute."""
    if old.tag != "U" and not old.contests:
        return None
    remarked = (new.tag, new.confidence, new.until) != (old.tag, old.confidence, old.until)
    if ws.authorized or (ws.is_self(old.author, old.person) and (remarked or not old.contests)):
        return None
    gives_an_end = new.until and (old.contests or new.until != old.until)
    if new.tag == "U" and not new.hypothesis and not gives_an_end:
        return None
    ws.warn(f'The user said {old.id}, so it stays in force, shown as disputed. If they agree, add --authorized "...".')
    return "U"


def _correctable(ws: Workspace, draft: Draft, item_id: str, own_id: str) -> str:
    if item_id == own_id or not (draft.note.blocks_with_id(item_id) or notes_holding(ws, item_id)):
        raise MemvaultError(
            "no_item",
            f"There is no other item {item_id!r} to supersede.",
            "`memvault show` and `memvault search` give ids.",
        )
    for path in notes_holding(ws, item_id) if ws.team else ():
        require_own_memory(ws, path)
    if own_id:
        from memvault.features.knowledge.knowledge import knowledge_of

        knowledge_of(ws, [draft.name]).require_no_circle(item_id, own_id)
    return item_id


def _still_stands(ws: Workspace, draft: Draft, item_id: str) -> bool:
    from memvault.features.knowledge.knowledge import knowledge_of

    known = knowledge_of(ws, [draft.name], recorded=True)
    claim = known.get(item_id)  # None if an earlier line of this batch added it.
    return claim is None or known.standing(claim).name not in ("superseded", "retired")


def _new_id(ws: Workspace, draft: Draft) -> str:
    while True:
        item_id = f"{ws.agent}-{random_hex(6)}"
        if not ws.journal.knows_item(item_id) and item_id not in draft.note.render():
            return item_id
