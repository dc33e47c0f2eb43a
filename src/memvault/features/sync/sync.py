"""Reconciling the whole vault."""

from __future__ import annotations

from memvault.core.merge.copies import certain_original, is_temporary, possible_originals
from memvault.core.store import files, layout
from memvault.core.store.walk import walk
from memvault.core.text.tokens import one_line
from memvault.core.writing.batches import commit_in_parts
from memvault.core.writing.transaction import Transaction
from memvault.errors import KEEP_DOWNLOADED, MemvaultError, as_error
from memvault.features.sync.conflicts import copy_findings, flagged_findings, lookalike_findings
from memvault.records import Finding, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace


class Synced(Result):
    changed: list[str]
    conflicts: list[Finding]  # What is left for a person.
    findings: list[Finding]  # Notes that could not be reconciled, and values that lost.
    pushed: bool = False  # Whether the git remote now has everything.


def sync(ws: Workspace) -> Synced:
    return report(ws, sync_files(ws))


def sync_files(ws: Workspace) -> list[Finding]:
    ws.settings.require_known_format()
    findings = reconcile_vault(ws)
    try:
        _tidy_up(ws)
    except (OSError, MemvaultError) as error:
        fault = as_error(error)
        # Exit 2 promises an unchanged vault. A view that iCloud has evicted is no reason to fail either.
        if not (ws.committed or ws.changed or fault.hint == KEEP_DOWNLOADED):
            raise
        ws.views_fresh = True
        hint = fault.hint if fault.hint == KEEP_DOWNLOADED else "Run `memvault sync` again."
        ws.warn(f"The notes are merged, but the views are behind. {fault.message} {hint}")
    return findings


def _tidy_up(ws: Workspace) -> None:
    from memvault.features.views.refresh import refresh_all

    if ws.exists(layout.EPISODES):
        from memvault.features.shelf.name_clashes import heal_episodes

        heal_episodes(ws)
    enforce_purges(ws)
    written = len(ws.changed)
    refresh_all(ws)
    if len(ws.changed) > written:  # Copies of views may have gone.
        ws.catalog.look_again()


def report(ws: Workspace, findings: list[Finding]) -> Synced:
    overruled = [
        Finding(
            event.note, 1, "overruled_property",
            f"One property was given two values, and {one_line(str(line), 120)!r} lost.",
            "Set it again if that was the value you wanted.",
        )
        for event in ws.committed
        for line in event.data.get("overruled", ())
    ]  # fmt: skip
    return Synced(sorted(set(ws.changed)), unsettled_conflicts(ws), [*findings, *overruled])


def reconcile_vault(ws: Workspace, folders: list[str] | None = None) -> list[Finding]:
    """Reconcile each managed note whose files or journal entries have changed since it last agreed with them."""
    ws.journal.look_again()
    listing = ws.catalog.listing() if folders is None else walk(ws, *folders)
    signatures: dict[str, str] = {}
    for path, signature in sorted(listing.files.items()):
        for name in _notes_behind(ws, path):
            # A note with a copy or a twin gets no signature, and so is never skipped.
            alone = name not in signatures and layout.live_path(path) == name
            signatures[name] = f"{path}:{signature}" if alone else ""
    bookmark, settled = ws.journal.bookmark(), ws.journal.settled(signatures)
    pending = [name for name, signature in signatures.items() if not signature or settled.get(name) != signature]
    findings: list[Finding] = []

    def heal(tx: Transaction, name: str) -> bool:
        try:
            draft = tx.draft(name)
        except MemvaultError as error:
            findings.append(Finding(name, 1, error.code, error.message, error.hint))
            return False
        # A missing note is no removal, but with no copy it is rebuilt only when a command needs it.
        draft.adopted = draft.adopted and bool(draft.primaries or draft.copies)
        return True

    def settle(healed: list[str]) -> None:
        """After each part, so that a hook that runs out of time keeps its progress."""
        agreed = {name: signatures[name] for name in healed if signatures[name] and name not in ws.unfinished}
        if not ws.dry_run:
            ws.journal.mark_settled({name: seen for name, seen in agreed.items() if files.trusted(seen)}, bookmark)

    commit_in_parts(ws, "Reconciling", pending, heal, findings, settle)
    return findings


def _notes_behind(ws: Workspace, path: str) -> list[str]:
    """The managed notes that a file is, or may be a copy of."""
    if ws.layout.is_managed(path):
        return [layout.live_path(path)]
    folder, _, name = path.rpartition("/")
    if is_temporary(name):
        return []
    source = certain_original(name) or name
    originals = (f"{folder}/{original}" for original in (source, *possible_originals(source)))
    return [layout.live_path(p) for p in originals if ws.layout.is_managed(p)]


def unsettled_conflicts(ws: Workspace) -> list[Finding]:
    """What only a person can settle: flagged edits, and conflict copies of notes that memvault does not merge."""
    findings = [*flagged_findings(ws), *copy_findings(ws), *lookalike_findings(ws)]
    return sorted(findings, key=lambda found: (found.path, found.line))


def enforce_purges(ws: Workspace) -> None:
    """Clean what sync has brought. Call it after reconciling, and before the views are refreshed."""
    if ws.journal.has_purge():
        from memvault.features.purge.late_arrivals import enforce

        enforce(ws)


def reconcile_unless_busy(ws: Workspace, note: str | None = None, *, latest: int = 0) -> None:
    """Record hand edits, so that a sync tool cannot lose them: in one note, in the `latest` to change, or in all.

    It never waits for the lock. Only for all notes does it wait for a new device to read the journals.
    """
    if ws.dry_run or ((note or latest) and ws.behind):
        return
    try:
        if note:
            with Transaction(ws) as tx:
                tx.draft(note)
                tx.commit()
        elif latest and len(notes := ws.catalog.latest_notes(latest)) == latest:
            reconcile_vault(ws, [path.rpartition("/")[0] for path in notes])
        else:
            reconcile_vault(ws)
    except MemvaultError as error:
        if error.code not in ("locked", "newer_format"):
            raise
