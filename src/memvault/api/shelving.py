"""The Vault methods that shelve, recall and import."""

from __future__ import annotations

from memvault.api.base import VaultBase


class ShelfMethods(VaultBase):
    pass
