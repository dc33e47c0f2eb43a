"""Statements from JSON: the MCP memory server's entities and relations, and memories saved from mem0. No I/O."""

from __future__ import annotations

import json

from memvault.core.text.dates import day_of
from memvault.core.text.ndjson import json_or_none
from memvault.core.text.tokens import one_line
from memvault.errors import MemvaultError
from memvault.features.moving.statements import MAX_STATEMENT, Reading, Statement, in_context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Records = list[tuple[int, Any]]  # Each after its line. None for a line that is no JSON.

_DATE_KEYS = ("updatedAt", "updated_at", "createdAt", "created_at")
_LISTS = ("entities", "relations", "results", "memories")


def json_records(text: str, name: str) -> Records:
    """One record a line, or those of one JSON document, however it is laid out."""
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        lines = enumerate(map(str.strip, text.split("\n")), 1)
        records = [(n, json_or_none(line.removesuffix(","))) for n, line in lines if line]
        if records and not any(isinstance(record, dict) for _, record in records):
            where = f" on line {error.lineno}: {error.msg}" if isinstance(error, json.JSONDecodeError) else ""
            raise MemvaultError("bad_json", f"{name} is not valid JSON{where}.", "Mend it, or save it again.") from None
        return records
    if isinstance(whole, dict) and (lists := [whole[key] for key in _LISTS if isinstance(whole.get(key), list)]):
        whole = [record for records in lists for record in records]
    return [(1, record) for record in (whole if isinstance(whole, list) else [whole])]


def read_records(records: Records) -> Reading:
    found = Reading()
    for line, record in records:
        context, texts = _said(record) if isinstance(record, dict) else ([], [])
        if not texts:
            found.skipped.append((line, "a line that is no JSON" if record is None else "a record of an unknown shape"))
        for text, holder in texts:
            if not isinstance(text, str) or not text.strip():
                found.skipped.append((line, "an observation that is no text"))
            elif len(text) > MAX_STATEMENT:
                found.keep_whole(context, text)
            else:
                dated = day_of(*(str(each.get(key)) for each in (holder, record) for key in _DATE_KEYS))
                found.statements.append(Statement(in_context(context, one_line(text)), line, dated))
    return found


def _said(record: dict[str, Any]) -> tuple[list[str], list[tuple[object, dict[str, Any]]]]:
    """The context, and each text with the object that may date it."""
    if "memory" in record:
        return [], [(record["memory"], record)]
    if all(isinstance(record.get(key), str) for key in ("from", "relationType", "to")):
        return [], [(f"{record['from']} {record['relationType'].replace('_', ' ')} {record['to']}", record)]
    name, kind = record.get("name"), record.get("entityType")
    if not isinstance(name, str) or not (kind or "observations" in record):
        return [], []
    observations = record.get("observations") or []
    if not observations:
        return [], [(f"{name} is a {kind}" if kind else name, record)]
    listed = observations if isinstance(observations, list) else [observations]
    texts = [
        (each.get("content") or each.get("text"), each) if isinstance(each, dict) else (each, record) for each in listed
    ]
    return [one_line(f"{name} ({kind})" if kind else name)], texts
