"""The Vault methods for syncing and for looking back."""

from __future__ import annotations

from memvault.api.base import VaultBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Unpack

    from memvault.api.base import Options
    from memvault.api.syncing import Synced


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
