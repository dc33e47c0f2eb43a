"""`init`, and `vault-init.sh`."""

from __future__ import annotations

import os

from memvault.core.store.assets import asset_folder
from memvault.core.text.tokens import plural
from memvault.features.init import Initialized
from memvault.frontends.cli.command import Call, Reply, arg, command
from memvault.frontends.cli.output import Table, runnable
from memvault.frontends.launcher import own_command, word
from memvault.vault import Vault, initialize

_FLAGS = (
    arg("--layout", choices=("standard", "classic"), help="classic has 'user memory/' and 'work memory/' at the root"),
    arg("--demo", action="store_true", help="fill it with made-up work, and show the hooks and automations on it"),
    arg("--default", action="store_true", help="use this vault when no other is named"),
    arg("--team", action="store_true", help="share it between people, each with a user memory of their own"),
    arg("--claim-user-memory", action="store_true", help="in a team vault, the user memory from before it is yours"),
)


def _init(call: Call) -> Reply:
    """Make a vault, or add what one lacks. No file is ever overwritten."""
    args = call.args
    if args.demo:
        return _demo(call)
    result = _initialize(call, args.default)
    if args.dry_run:
        return _planned(result)
    made = f"Vault at {result.root} ({plural(len(result.created), 'file')} created)."
    vault = "" if args.default else f" --vault {word(result.root)}"
    start = runnable(f'Open the folder in Obsidian, or start: memvault open my-task --topic "..."{vault}')
    return Reply(result, [made, start])


def _initialize(call: Call, default: bool) -> Initialized:
    args = call.args
    return initialize(
        args.dir, args.layout, default=default, team=args.team, claim=args.claim_user_memory, **call.options
    )


def _planned(result: Initialized) -> Reply:
    return Reply(result, [f"Would create {plural(len(result.created), 'file')} in {result.root}."])


def _demo(call: Call) -> Reply:
    from memvault.frontends.demo.demo import Demo, build_demo, checkout_of, made_up_device, require_room
    from memvault.frontends.demo.story import story_lines

    with made_up_device():
        empty = require_room(os.path.realpath(os.path.expanduser(call.args.dir)))
        result = _initialize(call, default=False)
        if call.args.dry_run:
            return _planned(result)
        demo = build_demo(result.root) if empty else Demo(Vault(result.root).score().score, {})
    if call.args.default:
        Vault.init(result.root, default=True)
    lines: list[str | Table] = [f"A demo vault is at {result.root}", "Its people and their work are made up.", ""]
    if demo.story:
        lines += [*story_lines(demo.story), "", "No model ran: the chats are scripted, and the hooks are real.", ""]
        lines += [Table(("Automation", "Result"), list(demo.automations.items())), ""]
    lines += [f"Governance score: {demo.score:g} of 100" if demo.score is not None else "No score yet.", ""]
    code = checkout_of(result.root)
    steps = _next_steps(result.root, code if os.path.isdir(code) else result.root)  # An older demo has no code.
    return Reply({**result.as_dict(), **demo.as_dict()}, [*lines, *steps])


def _next_steps(root: str, code: str) -> list[str]:
    memvault, vault = own_command(), f"--vault {word(root)}"
    checkout = os.path.dirname(asset_folder("templates"))
    installed = not os.path.isfile(os.path.join(checkout, "pyproject.toml"))
    return [
        "Find what has gone stale, and a decision that was reversed:",
        f"  {memvault} review {vault} --cwd {word(code)}",
        f"Some of its pairs are false alarms, so you judge. Run the answers in {code}",
        "",
        "Read the whole brief, and make the report:",
        f"  {memvault} brief {vault} --cwd {word(code)}",
        f"  {memvault} score {vault} --out report.html",
        "Or open the vault in Obsidian, and start at MOC.md.",
        "",
        "Start a real vault, and connect an agent:",
        *([] if installed else [f"  pipx install {word(checkout)}      # or pip install, in a virtual environment"]),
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
