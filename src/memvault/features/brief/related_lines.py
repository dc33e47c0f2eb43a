"""The lines of a brief that are no claims: other sessions, a shaping in progress, links and episodes."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROSE, Block
from memvault.core.markdown.wikilinks import find_links, replace_links
from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.text.dates import age
from memvault.core.text.stopwords import names_a_subject
from memvault.core.text.tokens import plural
from memvault.core.text.words import words
from memvault.errors import MemvaultError
from memvault.features.brief.lines import Line, argument, inert
from memvault.features.knowledge.claims import visible_text
from memvault.features.knowledge.projects import memory_of
from memvault.features.reflection.section import says_something
from memvault.features.sessions.todos import open_todos

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.knowledge import Knowledge

EPISODES = 3


def session_lines(ws: Workspace, known: Knowledge, summaries: list[Summary], part: str) -> list[Line]:
    todos = [todo.session for todo in open_todos(known)] if summaries else []
    lines = []
    for rank, summary in enumerate(summaries):
        state = [summary.status, age(ws.time - summary.updated) if summary.updated is not None else ""]
        state.append(plural(todos.count(summary.name), "open todo") if summary.name in todos else "")
        topic = "" if summary.topic == summary.name else f": {summary.topic}"
        lines.append(Line(part, f"{summary.name}{topic}", "session ", f" ({', '.join(filter(None, state))})", "", rank))
    return lines


def shaping_lines(ws: Workspace, sessions: list[str], own: str) -> list[Line]:
    """Where each of these sessions stands in its shaping: its state, what still needs an answer, what is decided."""
    if not ws.journal.renames().all:  # Else its signals may still be under an old name.
        folders = {session: f"{layout.SHAPING}/{session}" for session in sessions}
        sessions = [name for name, folder in folders.items() if ws.exists(folder) or ws.journal.knows_folder(folder)]
    if not sessions:
        return []
    from memvault.features.shaping.readback import position

    lines: list[Line] = []
    for session in sessions:
        try:
            found = position(ws, session)
        except MemvaultError:  # It is not written yet, or cannot be read, and then the brief has already said so.
            continue
        if found is None:
            continue
        fetch = f"{ws.program} shape summary {argument(session)}"
        origin = {} if session == own else {"from": f"session {session}"}
        lines.append(Line("shaping", "", f"State {found.state}", "", fetch, len(lines), origin))
        for signal in (*found.open_gates, *found.decisions):
            lead = f"Open gate ({inert(signal.strategy)}): " if signal.type == "gate" else "Decided: "
            unsure = "changed by hand since it was recorded" if signal.edited else signal.basis
            details = {"asked": signal.question, "shaping": unsure, **origin}
            details = {name: value for name, value in details.items() if value}
            lines.append(Line("verify" if unsure else "shaping", signal.text, lead, "", fetch, len(lines), details))
    return lines


def memory_lines(ws: Workspace, project: str) -> list[Line]:
    """What a project's memory holds beside its claims: prose that someone wrote in its Reflection, and its links."""
    try:
        path = memory_of(ws, project)
        blocks = [] if ws.settings.is_private(path) else Draft(ws, path).note.blocks
    except MemvaultError:  # Reading its claims has already given a warning.
        return []
    prose = (block for block in blocks if block.section == "reflection" and block.kind == PROSE)
    written = filter(None, map(visible_text, filter(says_something, prose)))
    return [*(Line("hints", text, "[untagged] ", rank=n) for n, text in enumerate(written)), *_link_lines(blocks)]


def _link_lines(blocks: list[Block]) -> list[Line]:
    """The Related Memories, each with the path to read."""
    blocks = [block for block in blocks if block.section == "related" and block.kind in (ITEM, PROSE)]
    texts = (block.item.text.replace("(auto: ", "(") if block.kind == ITEM else visible_text(block) for block in blocks)
    return [
        Line("related", replace_links(text, lambda link: f"{link.target.removesuffix('.md')}.md"), rank=n)
        for n, text in enumerate(text for text in texts if any(link.target for link in find_links(text)))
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
        Line("related", f"{e.title}: {e.digest}", "episode ", f" ({ws.program} recall {argument(e.id)})", rank=n)
        for n, (*_, e) in enumerate(best)
    ]
