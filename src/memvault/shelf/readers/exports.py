"""JSON documents: one conversation, an array of them, or a `conversations` wrapper. Read message by message."""

from __future__ import annotations

from memvault.errors import MemvaultError
from memvault.shelf.readers.branches import Node, kept_branch
from memvault.shelf.readers.chatgpt import read_mapping
from memvault.shelf.readers.claude_ai import read_messages
from memvault.shelf.readers.json_stream import BrokenJson, JsonStream
from memvault.shelf.readers.logs import LogReader
from memvault.shelf.readers.model import Conversation, moment_of, string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.shelf.readers.model import Events, Json, Scan

MAX_CONVERSATION_CHARS = 128 * 1024 * 1024
_MAX_FIELDS = 200


def read_export(scan: Scan, stream: JsonStream) -> Events:
    logs = LogReader(scan)  # For a host's log that was pretty-printed, or gathered into an array.
    try:
        while stream.peek():
            yield from _value(scan, stream, logs, 0)
    except BrokenJson:
        scan.skip("files whose JSON is cut off or damaged, from that point on", damage=True)
    yield from logs.finish()


def _value(scan: Scan, stream: JsonStream, logs: LogReader, depth: int) -> Events:
    opener = stream.peek() if depth < 4 else ""
    if opener == "[":
        empty = True
        for _ in stream.elements():
            empty = False
            yield from _value(scan, stream, logs, depth + 1)
        scan.recognized = scan.recognized or empty
    elif opener == "{":
        yield from _object(scan, stream, logs, depth)
    else:
        stream.value()
        scan.skip("values that are no record", damage=True)


def _object(scan: Scan, stream: JsonStream, logs: LogReader, depth: int) -> Events:
    fields: Json = {}
    nodes: dict[str, Node] | None = None
    format = ""
    for key in stream.fields():
        opener = stream.peek()
        if key == "mapping" and opener == "{":
            format, nodes = "chatgpt", _gather(read_mapping(scan, ((name, stream.value()) for name in stream.fields())))
        elif key in ("chat_messages", "messages") and opener == "[":
            format, nodes = "claude-ai", _gather(read_messages(scan, (stream.value() for _ in stream.elements())))
        elif key == "conversations" and opener == "[":
            format = "wrapper"
            yield from _value(scan, stream, logs, depth + 1)
        elif (value := stream.value()) is not None and len(fields) < _MAX_FIELDS:
            fields[key] = value
    if nodes is not None:
        scan.recognized = True
        yield from _conversation(scan, format, fields, nodes, stream.tokens())
    elif not format:
        yield from logs.read(fields, stream.tokens())


def _gather(named: Iterator[tuple[str, Node]]) -> dict[str, Node]:
    """The kept branch is known only at the end, so one conversation's text is held."""
    nodes, size = {}, 0
    for name, node in named:
        size += len(node.text) + 200
        if size > MAX_CONVERSATION_CHARS:
            raise MemvaultError(
                "too_large",
                f"One conversation holds over {MAX_CONVERSATION_CHARS >> 20} MB of dialogue, which is the limit.",
                "Remove that conversation from a copy of the export.",
            )
        nodes[name] = node
    return nodes


def _conversation(scan: Scan, format: str, fields: Json, nodes: dict[str, Node], raw_tokens: int) -> Events:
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
        node for node in kept_branch(nodes, first("current_node", "current_leaf_message_uuid") or last) if node.text
    ]
    if dropped := sum(bool(node.text) for node in nodes.values()) - len(branch):
        scan.skip("messages on a branch that was edited or regenerated", dropped)
    for node in branch:
        began = node.time or began
        yield from scan.say(conversation, node.role, node.text, began)
    if not conversation.id:
        scan.skip("conversations with no dialogue")
    yield from scan.close(conversation)
