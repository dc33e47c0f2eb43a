"""What every Vault method shares: its options, and the workspace that it runs in."""

from __future__ import annotations

import os

from memvault.errors import MemvaultError, Refused, as_error, io_error
from memvault.records import Result
from memvault.store.layout import find_root
from memvault.store.workspace import Workspace
from memvault.writing.secrets import find_secrets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from datetime import datetime
    from typing import TypedDict, TypeVar, Unpack

    from memvault.store.workspace import Progress, Warn

    T = TypeVar("T")

    class Options(TypedDict, total=False):
        """Accepted by `Vault(...)` as defaults, and by each method for one call."""

        agent: str | None
        now: datetime | None
        dry_run: bool
        yes: bool | str
        authorized: str | None
        redact: bool
        lock_timeout: float
        warn: Warn | None
        progress: Progress | None


class VaultBase:
    def __init__(self, root: str | os.PathLike[str] | None = None, **options: Unpack[Options]) -> None:
        """Open a vault: `root`, else $MEMVAULT_VAULT, else the nearest one above here, else the default."""
        self.root = find_root(None if root is None else os.fspath(root))
        self._options = options

    def _run(self, options: Options, operation: Callable[[Workspace], T]) -> T:
        """Run one operation in a workspace of its own, so that a Vault can be shared between threads."""
        ws = Workspace(self.root, **(self._options | options))
        try:
            if next(find_secrets(f"{ws.agent_as_given} {os.environ.get('MEMVAULT_DEVICE', '')}"), None):
                raise Refused("secret", "The agent's or device's name holds a secret.", "Give each a plain name.")
            result = operation(ws)
            if (ws.committed or ws.changed) and not ws.dry_run and not ws.views_fresh:
                refresh_views(ws)
        except OSError as error:
            raise io_error(error) from error
        finally:
            ws.close()
        if isinstance(result, Result):
            result.plan = tuple(ws.steps)
        return result


def refresh_views(ws: Workspace, *, everything: bool = False) -> None:
    """Refresh after a write. That write is already safe, so a view that fails is only a warning."""
    from memvault.views.refresh import refresh_after_write, refresh_all

    try:
        (refresh_all if everything else refresh_after_write)(ws)
    except (OSError, MemvaultError) as error:
        reason = as_error(error).message
        ws.warn(f"The change is saved, but the views are behind. {reason} `memvault index` refreshes them.")
    ws.views_fresh = True
