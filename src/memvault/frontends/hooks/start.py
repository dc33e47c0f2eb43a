"""At the start of a chat, and after compaction: the brief, the commands to write with, and waiting dialogues.

No session is opened here, so a chat that records nothing leaves nothing behind.
"""

from __future__ import annotations

import os

from memvault.core.store import files
from memvault.core.text.names import slug
from memvault.features.brief.brief import BUDGET, build_brief
from memvault.features.sessions.repositories import find_repository, project_for
from memvault.features.sync.sync import reconcile_unless_busy
from memvault.frontends.hooks import dialogues
from memvault.frontends.hooks.chats import Chat, chat_of, current_session, forget_old, mark_beginning, save_chat
from memvault.frontends.hooks.formats import MAX_CONTEXT, context_reply
from memvault.frontends.launcher import command_line, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.frontends.hooks.call import HookCall


def handle(call: HookCall) -> dict[str, object] | None:
    if not call.dry_run:
        call.attempt(lambda: forget_old(dialogues.folder()), 0.1)
        call.attempt(forget_old, 0.1)
    text = call.run(lambda ws: _begin(call, ws))
    return context_reply(call.host, call.hook, text) if text else None


def _begin(call: HookCall, ws: Workspace) -> str:
    chat = chat_of(call)
    text = introduction(call, ws, chat)
    # Last and briefly, since the user is waiting. The brief has already seen the hand edits, in memory.
    if call.attempt(lambda: reconcile_unless_busy(ws), 0.15) and ws.committed:
        call.attempt(lambda: mark_beginning(ws, chat))
    call.attempt(lambda: save_chat(call, chat))
    return text


def introduction(call: HookCall, ws: Workspace, chat: Chat) -> str:
    """Each part stands without the others: if the brief fails, the agent still learns how to write."""
    session, opening, brief, offer = "", _from_chat_folder(call), "", ""

    def locate() -> None:
        nonlocal session, opening
        opening = find_project(call, ws, chat)
        session = current_session(ws, chat)
        mark_beginning(ws, chat)

    def offer_dialogues() -> None:
        nonlocal offer
        offer = dialogues.offer(call, ws, chat)

    def recall() -> None:
        nonlocal brief
        budget = min(BUDGET, max(0, MAX_CONTEXT - len(commands) - len(offer) - 4) // 4)
        project = None if session else chat.project or None
        brief = build_brief(ws, session or None, budget=budget, project=project).text

    call.attempt(locate, 0.9)
    call.attempt(offer_dialogues, 0.3)
    commands = _commands(ws, chat, session, opening)
    if not call.attempt(recall, 0.9):
        again = command_line(ws.root, ws.agent, f"brief {word(session)}" if session else "brief")
        brief = f"The brief could not be made just now, so do not take the memory for empty. Fetch it with: {again}"
    chat.needs_brief = False
    return "\n\n".join(filter(None, (brief, commands, offer)))


def _from_chat_folder(call: HookCall) -> tuple[str, str]:
    """`open` run from the chat's folder finds the repository itself, and records which one it is."""
    return f"cd {word(call.cwd)} && ", ""


def find_project(call: HookCall, ws: Workspace, chat: Chat) -> tuple[str, str]:
    """Set the chat's project. Returns what goes before and after an `open` command to file a session under it."""
    chat.folder, chat.repository = call.cwd, ""
    if repository := find_repository(ws):
        chat.project, chat.repository = project_for(ws, repository), repository.label
        # With --project no repository is recorded, and a second one of the same name would be taken for this one.
        if not any(session.repository and repository.matches(session.repository) for session in ws.catalog.sessions()):
            return _from_chat_folder(call)
    else:
        name = os.path.basename(call.cwd)
        same = [session for session in ws.catalog.sessions() if session.project == name]
        known = same or name in files.list_names(os.path.join(ws.root, ws.layout.work))
        chat.project = name if known and not any(session.repository for session in same) else ""
    return "", f" --project {word(chat.project)}" if chat.project else ""


def open_command(ws: Workspace, chat: Chat, opening: tuple[str, str]) -> str:
    before, after = opening
    return before + command_line(ws.root, ws.agent, f'open {new_session(ws, chat)} --topic "TOPIC"{after}')


def new_session(ws: Workspace, chat: Chat) -> str:
    return f"{slug(chat.project)[:24].rstrip('-') or 'chat'}-{ws.now:%Y%m%d}-{chat.key[:4]}"


def _commands(ws: Workspace, chat: Chat, session: str, opening: tuple[str, str]) -> str:
    name = word(session) if session else new_session(ws, chat)
    if session:
        lines = [f"This chat works in memvault session {name}. Record what is new about every third turn:"]
    else:
        lines = [
            "memvault is your shared memory; keep no private one. Once there is something worth keeping, open a "
            "session (this name, a better one, or one above to carry it on), and update it about every third turn:",
            open_command(ws, chat, opening),
        ]
    shown = (
        f'add {name} facts "WHAT THE USER SAID" --tag U',
        f'add {name} decisions "WHAT WAS DECIDED" --why "THE REASON"',
        f'add {name} todos "WHAT IS LEFT TO DO"',
        'search "WORDS"',
        f'close {name} --handoff "WHAT THE NEXT AGENT NEEDS"',
    )
    lines += (command_line(ws.root, ws.agent, words) for words in shown)
    lines.append(
        "Tag your own inference `--tag I --confidence high|medium|low`, and a fact from an outside system "
        "`--tag E --source WHERE`. Search before you say that you do not remember. Close when the work ends."
    )
    return "\n".join(lines)
