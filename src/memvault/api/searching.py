"""The Vault methods that search."""

from __future__ import annotations

import os

from memvault.api.base import VaultBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from datetime import date
    from typing import Unpack

    from memvault.api.base import Options
    from memvault.search.hits import Hit


class SearchMethods(VaultBase):
    def search(
        self, query: str | None = None, limit: int = 10, semantic: bool = False, *, topic: str | None = None,
        status: str | None = None, since: str | float | date | None = None, project: str | None = None,
        author: str | None = None, tag: str | None = None, zone: str | None = None,
        also: Sequence[str | os.PathLike[str]] = (), download: bool = False, **options: Unpack[Options],
    ) -> list[Hit]:  # fmt: skip
        """The best passages for a question, best first. With no query, the newest notes that pass the filters.

        A search writes nothing, so an `agent` given to this call is taken as `author`.
        `also` names more vaults to read. `download` allows fetching the model that `semantic` needs.
        """
        from memvault.search.query import Filters, search

        filters = Filters(topic, status, since, project, author or options.get("agent"), tag, zone)
        others = {other.root: other for other in (VaultBase(root, **self._options) for root in also)}
        hits = []
        for vault in ({self.root: self} | others).values():
            if download:
                from memvault.search.models import download_model

                vault._run(options, download_model)
            found = vault._run(
                options, lambda ws: search(ws, query or "", limit=limit, semantic=semantic or download, filters=filters)
            )
            hits += found if vault.root == self.root else [hit.replace(vault=vault.root) for hit in found]
        if others:
            hits.sort(key=lambda hit: (hit.score, "" if query else hit.updated), reverse=True)
        return hits[:limit]
