"""`doctor`: every check in one pass, and the repairs that cannot lose anything."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from memvault.core.markdown.blocks import PROPERTY
from memvault.core.markdown.frontmatter import KEY, parse_property, render_property, trailing_comment
from memvault.core.policy.gate import policy_faults
from memvault.core.store import files, layout
from memvault.core.store.drafts import Draft
from memvault.core.store.summaries import UNQUOTED_FIX
from memvault.core.store.walk import walk
from memvault.core.store.workspace import Unreadable
from memvault.core.text.tokens import plural
from memvault.core.writing.batches import confirm
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError
from memvault.features.doctor import protocol_notes, schemas
from memvault.features.doctor.journals import (
    UNDERSCORES_SKIPPED,
    WRITE_OFF,
    check_carrier,
    check_hook_log,
    check_journals,
    line_mark,
    skips_the_journals,
)
from memvault.features.doctor.names import check_names
from memvault.features.doctor.notes import check_notes
from memvault.features.sync.sync import sync, unsettled_conflicts
from memvault.features.views.home import BEGIN, END, own_text
from memvault.records import Finding, Result, Step

if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace


class Diagnosis(Result):
    findings: list[Finding]
    fixed: list[Finding]
    notes: list[str]  # Worth knowing, and no fault.


def doctor(ws: Workspace, fix: bool) -> Diagnosis:
    try:
        ws.settings.private  # noqa: B018 - Without the list of private folders, no note may be read.
    except MemvaultError as error:
        return Diagnosis([Finding(layout.SETTINGS, 1, error.code, error.message, error.hint)], [], [])
    with ws.lock:  # Else another process's temporary file would pass for a leftover.
        found = _examine(ws)
        repairs = [(finding, action) for finding in found if (action := _repair_for(ws, finding))] if fix else []
        if fix and (repairs or ws.yes or ws.dry_run):  # An offer is no fault, so alone it never makes --fix exit 3.
            repairs += [(finding, "update") for finding in protocol_notes.old_notes(ws)]
        if repairs:
            ws.settings.require_known_format()
            confirm(ws, [Step(action, finding.path, finding.message) for finding, action in repairs])
            if not ws.dry_run:
                _repair(ws, repairs)
                left = _examine(ws)
                unmended = [*left, *protocol_notes.old_notes(ws)]
                return Diagnosis(left, [finding for finding, _ in repairs if finding not in unmended], _notes(ws))
    return Diagnosis(found, [], _notes(ws))


def _examine(ws: Workspace) -> list[Finding]:
    listing = walk(ws)
    findings = [*_format(ws), *listing.findings, *check_names(ws, listing), *check_journals(ws), *check_hook_log(ws)]
    findings += [*check_notes(ws, listing), *policy_faults(ws), *check_carrier(ws)]
    copies = {finding.path for finding in findings if finding.code == "conflict_copy"}
    findings += [finding for finding in unsettled_conflicts(ws) if finding.path not in copies]
    return sorted(findings, key=lambda finding: (finding.path, finding.line, finding.code))


def _format(ws: Workspace) -> list[Finding]:
    try:
        ws.settings.require_known_format()
    except MemvaultError as error:
        return [Finding(layout.SETTINGS, ws.settings.properties["format"].line, error.code, error.message, error.hint)]
    return []


def _notes(ws: Workspace) -> list[str]:
    notes = [" ".join(UNDERSCORES_SKIPPED)] if skips_the_journals(ws) and not check_carrier(ws) else []
    if not schemas.available():
        notes.append("jsonschema or PyYAML is not installed, so the schema checks were skipped. The others ran.")
    if missing := [name for name in (*layout.PROTOCOL_NOTES, layout.SETTINGS, layout.POLICY) if not ws.exists(name)]:
        notes.append(f"This vault has no {', '.join(missing)}. `memvault init` adds what is missing.")
    notes += protocol_notes.offers(ws)
    with suppress(Unreadable):  # That is a finding.
        if not own_text((ws.read(layout.MOC) or b"").decode(errors="replace")):
            notes.append(f"MOC.md has no generated part. To get one, add a line {BEGIN} and a line {END}.")
    return notes


def _repair_for(ws: Workspace, finding: Finding) -> str | None:
    if finding.fix == "memvault sync":
        return "sync"
    if finding.code in ("torn_journal", "bad_event", "journal_copy"):
        return WRITE_OFF
    if finding.code in ("leftover", "hook_failed"):
        return "delete"
    # The user's own notes are never changed.
    return "quote" if finding.fix == UNQUOTED_FIX and ws.layout.is_managed(finding.path) else None


def _repair(ws: Workspace, repairs: list[tuple[Finding, str]]) -> None:
    with Transaction(ws) as tx:
        for path in dict.fromkeys(finding.path for finding, action in repairs if action == "quote"):
            _quote_values(tx, tx.draft(path))
        if marks := [line_mark(finding) for finding, action in repairs if action == WRITE_OFF]:
            tx.event(
                WRITE_OFF, layout.JOURNALS, f"wrote off {plural(len(marks), 'journal fault')}", data={"lines": marks}
            )
        tx.commit()
    for finding, action in repairs:
        if action == "delete":
            files.remove(os.path.join(ws.root, finding.path))
    protocol_notes.renew(ws, [finding.path for finding, action in repairs if action == "update"])
    ws.catalog.look_again()
    sync(ws)


def _quote_values(tx: Transaction, draft: Draft) -> None:
    for block in draft.note.of_kind(PROPERTY):
        found, key = parse_property(block.text), KEY.match(block.text)
        if found and key and found.fault and found.value:
            comment = trailing_comment(block.text.partition("\n")[0][key.end() :])
            draft.note.replace(block, render_property(key[1], found.value) + comment)
    tx.record(draft, "fix", draft.name, "quoted a property", logged=False, archived=draft.state.archived)
