"""`hook-errors.log` in the state folder: a hook cannot show a failure, so `doctor` does."""

from __future__ import annotations

import os
from datetime import datetime

from memvault.frontends.hooks.call import OutOfTime
from memvault.frontends.reasons import reason
from memvault.store import files
from memvault.store.state import writable_state_folder
from memvault.text.ndjson import json_line
from memvault.text.tokens import one_line

MAX_BYTES = 64 * 1024
_TOO_SLOW = "A step was stopped to keep within the time limit. `memvault sync` does the slow first pass over a vault."


def log_failure(hook: str, error: BaseException) -> None:
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    message = _TOO_SLOW if isinstance(error, OutOfTime) else reason(error)
    line = json_line({"ts": now, "event": hook, "message": one_line(message, 500)})
    try:
        path = os.path.join(writable_state_folder(), "hook-errors.log")
        files.append_lines(path, f"{line}\n".encode())
        if os.path.getsize(path) > MAX_BYTES:
            latest = (files.read_bytes(path) or b"")[-MAX_BYTES // 2 :]
            files.write_atomically(path, latest.partition(b"\n")[2], durable=False)
    except OSError:
        pass  # With nowhere to write, the chat still goes on.
