"""What a session's or project's folder is called now, given the renames so far. No I/O.

A journal line is never rewritten for a rename. It keeps the name that its writer knew, and is read
under the present one. Names here are in Unicode's composed form, so that both forms are one name.
"""

from __future__ import annotations

from memvault.core.store import layout
from memvault.core.text.names import fold, nfc, safe_name
from memvault.errors import MemvaultError
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from memvault.core.markdown.note import Note
    from memvault.core.store.events import Event

# The action. Its target is a note in the new folder, and its data has the old name under FROM.
RENAME = "rename"
FROM = "from"
# Starts the id of a rename that this device has noticed and not yet journaled. It sorts after every event's id.
UNRECORDED = "x"
_NOW = "z"


class Rename(Record):
    """From one folder to another, as `context/auth` or `memory/work/shop`.

    If the two are the same, the folder is from then on one of its own: a copy, or a new use of an old name.
    """

    id: str
    old: str
    new: str


class Renames:
    def __init__(self, renames: Iterable[Rename] = ()) -> None:
        self.all = sorted(renames, key=lambda rename: rename.id)
        self.folders = {folder for rename in self.all for folder in (rename.old, rename.new)}
        moved = ((old, self.folder(old)) for old in sorted(self.folders) if not is_session(old))
        # By a project's old name, folded: its present one.
        self.projects = {fold(name_of(old)): name_of(new) for old, new in moved if new != old}

    @property
    def unrecorded(self) -> list[Rename]:
        return [rename for rename in self.all if rename.id.startswith(UNRECORDED)]

    @property
    def to_record(self) -> list[Rename]:
        """A folder that is back under an old name looks just like one whose rename sync has not brought yet.

        So that is left for each device to notice, unless a further rename builds on it.
        """
        unrecorded = self.unrecorded
        built_on = {rename.old for rename in unrecorded}
        return [rename for rename in unrecorded if rename.new in built_on or not self._goes_back(rename)]

    def _goes_back(self, rename: Rename) -> bool:
        return Renames(each for each in self.all if each.id < rename.id).folder(rename.new) == rename.old

    def was_vacated(self, folder: str) -> bool:
        return any(rename.old == nfc(folder) != rename.new for rename in self.all)

    def folder(self, named: str, event_id: str = _NOW) -> str:
        """The folder that a name means today. With an event's id, the one that it meant to that event's writer."""
        named = folder = nfc(named)
        for rename in self.all if named in self.folders else ():
            if rename.old == folder:
                folder = rename.new
            elif rename.new == named and rename.id < event_id:  # Another folder has taken the name.
                folder = named
        return folder

    def path(self, path: str, event_id: str = _NOW) -> str:
        if self.all and (folder := folder_of(nfc(path))) in self.folders:
            return in_folder(nfc(path), self.folder(folder, event_id))
        return nfc(path)

    def names_in(self, event: Event) -> tuple[str, str, str]:
        """An event's session, target and note, as they are called today."""
        session = self.folder(f"{layout.CONTEXT}/{event.session}", event.id).partition("/")[2]
        return session, self.path(event.target, event.id), self.path(event.note, event.id)

    def project(self, name: str) -> str:
        """Today's name for a project that a person or a session's property calls `name`."""
        if not self.projects:
            return name
        try:
            return self.projects.get(fold(name)) or self.projects.get(fold(safe_name(name, "project")), name)
        except MemvaultError:
            return name

    def former(self, folder: str) -> list[str]:
        """The old names that still lead to the folder."""
        others = self.folders - {nfc(folder)} if nfc(folder) in self.folders else ()
        return sorted(old for old in others if self.folder(old) == nfc(folder))


def rename_in(event: Event) -> Rename | None:
    old, new = event.data.get(FROM), folder_of(nfc(event.target))
    if event.action != RENAME or not isinstance(old, str) or not (is_name(old) and is_name(name_of(new))):
        return None
    return Rename(event.id, sibling(new, nfc(old)), new)


def stated_name(note: Note, folder: str) -> str:
    """What the note says its folder is called. A rename leaves that as it was."""
    return (note.get("session" if is_session(folder) else "project") or "").strip("[]")


def is_name(name: str) -> bool:
    return bool(name) and name[0] not in "._" and "/" not in name and "\0" not in name


def folder_of(path: str) -> str:
    """The folder that a note follows. For archived notes and signals, that is their session's live folder."""
    folder = path.rpartition("/")[0]
    parent, _, name = folder.rpartition("/")
    return f"{layout.CONTEXT}/{name}" if parent in (layout.ARCHIVE, layout.SHAPING) else folder


def in_folder(path: str, folder: str) -> str:
    """The path that the note has once the folder that it follows has that name."""
    own, _, note = path.rpartition("/")
    return f"{sibling(own, name_of(folder))}/{note}"


def name_of(folder: str) -> str:
    return folder.rpartition("/")[2]


def sibling(folder: str, name: str) -> str:
    return f"{folder.rpartition('/')[0]}/{name}"


def is_session(folder: str) -> bool:
    return folder.startswith(f"{layout.CONTEXT}/")
