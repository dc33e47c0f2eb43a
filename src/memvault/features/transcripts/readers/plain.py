"""Plain text and Markdown. A speaker's label starts a turn; text with none is kept, in pieces."""

from __future__ import annotations

from memvault.core.markdown.fences import fence_after
from memvault.core.markdown.note import Note
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import count_tokens
from memvault.errors import MemvaultError
from memvault.features.transcripts.readers.scan import ASSISTANT, TEXT, USER, Conversation, moment_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from memvault.features.transcripts.readers.scan import Events, Scan

_USERS = "user|human|you|me|prompt|用户|用戶|我"
_ASSISTANTS = "assistant|claude|chatgpt|gpt|codex|gemini|copilot|ai|bot|response|助手"
_NAME = rf"(?:(?P<user>{_USERS})|{_ASSISTANTS})(?: said)?(?: ?\([^()\n]{{1,40}}\))?"
# `User:`, `**User:**`, `[10:02] User:`, `## 🧑 User`, `**User**` and `You said:`.
_LABEL = pattern(
    rf"(?im)^ {{0,3}}(?P<marked>#{{1,6}} +(?:[^\w\s]{{1,4}} )?[*_]{{0,2}}|[*_]{{2}})?(?:\[[^\[\]\n]{{1,30}}\] )?{_NAME}"
    r"(?:[*_]{0,2} ?[:：](?(marked)[*_]{0,2})|(?(marked)[*_]{0,2}[ \t]*$|(?!)))"
)
_NOT_UTF8 = pattern("[\udc80-\udcff]")
_PIECE_CHARS = 4000
_MAX_TURN_CHARS = 1024 * 1024


def has_speakers(head: str) -> bool:
    return len({bool(label["user"]) for label in _LABEL.finditer(head)}) == 2


def read_plain(scan: Scan, lines: Iterable[str], head: str) -> Events:
    scan.recognized = True
    conversation = Conversation("text", scan.file)
    opening = Note(head[:4000])
    conversation.title = opening.get("title") or ("" if _LABEL.match(head.lstrip()) else opening.title()) or ""
    moment = moment_of(opening.get("date") or opening.get("created"))
    properties = {n for block in opening.blocks if block.place == "---" for n in _lines_of(block.line, block.raw)}
    role, fence, size = TEXT, "", 0
    held: list[str] = []
    for line in lines:
        _require_unicode(scan, line)
        conversation.raw_tokens += count_tokens(line)
        stripped = line.strip()
        if scan.line in properties or (role == TEXT and not size and stripped in ("", f"# {conversation.title}")):
            continue
        label = None if fence else _LABEL.match(line)
        if label or size > (_PIECE_CHARS if role == TEXT and not stripped and not fence else _MAX_TURN_CHARS):
            yield from scan.say(conversation, role, "".join(held), moment)
            held, size = [], 0
        if label:
            role, line = USER if label["user"] else ASSISTANT, line[label.end() :]
        fence = fence_after(line.strip(), fence)
        held.append(line)
        size += len(line)
    yield from scan.say(conversation, role, "".join(held), moment)
    yield from scan.close(conversation)


def _lines_of(first: int, raw: str) -> range:
    return range(first, first + raw.count("\n"))


def _require_unicode(scan: Scan, line: str) -> None:
    if not line.isascii() and _NOT_UTF8.search(line):
        raise MemvaultError(
            "unknown_encoding",
            f"{scan.file}, line {scan.line}, is not UTF-8; it may be Windows-1252 or GBK, which cannot be told apart.",
            "Save it as UTF-8.",
        )
