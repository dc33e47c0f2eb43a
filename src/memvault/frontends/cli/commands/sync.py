"""`sync`."""

from __future__ import annotations

from memvault.frontends.cli.command import Call, Reply, amount, arg, command
from memvault.frontends.cli.output import finding_lines

_LISTED = 20


@command(
    arg("--git", action="store_true", help="also commit, pull and push; exit 5 if the remote was not reached"),
    arg("--timeout", metavar="SECONDS", type=amount, default=60, help="for all of git's transfers (default: 60)"),
    examples=("memvault sync", "memvault sync --git"),
)
def run_sync(call: Call) -> Reply:
    """Reconcile every note, fold in conflict copies and refresh the views."""
    result = call.vault.sync(git=call.args.git, timeout=call.args.timeout)
    lines = [f"changed {path}" for path in result.changed[:_LISTED]]
    if len(result.changed) > _LISTED:
        lines.append(f"and {len(result.changed) - _LISTED:,} more; --json lists them all")
    outcome = ["Everything is committed and pushed."] if result.pushed else [] if lines else ["Nothing to change."]
    return Reply(result, [*lines, *finding_lines([*result.conflicts, *result.findings]), *outcome])
