"""On each prompt: count the turn. Only every third one opens the vault."""

from __future__ import annotations

from memvault.frontends.hooks.chats import chat_of, save_chat
from memvault.frontends.hooks.formats import context_reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.frontends.hooks.call import HookCall

TURNS = 3


def handle(call: HookCall) -> dict[str, object] | None:
    chat = chat_of(call)
    chat.turns += 1
    save_chat(call, chat)
    if chat.needs_brief:
        from memvault.frontends.hooks.start import introduction

        text = call.run(lambda ws: introduction(call, ws, chat))
    elif chat.turns % TURNS == 0:
        from memvault.frontends.hooks.reminder import reminder

        text = call.run(lambda ws: reminder(call, ws, chat))
    else:
        return None
    call.attempt(lambda: save_chat(call, chat))
    return context_reply(call.host, call.hook, text) if text else None
