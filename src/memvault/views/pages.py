"""Writing views: only when they differ, in pages of bounded size, with their conflict copies cleared."""

from __future__ import annotations

import os

from memvault.markdown.wikilinks import wikilink
from memvault.store import files
from memvault.text.digests import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memvault.store.workspace import Workspace

MARK = "<!-- memvault view: generated, so edits here are overwritten -->"
PAGE_ROWS = 300
MORE = "## More"


def write_view(ws: Workspace, path: str, text: str) -> None:
    """A file in a view's place that no memvault wrote is moved to `_conflicts/`, not overwritten."""
    data, old = text.encode(), ws.read(path)
    if data == old:
        return
    ws.changed.append(path)
    if ws.dry_run:
        return
    if old and old.strip(b"\0 \n") and MARK in text and MARK.encode() not in old:
        from memvault.writing.publishing import set_aside

        set_aside(ws, path)
        ws.warn(f"{path} is a generated view. What it held is now in context/_archive/_conflicts/.")
    files.write_atomically(ws.locate(path), data, ws.token, durable=False)


def view_copies(ws: Workspace, path: str) -> list[str]:
    """The conflict copies of a view. A name such as `dashboard 2.md` counts only if it carries the mark."""
    from memvault.merge.copies import copy_certainty

    folder, slash, original = path.rpartition("/")
    copies = []
    for name in sorted(files.list_names(os.path.join(ws.root, folder))):
        certain, copy = copy_certainty(name, original), f"{folder}{slash}{name}"
        if certain is None or not os.path.isfile(place := os.path.join(ws.root, copy)) or os.path.islink(place):
            continue
        if certain or name.endswith(".log") or b"<!-- memvault" in (ws.read(copy) or b""):
            copies.append(copy)
    return copies


def clear_copies(ws: Workspace, copies: list[str]) -> None:
    """A generated copy is deleted, since the view replaces it. Any other is moved to `_conflicts/`."""
    from memvault.writing.publishing import set_aside

    for copy in copies:
        ws.changed.append(copy)
        if ws.dry_run or (data := ws.read(copy)) is None:
            continue
        if MARK.encode() in data or data.startswith((b'{"ts":', b"date\t")):
            os.unlink(ws.locate(copy))
        else:
            set_aside(ws, copy)


def write_pages(ws: Workspace, folder: str, rows: dict[str, str], render: Callable[[list[str]], str]) -> str:
    """Spread rows, keyed by name, over pages in `folder`. Returns a `More` section that leads to them.

    A page holds the names with one prefix, so a new name changes one page and leaves the rest alone.
    With no rows, the pages are removed and the section is empty.
    """
    pages = {}
    links = []
    for prefix, names in _split(sorted(rows, key=str.casefold), 0) if rows else []:
        path = f"{folder}/{digest(prefix, 8)}.md"
        pages[path] = f"{MARK}\n{render([rows[name] for name in names])}"
        links.append(wikilink(path, f"{prefix}…" if prefix else "All"))
    if len(links) > 40:
        pages[f"{folder}/pages.md"] = f"{MARK}\n# Pages\n\n" + "".join(f"- {link}\n" for link in links)
        links = [wikilink(f"{folder}/pages.md", "All pages")]
    for path, text in pages.items():
        write_view(ws, path, text)
    listed = (f"{folder}/{name}" for name in files.list_names(os.path.join(ws.root, folder)) if name[0] != ".")
    clear_copies(ws, [path for path in listed if path not in pages and MARK.encode() in (ws.read(path) or b"")])
    return f"\n{MORE}\n\nThe full list, by name: {' · '.join(links)}\n" if links else ""


def _split(names: list[str], depth: int) -> list[tuple[str, list[str]]]:
    if len(names) <= PAGE_ROWS or depth > 255:
        return [(names[0].casefold()[:depth], names)]
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(name.casefold()[: depth + 1], []).append(name)
    return [page for group in groups.values() for page in _split(group, depth + 1)]
