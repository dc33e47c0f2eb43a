"""Which project a working directory belongs to. Memory must neither leak into another project nor vanish."""

from __future__ import annotations

import os

from memvault.core.store.renamed_folders import current_project
from memvault.core.text.digests import digest
from memvault.core.text.names import fold, safe_name
from memvault.errors import MemvaultError, did_you_mean
from memvault.features.knowledge.projects import Projects, memory_of, same_project, sessions_of
from memvault.features.knowledge.repository import Repository, checkout_root, repository_at
from memvault.features.sessions.lookup import project_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.markdown.note import Note
    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace


def working_project(ws: Workspace) -> str | None:
    """The repository's project. Outside one, the existing project that is named like the folder or a parent of it."""
    repository = find_repository(ws)
    return project_for(ws, repository) if repository else project_named_like_folder(ws)


def chosen_project(ws: Workspace, named: str | None) -> str | None:
    """What `--project` means to a reader: the project that it names, which must exist, else the working directory's."""
    if named is None:
        return working_project(ws)
    folder = project_folder(ws, named)
    if not (_exists(ws, folder) or folder == working_project(ws)):
        hint = f"{did_you_mean(named, Projects(ws).names())}`memvault index` lists the sessions with their projects."
        raise MemvaultError("no_project", f"There is no project {named!r}.", hint)
    return folder


def find_repository(ws: Workspace) -> Repository | None:
    """The git repository that the working directory is in, unless it is the vault's own or only the home folder's."""
    top = checkout_root(ws.cwd)
    if top is None or (top == _home() and top != os.path.realpath(ws.cwd)):
        return None
    return None if ws.root == top or ws.root.startswith(top + os.sep) else repository_at(ws, top)


def project_for(ws: Workspace, repository: Repository) -> str:
    """The project that earlier notes gave this repository, else its name, made distinct if it is taken."""
    known = notes_naming(ws, repository)
    same = [summary.project for summary in known if repository.matches(summary.repository)]
    if same := same or [
        summary.project for summary in known if repository.has_moved(summary.repository, summary.checkout)
    ]:
        return max(sorted(set(same)), key=same.count)
    name = current_project(ws, safe_name(repository.name, "project"))
    if any(summary.repository and fold(summary.project) == fold(name) for summary in ws.catalog.notes_of_project(name)):
        return f"{name}-{digest(repository.remote or repository.origin, 6)}"
    return name


def notes_naming(ws: Workspace, repository: Repository) -> list[Summary]:
    """The notes that record its remote, its first commit or its folder."""
    return ws.catalog.notes_of_repository(f"{repository.label} {repository.folder}")


def project_named_like_folder(ws: Workspace) -> str | None:
    folder, home = os.path.realpath(ws.cwd), os.path.join(_home(), "")
    while not home.startswith(os.path.join(folder, "")) and folder != os.path.dirname(folder):
        folder, name = os.path.split(folder)
        if name[0] not in "._" and _exists(ws, name):
            return memory_of(ws, name).split("/")[-2]
    return None


def record_repository(note: Note, repository: Repository) -> None:
    """By these the repository's other clones find the project, and this one does when its remote has moved."""
    note.set_property("repository", repository.label)
    note.set_property("checkout", repository.folder)


def repository_of(ws: Workspace, project: str) -> Repository | None:
    """The working directory's repository, if that is the project's. Warns if it only has the project's name."""
    repository = find_repository(ws)
    if repository is None:
        return None
    here = project_for(ws, repository)
    if same_project(here, project):
        return repository
    if same_project(repository.name, project):
        ws.warn(f"The project {project} is another repository of that name. This one's is {here}: leave out --project.")
    return None


def is_switched_off(ws: Workspace, project: str) -> bool:
    """Whether SETTINGS.md tells the hooks to stay out of a project."""
    return any(same_project(current_project(ws, name), project) for name in ws.settings.names("projects_off"))


def _exists(ws: Workspace, project: str) -> bool:
    return ws.exists(memory_of(ws, project).rpartition("/")[0]) or bool(sessions_of(ws, project))


def _home() -> str:
    return os.path.realpath(os.path.expanduser("~"))
