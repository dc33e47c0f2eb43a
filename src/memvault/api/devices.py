"""The Vault methods for syncing and for looking back."""

from __future__ import annotations

from memvault.api.base import VaultBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Unpack

    from memvault.api.base import Options
    from memvault.api.syncing import Synced


class DeviceMethods(VaultBase):
    def sync(self, **options: Unpack[Options]) -> Synced:
        """Reconcile every note, fold in conflict copies and refresh the views."""
        from memvault.api.syncing import sync

        return self._run(options, sync)
