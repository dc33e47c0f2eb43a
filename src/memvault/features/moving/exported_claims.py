"""A claim as one line of JSON: how `export` writes it, and how `adopt` reads it back whole."""

from __future__ import annotations

from memvault.core.markdown.fields import CONFIDENCES, ItemFields
from memvault.core.markdown.items import TAGS, Item
from memvault.core.markdown.verdicts import RETIRE, VERDICTS_PLACE, Verdict, read_verdict
from memvault.core.text.digests import digest
from memvault.core.text.patterns import pattern
from memvault.core.writing.rules import accept_text
from memvault.errors import MemvaultError
from memvault.features.knowledge.knowledge import project_knowledge
from memvault.features.knowledge.standing import RETIRED, SUPERSEDED
from memvault.features.sessions.lookup import project_named_in
from memvault.records import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memvault.core.store.drafts import Draft
    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim
    from memvault.features.knowledge.knowledge import Knowledge
    from memvault.features.moving.json_memory import Records

VERSION_KEY = "memvault"
_SECTIONS = {"fact": "facts", "decision": "decisions", "todo": "todos", "question": "questions"}
_ID = pattern(r"[A-Za-z0-9][A-Za-z0-9-]{0,80}")
_WORD = pattern(r"[\w-]+")


def as_records(known: Knowledge, claims: list[Claim], personal: set[str]) -> list[dict[str, object]]:
    """Each claim with the verdicts on it. `personal` holds the paths of the user's own memories."""
    verdicts: dict[str, list[dict[str, object]]] = {}
    for item in known.rulings.by_id.values():
        if not item.cancelled and (verdict := read_verdict(item.verdict)):
            verdicts.setdefault(verdict.claim, []).append(_record(item))
    return [
        {
            VERSION_KEY: 1,
            **_record(claim),
            "kind": claim.kind,
            "done": claim.done,
            "struck": claim.cancelled,
            "standing": (standing := known.standing(claim)).name,
            "superseded_by": standing.superseded_by,
            "pinned": standing.pinned,
            "project": claim.project or None,
            "session": claim.session or None,
            "path": claim.path,
            "personal": claim.path in personal,
            "verdicts": verdicts.get(claim.id, []),
        }
        for claim in claims
    ]


def _record(item: Claim) -> dict[str, object]:
    return {"id": item.id, "text": item.text, "author": item.author, "added": item.added_iso, **item.item_fields()}


def is_export(records: Records) -> bool:
    return any(isinstance(record, dict) and VERSION_KEY in record and "standing" in record for _, record in records)


def read_back(ws: Workspace, records: Records, name: str, draft: Draft) -> tuple[list[tuple[str, Item]], list[Finding]]:
    """The items that the memory's project lacks, each with its place, and what was left out."""
    known = project_knowledge(ws, project_named_in(draft), recorded=True)
    held = {item.id: item for item in known.items}
    any_personal = any(isinstance(record, dict) and record.get("personal") for _, record in records)
    items: list[tuple[str, Item]] = []
    fallen: dict[str, object] = {}  # An id, and what superseded it.
    skipped = []
    for line, record in records:
        try:
            item = _item(ws, record)
            if any_personal and bool(record.get("personal")) != (draft.kind == "user"):
                whose = "the user's own" if record.get("personal") else "a project's"
                raise MemvaultError(
                    "other_memory", f"This claim is {whose}.", "Adopt the file with --user and with --project."
                )
            ruling = record.get("verdicts")
            verdicts = [_item(ws, each) for each in ruling] if isinstance(ruling, list) else []
        except MemvaultError as error:
            skipped.append(error.finding(name, line))
            continue
        items.append((_SECTIONS.get(str(record.get("kind")), "facts"), item))
        items += [
            (VERDICTS_PLACE, each)
            for each in verdicts
            if (ruled := read_verdict(each.verdict)) and ruled.claim == item.id
        ]
        if record.get("standing") == SUPERSEDED or (
            record.get("standing") == RETIRED and not (verdicts or item.struck)
        ):
            fallen[item.id] = record.get("superseded_by")
        elif (here := held.get(item.id)) and not known.rulings.fall_of(here):  # From an earlier export.
            if item.done or item.struck:
                fallen[item.id] = None
            elif here.text != item.text:
                message = f"{item.id} is worded differently here, and was left as it is."
                skipped.append(Finding(name, line, "differs", message, "Change it with `memvault edit` if you want."))
    ids = {item.id for _, item in items}
    # What ended a claim may have been left behind, in another project. The claim must not come back for that.
    items += [(VERDICTS_PLACE, _retirement(old)) for old, new in fallen.items() if new not in ids]
    # An id names one line in a vault, so a claim that another of its projects has gets a new one here.
    taken = (each for each in ids - held.keys() if set(ws.journal.notes_holding(each)) - {draft.name})
    renamed = {each: f"{each.rpartition('-')[0] or 'adopt'}-{digest(draft.name + each, 6)}" for each in taken}
    moved = ((place, _with_ids(item, renamed)) for place, item in items)
    return [(place, item) for place, item in moved if item.id not in held], skipped


def _item(ws: Workspace, record: Any) -> Item:
    if not isinstance(record, dict) or not all(isinstance(record.get(key), str) for key in ("id", "text")):
        raise MemvaultError("bad_record", "This line is no exported claim.", "Export it again.")
    given = {key: record.get(key) for key in ItemFields._fields} | {"dated": record.get("added")}
    fields = {
        key: accept_text(ws, value, key) for key, value in given.items() if isinstance(value, str) and value.strip()
    }
    if (
        not _ID.fullmatch(record["id"])
        or fields.get("tag") not in (None, *TAGS)
        or fields.get("confidence") not in (None, *CONFIDENCES)
    ):
        raise MemvaultError("bad_record", "This claim's id, tag or confidence cannot be read.", "Export it again.")
    done = record["done"] if isinstance(record.get("done"), bool) else None
    item = Item(accept_text(ws, record["text"], "text"), record["id"], done=done, struck=record.get("struck") is True)
    return item.replace(**fields)


def _retirement(claim_id: str) -> Item:
    verdict = Verdict(RETIRE, claim_id).written
    said = "it had been ended when it was exported"
    return Item(
        f"{claim_id} no longer holds", f"adopt-{digest(verdict, 6)}", why=said, authorized=said, verdict=verdict
    )


def _with_ids(item: Item, renamed: dict[str, str]) -> Item:
    named = {key: getattr(item, key) for key in ("id", "supersedes", "why", "source", "verdict")}
    if item.verdict:  # Its links led to notes that are not here.
        named["text"] = f"Ruled: {item.verdict}"
    return item.replace(**{k: _WORD.sub(lambda word: renamed.get(word[0], word[0]), v) for k, v in named.items() if v})
