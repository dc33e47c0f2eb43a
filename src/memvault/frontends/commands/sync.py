"""`sync`."""

from __future__ import annotations

from memvault.frontends.command import Call, Reply, command
from memvault.frontends.output import finding_lines


@command(examples=("memvault sync",))
def run_sync(call: Call) -> Reply:
    """Reconcile every note, fold in conflict copies and refresh the views."""
    result = call.vault.sync()
    changed = [f"changed {path}" for path in result.changed] or ["Nothing to change."]
    return Reply(result, [*changed, *finding_lines([*result.conflicts, *result.findings])])
