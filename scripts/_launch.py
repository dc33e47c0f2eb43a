"""Runs a command for a script, from a checkout, an installed skill or a wheel, with nothing on the path."""

import os
import sys


def find_package() -> None:
    """Put the memvault that came with these scripts first on the path."""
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
