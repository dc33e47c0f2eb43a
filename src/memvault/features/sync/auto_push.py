"""What follows a change to the shelf: its views, and a push if the vault is set to."""

from __future__ import annotations

from memvault.errors import MemvaultError, NotPushed, as_error
from memvault.features.views.refresh import refresh_views
from memvault.features.views.shelf import write_shelf_views

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace


def finish_shelving(ws: Workspace, push: bool, **saved: object) -> None:
    """After the commit nothing may look like a failure to save, so the worst outcome is NotPushed."""

    if ws.dry_run:
        return
    try:
        with ws.lock:
            write_shelf_views(ws)
    except (OSError, MemvaultError) as error:
        ws.warn(f"The episode is saved, but INDEX.md is behind. {as_error(error).message}")
    refresh_views(ws)
    if push:
        from memvault.features.sync.git_sync import sync_git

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
