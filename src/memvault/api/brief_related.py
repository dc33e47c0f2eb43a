"""The lines of a brief that come from elsewhere in the vault: other sessions, links, episodes and search hits."""

from __future__ import annotations

from memvault.api.brief_fitting import Line, inert
from memvault.api.brief_notes import item_line, shell_word, visible_text
from memvault.errors import MemvaultError
from memvault.markdown.blocks import ITEM, PROSE
from memvault.markdown.note import Note
from memvault.markdown.sections import GENERATED_SECTIONS
from memvault.store import layout
from memvault.text.dates import age
from memvault.text.patterns import pattern
from memvault.text.tokens import plural
from memvault.text.words import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from memvault.store.summaries import Summary
    from memvault.store.workspace import Workspace

EPISODES = 3
HITS = 8
_LINK = pattern(r"\[\[([^\[\]|#]+)[^\[\]]*\]\]")


def session_line(ws: Workspace, summary: Summary, part: str, rank: float) -> Line:
    state = [summary.status, age(ws.time - summary.updated) if summary.updated is not None else ""]
    state.append(plural(summary.open_todos, "open todo") if summary.open_todos else "")
    topic = "" if summary.topic == summary.name else f": {summary.topic}"
    return Line(part, f"{summary.name}{topic}", "session ", f" ({', '.join(filter(None, state))})", "", rank)


def link_lines(note: Note) -> list[Line]:
    """A project's Related Memories, each with the path to read."""
    blocks = (block for block in note.blocks if block.section == "related" and block.kind in (ITEM, PROSE))
    texts = (block.item.text if block.kind == ITEM else visible_text(block) for block in blocks)
    return [
        Line("related", _LINK.sub(lambda link: f"{link[1].removesuffix('.md')}.md", text), rank=n)
        for n, text in enumerate(text for text in texts if _LINK.search(text))
    ]


def episode_lines(ws: Workspace, sessions: Container[str], project: str, about: str) -> list[Line]:
    """The episodes of this project, or else those whose title, tags and digest share the most with `about`."""
    if not ws.catalog.files("episode"):
        return []
    from memvault.shelf.episodes import list_episodes

    wanted = {word for word in words(about) if len(word) > 3 or not word.isascii()}
    scored = []
    for episode in list_episodes(ws):
        described = f"{episode.title} {' '.join(episode.tags)} {episode.digest}".lower()
        # A substring test first, since splitting every episode into words would cost more than the rest of a brief.
        candidates = {word for word in wanted if word in described}
        shared = len(candidates.intersection(words(described))) if len(candidates) >= min(2, len(wanted)) else 0
        own = episode.session in sessions or project in episode.tags
        if own or not (project or about) or shared >= max(1, min(2, len(wanted))):
            scored.append((2 * own + shared, episode.date or "", episode.id, episode))
    best = sorted(scored, key=lambda row: row[:3], reverse=True)[:EPISODES]
    return [
        Line("related", f"{e.title}: {e.digest}", "episode ", f" (memvault recall {shell_word(e.id)})", rank=n)
        for n, (*_, e) in enumerate(best)
    ]


def hit_lines(ws: Workspace, query: str, superseded: Container[str], shown: list[Line]) -> list[Line]:
    """The best search hits that the brief does not hold already."""
    from memvault.search.query import search

    lines = []
    held = {line.text for line in shown}
    fetch = f"memvault search {shell_word(query)}" if len(query) <= 80 and query[0] != "-" else ""
    for n, hit in enumerate(search(ws, query, limit=HITS)):
        try:
            note = Note(ws.read_text(hit.path) or "")
        except MemvaultError:
            continue
        # The snippet may run over several items, so trust is judged on the one that was hit.
        block = next((block for block in reversed(note.blocks) if block.line <= hit.line), None)
        origin = f"{hit.path}:{hit.line}"
        managed = ws.layout.kind_of(hit.path) in layout.MANAGED_KINDS
        if block and managed and block.section in GENERATED_SECTIONS:
            continue
        if block and block.kind == ITEM and (managed or block.item.tag):
            if block.item.id in superseded:
                continue
            line = item_line(block.item, "found", origin, fetch, n)
        else:
            text = (visible_text(block) if block and block.kind == PROSE else hit.title) if managed else hit.snippet
            line = Line("found", text, "", f" (from: {inert(origin)})", fetch, n)
        if line.text and line.text not in held:
            held.add(line.text)
            lines.append(line)
    return lines
