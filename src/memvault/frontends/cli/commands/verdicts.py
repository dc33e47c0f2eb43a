"""`retire`, `confirm` and `pin`."""

from __future__ import annotations

from memvault.frontends.cli.command import Call, Reply, arg, command, text
from memvault.frontends.cli.output import runnable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.features.review.answers import Ruled

_ID = arg("id", metavar="ID", help="a claim's id, in any session or lasting memory")


def _receipt(call: Call, result: Ruled, verb: str) -> Reply:
    if not result.changed:
        return Reply(result, [f"Unchanged: {result.id} is {result.standing}."])
    outcome = "" if call.args.dry_run else f" It is {result.standing}. To take this back: memvault undo {result.event}"
    return Reply(result, [runnable(f"{verb} {result.id}.{outcome}")])


@command(
    _ID,
    arg("--why", metavar="W", type=text, help="why it no longer holds"),
    arg("--for", metavar="NEW_ID", dest="for_id", help="the newer claim that replaces it"),
    examples=(
        'memvault retire claude-3f9a2c --why "the queue was removed"',
        "memvault retire claude-3f9a2c --for codex-91b0e4",
    ),
)
def run_retire(call: Call) -> Reply:
    """Say that a claim no longer holds. It leaves every brief, and stays in its note and in search.

    What the user said needs --authorized, or a replacement that the user said too.
    """
    args = call.args
    return _receipt(call, call.vault.retire(args.id, why=args.why, for_id=args.for_id), "Retired")


@command(
    _ID,
    arg("--source", metavar="S", help="where it can be seen now (default: its own source, as it is now)"),
    arg("--beside", metavar="OTHER_ID", help="instead, say that it and this other claim are both true"),
    examples=(
        "memvault confirm claude-3f9a2c --source src/pay.py:92",
        "memvault confirm claude-3f9a2c --beside codex-91b0e4",
    ),
)
def run_confirm(call: Call) -> Reply:
    """Say that a claim still holds, after you have checked it."""
    args = call.args
    return _receipt(call, call.vault.confirm(args.id, source=args.source, beside=args.beside), "Confirmed")


@command(_ID, arg("--clear", action="store_true", help="unpin it"), examples=("memvault pin claude-3f9a2c",))
def run_pin(call: Call) -> Reply:
    """Put a claim first in every brief of its project. A correction inherits the pin."""
    args = call.args
    return _receipt(call, call.vault.pin(args.id, clear=args.clear), "Unpinned" if args.clear else "Pinned")
