"""Makes the vaults that `speed.py` times: `speed_vaults.py FOLDER NOTES [--projects N] [--devices N] [--text DIR]`.

A fifth of the notes are sessions, a twentieth project memories, and the rest the user's own. The
journals hold ten events for each note. Files are written directly, in the real formats, since a
million real commands would take hours.

On top of that come the two projects that are timed, each with a git checkout beside the vault:
`large` has 2,500 claims in 300 sessions, and `small` has 100 in 12.
"""

from __future__ import annotations

import argparse
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

from memvault import Vault
from memvault.core.markdown.items import Item, render_item
from memvault.core.markdown.note import Note
from memvault.core.markdown.sections import SESSION_SECTIONS, section_heading
from memvault.core.merge.changelog import change_line, merge_changes
from memvault.core.merge.journaled import Change
from memvault.core.merge.keys import assign_keys, entries_of
from memvault.core.merge.reconcile import Reconciled
from memvault.core.store.assets import PACKAGE
from memvault.core.store.events import ACCESS, Event
from memvault.core.store.journal_files import SEGMENT_BYTES
from memvault.core.store.workspace import Workspace
from memvault.core.text.dates import DAY, utc_iso
from memvault.features.knowledge.anchors import Checkout
from memvault.features.knowledge.repository import repository_at

AGENTS = ("claude", "codex", "gemini")
EVENTS_PER_MANAGED_NOTE = 40  # A quarter of the notes are managed, so this is ten for each note.
SESSION_ITEMS = {"goal": 1, "status": 2, "facts": 10, "decisions": 3, "todos": 4, "questions": 1, "handoff": 1}
TIMED_SESSION_ITEMS = {"goal": 1, "facts": 5, "decisions": 2, "todos": 1, "handoff": 1}  # Eight are claims.
TIMED_PROJECTS = {"small": (12, 4), "large": (300, 100)}  # Sessions, and claims in the project's memory.


def real_lines(folder: str | None) -> list[str]:
    """Lines of the Markdown under `folder`, else of the language reference that ships with Python."""
    if folder:
        text = "\n".join(path.read_text(encoding="utf-8") for path in sorted(Path(folder).rglob("*.md")))
    else:
        from pydoc_data.topics import topics

        text = "\n".join(topics.values())
    return [line.strip() for line in text.split("\n") if len(line) > 30 and line.strip()[:1].isalpha()]


class Maker:
    def __init__(self, root: Path, lines: list[str], devices: int) -> None:
        self.root, self.lines, self.devices = root, lines, devices
        self.random = random.Random(1)
        self.segments = [1] * devices
        self.pending: list[list[str]] = [[] for _ in range(devices)]
        self.sizes = [0] * devices
        self.serial = 0
        self.sources: list[tuple[str, str | None]] = []  # Places in the checkout, with their anchors.
        self.earlier: list[str] = []  # The project's facts that nothing has corrected yet.

    def passage(self, count: int) -> list[str]:
        """Neighbouring lines, so that a note is about something."""
        start = self.random.randrange(len(self.lines))
        return [self.lines[(start + n) % len(self.lines)] for n in range(count)]

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="utf-8")

    def managed(self, path: str, front: str, sections: dict[str, int], when: float, session: str = "") -> None:
        texts, body = iter(self.passage(sum(sections.values()))), []
        for section in SESSION_SECTIONS if session else sections:
            items = (self.item(section, next(texts)) for _ in range(sections.get(section, 0)))
            body += [section_heading(section), *map(render_item, items), ""]
        note = Note(f"---\n{front}---\n" + "\n".join(body) + "\n")
        keyed = assign_keys(note)
        changes = [Change(key, 1, entry) for key, entry in entries_of(note, set(keyed)).items()]
        events = [self.event(when, session, "open", path, "opened")]
        events[0].changes = [change for change in changes if keyed[change.key].kind != "item"]
        for change in changes[len(events[0].changes) :]:
            item = keyed[change.key].item
            events.append(self.event(when, session, "add", item.id, f"+ {item.section}: {item.text[:190]}"))
            events[-1].changes = [change]
        for event in events:
            event.note, event.logged = path, bool(session)
        if session:
            merge_changes(note, [change_line(event.id, event.ts, event.agent, event.summary) for event in events[-5:]])
        self.write(path, Reconciled(note, keyed, dict.fromkeys(keyed, 1)).render())
        while len(events) < EVENTS_PER_MANAGED_NOTE:
            events.append(self.event(when, session, ACCESS, path, "picked up the session"))
        for event in events:
            self.journal(event)

    def item(self, section: str, text: str) -> Item:
        item = Item(text[:200].strip(), f"{self.random.choice(AGENTS)}-{self.random.getrandbits(24):06x}")
        if section == "facts":
            return self.fact(item)
        if section == "decisions":
            return item.replace(tag="D", why="it is the simplest")
        return item.replace(done=self.random.random() < 0.7) if section == "todos" else item

    def fact(self, item: Item) -> Item:
        """One in twenty is a guess, and one in twenty a correction. With a checkout, one in three cites it."""
        chance = self.random.random()
        if chance < 0.05:
            return item.replace(tag="I", confidence="low")
        item = item.replace(tag="U")
        if chance < 0.1 and self.earlier:
            item.supersedes = self.earlier.pop(self.random.randrange(len(self.earlier)))
        elif chance > 2 / 3 and self.sources:
            item.source, item.anchor = self.random.choice(self.sources)
        self.earlier.append(item.id)
        return item

    def session(self, name: str, number: int, count: int, front: str, sections: dict[str, int]) -> None:
        """One of `count`, spread over the last year."""
        when = time.time() - (1 - number / count) * 365 * DAY
        status = "done" if number % 10 else "active"
        head = f"session: {name}\ntopic: Task {number}\nstatus: {status}\nagent: claude\nupdated: {utc_iso(when)}\n"
        self.managed(f"context/{name}/CONTEXT.md", head + front, sections, when, name)

    def timed_project(self, name: str, sessions: int, facts: int) -> None:
        """Its checkout holds memvault's own source."""
        top = self.root.parent / name
        shutil.copytree(PACKAGE, top / "src/memvault", ignore=shutil.ignore_patterns("__pycache__"))
        for words in ("init -q", f"remote add origin https://example.com/{name}", "add .", f"commit -qm {name}"):
            author = ("-c", "user.name=bench", "-c", "user.email=bench@example.com")
            subprocess.run(["git", "-C", top, *author, *words.split()], check=True)
        ws = Workspace(str(self.root), cwd=top)
        checkout, repository = Checkout(ws), repository_at(ws, str(top))
        long_files = sorted(path for path in top.glob("src/**/*.py") if path.stat().st_size > 4000)
        places = [f"{path.relative_to(top).as_posix()}:{line}-{line + 8}" for path in long_files for line in (20, 50)]
        self.sources, self.earlier = [(place, checkout.anchor_for(place)) for place in places], []
        self.managed(f"memory/work/{name}/MEMORY.md", f"project: {name}\n", {"facts": facts}, time.time() - 400 * DAY)
        front = f"project: {name}\nrepository: {repository.label}\ncheckout: {repository.folder}\n"
        for n in range(sessions):
            self.session(f"{name}-{n}", n, sessions, front, TIMED_SESSION_ITEMS)

    def event(self, when: float, session: str, action: str, target: str, summary: str) -> Event:
        self.serial += 1
        event_id = f"{int(when * 1000):011x}{self.serial % 16**5:05x}"
        return Event(utc_iso(when), session, action, target, self.random.choice(AGENTS), summary, id=event_id)

    def journal(self, event: Event) -> None:
        device = self.random.randrange(self.devices)
        event.device = f"device-{device}"
        self.pending[device].append(f"{event.to_line()}\n")
        self.sizes[device] += len(self.pending[device][-1].encode())
        if self.sizes[device] >= SEGMENT_BYTES:
            self.flush(device)

    def flush(self, device: int) -> None:
        if self.pending[device]:
            name = f"device-{device}/{device:08x}-{self.segments[device]:04}.ndjson"
            self.write(f"context/_changes/{name}", "".join(self.pending[device]))
        self.pending[device], self.sizes[device] = [], 0
        self.segments[device] += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("notes", type=int)
    parser.add_argument("--projects", type=int, help="this many project memories, and nothing else")
    parser.add_argument("--facts", type=int, default=12, help="facts in each project memory")
    parser.add_argument("--devices", type=int, default=4)
    parser.add_argument("--text")
    args = parser.parse_args()
    Vault.init(args.folder)
    maker, now = Maker(args.folder, real_lines(args.text), args.devices), time.time()
    projects, sessions = args.projects or args.notes // 20, args.notes // 5
    for n in range(projects):
        path, sections = f"memory/work/project-{n}/MEMORY.md", {"facts": args.facts, "decisions": 3}
        maker.earlier = []
        maker.managed(path, f"project: project-{n}\n", sections, now - 400 * DAY)
    for n in range(sessions):
        project, maker.earlier = n % projects, []
        front = f"project: project-{project}\nrepository: example.com/project-{project} {project:012x}\n"
        maker.session(f"session-{n}", n, sessions, front, SESSION_ITEMS)
    for name, size in TIMED_PROJECTS.items() if args.notes else ():
        maker.timed_project(name, *size)
    for n in range(args.notes - projects - sessions):
        maker.write(
            f"references/notes/{n // 200}/note-{n}.md", f"# Note {n}\n\n" + "\n\n".join(maker.passage(14)) + "\n"
        )
    for device in range(args.devices):
        maker.flush(device)


if __name__ == "__main__":
    main()
