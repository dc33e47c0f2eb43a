"""Iron rule 5: a batch is planned, shown, and applied only once confirmed."""

from __future__ import annotations

from memvault.errors import NeedsConfirmation
from memvault.text.digests import digest
from memvault.text.tokens import plural

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from memvault.records import Step
    from memvault.store.workspace import Workspace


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
