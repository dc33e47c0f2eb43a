"""Runs a command for a script, from a checkout or an installed skill, with nothing on the path."""

import os
import sys


def launch(module: str, name: str) -> None:
    """Run the command `name` of `memvault.frontends.commands.<module>`, and exit with its code."""
    beside = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    sys.path.insert(0, os.path.join(beside, "src"))
    from memvault.frontends.running import run_command

    declared = getattr(__import__(f"memvault.frontends.commands.{module}", fromlist=["*"]), name)
    raise SystemExit(run_command(os.path.basename(sys.argv[0]), declared, sys.argv[1:]))
