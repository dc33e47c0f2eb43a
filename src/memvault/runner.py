"""The one runner: every operation, from `Vault`, a hook or MCP, starts and ends here."""

from __future__ import annotations

import os

from memvault.core.policy.secrets import find_secrets
from memvault.core.store.workspace import Workspace
from memvault.errors import Refused, io_error
from memvault.records import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from datetime import datetime
    from typing import TypedDict, TypeVar

    from memvault.core.store.workspace import Progress, Warn

    T = TypeVar("T")

    class Options(TypedDict, total=False):
        """Accepted by `Vault(...)` as defaults, and by each method for one call."""

        agent: str | None
        now: datetime | None
        cwd: str | os.PathLike[str] | None
        dry_run: bool
        yes: bool | str
        authorized: str | None
        redact: bool
        lock_timeout: float
        warn: Warn | None
        progress: Progress | None


def run(root: str, options: Options, operation: Callable[[Workspace], T]) -> T:
    """Run one operation in a workspace of its own, so that a Vault can be shared between threads."""
    ws = Workspace(root, **options)
    try:
        if next(find_secrets(f"{ws.agent_as_given} {os.environ.get('MEMVAULT_DEVICE', '')}"), None):
            raise Refused("secret", "The agent's or device's name holds a secret.", "Give each a plain name.")
        result = operation(ws)
        if (ws.committed or ws.changed) and not ws.dry_run and not ws.views_fresh:
            from memvault.features.views.refresh import refresh_views

            refresh_views(ws)
    except OSError as error:
        raise io_error(error) from error
    finally:
        ws.close()
    if isinstance(result, Result):
        result.plan = tuple(ws.steps)
    return result
