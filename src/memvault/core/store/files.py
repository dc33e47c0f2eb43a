"""Every change to the disk goes through these functions, so that each is whole or absent after a crash."""

from __future__ import annotations

import errno
import os
import time

from memvault.core.text.digests import digest

_BINARY = getattr(os, "O_BINARY", 0)
_NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0)
_DATALESS = 0x40000000  # SF_DATALESS, in the flags that macOS gives a file.
TEMPORARY_PREFIX = ".memvault-"


def signature(stat: os.stat_result) -> str:
    """Changes whenever the file does. Except on Windows, `ctime` catches a tool that puts the old `mtime` back."""
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


def changed_at(stat: os.stat_result) -> int:
    return stat.st_mtime_ns if os.name == "nt" else stat.st_ctime_ns


def size_in(signature: str) -> int:
    return int(signature.partition(":")[0])


def last_change(signature: str) -> float:
    """When the file that has this signature last changed, or 0 for an empty one."""
    return int(signature.split(":")[-2 if os.name == "nt" else -1]) / 1e9 if signature else 0


def trusted(signature: str) -> str:
    """The signature to cache: none if the file is so new that another write could leave it the same."""
    # On Windows `ctime` is when the file was made, and only `mtime` shows an edit in place.
    times = signature.split(":")[-2 if os.name == "nt" else -1 :]
    for changed in map(int, filter(str.isdigit, times)):  # A caller's own stamp may end in only one time.
        tick = 0.02 if changed % 10**7 else 2.0  # FAT and some network mounts keep whole seconds.
        if abs(time.time() - changed / 1e9) < tick:
            return ""
    return signature


def require_downloaded(path: str) -> None:
    """iCloud leaves an evicted file its name and size. Reading it waits for the network, or fails with this error."""
    if getattr(os.stat(path), "st_flags", 0) & _DATALESS:
        raise OSError(errno.EDEADLK, os.strerror(errno.EDEADLK), path)


def read_bytes(path: str, *, wait: bool = False) -> bytes | None:
    """The file's content, or None if it does not exist. Only with `wait` may it block until iCloud has fetched it."""
    try:
        if not wait:
            require_downloaded(path)
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def text_or_nothing(path: str) -> str:
    """Another tool's settings. A file that cannot be read counts as empty."""
    try:
        return (read_bytes(path) or b"").decode("utf-8-sig", "replace") if os.path.isfile(path) else ""
    except OSError:
        return ""


def list_names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EINVAL):  # The last for a name that Windows refuses.
            return []
        raise


def make_folders(folder: str) -> list[str]:
    """Make the folder and its parents. Returns those that were new, outermost first."""
    if os.path.isdir(folder):
        return []
    made = make_folders(os.path.dirname(folder))
    try:
        os.mkdir(folder)
        made.append(folder)
        sync_folder(os.path.dirname(folder))
    except OSError:
        if made[-1:] == [folder] or not os.path.isdir(folder):
            remove_empty(made)
            raise
    return made


def remove_empty(folders: list[str]) -> None:
    for folder in reversed(folders):
        try:
            os.rmdir(folder)
        except OSError:
            return


def sync_folder(folder: str) -> None:
    """Make a rename or a new name in the folder survive a power cut, where the system allows it."""
    if os.name == "nt":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some network and FUSE mounts.
            raise
    finally:
        os.close(descriptor)


def _write_all(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        view = view[os.write(descriptor, view) :]


def _sync_file(descriptor: int) -> None:
    if os.name != "nt":
        import fcntl

        if full := getattr(fcntl, "F_FULLFSYNC", None):  # On macOS, fsync stops at the drive's cache.
            try:
                fcntl.fcntl(descriptor, full)
                return
            except OSError:
                pass
    os.fsync(descriptor)


def temporary_for(path: str, tag: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f"{TEMPORARY_PREFIX}{tag}-{digest(name, 12)}.tmp")


def remove_quietly(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        pass


class Staged:
    """New content, written and synced beside its place. Only a rename is left to fail."""

    def __init__(self, path: str, data: bytes, tag: str, *, durable: bool = True) -> None:
        """`tag` names the writer, so that its next write clears what a kill left behind."""
        self.path = path
        self._durable = durable
        self._temporary = temporary_for(path, tag)
        self._made = make_folders(os.path.dirname(path))
        try:
            self._write(data)
        except OSError as error:
            self.discard()
            raise OSError(error.errno, error.strerror, path) from None

    def _write(self, data: bytes) -> None:
        try:
            mode: int | None = os.stat(self.path).st_mode & 0o777
        except FileNotFoundError:
            mode = None
        remove_quietly(self._temporary)  # What a kill left may be read-only, like its note.
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _BINARY | _NO_FOLLOW
        descriptor = os.open(self._temporary, flags, 0o666 if mode is None else mode | 0o600)
        try:
            _write_all(descriptor, data)
            if mode is not None and os.fstat(descriptor).st_mode & 0o777 != mode:
                os.chmod(self._temporary, mode)
            if self._durable:
                _sync_file(descriptor)
        finally:
            os.close(descriptor)

    def publish(self) -> None:
        _replace(self._temporary, self.path)
        if self._durable:
            sync_folder(os.path.dirname(self.path))

    def discard(self) -> None:
        remove_quietly(self._temporary)
        remove_empty(self._made)


def _replace(source: str, target: str) -> None:
    # On Windows a virus scanner or sync client may hold the target open for a moment.
    for pause in (0.01, 0.05, 0.2, 0.5, 1.0) if os.name == "nt" else ():
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    return os.replace(source, target)


def write_atomically(path: str, data: bytes, tag: str = "", *, durable: bool = True) -> None:
    """Replace the file. Only a file that can be derived again may be written with `durable` off."""
    staged = Staged(path, data, tag or os.urandom(4).hex(), durable=durable)
    try:
        staged.publish()
    except OSError:
        staged.discard()
        raise


def remove(path: str, *, empty_folders: int = 0) -> None:
    """Delete a file, if it is there, and up to that many of the folders above it that are then empty."""
    try:
        os.unlink(path)
    except FileNotFoundError:
        return
    sync_folder(os.path.dirname(path))  # Or a power cut could bring back what a purge deleted.
    remove_empty([path.rsplit(os.sep, up)[0] for up in range(empty_folders, 0, -1)])


def move(source: str, target: str) -> str:
    """Move a file or folder, never over another. Returns where it went."""
    stem, extension = os.path.splitext(target)
    number = 1
    while os.path.lexists(target):
        number += 1
        target = f"{stem}~{number}{extension}"
    make_folders(os.path.dirname(target))
    _replace(source, target)
    sync_folder(os.path.dirname(target))
    return target


class AppendKept(OSError):
    """An append failed late and could not be taken back: all of it is in the file."""


def append_lines(path: str, data: bytes) -> None:
    """Append whole lines and sync them. On an error the file is as it was, unless AppendKept says not."""
    made = make_folders(os.path.dirname(path))
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND | _BINARY | _NO_FOLLOW, 0o666)
    except OSError:
        remove_empty(made)
        raise
    size = None
    try:
        size = os.lseek(descriptor, 0, os.SEEK_END)
        if size:
            os.lseek(descriptor, size - 1, os.SEEK_SET)
            data = data if os.read(descriptor, 1) == b"\n" else b"\n" + data  # After a torn line.
        _write_all(descriptor, data)
        _sync_file(descriptor)
        if not size:
            sync_folder(os.path.dirname(path))
    except OSError as error:
        kept = size is not None and not _take_back(descriptor, size, len(data))
        _close(descriptor)
        if kept:
            raise AppendKept(error.errno, error.strerror, path) from None
        if not size:
            _remove_new(path, made)
        raise OSError(error.errno, error.strerror, path) from None
    _close(descriptor)


def _take_back(descriptor: int, size: int, added: int) -> bool:
    """Whether a reader will now miss the append. It counts even without its final newline."""
    try:
        os.ftruncate(descriptor, size)
    except OSError:
        return os.fstat(descriptor).st_size < size + added - 1
    return True


def _close(descriptor: int) -> None:
    try:
        os.close(descriptor)
    except OSError:
        pass  # The outcome is already settled, by the sync or by the error in hand.


def _remove_new(path: str, made: list[str]) -> None:
    try:
        if not os.path.getsize(path):
            os.unlink(path)
    except OSError:
        return
    remove_empty(made)
