"""Makes the vaults that `speed.py` times: `speed_vaults.py FOLDER NOTES [--projects N] [--devices N] [--text DIR]`.

A fifth of the notes are sessions, a twentieth project memories, and the rest the user's own. The
journals hold ten events for each note. Files are written directly, in the real formats, since a
million real commands would take hours.
"""

from __future__ import annotations

import argparse
import random
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

from memvault import Vault
from memvault.core.markdown.items import Item, render_item
from memvault.core.markdown.note import Note
from memvault.core.markdown.sections import SESSION_SECTIONS, section_heading
from memvault.core.merge.changelog import change_line, merge_changes
from memvault.core.merge.keys import assign_keys, entries_of
from memvault.core.merge.reconcile import Change, Reconciled
from memvault.core.store.events import ACCESS, Event
from memvault.core.store.journal_files import SEGMENT_BYTES
from memvault.core.text.dates import DAY, utc_iso

AGENTS = ("claude", "codex", "gemini")
EVENTS_PER_MANAGED_NOTE = 40  # A quarter of the notes are managed, so this is ten for each note.
SESSION_ITEMS = {"goal": 1, "status": 2, "facts": 10, "decisions": 3, "todos": 4, "questions": 1, "handoff": 1}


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
            return item.replace(tag="I", confidence="low") if self.random.random() < 0.05 else item.replace(tag="U")
        if section == "decisions":
            return item.replace(tag="D", why="it is the simplest")
        return item.replace(done=self.random.random() < 0.7) if section == "todos" else item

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
        maker.managed(path, f"project: project-{n}\n", sections, now - 400 * DAY)
    for n in range(sessions):
        when = now - (1 - n / sessions) * 365 * DAY
        front = (
            f"session: session-{n}\ntopic: Task {n}\nstatus: {'done' if n % 10 else 'active'}\nagent: claude\n"
            f"updated: {utc_iso(when)}\nproject: project-{n % projects}\n"
        )
        maker.managed(f"context/session-{n}/CONTEXT.md", front, SESSION_ITEMS, when, f"session-{n}")
    for n in range(args.notes - projects - sessions):
        maker.write(
            f"references/notes/{n // 200}/note-{n}.md", f"# Note {n}\n\n" + "\n\n".join(maker.passage(14)) + "\n"
        )
    for device in range(args.devices):
        maker.flush(device)


if __name__ == "__main__":
    main()
