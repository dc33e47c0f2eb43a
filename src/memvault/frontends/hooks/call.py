"""One run of a hook: its flags, the host's event, and the time that is left."""

from __future__ import annotations

import os
import time

from memvault.errors import MemvaultError
from memvault.frontends.hooks.alarm import OutOfTime, set_alarm
from memvault.frontends.hooks.formats import HOOKS, HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from memvault.core.store.workspace import Workspace
    from memvault.runner import Options

    T = TypeVar("T")

# Each is under the shortest time that a host allows by default. `install` raises the last where a host lets it.
SECONDS = dict.fromkeys(HOOKS, 4.0) | {"session-start": 20.0, "pre-compact": 20.0, "session-end": 1.2}
_VALUE_FLAGS = ("--host", "--vault", "--agent", "--person", "--seconds", "--authorized")


class HookCall:
    def __init__(self, words: list[str]) -> None:
        flags, names = _parse(words)
        self.hook = names[1] if len(names) == 2 else ""
        self.host = flags.get("--host", "claude-code")
        if self.hook not in HOOKS or self.host not in HOSTS:
            raise _usage(f"takes one of {', '.join(HOOKS)}, and --host one of {', '.join(HOSTS)}")
        self._agent = flags.get("--agent") or os.environ.get("MEMVAULT_AGENT")
        self.dry_run = "--dry-run" in flags
        self.event: dict[str, Any] = {}
        self.vault = flags.get("--vault")
        self._person = flags.get("--person")
        # Whether the user has switched memvault off, for this chat or its project. Then not even its record is kept.
        self.off = os.environ.get("MEMVAULT_OFF", "").strip().lower() not in ("", "0", "false", "no")
        self.speaks = not self.off  # Also False where another installed copy answers this chat. It still guards.
        seconds = float(flags.get("--seconds", SECONDS[self.hook]))
        if not 0 < seconds <= 600:
            raise _usage("takes --seconds from 0 to 600")
        self.deadline = time.monotonic() + seconds

    def hear(self, event: dict[str, Any]) -> None:
        self.event = {"cwd": "", **event}
        if self.host == "claude-code":  # Cursor and Copilot run its hooks too.
            if "cursor_version" in event:
                self.host = "cursor"
            elif os.environ.get("COPILOT_CLI") and "timestamp" in event:
                self.host = "copilot"

    @property
    def agent(self) -> str:
        return self._agent or HOSTS[self.host].agent

    @property
    def subagent(self) -> str:
        """The id of the subagent that the event is from, or nothing. It comes with its parent's `session_id`."""
        return self.text("agent_id")

    def text(self, name: str) -> str:
        value = self.event.get(name)
        return value if isinstance(value, str) else ""

    @property
    def cwd(self) -> str:
        roots = self.event.get("workspace_roots")  # Cursor runs a user's hooks from ~/.cursor.
        first = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
        return os.path.abspath(self.text("cwd") or first or ".")

    @property
    def chat_id(self) -> str:
        chat = self.text("conversation_id") or self.text("session_id") or self.text("transcript_path") or self.cwd
        return f"{chat}/{self.subagent}" if self.subagent else chat

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def root(self) -> str | None:
        """None where the user has no vault. A named one that is missing is an error."""
        from memvault.core.store.layout import find_root
        from memvault.core.store.state import default_vault

        try:
            return find_root(self.vault, self.cwd)
        except MemvaultError:
            if self.vault is None and not os.environ.get("MEMVAULT_VAULT") and default_vault() is None:
                return None
            raise

    def run(self, operation: Callable[[Workspace], T]) -> T | None:
        """Through the runner. None where the user has no vault, or has switched the project off."""
        if (root := self.root()) is None:
            return None
        from memvault.runner import run

        options: Options = {"agent": self.agent, "cwd": self.cwd, "dry_run": self.dry_run, "lock_timeout": 0.1}
        options["person"] = self._person

        def unless_off(ws: Workspace) -> T | None:
            ws.deadline = self.deadline - 0.4 * self.seconds_left()  # The rest is for making an answer of it.
            self.off = bool(ws.settings.names("projects_off")) and _project_is_off(ws)
            return None if self.off else operation(ws)

        return run(root, options, unless_off, in_time=lambda refresh: self.attempt(refresh, 0.5))

    def attempt(self, step: Callable[[], object], share: float | None = 1.0) -> bool:
        """Run a step in `share` of the time that is left, or with None to its own end. A failure is logged."""
        try:
            try:
                if share is not None:
                    set_alarm(max(self.seconds_left() * share, 0.001))
                step()
            finally:
                set_alarm(0)
        except (Exception, OutOfTime) as error:
            from memvault.frontends.hooks.failures import log_failure

            log_failure(self.hook, error)
            return False
        return True


def _project_is_off(ws: Workspace) -> bool:
    from memvault.features.sessions.working_project import is_switched_off, working_project

    return is_switched_off(ws, working_project(ws) or os.path.basename(ws.cwd))


def _parse(words: list[str]) -> tuple[dict[str, str], list[str]]:
    flags, names = {}, []
    rest = iter(words)
    for word in rest:
        flag, equals, value = word.partition("=")
        if flag in _VALUE_FLAGS:
            flags[flag] = value if equals else next(rest, "")
        elif word in ("--json", "--yes", "-y", "--dry-run", "--redact"):
            flags[word] = ""
        elif word.startswith("-"):
            raise _usage(f"has no flag {word}")
        else:
            names.append(word)
    return flags, names


def _usage(fault: str) -> MemvaultError:
    return MemvaultError("usage", f"memvault hook {fault}.", "`memvault install` writes the right command.")
