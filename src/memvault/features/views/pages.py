"""Writing views: only when they differ, in pages of bounded size, with their conflict copies cleared."""

from __future__ import annotations

import os

from memvault.core.markdown.wikilinks import wikilink
from memvault.core.store import files, layout
from memvault.core.store.walk import walk
from memvault.core.text.digests import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim

ANY_MARK = "<!-- memvault view"
MARK = f"{ANY_MARK}: generated, so edits here are overwritten -->"
PAGE_ROWS = 300
MORE = "## More"


def is_shared(ws: Workspace, path: str) -> bool:
    """Whether a view may quote the note. In a team everyone reads the views, and a person's memory is their own."""
    return ws.layout.kind_of(path) != "user" or path == ws.layout.team_note or not ws.team


def note_link(ws: Workspace, path: str, fragment: str = "", label: str = "") -> str:
    """It still works once a session is archived."""
    owner = "user memory" if path == ws.layout.user_note else layout.owner_of(path)
    label = label or (f"{owner} memory" if ws.layout.kind_of(path) == "project" else owner)
    return wikilink(layout.lasting_target(path), label, fragment)


def summary_link(note: Summary) -> str:
    return wikilink(note.path, note.name or "user memory")


def claim_link(ws: Workspace, claim: Claim, label: str = "") -> str:
    """To the claim's own block. A typed line has no id to link to."""
    return note_link(ws, claim.path, f"^{claim.id}" if claim.author else "", label)


def write_view(ws: Workspace, path: str, text: str) -> None:
    """A file in a view's place that no memvault wrote is moved to `_conflicts/`, not overwritten."""
    data, old = text.encode(), ws.read(path)
    if data == old:
        return
    ws.changed.append(path)
    if ws.dry_run:
        return
    if old and old.strip(b"\0 \n") and text.startswith(MARK) and MARK.encode() not in old:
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
    present = walk(ws, folder, skip=(ws.layout.project_pages,)).files if ws.exists(folder) else {}
    if not rows and not present:
        return ""
    known = ws.catalog.remembered(folder, "") or {}
    right, links = {}, {}
    for prefix, names in _split(sorted(rows, key=str.casefold), 0) if rows else []:
        path = _page_path(folder, prefix)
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


def page_for(ws: Workspace, folder: str, name: str) -> tuple[str, str] | None:
    """The path and the prefix of the page that has the name, or that would get it."""
    prefixes = (name.casefold()[:length] for length in range(len(name.casefold()), -1, -1))
    return next(((path, prefix) for prefix in prefixes if ws.exists(path := _page_path(folder, prefix))), None)


def _page_path(folder: str, prefix: str) -> str:
    return f"{folder}/{digest(prefix, 8)}.md"


def _split(names: list[str], depth: int) -> list[tuple[str, list[str]]]:
    if len(names) <= PAGE_ROWS or depth > 255:
        return [(names[0].casefold()[:depth], names)]
    # The names are sorted, so what the first and last share, all share.
    depth = max(depth, len(os.path.commonprefix([names[0].casefold(), names[-1].casefold()])))  # noqa: RUF071
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(name.casefold()[: depth + 1], []).append(name)
    return [page for group in groups.values() for page in _split(group, depth + 1)]
