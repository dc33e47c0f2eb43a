"""The Vault methods that erase a leaked text."""

from __future__ import annotations

from memvault.api.base import VaultBase
from memvault.errors import MemvaultError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Unpack

    from memvault.api.base import Options
    from memvault.api.purge_plans import Purged
    from memvault.store.workspace import Workspace


class PurgeMethods(VaultBase):
    def purge(
        self, text: str | None = None, *, item: str | None = None, session: str | None = None,
        **options: Unpack[Options],
    ) -> Purged:  # fmt: skip
        """Erase for good a text, the text of an item, or a whole session. A batch."""
        from memvault.api.purge_plans import purge_item, purge_session, purge_text

        if text is not None and item is None and session is None:
            return self._run(options, lambda ws: purge_text(ws, text))
        if item is not None and text is None and session is None:
            return self._run(options, lambda ws: purge_item(ws, item))
        if session is not None and text is None and item is None:
            return self._run(options, lambda ws: purge_session(ws, session))
        raise MemvaultError("usage", "purge takes one of a text, an item or a session.", "See `memvault purge --help`.")


def enforce_purges(ws: Workspace) -> None:
    """Clean what sync has brought. Call it after reconciling, and before the views are refreshed."""
    if ws.journal.has_purge():
        from memvault.api.purge_enforcing import enforce

        enforce(ws)
