"""Recall: an episode, or one section of it. It counts as an access and leaves the note alone."""

from __future__ import annotations

from memvault.core.markdown.escapes import unescape_text
from memvault.core.markdown.note import Note
from memvault.core.markdown.quotation import as_quotation
from memvault.core.markdown.remote_content import restore
from memvault.core.store.events import ACCESS
from memvault.core.store.workspace import Workspace
from memvault.core.text.names import fold
from memvault.core.text.tokens import count_tokens, one_line
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError, did_you_mean
from memvault.features.shelf.episodes import (
    DIGEST,
    FOLDERS,
    Section,
    episode_path,
    id_of,
    list_episodes,
    read_episode,
    sections_of,
    standard_name,
)
from memvault.records import Result


class Recalled(Result):
    id: str
    path: str
    title: str
    agent: str
    section: str | None
    sections: list[str]
    text: str
    tokens: int


def recall(ws: Workspace, name: str, section: str | None) -> Recalled:
    path = _find(ws, name)
    note = Note(ws.read_text(path) or "")
    episode, sections = read_episode(path, note), sections_of(note)
    names = list(dict.fromkeys(each.name for each in sections if each.name))
    if section is None:
        title = [] if note.title() else [f"# {episode.title}"]
        text = "\n\n".join([*title, *(restore(each.text) for each in sections if each.text)])
    else:
        section = _section_named(section, names, episode.id)
        text = "\n\n".join(_alone(each) for each in sections if each.name == section)
    text = as_quotation(text)
    _count_access(ws, path, section)
    return Recalled(episode.id, path, episode.title, episode.agent, section, names, text, count_tokens(text))


def _alone(section: Section) -> str:
    return unescape_text(section.text) if section.name == DIGEST else restore(section.text)


def _find(ws: Workspace, name: str) -> str:
    """An id, a path, a wikilink from the index, or a slug that only one episode has."""
    wanted = id_of(name.strip().removeprefix("[[").removesuffix("]]").partition("|")[0])
    exact = [path for kind in FOLDERS if ws.exists(path := episode_path(kind, wanted))]
    if len(exact) == 1:
        return exact[0]
    episodes, folded = list_episodes(ws), fold(wanted)
    matches = (
        [path for path in exact if "/" in name and path.removesuffix(".md").endswith(name.removesuffix(".md"))]
        or [each.path for each in episodes if fold(each.id) == folded]
        or [each.path for each in episodes if folded and folded in (fold(each.id[11:]), fold(each.stated_id))]
    )
    if len(matches) == 1:
        return matches[0]
    shown = one_line(name, 120)
    if matches:
        hint = f"Give one of: {', '.join(matches[-10:])}"
        raise MemvaultError("ambiguous_episode", f"{len(matches)} episodes answer to {shown!r}.", hint)
    hint = did_you_mean(wanted[:120], [each.id for each in episodes[-2000:]])
    raise MemvaultError(
        "no_episode", f"There is no episode {shown!r}.", f"{hint}Find its id in INDEX.md, or with `memvault search`."
    )


def _section_named(typed: str, names: list[str], episode_id: str) -> str:
    wanted = fold(standard_name(typed) or typed.strip("# "))
    for name in names:
        if wanted in (fold(name), fold(name).replace(" ", "-")):
            return name
    raise MemvaultError(
        "no_section",
        f"{episode_id} has no section {one_line(typed, 80)!r}.",
        f"{did_you_mean(typed, names)}It has: {one_line(', '.join(names), 400) or 'none'}.",
    )


def _count_access(ws: Workspace, path: str, section: str | None) -> None:
    """A vault that cannot be written can still be read."""
    try:
        with Transaction(ws) as tx:
            tx.event(
                ACCESS, path, f"recalled {standard_name(section or '') or ('a section' if section else 'in full')}"
            )
            tx.commit()
    except (OSError, MemvaultError) as error:
        reason = error.message if isinstance(error, MemvaultError) else f"{error.strerror}."
        ws.warn(f"This recall was not counted as an access. {reason}")
