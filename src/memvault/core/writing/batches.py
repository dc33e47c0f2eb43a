"""Iron rule 5: a batch is planned, shown, and applied only once confirmed."""

from __future__ import annotations

from memvault.core.text.digests import digest
from memvault.core.text.tokens import plural
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError, NeedsConfirmation, as_error
from memvault.records import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from memvault.core.store.workspace import Workspace
    from memvault.records import Step


def confirm(ws: Workspace, steps: Sequence[Step], *, basis: str = "") -> None:
    """Return if the plan may go ahead (or is a dry run, or is empty), else raise NeedsConfirmation.

    A plan's id covers its steps and `basis`: whatever else must be unchanged for it to be the same plan.
    """
    ws.steps += steps
    if not steps or ws.dry_run or ws.yes is True:
        return
    plan_id = digest(f"{steps!r}{basis}", 12)
    if ws.yes != plan_id:
        lead = "The plan has changed since it was shown. It now has" if ws.yes else "This batch has"
        raise NeedsConfirmation(f"{lead} {plural(len(steps), 'step')}, and nothing was changed yet.", steps, plan_id)


NOTES_PER_COMMIT = 200


def commit_in_parts(
    ws: Workspace, label: str, paths: Sequence[str], change: Callable[[Transaction, str], bool],
    findings: list[Finding], on_kept: Callable[[list[str]], None] = lambda part: None,
) -> list[str]:  # fmt: skip
    """Call `change` on each path. Returns those for which it said True, and whose part was kept.

    `on_kept` is given the same paths part by part.

    Exit 2 promises an unchanged vault. So once anything is kept, a failure ends the work without raising,
    and each note that was not reached becomes a finding.
    """
    kept: list[str] = []
    for start in range(0, len(paths), NOTES_PER_COMMIT):
        part = []
        try:
            with Transaction(ws) as tx:
                for done, path in enumerate(paths[start : start + NOTES_PER_COMMIT], start + 1):
                    ws.progress(label, done, len(paths))
                    if change(tx, path):
                        part.append(path)
                tx.commit()
        except (OSError, MemvaultError) as error:
            if ws.dry_run or not (ws.committed or ws.changed):
                raise
            cause = as_error(error)
            left = paths[start:]
            findings += [Finding(path, 1, "not_done", f"Left as it was. {cause.message}", cause.hint) for path in left]
            ws.warn(f"{label} stopped with {plural(len(left), 'note')} left; the rest is kept. {cause.message}")
            break
        kept += part
        on_kept(part)
    return kept
