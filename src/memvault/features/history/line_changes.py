"""What an event did to a note, line by line: each version that went, beside the one that took its place."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROPERTY, Block
from memvault.core.markdown.items import Item, is_mark
from memvault.core.markdown.sections import GENERATED_SECTIONS
from memvault.core.merge.journaled import Change, Journaled
from memvault.core.merge.keys import Entry
from memvault.core.merge.placement import property_name
from memvault.core.merge.rev import ARCHIVED
from memvault.core.store import layout
from memvault.core.store.events import FOUND, Event
from memvault.core.store.workspace import Workspace
from memvault.core.text.digests import digest
from memvault.errors import MemvaultError
from memvault.records import Record

RESOLVE = "resolve"
EDIT_PREFIX = "edit-"


class Version(Record):
    key: str
    entry: Entry

    @property
    def block(self) -> Block:
        return Block(self.entry.kind, self.entry.text.lstrip("\n"), self.entry.place)


class Swap(Record):
    """At least one of `old` and `new` is set."""

    old: Version | None = None
    new: Version | None = None

    @property
    def block(self) -> Block:
        version = self.new or self.old
        assert version is not None
        return version.block

    @property
    def dropped(self) -> Item | None:
        """The item, if an agent had written it and nothing took its place."""
        block = self.block
        gone = (
            not self.new and block.kind == ITEM and block.section not in GENERATED_SECTIONS and not is_mark(block.raw)
        )
        return block.item if gone and block.item.author else None

    @property
    def only_ticks(self) -> bool:
        old, new = (v.block.item if v and v.entry.kind == ITEM else None for v in (self.old, self.new))
        return bool(old and new and old.done != new.done and old.replace(done=new.done) == new)


class SwapReader:
    """Reads the swaps of events, asking the journals about each note once."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._notes: dict[str, tuple[Journaled, dict[tuple[str, int], str]]] = {}

    def own_changes(self, event: Event) -> list[Change]:
        """Equal (key, count) pairs are one change. It belongs to a command before a hand edit, then to the first."""
        owners = self._about(event.note)[1] if event.changes else {}
        return [change for change in event.changes if owners.get((change.key, change.count), event.id) == event.id]

    def swaps(self, event: Event) -> list[Swap]:
        """A line whose text no journal here holds is left out."""
        swaps = [Swap(old=Version("", entry)) for entry in event.spliced()]
        waiting: dict[str, list[Swap]] = {}
        for change in sorted(self.own_changes(event), key=lambda change: change.count % 2):
            # `resolve` raises the count of the version that it keeps, and adds nothing.
            if change.key == ARCHIVED or (event.action == RESOLVE and change.count % 2):
                continue
            if not (entry := change.entry or self._about(event.note)[0].find(change.key).entry):
                continue
            version = Version(change.key, entry)
            rivals = waiting.setdefault(identity(version.block) or change.key, [])
            if not change.count % 2:
                swaps.append(Swap(old=version))
                rivals.append(swaps[-1])
            elif rivals:
                rivals.pop().new = version
            else:
                swaps.append(Swap(new=version))
        return swaps

    def _about(self, note: str) -> tuple[Journaled, dict[tuple[str, int], str]]:
        if note not in self._notes:
            self._notes[note] = self._ws.journal.about(note), self._ws.journal.owners(note)
        return self._notes[note]


def identity(block: Block) -> str:
    """What the versions of one item or property share. Prose has nothing of the kind."""
    return f"^{block.item.id}" if block.kind == ITEM else property_name(block.text) if block.kind == PROPERTY else ""


def public_id(event: Event) -> str:
    """What a reconcile finds is named by its content: the same before it is journaled, and on every device."""
    if event.action not in FOUND or not event.changes:
        return event.id
    pairs = " ".join(sorted(f"{change.key}={change.count}" for change in event.changes))
    return EDIT_PREFIX + digest(f"{event.note} {pairs}", 10)


def absent_ids(ws: Workspace, note: str, ids: list[str]) -> list[str] | None:
    """Those of the ids that the note's file lacks, without parsing it. None if the file is not at hand."""
    try:
        text = ws.read_text(note) or (note.startswith(layout.CONTEXT) and ws.read_text(layout.archived_path(note)))
    except MemvaultError:
        return None
    # Any space may stand before an id, and a `#` stands before one in a link.
    return [each for each in ids if text.count(f"^{each}") == text.count(f"#^{each}")] if text else None


def restoring_command(event: Event, swaps: list[Swap]) -> str:
    """The command that puts back what a direct edit dropped, and nothing else."""
    dropped = sum(1 for swap in swaps if swap.dropped)
    flags = [*(["--dropped"] if dropped < len(swaps) else ()), *(["--yes"] if dropped > 1 else ())]
    return " ".join(["memvault undo", public_id(event), *flags])
