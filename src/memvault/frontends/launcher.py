"""How to spell a memvault command so that it runs on this machine, whatever is on the PATH."""

from __future__ import annotations

import os
import shlex
import sys

from memvault.core.store.assets import asset_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def base_python() -> str:
    """This Python, outside any virtual environment: the skill needs no package, and outlives a deleted one."""
    base = getattr(sys, "_base_executable", "")
    return base if base and os.path.isfile(base) else sys.executable


def shebang(python: str) -> str:
    """The first lines of a script that runs itself under `python -S`."""
    if len(python.encode()) < 120 and len(python.split()) == 1:
        return f"#!{python} -S\n"
    # The kernel splits a shebang at spaces. The shell reads these lines as a command, and Python as a string.
    return f"#!/bin/sh\n'''exec' {shlex.quote(python)} -S \"$0\" \"$@\"\n' '''\n"


def own_script() -> str:
    return os.path.join(asset_folder("scripts"), "memvault")


def skill_launcher(script: str) -> list[str]:
    """Run directly, a missing script gives exit code 127. `python SCRIPT` would give 2, which blocks a prompt."""
    return [base_python(), "-S", script] if os.name == "nt" else [script]


def own_launcher() -> list[str]:
    """The words that start the copy of memvault which is now running."""
    script = own_script()
    if os.path.isfile(os.path.join(asset_folder("skill"), "scripts", "memvault")):
        return skill_launcher(script)
    if os.path.basename(sys.argv[0]) == "memvault":
        import shutil

        if (found := shutil.which("memvault")) and os.path.realpath(found) == os.path.realpath(sys.argv[0]):
            return ["memvault"]
    return [base_python(), "-S", script]


def shell_line(words: Sequence[str]) -> str:
    if os.name == "nt":  # Forward slashes and double quotes mean the same to cmd, PowerShell and Git Bash.
        return " ".join(f'"{word}"' if " " in word else word for word in (word.replace("\\", "/") for word in words))
    return shlex.join(words)


def command_line(root: str, agent: str, words: str) -> str:
    return f"{shell_line(own_launcher())} {words} {shell_line(['--vault', root, '--agent', agent])}"


def word(text: str) -> str:
    """A name or path as one argument."""
    return shell_line([text])
