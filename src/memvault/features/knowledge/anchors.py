"""Anchors: fingerprints of what a claim's source cites, and whether the checkout still has it.

Only plain files inside the working directory's repository are read, and none in a private folder.
"""

from __future__ import annotations

import os
import posixpath

from memvault.core.store import files
from memvault.core.store.walk import is_private_place
from memvault.core.text.digests import digest
from memvault.core.text.encoding import UnknownEncoding, decode
from memvault.core.text.patterns import pattern
from memvault.core.text.stand_ins import cached_property
from memvault.errors import MemvaultError
from memvault.features.knowledge.citations import Citation, Lines, cited
from memvault.features.knowledge.repository import checkout_root, repository_at
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.markdown.fields import ItemFields
    from memvault.core.store.workspace import Workspace

MAX_FILE_BYTES = 4 * 1024 * 1024
_RENAME_SEARCH_BYTES = 16 * 1024 * 1024  # What may be read in search of one file's new name.
_UNMISTAKABLE_LENGTH = 80  # Cited lines this long are not in another file by chance.
# 3f9a.77c01b2e.142.0123456789.aabbccddeeff0011, and `.` with the path in hex if the source does not spell it.
_WRITTEN = pattern(r"([0-9a-f]{4})\.([0-9a-f]{8})\.(\d{1,9})\.([0-9a-f]*)\.([0-9a-f]*)(?:\.((?:[0-9a-f]{2})+))?")
_FILE_NAME = pattern(r"\S*(?:/[^/\s]+|\.(?!(?:com|org|net|io|dev|local|internal)$)[A-Za-z]\w*)")  # Not `db.local`.


class Anchor(Record):
    citation: Citation
    path: str  # From the top of the repository.
    repository: str  # Four hex digits for its first commit, and four for its remote.
    length: int  # 0: the file as a whole.
    hashed: str
    sketch: str

    @property
    def written(self) -> str:
        path = "" if self.path == posixpath.normpath(self.citation.path) else f".{os.fsencode(self.path).hex()}"
        return f"{self.citation.mark}.{self.repository}.{self.length}.{self.hashed}.{self.sketch}{path}"


def anchors_of(item: ItemFields) -> list[Anchor]:
    citations = {citation.mark: citation for citation in cited(item.source or "")} if item.anchor else {}
    anchors = []
    for found in filter(None, map(_WRITTEN.fullmatch, (item.anchor or "").split())):
        if citation := citations.get(found[1]):
            path = os.fsdecode(bytes.fromhex(found[6])) if found[6] else posixpath.normpath(citation.path)
            anchors.append(Anchor(citation, path, found[2], int(found[3]), found[4], found[5]))
    return anchors


def cited_paths(item: ItemFields) -> set[str]:
    """The paths that an item's source may mean, from the top of its repository where that is known."""
    typed = (posixpath.normpath(citation.path) for citation in cited(item.source or ""))
    return {*typed, *(anchor.path for anchor in anchors_of(item))}


class Checkout:
    """The working directory's repository. Outside one, nothing is anchored and nothing is flagged."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._top = checkout_root(ws.cwd)
        self._read: dict[str, Lines | None] = {}
        self._places: dict[str, str | None] = {}
        self._cache_name = f"found in {digest(self._top or '', 16)}"
        self._signatures: dict[str, str] = {}
        self._found: dict[tuple[str | None, str | None], dict[str, str]] = {}  # Like `_found_before`, in this call.

    def anchor_for(self, source: str, earlier: ItemFields | None = None, *, needed: bool = False) -> str | None:
        """The `anchor` field for a source. Cited lines that cannot be read get a warning, and no fingerprint.

        `earlier` is an item with the same source, whose anchors say where its files were. If the fingerprint is
        `needed`, lines that cannot be read are an error.
        """
        known = {anchor.citation.mark: anchor for anchor in anchors_of(earlier)} if earlier else {}
        anchors, faults = [], []
        for citation in cited(source) if self._top else ():
            before = known.get(citation.mark)
            if before and not self._lost(before):  # Its lines may have moved away from their numbers.
                anchors.append(before)
            elif isinstance(made := self._anchor(citation, self._present_path(before) if before else None), Anchor):
                anchors.append(made)
            elif citation.first and _FILE_NAME.fullmatch(citation.path):
                faults.append(f"{citation.path} {made}")
        if faults and not anchors:
            if needed:
                hint = "Say where it can be seen now, with --source PATH:LINE."
                raise MemvaultError("no_source", f"{faults[0]}. Nothing was changed.", hint)
            self._ws.warn(f"{faults[0]}, so a change in that source will not be noticed. The rest is kept as given.")
        return " ".join(anchor.written for anchor in anchors) or None

    def has_lost(self, item: ItemFields) -> bool:
        """Whether something that the item cites, in this repository, is no longer in the checkout."""
        if self._top is None:
            return False
        where = self._found_before.get(key := (item.source, item.anchor))
        if not (where and all(seen and seen == self._signature(path) for path, seen in where.items())):
            anchors = anchors_of(item)
            where = {anchor.path: self._signature(anchor.path) for anchor in anchors}
            if not all(self._holds(anchor.path, anchor) for anchor in anchors):
                return any(map(self._lost, anchors))
        self._found[key] = where
        return False

    def remember_found(self) -> None:
        """For after every claim has been asked about. At the next chat's start, few of the files will have changed."""
        if self._top and self._found != self._found_before:
            self._ws.catalog.remember(self._cache_name, "", self._found)

    @cached_property
    def _found_before(self) -> dict[tuple[str | None, str | None], dict[str, str]]:
        """By a source and its anchor: the files that held all of it, with the signatures that they had then."""
        return self._ws.catalog.remembered(self._cache_name, "") or {}

    def _signature(self, path: str) -> str:
        if path not in self._signatures:
            self._signatures[path] = _settled_signature(f"{self._top}/{path}")
        return self._signatures[path]

    def can_renew(self, item: ItemFields) -> bool:
        """Whether `anchor_for` would still find something at the places that the item cites."""
        return any(
            not self._lost(anchor) or isinstance(self._anchor(anchor.citation, self._present_path(anchor)), Anchor)
            for anchor in anchors_of(item)
        )

    def _anchor(self, citation: Citation, known_path: str | None) -> Anchor | str:
        """The anchor, or what is wrong with the citation."""
        assert self._top is not None
        places = (os.path.join(folder, citation.path) for folder in (os.path.realpath(self._ws.cwd), self._top))
        path = known_path or next(filter(None, map(self._inside, places)), None)
        if path is None or not self._identity:
            return "is not a file that may be read in this repository"
        lines = self._lines(path)
        if not citation.first:
            return Anchor(citation, path, self._identity[:8], 0, "", lines.sketch() if lines else "")
        if lines is None:
            return "cannot be read as text"
        length, hashed = lines.fingerprint(citation.first, citation.last)
        if not length:
            return f"has nothing on those lines, of its {len(lines.lines)}"
        return Anchor(citation, path, self._identity[:8], length, hashed, lines.sketch())

    def _lost(self, anchor: Anchor) -> bool:
        if self._holds(anchor.path, anchor):
            return False
        # Asking git who this repository is takes a moment, so it comes only now.
        ours = {self._identity[at : at + 4] for at in range(0, len(self._identity), 4)}
        if ours.isdisjoint((anchor.repository[:4], anchor.repository[4:])):
            return False
        if is_private_place(self._ws, os.path.join(self._top or "", anchor.path)):
            return False
        return not ((path := self._present_path(anchor)) and self._holds(path, anchor))

    def _holds(self, path: str, anchor: Anchor) -> bool:
        if not self._inside(os.path.join(self._top or "", path)):
            return False
        lines = self._lines(path) if anchor.length else None
        return lines is None or lines.holds(anchor.length, anchor.hashed)  # What cannot be read is not flagged.

    def _present_path(self, anchor: Anchor) -> str | None:
        """The anchor's file, under whatever name it has now."""
        if self._inside(os.path.join(self._top or "", anchor.path)):
            return anchor.path
        name, basis = f"renamed {digest(anchor.written, 16)}", digest("\0".join([self._top or "", *self._paths]), 32)
        if (found := self._ws.catalog.remembered(name, basis)) is None:
            found = self._renamed(anchor)
            self._ws.catalog.remember(name, basis, found)
        return found or None

    def _renamed(self, anchor: Anchor) -> str:
        """Files of the same name are tried first, then of the same type, the most lately changed first."""
        name = posixpath.basename(anchor.path)
        ending = posixpath.splitext(name)[1]
        candidates = []
        for path in self._paths:
            try:
                stat = os.lstat(os.path.join(self._top or "", path))
            except OSError:
                continue
            candidates.append((posixpath.basename(path) != name, not path.endswith(ending), -stat.st_ctime, path, stat))
        room = _RENAME_SEARCH_BYTES
        for other_name, _, _, path, stat in sorted(candidates):
            if (room := room - min(stat.st_size, MAX_FILE_BYTES)) < 0:
                break
            lines = self._lines(path) if self._inside(os.path.join(self._top or "", path)) else None
            if lines is None:
                if not (other_name or anchor.sketch):
                    return path
            elif (likeness := lines.likeness(anchor.sketch)) >= (0.75 if other_name else 0.5) or (
                anchor.length
                and (likeness >= 0.5 or not other_name or anchor.length >= _UNMISTAKABLE_LENGTH)
                and lines.holds(anchor.length, anchor.hashed)
            ):
                return path
        return ""

    def _inside(self, place: str) -> str | None:
        """The path from the repository's top, if `place` is a plain file there that may be read."""
        if place not in self._places:
            self._places[place] = self._resolved(place)
        return self._places[place]

    def _resolved(self, place: str) -> str | None:
        if self._top is None or "\0" in place:
            return None
        real = os.path.realpath(place)
        if not real.startswith(os.path.join(self._top, "")) or is_private_place(self._ws, real):
            return None
        path = real.removeprefix(os.path.join(self._top, "")).replace(os.sep, "/")
        return path if os.path.isfile(real) and ".git" not in path.split("/") else None

    def _lines(self, path: str) -> Lines | None:
        """Of a path that `_inside` has allowed."""
        if path not in self._read:
            self._read[path] = _read_lines(os.path.join(self._top or "", path))
        return self._read[path]

    @cached_property
    def _identity(self) -> str:
        """Marks of the first commit, the remote and the folder. A shallow clone has only the second in common."""
        found = repository_at(self._ws, self._top) if self._top else None
        return (
            "".join(digest(part, 4) for part in (found.origin, found.remote or found.origin, found.folder))
            if found
            else ""
        )

    @cached_property
    def _paths(self) -> list[str]:
        """The files that git tracks or would track."""
        from memvault.core.store.git import git_output

        listed = git_output(self._top or ".", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return list(filter(None, (listed or "").split("\0")))


def _settled_signature(place: str) -> str:
    try:
        return files.trusted(files.signature(os.stat(place)))
    except (OSError, ValueError):
        return ""


def _read_lines(place: str) -> Lines | None:
    try:
        data = files.read_bytes(place) if os.path.getsize(place) <= MAX_FILE_BYTES else None
    except OSError:
        return None
    if data is None:
        return None
    try:
        return Lines(decode(data)[0])
    except UnknownEncoding:  # An older encoding hashes as well as any, but a picture has no lines.
        return None if b"\0" in data else Lines(data.decode("latin-1"))
