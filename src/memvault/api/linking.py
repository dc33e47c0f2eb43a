"""The Vault method that links project memories."""

from __future__ import annotations

from memvault.api.base import VaultBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Unpack

    from memvault.api.base import Options
    from memvault.governance.link import Linked
    from memvault.store.workspace import Workspace


class LinkMethods(VaultBase):
    def link(self, *, method: str | None = None, threshold: float | None = None, **options: Unpack[Options]) -> Linked:
        """Give each project memory its Related Memories, by `bigram` or `tfidf`. A batch."""
        from memvault.governance.link import link
        from memvault.views.links import write_links_view

        def operation(ws: Workspace) -> Linked:
            linked = link(ws, method, threshold)
            if not ws.dry_run:
                ws.settings.require_known_format()
                with ws.lock:
                    write_links_view(ws)
            return linked

        return self._run(options, operation)
