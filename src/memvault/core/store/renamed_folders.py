"""Noticing that someone has renamed a session's or project's folder.

The disk is the truth. A folder was renamed if its note continues the journal of another folder, and
that folder has gone. If it is still there, this one is a copy. What is noticed counts on this device at
once, and the next write journals it. Only a folder that is missing makes us look through the others.
"""

from __future__ import annotations

import os
import sys

from memvault.core.markdown.blocks import CHANGE, ITEM, REV
from memvault.core.markdown.note import Note
from memvault.core.merge.changelog import event_of
from memvault.core.merge.rev import ARCHIVED, parse_rev
from memvault.core.store import files, layout
from memvault.core.store.renames import folder_of, in_folder, is_name, is_session, name_of, sibling, stated_name
from memvault.core.text.names import fold, nfc, spellings
from memvault.errors import MemvaultError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.drafts import Draft
    from memvault.core.store.workspace import Workspace

_CLUES = 5  # How many of a note's items are asked where they were written.


def current_folder(ws: Workspace, folder: str) -> str:
    """The folder that a name leads to, spelled as on this disk."""
    _withdraw_if_reversed(ws)
    if ws.journal.renames().folder(folder) != nfc(folder):
        examine(ws, folder)  # Something may stand under the old name again.
    meant = ws.journal.renames().folder(folder)
    if meant.isascii():
        return meant
    otherwise = folder if nfc(folder) == meant else meant
    return next((form for form in spellings(meant) if _chief_note(ws, form)), otherwise)


def current_project(ws: Workspace, name: str) -> str:
    """Today's name for a project, after looking for its folder if that is missing."""
    if not is_name(name):
        return ws.journal.renames().project(name)
    look_for(ws, current_folder(ws, f"{ws.layout.work}/{name}"))
    return name_of(current_folder(ws, f"{ws.layout.work}/{ws.journal.renames().project(name)}"))


def paths_of(ws: Workspace, path: str) -> list[str]:
    """Where a note belongs today, then the old names and other spellings under which sync may still bring it."""
    folder = current_folder(ws, folder_of(path))
    names = (form for name in (folder, *ws.journal.renames().former(folder)) for form in spellings(name))
    others = [name for name in names if name != folder and _is_own_spelling(ws, name, folder)]
    former = [name for name in others if nfc(current_folder(ws, name)) == nfc(folder)]
    return [in_folder(path, each) for each in (folder, *former)]


def is_left_behind(ws: Workspace, path: str, text: str) -> bool:
    """Whether these are the signals of a session that had this name before, all of them safe in the journals."""
    holders = [ws.journal.notes_holding(item.id) for item in Note(text).items()]
    return bool(holders) and all(notes and nfc(path) not in notes for notes in holders)


def examine_draft(ws: Workspace, draft: Draft) -> bool:
    """Look for a missing note's folder, or examine that of one which is new here or gives another name."""
    folder = folder_of(draft.name)
    if not draft.primaries:
        if draft.exists or draft.kind == "session":
            look_for(ws, folder)
        return False
    is_doubtful = bool(draft.state.received) or not answers_to(ws, folder, stated_name(draft.note, folder))
    return is_doubtful and draft.kind != "shaping" and examine(ws, folder)


def examine(ws: Workspace, folder: str) -> bool:
    """Notice whether the folder is another one, renamed. Returns whether it is a copy that no event marks yet."""
    journal, own = ws.journal, nfc(folder)
    if not (found := _Found.read(ws, folder)):
        return False
    origin, meant = found.origin(), journal.renames().folder(own)
    gone = origin is not None and _has_left(ws, origin, folder)
    if meant != own:
        if origin and gone:
            journal.notice_rename(origin, own)
        elif not found.continues(meant) and (origin or not found.keys):
            journal.notice_rename(own, own)
    elif origin and found.has_journal and not found.continues(own):
        if gone:  # It took the name of a third. That one's history is set aside, until its folder is met.
            journal.notice_rename(own, f"{own} (replaced {journal.span(found.name)[1][-6:]})")
            journal.notice_rename(origin, own)
    elif origin and not any(rename.old == rename.new == own for rename in journal.renames().all):
        if not gone:
            return True
        if found.has_journal and not _may_succeed(ws, found, origin):
            origin = own
        journal.notice_rename(origin, own)
    return False


def look_for(ws: Workspace, folder: str) -> None:
    """Notice where a folder has gone, if it is missing and has a past."""
    if not _chief_note(ws, folder) and _has_past(ws, folder):
        examine_all(ws, folder.rpartition("/")[0])


def examine_all(ws: Workspace, parent: str) -> None:
    """Examine each session's or each project's folder whose note gives another name, or is new to the journals."""

    def clues(path: str, note: Note) -> tuple[str, bool]:
        return stated_name(note, folder_of(path)), bool(note.of_kind(REV))

    for path, (name, has_rev) in ws.catalog.derive(f"stated in {parent}", _chief_notes(ws, parent), clues).items():
        folder = folder_of(path)
        if not answers_to(ws, folder, name) or (has_rev and not ws.journal.knows_folder(folder)):
            examine(ws, folder)


def answers_to(ws: Workspace, folder: str, name: str) -> bool:
    return not name or ws.journal.renames().folder(sibling(folder, name)) == nfc(folder)


class _Found:
    """The note that stands for a folder, as it is on disk."""

    def __init__(self, ws: Workspace, path: str, note: Note) -> None:
        self._ws, self._note = ws, note
        self.name = layout.live_path(path)
        self.keys = {key for block in note.of_kind(REV) for key in parse_rev(block.text)[0]} - {ARCHIVED}
        self.has_journal = bool(self._journaled(folder_of(path)))

    @classmethod
    def read(cls, ws: Workspace, folder: str) -> _Found | None:
        try:
            path = _chief_note(ws, folder)
            return cls(ws, path, Note(ws.read_text(path) or "")) if path else None
        except MemvaultError:
            return None  # Whoever needs the note will say why it cannot be read.

    def name_in(self, folder: str) -> str:
        return f"{folder}/{self.name.rpartition('/')[2]}"

    def continues(self, folder: str) -> bool:
        """Whether this is a version of that folder's note. `rev` keeps even the first key for ever."""
        return next(iter(self._journaled(folder)), None) in self.keys

    def origin(self) -> str | None:
        """The other folder whose note this is most nearly."""
        ws, note, own = self._ws, self._note, nfc(folder_of(self.name))
        journal = ws.journal
        events = (journal.event(event_of(block.text)) for block in note.of_kind(CHANGE))
        notes = [event.note for event in events if event]
        notes += [name for block in note.of_kind(ITEM)[:_CLUES] for name in journal.notes_holding(block.item.id)]
        name = stated_name(note, own)
        stated = journal.renames().folder(sibling(own, name)) if is_name(name) else own
        folders = {stated, *(nfc(folder_of(name)) for name in notes)} - {own}
        if continued := sorted(filter(self.continues, folders)):
            return min(continued, key=self._distance)
        if stated == own or self._journaled(stated):
            return None
        # No journal here knows the old name, as where only Markdown is synced. Then what still goes by it decides.
        is_wanted = _has_past(ws, stated) if is_session(own) else self.keys and not self.has_journal
        return stated if is_wanted else None

    def _distance(self, folder: str) -> tuple[int, bool, str]:
        """Of two that are equally near, the one that is missing, and then the older."""
        unlike = self.keys.symmetric_difference(self._journaled(folder))
        return len(unlike), bool(_chief_note(self._ws, folder)), self._ws.journal.span(self.name_in(folder))[0]

    def _journaled(self, folder: str) -> list[str]:
        return [key for key in self._ws.journal.about(self.name_in(folder)).counts if key != ARCHIVED]


def _has_left(ws: Workspace, origin: str, seen_from: str) -> bool:
    """Whether the folder has gone, or now holds another folder's note."""
    for form in spellings(origin):
        if _is_own_spelling(ws, form, seen_from) and _chief_note(ws, form):
            found = _Found.read(ws, form)
            return bool(found and found.has_journal and not found.continues(origin) and found.origin())
    return True


def _may_succeed(ws: Workspace, found: _Found, origin: str) -> bool:
    """A folder that the journals know already may be an old copy, or a rename that sync brought in two steps.

    It is the rename if the other folder was never written after it appeared, and no newer folder claims that one.
    """
    if ws.journal.span(found.name_in(origin))[1] > ws.journal.span(found.name)[0]:
        return False
    folders = map(folder_of, _chief_notes(ws, origin.rpartition("/")[0]))
    rivals = (_Found.read(ws, folder) for folder in folders if not ws.journal.knows_folder(folder))
    return not any(rival and rival.origin() == origin for rival in rivals)


def _withdraw_if_reversed(ws: Workspace) -> None:
    """A folder can be missing for a moment, while a tool works. That must not be journaled as a rename later."""
    unrecorded = ws.journal.renames().unrecorded
    taken = {rename.new for rename in unrecorded}
    if any(r.old not in taken and _is_own_spelling(ws, r.old, r.new) and _chief_note(ws, r.old) for r in unrecorded):
        ws.journal.withdraw_renames()


def _has_past(ws: Workspace, folder: str) -> bool:
    return ws.journal.knows_folder(folder) or (is_session(folder) and ws.exists(layout.shaping_note(name_of(folder))))


def _is_own_spelling(ws: Workspace, name: str, other: str) -> bool:
    """False where `name` only finds the other folder, as `Auth` finds `auth` on macOS and Windows."""
    if sys.platform == "linux" or fold(name) != fold(other):
        return True
    parents = (layout.CONTEXT, layout.ARCHIVE) if is_session(name) else (ws.layout.work,)
    listed = {each for parent in parents for each in files.list_names(os.path.join(ws.root, parent))}
    return {name_of(name), name_of(other)} <= listed


def _chief_note(ws: Workspace, folder: str) -> str | None:
    """A session's note, a project's memory, or the first daily log of a project that has none."""
    if is_session(folder):
        live = layout.session_note(name_of(folder))
        return next(filter(ws.exists, (live, layout.archived_path(live))), None)
    if ws.exists(memory := f"{folder}/{layout.MEMORY_NOTE}"):
        return memory
    paths = (f"{folder}/{name}" for name in files.list_names(os.path.join(ws.root, folder)))
    return min((path for path in paths if ws.layout.kind_of(path) == "log"), default=None)


def _chief_notes(ws: Workspace, parent: str) -> dict[str, str]:
    """With their signatures."""
    if parent == layout.CONTEXT:
        return ws.catalog.files("session")
    try:
        folders = (f"{parent}/{name}" for name in ws.catalog.names(parent) if name[0] not in "._")
        return ws.catalog.signatures(filter(None, (_chief_note(ws, folder) for folder in folders)))
    except PermissionError:
        return ws.catalog.files("project")  # The sweep passes over a folder that cannot be listed.
