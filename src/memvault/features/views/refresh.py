"""Bringing the views up to date: all of them after a sweep, or only the front pages after a write."""

from __future__ import annotations

from memvault.core.markdown.wikilinks import find_links
from memvault.core.store import layout
from memvault.errors import MemvaultError, as_error
from memvault.features.views.dashboard import dashboard_is_ours, write_dashboard
from memvault.features.views.feed import missing_from_feed, write_feed
from memvault.features.views.home import write_home
from memvault.features.views.index import FRONT_ROWS, by_recency, render_index, write_indexes
from memvault.features.views.pages import MARK, MORE, clear_copies, view_copies, write_view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace

# These can move a session down the index or off it, so a row from beyond the front page may be needed.
_REORDERING = ("open", "close", "archive", "restore", "undo", "purge")


def refresh_views(ws: Workspace, *, everything: bool = False) -> None:
    """Refresh after a write. That write is already safe, so a view that fails is only a warning."""
    try:
        (refresh_all if everything else refresh_after_write)(ws)
    except (OSError, MemvaultError) as error:
        reason = as_error(error).message
        ws.warn(f"The change is saved, but the views are behind. {reason} `memvault index` refreshes them.")
    ws.views_fresh = True


def refresh_all(ws: Workspace) -> None:
    """Sweep the sessions and memories, and rewrite each view that differs."""
    ws.settings.require_known_format()
    with ws.lock:
        sessions = by_recency(ws.catalog.sessions())
        write_indexes(ws, sessions)
        front = [session for session in sessions[:FRONT_ROWS] if session.tier != "cold"]
        write_dashboard(ws, front, ws.catalog.summaries())
        write_feed(ws, missing_from_feed(ws), view_copies(ws, layout.CHANGES_LOG))
        for path in (
            layout.INDEX,
            layout.ARCHIVE_INDEX,
            *([layout.DASHBOARD] if dashboard_is_ours(ws) else []),
        ):
            clear_copies(ws, view_copies(ws, path))
        if ws.exists(layout.EPISODES):
            from memvault.features.views.shelf import write_shelf_views

            write_shelf_views(ws)
        if ws.exists(ws.layout.links):
            from memvault.features.views.links import write_links_view

            write_links_view(ws)
        write_home(ws, front, ws.catalog.summaries(), view_copies(ws, layout.MOC))
        ws.views_fresh = True


def refresh_after_write(ws: Workspace) -> None:
    """Refresh the views at a cost that does not grow with the vault, where that gives the same bytes."""
    with ws.lock:
        reorders = any(event.action in _REORDERING for event in ws.committed)
        if reorders or any(map(layout.is_archived, ws.changed)) or not _refresh_front(ws):
            refresh_all(ws)


def _linked_notes(page: str) -> set[str]:
    """The sessions and memories that a view links to as a whole."""
    targets = (link.target for link in find_links(page) if not link.fragment)
    return {f"{target}.md" for target in targets if target.endswith(("/CONTEXT", "/MEMORY"))}


def _refresh_front(ws: Workspace) -> bool:
    """A write only moves its session up, so the sessions already shown are the only others to look at."""
    index = (ws.read(layout.INDEX) or b"").decode(errors="replace")
    if not index.startswith(MARK) or "\n=======" in index or "](" in index:
        return False
    pages = b"".join(ws.read(path) or b"" for path in (layout.DASHBOARD, layout.MOC)).decode(errors="replace")
    listed, others = _linked_notes(index), _linked_notes(pages)
    notes = ws.catalog.summaries_of({*listed, *others, *ws.changed[:FRONT_ROWS]})
    live = by_recency([note for note in notes if note.kind == "session" and note.tier != "cold"])
    _, heading, more = index.partition(f"\n{MORE}\n")
    if (
        len(ws.changed) > FRONT_ROWS
        or not listed <= {note.path for note in live}
        or (len(live) > FRONT_ROWS and not more)
    ):
        return False
    write_view(ws, layout.INDEX, render_index(live[:FRONT_ROWS], heading + more))
    write_dashboard(ws, live[:FRONT_ROWS], notes)
    write_feed(ws, ws.committed, [])
    write_home(ws, live[:FRONT_ROWS], notes, [])
    return True
