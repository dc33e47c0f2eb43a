"""A program written against any release keeps working. `releases/recorder.py` says how to record one."""

import json
import re
import subprocess
import sys

import pytest
from support import REPO, needs

FOLDER = REPO / "tests/project/releases"
RELEASES = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
NOT_RUN = {"--help", "-h", "--semantic", "--download"}  # The last two need a model. They are only looked for in --help.


@needs("git")
@needs("bash")
def test_every_key_argument_and_exit_code_is_still_there():
    done = subprocess.run([sys.executable, FOLDER / "recorder.py", REPO], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    # A key that was null may have a value now.
    today = {
        step: {*said, *(each.partition(": ")[0] for each in said)} for step, said in json.loads(done.stdout).items()
    }
    lost = [
        f"{version}, {step}: {statement}"
        for version, steps in RELEASES.items()
        for step, statements in steps.items()
        for statement in statements
        if statement not in today.get(step, ())
    ]
    assert RELEASES
    assert not lost, "\n".join(lost)


@pytest.mark.parametrize("version", RELEASES)
def test_the_script_uses_every_command_flag_method_tool_and_exit_code(version):
    steps = RELEASES[version]
    common = set(steps["flags of memvault stats"])
    unused = []
    for step, statements in steps.items():
        what, _, name = step.partition(" of ")
        calls = " ".join(f"{each} " for each in steps if re.match(rf"{re.escape(name)}($|[ (])", each))
        if what == "flags" and name.startswith("memvault ") and name != "memvault mcp":
            flags = {flag for flag in statements if flag[0] == "-"} - common - NOT_RUN
            unused += [f"{name} {flag}" for flag in {name, *flags} if f"{flag} " not in calls]
        elif what == "arguments" and name != "Vault.__init__":
            unused += [] if calls else [name]
    assert not unused
    assert {f"exit {code}" for code in range(6)} <= {each for statements in steps.values() for each in statements}
