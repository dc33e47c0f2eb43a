"""The messages of a claude.ai export."""

from __future__ import annotations

from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import one_line
from memvault.features.transcripts.readers.branches import Node
from memvault.features.transcripts.readers.scan import (
    ROLES,
    USER,
    members,
    moment_of,
    spoken_blocks,
    string,
    table,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from memvault.features.transcripts.readers.scan import Json, Scan

_ROLES = {**ROLES, "human": USER}
_PLACEHOLDER = pattern(r"(?:```\n)?This block is not supported on your current device yet\.(?:\n```)?")
_NO_PARENT = "00000000-0000-4000-8000-000000000000"


def read_messages(scan: Scan, messages: Iterable[object]) -> Iterator[tuple[str, Node]]:
    """A message follows the one before it, unless it names another as its parent."""
    seen: set[str] = set()
    previous, linked = "", False
    for number, value in enumerate(messages):
        message = table(value)
        name, parent = string(message.get("uuid")), string(message.get("parent_message_uuid"))
        name = name if name and name not in seen else f"#{number}"
        linked = linked or parent in seen
        # Some exports give every message the null parent. Where others are linked, it marks an edited opening.
        parent = parent if parent in seen or (linked and parent == _NO_PARENT) else previous
        yield name, Node(parent, *_spoken(scan, message), moment_of(message.get("created_at")))
        seen.add(name)
        previous = name


def _spoken(scan: Scan, message: Json) -> tuple[str, str]:
    sender = message.get("sender") or message.get("role")
    if (role := _ROLES.get(string(sender).lower())) is None:
        scan.skip_type("messages", sender)
        return "", ""
    parts = spoken_blocks(scan, message.get("content")) or [_flat_text(message)]
    # What a user pastes becomes an attachment, and may be all that they said.
    for attachment in map(table, members(message.get("attachments"))):
        if role == USER and (pasted := string(attachment.get("extracted_content"))):
            parts.append(f"[Attached: {one_line(string(attachment.get('file_name'))) or 'pasted text'}]\n{pasted}")
        else:
            scan.skip("attachments")
    return role, "\n\n".join(filter(None, parts))


def _flat_text(message: Json) -> str:
    """`text` joins all the blocks, with a placeholder for each that is no text."""
    text = _PLACEHOLDER.sub("", string(message.get("text")))
    for block in members(message.get("content"))[:100]:
        text = text.replace(string(table(block).get("thinking")), "", 1)
    return text.strip()
