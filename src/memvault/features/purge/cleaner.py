"""Finding the files that hold something purged, and cleaning them."""

from __future__ import annotations

import os
from functools import cache

from memvault.core.merge.copies import certain_original, possible_originals
from memvault.core.policy.purged import without_purged
from memvault.core.policy.structure import names_in
from memvault.core.store import files, layout
from memvault.core.store.kinds import KINDS
from memvault.core.store.walk import walk
from memvault.core.store.workspace import Unreadable
from memvault.core.text.encoding import UnknownEncoding, decode, encode
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError, as_error
from memvault.features.purge.journal_lines import clean_lines, clean_records, names_kept, said_in
from memvault.records import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from memvault.core.policy.purged import Purges
    from memvault.core.store.kinds import Kind
    from memvault.core.store.walk import Listing
    from memvault.core.store.workspace import Workspace

# Near the top of a view or a report, wherever that was written.
_GENERATED = "<!-- memvault "

# Every other folder of the state folder is cleaned, so that a new kind of record needs no word here.
_NO_RECORDS = ("cache", "locks", "bytecode", "schedule")


class Cleaner:
    def __init__(self, ws: Workspace, purges: Purges) -> None:
        self.ws = ws
        self.purges = purges
        self.left: list[Finding] = []
        self.failed: list[str] = []  # Those of `left` that were to be cleaned, and could not be.

    def listing(self) -> dict[str, str]:
        """The signature of every file in the vault, with what an interrupted write left behind.

        Journals are listed like any file, since their reader passes over temporary files and torn lines.
        """
        listing = walk(self.ws, skip=())
        self.left += [found.replace(path=self.purges.shown_path(found.path)) for found in listing.findings]
        return _files_of(listing)

    def own_listing(self) -> dict[str, str]:
        """The same for the places that memvault writes, reusing the sweep that `sync` makes anyway."""
        ws = self.ws
        at_root = (name for name in files.list_names(ws.root) if KINDS[self.kind(name)].ours)
        aside = walk(ws, layout.JOURNALS, layout.CONFLICTS, skip=())
        return _files_of(ws.catalog.listing()) | _files_of(aside) | ws.catalog.signatures(at_root)

    def original(self, path: str) -> str:
        """The file that this is a sure conflict copy of, else itself."""
        folder, slash, name = path.rpartition("/")
        return folder + slash + (certain_original(name) or name)

    def kind(self, path: str) -> Kind:
        if path.rpartition("/")[2].startswith(files.TEMPORARY_PREFIX):
            return "conflict"
        return self.ws.layout.kind_of(self.original(path))

    def learn(self, path: str) -> None:
        text = _decoded(self.ws.read(path) or b"")[0]
        self.purges.learn(said_in(text) if self._is_ndjson(path) else text)

    def cleaned(self, path: str) -> tuple[bytes, bytes] | None:
        """The file as it is and as it should be, or None if it is clean."""
        data = self.ws.read(path) or b""
        text, encoding = _decoded(data)
        kind = self.kind(path)
        if self._is_ndjson(path):
            worth_parsing = self.purges.sessions or self.purges.clean(text, derived=True, keep_names=False) != text
            new = clean_lines(self.purges, text, self.ws.journal.has_event) if worth_parsing else text
        elif (KINDS[kind].belongs_to == "session" or kind == "conflict") and (
            erased := self.purges.of_session(layout.owner_of(path))
        ):
            new = without_purged(self.purges, erased, text)
        else:
            new = self._clean_text(path, text)
        if new == text:
            return None
        if encoding is None and not KINDS[kind].ours:
            raise Unreadable("not_text", "It holds the text, but is not UTF-8 text.", "Edit or delete it yourself.")
        return data, new.encode(errors="surrogateescape") if encoding is None else encode(new, encoding)

    def survey(self, paths: Iterable[str]) -> list[str]:
        """Those that need cleaning."""
        dirty, listed = [], sorted(paths)
        for done, path in enumerate(listed, 1):
            self.ws.progress("Searching", done, len(listed))
            try:
                dirty += [path] if self.cleaned(path) else []
            except MemvaultError as error:
                (self.fail if KINDS[self.kind(path)].ours and error.code == "unreadable" else self.leave)(path, error)
        return dirty

    def report_names(self, paths: Iterable[str]) -> None:
        """A name cannot be erased without renaming something, which is the user's to do."""
        is_in_name = cache(self.purges.is_in_name)
        fix = "Rename it, or erase a session with `memvault purge --session`."
        for path in sorted(paths):
            if is_in_name(path):
                self.leave(path, MemvaultError("in_name", "Its name holds the text.", fix))
                continue
            try:
                text = _decoded(self.ws.read(path) or b"")[0]
            except MemvaultError:
                continue  # The survey has reported it.
            names = names_kept(text) if self._is_ndjson(path) else set(names_in(self._clean_text(path, text)))
            if any(map(is_in_name, names)):
                message = "It refers to a session, project, episode or agent whose name holds the text."
                self.leave(path, MemvaultError("in_name", message, fix))

    def clean(self, paths: list[str]) -> None:
        """Managed notes go through the write path, which retires the old keys. The rest is rewritten in place."""
        ws = self.ws
        for name in dict.fromkeys(name for path in paths for name in self._notes_behind(path)):
            try:
                with Transaction(ws) as tx:
                    tx.draft(name)
                    tx.commit()
            except (OSError, MemvaultError):
                continue  # Rewriting it below counts as an edit by hand, which is safe too.
        # `_changes.log` comes last, since it follows the journals.
        for path in sorted({*paths, *walk(ws, layout.CONFLICTS, skip=()).files}, key=lambda p: self.kind(p) == "view"):
            try:
                if change := self.cleaned(path):
                    self._rewrite(path, *change)
            except (OSError, MemvaultError) as error:
                self.fail(path, error)

    def leave(self, path: str, error: OSError | MemvaultError) -> None:
        fault, shown = as_error(error), self.purges.shown_path(path)
        message = self.purges.clean(fault.message.replace(path, shown))
        self.left.append(Finding(shown, 1, fault.code, message, fault.hint))

    def fail(self, path: str, error: OSError | MemvaultError) -> None:
        self.leave(path, error)
        self.failed.append(self.left[-1].path)

    def clean_device(self, caches: str) -> None:
        """The files below `caches` are deleted, since SQLite keeps what it has freed."""
        ws = self.ws
        for place in device_records(ws):
            try:
                if data := cleaned_record(self.purges, place):
                    _write_keeping_age(place, data)
            except OSError as error:
                self.fail(place, error)
        ws.close()
        for place in [os.path.join(folder, name) for folder, _, names in os.walk(caches) for name in names]:
            try:
                files.remove(place)
            except OSError as error:
                self.fail(place, error)

    def _clean_text(self, path: str, text: str) -> str:
        traits = KINDS[self.kind(path)]
        return self.purges.clean(text, derived=traits.derived or _GENERATED in text[:300], keep_names=traits.ours)

    def _rewrite(self, path: str, before: bytes, after: bytes) -> None:
        ws = self.ws
        if ws.read(path) != before:
            raise MemvaultError("changed", f"{path} changed meanwhile.", "Run the command again.")
        if self.kind(path) == "journal" and not path.rpartition("/")[2].startswith(f"{ws.token}-"):
            _write_keeping_age(ws.locate(path), after)
        else:
            files.write_atomically(ws.locate(path), after, ws.token)
        ws.journal.look_again()
        ws.changed.append(path)
        ws.views_fresh = False

    def _is_ndjson(self, path: str) -> bool:
        original = self.original(path)
        return ".ndjson" in original or original.endswith(layout.CHANGES_LOG.rpartition("/")[2])

    def _notes_behind(self, path: str) -> list[str]:
        folder, _, name = self.original(path).rpartition("/")
        names = (f"{folder}/{original}" for original in (name, *possible_originals(name)))
        return [layout.live_path(each) for each in names if self.ws.layout.is_managed(each)]


def _files_of(listing: Listing) -> dict[str, str]:
    return listing.files | {path: "" for path in listing.hidden if f"/{files.TEMPORARY_PREFIX}" in f"/{path}"}


def _decoded(data: bytes) -> tuple[str, str | None]:
    """The encoding is None for bytes that are not text, which are searched all the same."""
    try:
        return decode(data)
    except UnknownEncoding:
        return data.decode(errors="surrogateescape"), None


def _write_keeping_age(place: str, data: bytes) -> None:
    """Another device may have appended to its journal since. Where the newest file wins, that one must."""
    stat = os.stat(place)
    files.write_atomically(place, data)
    os.utime(place, ns=(stat.st_atime_ns, stat.st_mtime_ns + 1000))


def device_records(ws: Workspace) -> list[str]:
    """The files in the state folder that may quote a chat or the vault."""
    found = []
    for name in files.list_names(ws.state):
        place = os.path.join(ws.state, name)
        if name.endswith(".log"):
            found.append(place)
        elif name not in _NO_RECORDS and name[0] != "." and not (os.path.islink(place) or layout.detect_layout(place)):
            found += filter(os.path.isfile, (os.path.join(place, each) for each in files.list_names(place)))
    return sorted(place for place in found if not os.path.islink(place))


def cleaned_record(purges: Purges, place: str) -> bytes | None:
    """None if it is clean."""
    text = (files.read_bytes(place) or b"").decode(errors="surrogateescape")
    is_json = text.startswith("{")
    purges.learn(said_in(text) if is_json else text)
    new = clean_records(purges, text) if is_json else purges.clean(text, derived=True)
    return None if new == text else new.encode(errors="surrogateescape")
