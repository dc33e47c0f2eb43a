"""The messages of a ChatGPT export."""

from __future__ import annotations

from memvault.core.text.patterns import pattern
from memvault.features.transcripts.readers.branches import Node
from memvault.features.transcripts.readers.scan import ROLES, members, moment_of, string, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from memvault.features.transcripts.readers.scan import Json, Scan

# An entity is marked up like a citation, but its name is part of the sentence.
_ENTITY = pattern('\ue200entity\ue202\\["[^"\ue200]*+", ?"([^"\ue200]*+)"[^\ue200\ue201]*+\ue201')
_CITATION = pattern("\ue200[^\ue200\ue201]*+\ue201|[\ue200-\ue206]|【\\d[\\d:]*+†[^【】]*+】")


def read_mapping(scan: Scan, mapping: Iterable[tuple[str, object]]) -> Iterator[tuple[str, Node]]:
    """Exports give `parent`, `children` or both."""
    parents: dict[str, str] = {}
    orphans: dict[str, Node] = {}
    for name, value in mapping:
        entry = table(value)
        message = table(entry.get("message"))
        node = Node(string(entry.get("parent")), *_spoken(scan, message), moment_of(message.get("create_time")))
        parents.update((string(child), name) for child in members(entry.get("children")))
        if not node.parent:
            orphans[name] = node
        yield name, node
    for name, node in orphans.items():
        node.parent = parents.get(name, "")


def _spoken(scan: Scan, message: Json) -> tuple[str, str]:
    author, content = table(message.get("author")).get("role"), table(message.get("content"))
    role = ROLES.get(string(author))
    if not message:
        return "", ""
    if role is None:
        scan.skip_type("messages", author)
    elif (message.get("recipient") or "all") != "all":
        scan.skip("tool calls")
    elif table(message.get("metadata")).get("is_visually_hidden_from_conversation"):
        scan.skip("hidden messages")
    elif content.get("content_type", "text") not in ("text", "multimodal_text"):
        scan.skip_type("messages", content.get("content_type"))
    else:
        text = "\n\n".join(filter(None, (_part(scan, part) for part in members(content.get("parts")))))
        return role, text if text.isascii() else _CITATION.sub("", _ENTITY.sub(r"\1", text))
    return "", ""


def _part(scan: Scan, part: object) -> str:
    if isinstance(part, str):
        return part
    kind = table(part).get("content_type")
    if kind in ("audio_transcription", "text"):
        return string(table(part).get("text"))
    scan.skip_type("blocks", kind)
    return ""
