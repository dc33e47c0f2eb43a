"""Running a hook. Whatever happens, it exits 0 and prints one JSON object or nothing."""

from __future__ import annotations

import os
import sys

from memvault.core.text.ndjson import ascii_json, parse_json
from memvault.frontends.hooks.call import HookCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Reply = dict[str, object] | None

PROBE = "MEMVAULT_PROBE"  # `doctor` sets it, to see that a hook starts and finds its vault. Nothing is kept.
_MODULES = {
    "session-start": "start",
    "prompt": "prompt",
    "pre-tool": "guard",
    "pre-compact": "chat_end",
    "session-end": "chat_end",
    "post-tool": "guard",
    "subagent-start": "subagent",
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
        call.hear(event)


def _answer(call: HookCall) -> None:
    module = __import__(f"{__package__}.{_MODULES[call.hook]}", fromlist=["*"])
    if reply := _reply(call, module.handle):
        try:
            print(ascii_json(reply), flush=True)  # That suits whatever encoding the host reads.
        except OSError:  # The host has stopped listening.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _reply(call: HookCall, handle: Callable[[HookCall], Reply]) -> Reply:
    if os.environ.get(PROBE):
        return {PROBE: call.root()}
    if _MODULES[call.hook] == "guard":  # It always guards, and takes a turn only when it has a file to speak of.
        return handle(call)
    from memvault.frontends.hooks.speaker import speaks
    from memvault.frontends.launcher import in_plugin

    if not speaks(call):
        return None
    if call.hook == "session-start" and in_plugin() and call.root() is None:
        return _no_vault(call)
    return handle(call)


def _no_vault(call: HookCall) -> Reply:
    """A plugin is installed with no command run, so its user may have no vault yet."""
    from memvault.frontends.hooks.formats import context_reply
    from memvault.frontends.launcher import own_command

    init = f"{own_command()} init ~/memory --default"
    text = (
        f"memvault has no vault yet, so nothing is remembered. If the user asks to set it up, run `{init}`, "
        "or the same with a folder that they name, which may be an Obsidian vault or a memvault vault."
    )
    told = f'memvault has no vault yet. Say "set up memvault", or type: ! {init}'
    return {**context_reply(call.host, call.hook, text), "systemMessage": told}
