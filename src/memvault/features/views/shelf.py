"""The shelf's views: INDEX.md, its sub-indexes and the ledger. Each is a function of the episode notes alone."""

from __future__ import annotations

from memvault.core.markdown.escapes import quote
from memvault.core.markdown.wikilinks import wikilink
from memvault.core.merge.copies import copy_certainty
from memvault.core.store import files, layout
from memvault.core.store.walk import walk
from memvault.core.text.digests import digest
from memvault.core.text.tokens import count_tokens, one_line, plural
from memvault.features.shelf.episodes import Episode, list_episodes
from memvault.features.views.pages import MARK, clear_copies, view_copies, write_view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace

INDEX_TOKENS = 1400  # The promise is 1,500.
MAX_PAGES = 36  # As many links as leave half of the index for the latest episodes.
PAGE_ROWS = 40
LEDGER_ROWS = 5000
LEDGER_HEADER = "date\tepisode_id\tmode\tapprox_tokens_in\tdigest_tokens\tnotes\n"

_RULE = (
    "Recall rule: read this index, then fetch only what is needed, one section at a time: "
    "`memvault recall ID --section NAME`. An id is the last part of a link. "
    "If no title fits, use `memvault search`; never guess at past work."
)
_FORMULA_STARTS = tuple('=+-@"＝＋－＠')  # A spreadsheet drops an opening quote, and runs what follows.


def write_shelf_views(ws: Workspace) -> None:
    """Rewrite each view that differs. With nothing changed since they last agreed, no note is looked at."""
    present = walk(ws, layout.EPISODES).files
    if not present:
        return
    state = digest(repr(sorted(present.items())), 32)
    if ws.catalog.remembered(layout.EPISODES, state):
        return
    settled, changes = all(map(files.trusted, present.values())), len(ws.changed)
    episodes = list_episodes(ws)
    if episodes or MARK.encode() in (ws.read(layout.EPISODE_INDEX) or b""):
        _write(ws, episodes, present)
    if len(ws.changed) > changes:
        ws.catalog.look_again()
    elif settled and not ws.dry_run:
        ws.catalog.remember(layout.EPISODES, state, True)


def _write(ws: Workspace, episodes: list[Episode], present: dict[str, str]) -> None:
    views = {**render_indexes(episodes), **_render_ledgers(episodes)}
    if not _is_ledger(ws.read(layout.LEDGER) or LEDGER_HEADER.encode()):
        clear_copies(ws, [layout.LEDGER])  # Somebody's own file, which is moved aside.
    for path, text in views.items():
        write_view(ws, path, text)
    spare = [path for path in present if path.startswith(f"{layout.EPISODE_INDEX_PAGES}/") and path not in views]
    stale = [path for path in spare if MARK.encode() in (data := ws.read(path) or b"") or _is_ledger(data)]
    clear_copies(ws, [*stale, *view_copies(ws, layout.EPISODE_INDEX), *_ledger_copies(ws, views, present)])


def _is_ledger(data: bytes) -> bool:
    return data.startswith(LEDGER_HEADER.rstrip().encode())


def _ledger_copies(ws: Workspace, views: dict[str, str], present: dict[str, str]) -> list[str]:
    """`ledger 2.tsv` may be a person's own sheet, so it is a copy only if it holds nothing but our rows."""
    copies = []
    for path in present:
        folder, _, name = path.rpartition("/")
        certain = copy_certainty(name, "ledger.tsv") if folder == layout.EPISODES else None
        if certain is not None:
            rows = set((ws.read(path) or b"").decode(errors="replace").split("\n"))
            if certain or rows <= set(views[layout.LEDGER].split("\n")):
                copies.append(path)
    return copies


def render_indexes(episodes: list[Episode]) -> dict[str, str]:
    """Path -> text, for episodes given oldest first.

    Every episode is linked from INDEX.md or from a page that it links, so the number of pages is
    capped and their size doubles instead. Pages fill from the oldest, so a new episode changes only the last.
    """
    size = PAGE_ROWS
    while size * MAX_PAGES < len(episodes):
        size *= 2
    head = f"{MARK}\n# Episodes\n\n{_RULE}\n\n## Latest\n"
    room = INDEX_TOKENS - count_tokens(head + _older(_pages(episodes, size)))
    latest: list[str] = []
    for episode in reversed(episodes):
        row = _row(episode, 50)
        if (room := room - count_tokens(row)) < 0:
            break
        latest.append(row)
    pages = _pages(episodes[: len(episodes) - len(latest)], size)
    views = {}
    for path, members in pages.items():
        rows = "".join(_row(episode, 30 if size <= 4 * PAGE_ROWS else 0) for episode in reversed(members))
        views[path] = f"{MARK}\n# Episodes, {_period(members)}\n\n{rows}"
    # Last, so that it never links to a page that is not yet there.
    views[layout.EPISODE_INDEX] = head + ("".join(latest) or "None.\n") + _older(pages)
    return views


def _pages(episodes: list[Episode], size: int) -> dict[str, list[Episode]]:
    starts = enumerate(range(0, len(episodes), size), 1)
    return {f"{layout.EPISODE_INDEX_PAGES}/older-{n:02}.md": episodes[start : start + size] for n, start in starts}


def _older(pages: dict[str, list[Episode]]) -> str:
    links = [f"- {wikilink(path, _period(members))} ({len(members)})\n" for path, members in reversed(pages.items())]
    return f"\n## Older: {plural(sum(map(len, pages.values())), 'episode')}\n{''.join(links)}" if pages else ""


def _period(members: list[Episode]) -> str:
    return " to ".join(dict.fromkeys(episode.date or "undated" for episode in (members[0], members[-1])))


def _row(episode: Episode, digest_tokens: int) -> str:
    gist = f": {quote(_clip(episode.digest, digest_tokens))}" if digest_tokens and episode.digest else ""
    return f"- {wikilink(episode.path, _clip(episode.title, 30))}{gist}\n"


def _clip(text: str, tokens: int) -> str:
    width = 4 * tokens
    while count_tokens(line := one_line(text, width)) > tokens:
        width = width * 3 // 4
    return line


def _render_ledgers(episodes: list[Episode]) -> dict[str, str]:
    """Once ledger.tsv would hold twice LEDGER_ROWS, its oldest LEDGER_ROWS move to a file of their own."""
    rows = [
        f"{each.date}\t{_cell(each.id)}\t{each.mode}\t{each.approx_tokens}\t{count_tokens(each.digest)}\t"
        f"{_cell(each.notes)}\n"
        for each in episodes
    ]
    full = max(0, len(rows) // LEDGER_ROWS - 1)
    parts = {
        f"{layout.EPISODE_INDEX_PAGES}/ledger-{n + 1:03}.tsv": rows[n * LEDGER_ROWS : (n + 1) * LEDGER_ROWS]
        for n in range(full)
    }
    parts[layout.LEDGER] = rows[full * LEDGER_ROWS :]
    return {path: LEDGER_HEADER + "".join(part) for path, part in parts.items()}


def _cell(text: str) -> str:
    line = one_line(text, 500)
    return f"'{line}" if line.startswith(_FORMULA_STARTS) else line
