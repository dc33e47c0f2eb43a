"""The one runner: every operation, from `Vault`, a hook, MCP, the scheduler or `install`, starts and ends here.

So what holds for every operation is written here once: the views follow its changes, an OSError
becomes a MemvaultError, and no result, plan, warning or error gives a purged text away.
"""

from __future__ import annotations

import os

from memvault.core.policy.gate import hide_purged
from memvault.core.policy.secrets import find_secrets
from memvault.core.store.workspace import Workspace
from memvault.errors import Refused, io_error
from memvault.records import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from datetime import datetime
    from typing import TypedDict, TypeVar

    from memvault.core.store.layout import Layout
    from memvault.core.store.workspace import Progress, Warn

    T = TypeVar("T")

    class Options(TypedDict, total=False):
        """Accepted by `Vault(...)` as defaults, and by each method for one call."""

        agent: str | None
        person: str | None
        now: datetime | None
        cwd: str | os.PathLike[str] | None
        dry_run: bool
        yes: bool | str
        authorized: str | None
        redact: bool
        lock_timeout: float
        warn: Warn | None
        progress: Progress | None


def run(
    root: str,
    options: Options,
    operation: Callable[[Workspace], T],
    *,
    layout: Layout | None = None,
    in_time: Callable[[Callable[[], None]], object] = lambda step: step(),
) -> T:
    """Run one operation in a workspace of its own, so that a Vault can be shared between threads.

    `layout` is for a folder that is no vault yet. Through `in_time` a hook limits how long the views may take.
    """
    ws = Workspace(root, layout=layout, **options)
    warn = ws.warn
    ws.warn = lambda message: warn(hide_purged(ws, message))
    try:
        if next(find_secrets(f"{ws.agent_as_given} {ws.person} {os.environ.get('MEMVAULT_DEVICE', '')}"), None):
            raise Refused("secret", "The agent's, person's or device's name holds a secret.", "Give each a plain name.")
        result = operation(ws)
        if (ws.committed or ws.changed) and not ws.dry_run and not ws.views_fresh:
            from memvault.features.views.refresh import refresh_views

            in_time(lambda: refresh_views(ws))
        if isinstance(result, Result):
            result.plan = tuple(ws.steps)
        # A hook that has run out of time has nothing to say, and must not read the journals for that.
        return result if result in (None, "") else hide_purged(ws, result)
    except OSError as error:
        raise _hidden(ws, io_error(error)) from error
    except Exception as error:
        _hidden(ws, error)
        raise
    finally:
        ws.close()


def _hidden(ws: Workspace, error: Exception) -> Exception:
    error.args, error.__dict__ = hide_purged(ws, (error.args, error.__dict__))
    return error
