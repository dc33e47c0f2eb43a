"""At the start of a chat, and after compaction: the brief, the commands to write with, and what is waiting.

No session is opened here, so a chat that records nothing leaves nothing behind.
"""

from __future__ import annotations

from memvault.core.text.tokens import count_tokens, plural
from memvault.features.brief.brief import BUDGET, gather
from memvault.features.brief.told import marks
from memvault.features.review.review import worth_a_look
from memvault.features.sessions.lookup import find_session
from memvault.features.sync.sync import reconcile_unless_busy
from memvault.frontends.hooks import dialogues
from memvault.frontends.hooks.chat_project import find_project, from_chat_folder
from memvault.frontends.hooks.chats import Chat, chat_of, current_session, forget_old, heard, mark_beginning, save_chat
from memvault.frontends.hooks.cited_files import list_cited
from memvault.frontends.hooks.formats import HOSTS, MAX_CONTEXT, context_reply, context_size
from memvault.frontends.hooks.instructions import instructions
from memvault.frontends.launcher import command_line, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.features.brief.brief import Gathered
    from memvault.frontends.hooks.call import HookCall

_RECONCILED = 50  # Notes. The rest of a large vault waits for the chat's end, when the user does not.


def handle(call: HookCall) -> dict[str, object] | None:
    if not call.dry_run:
        call.attempt(lambda: forget_old(dialogues.folder()), 0.1)
        call.attempt(forget_old, 0.1)
    text = call.run(lambda ws: _begin(call, ws))
    return context_reply(call.host, call.hook, text) if text else None


def _begin(call: HookCall, ws: Workspace) -> str:
    chat = chat_of(call)
    resumed = call.text("source") == "resume" and chat.briefed and chat.folder == call.cwd
    text = _news(call, ws, chat) if resumed and HOSTS[call.host].resumes_whole else None
    if text is None:
        text = introduction(call, ws, chat)
    # Last and briefly, since the user is waiting. The brief has already seen the hand edits, in memory.
    if call.attempt(lambda: reconcile_unless_busy(ws, latest=_RECONCILED), 0.15) and ws.committed:
        call.attempt(lambda: mark_beginning(ws, chat))
    call.attempt(lambda: save_chat(call, chat))
    return text


def introduction(call: HookCall, ws: Workspace, chat: Chat) -> str:
    """Each part stands without the others: if the brief fails, the agent still learns how to write."""
    session, filing, brief, offer, review = "", from_chat_folder(call), "", "", ""
    gathered: Gathered | None = None
    chat.forget()

    def locate() -> None:
        nonlocal session, filing
        filing = find_project(call, ws, chat)
        session = current_session(ws, chat)
        mark_beginning(ws, chat)

    def offer_dialogues() -> None:
        nonlocal offer
        offer = dialogues.offer(call, ws, chat)

    def read() -> None:
        nonlocal gathered
        gathered = gather_for(ws, chat, session, BUDGET)

    def offer_review() -> None:
        nonlocal review
        assert gathered is not None
        review = _review_line(ws, gathered)

    def recall() -> None:
        nonlocal brief
        assert gathered is not None
        gathered.budget -= count_tokens(offer)
        beside = context_size(call.host, f"{instructions(ws, chat, session, filing, review)}{offer}") + 20
        brief = brief_chat(call, ws, chat, gathered, MAX_CONTEXT - beside)

    call.attempt(locate, 0.9)
    call.attempt(offer_dialogues, 0.3)
    if call.attempt(read, 0.9):
        call.attempt(offer_review, 0.3)
    again = command_line(ws.root, ws.agent, f"brief {word(session)}" if session else "brief")
    if gathered is not None and ws.left_unread:
        partial = f"This device is still reading the vault, so the brief is not whole. Fetch it with: {again}"
        offer = "\n".join(filter(None, (partial, offer)))
    if gathered is None or not call.attempt(recall, 0.9):
        brief = f"The brief could not be made just now, so do not take the memory for empty. Fetch it with: {again}"
    chat.needs_brief = False
    return "\n\n".join(filter(None, (brief, instructions(ws, chat, session, filing, review), offer)))


def _review_line(ws: Workspace, gathered: Gathered) -> str:
    project = gathered.project or ""
    filing = f" --project {word(project)}" if project else ""
    if not (count := worth_a_look(ws, gathered.known, project)):
        return ""
    return f"Some memories may be wrong ({plural(count, 'question')}). At a pause: `review{filing}`"


def gather_for(ws: Workspace, chat: Chat, session: str, budget: int) -> Gathered:
    draft = find_session(ws, session) if session else None
    return gather(ws, draft, None if session else chat.project or None, budget, unfiled=True)


def brief_chat(call: HookCall, ws: Workspace, chat: Chat, gathered: Gathered, size: int = MAX_CONTEXT) -> str:
    """The chat's brief, noted in its record. `size` is how much of the host's limit it may take."""
    fitted = gathered.fit(ws)
    while (taken := context_size(call.host, fitted.text)) > max(size, 0):  # A token of Cyrillic is eight bytes.
        gathered.budget = max(0, min(gathered.budget - 1, count_tokens(fitted.text) * size // taken))
        fitted = gathered.fit(ws)
    list_cited(ws, chat, gathered.known)
    chat.told, chat.briefed = marks(fitted.shown), ws.time
    return fitted.text


def _news(call: HookCall, ws: Workspace, chat: Chat) -> str | None:
    """A resumed chat still has its brief and instructions, so it gets what has changed. None if that fails."""
    texts = []

    def recall() -> None:
        gathered = gather_for(ws, chat, current_session(ws, chat), BUDGET)
        fitted = gathered.fit_news(ws, heard(ws, gathered.known, chat), chat.briefed)
        if context_size(call.host, fitted.text) <= MAX_CONTEXT:
            mark_beginning(ws, chat)
            chat.told |= marks(fitted.shown)
            texts.append(fitted.text)

    call.attempt(recall, 0.5)
    return texts[0] if texts else None
