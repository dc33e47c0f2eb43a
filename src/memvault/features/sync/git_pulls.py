"""Finishing a plain `git pull`, by merge or by rebase, that stopped on a conflict."""

from __future__ import annotations

import os

from memvault.core.merge.markers import split_sides
from memvault.core.store import files
from memvault.errors import MemvaultError
from memvault.features.sync.git_merge import copy_path, settle
from memvault.features.sync.git_repository import GitFailed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.features.sync.git_repository import Repository, Version

    Stages = dict[int, Version]  # 1 is the common ancestor, 2 is HEAD's side and 3 the incoming one.

_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")
_OTHER_WORK = {
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
    "rebase-apply/applying": "am",
    "rebase-merge/amend": "rebase",
}


class StoppedPull:
    """Making one changes nothing, and raises unless memvault may finish what it finds."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self.rebasing = self._has("rebase-merge") or self._has("rebase-apply")
        # With neither head, what conflicted is the stash of `pull --autostash`.
        self._incoming = repo.commit_of("REBASE_HEAD" if self.rebasing else "MERGE_HEAD")
        self._unmerged: dict[str, Stages] = {}
        for record in repo.records("ls-files", "--unmerged"):
            about, path = record.split("\t", 1)
            mode, blob, stage = about.split()
            self._unmerged.setdefault(path, {})[int(stage)] = (mode, blob)
        self._require_ours()

    def __bool__(self) -> bool:
        return bool(self.rebasing or self._incoming or self._unmerged)

    def finish(self, message: str) -> None:
        """Keep both sides of each conflict, and go on until git has nothing left to do."""
        repo, step = self._repo, self
        while step:
            step._settle()
            repo.ws.settings_changed()  # SETTINGS.md may have been one of the files.
            if not step.rebasing and not step._incoming:
                return
            repo.stage_vault()
            if step.rebasing:
                going = repo.attempt("rebase", "--continue" if repo.staged() else "--skip")
                if going.returncode and repo.commit_of("REBASE_HEAD") in ("", step._incoming):
                    raise GitFailed("rebase", (going.stderr or going.stdout).decode(errors="replace"))
            else:
                repo.run("commit", "--quiet", "--message", message)
            step = StoppedPull(repo)

    def _has(self, name: str) -> bool:
        return os.path.exists(os.path.join(self._repo.git_folder, name))

    def _require_ours(self) -> None:
        repo = self._repo
        work = next((work for name, work in _OTHER_WORK.items() if self._has(name)), "")
        if work or (self.rebasing and not self._incoming):
            raise _busy(f"A git {work or 'rebase'} is under way in {repo.top}.")
        if outside := next((path for path in self._unmerged if not repo.in_vault(path)), ""):
            raise _busy(f"git has a conflict in {outside}, which is outside the vault or private.")
        if not self._incoming:
            return
        pulled = "HEAD" if self.rebasing else self._incoming
        if repo.prefix and not self._is_from_remote(pulled):
            raise _busy(f"A git {'rebase' if self.rebasing else 'merge'} of your own is under way in {repo.top}.")
        # Concluding commits all that is staged, and may discard what is not.
        base = repo.commit_of(f"{self._incoming}^") if self.rebasing else repo.ask("merge-base", "HEAD", self._incoming)
        brought = set(repo.differences(base, self._incoming) if base else repo.tree(self._incoming))
        own = [path for path in repo.staged() if path not in brought]
        own += repo.records("diff", "--name-only", "--ignore-submodules") if self.rebasing else []
        if outside := next((path for path in own if not repo.in_vault(path)), ""):
            raise _busy(f"A git pull has stopped, and {outside} has changes that are not for memvault to commit.")

    def _is_from_remote(self, commit: str) -> bool:
        for folder in ("rebase-merge", "rebase-apply"):
            commit = (files.read_bytes(os.path.join(self._repo.git_folder, folder, "onto")) or b"").decode() or commit
        return bool(self._repo.ask("for-each-ref", "--count=1", "--contains", commit.strip(), "refs/remotes"))

    def _settle(self) -> None:
        repo = self._repo
        trees = {2: repo.tree("HEAD"), 3: repo.tree(self._incoming)} if self._unmerged else {}
        homes = {
            stage: {version: path for path, version in tree.items() if self._is_managed(path)}
            for stage, tree in trees.items()
        }
        versions: dict[str, Version | None] = {}
        for path, stages in self._unmerged.items():
            sides = dict(stages)
            edited = self._edited_since(path, stages)
            # Rename detection may have carried a note's side to another path. It goes back as a copy.
            for stage in trees.keys() & stages.keys():
                home = homes[stage].get(stages[stage], path)
                if home != path and trees[stage].get(path) != stages[stage]:
                    versions[copy_path(repo, home, stages[stage])] = sides.pop(stage)
            versions.update(self._keep_both(path, sides, edited))
        repo.set_versions(versions)
        for path, version in versions.items():
            place = repo.ws.locate(repo.in_vault(path))
            if version and version[0].startswith("100"):
                files.write_atomically(place, repo.run("cat-file", "--filters", f"--path={path}", version[1]))
            elif not version and os.path.isfile(place):
                files.remove(place)
        repo.ws.changed += [repo.in_vault(path) for path in self._unmerged]

    def _is_managed(self, path: str) -> bool:
        return self._repo.ws.layout.is_managed(self._repo.in_vault(path))

    def _edited_since(self, path: str, stages: Stages) -> bytes | None:
        """The file's content, unless it is no more than what git put there."""
        data = files.read_bytes(self._repo.ws.locate(self._repo.in_vault(path)))
        if data is None:
            return None
        lines = data.splitlines()
        sides = [self._repo.blob(version).splitlines() for version in stages.values()]
        typed = {line for line in set(lines).difference(*sides) if not line.startswith(_MARKERS)}
        marked = any(line.startswith(_MARKERS[0]) for line in lines)
        return None if lines in sides or (marked and not typed) else data

    def _keep_both(self, path: str, sides: Stages, edited: bytes | None) -> dict[str, Version | None]:
        repo = self._repo
        # This device's side keeps the name. In a rebase, that also lets its later commits apply.
        ours, theirs = (sides.get(stage) for stage in ((2, 3) if self._incoming and not self.rebasing else (3, 2)))
        if edited is None:
            return settle(repo, path, sides.get(1), ours, theirs) if ours and theirs else {path: ours or theirs}
        texts = split_sides(edited.decode("latin-1"))
        kept = [("100644", repo.store(text.encode("latin-1"), path)) for text in texts]
        if self._is_managed(path):
            # The stages say what each side removed; the file has what was written since.
            copies = {copy_path(repo, path, side): side for side in (ours, theirs) if side}
            return {**copies, path: ("100644", repo.store(edited, path))}
        if len(kept) == 2:
            return settle(repo, path, None, *(kept[::-1] if self.rebasing else kept))
        return {path: kept[0], **{copy_path(repo, path, side): side for side in kept[1:]}}


def _busy(message: str) -> MemvaultError:
    return MemvaultError("git_busy", message, "Finish or abort that with git, then run `memvault sync --git` again.")
