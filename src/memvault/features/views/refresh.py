"""Bringing the views up to date: all of them after a sweep, or after a write only those that it bears on."""

from __future__ import annotations

from memvault.core.markdown.items import is_mark
from memvault.core.markdown.wikilinks import link_targets
from memvault.core.store import layout
from memvault.core.store.events import ACCESS
from memvault.errors import MemvaultError, as_error
from memvault.features.views import outlines, project_pages
from memvault.features.views.dashboard import dashboard_is_ours, write_dashboard
from memvault.features.views.feed import missing_from_feed, write_feed
from memvault.features.views.home import write_home
from memvault.features.views.index import FRONT_ROWS, by_recency, render_index, update_row, write_indexes
from memvault.features.views.outlines import Outlines, OutlinesLost
from memvault.features.views.pages import MARK, MORE, clear_copies, view_copies, write_view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace
    from memvault.features.views.outlines import Outline
    from memvault.features.views.project_pages import Page

# These can change any number of notes, or take one away.
_SWEEPING = ("archive", "restore", "undo", "purge", "rename")
# These change a session's row on the further pages of the index too.
_LISTING = ("open", "close")
_MANY = 300  # Notes.


def refresh_views(ws: Workspace) -> None:
    """Refresh after a write. That write is already safe, so a view that fails is only a warning."""
    try:
        refresh_after_write(ws)
    except (OSError, MemvaultError) as error:
        reason = as_error(error).message
        ws.warn(f"The change is saved, but the views are behind. {reason} `memvault index` refreshes them.")
    ws.views_fresh = True


def refresh_all(ws: Workspace) -> None:
    """Sweep the sessions and memories, and rewrite each view that differs."""
    ws.settings.require_known_format()
    with ws.lock:
        # A cache that fails is replaced by a new file, and at worst by one in memory.
        ws.views_fresh = any(_gets_through(ws, lambda: _sweep(ws)) for _ in range(3))


def _gets_through(ws: Workspace, refresh: Callable[[], bool]) -> bool:
    """False too if the cache has failed meanwhile, since the views were then drawn from too little."""
    try:
        return refresh() and outlines.have_been_swept(ws)
    except OutlinesLost:
        return False


def _sweep(ws: Workspace) -> bool:
    notes = ws.catalog.summaries()
    outlines.update_outlines(ws, notes, None)
    project_pages.check_pages(ws)
    _draw_stale_pages(ws, None)
    project_pages.clear_other_pages(ws)
    sessions = by_recency([note for note in notes if note.kind == "session"])
    write_indexes(ws, sessions)
    front = [session for session in sessions[:FRONT_ROWS] if session.tier != "cold"]
    write_dashboard(ws, front, notes)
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
    write_home(ws, front, notes, view_copies(ws, layout.MOC))
    return True


def refresh_after_write(ws: Workspace) -> None:
    """Refresh the views at a cost that does not grow with the vault, where that gives the same bytes."""
    if ws.deadline and not outlines.have_been_swept(ws) and len(ws.catalog.latest_notes(_MANY)) == _MANY:
        return  # A hook does not wait for a new device to read every note. The first command will.
    with ws.lock:
        actions = {event.action for event in ws.committed}
        lists = not actions.isdisjoint(_LISTING)
        if (
            not actions.isdisjoint(_SWEEPING)
            or any(map(layout.is_archived, ws.changed))
            or len(ws.changed) > FRONT_ROWS
            # In a small vault a sweep costs no more, and it finds the sessions that people have made by hand.
            or ((lists or ACCESS in actions) and outlines.outlined(ws, FRONT_ROWS) < FRONT_ROWS)
            or not (outlines.have_been_swept(ws) and _gets_through(ws, lambda: _refresh_front(ws, lists=lists)))
        ):
            refresh_all(ws)


def _linked_notes(ws: Workspace, *pages: str) -> set[str]:
    """The sessions and memories that the texts link to, each session by its live path."""
    targets = {f"{target}.md" for page in pages for target in link_targets(page)}
    named = {path if path.count("/") > 1 or ws.layout.is_managed(path) else f"context/{path}" for path in targets}
    return {layout.live_path(path) for path in named if path.endswith(("/CONTEXT.md", "/MEMORY.md"))}


def _text(ws: Workspace, path: str) -> str:
    return (ws.read(path) or b"").decode(errors="replace")


def _look_at(ws: Workspace, names: Iterable[str], *, front: bool = False) -> list[Summary]:
    """Bring a few notes' outlines up to date. A session may have gone to the archive."""
    names = {name for name in names if ws.layout.traits_of(name).summarized}
    notes = ws.catalog.usual_summaries("front", names) if front else ws.catalog.summaries_of(names, lately=True)
    if missing := names - {note.path for note in notes}:
        notes += ws.catalog.summaries_of(map(layout.archived_path, missing))
    outlines.update_outlines(ws, notes, missing)
    return notes


def _refresh_front(ws: Workspace, *, lists: bool) -> bool:
    """The views may have come from another device, so what they link to is looked at beside what is known here."""
    index = _text(ws, layout.INDEX)
    if not index.startswith(MARK) or "\n=======" in index or "](" in index:
        return False
    written, listed = set(ws.changed), _linked_notes(ws, index)
    others = _linked_notes(ws, _text(ws, layout.DASHBOARD), _text(ws, layout.MOC))
    # Each session that is closed may make room for another.
    next_up = outlines.leading_sessions(ws, FRONT_ROWS + len(written)) if lists else ()
    notes = _look_at(ws, {*listed, *others, *next_up, *written}, front=True)
    live = by_recency([note for note in notes if note.kind == "session" and note.tier != "cold"])
    _, heading, more = index.partition(f"\n{MORE}\n")
    if not listed <= {note.path for note in live} or (len(live) > FRONT_ROWS and not more):
        return False
    if lists and more and not all(update_row(ws, session) for session in live if session.path in written):
        return False
    _draw_stale_pages(ws, {layout.live_path(note.path) for note in notes})
    write_view(ws, layout.INDEX, render_index(live[:FRONT_ROWS], heading + more))
    write_dashboard(ws, live[:FRONT_ROWS], notes)
    write_feed(ws, ws.committed, [])
    write_home(ws, live[:FRONT_ROWS], notes, [])
    return True


def _draw_stale_pages(ws: Workspace, looked_at: set[str] | None) -> None:
    """Looking at one project's notes can show that another's page is stale too. With None, all have been looked at."""
    drawn: set[str] = set()
    while stale := {name: page for name, page in project_pages.stale_pages(ws).items() if name not in drawn}:
        for done, (project, page) in enumerate(stale.items(), 1):
            if looked_at is None:
                ws.progress("Drawing projects", done, len(stale))
                known = project_pages.project_outlines(ws, project)
            else:
                known = _up_to_date(ws, project, page, looked_at)
            for memory in (note for note in known.notes if not note.tier):
                _mark(ws, memory, known)
            project_pages.draw_page(ws, project, page, known)
        drawn.update(stale)


def _mark(ws: Workspace, memory: Outline, known: Outlines) -> None:
    """A memory's parts are kept only once its marks are right. Until they are dropped again, the marks stay right."""
    quotes = not all(map(is_mark, memory.generated))
    if quotes or (memory.generated and memory.is_unruled) or any(row[0] in known.tied for row in memory.asked):
        from memvault.features.views.memory_marks import update_marks

        if not update_marks(ws, memory, known.rulings.today):
            _look_at(ws, [memory.name])
            return
    if not ws.dry_run:
        known.keep([memory])


def _up_to_date(ws: Workspace, project: str, page: Page, looked_at: set[str]) -> Outlines:
    """With what people and sync tools have done to the project's other notes."""
    notes = outlines.of_project(ws, project)
    if changed := outlines.changed_notes(ws, [note for note in notes if note.name not in looked_at]):
        _look_at(ws, changed)
    known = Outlines(ws, outlines.of_project(ws, project) if changed else notes, project_pages.today(ws))
    generated = (line for note in known.notes if not note.tier for line in note.generated)
    linked = _linked_notes(ws, _text(ws, page.path) if page.path else "", *generated)
    memory = [ws.layout.project_note(page.title)] if page.title else []
    news = {*linked, *filter(ws.exists, memory)} - {note.name for note in notes} - looked_at
    others = outlines.of_notes(ws, news)
    news -= {note.name for note in others} - outlines.changed_notes(ws, others)
    return project_pages.project_outlines(ws, project) if news and _look_at(ws, news) else known
