"""The state folder, outside every vault: caches, locks, the device's name and the default vault."""

from __future__ import annotations

import os
import sys

from memvault.core.store import files
from memvault.core.store.state_folder import state_folder
from memvault.core.text.digests import digest, random_hex
from memvault.core.text.names import author_name, safe_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def writable_state_folder() -> str:
    """The state folder, or a private temporary one where a sandbox forbids writing there.

    Where it forbids both, this is the state folder all the same: a read needs neither, and its caches stay in memory.
    """
    folder = state_folder()
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    except OSError:
        pass
    try:
        return _spare_folder(folder)
    except OSError:
        return folder


def _spare_folder(folder: str) -> str:
    import tempfile

    spare = os.path.join(tempfile.gettempdir(), f"memvault-{digest(folder, 12)}")
    os.makedirs(spare, mode=0o700, exist_ok=True)
    if os.path.islink(spare) or (sys.platform != "win32" and os.stat(spare).st_uid != os.getuid()):
        return tempfile.mkdtemp(prefix="memvault-")
    return spare


def _remembered(state: str, name: str, make: Callable[[], str]) -> str:
    """A value that is made once. Two processes may race to make it; then two journals exist, and no harm."""
    path = os.path.join(state, name)
    value = (files.read_bytes(path) or b"").strip()
    if value.replace(b"-", b"").isalnum() and len(value) < 60:
        return value.decode()
    made = make()
    try:
        files.write_atomically(path, f"{made}\n".encode())
    except OSError:
        pass  # The value then serves this one command.
    return made


def device_token(state: str) -> str:
    """Part of each journal's file name, so that two machines with one name never share a file."""
    return _remembered(state, "token", lambda: random_hex(8))


def device_name(state: str) -> str:
    if chosen := os.environ.get("MEMVAULT_DEVICE", "").strip():
        return safe_name(chosen, "device")
    return _remembered(state, "device", lambda: f"{author_name(_host_name())[:20]}-{random_hex(4)}")


def _host_name() -> str:
    name = os.environ.get("COMPUTERNAME", "") if sys.platform == "win32" else os.uname().nodename
    return name.partition(".")[0] or "device"


def default_vault() -> str | None:
    recorded = files.read_bytes(os.path.join(state_folder(), "default-vault"))
    return os.fsdecode(recorded.rstrip(b"\r\n")) if recorded else None


def set_default_vault(root: str) -> None:
    files.write_atomically(os.path.join(state_folder(), "default-vault"), os.fsencode(root) + b"\n")


def default_person() -> str:
    return (files.read_bytes(os.path.join(state_folder(), "person")) or b"").decode(errors="replace").strip()


def set_default_person(name: str) -> None:
    files.write_atomically(os.path.join(state_folder(), "person"), f"{name}\n".encode())
