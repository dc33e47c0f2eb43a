"""Which project a working directory belongs to. Clones and worktrees of one repository agree."""

from __future__ import annotations

import os
import re

from memvault.core.policy.gate import redact
from memvault.core.store.git import git_output
from memvault.core.text.digests import digest
from memvault.core.text.names import fold, safe_name
from memvault.errors import MemvaultError, did_you_mean
from memvault.features.knowledge.projects import Projects, sessions_of
from memvault.features.sessions.lookup import project_folder
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace


class Repository(Record):
    name: str
    remote: str  # host/owner/name, with no scheme or credentials.
    origin: str  # The first commit; before there is one, `folder`.
    folder: str  # A hash of the repository's place on this machine.

    @property
    def label(self) -> str:
        """The form kept in a session's `repository` property."""
        return f"{self.remote} {self.origin}".strip()

    def matches(self, label: str) -> bool:
        remote, _, origin = label.rpartition(" ")
        # Repositories made from one template share a first commit, so remotes decide where both have one.
        return remote == self.remote if remote and self.remote else origin in (self.origin, self.folder)


def find_repository(ws: Workspace) -> Repository | None:
    """The git repository that the working directory is in, unless that is the vault's own."""
    top = os.path.realpath(ws.cwd)
    while not os.path.lexists(os.path.join(top, ".git")):
        if top == os.path.dirname(top):
            return None
        top = os.path.dirname(top)
    if ws.root == top or ws.root.startswith(top + os.sep):
        return None
    common = git_output(top, "rev-parse", "--git-common-dir")
    return _describe(os.path.realpath(os.path.join(top, common)), hops=3) if common else None


def _describe(git_folder: str, hops: int) -> Repository:
    home = os.path.dirname(git_folder) if os.path.basename(git_folder) == ".git" else git_folder
    remotes = (git_output(git_folder, "config", "--get-regexp", r"^remote\..*\.url$") or "").splitlines()
    url = min(remotes, key=lambda line: not line.startswith("remote.origin."), default="").partition(" ")[2]
    name, remote = os.path.basename(home), ""
    address = re.fullmatch(
        r"(?:(?!file:)[\w+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^@/]+@)?([^/:\\]{2,}):(?!//))(.+)", url
    )
    if address:
        path = redact(None, address[3].partition("?")[0]).strip("/").removesuffix(".git")
        name, remote = path.rpartition("/")[2], f"{address[1] or address[2]}/{path}".lower()
    elif url and hops:  # A clone of a local folder is whatever that folder is.
        source = os.path.join(home, url.removeprefix("file://"))
        if os.path.isdir(source) and (common := git_output(source, "rev-parse", "--git-common-dir")):
            parent = _describe(os.path.realpath(os.path.join(source, common)), hops - 1)
            name, remote = parent.name, parent.remote
    roots = (git_output(git_folder, "rev-list", "--max-parents=0", "--first-parent", "HEAD") or "").split()
    name = name.removesuffix(".git").lstrip("._") or "project"
    folder = digest(git_folder, 12)
    return Repository(name, remote, roots[-1][:12] if roots else folder, folder)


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
