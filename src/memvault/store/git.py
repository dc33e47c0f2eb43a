"""Running git: never with a prompt, never without a time limit."""

from __future__ import annotations

import os
import subprocess

# Set inside git's own hooks, where they would point every call at the calling repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def run_git(folder: str, *arguments: str, timeout: float = 10.0) -> subprocess.CompletedProcess[bytes]:
    """Raises OSError if git is missing, and subprocess.TimeoutExpired."""
    environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    environment.update(GIT_TERMINAL_PROMPT="0", LC_ALL="C")
    return subprocess.run(
        ["git", "-C", folder, *arguments],
        stdin=subprocess.DEVNULL, capture_output=True, env=environment, timeout=timeout, check=False,
    )  # fmt: skip


def git_output(folder: str, *arguments: str) -> str | None:
    """What git printed, or None if it failed or is not installed."""
    try:
        done = run_git(folder, *arguments)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(done.stdout).strip() if done.returncode == 0 else None
