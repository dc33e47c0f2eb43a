"""Merging the remote's commit without `git merge`, so that no file ever holds a marker.

The result is built in a scratch index, with no rename detection, and the branch is fast-forwarded
to it. Where both sides changed a file, the remote's side becomes a conflict copy, as with any other
sync tool. The next reconcile folds in the copies of managed notes and reports the rest.
"""

from __future__ import annotations

import os
import tempfile

from memvault.core.markdown.note import Note
from memvault.core.store import files, layout
from memvault.core.store.assets import asset_folder
from memvault.core.store.kinds import KINDS
from memvault.core.text.patterns import pattern
from memvault.errors import MemvaultError
from memvault.features.views.pages import ANY_MARK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.kinds import Kind
    from memvault.features.sync.git_repository import Repository, Version

_GENERATED_PART = pattern(r"(?s)<!-- memvault:begin -->.*?<!-- memvault:end -->")


def merge_commit(repo: Repository, ours: str, theirs: str, message: str) -> str:
    """The commit to fast-forward to. Neither the work tree nor the branch is touched."""
    base = repo.ask("merge-base", ours, theirs)  # Empty when two devices each began a history.
    if base in (ours, theirs):
        return theirs if base == ours else ours
    old, here, there = repo.tree(base), repo.tree(ours), repo.tree(theirs)
    versions: dict[str, Version | None] = {}
    for path in sorted(old.keys() | there.keys()):
        before, mine, other = old.get(path), here.get(path), there.get(path)
        if mine == before != other:
            versions[path] = other
        elif other not in (before, mine):
            versions.update(settle(repo, path, before, mine, other))
    _make_way_for_folders(repo, here, versions)
    with tempfile.TemporaryDirectory() as scratch:
        index = os.path.join(scratch, "index")
        repo.run("read-tree", ours, index=index)
        repo.set_versions(versions, index)
        tree = repo.run("write-tree", index=index).decode().strip()
    return repo.run("commit-tree", tree, "-p", ours, "-p", theirs, "-m", message).decode().strip()


def settle(
    repo: Repository, path: str, base: Version | None, ours: Version | None, theirs: Version | None
) -> dict[str, Version | None]:
    """What takes the place of a file that both sides changed."""
    inner = repo.in_vault(path)
    kind: Kind = repo.ws.layout.kind_of(inner) if inner else "note"
    managed = KINDS[kind].managed
    if ours and theirs and not managed and kind != "journal" and (merged := _merge(repo, inner, base, ours, theirs)):
        return {path: merged}
    if not inner:
        raise not_ours(path)
    if not (ours and theirs):
        if not managed and not KINDS[kind].derived:
            repo.ws.warn(f"{inner} was changed on one device and deleted or renamed on another. The change is kept.")
        return {path: ours or theirs}
    if inner == layout.SETTINGS:
        ours = _with_their_private_folders(repo, ours, theirs)
    return {path: ours, copy_path(repo, path, theirs): theirs}


def copy_path(repo: Repository, path: str, version: Version) -> str:
    stem, extension = os.path.splitext(path)
    copy = f"{stem} (conflicted copy git {version[1][:8]}){extension}"
    repo.copies.append(repo.in_vault(copy))
    return copy


def not_ours(path: str) -> MemvaultError:
    return MemvaultError(
        "conflict_outside_vault",
        f"Both sides changed {path}, which is outside the vault or private, so it is not for memvault to merge.",
        "Merge it yourself with `git pull`, then run `memvault sync --git` again.",
    )


def _merge(repo: Repository, inner: str, base: Version | None, ours: Version, theirs: Version) -> Version | None:
    """The file that holds both sides' changes, if they do not overlap."""
    if not all(version[0].startswith("100") for version in (ours, theirs, base or ours)):
        return None  # A link or a submodule.
    mine, other = repo.blob(ours), repo.blob(theirs)
    kind = repo.ws.layout.kind_of(inner)
    generated = kind == "view" and all(ANY_MARK.encode() in side for side in (mine, other))
    if mine.replace(b"\r\n", b"\n") == other.replace(b"\r\n", b"\n") or generated:
        return theirs
    if kind == "view" and not inner.endswith(".md"):
        return None  # Its own writer merges its copies, line by line.
    # Two vaults that were each made by `init` share the file that it wrote.
    before = repo.blob(base) if base else inner and files.read_bytes(os.path.join(asset_folder("templates"), inner))
    if not before:
        return None
    sides = [mine, before, other]
    if inner == layout.MOC and (part := _GENERATED_PART.search(other.decode("latin-1"))):
        sides = [_GENERATED_PART.sub(lambda _: part[0], side.decode("latin-1")).encode("latin-1") for side in sides]
    with tempfile.TemporaryDirectory() as scratch:
        places = [os.path.join(scratch, name) for name in ("ours", "base", "theirs")]
        for place, side in zip(places, sides, strict=True):
            files.write_atomically(place, side, durable=False)
        done = repo.attempt("merge-file", "--stdout", *places)
    mode = theirs[0] if base and base[0] == ours[0] else ours[0]
    return None if done.returncode else (mode, repo.store(done.stdout))


def _with_their_private_folders(repo: Repository, ours: Version, theirs: Version) -> Version:
    """Both devices will get these settings, and neither may then commit a folder that it kept private."""
    mine, other = (Note(repo.blob(side).decode(errors="surrogateescape")) for side in (ours, theirs))
    folders = list(dict.fromkeys([*_private(mine), *_private(other)]))
    if folders == _private(mine):
        return ours
    mine.set_property("private", folders)
    return ours[0], repo.store(mine.render().encode(errors="surrogateescape"))


def _private(settings: Note) -> list[str]:
    found = settings.properties().get("private")
    value = (found.value if found else None) or []
    return [name.strip() for name in (value.split(",") if isinstance(value, str) else value)]


def _make_way_for_folders(repo: Repository, here: dict[str, Version], versions: dict[str, Version | None]) -> None:
    """Where one side has a file and the other a folder of that name, the file becomes a copy."""
    result = {path: version for path, version in (here | versions).items() if version}
    folders: set[str] = set()
    for path in result:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    for path in folders & result.keys():
        if not repo.in_vault(path):
            raise not_ours(path)
        versions.update({path: None, copy_path(repo, path, result[path]): result[path]})
