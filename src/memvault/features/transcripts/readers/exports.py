"""JSON documents: one conversation, an array of them, or a `conversations` wrapper. Read message by message."""

from __future__ import annotations

from tempfile import SpooledTemporaryFile

from memvault.errors import MemvaultError
from memvault.features.transcripts.readers.branches import Node, kept_branch
from memvault.features.transcripts.readers.chatgpt import read_mapping
from memvault.features.transcripts.readers.claude_ai import read_messages
from memvault.features.transcripts.readers.gemini import is_gemini
from memvault.features.transcripts.readers.json_stream import BrokenJson, JsonStream
from memvault.features.transcripts.readers.logs import LogReader
from memvault.features.transcripts.readers.scan import Conversation, moment_of, string, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO

    from memvault.features.transcripts.readers.scan import Events, Json, Scan

MAX_MESSAGES = 500_000
_SPOOL_BYTES = 8 * 1024 * 1024
_MAX_FIELDS = 200


def read_export(scan: Scan, stream: JsonStream) -> Events:
    logs = LogReader(scan)  # For a host's log that was pretty-printed, or gathered into an array.
    try:
        with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            while stream.peek():
                yield from _value(scan, stream, logs, spool, 0)
    except BrokenJson:
        scan.skip("files whose JSON is cut off or damaged, from that point on", damage=True)
    yield from logs.finish()


def _value(scan: Scan, stream: JsonStream, logs: LogReader, spool: IO[bytes], depth: int) -> Events:
    opener = stream.peek() if depth < 4 else ""
    if opener == "[":
        empty = True
        for _ in stream.elements():
            empty = False
            yield from _value(scan, stream, logs, spool, depth + 1)
        scan.recognized = scan.recognized or empty
    elif opener == "{":
        yield from _object(scan, stream, logs, spool, depth)
    else:
        stream.value()
        scan.skip("values that are no record", damage=True)


def _object(scan: Scan, stream: JsonStream, logs: LogReader, spool: IO[bytes], depth: int) -> Events:
    fields: Json = {}
    nodes: dict[str, Node] | None = None
    format = ""
    for key in stream.fields():
        opener = stream.peek()
        if key == "mapping" and opener == "{":
            mapping = ((name, stream.value()) for name in stream.fields())
            format, nodes = "chatgpt", _gather(read_mapping(scan, mapping), spool)
        elif key == "messages" and opener == "[" and is_gemini(fields):  # Its first versions wrote one document.
            yield from logs.read(fields, 0)
            for _ in stream.elements():
                yield from logs.read(table(stream.value()), 0)
        elif key in ("chat_messages", "messages") and opener == "[":
            messages = (stream.value() for _ in stream.elements())
            format, nodes = "claude-ai", _gather(read_messages(scan, messages), spool)
        elif key == "conversations" and opener == "[":
            format = "wrapper"
            yield from _value(scan, stream, logs, spool, depth + 1)
        elif (value := stream.value()) is not None and len(fields) < _MAX_FIELDS:
            fields[key] = value
    if nodes is not None:
        scan.recognized = True
        yield from _conversation(scan, format, fields, nodes, stream.tokens(), spool)
    elif not format:
        yield from logs.read(fields, stream.tokens())


def _gather(named: Iterator[tuple[str, Node]], spool: IO[bytes]) -> dict[str, Node]:
    """The kept branch is known only at the end, so the texts wait in `spool`: on disk, if they are many."""
    spool.seek(0)
    nodes: dict[str, Node] = {}
    for name, node in named:
        if len(nodes) >= MAX_MESSAGES:
            raise MemvaultError(
                "too_large",
                f"One conversation has over {MAX_MESSAGES:,} messages, which is the limit.",
                "Remove that conversation from a copy of the export.",
            )
        node.set_aside(spool)
        nodes[name] = node
    return nodes


def _conversation(
    scan: Scan, format: str, fields: Json, nodes: dict[str, Node], raw_tokens: int, spool: IO[bytes]
) -> Events:
    def first(*names: str) -> str:
        return next(filter(None, (string(fields.get(name)) for name in names)), "")

    if fields.get("is_do_not_remember") is True:
        scan.skip("conversations that the user marked as not to be remembered")
        return
    conversation = Conversation(format, scan.file, first("id", "uuid", "conversation_id"))
    conversation.title, conversation.raw_tokens = first("title", "name"), raw_tokens
    began = moment_of(fields.get("create_time") or fields.get("created_at"))
    last = next(reversed(nodes), "") if format == "claude-ai" else ""  # Its messages come in the order written.
    branch = [
        node for node in kept_branch(nodes, first("current_node", "current_leaf_message_uuid") or last) if node.size
    ]
    if dropped := sum(bool(node.size) for node in nodes.values()) - len(branch):
        scan.skip("messages on a branch that was edited or regenerated", dropped)
    for node in branch:
        began = node.time or began
        yield from scan.say(conversation, node.role, node.text_in(spool), began)
    if not conversation.id:
        scan.skip("conversations with no dialogue")
    yield from scan.close(conversation)
