"""`install`, and the help of `hook`."""

from __future__ import annotations

from memvault.errors import MemvaultError
from memvault.frontends.cli.command import Call, Reply, amount, arg, command
from memvault.frontends.cli.output import runnable
from memvault.frontends.hooks.formats import HOOKS, HOSTS
from memvault.frontends.install.hosts import CLIENTS


@command(
    arg(
        "--host",
        choices=(*HOSTS, *CLIENTS),
        required=True,
        help="the agent host; the last three only print an MCP entry",
    ),
    arg("--project", metavar="DIR", nargs="?", const=".", help="for this project only (default: for the user)"),
    arg("--allow", action="store_true", help="also add the permission rule and writable folders that the host needs"),
    arg("--no-mcp", action="store_true", help="leave out the MCP server"),
    arg("--sole-memory", action="store_true", help="switch off the host's own private memory"),
    arg("--uninstall", action="store_true", help="take out what an install added"),
    examples=(
        "memvault install --host claude-code --vault ~/memory",
        "memvault install --host codex --project . --allow --yes",
        "memvault install --host cursor --uninstall",
    ),
)
def run_install(call: Call) -> Reply:
    """Connect an agent host: the skill, hooks, MCP server and a note in its instructions. A batch."""
    from memvault.core.store.layout import Layout, find_root
    from memvault.core.store.state_folder import state_folder
    from memvault.features.moving.memory_files import memory_to_adopt
    from memvault.features.team import keep_person
    from memvault.frontends.install.install import client_entry, install, uninstall
    from memvault.frontends.launcher import word
    from memvault.runner import run

    args = call.args
    if args.host in CLIENTS and args.uninstall:
        client = CLIENTS[args.host]
        hint = f"Take the memvault entry out of its {client.file}."
        raise MemvaultError("usage", f"memvault writes nothing in {client.title}'s settings.", hint)
    # An uninstall must work when the vault is gone, so it runs in a folder that is none.
    root = state_folder() if args.uninstall else find_root(args.vault)
    if args.host in CLIENTS:
        result = run(root, call.options, lambda ws: client_entry(ws, args.host))
        return Reply(result, result.notes)
    if args.uninstall:
        result = run(
            root, call.options, lambda ws: uninstall(ws, args.host, args.project), layout=Layout(classic=False)
        )
    else:
        flags = {"allow": args.allow, "mcp": not args.no_mcp, "sole_memory": args.sole_memory}
        result = run(root, call.options, lambda ws: install(ws, args.host, args.project, **flags))
        run(root, call.options, keep_person)
        for place, personal in memory_to_adopt(args.project or "."):
            if _is_adopted(root, place, personal, args.project):
                continue
            how = runnable(f"memvault adopt {word(place)}{' --user' if personal else ''}")
            result.notes.append(f"There is memory that agents will no longer keep up. To bring it along: {how}")
    title = HOSTS[args.host].title
    done = f"Disconnected {title}. The vault is untouched." if args.uninstall else f"Connected {title} to {root}."
    summary = ["Nothing to change."] if not result.changed else [] if args.dry_run else [done]
    return Reply(result, [*summary, *result.notes])


def _is_adopted(root: str, place: str, personal: bool, folder: str | None) -> bool:
    """Whether `adopt` would find nothing new there."""
    from memvault.vault import Vault

    try:
        return not Vault(root, cwd=folder, dry_run=True).adopt(place, user=personal).plan
    except MemvaultError:
        return False


@command(
    arg("event", choices=HOOKS, help="what has happened in the host"),
    arg("--host", choices=tuple(HOSTS), default="claude-code", help="whose format to use (default: claude-code)"),
    arg("--seconds", metavar="S", type=amount, help="give up after this long (default: within the host's limit)"),
    examples=("""echo '{"session_id": "1", "cwd": "."}' | memvault hook session-start""",),
)
def run_hook(call: Call) -> Reply:
    """Answer a host's hook event: JSON on stdin, JSON or nothing on stdout. Always exits 0.

    `memvault install` sets these up. Failures are logged, and `memvault doctor` shows them.
    """
    raise AssertionError("cli.main answers hooks itself. This declaration is for --help and completion.")
