"""`purge`."""

from __future__ import annotations

from memvault.core.text.tokens import plural
from memvault.frontends.cli.command import Call, Reply, arg, command, text
from memvault.frontends.cli.output import finding_lines


@command(
    arg("text", metavar="TEXT", type=text, nargs="?", help="- reads it from stdin, out of your shell's history"),
    arg("--item", metavar="ID", help="instead, erase every wording of this item"),
    arg("--session", metavar="SESSION", help="instead, erase this session and its signals, from the journals too"),
    examples=(
        "memvault purge - --yes < leaked.txt",
        "memvault purge --item claude-3f9a2c",
        "memvault purge --session auth",
    ),
)
def run_purge(call: Call) -> Reply:
    """Erase a leaked text from notes, views, journals, conflict copies and the cache (a batch). There is no undo."""
    args = call.args
    result = call.vault.purge(args.text, item=args.item, session=args.session)
    lines = [f"{'Would purge' if args.dry_run else 'Purged'} {plural(len(result.changed), 'file')}."]
    if result.findings:
        lines += ["Left as they were:", *finding_lines(result.findings)]
    lines += ["Out of reach:", *(f"  - {place}" for place in result.cannot_reach)]
    lines += [] if args.session else ["If it is a credential, revoke it."]
    unfinished = f"{plural(len(result.failed), 'file')} could not be purged. Mend that, and run the purge again."
    return Reply(result, [*lines, unfinished], unfinished) if result.failed else Reply(result, lines)
