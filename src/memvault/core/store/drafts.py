"""Loading a managed note: its files are gathered and reconciled in memory. Nothing is written."""

from __future__ import annotations

import os

from memvault.core.markdown.blocks import HEADING
from memvault.core.markdown.note import Note
from memvault.core.merge.journaled import Journaled
from memvault.core.merge.reconcile import Reconciled, reconcile
from memvault.core.store import files, layout
from memvault.core.store.kinds import KINDS
from memvault.core.store.renames import folder_of, name_of, stated_name
from memvault.core.store.workspace import Unreadable, Workspace, decode_note
from memvault.errors import KEEP_DOWNLOADED, MemvaultError


class Draft:
    """A reconciled note, and the files that it was made from."""

    def __init__(self, ws: Workspace, path: str) -> None:
        """The path may be one that the note had before its folder was renamed."""
        self.is_unmarked_copy = False  # Of another folder, which is still there.
        self._load(ws, path)
        if self.traits.follows_folder and not self._is_plainly_at_home():
            from memvault.core.store.renamed_folders import examine_draft

            before = ws.journal.renames().all
            self.is_unmarked_copy = examine_draft(ws, self)
            if ws.journal.renames().all != before:
                self._load(ws, path)

    def _is_plainly_at_home(self) -> bool:
        """The usual case, in which nothing hints at a rename."""
        folder = folder_of(self.name)
        named = stated_name(self.note, folder) in ("", name_of(folder))
        return named and bool(self.primaries) and not self.state.received

    def _load(self, ws: Workspace, path: str) -> None:
        self.name = layout.live_path(path)  # Its name in the journals.
        self.kind = ws.layout.kind_of(self.name)
        self.traits = KINDS[self.kind]
        assert self.traits.managed, path
        former: list[str] = []
        if self.traits.follows_folder and (ws.journal.renames().all or not self.name.isascii()):
            from memvault.core.store.renamed_folders import paths_of

            self.name, *former = paths_of(ws, self.name)
        # What stands under an old name is merged in like a conflict copy.
        self._former = [*former, *map(layout.archived_path, former)] if self.kind == "session" else former
        self.places = [self.name, layout.archived_path(self.name)] if self.kind == "session" else [self.name]
        self.primaries: dict[str, bytes] = {}
        self.copies: dict[str, bytes] = {}
        self.lookalikes: list[str] = []  # Files that may be copies or the user's own notes, and so are left alone.
        self.encoding = ""
        journaled = ws.journal.about(self.name)
        texts: list[str | None] = [None, None]
        for n, place in reversed(list(enumerate(self.places))):
            if (data := ws.read(place)) is not None:
                self.primaries[place] = data
                texts[n], self.encoding = decode_note(place, data)
        if self.kind == "shaping" and ws.journal.renames().was_vacated(folder_of(self.name)):
            from memvault.core.store.renamed_folders import is_left_behind

            texts[0] = None if is_left_behind(ws, self.name, texts[0] or "") else texts[0]
        copies, doubtful = self._gather_copies(ws, [text for text in texts if text], journaled)
        self.exists = bool(self.primaries or self.copies or journaled.counts)
        self.state: Reconciled = reconcile(
            texts[0], texts[1], copies, journaled, self._skeleton, doubtful=doubtful, device=ws.device,
            merges_text=lambda: _merges_text(ws, self.name), now=ws.ts,
        )  # fmt: skip
        # A note that only people have written is left alone until a command needs it.
        self.adopted = bool(journaled.counts or self.copies or self.state.managed)

    @property
    def note(self) -> Note:
        return self.state.note

    @property
    def path(self) -> str:
        """Where the note belongs now."""
        return self.places[-1] if self.state.archived else self.name

    @property
    def session(self) -> str:
        return layout.owner_of(self.name) if self.traits.belongs_to == "session" else ""

    def _skeleton(self) -> str:
        """The headings of a new note of this kind."""
        if not self.traits.template:
            return ""
        from memvault.core.store.assets import template

        headings = Note(template(self.traits.template)).of_kind(HEADING)
        return "\n".join(block.raw for block in headings if "\n" not in block.place)

    def _gather_copies(self, ws: Workspace, texts: list[str], journaled: Journaled) -> tuple[list[str], list[str]]:
        """The copies that a tool's name gives away, and those known only by their content."""
        found: dict[bool, list[str]] = {True: [], False: []}
        for place in (*self.places, *self._former):
            folder, _, original = place.rpartition("/")
            stem = original.removesuffix(".md")
            for name in sorted(files.list_names(os.path.join(ws.root, folder))):
                if name == f".{original}.icloud" and place not in self.primaries:
                    raise Unreadable("placeholder", f"{place} is in iCloud, not on this device.", KEEP_DOWNLOADED)
                if name.startswith(stem) and (name != original or place in self._former):
                    from memvault.core.merge.copies import copy_certainty, proves_itself_a_copy

                    certain, path = name == original or copy_certainty(name, original), f"{folder}/{name}"
                    if certain is None or (read := _read_copy(ws, path)) is None:
                        continue
                    suffix = name.removeprefix(stem).removesuffix(".md")
                    if (proved := certain or proves_itself_a_copy(suffix, read[1], texts, journaled)) is None:
                        self.lookalikes.append(path)
                    elif proved:
                        self.copies[path] = read[0]
                        found[certain].append(read[1])
        return found[True], found[False]


def _merges_text(ws: Workspace, note: str) -> bool:
    from memvault.core.store.obsidian import merges_text

    return merges_text(ws, note)


def _read_copy(ws: Workspace, path: str) -> tuple[bytes, str] | None:
    try:
        data = ws.read(path)
        return None if data is None else (data, decode_note(path, data)[0])
    except MemvaultError as error:
        ws.warn(error.message)
        return None
