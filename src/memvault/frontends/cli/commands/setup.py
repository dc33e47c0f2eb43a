"""`init`, and `vault-init.sh`."""

from __future__ import annotations

import os
import shlex

from memvault.core.store.assets import asset_folder
from memvault.core.text.tokens import plural
from memvault.features.init import Initialized
from memvault.frontends.cli.command import Call, Reply, arg, command
from memvault.frontends.cli.output import Table
from memvault.vault import initialize

_FLAGS = (
    arg("--layout", choices=("standard", "classic"), help="classic has 'user memory/' and 'work memory/' at the root"),
    arg("--demo", action="store_true", help="fill it with made-up work, and run the nine automations"),
    arg("--default", action="store_true", help="use this vault when no other is named"),
    arg("--team", action="store_true", help="share it between people, each with a user memory of their own"),
    arg("--claim-user-memory", action="store_true", help="in a team vault, the user memory from before it is yours"),
)


def _init(call: Call) -> Reply:
    """Make a vault, or add what one lacks. No file is ever overwritten."""
    args = call.args
    if args.demo:
        from memvault.frontends.demo import require_room

        empty = require_room(os.path.realpath(os.path.expanduser(args.dir)))
    result = initialize(
        args.dir, args.layout, default=args.default, team=args.team, claim=args.claim_user_memory, **call.options
    )
    if args.dry_run:
        return Reply(result, [f"Would create {plural(len(result.created), 'file')} in {result.root}."])
    made = f"Vault at {result.root} ({plural(len(result.created), 'file')} created)."
    if args.demo:
        return _demo(result, empty)
    vault = "" if args.default else f" --vault {shlex.quote(result.root)}"
    return Reply(result, [made, f'Open the folder in Obsidian, or start: memvault open my-task --topic "..."{vault}'])


def _demo(result: Initialized, empty: bool) -> Reply:
    from memvault.frontends.demo import Demo, build_demo
    from memvault.vault import Vault

    demo = build_demo(result.root) if empty else Demo(Vault(result.root).score().score, {})
    lines: list[str | Table] = [f"A demo vault of made-up work is at {result.root}", ""]
    if empty:
        lines += [Table(("Automation", "Result"), list(demo.automations.items())), ""]
    lines += [f"Governance score: {demo.score:g} of 100" if demo.score is not None else "No score yet.", ""]
    return Reply({**result.as_dict(), **demo.as_dict()}, [*lines, *_next_steps(shlex.quote(result.root))])


def _next_steps(root: str) -> list[str]:
    checkout = os.path.dirname(asset_folder("templates"))
    installed = not os.path.isfile(os.path.join(checkout, "pyproject.toml"))
    install = [f"  pipx install {shlex.quote(checkout)}      # or pip install, in a virtual environment"]
    return [
        "Open that folder as a vault in Obsidian, and start at MOC.md.",
        *([] if installed else ["", "Install the command:", *install]),
        "",
        "Try it on the demo:",
        f"  memvault brief auth-refactor --vault {root}",
        f'  memvault search "webhook timeouts" --vault {root}',
        f"  memvault score --out report.html --vault {root}      # says what would raise the score",
        "",
        "Start a real vault, and connect an agent:",
        "  memvault init ~/memory --default",
        "  memvault install --host claude-code",
    ]


run_init = command(
    arg("dir", metavar="DIR", help="a new folder, or one that already holds notes"),
    *_FLAGS,
    examples=(
        "memvault init ~/memory --default",
        "memvault init ~/memvault-demo --demo",
        "memvault init ~/team --team --person Ana",
    ),
)(_init)
script_init = command(arg("--dir", metavar="DIR", required=True, help="where the vault goes"), *_FLAGS)(_init)
