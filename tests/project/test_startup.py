"""A command that may not write bytecode beside its source keeps it in the state folder."""

import os
import shutil
import subprocess
import sys

from support import REPO


def test_bytecode_is_kept_outside_the_checkout_and_may_be_damaged(tmp_path):
    shutil.copytree(REPO / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": str(tmp_path / "src")}

    def version():
        command = [sys.executable, "-S", "-m", "memvault", "--version"]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout

    assert version().startswith("memvault ")
    kept = list(tmp_path.glob("state/bytecode/**/*.pyc"))
    assert "dispatch" in [path.name.partition(".")[0] for path in kept]
    assert all("memvault" in path.parts for path in kept)
    assert not list(tmp_path.glob("src/**/*.pyc"))
    for path in kept:
        path.write_bytes(path.read_bytes()[:40])
    assert version().startswith("memvault ")
