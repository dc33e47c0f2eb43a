"""The Vault methods that search."""

from __future__ import annotations

from memvault.api.base import VaultBase


class SearchMethods(VaultBase):
    pass
