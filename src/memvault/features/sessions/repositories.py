"""Which project a working directory belongs to. Clones and worktrees of one repository agree."""

from __future__ import annotations

import os

from memvault.core.text.digests import digest
from memvault.core.text.names import fold, safe_name
from memvault.errors import MemvaultError, did_you_mean
from memvault.features.knowledge.projects import Projects, sessions_of
from memvault.features.knowledge.repository import Repository, checkout_root, repository_at
from memvault.features.sessions.lookup import project_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace


def find_repository(ws: Workspace) -> Repository | None:
    """The git repository that the working directory is in, unless that is the vault's own."""
    top = checkout_root(ws.cwd)
    return None if top is None or ws.root == top or ws.root.startswith(top + os.sep) else repository_at(top)


def project_for(ws: Workspace, repository: Repository) -> str:
    """The project that earlier sessions gave this repository, else its name, made distinct if it is taken."""
    known = [session for session in ws.catalog.sessions() if session.repository]
    if same := [session.project for session in known if repository.matches(session.repository)]:
        return max(sorted(set(same)), key=same.count)
    name = safe_name(repository.name, "project")
    if any(fold(session.project) == fold(name) for session in known):
        return f"{name}-{digest(repository.remote or repository.origin, 6)}"
    return name


def working_project(ws: Workspace) -> str | None:
    """The project of the working directory, if it has one."""
    repository = find_repository(ws)
    return project_for(ws, repository) if repository else None


def chosen_project(ws: Workspace, named: str | None) -> str | None:
    """What `--project` means: the project that it names, which must exist, else the working directory's."""
    if named is None:
        return working_project(ws)
    folder = project_folder(ws, named)
    if not (ws.exists(f"{ws.layout.work}/{folder}") or sessions_of(ws, folder) or folder == working_project(ws)):
        hint = f"{did_you_mean(named, Projects(ws).names())}`memvault index` lists the sessions with their projects."
        raise MemvaultError("no_project", f"There is no project {named!r}.", hint)
    return folder
