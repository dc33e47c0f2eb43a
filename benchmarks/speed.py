"""Times whole memvault processes beside their floors and peers, and prints Markdown tables."""

from __future__ import annotations

import argparse
import compileall
import itertools
import json
import os
import platform
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
PYTHON = [os.path.realpath(sys.executable), "-S"]
QUERY = "default value option"
SWEEPS = ("index", "provenance", "decay", "score", "sync")
PEERS = ("ripgrep", "qmd", "basic-memory")

Words = list[str] | Callable[[int], list[str]]


@dataclass
class Bench:
    """One vault, with a state folder and a home of its own."""

    folder: Path
    seconds: dict[str, float] = field(default_factory=dict)
    megabytes: dict[str, float] = field(default_factory=dict)
    serial: itertools.count[int] = field(default_factory=itertools.count)

    @property
    def vault(self) -> str:
        return str(self.folder / "vault")

    def run(self, name: str, words: Words, **env: str) -> float:
        own = {"MEMVAULT_VAULT": self.vault, "MEMVAULT_STATE": str(self.folder / "state"), "MEMVAULT_AGENT": "bench"}
        environment = {**os.environ, **own, "HOME": str(self.folder), "PYTHONPATH": str(HERE.parent / "src"), **env}
        command = words(next(self.serial)) if callable(words) else words
        with tempfile.TemporaryFile() as errors, open(self.folder / "event.json", "rb") as event:
            start = time.perf_counter()
            process = subprocess.Popen(
                command, stdin=event, stdout=subprocess.DEVNULL, stderr=errors, env=environment, cwd=self.folder
            )
            _, status, usage = os.wait4(process.pid, 0)
            elapsed = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in (0, 1):
                errors.seek(0)
                raise SystemExit(f"{command} failed: {errors.read().decode()[-2000:]}")
        peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        self.megabytes[name] = max(peak, self.megabytes.get(name, 0))
        return elapsed

    def once(self, name: str, words: Words, **env: str) -> None:
        self.seconds[name] = self.run(name, words, **env)
        print(f"{self.folder.name}: {name} {self.seconds[name]:.2f} s", file=sys.stderr)

    def floor(self, work: str, *more: str) -> list[str]:
        return [*PYTHON, str(HERE / "floors.py"), work, self.vault, str(self.folder / "floor.db"), *more]


def memvault(*words: str) -> list[str]:
    return [*PYTHON, "-m", "memvault", *words]


def medians(rounds: int, work: list[tuple[Bench, str, Words]]) -> None:
    """Each command's median, after one unmeasured run. They take turns, so that drift touches all alike."""
    times = [[bench.run(name, words) for bench, name, words in work] for _ in range(rounds + 1)][1:]
    for (bench, name, _), column in zip(work, zip(*times, strict=True), strict=True):
        bench.seconds[name] = statistics.median(column)


def make(work: Path, name: str, text: str | None, *flags: str) -> Bench:
    bench = Bench(work / name)
    bench.folder.mkdir()
    # What a host sends before an edit outside the vault. Only the hook reads it.
    event = {"session_id": "1", "cwd": str(bench.folder), "tool_name": "Edit", "tool_input": {"file_path": "main.py"}}
    (bench.folder / "event.json").write_text(json.dumps(event))
    command = [*PYTHON, str(HERE / "speed_vaults.py"), bench.vault, *flags, *(["--text", text] if text else [])]
    bench.once("make", command, MEMVAULT_STATE=str(bench.folder / "maker"))
    del bench.megabytes["make"]
    return bench


def time_vault(bench: Bench, new: Bench, rounds: int) -> None:
    bench.once("bare FTS5 build", bench.floor("build"))
    bench.once("first index", memvault("search", QUERY))
    bench.once("first sync", memvault("sync"))
    bench.once("first link", memvault("link", "--yes"))
    bench.once("first doctor", memvault("doctor"))
    for each in (bench, new):
        each.run("open", memvault("open", "session-10", "--project", "project-10"))

    def add(n: int) -> list[str]:
        return memvault("add", "session-10", "facts", f"Measurement {n} of the write path", "--tag", "U")

    idle_hook = memvault("hook", "pre-tool")
    bare = [*PYTHON, "-c", "pass"]
    medians(15, [(bench, "python", bare), (bench, "add", add), (new, "add", add), (bench, "hook", idle_hook)])
    bench.seconds["add, new vault"] = new.seconds["add"]
    reads = {
        "sweep + query": bench.floor("query", QUERY), "search": memvault("search", QUERY),
        "open": memvault("open", "session-10"), "brief": memvault("brief", "session-10"),
    }  # fmt: skip
    sweeps = {"sweep": bench.floor("sweep"), **{name: memvault(name) for name in SWEEPS}}
    others = {
        "show": memvault("show", "session-10"), "changes": memvault("changes"), "stats": memvault("stats"),
        "history": memvault("history", "session-10"), "archive": memvault("archive", "--dry-run"),
        "reflect": memvault("reflect", "project-10"), "link": memvault("link", "--yes"), "doctor": memvault("doctor"),
        "log": lambda n: memvault("log", "session-10", f"Line {n}"),
        "remember": lambda n: memvault("remember", f"Lasting fact {n}", "--project", "project-10", "--tag", "U"),
        "close": lambda n: memvault("close", "session-20", "--handoff", f"Handoff {n}"),
    }  # fmt: skip
    for group, count in ((reads, rounds), (sweeps, rounds), (others, min(rounds, 3))):
        medians(count, [(bench, name, words) for name, words in group.items()])


def time_peers(bench: Bench, notes: int) -> None:
    if shutil.which("rg"):
        medians(5, [(bench, "ripgrep search", ["rg", "-il", "-g", "*.md", QUERY.replace(" ", "|"), bench.vault])])
    if shutil.which("qmd"):
        bench.once("qmd first index", ["qmd", "collection", "add", bench.vault, "--name", "bench"])
        medians(5, [(bench, "qmd search", ["qmd", "search", QUERY])])
    if shutil.which("basic-memory") and notes <= 1000:  # It takes minutes for each thousand notes.
        copy = shutil.copytree(bench.vault, bench.folder / "copy", ignore=shutil.ignore_patterns("_changes"))
        settings = {
            "CONFIG_DIR": str(bench.folder / "basic-memory"), "HOME": str(copy), "NO_PROMOS": "1",
            "FORCE_LOCAL": "true", "AUTO_UPDATE": "false", "LOGFIRE_ENABLED": "false", "DEFAULT_SEARCH_TYPE": "text",
        }  # fmt: skip
        env = {"HF_HUB_OFFLINE": "1", **{f"BASIC_MEMORY_{name}": value for name, value in settings.items()}}
        bench.once("basic-memory first index", ["basic-memory", "reindex", "--search"], **env)
        bench.once("basic-memory search", ["basic-memory", "tool", "search-notes", QUERY], **env)
        append = ["edit-note", "references/notes/0/note-1", "--operation", "append", "--content", "- line"]
        bench.once("basic-memory append", ["basic-memory", "tool", *append], **env)


def time_linking(work: Path, text: str | None) -> list[list[str]]:
    small, large = (make(work, f"links-{n}", text, "0", "--projects", str(n)) for n in (500, 5000))
    rows = []
    for method in ("tfidf", "bigram"):
        for bench in (small, large):
            shutil.rmtree(bench.folder / "state", ignore_errors=True)
            bench.once(method, memvault("link", "--method", method, "--yes"))
        times = [bench.seconds[method] for bench in (small, large)]
        rows.append([f"`{method}`", *map(shown, times), f"{times[1] / times[0]:.1f}×"])
    return rows


def time_cloud_devices(work: Path, text: str | None) -> list[list[str]]:
    bench = make(work, "cloud", text, "0", "--projects", "1", "--facts", "2000", "--devices", "500")

    def remember(n: int) -> list[str]:
        return memvault("remember", f"Lasting fact {n}", "--project", "project-0", "--tag", "U")

    bench.once("new device", remember)
    medians(7, [(bench, "remember", remember)])
    journals = [path.stat().st_size for path in Path(bench.vault).glob("context/_changes/*/*")]
    rev = Path(bench.vault, "memory/work/project-0/MEMORY.md").read_text(encoding="utf-8").splitlines()[-1]
    return [
        ["`remember` on a new device", shown(bench.seconds["new device"])],
        ["`remember` after that", shown(bench.seconds["remember"])],
        ["Journals", f"{len(journals)} files, {sum(journals) / 2**20:.1f} MB"],
        ["`rev`", f"{len(rev) / 1024:.0f} KB"],
    ]


def shown(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def table(header: list[str], rows: list[list[str]]) -> None:
    print(*(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)), "", sep="\n", flush=True)


def report(benches: dict[int, Bench]) -> None:
    floors = {"add": "python", "hook": "python", "first index": "bare FTS5 build", **dict.fromkeys(SWEEPS, "sweep")}
    floors |= dict.fromkeys(("search", "open", "brief"), "sweep + query")

    def cell(bench: Bench, name: str) -> str:
        if name not in bench.seconds:
            return ""
        ratio = f" ({bench.seconds[name] / bench.seconds[floors[name]]:.1f}×)" if name in floors else ""
        return shown(bench.seconds[name]) + ratio

    names = dict.fromkeys(name for bench in benches.values() for name in bench.seconds if name != "make")
    rows = [[name, floors.get(name, ""), *(cell(bench, name) for bench in benches.values())] for name in names]
    growth = [f"{b.seconds['add'] / b.seconds['add, new vault']:.2f}×" for b in benches.values()]
    peaks = [
        sorted((size, name) for name, size in b.megabytes.items() if not name.startswith(PEERS))
        for b in benches.values()
    ]
    rows.append(["add against a new vault", "", *growth])
    rows += [["peak memory", "", *(f"{p[-n][0]:.0f} MB ({p[-n][1]})" for p in peaks)] for n in (1, 2, 3)]
    table(["Work", "Floor", *(f"{size:,} notes" for size in benches)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", metavar="DIR", help="Markdown to draw text from (default: Python's reference)")
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000, 100_000])
    parser.add_argument("--skip", nargs="*", default=[], choices=("peers", "linking", "devices"))
    args = parser.parse_args()
    text = args.text and os.path.abspath(args.text)
    compileall.compile_dir(HERE.parent / "src", quiet=1)
    versions = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    print(f"{platform.platform()}, {os.cpu_count()} cores, {versions}\n")
    with tempfile.TemporaryDirectory(prefix="memvault-bench-") as folder:
        work, benches = Path(folder), {}
        for size in args.sizes:
            benches[size] = make(work, f"notes-{size}", text, str(size))
            time_vault(benches[size], make(work, f"new-{size}", text, "0"), rounds=7 if size < 50_000 else 3)
            if "peers" not in args.skip and size <= 10_000:
                time_peers(benches[size], size)
        if benches:
            report(benches)
        if "linking" not in args.skip:
            table(["`link`", "500 memories", "5,000 memories", "Growth"], time_linking(work, text))
        if "devices" not in args.skip:
            table(["500 devices, one project memory of 2,000 facts", ""], time_cloud_devices(work, text))


if __name__ == "__main__":
    main()
