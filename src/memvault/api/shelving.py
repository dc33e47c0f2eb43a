"""The Vault methods that shelve, recall and import."""

from __future__ import annotations

from memvault.api.base import VaultBase
from memvault.errors import MemvaultError, NotPushed, as_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Sequence
    from typing import Unpack

    from memvault.api.base import Options
    from memvault.shelf.filing import Shelved
    from memvault.shelf.memshelf import ShelfImported
    from memvault.shelf.recalling import Recalled
    from memvault.shelf.stats import Stats
    from memvault.shelf.transcripts import Conversations, Extracted
    from memvault.store.workspace import Workspace


class ShelfMethods(VaultBase):
    def shelve(
        self, *, slug: str, title: str, kind: str, digest: str, body: str, tokens_in: int | None = None,
        tags: Sequence[str] = (), span: str | None = None, session: str | None = None, source: str | None = None,
        notes: str | None = None, mode: str | None = None, **options: Unpack[Options],
    ) -> Shelved:  # fmt: skip
        """File a finished topic as an episode. `body` is Markdown text; `source` is what `import` calls its origin."""
        from memvault.shelf.checks import Submission
        from memvault.shelf.filing import shelve

        labels = (label or "" for label in (span, session, source, notes, mode))
        given = Submission(
            slug, title, kind, digest, body, tokens_in, [tags] if isinstance(tags, str) else list(tags), *labels
        )

        def operation(ws: Workspace) -> Shelved:
            push = ws.settings.flag("auto_push")  # Read first: a bad setting must leave the vault as it was.
            shelved = shelve(ws, given)
            _finish(ws, push, id=shelved.id, path=shelved.path, text=shelved.text)
            return shelved

        return self._run(options, operation)

    def recall(self, id: str, section: str | None = None, **options: Unpack[Options]) -> Recalled:
        """An episode, or one section of it. Counts as an access."""
        from memvault.shelf.recalling import recall

        return self._run(options, lambda ws: recall(ws, id, section))

    def stats(self, **options: Unpack[Options]) -> Stats:
        """What the shelf costs and saves, in estimated tokens."""
        from memvault.shelf.episodes import list_episodes
        from memvault.shelf.stats import measure
        from memvault.store.layout import EPISODE_INDEX
        from memvault.views.shelf import render_indexes

        def operation(ws: Workspace) -> Stats:
            episodes = list_episodes(ws)
            for finding in ws.catalog.unreadable.values():
                ws.warn(f"{finding.message} It is not counted.")
            return measure(episodes, render_indexes(episodes)[EPISODE_INDEX])

        return self._run(options, operation)

    def import_list(
        self,
        path: str | os.PathLike[str],
        *,
        find: str | None = None,
        skip_long_lines: bool = False,
        **options: Unpack[Options],
    ) -> Conversations:
        """The conversations in a transcript file, folder or zip, with proposed segments and what is shelved."""
        from memvault.shelf.transcripts import list_conversations

        return self._run(
            options,
            lambda ws: list_conversations(ws, path, find, skip_long_lines=skip_long_lines, progress=ws.progress),
        )

    def import_extract(
        self,
        path: str | os.PathLike[str],
        id: str,
        out: str | os.PathLike[str],
        *,
        skip_long_lines: bool = False,
        **options: Unpack[Options],
    ) -> Extracted:
        """Write one conversation's clean dialogue to `out`, outside the vault. `ID#3-9` takes only those turns."""
        from memvault.shelf.transcripts import extract

        return self._run(
            options,
            lambda ws: extract(
                ws, path, id, out, skip_long_lines=skip_long_lines, progress=ws.progress, dry_run=ws.dry_run
            ),
        )

    def import_shelf(self, path: str | os.PathLike[str], **options: Unpack[Options]) -> ShelfImported:
        """Copy the episodes of a shelf in the memshelf layout. A batch."""
        from memvault.shelf.memshelf import import_shelf

        def operation(ws: Workspace) -> ShelfImported:
            push = ws.settings.flag("auto_push")
            result = import_shelf(ws, path)
            if result.imported:
                _finish(ws, push, imported=result.imported)
            return result

        return self._run(options, operation)


def _finish(ws: Workspace, push: bool, **saved: object) -> None:
    """After the commit nothing may look like a failure to save, so the worst outcome is NotPushed."""
    from memvault.api.base import refresh_views
    from memvault.views.shelf import write_shelf_views

    if ws.dry_run:
        return
    try:
        with ws.lock:
            write_shelf_views(ws)
    except (OSError, MemvaultError) as error:
        ws.warn(f"The episode is saved, but INDEX.md is behind. {as_error(error).message}")
    refresh_views(ws)
    if push:
        from memvault.api.git_sync import sync_git

        try:
            sync_git(ws)
        except (OSError, MemvaultError) as error:
            cause = as_error(error)
            raise NotPushed(
                "not_pushed",
                f"NOT PUSHED: {saved.get('path', 'the import')} exists only on this machine. {cause.message}",
                f"Do not shelve it again. {cause.hint} It is safe once `memvault sync --git` succeeds.",
                **saved,
            ) from error
