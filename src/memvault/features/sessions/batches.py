"""Many changes to a session's items, applied all or none."""

from __future__ import annotations

import json

from memvault.core.markdown.blocks import split_lines
from memvault.core.markdown.fences import FENCES
from memvault.core.markdown.fields import GIVEN, ItemFields
from memvault.core.markdown.items import Item, parse_item
from memvault.core.markdown.sections import TAGGED_SECTIONS, section_name
from memvault.core.merge.change_summaries import describe
from memvault.core.text.dates import timestamp, utc_iso
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import plural
from memvault.core.writing.batches import confirm
from memvault.core.writing.rules import accept_text
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError
from memvault.features.sessions.item_commands import (
    Advised,
    Related,
    holder_of,
    record_edit,
)
from memvault.features.sessions.items import Edit, add_item, edit_item, remove_item, tick_item
from memvault.features.sessions.lookup import find_section, find_session, project_named_in
from memvault.records import Record, Result, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from memvault.core.store.drafts import Draft
    from memvault.core.store.workspace import Workspace

MARKS = {
    **dict.fromkeys(("+", "add"), "+"),
    **dict.fromkeys(("~", "edit", "modify", "update"), "~"),
    **dict.fromkeys(("-", "−", "–", "remove", "delete"), "-"),
    **dict.fromkeys(("·", ".", "=", "noop", "no-op", "keep"), "·"),
    **dict.fromkeys(("x", "✓", "tick"), "x"),
}
_FORMS = "Each line is one of: '+ SECTION TEXT', '~ ID TEXT', '- ID', 'x ID' (tick) or '· ID'. JSON works too."
_TYPED_FIELD = pattern(r"(?i) ?(?<!\\)[(（](cues|until)[:：]((?:[^()（）]|\([^()]*\))*)[)）]")  # (cues: ship, go live)
_JSON_NAMES = {"op": "mark", "action": "mark", "item": "id", "summary": "text", "because": "why"}


class BatchLine(Record):
    mark: str
    section: str = ""
    id: str = ""
    text: str | None = None
    given: ItemFields = ItemFields()
    where: str = ""  # For error messages.


class Applied(Advised):
    ids: list[str]
    path: str
    project: str | None
    superseded: list[str] = []
    related: list[Related] = []


class Merged(Result):
    session: str
    path: str
    updated: str | None
    changed: bool  # Whether reconciling rewrote the note.
    concurrent: bool  # Whether someone else wrote since the base.
    others: list[str]


def parse_batch(source: str | Sequence[object]) -> list[BatchLine]:
    """From lines of text, JSON (an array, or one object a line) or a list of dictionaries."""
    if isinstance(source, str):
        # Agents often wrap their answer in a code fence. It is blanked, so that lines keep their numbers.
        lines = ["" if line.lstrip().startswith(("#", *FENCES)) else line.strip() for line in split_lines(source)]
        filled = [(n, line) for n, line in enumerate(lines, 1) if line]
        one_a_line = len(filled) > 1 and filled[0][1].endswith("}") and filled[0][1][0] == "{"
        if not filled or filled[0][1][0] not in "[{" or one_a_line:
            return [_from_line(line, n) for n, line in filled]
        data = _load_json("\n".join(lines), 1)
        data = data.get("decisions", data) if isinstance(data, dict) else data
        source = data if isinstance(data, list) else [data]
    return [_from_json(member, f"Entry {n}") for n, member in enumerate(source, 1)]


def _load_json(text: str, first_line: int) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        fault = f"Line {first_line + error.lineno - 1} is not valid JSON: {error.msg}."
    except (ValueError, RecursionError):
        fault = f"The JSON from line {first_line} nests too deep, or holds too long a number."
    raise MemvaultError("bad_batch", fault, _FORMS)


def _from_line(line: str, number: int) -> BatchLine:
    where = f"Line {number}"
    if line.startswith("{"):
        return _from_json(_load_json(line, number), where)
    mark, subject, text = [*line.split(None, 2), "", ""][:3]
    mark = _mark(mark, where)
    second, rest = [*text.split(None, 1), "", ""][:2]
    if mark == "+" and not section_name(subject) and section_name(f"{subject} {second}"):  # As in `+ Key Facts …`.
        subject, text = f"{subject} {second}", rest
    subject = subject.rstrip(":")
    if mark != "+" and (mark != "~" or not text):
        return BatchLine(mark, id=subject, where=where)
    # A batch gives cues in brackets like any field, and its bad date is an error where a note's stays text.
    typed = {name.lower(): value for name, value in _TYPED_FIELD.findall(text)}
    item = parse_item(f"- {_TYPED_FIELD.sub('', text).lstrip(':| ')} ^no-id").replace(**typed)
    given = ItemFields(**{name: getattr(item, name) for name in GIVEN})
    return BatchLine(
        mark, subject if mark == "+" else "", subject if mark == "~" else "", item.text or None, given, where
    )


def _from_json(member: object, where: str) -> BatchLine:
    if isinstance(member, dict) and isinstance(cues := member.get("cues"), list):
        member = {**member, "cues": ", ".join(map(str, cues))}
    if not isinstance(member, dict) or not all(isinstance(value, str | None) for value in member.values()):
        raise MemvaultError("bad_batch", f"{where} is not an object whose values are text.", _FORMS)
    values = {str(name).lower(): value for name, value in member.items() if value is not None}
    fields = {_JSON_NAMES.get(name, name): value for name, value in values.items()}
    given = ItemFields(**{name: fields.pop(name, None) for name in GIVEN})
    if unknown := fields.keys() - {"mark", "section", "id", "text"}:
        raise MemvaultError(
            "bad_batch",
            f"{where} has the unknown key {min(unknown)!r}.",
            "Keys are mark, section, id, text and add's flags.",
        )
    return BatchLine(_mark(fields.pop("mark", ""), where), given=given, where=where, **fields)


def _mark(word: str, where: str) -> str:
    if word.lower() not in MARKS:
        raise MemvaultError("bad_batch", f"{where} does not start with a mark.", _FORMS)
    return MARKS[word.lower()]


def apply(ws: Workspace, session: str, lines: list[BatchLine]) -> Applied:
    """An id that is not in the session is looked for in the rest of its project."""
    if not lines:
        raise MemvaultError("bad_batch", "There is nothing to apply.", _FORMS)
    with Transaction(ws) as tx:
        own = find_session(ws, session, tx)
        drafts = [holder_of(tx, own, line.id) if line.id and line.mark != "·" else own for line in lines]
        held = (draft.note.blocks_with_id(line.id) for line, draft in zip(lines, drafts, strict=True) if line.id)
        named = [block.text for blocks in held for block in blocks]
        edits = [(draft, edit) for line, draft in zip(lines, drafts, strict=True) if (edit := _edit(ws, draft, line))]
        made = [(draft, edit) for draft, edit in edits if edit.summary]
        if len(made) > 1:
            confirm(
                ws, [Step(edit.action, draft.path, edit.summary) for draft, edit in made], basis=repr((named, lines))
            )
        for draft in dict.fromkeys(draft for draft, _ in made):
            whole = _as_one(draft, [edit for holder, edit in made if holder is draft])
            record_edit(tx, draft, whole, in_passing=draft is not own)
        tx.commit()
    result = Applied([edit.id for _, edit in edits], own.path, project_named_in(own))
    result.follow_up(ws, edits)
    return result


def _as_one(draft: Draft, edits: list[Edit]) -> Edit:
    if len(edits) == 1:
        return edits[0]
    return Edit("apply", draft.name, f"{plural(len(edits), 'change')}: {'; '.join(edit.summary for edit in edits)}")


def _edit(ws: Workspace, draft: Draft, line: BatchLine) -> Edit | None:
    try:
        if line.mark == "+":
            return add_item(ws, draft, find_section(line.section), line.text or "", line.given)
        if line.mark == "~":
            return edit_item(ws, draft, line.id, line.text, line.given)
        if line.mark == "-":
            return remove_item(ws, draft, line.id)
        return tick_item(draft, line.id) if line.mark == "x" else None
    except MemvaultError as error:
        if not line.where:
            raise
        raise type(error)(
            error.code, f"{line.where}: {error.message} Nothing was applied.", error.hint, **error.details
        ) from None


def log_change(ws: Workspace, session: str, line: BatchLine) -> Applied:
    """One change, as `context-update.py log` takes it. Without an id, `~` and `-` record a hand edit."""
    line = line.replace(mark=_mark(line.mark, "--mark"))
    section = find_section(line.section)
    with Transaction(ws) as tx:
        draft = find_session(ws, session, tx)
        text = accept_text(ws, line.text or "", "summary")
        spellings = {text, parse_item(f"- {text} ^no-id").text if section in TAGGED_SECTIONS else text}
        same = [item for item in draft.note.items() if item.section == section and item.text in spellings]
        edit = None
        if line.mark == "+" and same:
            ids = [same[0].id]
        elif edit := _edit(ws, draft, line) if line.mark == "+" or line.id else None:
            ids = [edit.id]
            tx.record(draft, edit.action, edit.id, edit.summary)
        else:
            ids = []
            tx.record(draft, "note", draft.name, describe(line.mark, Item(text, section=section)), always=True)
        tx.commit()
    result = Applied(ids, draft.path, project_named_in(draft))
    result.follow_up(ws, [(draft, edit)] if edit else [])
    return result


def merge(ws: Workspace, session: str, base: str | None) -> Merged:
    """Reconcile one session, and say whether anyone else has written to it since `base`."""
    since = timestamp(base)
    if base and since is None:
        raise MemvaultError(
            "bad_time", f"--base {base!r} is not a clear time.", "Pass the note's `updated` value as you last read it."
        )
    with Transaction(ws) as tx:
        draft = find_session(ws, session, tx)
        tx.commit()
    updated = timestamp(draft.note.get("updated"))
    later = [] if since is None else ws.journal.latest_events(draft.name, since=since + 0.001)
    writers = {event.agent for event in later if event.logged}
    others = sorted(writers - {ws.agent})
    # A later `updated` that no event here explains came by hand, or without its journal.
    unexplained = (
        since is not None
        and updated is not None
        and updated > since
        and not any(e.ts == utc_iso(updated) for e in later)
    )
    return Merged(
        draft.session, draft.path, draft.note.get("updated"), bool(ws.changed), bool(others) or unexplained, others
    )
