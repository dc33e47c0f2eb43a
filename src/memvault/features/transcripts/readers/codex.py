"""Codex's rollout files. Bare `{role, content}` messages, as its first versions wrote, are read too."""

from __future__ import annotations

from memvault.core.text.patterns import pattern
from memvault.features.transcripts.readers.injected import typed_text
from memvault.features.transcripts.readers.scan import (
    ASSISTANT,
    ROLES,
    USER,
    Conversation,
    moment_of,
    spoken_blocks,
    string,
    table,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.features.transcripts.readers.scan import Events, Json, Scan

_EVENT_ROLES = {"user_message": USER, "UserMessage": USER, "agent_message": ASSISTANT, "AgentMessage": ASSISTANT}
_REPEATED = "events that repeat a message"
# A message and its event lie side by side, so this many events with no message mean that there are none.
_EVENTS_HELD = 20
_UUID7 = pattern(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-")


def is_codex(record: Json) -> bool:
    return ("payload" in record and "type" in record) or ("role" in record and "content" in record)


class CodexReader:
    """Each message is written twice, as an item and as an event. Events are read only where there are no items."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._conversation = Conversation("codex", scan.file)
        self._stream = ""
        self._held: list[tuple[str, str, float | None]] = []
        self._forked_at: int | None = None
        self._replaying = False

    def read(self, record: Json, tokens: int) -> Events:
        self._conversation.raw_tokens += tokens
        kind, payload = string(record.get("type")), table(record.get("payload")) or record
        inner = string(payload.get("type"))
        if self._forked_at and payload.get("turn_id"):
            # A replay gets new timestamps, but keeps its turn ids. A turn whose id holds no time is kept.
            self._replaying = (_time_in(payload["turn_id"]) or self._forked_at) < self._forked_at
        if kind == "session_meta":
            self._meta(payload)
        elif inner == "thread_name_updated":
            self._conversation.title = string(payload.get("thread_name"))
        elif kind == "event_msg":
            yield from self._event(payload, moment_of(record.get("timestamp")))
        elif "role" in payload and inner in ("message", "") and (kind == "response_item" or payload is record):
            yield from self._item(payload, moment_of(record.get("timestamp")))
        else:
            self._scan.skip_type("records", inner if kind == "response_item" else kind)

    def finish(self) -> Events:
        yield from self._release()
        yield from self._scan.close(self._conversation)

    def _meta(self, payload: Json) -> None:
        """The first names the session. In a fork, its parent's follows, and then the parent's turns again."""
        if not self._conversation.given_id:
            self._conversation.given_id = string(payload.get("id"))
            source = table(payload.get("source"))
            self._conversation.by_subagent = payload.get("thread_source") == "subagent" or "subagent" in source
            self._forked_at = _time_in(payload.get("id")) if payload.get("forked_from_id") else None

    def _item(self, message: Json, moment: float | None) -> Events:
        role = ROLES.get(string(message.get("role")))
        if role is None:
            self._scan.skip_type("messages", message.get("role"))
        elif self._stream == "events":
            self._scan.skip(_REPEATED)
        elif text := self._text(role, message.get("content")):
            if self._held:
                self._scan.skip(_REPEATED, len(self._held))
            self._stream, self._held = "items", []
            yield from self._scan.say(self._conversation, role, text, moment)

    def _event(self, payload: Json, moment: float | None) -> Events:
        item = table(payload.get("item")) or payload
        role = _EVENT_ROLES.get(string(item.get("type")))
        if role is None:
            self._scan.skip_type("events", payload.get("type"))
        elif self._stream == "items":
            self._scan.skip(_REPEATED)
        elif text := self._text(role, item.get("message") or item.get("content")):
            self._held.append((role, text, moment))
            if self._stream or len(self._held) > _EVENTS_HELD:
                self._stream = "events"
                yield from self._release()

    def _release(self) -> Events:
        held, self._held = self._held, []
        for turn in held:
            yield from self._scan.say(self._conversation, *turn)

    def _text(self, role: str, content: object) -> str:
        if self._replaying:
            self._scan.skip("messages that a fork replays from its parent")
            return ""
        blocks = spoken_blocks(self._scan, content)
        return typed_text(self._scan, blocks) if role == USER else "\n\n".join(blocks)


def _time_in(uuid: object) -> int | None:
    """The millisecond with which a version 7 UUID begins."""
    found = _UUID7.match(string(uuid))
    return int(found[1] + found[2], 16) if found else None
