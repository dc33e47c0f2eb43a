"""A new user's shell in a scratch home, which runs the manual's examples as they are printed.

An `sh` block is a script that must succeed. A `console` block is a transcript: each `$` line must print the
lines below it, where `…` stands for anything. An id in the printed output stands for the real one from then on.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys

from support import REPO

# The start of each line that is not run here, and why.
NOT_RUN = {
    "pipx install": "it needs the package index; test_packaging.py installs the package",
    "claude plugin": "it needs Claude Code; `make test-hosts` installs the plugin",
    "make ": "it runs this suite, or a benchmark",
    "python benchmarks/": "it takes minutes, and data that is not in the repository",
    "memvault completion fish": "it needs fish",
}
ID = re.compile(r"\b[a-z]+-[0-9a-f]{6}(?:[0-9a-f]{4})?\b")


class Home:
    """A new user's shell, which keeps its working directory from one command to the next."""

    def __init__(self, folder):
        self.folder, self.path, self.ids = folder, folder / "home", {}
        self.cwd = self.path
        self.path.mkdir()
        (folder / "bin").mkdir()
        launcher = shlex.join([sys.executable, str(REPO / "scripts/memvault")])
        (folder / "bin/memvault").write_text(f'#!/bin/sh\nexec {launcher} "$@"\n', encoding="utf-8")
        (folder / "bin/memvault").chmod(0o755)
        self.env = {
            "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
            "HOME": str(self.path),
            "LOGNAME": "ana",
            "PYTHONUTF8": "1",
            "PYTHONUNBUFFERED": "1",
        }

    def run(self, script):
        lines = [line for line in script.splitlines() if not line.startswith(tuple(NOT_RUN))]
        script = ID.sub(lambda shown: self.ids.get(shown[0], shown[0]), "\n".join(lines))
        last_folder = self.folder / "cwd"
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", f"trap 'pwd > {shlex.quote(str(last_folder))}' EXIT\n{script}"],
            cwd=self.cwd,
            env=self.env,
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=120,
        )
        self.cwd = last_folder.read_text(encoding="utf-8").strip()
        return done.returncode, done.stdout

    def ok(self, script):
        code, printed = self.run(script)
        assert code == 0, f"{script}\n{printed}"
        return printed

    def follow(self, page):
        text = (REPO / "docs" / page).read_text(encoding="utf-8")
        for language, block in re.findall(r"^```(sh|console)\n(.*?)^```", text, re.S | re.M):
            if language == "sh":
                self.ok(block)
            else:
                for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
                    self.replay(*step.splitlines())

    def replay(self, command, *shown):
        code, printed = self.run(command)
        printed += f"[exit {code}]\n" if code else ""
        assert bool(code) == (bool(shown) and shown[-1].startswith("[exit ")), f"{command}\n{printed}"
        if shown:
            names = ID.findall("\n".join(shown))
            found = re.fullmatch("".join(map(_pattern, shown)), printed)
            assert found, f"{command}\n{printed}"
            for name, real in zip(names, found.groups(), strict=True):
                assert self.ids.setdefault(name, real) == real, f"{name} stands for two ids in: {command}"

    def save(self):
        shutil.copytree(self.path, self.folder / "saved")

    def restore(self):
        """In the same place, since the default vault and the hooks are known by their paths."""
        shutil.rmtree(self.path)
        shutil.copytree(self.folder / "saved", self.path, copy_function=_copy)
        self.cwd, self.ids = self.path / "shop", {}


def _copy(source, target):
    """Nothing changes the files of an installed skill in place, and they are many."""
    return os.link(source, target) if "/skills/" in source else shutil.copy2(source, target)


def _pattern(line):
    if line == "…":
        return r"(?:.*\n)*?"
    words = f"({ID.pattern})".join(map(re.escape, ID.split(line)))
    return re.sub(r"\d{4}\\-\d\d\\-\d\d", lambda _: r"[\d-]{10}", words).replace("…", ".*") + r"\n"
