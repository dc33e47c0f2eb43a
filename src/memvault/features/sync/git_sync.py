"""`sync --git`: reconcile, commit, merge, reconcile, commit, push. The vault is never locked during a transfer."""

from __future__ import annotations

import os
import random
import time

from memvault.core.merge.copies import certain_original
from memvault.core.store import files, layout
from memvault.core.store.locks import Lock
from memvault.core.text.digests import digest
from memvault.errors import MemvaultError, NotPushed, as_error
from memvault.features.sync.git_merge import merge_commit
from memvault.features.sync.git_pulls import StoppedPull
from memvault.features.sync.git_repository import GitFailed, Repository
from memvault.features.sync.sync import Synced, report, sync, sync_files
from memvault.records import Finding, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace

ATTEMPTS = 8
_TRUNKS = ("main", "master")


def sync_git(ws: Workspace, *, timeout: float = 60) -> Synced:
    """`timeout` is for all network steps together. Once anything has changed, every failure is NotPushed."""
    ws.settings.require_known_format()
    if not timeout > 0:
        raise MemvaultError("usage", f"The timeout is {timeout:g} seconds.", "Give a number above zero.")
    repo = Repository(ws)
    # Two of these at once would trip over git's own lock files.
    with Lock(os.path.join(ws.state, "locks", f"git-{digest(repo.git_folder, 16)}"), timeout=timeout):
        with ws.lock:
            stopped = StoppedPull(repo)
        if not stopped.rebasing and not repo.ask("symbolic-ref", "--quiet", "HEAD"):
            raise MemvaultError(
                "no_branch", f"The repository at {repo.top} is on no branch.", "Go back to one with `git switch NAME`."
            )
        if ws.dry_run:
            return _planned(ws, bool(stopped))
        exchange = _Exchange(repo, timeout)
        try:
            exchange.run()
        except (OSError, MemvaultError) as error:
            cause = as_error(error)
            state = "committed here, but not pushed" if exchange.committed else "saved here, but not committed"
            left = report(ws, exchange.findings).as_dict()
            raise NotPushed(
                "not_pushed", f"The work is {state}. {cause.message}", cause.hint,
                reason=cause.code, committed=exchange.committed, **left,
            ) from error  # fmt: skip
    return report(ws, exchange.findings).replace(pushed=True)


def _planned(ws: Workspace, stopped: bool) -> Synced:
    earlier = list(ws.steps)
    result = sync(ws)
    finish = [Step("finish", ".", "the git pull that stopped")] if stopped else []
    ws.steps = [*earlier, *finish, *(Step("write", path) for path in result.changed)]
    ws.steps += [Step("commit", ".", "the vault's changes"), Step("pull", ".", "and reconcile"), Step("push", ".")]
    return result


class _Exchange:
    def __init__(self, repo: Repository, timeout: float) -> None:
        self._repo, self._ws = repo, repo.ws
        self._time_left = timeout
        self.committed = False
        self.findings: list[Finding] = []

    def run(self) -> None:
        repo = self._repo
        with self._ws.lock:
            if stopped := StoppedPull(repo):
                stopped.finish(self._message("Merge"))
        self._reconcile()  # It takes the lock in turns, so a long first run keeps no writer waiting.
        with self._ws.lock:
            repo.commit_vault(self._message("Update"))
        self.committed = True
        local = repo.ask("symbolic-ref", "HEAD").removeprefix("refs/heads/")
        remote = self._remote(local)
        branch, theirs = self._fetch(remote, local)
        for attempt in range(ATTEMPTS):
            if theirs:
                self._merge(theirs)
            ours = repo.commit_of("HEAD")
            try:
                if ours != theirs:
                    self._transfer(
                        "push", "--quiet", "--no-follow-tags", "--no-signed", remote, f"{ours}:refs/heads/{branch}"
                    )
            except GitFailed:
                if self._time_left <= 0:
                    raise
                pause = min(random.uniform(0, 0.1 * 1.6**attempt), self._time_left / 2)  # So that rivals take turns.
                time.sleep(pause)
                self._time_left -= pause
                known, (branch, theirs) = theirs, self._fetch(remote, local)
                if theirs == known and attempt:  # Nobody pushed first, so the remote itself says no.
                    raise
            else:
                self._set_upstream(local, remote, branch)
                return
        raise MemvaultError(
            "remote_busy", f"Another device pushed first, {ATTEMPTS} times.", "Run `memvault sync --git` again."
        )

    def _message(self, verb: str) -> str:
        return f"{verb} memory on {self._ws.device}"

    def _reconcile(self) -> None:
        ws, repo = self._ws, self._repo
        ws.settings_changed()  # A merge may have changed them.
        ws.catalog.look_again()
        ws.journal.look_again()
        self.findings += [finding for finding in sync_files(ws) if finding not in self.findings]
        # git's history holds both sides, so the copies made to merge them need not pile up in the archive.
        for copy in repo.copies:
            folder, _, name = copy.rpartition("/")
            aside = f"{layout.CONFLICTS}/{layout.owner_of(copy)}/{name}"
            if ws.layout.is_managed(f"{folder}/{certain_original(name)}") and ws.exists(aside):
                files.remove(ws.locate(aside), empty_folders=2)
        ws.changed[:] = [path for path in ws.changed if path not in repo.copies or ws.exists(path)]

    def _merge(self, theirs: str) -> None:
        repo = self._repo
        if repo.ask("merge-base", "HEAD", theirs) == theirs:
            return
        shared = repo.tree(theirs)
        with self._ws.lock:
            for attempts_left in (2, 1, 0):
                repo.commit_vault(self._message("Update"), shared=shared)  # Written during the transfer.
                ours = repo.commit_of("HEAD")
                merged = merge_commit(repo, ours, theirs, self._message("Merge"))
                try:
                    repo.run("merge", "--quiet", "--ff", "--ff-only", "--no-overwrite-ignore", "--no-autostash", merged)
                    break
                except GitFailed:  # An editor may have saved a note just now.
                    if not attempts_left:
                        raise
            self._ws.changed += filter(None, map(repo.in_vault, repo.differences(ours, merged)))
            self._reconcile()
            own = merged not in (ours, theirs)
            repo.commit_vault(self._message("Merge" if own else "Update"), amend=own)

    def _remote(self, local: str) -> str:
        remotes = self._repo.ask("remote").split()
        chosen = (self._repo.ask("config", f"branch.{local}.remote"), "origin", *(remotes if len(remotes) == 1 else ()))
        if remote := next((name for name in chosen if name in remotes), ""):
            return remote
        raise MemvaultError(
            "no_remote",
            f"The branch {local} has no remote.",
            "Add one with `git remote add origin URL`, then run `memvault sync --git` again.",
        )

    def _fetch(self, remote: str, local: str) -> tuple[str, str]:
        """The remote's branch for this one, and its commit, which is empty until someone has pushed."""
        repo = self._repo
        rows = (line.split("\t") for line in os.fsdecode(self._transfer("ls-remote", "--heads", remote)).splitlines())
        tips = {row[1].removeprefix("refs/heads/"): row[0] for row in rows if len(row) == 2}
        branch = self._branch(local, tips)
        tracking = f"refs/remotes/{remote}/{branch}"
        if branch in tips and tips[branch] != repo.commit_of(tracking):
            self._transfer(
                "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", remote, f"+refs/heads/{branch}:{tracking}"
            )
        return branch, repo.commit_of(tracking) if branch in tips else ""

    def _branch(self, local: str, tips: dict[str, str]) -> str:
        upstream = self._repo.ask("config", f"branch.{local}.merge").removeprefix("refs/heads/")
        # In a larger repository, a feature branch that tracks main must not be pushed there.
        if upstream and upstream != local and (not self._repo.prefix or {upstream, local} == set(_TRUNKS)):
            return upstream
        # Clones of an empty repository each name the first branch by their own default.
        if local in _TRUNKS and local not in tips:
            return next((name for name in _TRUNKS if name in tips and not self._repo.commit_of(name)), local)
        return local

    def _set_upstream(self, local: str, remote: str, branch: str) -> None:
        """So that a plain `git pull` works too."""
        upstream = self._repo.ask("config", f"branch.{local}.merge").removeprefix("refs/heads/")
        if not upstream or upstream == local != branch:
            self._repo.attempt("config", f"branch.{local}.remote", remote)
            self._repo.attempt("config", f"branch.{local}.merge", f"refs/heads/{branch}")

    def _transfer(self, *arguments: str) -> bytes:
        started = time.monotonic()
        try:
            return self._repo.run(*arguments, timeout=max(self._time_left, 0))
        except GitFailed as error:
            error.hint = (
                "Check the connection, and that `git push` works here without asking for a password. "
                "The next `memvault sync --git` sends the work."
            )
            raise
        finally:
            self._time_left -= time.monotonic() - started
