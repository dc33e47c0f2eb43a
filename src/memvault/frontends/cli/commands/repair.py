"""`sync`, `doctor` and `purge`."""

from __future__ import annotations

from memvault.core.text.tokens import plural
from memvault.frontends.cli.command import Call, Reply, amount, arg, command, text
from memvault.frontends.cli.output import finding_lines, rest_line, runnable

_LISTED = 20


@command(
    arg("--git", action="store_true", help="also commit, pull and push; exit 5 if the remote was not reached"),
    arg("--timeout", metavar="SECONDS", type=amount, default=60, help="for all of git's transfers (default: 60)"),
    examples=("memvault sync", "memvault sync --git"),
)
def run_sync(call: Call) -> Reply:
    """Reconcile every note, fold in conflict copies and refresh the views."""
    result = call.vault.sync(git=call.args.git, timeout=call.args.timeout)
    lines = [f"changed {path}" for path in result.changed[:_LISTED]] + rest_line(len(result.changed), _LISTED)
    outcome = ["Everything is committed and pushed."] if result.pushed else [] if lines else ["Nothing to change."]
    return Reply(result, [*lines, *finding_lines([*result.conflicts, *result.findings]), *outcome])


@command(
    arg("--fix", action="store_true", help="mend what is safe to mend (a batch)"),
    arg("--no-hosts", action="store_true", help="check only the vault, and run no installed hook or MCP server"),
    examples=("memvault doctor", "memvault doctor --fix --yes"),
)
def run_doctor(call: Call) -> Reply:
    """Check frontmatter, settings, links, names, conflict copies, journals and secrets. Exits 1 on a fault.

    It also runs each hook and MCP server that `install` set up for this vault. `--fix` installs a dead or
    outdated one again. `--fix --yes` also updates the protocol notes that nobody has edited.
    """
    vault, fix = call.vault, call.args.fix
    if call.args.no_hosts:
        result = vault.doctor(fix=fix)
    else:
        from memvault.frontends.install.checkup import doctor_with_hosts

        result = doctor_with_hosts(vault, call.options, fix=fix)
    for note in result.notes if call.output.as_json else ():
        call.output.note(f"note: {note}")
    faults = f"{plural(len(result.findings), 'fault')} found." if result.findings else ""
    mended = [f"Mended {plural(len(result.fixed), 'fault')}."] if result.fixed else []
    lines = [*finding_lines(result.findings), *(f"note: {runnable(note)}" for note in result.notes), *mended]
    return Reply(result, [*lines, faults or "No faults found."], faults)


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
