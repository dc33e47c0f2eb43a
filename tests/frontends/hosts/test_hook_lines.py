"""The one line that cmd, PowerShell and Git Bash are all given on Windows. Each shell that is here runs it."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import WINDOWS

from memvault.frontends.launcher import windows_hook_line

SHELLS = {
    "bash": lambda line: ["bash", "-c", line],
    "pwsh": lambda line: ["pwsh", "-NoProfile", "-Command", line],
    "cmd": lambda line: f'cmd /d /s /c "{line}"',
}


@pytest.mark.parametrize("shell", [shell for shell in SHELLS if shutil.which(shell)])
def test_any_path_arrives_whole_and_a_missing_script_blocks_nothing(shell, tmp_path):
    python = sys.executable
    if not WINDOWS:
        os.symlink(python, python := str(tmp_path / "O'Brien & (x86) python"))
    script = tmp_path / "R&D's 100% $HOME `x ^ é;" / "memvault"
    script.parent.mkdir()
    script.write_text("import json, sys; print(json.dumps([sys.stdin.read(), *sys.argv[1:]]))")
    words = ["hook", "prompt", "--host", "gemini", "--vault", "C:/a'b & $c/%PATH%/`é"]
    command = SHELLS[shell](windows_hook_line(str(script), python, words))
    assert json.loads(subprocess.run(command, input=b"{}", capture_output=True).stdout) == ["{}", *words]
    script.unlink()
    assert subprocess.run(command, input=b"{}", capture_output=True).returncode == 0
