"""Running a hook. Whatever happens, it exits 0 and prints one JSON object or nothing."""

from __future__ import annotations

import os
import sys

from memvault.core.text.ndjson import parse_json
from memvault.frontends.hooks.call import HookCall

_MODULES = {
    "session-start": "start",
    "prompt": "prompt",
    "pre-tool": "guard",
    "pre-compact": "chat_end",
    "session-end": "chat_end",
}


def run_hook(words: list[str]) -> int:
    call = None
    try:
        call = HookCall(words)
        if call.attempt(lambda: _read_event(call), min(1.0, 2 / call.seconds_left())) and call.event:
            _answer(call)
    except KeyboardInterrupt:
        pass
    except Exception as error:
        from memvault.frontends.hooks.failures import log_failure

        log_failure(call.hook if call else "hook", error)
    return 0


def _read_event(call: HookCall) -> None:
    data = sys.stdin.buffer.read() if sys.stdin and not sys.stdin.isatty() else b""
    if data.strip():
        # Bytes are tried first: PowerShell pipes a byte order mark, and sometimes UTF-16.
        try:
            event = parse_json(data)
        except UnicodeDecodeError:
            event = parse_json(data.decode(errors="replace"))
        if not isinstance(event, dict):
            raise ValueError("the event on stdin is not a JSON object")
        call.event = {"cwd": "", **event}


def _answer(call: HookCall) -> None:
    module = __import__(f"{__package__}.{_MODULES[call.hook]}", fromlist=["*"])
    if reply := module.handle(call):
        import json  # Its ASCII suits whatever encoding the host reads.

        try:
            print(json.dumps(reply), flush=True)
        except OSError:  # The host has stopped listening.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
