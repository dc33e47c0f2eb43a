"""`init`."""

from __future__ import annotations

from memvault.api.setup import init
from memvault.frontends.command import Call, Reply, arg, command
from memvault.text.tokens import plural


@command(
    arg("dir", metavar="DIR", help="a new folder, or one that already holds notes"),
    arg(
        "--layout", choices=("standard", "classic"), help="classic keeps 'user memory/' and 'work memory/' at the root"
    ),
    arg("--default", action="store_true", help="use this vault when no other is named"),
    examples=("memvault init ~/memory --default",),
)
def run_init(call: Call) -> Reply:
    """Make a vault, or add what one lacks. No file is ever overwritten."""
    args = call.args
    result = init(args.dir, args.layout, default=args.default, dry_run=args.dry_run, warn=call.output.warn)
    return Reply(result, [f"Vault at {result.root} ({plural(len(result.created), 'file')} created)."])
