"""The lines of a brief that come from elsewhere in the vault: other sessions, links, episodes and search hits."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROSE
from memvault.core.markdown.items import Item
from memvault.core.text.dates import age
from memvault.core.text.patterns import pattern
from memvault.core.text.stopwords import names_a_subject
from memvault.core.text.tokens import one_line, plural
from memvault.core.text.words import words
from memvault.features.brief.note_lines import argument, item_line, visible_text
from memvault.features.brief.renderer import Line, inert

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from memvault.core.markdown.note import Note
    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace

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
    texts = (block.item.text.replace("(auto: ", "(") if block.kind == ITEM else visible_text(block) for block in blocks)
    return [
        Line("related", _LINK.sub(lambda link: f"{link[1].removesuffix('.md')}.md", text), rank=n)
        for n, text in enumerate(text for text in texts if _LINK.search(text))
    ]


def episode_lines(ws: Workspace, sessions: Container[str], project: str, about: str) -> list[Line]:
    """The episodes of this project, or else those whose title, tags and digest share the most with `about`."""
    if not ws.catalog.files("episode"):
        return []
    from memvault.features.shelf.episodes import list_episodes

    wanted = {word for word in words(about, characters=False) if names_a_subject(word)}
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
        Line("related", f"{e.title}: {e.digest}", "episode ", f" (memvault recall {argument(e.id)})", rank=n)
        for n, (*_, e) in enumerate(best)
    ]


def hit_lines(ws: Workspace, query: str, superseded: Container[str], shown: list[Line]) -> list[Line]:
    """The best search hits. One that the brief holds already is moved to the front of its own part."""
    from memvault.features.search.query import search

    lines = []
    held = {line.id: line for line in shown if line.part != "changes" and line.id}
    texts = {one_line(line.text) for line in shown}
    fetch = f"memvault search {argument(query)}" if is_quotable(query) else ""
    for n, hit in enumerate(search(ws, query, limit=HITS)):
        # A generated line only repeats an item, which may have been corrected since.
        if hit.superseded_by or (hit.id or "") in superseded or hit.author == "memvault" or not hit.snippet:
            continue
        origin = f"{hit.path}:{hit.line}"
        if hit.id in held:
            held[hit.id].rank -= 1e9
        elif hit.id and (hit.tag or hit.author):
            item = Item(hit.snippet, hit.id, "", hit.tag, hit.confidence, hit.source, hit.why, done=hit.done)
            lines.append(item_line(item, "found", origin, fetch, n))
        elif hit.snippet not in texts:
            lines.append(
                Line("verify" if hit.hypothesis else "found", hit.snippet, "", f" (from: {inert(origin)})", fetch, n)
            )
    return lines


def is_quotable(query: str) -> bool:
    """Whether a query can be repeated in a suggested command."""
    return 0 < len(query) <= 80 and query[0] != "-"
