"""The Vault methods that check a vault and file its references."""

from __future__ import annotations

from memvault.api.base import VaultBase


class CheckMethods(VaultBase):
    pass
