"""`doctor`."""

from __future__ import annotations

from memvault.core.text.tokens import plural
from memvault.frontends.cli.command import Call, Reply, arg, command
from memvault.frontends.cli.output import finding_lines, runnable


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
