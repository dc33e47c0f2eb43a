"""Claude Code's session files."""

from __future__ import annotations

from memvault.features.transcripts.readers.injected import typed_text
from memvault.features.transcripts.readers.scan import (
    ASSISTANT,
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

_NOT_DIALOGUE = {
    "isSidechain": "subagent messages",
    "isCompactSummary": "compaction summaries",
    "isMeta": "meta messages",
}
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}  # The best first.


def is_claude_code(record: Json) -> bool:
    kind = string(record.get("type"))
    return "sessionId" in record or kind in ("user", "assistant") or (kind == "summary" and "summary" in record)


class _Session:
    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self.titles: dict[str, str] = {}
        # A reply is held until the next turn, since later records may add to it or repeat it.
        self.reply_id = ""
        self.reply: list[str] = []
        self.reply_time: float | None = None


class ClaudeCodeReader:
    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._current = _Session(Conversation("claude-code", scan.file))
        self._sessions = {"": self._current}
        self._seen: set[int] = set()

    def read(self, record: Json, tokens: int) -> Events:
        scan, kind, session = self._scan, string(record.get("type")), self._session(record)
        session.conversation.raw_tokens += tokens
        attachment = table(record.get("attachment"))
        queued = kind == "attachment" and attachment.get("type") == "queued_command"
        if kind in _TITLES:
            session.titles[kind] = string(record.get(_TITLES[kind]))
        elif kind not in ("user", "assistant") and not queued:
            scan.skip_type("records", kind)
        elif flag := next((flag for flag in _NOT_DIALOGUE if record.get(flag) or attachment.get(flag)), None):
            scan.skip(_NOT_DIALOGUE[flag])
        elif attachment.get("commandMode") == "task-notification":
            scan.skip("texts injected by the host")
        elif queued:
            yield from self._prompt(session, record, attachment.get("prompt"))
        else:
            yield from self._message(session, record, kind)

    def finish(self) -> Events:
        for session in self._sessions.values():
            yield from self._flush(session)
            session.conversation.title = next(filter(None, map(session.titles.get, _TITLES)), "")
            yield from self._scan.close(session.conversation)

    def _session(self, record: Json) -> _Session:
        """One file can hold several sessions. A record that names none belongs to the one before."""
        if name := string(record.get("sessionId")):
            if name not in self._sessions:
                fresh = _Session(Conversation("claude-code", self._scan.file))
                self._sessions[name] = self._sessions.pop("", fresh)
                self._sessions[name].conversation.given_id = name
            self._current = self._sessions[name]
        return self._current

    def _message(self, session: _Session, record: Json, kind: str) -> Events:
        message = table(record.get("message")) or record
        content = message.get("content")
        if not isinstance(content, str | list):
            self._scan.skip("messages with no content", damage=True)
        elif message.get("model") == "<synthetic>":
            self._scan.skip("synthetic messages")
        elif kind == "user":
            yield from self._prompt(session, record, content)
        elif blocks := spoken_blocks(self._scan, content):
            reply_id = string(message.get("id"))
            continues = bool(reply_id) and reply_id == session.reply_id
            if self._is_repeat(session, record) and not continues:
                self._scan.skip("repeated records")
                return
            if not continues:
                yield from self._flush(session)
                session.reply_id, session.reply_time = reply_id, moment_of(record.get("timestamp"))
            _extend(session.reply, blocks)

    def _prompt(self, session: _Session, record: Json, content: object) -> Events:
        if text := typed_text(self._scan, spoken_blocks(self._scan, content)):
            if self._is_repeat(session, record):
                self._scan.skip("repeated records")
                return
            yield from self._flush(session)
            yield from self._scan.say(session.conversation, USER, text, moment_of(record.get("timestamp")))

    def _is_repeat(self, session: _Session, record: Json) -> bool:
        known = len(self._seen)
        if uuid := string(record.get("uuid")):
            self._seen.add(hash((id(session), uuid)))  # A hash takes a third of the memory of the text.
        return bool(uuid) and len(self._seen) == known

    def _flush(self, session: _Session) -> Events:
        text, session.reply, session.reply_id = "\n\n".join(session.reply), [], ""
        yield from self._scan.say(session.conversation, ASSISTANT, text, session.reply_time)


def _extend(reply: list[str], blocks: list[str]) -> None:
    """A later record of one reply either adds blocks, or repeats the earlier ones and goes further."""
    if len(blocks) >= len(reply) and all(map(str.startswith, blocks, reply)):
        reply[:] = blocks
    elif blocks[0].startswith(reply[-1]):
        reply[-1:] = blocks
    elif reply[: len(blocks)] != blocks:
        reply += blocks
