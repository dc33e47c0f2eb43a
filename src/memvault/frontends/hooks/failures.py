"""`hook-errors.log` in the state folder: a hook cannot show a failure, so `doctor` does."""

from __future__ import annotations

import os
from datetime import datetime

from memvault.core.store import files
from memvault.core.store.state import writable_state_folder
from memvault.core.text.ndjson import json_line
from memvault.core.text.tokens import one_line
from memvault.frontends.reasons import reason

MAX_BYTES = 64 * 1024
_TOO_SLOW = "A step was stopped to keep within the time limit. `memvault sync` does the slow first pass over a vault."


def log_failure(hook: str, error: BaseException) -> None:
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    message = reason(error) if isinstance(error, Exception) else _TOO_SLOW
    line = json_line({"ts": now, "event": hook, "message": one_line(message, 500)})
    try:
        path = os.path.join(writable_state_folder(), "hook-errors.log")
        files.append_lines(path, f"{line}\n".encode())
        if os.path.getsize(path) > MAX_BYTES:
            latest = (files.read_bytes(path) or b"")[-MAX_BYTES // 2 :]
            files.write_atomically(path, latest.partition(b"\n")[2], durable=False)
    except OSError:
        pass  # With nowhere to write, the chat still goes on.
