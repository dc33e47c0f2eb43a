"""Reconciling the whole vault."""

from __future__ import annotations

from memvault.errors import MemvaultError
from memvault.merge.copies import certain_original, is_temporary, possible_originals
from memvault.records import Finding, Result
from memvault.store import files, layout
from memvault.views.refresh import refresh_all
from memvault.writing.transaction import Transaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.store.workspace import Workspace

_NOTES_PER_COMMIT = 200


class Synced(Result):
    changed: list[str]
    conflicts: list[Finding]  # What is left for a person.
    findings: list[Finding]


def sync(ws: Workspace) -> Synced:
    findings = reconcile_vault(ws)
    refresh_all(ws)
    return Synced(sorted(set(ws.changed)), unsettled_conflicts(ws), findings)


def reconcile_vault(ws: Workspace) -> list[Finding]:
    """Reconcile each managed note whose files or journal entries have changed since it last agreed with them."""
    signatures: dict[str, str] = {}
    for path, signature in sorted(ws.catalog.listing().files.items()):
        for name in _notes_behind(ws, path):
            # A note with a copy or a twin gets no signature, and so is never skipped.
            alone = name not in signatures and layout.live_path(path) == name
            signatures[name] = f"{path}:{signature}" if alone else ""
    last_row, settled = ws.journal.last_row(), ws.journal.settled()
    pending = [name for name, signature in signatures.items() if not signature or settled.get(name) != signature]
    findings: list[Finding] = []
    for start in range(0, len(pending), _NOTES_PER_COMMIT):
        with Transaction(ws) as tx:
            for done, name in enumerate(pending[start : start + _NOTES_PER_COMMIT], start + 1):
                ws.progress("Reconciling", done, len(pending))
                try:
                    draft = tx.draft(name)
                    # A missing note is no removal, but with no copy it is rebuilt only when a command needs it.
                    draft.adopted = draft.adopted and bool(draft.primaries or draft.copies)
                except MemvaultError as error:
                    findings.append(Finding(name, 1, error.code, error.message, error.hint))
            tx.commit()
    if not ws.dry_run:
        unsure = {finding.path for finding in findings} | ws.unfinished
        agreed = {name: signatures[name] for name in pending if signatures[name] and name not in unsure}
        ws.journal.mark_settled({name: seen for name, seen in agreed.items() if files.trusted(seen)}, last_row)
    return findings


def _notes_behind(ws: Workspace, path: str) -> list[str]:
    """The managed notes that a file is, or may be a copy of."""
    if ws.layout.kind_of(path) in layout.MANAGED_KINDS:
        return [layout.live_path(path)]
    folder, _, name = path.rpartition("/")
    if is_temporary(name):
        return []
    source = certain_original(name) or name
    originals = (f"{folder}/{original}" for original in (source, *possible_originals(source)))
    return [layout.live_path(p) for p in originals if ws.layout.kind_of(p) in layout.MANAGED_KINDS]


def unsettled_conflicts(ws: Workspace) -> list[Finding]:
    return [
        Finding(
            note.path,
            line,
            "concurrent_edit",
            f"Concurrent edits left two versions of {item_id}.",
            f"memvault resolve {item_id} --keep 1",
        )
        for note in ws.catalog.summaries()
        for item_id, line in note.flagged
    ]
