"""The cases that `speed.py` times beside its table of vault sizes: peers, linking, many devices and long notes."""

from __future__ import annotations

import shutil
import statistics
from pathlib import Path

from speed_timing import QUERY, Bench, Command, make, medians, memvault, shown

PEERS = ("ripgrep", "qmd", "basic-memory")
NOTE_ITEMS = (200, 2000)


def time_peers(bench: Bench, notes: int) -> None:
    if shutil.which("rg"):
        medians(
            5, [(bench, "ripgrep search", Command(["rg", "-il", "-g", "*.md", QUERY.replace(" ", "|"), bench.vault]))]
        )
    if shutil.which("qmd"):
        bench.once("qmd first index", Command(["qmd", "collection", "add", bench.vault, "--name", "bench"]))
        medians(5, [(bench, "qmd search", Command(["qmd", "search", QUERY]))])
    if shutil.which("basic-memory") and notes <= 1000:  # It takes minutes for each thousand notes.
        copy = shutil.copytree(bench.vault, bench.folder / "copy", ignore=shutil.ignore_patterns("_changes"))
        settings = {
            "CONFIG_DIR": str(bench.folder / "basic-memory"), "HOME": str(copy), "NO_PROMOS": "1",
            "FORCE_LOCAL": "true", "AUTO_UPDATE": "false", "LOGFIRE_ENABLED": "false", "DEFAULT_SEARCH_TYPE": "text",
        }  # fmt: skip
        env = {"HF_HUB_OFFLINE": "1", **{f"BASIC_MEMORY_{name}": value for name, value in settings.items()}}
        bench.once("basic-memory first index", Command(["basic-memory", "reindex", "--search"]), **env)
        bench.once("basic-memory search", Command(["basic-memory", "tool", "search-notes", QUERY]), **env)
        append = ["edit-note", "references/notes/0/note-1", "--operation", "append", "--content", "- line"]
        bench.once("basic-memory append", Command(["basic-memory", "tool", *append]), **env)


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

    def remember(n: int) -> Command:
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


def time_long_notes(work: Path, text: str | None) -> list[list[str]]:
    times: dict[str, dict[int, list[float]]] = {}
    for turn in range(3):
        for count in NOTE_ITEMS:
            bench = make(work, f"long-{count}-{turn}", text, "0")
            _time_long_note(bench, count)
            for name, seconds in bench.seconds.items():
                times.setdefault(name, {}).setdefault(count, []).append(seconds)
    middles = {name: [statistics.median(each) for each in by_count.values()] for name, by_count in times.items()}
    return [[name, shown(few), shown(many), f"{many / few:.1f}×"] for name, (few, many) in middles.items()]


def _time_long_note(bench: Bench, count: int) -> None:
    note, statements = Path(bench.vault, "context/long/CONTEXT.md"), bench.folder / "CLAUDE.md"
    bench.run("open", memvault("open", "long"))
    todos = (f"+ todos Check that service {n} answers on its port" for n in range(count))
    bench.once("`apply`", memvault("apply", "long", *todos, "--yes"))
    note.write_text(note.read_text(encoding="utf-8").replace("- [ ]", "- [x]"), encoding="utf-8")
    bench.once("The write after every todo was ticked by hand", memvault("add", "long", "todos", "One more"))
    note.unlink()
    bench.once("A rebuild from the journal", memvault("add", "long", "todos", "And another"))
    statements.write_text(
        "".join(f"- Service {n} listens on port {8000 + n}\n" for n in range(count)), encoding="utf-8"
    )
    bench.once("`adopt`", memvault("adopt", str(statements), "--project", "adopted", "--yes"))
