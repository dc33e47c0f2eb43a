"""The journals on disk: append-only files with one writer each. Nothing else parses their lines."""

from __future__ import annotations

import os

from memvault.core.store import files, layout
from memvault.core.store.events import Event, parse_event
from memvault.errors import is_evicted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

# A full file is never touched again, so a sync tool carries at most this much for one write.
SEGMENT_BYTES = 512 * 1024
# Ends each line of an append but the last, so that a reader can tell when a crash has cut one short.
_MORE = b',"more":true}'


class JournalFiles:
    """A file is named `device/name`. A conflict copy of a journal counts as a journal."""

    def __init__(self, root: str) -> None:
        self._folder = os.path.join(root, layout.JOURNALS)
        self.unreadable: dict[str, OSError] = {}  # Files that were skipped, and why.

    def append(self, device: str, token: str, events: Sequence[Event]) -> None:
        """Add events to this device's journal and sync them to disk. The caller holds the lock."""
        folder = os.path.join(self._folder, device)
        # Older systems leave `.NAME.icloud` in place of an evicted file. Its name is still taken.
        names = files.list_names(folder)
        numbers = (
            name.lstrip(".").removeprefix(f"{token}-").removesuffix(".icloud").removesuffix(".ndjson") for name in names
        )
        number = max((int(n) for n in numbers if n.isascii() and n.isdigit()), default=1)
        path = os.path.join(folder, f"{token}-{number:04}.ndjson")
        if f".{token}-{number:04}.ndjson.icloud" in names or not _takes_more(path):
            path = os.path.join(folder, f"{token}-{number + 1:04}.ndjson")
        *first, last = (event.to_line().encode() for event in events)
        files.append_lines(path, b"\n".join([*(line[:-1] + _MORE for line in first), last, b""]))

    def signatures(self, only: str = "") -> dict[str, str]:
        """The signature of each file, or of each of one device."""
        found = {}
        for device in [only] if only else self._devices():
            try:
                with os.scandir(f"{self._folder}/{device}") as entries:
                    for entry in entries:
                        if _is_journal(entry.name) and entry.is_file(follow_symlinks=False):
                            try:
                                found[f"{device}/{entry.name}"] = files.signature(entry.stat())
                            except FileNotFoundError:
                                continue  # A sync tool is swapping it.
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                if not _is_out_of_reach(error):
                    raise
                self.unreadable[f"{layout.JOURNALS}/{device}"] = error
        return found

    def _devices(self) -> list[str]:
        if os.path.islink(self._folder) or not os.path.isdir(self._folder):
            return []
        with os.scandir(self._folder) as entries:
            return [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]

    def read(self, name: str) -> bytes | None:
        """None if the file has gone or may not be read. To the merge it is a journal that has not arrived yet."""
        try:
            return files.read_bytes(os.path.join(self._folder, name))
        except OSError as error:
            if not _is_out_of_reach(error):
                raise
            self.unreadable[f"{layout.JOURNALS}/{name}"] = error
            return None

    def scan(self, may_matter: Callable[[bytes], object]) -> Iterator[Event]:
        """The events whose line passes a test on its bytes. Parsing only those is far cheaper than a first index."""
        for name in self.signatures():
            if (data := self.read(name)) and may_matter(data):
                lines = filter(may_matter, data[: finished_end(data)].split(b"\n"))
                yield from filter(None, map(event_in, lines))


def event_in(line: bytes) -> Event | None:
    try:
        return parse_event(line) if line else None
    except ValueError:
        return None


def finished_end(data: bytes) -> int:
    """Where the last whole append ends. What follows was cut short by a crash, or is still on its way."""
    end = len(data)
    while end:
        start = data.rfind(b"\n", 0, end - 1) + 1
        line = data[start:end].rstrip()
        if not line.endswith(_MORE) and event_in(line):
            break
        end = start
    return end


def _takes_more(path: str) -> bool:
    """Nothing may follow an append that was cut short, or its first lines would pass for a whole change."""
    try:
        files.require_downloaded(path)
        with open(path, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - 32))
            tail = file.read()
    except FileNotFoundError:
        return True
    except OSError as error:
        if not _is_out_of_reach(error):
            raise
        return False
    return not size or (size < SEGMENT_BYTES and tail.endswith(b"\n") and not tail.rstrip().endswith(_MORE))


def _is_out_of_reach(error: OSError) -> bool:
    return isinstance(error, PermissionError) or is_evicted(error)


def _is_journal(name: str) -> bool:
    return ".ndjson" in name and name[0] not in ".~" and not name.endswith((".tmp", ".partial", ".orig"))
