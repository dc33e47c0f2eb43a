"""The Vault methods that record shaping."""

from __future__ import annotations

from memvault.api.base import VaultBase


class ShapingMethods(VaultBase):
    pass
