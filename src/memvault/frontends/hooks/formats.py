"""Each host's names for the hook events, and the replies that it understands."""

from __future__ import annotations

HOOKS = ("session-start", "prompt", "pre-tool", "pre-compact", "session-end")
AGENTS = {"claude-code": "claude", "codex": "codex", "cursor": "cursor", "gemini": "gemini"}
# Claude Code and Cursor put more than 10,000 characters in a file, and show only a preview.
MAX_CONTEXT = 9000

_CLAUDE_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PreCompact", "SessionEnd")
_EVENTS = {
    "claude-code": _CLAUDE_EVENTS,
    "codex": _CLAUDE_EVENTS,
    "cursor": ("sessionStart", "beforeSubmitPrompt", "preToolUse", "preCompact", "sessionEnd"),
    "gemini": ("SessionStart", "BeforeAgent", "BeforeTool", "PreCompress", "SessionEnd"),
}


def event_name(host: str, hook: str) -> str:
    return _EVENTS[host][HOOKS.index(hook)]


def can_ask(host: str) -> bool:
    """Codex and Cursor let a tool call through when a hook answers `ask`."""
    return host in ("claude-code", "gemini")


def context_reply(host: str, hook: str, text: str) -> dict[str, object]:
    text = text[:MAX_CONTEXT]
    if host == "cursor":
        return {"continue": True, "additional_context": text} if hook == "prompt" else {"additional_context": text}
    return {"hookSpecificOutput": {"hookEventName": event_name(host, hook), "additionalContext": text}}


def decision_reply(host: str, decision: str, reason: str) -> dict[str, object]:
    """`decision` is ask or deny. A hook never says allow, which would skip the user's own permission rules."""
    reason = reason[:MAX_CONTEXT]
    if host == "cursor":
        return {"permission": decision, "user_message": reason, "agent_message": reason}
    if host == "gemini":
        return {"decision": decision, "reason": reason, "systemMessage": reason}
    verdict = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}
