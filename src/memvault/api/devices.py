"""The Vault methods for syncing and for looking back."""

from __future__ import annotations

from memvault.api.base import VaultBase
from memvault.writing.policy import hide_purged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import date
    from typing import Unpack

    from memvault.api.base import Options
    from memvault.api.changes import Changes
    from memvault.api.syncing import Synced
    from memvault.sessions.history import Explained, History
    from memvault.sessions.resolving import Resolved
    from memvault.sessions.undoing import Undone


class DeviceMethods(VaultBase):
    def sync(self, *, git: bool = False, timeout: float = 60, **options: Unpack[Options]) -> Synced:
        """Reconcile every note, fold in conflict copies and refresh the views.

        With `git`, also commit, pull and push, spending at most `timeout` seconds on the network.
        """
        if git:
            from memvault.api.git_sync import sync_git

            return self._run(options, lambda ws: sync_git(ws, timeout=timeout))
        from memvault.api.syncing import sync

        return self._run(options, sync)

    def changes(
        self, *, since: str | float | date | None = None, session: str | None = None, limit: int | None = None,
        **options: Unpack[Options],
    ) -> Changes:  # fmt: skip
        """The latest events, oldest first. `since` is a number of days, a span such as "2h", a date or a time."""
        from memvault.api.changes import changes

        return self._run(options, lambda ws: hide_purged(ws, changes(ws, since, session, limit)))

    def history(self, session: str, id: str | None = None, **options: Unpack[Options]) -> History:
        """Every change to a session, or to one of its items. `session` may also be a lasting memory's path."""
        from memvault.sessions.history import history

        return self._run(options, lambda ws: hide_purged(ws, history(ws, session, id)))

    def why(self, id: str, **options: Unpack[Options]) -> Explained:
        """Who wrote an item, when and on what grounds, what it replaced and what replaced it."""
        from memvault.sessions.history import why

        return self._run(options, lambda ws: hide_purged(ws, why(ws, id)))

    def undo(self, event: str, *, dropped: bool = False, **options: Unpack[Options]) -> Undone:
        """Reverse an event. With `dropped`, only put back the agents' items that it took out."""
        from memvault.sessions.undoing import undo

        return self._run(options, lambda ws: undo(ws, event, dropped))

    def resolve(self, id: str, *, keep: int | None = None, **options: Unpack[Options]) -> Resolved:
        """Keep one version of an item that was edited in two places at once. Without `keep`, list the versions."""
        from memvault.sessions.resolving import resolve

        return self._run(options, lambda ws: resolve(ws, id, keep))
