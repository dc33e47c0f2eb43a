"""Running git: never with a prompt, never without a time limit, and never leaving a process behind."""

from __future__ import annotations

import os
import signal
import subprocess
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# Set inside git's own hooks, where they would point every call at the calling repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",  # Empty, it also overrides core.askPass and SSH_ASKPASS.
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_EDITOR": ":",
    "LC_ALL": "C",
}


def run_git(
    folder: str, *arguments: str, timeout: float = 10.0, stdin: bytes = b"", variables: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Raises OSError if git is missing, and subprocess.TimeoutExpired."""
    environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    environment.update({**_UNATTENDED, **(variables or {})})
    command, pipe = ["git", "-C", folder, *arguments], subprocess.PIPE
    # In a session of its own, ssh has no terminal to ask on, and one signal reaches every helper.
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
    ) as process:
        try:
            out, err = process.communicate(stdin, timeout)
        except BaseException:
            _stop(process)
            raise
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def _stop(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
        return
    for ending in (signal.SIGTERM, signal.SIGKILL):  # On the first, git removes its lock files.
        try:
            os.killpg(process.pid, ending)
            process.wait(1)
        except (ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            continue


def git_output(folder: str, *arguments: str) -> str | None:
    """What git printed, or None if it failed or is not installed."""
    try:
        done = run_git(folder, *arguments)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(done.stdout).strip() if done.returncode == 0 else None
