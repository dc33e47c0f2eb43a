"""The episodes on the shelf, and their sections, as the index, search, the brief and decay see them."""

from __future__ import annotations

import os

from memvault.core.markdown.blocks import HEADING, heading_parts
from memvault.core.markdown.escapes import unescape_text
from memvault.core.markdown.note import Note
from memvault.core.markdown.quotation import as_quotation
from memvault.core.markdown.sections import section_name
from memvault.core.merge.copies import certain_original, is_temporary
from memvault.core.merge.markers import split_sides
from memvault.core.store import layout
from memvault.core.store.events import milliseconds_of
from memvault.core.store.workspace import Workspace
from memvault.core.text.dates import ISO_DAY, day_of
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import count_tokens, one_line
from memvault.records import Record

FOLDERS = {"topic": "topics", "research": "research", "session": "sessions"}
MAX_DIGEST_CHARS = 2000
SHELVE = "shelve"  # The action of the event that holds an episode's text.
STAMP = "shelve_id"  # The property that names that event.

_KINDS = {folder: kind for kind, folder in FOLDERS.items()}
_THOUSANDS = pattern(r"[,_' \xa0\u202f]|\.(?=\d{3}(?!\d))")
_COUNT = pattern(r"[~≈]?(\d{1,12}(?:\.\d+)?)(k?)")

DIGEST = "Digest"

_ALIASES = {
    DIGEST: ("digest", "摘要"),
    "Timeline": ("timeline", "时间线", "時間線"),
    "Open threads": ("openthreads", "openthread", "threads", "未决事项", "遗留问题"),
    "Raw excerpts": ("rawexcerpts", "rawexcerpt", "excerpts", "raw", "原文摘录", "摘录"),
}
_BY_ALIAS = {alias: name for name, aliases in _ALIASES.items() for alias in aliases}
_SHARED_WITH_SESSIONS = {"decisions": "Decisions", "artifacts": "Artifacts"}
_DECORATION = pattern(r"[(（][^()（）]*[)）]|[\W\d_]+")


class Episode(Record):
    id: str  # The file's name without `.md`.
    path: str
    kind: str
    title: str
    date: str  # YYYY-MM-DD, or empty.
    digest: str
    tags: list[str]
    session: str
    agent: str
    approx_tokens: int  # What the topic cost in context; the note's own size where nobody said.
    tokens: int  # The note's own size.
    mode: str
    source: str
    notes: str
    stamp: str  # Empty in a note that no command wrote.
    stated_id: str  # Its `id` property, which a copied or renamed note keeps.
    conflicted: bool  # Whether git left two episodes in it, between conflict markers.


def episode_path(kind: str, episode_id: str) -> str:
    return f"{layout.EPISODES}/{FOLDERS[kind]}/{episode_id}.md"


def id_of(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".md")


def list_episodes(ws: Workspace) -> list[Episode]:
    """Every readable episode, oldest first. Conflict copies are left to `sync`."""
    episodes = [episode for episode, is_copy in episodes_and_copies(ws) if not is_copy]
    return sorted(episodes, key=lambda episode: (episode.date, episode.stamp, episode.path))


def shelved_at(ws: Workspace, episode: Episode) -> float:
    """A time by which the episode had been written. Sync and hand edits make the file's own time too late."""
    try:
        written = os.path.getmtime(ws.locate(episode.path))
    except OSError:
        return 0.0
    return min(written, (milliseconds_of(episode.stamp) + 1) / 1000) if episode.stamp else written


def episodes_and_copies(ws: Workspace) -> list[tuple[Episode, bool]]:
    """Each note in the episode folders, and whether a sync tool named it as a conflict copy."""

    def compute(path: str, note: Note) -> object:
        name = path.rpartition("/")[2]
        return [certain_original(name) is not None, *read_episode(path, note).as_dict().values()]

    notes = {path: seen for path, seen in ws.catalog.files("episode").items() if _is_note(path)}
    return [(Episode(*row[1:]), row[0]) for row in ws.catalog.derive("episode", notes, compute).values()]


def _is_note(path: str) -> bool:
    name = path.rpartition("/")[2]
    if name.endswith(".md"):
        return name[0] != "~" or not is_temporary(name)
    return (certain_original(name) or "").endswith(".md")


def read_episode(path: str, note: Note) -> Episode:
    """Whatever a note typed by hand leaves out is taken from its name and its text."""
    properties = note.properties()

    def get(name: str) -> str:
        return one_line((properties[name].text or "") if name in properties else "")

    sections = sections_of(note)
    digest = next((section.content for section in sections if section.name == DIGEST), "")
    name, tokens = id_of(path), count_tokens("\n\n".join(section.text for section in sections).strip())
    stated = _count(get("approx_tokens"))
    day = day_of(*(found[0] if (found := ISO_DAY.match(text)) else text for text in (name, get("date"), get("span"))))
    return Episode(
        name, path, _KINDS[layout.owner_of(path)], as_quotation(get("title") or note.title() or name),
        day or "", as_quotation(unescape_text(digest.strip())[:MAX_DIGEST_CHARS]),
        [tag for member in get("tags").split(",") if (tag := member.strip().lstrip("#"))],
        get("session"), get("agent"), tokens if stated is None else stated, tokens,
        "import" if get("mode").lower() == "import" else "live", get("source"), get("notes"), get(STAMP), get("id"),
        _holds_two(note.render()),
    )  # fmt: skip


def _holds_two(text: str) -> bool:
    return "<<<<<<< " in text and len({Note(side).get(STAMP) for side in split_sides(text)}) > 1


def _count(text: str) -> int | None:
    """`41000`, `41,000` and `~41k` are one number."""
    found = _COUNT.fullmatch(_THOUSANDS.sub("", text.lower()))
    return round(float(found[1]) * (1000 if found[2] else 1)) if found else None


class Section(Record):
    name: str  # Empty for the text above the first section.
    heading: str
    content: str

    @property
    def text(self) -> str:
        return f"{self.heading}{self.content}".strip()


def standard_name(title: str) -> str | None:
    """The section that a heading or an argument names, whatever its case, numbering or emoji."""
    known = _BY_ALIAS.get(_DECORATION.sub("", title[:200].lower()))
    return known or _SHARED_WITH_SESSIONS.get(section_name(title) or "")


def sections_of(note: Note) -> list[Section]:
    """The text above the first section, then each section with its subheadings. A heading in code is none."""
    found: list[tuple[str, str, list[str]]] = [("", "", [])]
    depth = 6  # The deepest heading that ends the present section.
    for block in note.body():
        if block.kind == HEADING:
            level, title = heading_parts(block.text.partition("\n")[0])
            level, title = level or 2, title if level else block.text.partition("\n")[0]  # Underlined.
            name = standard_name(title)
            is_note_title = level == 1 and not name and len(found) == 1
            if title and not is_note_title and (level <= depth or (name and level <= 2)):
                found.append((name or title, f"{block.text}\n", []))
                depth = 6 if name == DIGEST else level if name else max(level, 2)
                continue
        found[-1][2].append(f"{block.text}\n")
    return [Section(name, heading, "".join(lines)) for name, heading, lines in found]
