"""The Vault method that links project memories."""

from __future__ import annotations

from memvault.api.base import VaultBase


class LinkMethods(VaultBase):
    pass
