"""Which sessions and notes belong to each project."""

from __future__ import annotations

from memvault.core.store import layout
from memvault.core.store.people import person_key
from memvault.core.store.renamed_folders import current_project, examine_all
from memvault.core.text.names import fold, safe_name
from memvault.errors import MemvaultError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace


class Projects:
    """The projects that have a folder, and those that only a session names so far."""

    def __init__(self, ws: Workspace) -> None:
        self._folders = {layout.owner_of(path) for path in ws.catalog.files("project", "log")}
        self._folded = {fold(folder): folder for folder in sorted(self._folders, reverse=True)}
        self.sessions: dict[str, list[Summary]] = {}
        sessions = ws.catalog.sessions()
        self._renames = ws.journal.renames()
        for summary in sessions:
            self.sessions.setdefault(self.folder(summary.project) or summary.name, []).append(summary)

    def folder(self, name: str) -> str | None:
        """The folder for a project's name, however its case was typed. None if no folder can have that name."""
        name = self._renames.project(name)
        if name in self._folders:
            return name
        if found := self._folded.get(fold(name)):
            return found
        try:
            safe = safe_name(name, "project")
        except MemvaultError:
            return None
        return self._folded.setdefault(fold(safe), safe)

    def names(self) -> list[str]:
        return sorted({*self._folders, *self.sessions})

    def with_done_session(self) -> list[str]:
        return sorted(name for name, sessions in self.sessions.items() if any(s.status == "done" for s in sessions))


def same_project(name: str, folder: str) -> bool:
    """Whether a session whose `project` property is `name` belongs to the project in that folder."""
    if fold(name) == fold(folder):
        return True
    try:
        return "-" in folder and fold(safe_name(name, "project")) == fold(folder)
    except MemvaultError:
        return False


def project_names(ws: Workspace, name: str) -> list[str]:
    """Each name, folded, by which a note may call the project: as typed, as its folder, and before any rename."""
    examine_all(ws, ws.layout.work)
    renames = ws.journal.renames()
    folder = fold(renames.project(name))
    former = (old for old, new in renames.projects.items() if fold(new) == folder)
    return sorted({fold(name), fold(safe_name(name, "project")), folder, *former})


def sessions_of(ws: Workspace, project: str) -> list[Summary]:
    """A project's sessions, archived ones too, by path."""
    project = current_project(ws, project)
    sessions = [summary for summary in ws.catalog.notes_of_project(project) if summary.kind == "session"]
    names = {name for name in {summary.project for summary in sessions} if same_project(name, project)}
    return [summary for summary in sessions if summary.project in names]


def memory_of(ws: Workspace, project: str) -> str:
    """The path of a project's memory, which may not exist yet. `project` may be as a session's property has it."""
    project = current_project(ws, project)
    if not (project and project[0] not in "._" and "/" not in project and ws.exists(f"{ws.layout.work}/{project}")):
        existing = (folder for folder in sorted(ws.catalog.names(ws.layout.work)) if same_project(project, folder))
        project = next(existing, None) or safe_name(project, "project")
    return ws.layout.project_note(project)


def _memory_and_folder(ws: Workspace, project: str) -> tuple[list[str], str]:
    try:
        memory = memory_of(ws, project)
    except MemvaultError:  # No folder can have the name that someone typed, and its sessions still count.
        return [], current_project(ws, project)
    return [memory], layout.owner_of(memory)


def notes_of(ws: Workspace, project: str) -> list[str]:
    """The paths of the notes that hold a project's claims: its memory, then its sessions with the latest first."""
    memory, folder = _memory_and_folder(ws, project)
    sessions = sorted(sessions_of(ws, folder), key=lambda summary: -(summary.updated or 0))
    return [*memory, *(summary.path for summary in sessions)]


def likely_notes_of(ws: Workspace, project: str | None) -> tuple[list[str], list[str]]:
    """The memories that count in a project, and the notes last seen in it. Ask `is_session_of` about those."""
    memory, folder = _memory_and_folder(ws, project) if project else ([], "")
    return [*user_notes(ws), *memory], ws.catalog.paths_of_project(folder) if folder else []


def is_session_of(ws: Workspace, path: str, project: str) -> bool:
    """As `sessions_of` would say, by a look at this note alone."""
    folder = _memory_and_folder(ws, project)[1]
    return any(
        each.kind == "session" and same_project(each.project, folder) for each in ws.catalog.summaries_of([path])
    )


def user_notes(ws: Workspace) -> list[str]:
    """The paths of the memories that hold for this user in every project."""
    if not ws.team:
        return [ws.layout.user_note]
    if not ws.person:
        return [ws.layout.team_note]
    key = person_key(ws.person)
    claimed = (note.path for note in ws.catalog.summaries_of([ws.layout.user_note]) if person_key(note.person) == key)
    return [ws.layout.person_note(key), *claimed, ws.layout.team_note]


def is_anothers_memory(ws: Workspace, path: str) -> bool:
    """Whether it is a user memory that is not this person's to be told of, or to write in."""
    return ws.team and ws.layout.kind_of(path) == "user" and path not in user_notes(ws)
