"""Shelving: an accepted episode gets a free id, a note, and a journal event that can restore it."""

from __future__ import annotations

import os

from memvault.core.markdown.escapes import escape_text
from memvault.core.markdown.frontmatter import render_property
from memvault.core.markdown.note import Note
from memvault.core.markdown.remote_content import defuse, protect
from memvault.core.store import files, layout
from memvault.core.store.workspace import Workspace
from memvault.core.text.names import fold
from memvault.core.text.tokens import count_tokens, one_line
from memvault.core.writing.transaction import Transaction
from memvault.features.shelf.episodes import DIGEST, FOLDERS, SHELVE, STAMP, Section, episode_path, id_of, sections_of
from memvault.features.shelf.submission import Fault, Submission, accept, invalid
from memvault.records import Result


class Shelved(Result):
    id: str
    path: str
    text: str  # The few lines that replace the topic in context.
    tokens: int
    approx_tokens_in: int
    sections: list[str]


def shelve(ws: Workspace, given: Submission) -> Shelved:
    episode, sections = accept(ws, given)
    day = ws.now.date().isoformat()
    wanted = free_id(day, episode.slug, set())
    with Transaction(ws) as tx:
        episode_id = free_id(day, episode.slug, taken_ids(ws))
        size = put_episode(tx, episode_id, episode, sections)
        tx.commit()
    if episode_id != wanted:
        ws.warn(f"{wanted} is taken, so this episode is {episode_id}.")
    names = list(dict.fromkeys(section.name for section in sections if section.name))
    text = (
        f"Shelved: {episode.title} ({episode_id})\n{one_line(episode.digest)}\n"
        f"For detail: memvault recall {episode_id} --section NAME ({one_line(', '.join(names), 160)})"
    )
    return Shelved(episode_id, episode_path(episode.kind, episode_id), text, count_tokens(text), size, names)


def free_id(day: str, slug: str, taken: set[str]) -> str:
    wanted = episode_id = f"{day}-{slug.removeprefix(f'{day}-')}"
    number = 1
    while fold(episode_id) in taken:
        number += 1
        episode_id = f"{wanted}-{number}"
    return episode_id


def taken_ids(ws: Workspace) -> set[str]:
    """Folded, as macOS and Windows compare names. A deleted episode keeps its id, so none is mistaken for it."""
    paths = list(ws.journal.targets(SHELVE).values())
    for folder in FOLDERS.values():
        paths += files.list_names(os.path.join(ws.root, layout.EPISODES, folder))
    return {fold(id_of(path).removeprefix(".").removesuffix(".md.icloud")) for path in paths}


def put_episode(tx: Transaction, episode_id: str, episode: Submission, sections: list[Section]) -> int:
    """Stage the note and its event. Returns its `approx_tokens`."""
    body = _body(episode.digest, sections)
    size = count_tokens(body) if episode.tokens_in is None else episode.tokens_in
    path = episode_path(episode.kind, episode_id)
    event = tx.event(SHELVE, path, episode.title, session=episode.session)
    span = episode.span or episode_id[:10]
    optional = {"session": episode.session, "source": episode.source, "notes": episode.notes}
    properties = [
        render_property("id", episode_id),
        render_property("kind", episode.kind),
        render_property("title", episode.title),
        render_property("span", span, bare=span == episode_id[:10]),
        render_property("tags", episode.tags),
        render_property("approx_tokens", size),
        render_property("mode", episode.mode),
        render_property("agent", tx.ws.agent),
        *(render_property(name, value) for name, value in optional.items() if value),
        render_property(STAMP, event.id),
    ]
    text = "\n".join(["---", *properties, "---", body, ""])
    event.data = {"text": text}
    tx.put(path, text.encode())
    return size


def _body(digest: str, sections: list[Section]) -> str:
    lead, *rest = sections
    parts = [protect(lead.text), f"## {DIGEST}\n{escape_text(digest)}", *(protect(each.text) for each in rest)]
    body = defuse("\n\n".join(part for part in parts if part))
    if DIGEST not in (section.name for section in sections_of(Note(f"---\n---\n{body}"))):
        message = "A comment or fence that opens above the body's first heading is never closed."
        raise invalid([Fault("unclosed_block", message, "Close it, or remove it.")])
    return body
