"""On each prompt: the claims that bear on it, and news of those already told. Every third one brings a reminder."""

from __future__ import annotations

from memvault.frontends.hooks.chats import chat_of, heard, recalled_project, save_chat
from memvault.frontends.hooks.formats import context_reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.features.brief.lines import Line
    from memvault.frontends.hooks.call import HookCall
    from memvault.frontends.hooks.chats import Chat

TURNS = 3


def handle(call: HookCall) -> dict[str, object] | None:
    chat = chat_of(call)
    chat.turns += 1
    due = chat.turns % TURNS == 0 and not call.subagent
    text = None
    try:
        if call.text("prompt").strip() or chat.needs_brief or due:
            text = call.run(lambda ws: _answer(call, ws, chat, due))
    finally:
        call.attempt(lambda: save_chat(call, chat), None)
    return context_reply(call.host, call.hook, text) if text else None


def _typed(call: HookCall) -> str:
    """The user's own words. Without a terminal, Gemini puts the start's brief in front of them."""
    prompt = call.text("prompt")
    if prompt.startswith("<memvault-brief>"):  # So does Copilot with a subagent's, and its line of instructions.
        return prompt.partition("</memvault-brief>")[2].split("\n\n", 2)[-1]
    return prompt.rpartition("</hook_context>")[2] if prompt.startswith("<hook_context>") else prompt


def _answer(call: HookCall, ws: Workspace, chat: Chat, due: bool) -> str:
    from memvault.core.text.tokens import count_tokens
    from memvault.features.brief.recall import PROMPT_BUDGET
    from memvault.frontends.hooks.formats import MAX_CONTEXT, context_size

    texts: list[str] = []
    changes: list[Line] = []
    budget = PROMPT_BUDGET
    if chat.needs_brief:
        from memvault.frontends.hooks.start import introduction

        texts.append(introduction(call, ws, chat))
    elif due:
        from memvault.frontends.hooks.reminder import reminder

        nudge, changes = reminder(call, ws, chat)
        texts.append(nudge)
        budget -= count_tokens(nudge) + 1
    # A character is at most four of the host's units, and a token at most four characters.
    budget = min(budget, (MAX_CONTEXT - context_size(call.host, "".join(texts)) - 1) // 16)
    call.attempt(lambda: texts.append(_recall(call, ws, chat, changes, budget)), 0.9)
    return "\n".join(filter(None, texts))


def _recall(call: HookCall, ws: Workspace, chat: Chat, changes: list[Line], budget: int) -> str:
    from memvault.features.brief.lines import PINNED, Line
    from memvault.features.brief.recall import at_prompt, prompt_lines
    from memvault.features.brief.renderer import fit_recall
    from memvault.features.brief.told import marks, news_lines, untold
    from memvault.frontends.hooks.chat_project import follow_folder

    follow_folder(call, ws, chat)
    project = recalled_project(ws, chat)
    known, found = at_prompt(ws, project, _typed(call), chat.told, lambda ids: _nearness(call, ws, project, ids))
    told = heard(ws, known, chat)
    news = news_lines(ws, known, told)
    bearing = prompt_lines(known, found, told)
    changes = [line for line in changes if line.id not in told]  # `news` has those.
    lines = [*news, *untold([*bearing, *changes], told | marks(news))]
    legend = not (chat.briefed or chat.told)
    fitted = fit_recall(ws, lines, budget, legend=legend)
    if untold(changes, told | marks(fitted.shown)):  # They are not offered again, so say where they are.
        more = Line("changes", "", f"and more: {ws.program} changes", tier=PINNED)
        fitted = fit_recall(ws, [*lines, more], budget, legend=legend)
    chat.told |= marks(fitted.shown)
    return fitted.text


def _nearness(call: HookCall, ws: Workspace, project: str, ids: list[str]) -> list[float]:
    """By meaning, where the vault is set to. If that fails, the words alone decide, and `doctor` says why."""
    try:
        if not ws.settings.flag("semantic_recall"):
            return []
        from memvault.features.brief.relevance import prompt_ends
        from memvault.features.knowledge.knowledge import project_knowledge
        from memvault.features.search.meaning import nearness

        claims = list(filter(None, map(project_knowledge(ws, project).get, ids)))
        prompt, seconds = prompt_ends(_typed(call)), 0.7 * call.seconds_left()
        return nearness(ws, prompt, claims, seconds) if len(claims) == len(ids) else []
    except Exception as error:
        from memvault.frontends.hooks.failures import log_failure

        log_failure(call.hook, error)
        return []
