"""Where two installed copies hear one chat, only one answers.

A host runs the user's hooks and a project's, or a plugin's, or another host's. Which of them it will run cannot be
told from their files: it may distrust a project, or have a plugin switched off. So the first to hear a chat takes
it, and keeps it for as long as it goes on answering.
"""

from __future__ import annotations

import os
import time

from memvault.core.store import files
from memvault.core.store.assets import in_installed_skill, own_script
from memvault.core.store.locks import Lock
from memvault.core.store.state import writable_state_folder
from memvault.core.text.digests import digest
from memvault.errors import MemvaultError
from memvault.frontends.hooks.chats import forget_old
from memvault.frontends.installs import known_installs
from memvault.frontends.launcher import in_plugin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.frontends.hooks.call import HookCall

# Longer than any hook may run, since some hosts start the second copy only when the first has ended.
_HELD_SECONDS = 45


def speaks(call: HookCall) -> bool:
    """Whether this copy answers. Ask once: it takes the turn, and points the call at the project's vault."""
    if call.speaks and not call.dry_run and (in_installed_skill() or in_plugin()):
        call.attempt(lambda: _choose(call), None)  # If it fails, twice is better than never.
    return call.speaks


def _choose(call: HookCall) -> None:
    call.vault = _project_vault(call) or call.vault
    call.speaks = _takes_turn(call, own_script())
    if call.speaks and call.hook in ("session-start", "prompt"):
        _wait_for_the_chat(call)


def _takes_turn(call: HookCall, script: str) -> bool:
    """Whether the copy at `script` is the one to answer this event."""
    os.makedirs(folder := os.path.dirname(path := _record(call)), mode=0o700, exist_ok=True)
    with Lock(f"{folder}.lock", folder, timeout=1.0):
        if call.hook == "session-start":
            forget_old(folder)
        holder = os.fsdecode(files.read_bytes(path) or b"")
        if holder == script:
            os.utime(path)
        elif os.path.isfile(holder) and abs(time.time() - os.path.getmtime(path)) < _HELD_SECONDS:
            return False
        else:
            files.write_atomically(path, os.fsencode(script), durable=False)
    return True


def _wait_for_the_chat(call: HookCall) -> None:
    """Copilot and Cursor run a chat's start beside its first prompt, and each would overwrite the other's record."""
    try:
        Lock(f"{_record(call)}.lock", timeout=call.seconds_left() / 2).__enter__()  # Held until the process ends.
    except MemvaultError:
        pass  # The start is slow. The worst that follows is a claim told twice.


def _record(call: HookCall) -> str:
    return os.path.join(writable_state_folder(), "speakers", digest(f"{call.host}\0{call.chat_id}", 16))


def _project_vault(call: HookCall) -> str | None:
    """The vault of the nearest project install made on this device. It holds whichever copy answers."""
    here = os.path.join(os.path.realpath(call.cwd), "")
    ours = (each for each in known_installs() if each.host == call.host)
    projects = {os.path.realpath(each.project): each.vault for each in ours if each.project}
    around = [project for project in projects if here.startswith(os.path.join(project, ""))]
    return projects[max(around, key=len)] if around else None
