"""A note's Change Log: the latest five changes, merged by the event ids that end its lines."""

from __future__ import annotations

from memvault.core.markdown.blocks import CHANGE, CHANGE_ID_PREFIX
from memvault.core.markdown.escapes import quote, unquote
from memvault.core.markdown.items import split_block_id
from memvault.core.markdown.note import Note
from memvault.core.text.dates import timestamp
from memvault.core.text.digests import digest
from memvault.records import Record

KEPT = 5


class Logged(Record):
    """One Change Log line, read back."""

    event: str
    when: str
    agent: str
    summary: str


def change_line(event_id: str, ts: str, agent: str, summary: str) -> str:
    when = ts[:16].replace("T", " ")
    line = f"- {when}Z · {quote(agent)} · {quote(summary, 110)} ^{CHANGE_ID_PREFIX}{event_id}"
    return f"{line}-{digest(line, 4)}"


def event_of(line: str) -> str:
    return split_block_id(line)[1].removeprefix(CHANGE_ID_PREFIX).partition("-")[0]


def is_whole(line: str) -> bool:
    """Whether the line is as a command wrote it. A tool that merges text can splice two of them."""
    rest, _, check = line.rstrip().rpartition("-")
    return check == digest(rest, 4)


def log_marks(note: Note) -> set[str]:
    """The check of each whole line. One that `rev` does not list was merged in from another copy."""
    return {block.text.rstrip()[-4:] for block in note.of_kind(CHANGE) if is_whole(block.text)}


def logged_changes(note: Note) -> list[Logged]:
    parts = ((event_of(b.text), split_block_id(b.text)[0][2:].split(" · ", 2)) for b in note.of_kind(CHANGE))
    return [Logged(event, *map(unquote, fields)) for event, fields in parts if len(fields) == 3]


def logged_minutes(note: Note) -> list[float]:
    """The time of each Change Log line, which is a whole minute."""
    return [moment for logged in logged_changes(note) if (moment := timestamp(logged.when)) is not None]


def merge_changes(note: Note, lines: list[str]) -> None:
    """Add `lines` and keep the latest five. Lines that a person typed there are not counted or touched."""
    blocks = note.of_kind(CHANGE)
    by_event = {event_of(line): line for line in [*lines, *(block.text for block in blocks)]}
    kept = [by_event[event] for event in sorted(by_event)[-KEPT:]]
    if kept == [block.text for block in blocks]:
        return
    anchor = blocks[-1] if blocks else note.last_of("changelog")
    for line in kept:
        anchor = note.insert_after(anchor, line, CHANGE, "changelog")
    for block in blocks:
        note.remove(block)
