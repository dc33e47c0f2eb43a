"""Before compaction and at the end: keep the dialogue, record hand edits, and push if the vault is set to."""

from __future__ import annotations

from memvault.frontends.hooks.chats import chat_of, save_chat
from memvault.frontends.hooks.formats import HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.frontends.hooks.call import HookCall


def handle(call: HookCall) -> None:
    # Gemini sends this event on every turn, before it knows whether it will compress.
    if call.host == "gemini" and call.hook == "pre-compact" and call.text("trigger") == "auto":
        return
    if not (call.dry_run or call.subagent):
        call.run(lambda ws: _end(call, ws))


def _end(call: HookCall, ws: Workspace) -> None:
    from memvault.features.sync.sync import reconcile_unless_busy

    call.attempt(lambda: _keep_dialogue(call, ws), 0.8)
    if call.attempt(lambda: reconcile_unless_busy(ws), 0.7) and ws.settings.flag("auto_push"):
        # No alarm: git killed halfway through a commit would leave its lock behind. The push has its own limit.
        call.attempt(lambda: _push(call, ws), None)


def _keep_dialogue(call: HookCall, ws: Workspace) -> None:
    from memvault.frontends.hooks import dialogues

    chat = chat_of(call)
    if call.hook == "pre-compact" and (chat.told or chat.began or not HOSTS[call.host].starts_again):
        chat.forget()
        chat.needs_brief = not HOSTS[call.host].starts_again  # Then the next prompt brings it.
        save_chat(call, chat)
    if dialogues.keep(call, ws, chat):
        chat.offers = 0
        if not chat.began:
            from memvault.frontends.hooks.chat_project import find_project

            find_project(call, ws, chat)
        save_chat(call, chat)


def _push(call: HookCall, ws: Workspace) -> None:
    from memvault.features.sync.git_sync import sync_git

    sync_git(ws, timeout=max(0.1, call.seconds_left() - 0.2))  # It times only the network; the commit needs the rest.
