"""The Python API. Each method imports what it needs when it is called, to keep short commands quick."""

from __future__ import annotations

import os

from memvault.api.briefing import BriefingMethods
from memvault.api.checking import CheckMethods
from memvault.api.devices import DeviceMethods
from memvault.api.governing import GovernanceMethods
from memvault.api.lifecycle import LifecycleMethods
from memvault.api.linking import LinkMethods
from memvault.api.purging import PurgeMethods
from memvault.api.searching import SearchMethods
from memvault.api.shaping import ShapingMethods
from memvault.api.shelving import ShelfMethods


class Vault(
    BriefingMethods, LifecycleMethods, GovernanceMethods, SearchMethods, LinkMethods,
    DeviceMethods, ShelfMethods, ShapingMethods, PurgeMethods, CheckMethods,
):  # fmt: skip
    """A vault on disk. Methods return typed results, print nothing, and raise MemvaultError."""

    @classmethod
    def init(cls, root: str | os.PathLike[str], *, layout: str | None = None, default: bool = False) -> Vault:
        """Make a vault, or complete one, without overwriting any file. `layout` is standard or classic."""
        from memvault.api.setup import init

        return cls(init(os.fspath(root), layout, default=default).root)
