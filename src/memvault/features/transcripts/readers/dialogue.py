"""The Markdown that an extract is written in, and its reader. No turn's text can pass for another turn."""

from __future__ import annotations

from memvault.core.markdown.escapes import quote
from memvault.core.text.dates import utc_minute
from memvault.core.text.ndjson import json_line, json_or_none
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import count_tokens
from memvault.features.transcripts.readers.scan import (
    ASSISTANT,
    TEXT,
    USER,
    Conversation,
    Turn,
    moment_of,
    string,
    table,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from memvault.features.transcripts.readers.scan import Events, Scan

MARK = "<!-- memvault dialogue "
PARTIAL = "This extract is partial: time ran out before the end of the transcript."

_HEADING = rf"## ({USER}|{ASSISTANT}|{TEXT})(?: \((\d{{4}}-\d\d-\d\d \d\d:\d\d) UTC\))?[ \t]*$"
_TURN = pattern(_HEADING)
_NEEDS_ESCAPE = pattern(rf"(?m)^(?=\\*+(?:{_HEADING}|{MARK}))")


def render_header(conversation_id: str, title: str, *, partial: bool = False) -> str:
    facts = json_line({"id": conversation_id, "title": title, **({"partial": True} if partial else {})})
    inert = facts.replace(">", "\\u003e")
    return f"{MARK}{inert} -->\n# {quote(title)}\n" + (f"\n{PARTIAL}\n" if partial else "")


def render_turn(turn: Turn) -> str:
    when = "" if turn.time is None else f" ({utc_minute(turn.time)} UTC)"
    text = _NEEDS_ESCAPE.sub(r"\\", turn.text) if "## " in turn.text or MARK in turn.text else turn.text
    return f"\n## {turn.role}{when}\n\n{text}\n"


def read_dialogue(scan: Scan, lines: Iterable[str]) -> Events:
    scan.recognized = True
    conversation = Conversation("dialogue", scan.file)
    role, moment = "", None
    held: list[str] = []
    for line in lines:
        heading = _TURN.match(line)
        if heading or line.startswith(MARK):
            yield from scan.say(conversation, role, "".join(held), moment)
            role, moment, held = heading[1] if heading else "", moment_of(heading[2]) if heading else None, []
            if not heading:
                yield from scan.close(conversation)
                conversation = _from_header(scan, line)
        elif role:
            held.append(line[1:] if line[0] == "\\" and _NEEDS_ESCAPE.match(line) else line)
        conversation.raw_tokens += count_tokens(line)
    yield from scan.say(conversation, role, "".join(held), moment)
    yield from scan.close(conversation)


def _from_header(scan: Scan, line: str) -> Conversation:
    facts = table(json_or_none(line.removeprefix(MARK).rpartition("-->")[0]))
    conversation = Conversation("dialogue", scan.file, facts.get("id"))
    conversation.title, conversation.partial = string(facts.get("title")), facts.get("partial") is True
    return conversation
