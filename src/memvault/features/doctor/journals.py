"""Faults in the journals and in this device's hook log."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING

from memvault.core.merge.copies import certain_original
from memvault.core.store import files, layout
from memvault.core.store.events import RECEIVED, Event, TornLine, parse_event, parse_record
from memvault.core.store.journal_files import event_in
from memvault.core.store.obsidian import REMOTELY_SAVE
from memvault.core.text.dates import DAY, timestamp
from memvault.core.text.digests import digest
from memvault.core.text.tokens import plural
from memvault.errors import read_hint, reason_of
from memvault.features.doctor import schemas
from memvault.records import Finding

if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace

HOOK_LOG = "hook-errors.log"
# A journal is append-only, so a torn line is not cut out: an event of this action writes it off.
WRITE_OFF = "write-off"
UNDERSCORES_SKIPPED = (
    "Remotely Save skips names that start with _ by default, so journals and archived sessions stay on one device.",
    "In its advanced settings, turn on syncing of _ files and folders, on every device.",
)
_RECENT = 30 * DAY


def line_mark(finding: Finding) -> str:
    return digest(f"{finding.path}:{finding.line}", 12)


def check_journals(ws: Workspace) -> list[Finding]:
    names = dict(sorted(ws.journal.files.signatures().items()))
    findings: list[Finding] = []
    last_write: dict[tuple[str, str], float] = {}
    shapes: dict[object, str | None] | None = {} if schemas.available() else None
    for done, (name, signature) in enumerate(names.items(), 1):
        ws.progress("Checking journals", done, len(names))
        device, _, file = name.partition("/")
        faults, latest = _checked(ws, name, signature, shapes)
        findings += faults
        writer = (device, file.partition("-")[0])
        last_write[writer] = max(latest, last_write.get(writer, 0))
        if (original := certain_original(file)) and not _purge_explains(ws, name, f"{device}/{original}"):
            message = "Two machines wrote one journal file, so they share a cloned state folder. Both are read."
            fix = "Delete the file 'token' from the state folder of one of them, then run: memvault doctor --fix"
            findings.append(Finding(f"{layout.JOURNALS}/{name}", 1, "journal_copy", message, fix))
    written_off = {mark for event in ws.journal.of_action(WRITE_OFF) for mark in event.data.get("lines", ())}
    return [finding for finding in findings if line_mark(finding) not in written_off] + _shared_names(last_write)


def _purge_explains(ws: Workspace, copy: str, original: str) -> bool:
    """A purge rewrites another device's journal, perhaps while that one appends. Then only one side has new events."""
    if not ws.journal.has_purge():
        return False
    lines = ((ws.journal.files.read(name) or b"").split(b"\n") for name in (copy, original))
    first, second = ({event.id for event in map(event_in, each) if event} for each in lines)
    return first <= second or second <= first


def _checked(
    ws: Workspace, name: str, signature: str, shapes: dict[object, str | None] | None
) -> tuple[list[Finding], float]:
    """A file that was found sound is not read again until it changes. Most are full, and never do."""
    key, basis = f"sound journal {name!a}", f"{shapes is None} {signature}"
    if (latest := ws.catalog.remembered(key, basis)) is not None:
        return [], latest
    settled = files.trusted(signature)
    faults, latest = _check_file(ws, name, shapes)
    if settled and not faults:
        ws.catalog.remember(key, basis, latest)
    return faults, latest


def _check_file(ws: Workspace, name: str, shapes: dict[object, str | None] | None) -> tuple[list[Finding], float]:
    path, findings, latest = f"{layout.JOURNALS}/{name}", [], ""
    data = ws.journal.files.read(name) or b""
    if skipped := ws.journal.files.unreadable.get(path):
        findings.append(
            Finding(path, 1, "unreadable", f"This journal is skipped: {reason_of(skipped)}.", read_hint(skipped))
        )
    for number, line in enumerate(data.split(b"\n"), 1):
        if not line.strip():
            continue
        try:
            event = parse_event(line)
            fault = _event_fault(event, parse_record(line), shapes)
        except TornLine:
            message = "A torn line, as a crash or an unfinished sync leaves. It is skipped."
            findings.append(
                Finding(path, number, "torn_journal", message, "Let sync finish. If it stays: memvault doctor --fix")
            )
            continue
        except ValueError as error:
            fault = str(error)
        if fault:
            findings.append(
                Finding(path, number, "bad_event", f"This line is no valid event: {fault}.", "memvault doctor --fix")
            )
        else:
            latest = event.ts
    return findings, timestamp(latest) or 0


def _event_fault(event: Event, record: dict[str, object], shapes: dict[object, str | None] | None) -> str | None:
    if timestamp(event.ts) is None:
        return "ts is not a time"
    if shapes is None:
        return None
    # The schema is slow, and its verdict is the same for events with the same fields and types.
    shape = (event.id.strip("0123456789abcdef"), len(event.id), *((key, type(value)) for key, value in record.items()))
    if shape not in shapes:
        shapes[shape] = schemas.event_fault(record)
    return shapes[shape]


def _shared_names(last_write: dict[tuple[str, str], float]) -> list[Finding]:
    """A state folder that was reset also leaves two tokens, so one that has fallen silent is not counted."""
    newest = max(last_write.values(), default=0)
    writers: dict[str, int] = {}
    for (device, _), latest in last_write.items():
        writers[device] = writers.get(device, 0) + (newest - latest < _RECENT)
    return [
        Finding(
            f"{layout.JOURNALS}/{device}", 1, "device_name_reused",
            f"The device name {device} is used by {count} machines. Nothing is lost, but history mixes them up.",
            "Give each machine its own MEMVAULT_DEVICE.",
        )
        for device, count in writers.items()
        if count > 1
    ]  # fmt: skip


def skips_the_journals(ws: Workspace) -> bool:
    """Whether the Obsidian plugin Remotely Save may be leaving out each name that starts with `_`, as is its default.

    Its settings hold the user's credentials, so they are not read. A journal from another device shows that it is not.
    """
    return ws.exists(REMOTELY_SAVE) and all(name.startswith(f"{ws.device}/") for name in ws.journal.files.signatures())


def check_carrier(ws: Workspace) -> list[Finding]:
    """It is a fault once another device's writes have come without its journal."""
    if not skips_the_journals(ws) or not any(event.changes for event in ws.journal.of_action(RECEIVED)):
        return []
    return [Finding(layout.JOURNALS, 1, "journals_not_synced", *UNDERSCORES_SKIPPED)]


def check_hook_log(ws: Workspace) -> list[Finding]:
    path = os.path.join(ws.state, HOOK_LOG)
    lines = (files.read_bytes(path) or b"").decode(errors="replace").split("\n")
    if not (lines := [line for line in lines if line.strip()]):
        return []
    try:
        last = "{event} at {ts}: {message}".format(**json.loads(lines[-1]))
    except (ValueError, KeyError, TypeError):
        last = lines[-1][:200]
    message = f"A hook failed {plural(len(lines), 'time')} on this device. The last: {last}"
    return [
        Finding(path, len(lines), "hook_failed", message, "Mend the cause. `memvault doctor --fix` clears the log.")
    ]
