"""The Vault methods that erase a leaked text."""

from __future__ import annotations

from memvault.api.base import VaultBase


class PurgeMethods(VaultBase):
    pass
