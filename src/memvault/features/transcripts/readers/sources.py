"""The files behind a path: itself, a folder's files, or a zip's members. Nothing is unpacked to disk."""

from __future__ import annotations

import os
import zlib

from memvault.core.store.walk import is_private_place, require_readable
from memvault.errors import MemvaultError
from memvault.features.transcripts.readers.detection import FORMATS, read_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import IO
    from zipfile import ZipInfo

    from memvault.core.store.workspace import Progress, Workspace
    from memvault.features.transcripts.readers.scan import Events, Scan

MAX_UNPACKED_BYTES = 4 * 1024**3
# Real exports shrink about tenfold. Past this size, one that shrank far more is no export.
SUSPECT_BYTES, SUSPECT_RATIO = 512 * 1024**2, 100

_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".wav", ".mp3", ".mp4", ".m4a", ".mov", ".pdf")
_HOST_FOLDERS = {"subagents": "subagent transcripts", "tool-results": "files of tool output"}
_ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")


def read_path(ws: Workspace | None, scan: Scan, path: str, progress: Progress | None = None) -> Events:
    """A fault in the one file that was named is an error. Among many files it is counted, and the rest are read."""
    require_readable(ws, path)
    named = os.path.isfile(path)
    found = [(path, _shown(os.path.basename(path)))] if named else list(_walk(ws, scan, path))
    sizes = [os.path.getsize(place) if os.path.isfile(place) else 0 for place, _ in found]
    total, done = sum(sizes), 0

    def report(position: int) -> None:
        if progress:
            progress("Reading transcripts", done + position, total)

    for (place, name), size in zip(found, sizes, strict=True):
        scan.file, scan.line = name, 0
        events = _read_place(scan, place, report, named)
        yield from events if named else _tolerant(scan, events)
        report(size)
        done += size


def _shown(name: str) -> str:
    return name.encode(errors="replace").decode()


def _walk(ws: Workspace | None, scan: Scan, top: str) -> Iterator[tuple[str, str]]:
    def note(place: str, reason: str) -> None:
        scan.file = _shown(os.path.relpath(place, top))
        scan.skip(reason)

    for folder, folders, names in os.walk(top, onerror=lambda error: note(error.filename, "unreadable folders")):
        entered = []
        for name in sorted([*names, *folders]):
            place = os.path.join(folder, name)
            if os.path.islink(place):
                note(place, "symbolic links")
            elif name.startswith(".") or is_private_place(ws, place):
                note(place, "hidden or private files and folders")
            elif os.path.isdir(place):
                entered.append(name)
            elif os.path.isfile(place):
                yield place, _shown(os.path.relpath(place, top).replace(os.sep, "/"))
        folders[:] = entered


def _tolerant(scan: Scan, events: Events) -> Events:
    scan.skip_long_lines = True
    try:
        yield from events
    except (MemvaultError, OSError) as error:
        reason = error.message if isinstance(error, MemvaultError) else error.strerror or str(error)
        scan.skip(f"files that could not be read ({reason.rstrip('.')})", damage=True)


def _read_place(scan: Scan, place: str, report: Callable[[int], object], named: bool) -> Events:
    with open(place, "rb") as file:

        def tick() -> None:
            report(file.tell())

        scan.modified = os.fstat(file.fileno()).st_mtime
        is_zip = file.read(4) in _ZIP_MARKS
        file.seek(0)
        yield from _read_zip(scan, file, tick) if is_zip else _read_one(scan, file, tick, named=named)


def _read_one(scan: Scan, file: IO[bytes], tick: Callable[[], None], *, named: bool) -> Events:
    scan.begin_file(named)
    if reason := next(filter(None, map(_HOST_FOLDERS.get, scan.file.split("/")[:-1])), None):
        scan.skip_file(reason)
        return
    try:
        yield from read_file(scan, file, tick)
    except MemoryError:
        raise MemvaultError(
            "too_large", f"{scan.file} holds a record too large for memory.", "Split the file."
        ) from None
    scan.line = 0
    if not scan.recognized and named:
        seen = "; ".join(entry.reason for entry in scan.skipped()[:3])
        raise MemvaultError(
            "unknown_format",
            f"{scan.file} holds no transcript.{f' It has: {seen}.' if seen else ''}",
            f"Give {FORMATS}.",
        )
    if not scan.recognized:
        scan.skip_file("files that hold no transcript")


def _read_zip(scan: Scan, file: IO[bytes], tick: Callable[[], None]) -> Events:
    import zipfile

    name = scan.file
    damaged = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
    error = MemvaultError("bad_zip", f"{name} is a damaged or unfinished zip.", "Download the export again.")

    def read_member(archive: zipfile.ZipFile, member: ZipInfo) -> Events:
        try:
            with archive.open(member) as opened:
                yield from _read_one(scan, opened, tick, named=False)
        except (*damaged, ValueError):
            raise error from None

    try:
        archive = zipfile.ZipFile(file)
    except (*damaged, ValueError):
        raise error from None
    with archive:
        members = sorted((each for each in archive.infolist() if each.filename[-1:] != "/"), key=lambda m: m.filename)
        _require_modest(name, [member for member in members if not member.filename.lower().endswith(_MEDIA)])
        for member in members:
            scan.file, scan.line = f"{name}/{_shown(member.filename)}", 0
            if member.filename.lower().endswith(_MEDIA) or member.filename.startswith("__MACOSX/"):
                scan.skip_file("files that hold no transcript")
            elif member.filename.lower().endswith(".zip"):
                scan.skip("zips inside a zip (unpack the outer one first)", damage=True)
            # Python bounds the memory of only these two methods.
            elif member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                scan.skip("zip members that are encrypted or unusually compressed (unpack them first)", damage=True)
            else:
                yield from _tolerant(scan, read_member(archive, member))


def _require_modest(name: str, members: list[ZipInfo]) -> None:
    """`zipfile` never gives more than a member's stated size, so the stated sizes are enough to judge by."""
    unpacked, packed = sum(m.file_size for m in members), sum(m.compress_size for m in members)
    if unpacked > MAX_UNPACKED_BYTES or unpacked > max(SUSPECT_BYTES, SUSPECT_RATIO * packed):
        raise MemvaultError(
            "too_large",
            f"{name} would unpack to {unpacked >> 20:,} MB. The limit is {MAX_UNPACKED_BYTES >> 20:,} MB, "
            f"or {SUSPECT_BYTES >> 20} MB for a zip that unpacks to over {SUSPECT_RATIO} times its size.",
            "If you trust it, unpack it yourself and import the folder.",
        )
