"""The git repository that holds a vault, and committing the vault's part of it."""

from __future__ import annotations

import os
import subprocess
import tempfile
from functools import cached_property

from memvault.core.merge.copies import is_temporary
from memvault.core.store import layout
from memvault.core.store.git import git_output, run_git
from memvault.core.text.tokens import one_line
from memvault.errors import MemvaultError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable, Mapping

    from memvault.core.store.workspace import Workspace

Version = tuple[str, str]  # A file in a commit: its mode and its blob.

_LOCAL_TIMEOUT = 600.0
_CONFIG = (
    "commit.gpgSign=false",  # Signing may ask for a passphrase.
    "merge.verifySignatures=false",
    "core.safecrlf=false",
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
    "credential.interactive=false",
    "http.lowSpeedLimit=1",  # Ends a stalled transfer even if this process is killed first.
    "http.lowSpeedTime=120",
)
_GIT_FILES = (".gitignore", ".gitattributes", ".gitkeep")


class GitFailed(MemvaultError):
    def __init__(self, command: str, said: str) -> None:
        lines = [line for line in said.splitlines() if not line.startswith("hint:")]
        reason = one_line(" ".join(lines), 400).rstrip(".") or "it gave no reason"
        super().__init__(
            "git_failed", f"git {command} failed: {reason}.", "Once that is mended, run `memvault sync --git` again."
        )


class Repository:
    """Paths here are git's: relative to the top of the work tree, which may be above the vault."""

    def __init__(self, ws: Workspace) -> None:
        try:
            found = run_git(ws.root, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-prefix")
        except FileNotFoundError:
            raise MemvaultError("no_git", "git is not installed.", "Install it, or sync without --git.") from None
        except subprocess.TimeoutExpired:
            raise GitFailed("rev-parse", "it did not answer") from None
        if found.returncode and b"not a git repository" not in found.stderr:
            raise GitFailed("rev-parse", os.fsdecode(found.stderr))
        if found.returncode:
            raise MemvaultError(
                "no_repository",
                f"{ws.root} is not in a git repository.",
                "In that folder, run `git init` and `git remote add origin URL`.",
            )
        self.ws = ws
        self.top, self.git_folder, self.prefix = os.fsdecode(found.stdout).split("\n")[:3]
        self.copies: list[str] = []  # The conflict copies that this run made, as vault paths.
        if self.ask("check-ignore", f"{self.prefix}{layout.CONTEXT}/session/{layout.SESSION_NOTE}"):
            raise MemvaultError(
                "ignored",
                f"The repository at {self.top} ignores the vault's notes, so it cannot carry them.",
                "Take the vault out of .gitignore, or give it a repository of its own with `git init`.",
            )

    def attempt(
        self, *arguments: str, stdin: bytes = b"", index: str = "", timeout: float = _LOCAL_TIMEOUT
    ) -> subprocess.CompletedProcess[bytes]:
        config = [word for setting in (*_CONFIG, *self._identity) for word in ("-c", setting)]
        variables = {"GIT_INDEX_FILE": index} if index else {}
        try:
            return run_git(self.top, *config, *arguments, timeout=timeout, stdin=stdin, variables=variables)
        except subprocess.TimeoutExpired:
            raise GitFailed(arguments[0], "it did not finish in time") from None

    def run(self, *arguments: str, stdin: bytes = b"", index: str = "", timeout: float = _LOCAL_TIMEOUT) -> bytes:
        done = self.attempt(*arguments, stdin=stdin, index=index, timeout=timeout)
        if done.returncode:
            raise GitFailed(arguments[0], (done.stderr or done.stdout).decode(errors="replace"))
        return done.stdout

    def ask(self, *arguments: str) -> str:
        """What git printed. A failure is an empty answer."""
        done = self.attempt(*arguments)
        return "" if done.returncode else os.fsdecode(done.stdout).strip()

    def records(self, command: str, *arguments: str) -> list[str]:
        return os.fsdecode(self.run(command, "-z", *arguments)).split("\0")[:-1]

    def commit_of(self, name: str) -> str:
        return self.ask("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")

    def tree(self, commit: str) -> dict[str, Version]:
        rows = (record.split("\t", 1) for record in (self.records("ls-tree", "-r", commit) if commit else ()))
        return {path: (about[:6], about.rpartition(" ")[2]) for about, path in rows}

    def differences(self, old: str, new: str) -> list[str]:
        return self.records("diff-tree", "-r", "--name-only", "--no-renames", old, new)

    def staged(self) -> list[str]:
        return self.records("diff", "--cached", "--name-only", "--no-renames")

    def blob(self, version: Version) -> bytes:
        return self.run("cat-file", "blob", version[1])

    def store(self, data: bytes, path: str = "") -> str:
        """Make a blob. With `path`, the data is a work-tree file, and git's filters apply."""
        filters = f"--path={path}" if path else "--no-filters"
        return self.run("hash-object", "-w", filters, "--stdin", stdin=data).decode().strip()

    def set_versions(self, versions: Mapping[str, Version | None], index: str = "") -> None:
        """Put files in an index, or take them out."""
        gone = [path for path, version in versions.items() if not version]
        rows = [f"{' '.join(version)}\t{path}" for path, version in versions.items() if version]
        self.run("update-index", "--force-remove", "-z", "--stdin", stdin=_listed(gone), index=index)
        self.run("update-index", "-z", "--index-info", stdin=_listed(rows), index=index)

    def in_vault(self, path: str) -> str:
        """The vault path of a file that memvault may commit and merge. Empty for any other."""
        inner = path.removeprefix(self.prefix)
        return inner if path.startswith(self.prefix) and not self.ws.settings.is_private(inner) else ""

    def stage_vault(self, shared: Container[str] = ()) -> list[str]:
        """Stage what changed in the vault, and return those paths. `shared` holds the remote's files."""
        private = [folder for folder in self.ws.settings.private if folder != "/" and "../" not in folder]
        status = self.records(
            "status", "--porcelain", "--untracked-files=all", "--no-renames", "--ignore-submodules=all",
            "--", f":(literal){self.prefix or '.'}",
            *(f":(exclude,icase,literal){self.prefix}{folder}" for folder in private),
        )  # fmt: skip
        paths = [
            path
            for state, path in ((record[:2], record[3:]) for record in status)
            if (inner := self.in_vault(path)) and (state != "??" or _travels(inner) or path in shared)
        ]
        self._stage(paths)
        return paths

    def commit_vault(self, message: str, *, shared: Container[str] = (), amend: bool = False) -> None:
        """Commit the vault's changes. Whatever else is staged stays staged."""
        paths = self.stage_vault(shared)
        staged = self.staged() if paths else []
        ours = [path for path in staged if self.in_vault(path)]
        if not ours:
            return
        commit = ("commit", "--quiet", "--allow-empty", "--message", message, *(["--amend"] if amend else ()))
        if ours == staged:
            self.run(*commit)
            return
        with tempfile.TemporaryDirectory() as scratch:
            index = os.path.join(scratch, "index")
            self.run("read-tree", self.commit_of("HEAD") or "--empty", index=index)
            self._stage(ours, index)
            self.run(*commit, index=index)

    def _stage(self, paths: list[str], index: str = "") -> None:
        if paths:  # `git add` would match each file against each path.
            self.run(
                "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=_listed(paths), index=index
            )

    @cached_property
    def _identity(self) -> list[str]:
        """A name and address for commits, where the user has set none."""
        configured = (git_output(self.top, "config", "--get-regexp", r"^user\.(name|email)$") or "").splitlines()
        known = {words[0] for words in map(str.split, configured) if len(words) > 1}
        fallback = {
            "user.name": f"memvault on {self.ws.device}",
            "user.email": os.environ.get("EMAIL", "memvault@localhost"),
        }
        return [f"{name}={value}" for name, value in fallback.items() if name not in known]


def _travels(path: str) -> bool:
    """Whether an untracked file is added. Dot-folders hold editor state, trash and plugins' keys."""
    *folders, name = path.split("/")
    if not name or any(folder.startswith(".") for folder in folders):  # With no name, it is another repository.
        return False
    return name in _GIT_FILES or not is_temporary(name)


def _listed(rows: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(row) + b"\0" for row in rows)
