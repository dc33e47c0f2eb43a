"""`_links.md`: every project's Related Memories on one page, drawn from the notes."""

from __future__ import annotations

from memvault.core.store import layout
from memvault.features.views.pages import MARK, PAGE_ROWS, clear_copies, view_copies, write_pages, write_view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.markdown.note import Note
    from memvault.core.store.workspace import Workspace

FRONT_ROWS = 100
_MOST_OF_A_KIND = 10


def write_links_view(ws: Workspace) -> None:
    """The caller holds the lock."""
    where = ws.layout
    derived = ws.catalog.derive("links row", ws.catalog.files("project"), lambda path, note: _row(ws, path, note))
    rows = {layout.owner_of(path): row for path, row in derived.items() if row}
    paged = len(rows) > PAGE_ROWS
    more = write_pages(ws, where.link_pages, rows if paged else {}, lambda names: _page([rows[name] for name in names]))
    front = [rows[name] for name in sorted(rows, key=str.casefold)[: FRONT_ROWS if paged else None]]
    write_view(ws, where.links, f"{MARK}\n{_page(front)}{more}")
    clear_copies(ws, view_copies(ws, where.links))


def _page(rows: list[str]) -> str:
    return "# Related projects\n\n" + ("".join(rows) or "None yet. `memvault link` looks for them.\n")


def _row(ws: Workspace, path: str, note: Note) -> str:
    from memvault.core.markdown.escapes import quote
    from memvault.features.linking.section import line_parts, project_link, read_section

    section = read_section(note)
    # Sorted, because two devices may hold the same lines in another order.
    generated = sorted({link: terms for link, terms in map(line_parts, sorted(section.generated)) if link}.items())
    lines = [
        f"{link}: {quote(', '.join(terms), 120) or 'similar spelling'}" for link, terms in generated[:_MOST_OF_A_KIND]
    ]
    lines += [
        f"{project_link(ws.layout.project_note(name))}: linked by hand"
        for name in sorted(section.by_hand)[:_MOST_OF_A_KIND]
    ]
    return f"- {project_link(path)}\n" + "".join(f"\t- {line}\n" for line in lines) if lines else ""
