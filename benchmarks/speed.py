"""Times whole memvault processes beside their floors, and prints Markdown tables."""

from __future__ import annotations

import argparse
import compileall
import os
import platform
import re
import shutil
import sqlite3
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from speed_cases import NOTE_ITEMS, PEERS, time_cloud_devices, time_linking, time_long_notes, time_peers
from speed_timing import HERE, PYTHON, QUERY, Bench, Command, Work, make, medians, memvault, shown, table

PROJECTS = ("small", "large")
BARE = Command([*PYTHON, "-c", "pass"])
SWEEPS = {
    "doctor": ("doctor", "--no-hosts"), "archive --dry-run": ("archive", "--dry-run"), "link": ("link", "--yes"),
    "review": ("review",), "sync": ("sync",), "index": ("index",), "score": ("score",),
}  # fmt: skip
COLD_PROMPTS = 4


def openings(bench: Bench, project: str) -> Callable[[int, int], str]:
    """Given a number, so many of the first words of one of the project's facts."""
    notes = sorted(Path(bench.vault).glob(f"context/{project}-*/CONTEXT.md"))
    facts = [fact for note in notes for fact in re.findall(r"`\[U\]` ([^%(^]{40,})", note.read_text(encoding="utf-8"))]
    return lambda n, words: " ".join(facts[n * 37 % len(facts)].split()[:words])


def prompt(bench: Bench, project: str, chat: str, *flags: str) -> Work:
    """Each prompt has a few words from one of the project's facts, so there is something to recall."""
    opening = openings(bench, project)

    def command(n: int) -> Command:
        typed = f"Can you check this for me: {opening(n, 9)}"
        return memvault("hook", "prompt", *flags, project=project, session_id=f"{chat}-{os.getpid()}", prompt=typed)

    return command


def in_project(bench: Bench, name: str) -> list[dict[str, Work]]:
    """Groups of commands that take turns. The first writes nothing; in the others each hook follows a write."""
    session, opening = f"{name}-10", openings(bench, name)

    def run(*words: str, **event: object) -> Command:
        return memvault(*words, project=name, **event)

    def start(n: int) -> Command:
        return run("hook", "session-start", session_id=f"chat-{n}", source="startup")

    def fact(n: int) -> Command:
        """It is like many of the project's claims and repeats none, so no near-duplicate cuts the search short."""
        text = " ".join(opening(n + step, 5)[:40] for step in (0, 11, 23))
        return run("add", session, "facts", f"Seen in build {n}: {text}", "--tag", "U")

    reads: dict[str, Work] = {
        "prompt hook": prompt(bench, name, f"reading-{name}"),
        "start hook": start,
        "show": run("show", session),
        "history": run("history", f"{name}-5"),
    }
    writes: dict[str, Work] = {
        "add a fact": fact,
        "prompt hook after a write": prompt(bench, name, f"writing-{name}"),
        "add a todo": lambda n: run("add", session, "todos", f"Check backup {n}"),
        "start hook after a write": start,
    }
    endings: dict[str, Work] = {
        "remember": lambda n: run("remember", f"Site {n} needs a custom domain", "--tag", "U"),
        "close": lambda n: run("close", f"{name}-0", "--handoff", f"Handoff {n}"),
        "prompt hook after those two": prompt(bench, name, f"ending-{name}"),
    }
    repeats: dict[str, Work] = {
        "add a near-duplicate": lambda n: run("add", f"{name}-9", "facts", f"Sync keeps {n} versions", "--tag", "U"),
    }
    return [{f"{work}, {name}": each for work, each in group.items()} for group in (reads, writes, endings, repeats)]


class Table:
    """For each kind of work, a cell for each vault. A floor is timed in turn with the work that it is for."""

    def __init__(self, benches: dict[int, Bench]) -> None:
        self.benches = benches
        self.rows: dict[str, list[str]] = {}

    def time(self, rounds: int, floor: str, groups: list[dict[str, Work]]) -> None:
        """`groups` has the same work for each vault, the floor among it."""
        pairs = zip(self.benches.values(), groups, strict=True)
        medians(rounds, [(bench, name, each) for bench, group in pairs for name, each in group.items()])
        for name in [name for name in groups[0] if name != floor]:
            self.add(name, floor)

    def add(self, name: str, floor: str = "") -> None:
        def cell(seconds: dict[str, float]) -> str:
            if name not in seconds:
                return ""
            return shown(seconds[name]) + (f" ({seconds[name] / seconds[floor]:.1f}×)" if floor else "")

        times = [bench.seconds.get(name) for bench in self.benches.values()]
        growth = f"{times[-1] / times[0]:.2f}×" if times[0] and times[-1] and times[1:] else ""
        self.rows[name] = [floor, *(cell(bench.seconds) for bench in self.benches.values()), growth]
        print(name, *self.rows[name], sep=" | ", file=sys.stderr, flush=True)

    def print(self) -> None:
        own = [{n: size for n, size in b.megabytes.items() if not n.startswith(PEERS)} for b in self.benches.values()]
        peaks = [f"{sizes[name]:.0f} MB ({name})" for sizes in own for name in [max(sizes, key=sizes.__getitem__)]]
        rows = [[name, *cells] for name, cells in (self.rows | {"peak memory": ["", *peaks, ""]}).items()]
        table(["Work", "Floor", *(f"{size:,} notes" for size in self.benches), "Growth"], rows)


def _first_index(bench: Bench) -> tuple[float, float]:
    """Its floor, and then itself."""
    (bench.folder / "floor.db").unlink(missing_ok=True)
    shutil.rmtree(bench.folder / "state", ignore_errors=True)
    return bench.run("bare FTS5 build", bench.floor("build")), bench.run("first index", memvault("search", QUERY))


def time_first_runs(results: Table) -> None:
    """Not in a kept vault that has had them."""
    for size, bench in results.benches.items():
        if not (bench.folder / "state").exists():
            builds = [_first_index(bench) for _ in range(3 if size <= 10_000 else 1)]
            for name, times in zip(("bare FTS5 build", "first index"), zip(*builds, strict=True), strict=True):
                bench.seconds[name] = statistics.median(times)
            for name in ("sync", "link", "doctor"):
                bench.once(f"first {name}", memvault(*SWEEPS[name]))
    results.add("first index", "bare FTS5 build")
    for name in ("sync", "link", "doctor"):
        results.add(f"first {name}")


def time_turns(results: Table, work: Path, rounds: int) -> None:
    benches = list(results.benches.values())
    for name in PROJECTS:
        for groups in zip(*(in_project(bench, name) for bench in benches), strict=True):
            results.time(rounds, "python", [{"python": BARE, **group} for group in groups])
    for bench in benches:
        for name, replies in bench.printed.items():
            if sum("memvault-brief" in reply for reply in replies) < len(replies) / 2:
                raise SystemExit(f"In {bench.folder.name}, {name} mostly recalled nothing, so its time says nothing.")
    new = make(work, "new", None, "0")
    session = f"s{os.getpid()}"  # A new one in each vault, since a write's cost also depends on its note's length.
    for bench in (new, *benches):
        bench.run("open", memvault("open", session, "--project", "small"))

    def add(*flags: str) -> Work:
        return lambda n: memvault("add", session, "todos", f"Check backup {n}", *flags)

    idle = memvault("hook", "pre-tool", session_id="1", tool_name="Bash", tool_input={"command": "make test"})
    group = {
        "python": BARE, "hook with nothing to do": idle, "add a todo in a new vault": add("--vault", new.vault),
        "add a todo, against a new vault": add(),
    }  # fmt: skip
    results.time(2 * rounds, "python", [group] * len(benches))
    results.add("add a todo, against a new vault", "add a todo in a new vault")
    results.add("python")


def time_sweeps(results: Table, rounds: int) -> None:
    benches = results.benches.values()
    for bench in benches:
        if not (bench.folder / "floor.db").exists():
            bench.run("bare FTS5 build", bench.floor("build"))
    reads = {"search": memvault("search", QUERY), "open, small": memvault("open", "small-10", project="small")}
    results.time(rounds, "sweep + query", [{"sweep + query": b.floor("query", QUERY), **reads} for b in benches])
    sweeps = {name: memvault(*words) for name, words in SWEEPS.items()}
    for bench in benches:  # The writes before have left something to do.
        for name in ("link", "sync"):
            bench.run(name, sweeps[name])
    for writes in (False, True):  # Apart, or the others would always find something changed.
        group = {name: each for name, each in sweeps.items() if (name in ("index", "score")) == writes}
        results.time(rounds, "sweep", [{"sweep": bench.floor("sweep"), **group} for bench in benches])
    for floor in ("sweep + query", "sweep"):
        results.add(floor)


def time_new_device(results: Table) -> None:
    """Prompts on a device that has read nothing yet."""
    served = []
    for bench in results.benches.values():
        state, work = bench.folder / "new-device", prompt(bench, "large", "new")
        shutil.rmtree(state, ignore_errors=True)
        times = [bench.run("new device", work, MEMVAULT_STATE=str(state)) for _ in range(COLD_PROMPTS)]
        bench.seconds["first prompt on a new device, large"], bench.seconds["its fourth"] = times[0], times[-1]
        served.append(" ".join("yes" if "memvault-brief" in reply else "no" for reply in bench.printed["new device"]))
    results.add("first prompt on a new device, large")
    results.add("its fourth")
    results.rows["whether each of the four recalled"] = ["", *served, ""]


def time_meaning(results: Table, work: Path, rounds: int) -> None:
    """Needs the `semantic` extra in this Python, and fetches the model."""
    bench, empty = next(iter(results.benches.values())), make(work, "empty", None, "0")
    fetch = [sys.executable, str(HERE.parent / "scripts/memvault"), "search", "x", "--semantic", "--download"]
    try:
        bench.run("fetch", Command([*fetch, "--vault", empty.vault]))
    except RuntimeError as error:
        print(f"Recall by meaning is left out. {error}", file=sys.stderr)
        return
    settings, failures = Path(bench.vault, "SETTINGS.md"), bench.folder / "state/hook-errors.log"
    before = settings.read_text(encoding="utf-8")
    rest = re.sub(r"(?m)^semantic_recall:.*\n", "", before).removeprefix("---\n")
    settings.write_text(f"---\nsemantic_recall: true\n{rest}", encoding="utf-8")
    try:
        for name in PROJECTS:
            bench.once(f"embedding every claim, {name}", prompt(bench, name, "embedding", "--seconds", "600"))
            row = f"prompt hook by meaning too, {name}"
            medians(rounds, [(bench, "python", BARE), (bench, row, prompt(bench, name, f"meaning-{name}"))])
            results.add(f"embedding every claim, {name}")
            results.add(row, "python")
            results.rows[f"its memory, {name}"] = ["", f"{bench.megabytes[row]:.0f} MB", *[""] * len(results.benches)]
    finally:
        settings.write_text(before, encoding="utf-8")
    if failures.exists():
        raise SystemExit(f"A hook failed: {failures.read_text(encoding='utf-8')}")
    bench.megabytes = {
        name: size for name, size in bench.megabytes.items() if not re.match("fetch|embed|.*meaning", name)
    }


def main() -> None:
    parts = ("turns", "sweeps", "new-device", "meaning", "long-notes", "peers", "linking", "devices")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", metavar="DIR", help="Markdown to draw text from (default: Python's reference)")
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000, 100_000])
    parser.add_argument("--skip", nargs="*", default=[], choices=parts)
    parser.add_argument("--keep", metavar="DIR", type=Path, help="keep the vaults of those sizes there, and reuse them")
    parser.add_argument("--cpu", action="store_true", help="give CPU time, not wall time, as a busy machine needs")
    args = parser.parse_args()
    Bench.by_cpu = args.cpu
    text, wanted = args.text and os.path.abspath(args.text), set(parts) - set(args.skip)
    compileall.compile_dir(HERE.parent / "src", quiet=1)
    compileall.compile_dir(HERE.parent / "scripts", quiet=1)
    versions = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    print(f"{platform.platform()}, {os.cpu_count()} cores, {versions}\n")
    with tempfile.TemporaryDirectory(prefix="memvault-bench-") as folder:
        work = Path(folder)
        if args.sizes:
            kept = args.keep.resolve() if args.keep else work
            time_sizes(Table({size: make(kept, f"notes-{size}", text, str(size)) for size in args.sizes}), work, wanted)
        if "long-notes" in wanted:
            table(["In one note", *(f"{count:,} items" for count in NOTE_ITEMS), "Growth"], time_long_notes(work, text))
        if "linking" in wanted:
            table(["`link`", "500 memories", "5,000 memories", "Growth"], time_linking(work, text))
        if "devices" in wanted:
            table(["500 devices, one project memory of 2,000 facts", ""], time_cloud_devices(work, text))


def time_sizes(results: Table, work: Path, wanted: set[str]) -> None:
    time_first_runs(results)
    if "turns" in wanted:
        time_turns(results, work, rounds=15)
    if "sweeps" in wanted:
        time_sweeps(results, rounds=3)
    if "new-device" in wanted:
        time_new_device(results)
    if "meaning" in wanted:
        time_meaning(results, work, rounds=7)
    for size, bench in results.benches.items():
        if "peers" in wanted and size <= 10_000:
            time_peers(bench, size)
    for name in dict.fromkeys(name for bench in results.benches.values() for name in bench.seconds):
        if name.startswith(PEERS):
            results.add(name)
    results.print()


if __name__ == "__main__":
    main()
