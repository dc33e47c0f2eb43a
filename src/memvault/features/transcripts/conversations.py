"""Import: listing the conversations behind a path, and extracting one. All that is shown is redacted first.

`ws` is None where there is no vault. Then only the built-in secrets are masked, and nothing is known as shelved.
"""

from __future__ import annotations

import os
import sys

from memvault.core.policy.gate import redact
from memvault.core.store.layout import nearest_root
from memvault.core.text.names import fold
from memvault.core.text.tokens import one_line
from memvault.errors import MemvaultError, Refused, did_you_mean
from memvault.features.transcripts.readers.dialogue import render_header, render_turn
from memvault.features.transcripts.readers.scan import Conversation, OutOfTime, Scan, Skipped
from memvault.features.transcripts.readers.sources import read_path
from memvault.features.transcripts.segments import ALL_TURNS, Segment, Segmenter, parse_source, shelvings_of
from memvault.records import Record, Result, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import IO

    from memvault.core.store.workspace import Progress, Workspace
    from memvault.features.transcripts.readers.scan import Events, Turn
    from memvault.features.transcripts.segments import Shelvings

_LABEL_CHARS = 80
_DETAILED = 1000  # Past this many conversations, a listing gives segments only for those that are shelved.
_BATCH_CHARS = 64 * 1024


class Listed(Record):
    id: str
    title: str
    turns: int
    tokens: int
    raw_tokens: int
    date: str
    format: str
    file: str
    partial: bool  # An extract that was cut short by a deadline.
    match: str  # With --find: the words around the first match.
    shelved: list[str]  # Every episode made from any part of it.
    segments: list[Segment]

    def __init__(self, *values: object, **named: object) -> None:
        # Attributes that are set one by one share their names between instances: a third less memory.
        for name, value in (*zip(self._fields, values, strict=False), *named.items()):
            setattr(self, name, value)


class Conversations(Result):
    conversations: list[Listed]
    skipped: list[Skipped]


class Extracted(Result):
    id: str
    title: str
    source: str  # For `shelve --source`.
    out: str
    turns: int
    tokens: int
    raw_tokens: int
    shelved: list[str]
    segments: list[Segment]
    skipped: list[Skipped]


def list_conversations(
    ws: Workspace | None, path: str | os.PathLike[str], find: str | None = None,
    skip_long_lines: bool = False, progress: Progress | None = None,
) -> Conversations:  # fmt: skip
    scan, shelvings, wanted = Scan(skip_long_lines=skip_long_lines), _shelvings(ws), fold(one_line(find or ""))
    reading: dict[Conversation, Segmenter] = {}
    matches: dict[Conversation, str] = {}
    listed: list[Listed] = []
    for conversation, turn in read_path(ws, scan, os.fspath(path), progress):
        if turn:
            if conversation not in reading:
                reading[conversation] = Segmenter(lambda text: _label(ws, text))
            reading[conversation].add(turn)
            if wanted and conversation not in matches and wanted in fold(one_line(turn.text)):
                matches[conversation] = _around(wanted, redact(ws, turn.text))
            continue
        segments = reading.pop(conversation).finish(conversation.id, shelvings, scan.modified)
        match = matches.pop(conversation, "")
        if match or wanted in fold(one_line(conversation.title)):
            listed.append(Listed(
                conversation.id, _label(ws, conversation.title) or segments[0].opening, *_weight(segments),
                conversation.raw_tokens, sys.intern(segments[0].date), conversation.format, conversation.file,
                conversation.partial, match, _episodes(shelvings, conversation.id), segments,
            ))  # fmt: skip
            if len(listed) > _DETAILED and not listed[-1].shelved:
                listed[-1].segments = []
    return Conversations(listed, _skipped(ws, scan))


def extract(
    ws: Workspace | None, path: str | os.PathLike[str], source: str, out: str | os.PathLike[str],
    skip_long_lines: bool = False, progress: Progress | None = None, dry_run: bool = False,
) -> Extracted:  # fmt: skip
    import tempfile

    path, target = os.fspath(path), _outside_every_vault(os.fspath(out), os.fspath(path))
    name, first, last = parse_source(source.strip())
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as body:
        writer, segmenter = _Writer(ws, body.write), Segmenter(lambda text: _label(ws, text), first)

        def take(turn: Turn) -> None:
            writer.add(turn)
            segmenter.add(turn)

        while True:
            scan = Scan(skip_long_lines=skip_long_lines, per_file=True)
            found, total, others = _pick(read_path(ws, scan, path, progress), name, first, last, take)
            if found:
                break
            name = _completed(name, others)
        shelvings = _shelvings(ws)
        if not first or not (segments := segmenter.finish(name, shelvings, scan.modified)):
            raise MemvaultError("no_turns", f"{name} has no turns {first} to {last}.", f"It has turns 1 to {total}.")
        writer.flush()
        title, (turns, tokens) = _label(ws, found.title) or segments[0].opening, _weight(segments)
        source = f"{name}#{first}-{first + turns - 1}"
        if not dry_run:
            # Read again, an extract numbers its turns from 1. Only one that starts there may keep the id.
            header = render_header(name if first == ALL_TURNS[0] else source, title, partial=found.partial)
            _write_private(target, header, body)
    result = Extracted(
        name, title, source, target, turns, tokens, found.raw_tokens, _episodes(shelvings, name), segments,
        _skipped(ws, scan),
    )  # fmt: skip
    result.plan = (Step("write", target),) if dry_run else ()
    if ws:
        ws.steps += result.plan
    return result


def extract_dialogue(ws: Workspace | None, path: str | os.PathLike[str], *, deadline: float | None = None) -> str:
    """The stripped, redacted dialogue of a host's transcript, as Markdown that `import` reads. Empty if it has none.

    Reading stops once `time.monotonic()` passes `deadline`, and the text then says that it is partial.
    """
    bodies: dict[Conversation, tuple[list[str], _Writer, str]] = {}
    partial = False
    try:
        for conversation, turn in read_path(ws, Scan(skip_long_lines=True, deadline=deadline), os.fspath(path)):
            if turn and conversation not in bodies:
                parts: list[str] = []
                bodies[conversation] = (parts, _Writer(ws, parts.append), _label(ws, turn.text))
            if turn:
                bodies[conversation][1].add(turn)
    except OutOfTime:
        partial = True
    except MemvaultError as error:
        if error.code != "unknown_format":  # As a session's file is before anything has been said.
            raise
    texts = []
    for conversation, (parts, writer, opening) in bodies.items():
        writer.flush()
        header = render_header(conversation.id, _label(ws, conversation.title) or opening, partial=partial)
        texts.append("".join([header, *parts]))
    return "\n".join(texts) or (render_header("", "Nothing was read", partial=True) if partial else "")


class _Writer:
    """Renders turns, and redacts them many at a time, since a call of the gate has a fixed cost."""

    def __init__(self, ws: Workspace | None, write: Callable[[str], object]) -> None:
        self._ws = ws
        self._write = write
        self._held: list[str] = []
        self._size = 0

    def add(self, turn: Turn) -> None:
        self._held.append(render_turn(turn))
        self._size += len(turn.text)
        if self._size > _BATCH_CHARS:
            self.flush()

    def flush(self) -> None:
        self._write(redact(self._ws, "".join(self._held)))
        self._held, self._size = [], 0


def _pick(
    events: Events, name: str, first: int, last: int, take: Callable[[Turn], None]
) -> tuple[Conversation | None, int, list[str]]:
    """Give `take` the chosen turns. Returns the conversation, its length, and the ids of those before it."""
    number, others = 0, []
    for conversation, turn in events:
        if conversation.id != name:
            others += [] if turn else [conversation.id]
        elif not turn:
            return conversation, number, others
        elif first <= (number := number + 1) <= last:
            take(turn)
    if number:
        raise MemvaultError("unreadable", f"{name} could not be read to its end.", "List the path to see why.")
    return None, 0, others


def _completed(name: str, known: list[str]) -> str:
    """The one id that starts with what was typed."""
    starting = [each for each in known if len(name) >= 4 and each.startswith(name)]
    if len(starting) != 1:
        raise MemvaultError(
            "no_conversation",
            f"{'Several conversations start with' if starting else 'There is no conversation'} {name[:120]!r}.",
            f"{did_you_mean(name[:120], known[:2000])}Run import without --extract to list the ids.",
        )
    return starting[0]


def _outside_every_vault(out: str, path: str) -> str:
    target = os.path.realpath(os.path.expanduser(out))
    if root := nearest_root(target):
        raise Refused(
            "inside_vault",
            f"{out} is inside the vault {root}, and a raw dialogue never enters a vault.",
            "Extract it to a temporary folder, then shelve the episodes that you write from it.",
        )
    if os.path.exists(target) and (
        not os.path.isfile(target) or (os.path.exists(path) and os.path.samefile(target, path))
    ):
        raise MemvaultError("bad_out", f"{out} is the transcript itself, or not a plain file.", "Give another --out.")
    return target


def _write_private(target: str, header: str, body: IO[str]) -> None:
    """Whole or not at all, and readable by its owner only."""
    import shutil
    import tempfile

    os.makedirs(os.path.dirname(target), exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(".tmp", ".memvault-", os.path.dirname(target))
    try:
        with open(descriptor, "w", encoding="utf-8", newline="") as file:
            file.write(header)
            body.seek(0)
            shutil.copyfileobj(body, file)
        os.replace(temporary, target)
    except BaseException:
        os.unlink(temporary)
        raise


def _label(ws: Workspace | None, text: str) -> str:
    """Redacted before it is cut, since half a secret matches no pattern."""
    return one_line(redact(ws, text[: 8 * _LABEL_CHARS]), _LABEL_CHARS) if text else ""


def _around(wanted: str, text: str) -> str:
    line = one_line(text)
    start = max(0, fold(line).find(wanted) - 40)
    return ("…" if start else "") + one_line(line[start : start + 200], 160)


def _weight(segments: list[Segment]) -> tuple[int, int]:
    return sum(segment.turns for segment in segments), sum(segment.tokens for segment in segments)


def _shelvings(ws: Workspace | None) -> Shelvings:
    from memvault.features.shelf.episodes import list_episodes, shelved_at

    return shelvings_of(list_episodes(ws), lambda episode: shelved_at(ws, episode)) if ws else {}


def _episodes(shelvings: Shelvings, conversation: str) -> list[str]:
    return list(dict.fromkeys(each.episode for each in shelvings.get(conversation, ())))


def _skipped(ws: Workspace | None, scan: Scan) -> list[Skipped]:
    return [entry.replace(reason=redact(ws, entry.reason)) for entry in scan.skipped()]
