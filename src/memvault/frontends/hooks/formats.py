"""What each host's hooks are called, what they can carry, and the replies that the host understands."""

from __future__ import annotations

from memvault.records import Record

HOOKS = ("session-start", "prompt", "pre-tool", "pre-compact", "session-end", "post-tool", "subagent-start")
# Claude Code and Cursor put more than 10,000 characters in a file, and Codex cuts the middle out of 10,000 bytes.
MAX_CONTEXT = 9000


class Host(Record):
    title: str
    agent: str  # Who signs its writes.
    events: dict[str, str]  # Each hook that it runs -> its own name for the event.
    context_key: str = ""  # Where added context goes in a reply. Empty for Claude Code's `hookSpecificOutput`.
    counts_bytes: bool = False  # Whether its limit on added context is in bytes, and not in characters.
    can_ask: bool = False  # The others let a tool call through when a hook answers `ask`.
    tools: str = "claude-code"  # The host whose names for tools it sends.
    read_tools: tuple[str, ...] = ("Read",)  # Codex has none: it reads through the shell.
    file_hook: str = "pre-tool"  # The hook whose added context reaches the model at a tool call.
    starts_again: bool = True  # Whether a start event follows compaction.
    resumes_whole: bool = True  # Whether a resumed chat still has what the hooks added. Gemini CLI drops it.


def _events(*names: str) -> dict[str, str]:
    """Given in the order of HOOKS, with "" for one that the host lacks or does not need."""
    return {hook: name for hook, name in zip(HOOKS, names, strict=False) if name}


_CLAUDE = _events("SessionStart", "UserPromptSubmit", "PreToolUse", "PreCompact", "SessionEnd", "", "SubagentStart")
HOSTS = {
    "claude-code": Host("Claude Code", "claude", _CLAUDE, can_ask=True),
    "codex": Host("Codex", "codex", _CLAUDE, counts_bytes=True, tools="codex", read_tools=()),
    "cursor": Host(
        "Cursor",
        "cursor",
        _events("sessionStart", "beforeSubmitPrompt", "preToolUse", "preCompact", "sessionEnd"),
        context_key="additional_context",
        tools="cursor",
    ),
    "gemini": Host(
        "Gemini CLI",
        "gemini",
        _events("SessionStart", "BeforeAgent", "BeforeTool", "PreCompress", "SessionEnd", "AfterTool"),
        can_ask=True,
        tools="gemini",
        read_tools=("read_file",),
        file_hook="post-tool",
        starts_again=False,
        resumes_whole=False,
    ),
    # OpenCode has no hook commands. A plugin of ours runs them, and speaks as Claude Code does.
    "opencode": Host("OpenCode", "opencode", _CLAUDE),
    # Given Claude Code's names for events, Copilot sends Claude Code's fields and names for tools.
    "copilot": Host(
        "Copilot CLI",
        "copilot",
        {**_CLAUDE, "post-tool": "PostToolUse"},
        context_key="additionalContext",
        can_ask=True,
        file_hook="post-tool",
        starts_again=False,
    ),
}


def can_ask(host: str) -> bool:
    return HOSTS[host].can_ask


def context_size(host: str, text: str) -> int:
    """How much of MAX_CONTEXT the text takes. Hosts written in JavaScript count an emoji as two characters."""
    if HOSTS[host].counts_bytes:
        return len(text.encode(errors="replace"))
    return len(text.encode("utf-16-le", errors="replace")) // 2


def _fitted(host: str, text: str) -> str:
    """The last resort, for a caller that did not keep to the limit: the end is cut, and never the middle."""
    while (size := context_size(host, text)) > MAX_CONTEXT:
        text = text[: len(text) * MAX_CONTEXT // size]
    return text


def context_reply(host: str, hook: str, text: str) -> dict[str, object]:
    text = _fitted(host, text)
    if key := HOSTS[host].context_key:
        return {"continue": True, key: text} if (host, hook) == ("cursor", "prompt") else {key: text}
    event = HOSTS[host].events.get(hook, "")
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def objection_reply(host: str, answer: str, reason: str) -> dict[str, object]:
    """`answer` is ask or deny. A hook never says allow, which would skip the user's own permission rules."""
    reason = _fitted(host, reason)
    if host == "cursor":
        return {"permission": answer, "user_message": reason, "agent_message": reason}
    if host == "gemini":
        return {"decision": answer, "reason": reason, "systemMessage": reason}
    fields: dict[str, object] = {"permissionDecision": answer, "permissionDecisionReason": reason}
    return fields if host == "copilot" else {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}
