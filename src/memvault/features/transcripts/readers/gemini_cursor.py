"""Gemini CLI's and Cursor's transcripts, restated as the Claude Code records that the importer reads."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

_ROLES = {"user": "user", "gemini": "assistant", "assistant": "assistant"}
_INJECTED = re.compile(r"(?s)<(session_context|hook_context|timestamp)>.*?</\1>|</?user_query>")


def as_claude_records(lines: Iterable[bytes], chat: str) -> Iterator[bytes]:
    """Only what the user and the model said. Lines of any other kind are left out."""
    turns: dict[str, tuple[str, str]] = {}
    for number, line in enumerate(lines):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(record, dict) and (role := _ROLES.get(str(record.get("type") or record.get("role")))):
            message = record["message"] if isinstance(record.get("message"), dict) else record
            # Gemini writes a message again, under its id, each time that it grows.
            turns[str(record.get("id", number))] = (role, _text(message.get("content")))
    for number, (role, text) in enumerate(turn for turn in turns.values() if turn[1]):
        links = {"sessionId": chat, "uuid": str(number), "parentUuid": str(number - 1) if number else None}
        message = {"role": role, "content": [{"type": "text", "text": text}]}
        yield f"{json.dumps({'type': role, **links, 'message': message})}\n".encode()


def _text(content: Any) -> str:
    parts = content if isinstance(content, list) else [{"text": content}]
    texts = (part.get("text") for part in parts if isinstance(part, dict) and not part.get("thought"))
    return _INJECTED.sub("", "\n".join(text for text in texts if isinstance(text, str))).strip()
