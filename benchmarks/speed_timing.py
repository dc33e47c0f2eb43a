"""Timing whole processes in a vault, for `speed.py`."""

from __future__ import annotations

import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

HERE = Path(__file__).resolve().parent
PYTHON = [os.path.realpath(sys.executable), "-S"]
QUERY = "default value option"


@dataclass
class Command:
    words: list[str]
    project: str = ""  # It runs in that project's checkout.
    event: dict[str, object] = field(default_factory=dict)  # What a host sends to a hook.


Work = Command | Callable[[int], Command]  # The function is given a number that no other run has.


@dataclass
class Bench:
    """One vault, with a state folder and a home of its own."""

    by_cpu: ClassVar[bool] = False

    folder: Path
    seconds: dict[str, float] = field(default_factory=dict)
    megabytes: dict[str, float] = field(default_factory=dict)
    printed: dict[str, list[str]] = field(default_factory=dict)  # What each run of a hook answered.
    serial: itertools.count[int] = field(default_factory=lambda: itertools.count(int(time.time()) % 10**6 * 100))

    @property
    def vault(self) -> str:
        return str(self.folder / "vault")

    def run(self, name: str, work: Work, **env: str) -> float:
        own = {"MEMVAULT_VAULT": self.vault, "MEMVAULT_STATE": str(self.folder / "state"), "MEMVAULT_AGENT": "bench"}
        models = os.environ.get("HF_HOME", os.path.expanduser("~/.cache/huggingface"))
        environment = {**os.environ, **own, "HOME": str(self.folder), "HF_HOME": models, **env}
        command = work(next(self.serial)) if callable(work) else work
        cwd = self.folder / command.project
        with tempfile.TemporaryFile() as event, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            event.write(json.dumps({"cwd": str(cwd), **command.event}).encode())
            event.seek(0)
            start = time.perf_counter()
            process = subprocess.Popen(command.words, stdin=event, stdout=out, stderr=errors, env=environment, cwd=cwd)
            _, status, usage = os.wait4(process.pid, 0)
            elapsed = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            errors.seek(0)
            if process.returncode not in (0, 1) or b"Traceback" in errors.read():
                errors.seek(0)
                raise RuntimeError(f"{command.words[:6]} failed: {errors.read().decode()[-2000:]}")
            if command.event:
                self.printed.setdefault(name, []).append(out.read().decode())
        peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        self.megabytes[name] = max(peak, self.megabytes.get(name, 0))
        return usage.ru_utime + usage.ru_stime if self.by_cpu else elapsed

    def once(self, name: str, work: Work, **env: str) -> None:
        self.seconds[name] = self.run(name, work, **env)
        print(f"{self.folder.name}: {name} {self.seconds[name]:.2f} s", file=sys.stderr)

    def floor(self, work: str, *more: str) -> Command:
        return Command([*PYTHON, str(HERE / "floors.py"), work, self.vault, str(self.folder / "floor.db"), *more])


def memvault(*words: str, project: str = "", **event: object) -> Command:
    """By the script that installed hooks and skills run."""
    return Command([*PYTHON, str(HERE.parent / "scripts/memvault"), *words], project, event)


def medians(rounds: int, work: list[tuple[Bench, str, Work]]) -> None:
    """Each command's median, after one unmeasured run. They take turns, so that drift touches all alike."""
    times = [[bench.run(name, each) for bench, name, each in work] for _ in range(rounds + 1)][1:]
    for (bench, name, _), column in zip(work, zip(*times, strict=True), strict=True):
        bench.seconds[name] = statistics.median(column)


def make(work: Path, name: str, text: str | None, *flags: str) -> Bench:
    """A vault that an earlier run has left there is used again."""
    bench = Bench(work / name)
    if not bench.folder.exists():
        bench.folder.mkdir(parents=True)
        words = [*PYTHON, str(HERE / "speed_vaults.py"), bench.vault, *flags, *(["--text", text] if text else [])]
        bench.run("make", Command(words), MEMVAULT_STATE=str(bench.folder / "maker"))
        del bench.megabytes["make"]
    return bench


def shown(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def table(header: list[str], rows: list[list[str]]) -> None:
    print(*(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)), "", sep="\n", flush=True)
