"""What an agent is told about keeping its memory. It needs no other page to follow them."""

from __future__ import annotations

from memvault.core.text.names import slug
from memvault.core.text.tokens import count_tokens
from memvault.frontends.launcher import command_line, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.frontends.hooks.chats import Chat

BUDGET = 250
# Each command is one plain line with no `cd`, pipe or here-document, since hosts allow commands by how they begin.
_LINES = '"+ facts [U] WHAT THE USER SAID (cues: OTHER WORDS FOR IT)" "+ decisions WHAT (because: WHY)" "+ todos WHAT"'


def instructions(ws: Workspace, chat: Chat, session: str, filing: str, last_line: str = "") -> str:
    """`filing` is what `find_project` returned. A command in backticks is run like those that are spelled out."""
    name = word(session) if session else _new_session(ws, chat)
    update = [
        "Every third turn, record what is new in one call (already agreed):",
        command_line(ws.root, ws.agent, f"apply {name} {_LINES} --yes"),
        '"x ID" ticks a todo. Tag code you read [E] (source: FILE:LINE), inferences [I] (confidence: high/medium/low), '
        'corrections (supersedes: ID), the temporary (until: DATE). Likewise `remember "PREFERENCE" --user --tag U`; '
        '`search "WORDS"` before saying you forgot; '
        'last, `close SESSION --handoff "WHAT IS NEXT"`.',
        *filter(None, [last_line]),
    ]
    if session:
        return "\n".join([f"This chat works in memvault session {name}.", *update])
    first = "memvault is your only memory. Once something is worth keeping:"
    text = "\n".join([first, open_command(ws, chat, filing), *update])
    if count_tokens(text) >= BUDGET:  # The paths are long, so they are spelled out once.
        text = "\n".join([f"{first} `{_open_words(ws, chat, filing)}`, run as below.", *update])
    return text


def nudge(ws: Workspace, chat: Chat, session: str, filing: str) -> str:
    """The third turn's reminder. The chat may have had no instructions, so it spells out a command."""
    if not session:
        opening = open_command(ws, chat, filing)
        return f"memvault: if this chat holds anything worth keeping, open a session to update: {opening}"
    lines = '"+ SECTION TEXT"' if chat.briefed else _LINES
    update = command_line(ws.root, ws.agent, f"apply {word(session)} {lines} --yes")
    return f"memvault: update session {word(session)} if anything is new: {update}"


def open_command(ws: Workspace, chat: Chat, filing: str) -> str:
    return command_line(ws.root, ws.agent, _open_words(ws, chat, filing))


def _open_words(ws: Workspace, chat: Chat, filing: str) -> str:
    return f'open {_new_session(ws, chat)} --topic "TOPIC"{filing}{" --briefed" if chat.briefed else ""}'


def _new_session(ws: Workspace, chat: Chat) -> str:
    return f"{slug(chat.project)[:24].rstrip('-') or 'chat'}-{ws.now:%Y%m%d}-{chat.key[:4]}"
