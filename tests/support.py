"""Helpers that the tests share."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

from memvault.frontends.cli import main

REPO = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("TEST_DATA") or REPO.parent / "shared" / "data").resolve()  # Each test has its own cwd.
needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="set TEST_DATA to the folder of public vaults and transcripts"
)
WINDOWS = sys.platform == "win32"
ONLY_ON_WINDOWS = "only on Windows: run `make test-windows`"
WINE = WINDOWS and "WINEPREFIX" in os.environ


def missing(program):
    return f"Wine has no {program} for Windows" if WINE else f"missing program: {program}"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=missing(program))


def not_on_windows(lack):
    """For a test of something that Windows does not have. `lack` names it."""
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {lack}")


def wine_gap(lack):
    """For a test that should pass on Windows, and needs something that Wine does not have."""
    return pytest.mark.skipif(WINE, reason=f"Wine has no {lack}")


def skip_under_wine(package):
    """Call it, in a module or a test, before importing a package that holds Rust code."""
    if WINE:
        pytest.skip(f"Wine has no bcryptprimitives.dll, which {package} needs", allow_module_level=True)


def modules_loaded(*words, code=None, stdin="", env=None):
    """By the `memvault` script with those words, or by some code. `-X importtime` would miss most of ours."""
    listing = "import atexit, sys; atexit.register(lambda: print('\\n', *sys.modules, file=sys.stderr))"
    script = f"sys.path.insert(0, {str(REPO / 'scripts')!r})\n{(REPO / 'scripts/memvault').read_text()}"
    command = [sys.executable, "-S", "-c", f"{listing}\n{code or script}", *words]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, env=env, check=True)
    return set(done.stderr.splitlines()[-1].split())


def skip_without_embeddings():
    skip_under_wine("tokenizers")
    pytest.importorskip("onnxruntime")


only_on_windows = pytest.mark.skipif(not WINDOWS, reason=ONLY_ON_WINDOWS)
needs_symlinks = wine_gap("symbolic links")
needs_sh = not_on_windows("POSIX shell")
needs_file_modes = not_on_windows("file modes")
needs_both_cases = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells `A` from `a` by default")
needs_memory_cap = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Device:
    """One machine: its copy of a vault, its state folder and its name."""

    def __init__(self, root, state, name):
        self.root, self.state, self.name = Path(root), Path(state), name

    def env(self, agent=None, now=None):
        chosen = {"MEMVAULT_AGENT": agent, "MEMVAULT_NOW": now}
        own = {"MEMVAULT_VAULT": str(self.root), "MEMVAULT_STATE": str(self.state), "MEMVAULT_DEVICE": self.name}
        return own | {name: value for name, value in chosen.items() if value}

    def run(self, *args, stdin="", agent=None, now=None):
        """Run the command line in this process, which is many times quicker than `spawn`."""
        out, err = io.StringIO(), io.StringIO()
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        with (
            mock.patch.dict(os.environ, self.env(agent, now)),
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            try:
                code = main([str(arg) for arg in args])
            except SystemExit as stop:
                code = stop.code
        return Run(code, out.getvalue(), err.getvalue())

    def spawn(self, *args, stdin="", agent=None, now=None, script=None, cwd=None):
        """Run the command line, or one of the scripts, as a real process with only the standard library."""
        entry = [str(REPO / "scripts" / script)] if script else ["-m", "memvault"]
        env = os.environ | self.env(agent, now) | ({} if script else {"PYTHONPATH": str(REPO / "src")})
        command = [sys.executable, "-S", *entry, *map(str, args)]
        done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", env=env, cwd=cwd)
        return Run(done.returncode, done.stdout, done.stderr)

    def ok(self, command, *args, **options):
        """The JSON of a command that must succeed."""
        done = self.run(command, "--json", *args, **options)
        assert done.code == 0, done
        return done.json

    def fails(self, code, command, *args, **options):
        """The JSON of a command that must exit with `code` and leave the vault as it was."""
        before = self.snapshot()
        done = self.run(command, "--json", *args, **options)
        assert done.code == code, done
        assert done.json["ok"] is False
        assert all(done.json["error"][key] for key in ("code", "message", "hint"))
        assert self.snapshot() == before
        return done.json

    def snapshot(self):
        paths = (path for path in self.root.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def write(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content if isinstance(content, bytes) else content.encode())

    def texts(self, session, section=None):
        return [item["text"] for item in self.ok("show", session)["items"] if section in (None, item["section"])]
