"""The Vault methods that keep a vault in order."""

from __future__ import annotations

from memvault.api.base import VaultBase


class GovernanceMethods(VaultBase):
    pass
