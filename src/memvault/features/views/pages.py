"""Writing views: only when they differ, in pages of bounded size, with their conflict copies cleared."""

from __future__ import annotations

import os

from memvault.core.markdown.wikilinks import wikilink
from memvault.core.store import files
from memvault.core.store.walk import walk
from memvault.core.text.digests import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memvault.core.store.workspace import Workspace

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
        from memvault.core.writing.publication import set_aside

        set_aside(ws, path)
        ws.warn(f"{path} is a generated view. What it held is now in context/_archive/_conflicts/.")
    files.write_atomically(ws.locate(path), data, ws.token, durable=False)


def view_copies(ws: Workspace, path: str) -> list[str]:
    """The conflict copies of a view. A name such as `dashboard 2.md` counts only if it carries the mark."""
    folder, slash, original = path.rpartition("/")
    stem, copies = original.rpartition(".")[0], []
    for name in sorted([name for name in ws.catalog.names(folder) if name.startswith(stem) and name != original]):
        from memvault.core.merge.copies import copy_certainty

        certain, copy = copy_certainty(name, original), f"{folder}{slash}{name}"
        if certain is None or not os.path.isfile(place := os.path.join(ws.root, copy)) or os.path.islink(place):
            continue
        if certain or name.endswith(".log") or b"<!-- memvault" in (ws.read(copy) or b""):
            copies.append(copy)
    return copies


def clear_copies(ws: Workspace, copies: list[str]) -> None:
    """A generated copy is deleted, since the view replaces it. Any other is moved to `_conflicts/`."""
    from memvault.core.writing.publication import set_aside

    for copy in copies:
        ws.changed.append(copy)
        if ws.dry_run or (data := ws.read(copy)) is None:
            continue
        if MARK.encode() in data or data.startswith((b'{"ts":', b"date\t")):
            files.remove(ws.locate(copy))
        else:
            set_aside(ws, copy)


def write_pages(ws: Workspace, folder: str, rows: dict[str, str], render: Callable[[list[str]], str]) -> str:
    """Spread names over pages in `folder`. Returns a `More` section that leads to them.

    `rows` gives each name a text that changes whenever its row does, and `render` makes a page of
    some names. A page holds the names with one prefix, so a new name changes one page, and only
    that one is made again. With no rows, the pages are removed and the section is empty.
    """
    present = walk(ws, folder).files if ws.exists(folder) else {}
    if not rows and not present:
        return ""
    known = ws.catalog.remembered(folder, "") or {}
    right, links = {}, {}
    for prefix, names in _split(sorted(rows, key=str.casefold), 0) if rows else []:
        path = f"{folder}/{digest(prefix, 8)}.md"
        links[path] = wikilink(path, f"{prefix}…" if prefix else "All")
        stamp = digest("\0".join([present.get(path, ""), *[rows[name] for name in names]]), 16)
        written = len(ws.changed)
        if known.get(path) != stamp:
            write_view(ws, path, f"{MARK}\n{render(names)}")
        if len(ws.changed) == written and path in present and files.trusted(present[path]):
            right[path] = stamp
    if right != known:
        ws.catalog.remember(folder, "", right)
    shown = list(links.values())
    if len(shown) > 40:
        path = f"{folder}/pages.md"
        write_view(ws, path, f"{MARK}\n# Pages\n\n" + "".join(f"- {link}\n" for link in shown))
        shown = [links.setdefault(path, wikilink(path, "All pages"))]
    clear_copies(ws, [path for path in present if path not in links and MARK.encode() in (ws.read(path) or b"")])
    return f"\n{MORE}\n\nThe full list, by name: {' · '.join(shown)}\n" if shown else ""


def _split(names: list[str], depth: int) -> list[tuple[str, list[str]]]:
    if len(names) <= PAGE_ROWS or depth > 255:
        return [(names[0].casefold()[:depth], names)]
    # The names are sorted, so what the first and last share, all share.
    depth = max(depth, len(os.path.commonprefix([names[0].casefold(), names[-1].casefold()])))  # noqa: RUF071
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(name.casefold()[: depth + 1], []).append(name)
    return [page for group in groups.values() for page in _split(group, depth + 1)]
