"""Runs a command for a script, from a checkout, an installed skill or a wheel, with nothing on the path."""

import os
import sys


def _refuse_old_python() -> None:
    """This file and the scripts must stay readable to an old Python, or it would never get this far."""
    found = sys.version.split()[0]
    message = f"memvault needs Python 3.11 or later, and {sys.executable} is {found}."
    hint = "Get one from python.org, with `brew install python` or with `uv python install`, and run this with it."
    sys.stderr.write(f"error: {message}\n{hint}\n")
    if sys.argv[1:2] == ["hook"]:
        raise SystemExit(0)
    if "--json" in sys.argv:
        import json

        print(json.dumps({"ok": False, "error": {"code": "old_python", "message": message, "hint": hint}}))
    raise SystemExit(1 if "hook" in sys.argv else 2)  # A host reads a hook's 2 as "block the prompt".


def find_package() -> None:
    """Put the memvault that came with these scripts first on the path."""
    if sys.version_info < (3, 11):  # noqa: UP036
        _refuse_old_python()
    beside = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    if os.path.basename(beside) != "_data":
        sys.path.insert(0, os.path.join(beside, "src"))
    elif (packages := os.path.dirname(os.path.dirname(beside))) not in sys.path:
        sys.path.append(packages)  # Last, so that no other installed package shadows the standard library.


def launch(module: str, name: str) -> None:
    """Run the command `name` of `memvault.frontends.cli.commands.<module>`, and exit with its code."""
    find_package()
    from memvault.frontends.cli.startup import prepare_process

    prepare_process()
    from memvault.frontends.cli.dispatch import run_command

    declared = getattr(__import__(f"memvault.frontends.cli.commands.{module}", fromlist=["*"]), name)
    raise SystemExit(run_command(os.path.basename(sys.argv[0]), declared, sys.argv[1:]))
