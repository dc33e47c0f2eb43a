"""Cursor's agent transcripts. They hold no times and no id: the file is named after the chat."""

from __future__ import annotations

from memvault.core.text.patterns import pattern
from memvault.features.transcripts.readers.injected import typed_text
from memvault.features.transcripts.readers.scan import (
    ROLES,
    USER,
    Conversation,
    spoken_blocks,
    string,
    table,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.features.transcripts.readers.scan import Events, Json, Scan

_UUID = pattern(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def is_cursor(record: Json) -> bool:
    return "role" in record and "type" not in record and isinstance(record.get("message"), dict)


class CursorReader:
    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        named = _UUID.match(scan.file.rpartition("/")[2])
        self._conversation = Conversation("cursor", scan.file, named[0] if named else "")

    def read(self, record: Json, tokens: int) -> Events:
        self._conversation.raw_tokens += tokens
        if (role := ROLES.get(string(record.get("role")))) is None:
            self._scan.skip_type("records", record.get("type") or record.get("role"))
            return
        blocks = spoken_blocks(self._scan, table(record.get("message")).get("content"))
        yield from self._scan.say(
            self._conversation, role, self._typed(blocks) if role == USER else "\n\n".join(blocks)
        )

    def finish(self) -> Events:
        yield from self._scan.close(self._conversation)

    def _typed(self, blocks: list[str]) -> str:
        """Cursor marks what the user typed. What stands around that is its own: the time, rules, attached files."""
        around, marked, rest = "\n\n".join(blocks).partition("<user_query>")
        if not marked:
            return typed_text(self._scan, blocks)
        if around.strip():
            self._scan.skip("texts injected by the host")
        return rest.rpartition("</user_query>")[0] if "</user_query>" in rest else rest
