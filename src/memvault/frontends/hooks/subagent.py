"""A subagent gets no start event and none of its parent's context, so it is given a short brief of its own."""

from __future__ import annotations

from memvault.frontends.hooks.chat_project import find_project
from memvault.frontends.hooks.chats import chat_of, save_chat
from memvault.frontends.hooks.formats import context_reply
from memvault.frontends.hooks.start import brief_chat, gather_for
from memvault.frontends.launcher import command_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.frontends.hooks.call import HookCall

BUDGET = 500


def handle(call: HookCall) -> dict[str, object] | None:
    texts: list[str | None] = []
    call.attempt(lambda: texts.append(call.run(lambda ws: _short_brief(call, ws))))
    return context_reply(call.host, call.hook, texts[0]) if texts and texts[0] else None


def _short_brief(call: HookCall, ws: Workspace) -> str:
    chat = chat_of(call)
    find_project(call, ws, chat)
    brief = brief_chat(call, ws, chat, gather_for(ws, chat, "", BUDGET))
    if call.subagent:  # Copilot does not say which subagent it is, and then this is the parent's chat.
        save_chat(call, chat)
    search = command_line(ws.root, ws.agent, 'search "WORDS"')
    return f"{brief}\n\nOpen no memvault session: report what is worth keeping. To look something up: {search}"
