"""One device holding one session: in memory around the real reconcile, or a real vault in a folder."""

import contextlib
import os
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from memvault import Vault
from memvault.core.markdown.items import with_checkbox
from memvault.core.merge.changelog import change_line, event_of, merge_changes
from memvault.core.merge.copies import copy_certainty
from memvault.core.merge.journaled import Journaled, Write, Written
from memvault.core.merge.reconcile import reconcile
from memvault.core.merge.rev import total
from memvault.core.store.events import CAUGHT_UP, HAND_EDIT, RECEIVED, REPAIR, next_event_id
from memvault.core.text.dates import utc_iso
from memvault.core.text.digests import digest
from memvault.core.writing.publication import Publication

LIVE = "context/s/CONTEXT.md"
ARCHIVED = "context/_archive/s/CONTEXT.md"
JOURNALS = "context/_changes/"
SKELETON = "## Goal\n\n## Key Facts\n\n## Todos\n\n## Handoff\n\n## Change Log\n"
START = datetime(2031, 2, 28, 22, 0, tzinfo=UTC).timestamp()


class Crash(BaseException):
    """The process died after its journal append, before it replaced the note."""


class MemoryReplica:
    """`files` holds texts, and for each journal a tuple of (changes, ts, Change Log line, seen, action, spliced).

    `seen` is None for what a reconcile found, as against what a command did.
    """

    def __init__(self, name):
        self.name = name
        self.has_obsidian_sync = False
        self.time = START
        self.files = {}
        self._serial = 0
        self._latest = ""
        self._read = {}
        self._counts = {}
        self._written = {}
        self._removed = set()
        self._has_a_clash = self._has_met_a_copy = False
        self._settled = None

    def turn_on_obsidian_sync(self):
        self.has_obsidian_sync = True

    def snapshot(self):
        return self.files

    def put(self, path, content):
        if content is None:
            self.files.pop(path, None)
        else:
            self.files[path] = content

    def journaled(self):
        for path, events in self.files.items():
            if path.startswith(JOURNALS) and len(events) > self._read.get(path, 0):
                for changes, ts, line, seen, action, _ in events[self._read.get(path, 0) :]:
                    self._latest = max(self._latest, event_of(line))
                    ts = "" if seen is None else ts
                    for change in changes:
                        if action != HAND_EDIT and change.count == 2:
                            self._has_a_clash |= (change.key, change.count) in self._removed
                            self._removed.add((change.key, change.count))
                        known = self._counts.get(change.key, 0)
                        if change.count > known or (change.count == known and ts):
                            earlier = self._written.get(change.key)
                            entry = change.entry or (earlier and earlier.entry)
                            self._counts[change.key] = change.count
                            self._written[change.key] = Written(entry, ts, line, seen)
                        elif change.entry:
                            self._written[change.key].entry = change.entry
                self._read[path] = len(events)
        return Journaled(self._counts, self._written.__getitem__, self._writes, has_a_clash=self._has_a_clash)

    def _writes(self):
        journals = ((path.split("/")[2], events) for path, events in self.files.items() if path.startswith(JOURNALS))
        writes = []
        for device, events in journals:
            order = ""  # An event with no Change Log line has no id here. It follows the one before it.
            for changes, ts, line, seen, action, spliced in events:
                order = event_of(line) or order
                counts = [(each.key, each.count) for each in changes]
                came = action == RECEIVED and any(each.entry for each in changes)
                kind = {"by_hand": action == HAND_EDIT, "by_command": seen is not None, CAUGHT_UP: action == CAUGHT_UP}
                writes.append((order, Write(device, ts, line, came, counts, spliced, **kind)))
        return [write for _, write in sorted(writes, key=lambda pair: pair[0])]

    def copies(self):
        named = ((path, path.rpartition("/")[2]) for path in self.files if not path.startswith(JOURNALS))
        return [path for path, name in named if name != "CONTEXT.md" and copy_certainty(name, "CONTEXT.md")]

    def reconciled(self):
        copies = [self.files[path] for path in self.copies()]
        live, archived = self.files.get(LIVE), self.files.get(ARCHIVED)
        options = {"device": self.name, "merges_text": self._merges_text, "now": utc_iso(self.time)}
        return reconcile(live, archived, copies, self.journaled(), lambda: SKELETON, **options)

    def _merges_text(self):
        """As `obsidian.merges_text` reads it from a real vault."""
        return not self._has_met_a_copy and (self.has_obsidian_sync or any(write.spliced for write in self._writes()))

    def sync(self):
        if self.files != self._settled and any(not path.startswith(JOURNALS) for path in self.files):
            self._commit(self.reconciled(), [])

    def run(self, choose, crash=False):
        """`choose` is given the items, and returns a command's name and arguments."""
        state = self.reconciled()
        action, *args = choose(state.note.items())
        self._serial += 1
        getattr(self, f"_{action}")(state.note, *args)
        changes = state.count_changes() + state.set_archived(action == "archive")
        line = ""
        if changes and action != "archive":
            self._latest = max([self._latest, *(event_of(block.text) for block in state.note.of_kind("change"))])
            self._latest = next_event_id(self.time, self._latest)[:11] + self._noise(5)
            line = change_line(self._latest, utc_iso(self.time), self.name, " ".join([action, *args[-1:]]))
            merge_changes(state.note, [line])
            state.note.set_property("updated", utc_iso(self.time), bare=True)
        self._commit(state, [(changes, utc_iso(self.time), line, total(state.counts), action, False)], crash)

    def _commit(self, state, events, crash=False):
        now = utc_iso(self.time)
        kinds = {RECEIVED: state.received, HAND_EDIT: state.by_hand, CAUGHT_UP: state.caught_up}
        found = [(changes, now, "", None, action, False) for action, changes in kinds.items()]
        repairs = (
            [(state.put_back, now, "", None, REPAIR, bool(state.spliced))] if state.doubted or state.spliced else []
        )
        if events := [event for event in (*found, *repairs, *events) if event[0] or event in repairs]:
            journal = f"{JOURNALS}{self.name}/0001.ndjson"
            self.files[journal] = (*self.files.get(journal, ()), *events)
        if not crash:
            self._has_met_a_copy |= bool(self.copies())
            for path in (LIVE, ARCHIVED, *self.copies()):
                self.files.pop(path, None)
            self.files[ARCHIVED if state.archived else LIVE] = state.render()
            self._settled = dict(self.files)

    def _noise(self, digits):
        """Looks random, as real ids do, but is the same in each run of a schedule."""
        return digest(f"{self.name} {self._serial}", 6)[:digits]

    def _open(self, note, topic):
        for name, value in {"session": "s", "topic": topic, "status": "active"}.items():
            note.set_property(name, value)
        if not note.get("agent"):
            note.set_property("agent", self.name)

    def _add(self, note, text):
        note.append("todos", f"- [ ] {text} ^{self.name}-{self._noise(6)}")

    def _edit(self, note, item_id, text):
        for block in note.blocks_with_id(item_id):
            note.replace(block, f"- [{'x' if block.item.done else ' '}] {text} ^{item_id}")

    def _tick(self, note, item_id):
        for block in note.blocks_with_id(item_id):
            note.replace(block, with_checkbox(block.text, item_id, True))

    def _remove(self, note, item_id):
        for block in note.blocks_with_id(item_id):
            note.remove(block)

    def _close(self, note):
        note.set_property("status", "done")

    _archive = _close


class FolderReplica:
    """The same commands through `Vault`, with its journals, cache and views."""

    def __init__(self, name, folder):
        self.name = name
        self.time = START
        self.root = Path(folder) / name
        self._environment = {"MEMVAULT_STATE": str(Path(folder) / f"{name}-state"), "MEMVAULT_DEVICE": name}
        (self.root / "memory" / "user").mkdir(parents=True)
        (self.root / "MOC.md").write_text("# Home\n")

    def turn_on_obsidian_sync(self):
        self.put(".obsidian/core-plugins.json", '{"graph": true, "sync": true}')

    def snapshot(self):
        found = {}
        for folder, below, names in os.walk(self.root):
            below[:] = [name for name in below if name != ".obsidian"]
            for place in (Path(folder, name) for name in names if name[0] != "."):
                found[place.relative_to(self.root).as_posix()] = place.read_bytes().decode()
        return found

    def put(self, path, content):
        if content is None:
            (self.root / path).unlink(missing_ok=True)
        else:
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(content.encode())

    @contextlib.contextmanager
    def vault(self):
        with mock.patch.dict(os.environ, self._environment):
            now = datetime.fromtimestamp(self.time, UTC)
            yield Vault(self.root, agent=self.name, now=now, authorized="go ahead", yes=True)

    def sync(self):
        with self.vault() as vault:
            assert {finding.code for finding in vault.sync().findings} <= {"overruled_property"}

    def run(self, choose, crash=False):
        dying = mock.patch.object(Publication, "publish", side_effect=Crash) if crash else contextlib.nullcontext()
        with self.vault() as vault, contextlib.suppress(Crash):
            started = any(path.startswith(JOURNALS) or "/s/" in path for path in self.snapshot())
            action, *args = choose(vault.show("s").items if started else [])
            if action == "archive":
                vault.close("s")
            with dying:
                if action == "open":
                    vault.open("s", topic=args[0], project="p")
                elif action == "add":
                    vault.add("s", "todos", *args)
                elif action == "archive":
                    vault.archive(days=0, now=datetime.fromtimestamp(self.time + 86400, UTC))
                else:
                    getattr(vault, action)("s", *args)
