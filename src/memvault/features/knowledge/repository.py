"""The git repository that a folder is in. Its clones and worktrees are the same repository."""

from __future__ import annotations

import os

from memvault.core.policy.gate import redact
from memvault.core.store import files
from memvault.core.text.digests import digest
from memvault.core.text.patterns import pattern
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace

# With the branch's own file, these hold all that `_describe` asks git for.
_ADDRESS = pattern(r"(?:(?!file:)[\w+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^@/]+@)?([^/:\\]{2,}):(?!//))(.+)")
_TELLING_FILES = ("config", "HEAD", "packed-refs", "shallow", "reftable/tables.list")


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

    def has_moved(self, label: str, folder: str) -> bool:
        """Whether it is that repository under a new remote: the same first commit, and the same name or place."""
        remote, _, origin = label.rpartition(" ")
        same_name = remote.rpartition("/")[2] == self.name.lower()
        return (origin == self.origin and same_name) or (folder == self.folder and origin in (self.origin, folder))


def checkout_root(folder: str) -> str | None:
    """The top of the working tree that `folder` is in."""
    top = os.path.realpath(folder)
    while not os.path.lexists(os.path.join(top, ".git")):
        if top == os.path.dirname(top):
            return None
        top = os.path.dirname(top)
    return top


def repository_at(ws: Workspace, top: str) -> Repository | None:
    """None if git is missing, or does not take the folder for a repository. Git is asked once for each commit."""
    name = f"repository {digest(top, 16)}"
    kept = ws.catalog.remembered(name, "")
    if kept and kept["stamp"] and kept["stamp"] == _stamp(top, kept["folders"]):
        return Repository(**kept["repository"])
    from memvault.core.store.git import git_output

    if not (common := git_output(top, "rev-parse", "--git-common-dir")):
        return None
    folders: list[str] = []
    found = _describe(os.path.realpath(os.path.join(top, common)), folders)
    ws.catalog.remember(name, "", {"repository": found, "folders": folders, "stamp": _stamp(top, folders)})
    return found


def _stamp(top: str, git_folders: list[str]) -> str:
    """Changes whenever the remote or the first commit could. Empty if a file is too new to tell."""
    link = os.path.join(top, ".git")  # In a worktree it is a file, which says where the rest is.
    places = [link] if os.path.isfile(link) else []
    try:
        for folder in git_folders:
            branch = os.fsdecode(files.read_bytes(os.path.join(folder, "HEAD")) or b"").removeprefix("ref:").strip()
            places += [os.path.join(folder, name) for name in (*_TELLING_FILES, branch)]
        seen = [files.trusted(files.signature(os.stat(place))) if os.path.exists(place) else "-" for place in places]
    except OSError:
        return ""
    return " ".join([os.path.realpath(link), *seen]) if all(seen) else ""


def _describe(git_folder: str, folders: list[str]) -> Repository:
    """`folders` gains each git folder that was asked."""
    from memvault.core.store.git import git_output

    def ask(*words: str) -> str | None:
        # With safe.bareRepository=explicit, which Copilot CLI sets, git works in that folder only if told to.
        return git_output(git_folder, "--git-dir=.", *words)

    folders.append(git_folder)
    home = os.path.dirname(git_folder) if os.path.basename(git_folder) == ".git" else git_folder
    remotes = (ask("config", "--get-regexp", r"^remote\..*\.url$") or "").splitlines()
    url = min(remotes, key=lambda line: not line.startswith("remote.origin."), default="").partition(" ")[2]
    name, remote = os.path.basename(home), ""
    address = _ADDRESS.fullmatch(url)
    if address:
        path = redact(None, address[3].partition("?")[0]).strip("/").removesuffix(".git")
        name, remote = path.rpartition("/")[2], f"{address[1] or address[2]}/{path}".lower()
    elif url and len(folders) <= 3:  # A clone of a local folder is whatever that folder is.
        source = os.path.join(home, url.removeprefix("file://"))
        if os.path.isdir(source) and (common := git_output(source, "rev-parse", "--git-common-dir")):
            parent = _describe(os.path.realpath(os.path.join(source, common)), folders)
            name, remote = parent.name, parent.remote
    roots = (ask("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--") or "").split()
    name = name.removesuffix(".git").lstrip("._") or "project"
    folder = digest(git_folder, 12)
    return Repository(name, remote, roots[-1][:12] if roots else folder, folder)
