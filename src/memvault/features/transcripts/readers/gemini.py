"""Gemini CLI's chats. Later records rewrite earlier ones, so a chat's turns are known only at its end."""

from __future__ import annotations

from memvault.features.transcripts.readers.injected import typed_text
from memvault.features.transcripts.readers.scan import (
    ASSISTANT,
    USER,
    Conversation,
    Turn,
    members,
    moment_of,
    spoken_blocks,
    string,
    table,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from memvault.features.transcripts.readers.scan import Events, Json, Scan

_ROLES = {"user": USER, "gemini": ASSISTANT}
# Compression puts these two turns in the place of the older ones.
_SUMMARY = "<state_snapshot>"
_THANKS = "Got it. Thanks for the additional context!"


def is_gemini(record: Json) -> bool:
    """Its header, or one of its records where the header is lost."""
    header = "sessionId" in record and "type" not in record and ("projectHash" in record or "kind" in record)
    return header or "$set" in record or (string(record.get("type")) in _ROLES and {"id", "content"} <= record.keys())


class GeminiReader:
    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._begin()

    def _begin(self) -> None:
        self._conversation = Conversation("gemini", self._scan.file)
        self._messages: dict[str, Turn] = {}  # By id, in order. One that is no dialogue has no text.
        self._compressed: list[Turn] = []  # Said earlier, and gone from the model's history.
        self._summaries: set[str] = set()
        self._as_typed: set[str] = set()

    def read(self, record: Json, tokens: int) -> Events:
        if (name := string(record.get("sessionId"))) and name != self._conversation.given_id:
            if self._conversation.given_id:
                yield from self.finish()
            self._conversation.given_id = name
        self._conversation.raw_tokens += tokens
        if "$rewindTo" in record:
            ids, target = list(self._messages), string(record["$rewindTo"])
            self._drop(ids[ids.index(target) :] if target in self._messages else [])
        elif "$patch" in record:
            self._patch(table(record["$patch"]))
        elif "$set" in record or name:
            self._set(table(record.get("$set")) or record)
        else:
            self._put(record)

    def finish(self) -> Events:
        for turn in (*self._compressed, *self._messages.values()):
            yield from self._scan.say(self._conversation, turn.role, turn.text, turn.time)
        yield from self._scan.close(self._conversation)
        self._begin()

    def _put(self, message: Json) -> str:
        """A message is written again, under its id, each time that it grows. Returns that id."""
        name = string(message.get("id")) or f"#{len(self._messages)}"
        role = _ROLES.get(string(message.get("type")), "")
        if not role:
            self._scan.skip_type("records", message.get("type"))
        # `content` is what the model got, with each @file written out. `displayContent` is what was typed.
        if typed := message.get("displayContent"):
            self._as_typed.add(name)
        text = self._text(name, role, typed or message.get("content")) if role else ""
        self._messages[name] = Turn(role, text, moment_of(message.get("timestamp")))
        return name

    def _set(self, fields: Json) -> None:
        self._conversation.title = string(fields.get("summary")) or self._conversation.title
        self._conversation.by_subagent |= fields.get("kind") == "subagent"
        if isinstance(fields.get("messages"), list):
            order = dict.fromkeys(self._put(table(message)) for message in fields["messages"])
            self._drop([name for name in self._messages if name not in order])
            self._reorder(order)

    def _patch(self, patch: Json) -> None:
        for update in map(table, (patch, *members(patch.get("updates")))):
            turn = self._messages.get(name := string(update.get("id")))
            if turn and turn.role and "content" in update and name not in self._as_typed:
                turn.text = self._text(name, turn.role, update["content"])
        self._drop(list(dict.fromkeys(map(string, members(patch.get("removeIds"))))))
        self._reorder(map(string, members(patch.get("orderIds"))))

    def _reorder(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self._messages:
                self._messages[name] = self._messages.pop(name)

    def _drop(self, names: list[str]) -> None:
        """Turns that were taken back are left out. Those that only made way for a summary were still said."""
        dropped = [turn for name in names if (turn := self._messages.pop(name, None)) and turn.text]
        if not dropped:
            return
        if self._summaries.isdisjoint(self._messages):
            self._scan.skip("messages that were rewound", len(dropped))
            return
        self._summaries.clear()
        for kept in reversed(self._messages.values()):  # The latest turns come again, under new ids.
            if dropped and (kept.role, kept.text) == (dropped[-1].role, dropped[-1].text):
                kept.time = dropped.pop().time
        self._compressed += dropped

    def _text(self, name: str, role: str, content: object) -> str:
        parts = [
            part for part in (content if isinstance(content, list) else [content]) if not table(part).get("thought")
        ]
        blocks = spoken_blocks(self._scan, parts)
        text = typed_text(self._scan, blocks) if role == USER else "".join(blocks)
        if role == USER and _SUMMARY in text and text.endswith("</state_snapshot>"):
            self._summaries.add(name)
            self._scan.skip("compaction summaries")
            return ""
        return "" if text == _THANKS else text
