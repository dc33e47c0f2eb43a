"""Where each host keeps its settings, and what memvault puts there. Reads no file."""

from __future__ import annotations

import os
from typing import Any

from memvault.frontends.hooks.formats import AGENTS, HOOKS, event_name
from memvault.frontends.hooks.tools import EDIT_TOOLS, SHELL_TOOLS
from memvault.frontends.launcher import shell_line, skill_launcher
from memvault.records import Record

TITLES = {"claude-code": "Claude Code", "codex": "Codex", "cursor": "Cursor", "gemini": "Gemini CLI"}
_TIMEOUTS = {"session-start": 30, "prompt": 10, "pre-tool": 10, "pre-compact": 30, "session-end": 10}
_CODEX_END = 3  # Codex allows no more.


class Places(Record):
    skill: str
    hooks: str
    mcp: str
    permissions: str
    instructions: str  # Empty for Cursor's user scope, whose rules are in no file.
    policy: str = ""  # Only for Gemini's user scope: it ignores a project's policies.


class Entry(Record):
    """A member of the list at `keys` in a JSON file."""

    keys: list[str]
    value: Any


def places(host: str, project: str | None) -> Places:
    home = os.path.expanduser("~")
    base, join = project or home, os.path.join
    if host == "claude-code":
        moved = None if project else os.environ.get("CLAUDE_CONFIG_DIR")
        own = os.path.abspath(moved or join(base, ".claude"))
        mcp = join(project, ".mcp.json") if project else join(own if moved else home, ".claude.json")
        settings = join(own, "settings.json")
        return Places(join(own, "skills", "memvault"), settings, mcp, settings, join(project or own, "CLAUDE.md"))
    if host == "codex":
        own = os.path.abspath((None if project else os.environ.get("CODEX_HOME")) or join(base, ".codex"))
        skill, config = join(base, ".agents", "skills", "memvault"), join(own, "config.toml")
        return Places(skill, join(own, "hooks.json"), config, config, join(project or own, "AGENTS.md"))
    if host == "cursor":
        own, rules = join(base, ".cursor"), join(project, "AGENTS.md") if project else ""
        hooks, sandbox = join(own, "hooks.json"), join(own, "sandbox.json")
        return Places(join(own, "skills", "memvault"), hooks, join(own, "mcp.json"), sandbox, rules)
    own = join(project or os.path.abspath(os.environ.get("GEMINI_CLI_HOME") or home), ".gemini")
    settings = join(own, "settings.json")
    skill, policy = join(own, "skills", "memvault"), "" if project else join(own, "policies", "memvault.toml")
    return Places(skill, settings, settings, settings, join(project or own, "GEMINI.md"), policy)


def script_in(skill: str) -> str:
    return os.path.join(skill, "scripts", "memvault")


def is_ours(text: object) -> bool:
    """Whether a command or argument runs an installed skill, here or on the machine that the file came from."""
    return isinstance(text, str) and "skills/memvault/scripts/memvault" in text.replace("\\", "/")


def hook_entries(host: str, skill: str, root: str) -> list[Entry]:
    entries = []
    for hook in HOOKS:
        seconds = _CODEX_END if (host, hook) == ("codex", "session-end") else _TIMEOUTS[hook]
        words = [*skill_launcher(script_in(skill)), "hook", hook, "--host", host, "--vault", root]
        words += ["--seconds", f"{seconds * 0.8:g}"] if hook == "session-end" else []
        handler = {"command": shell_line(words), "timeout": seconds * (1000 if host == "gemini" else 1)}
        # The memvault tools are matched so that the hook learns which session a chat writes to.
        tools = "|".join((*EDIT_TOOLS[host], *SHELL_TOOLS[host], "mcp_+memvault_.*"))
        matcher = {"matcher": tools} if hook == "pre-tool" else {}
        value = {**handler, **matcher} if host == "cursor" else {**matcher, "hooks": [{"type": "command", **handler}]}
        entries.append(Entry(["hooks", event_name(host, hook)], value))
    return entries


def mcp_entry(host: str, skill: str, root: str, python: str) -> dict[str, Any]:
    """It names the same author as the hooks do, so that an agent may remove by command what it added by tool."""
    return {"command": python, "args": [script_in(skill), "mcp", "--vault", root, "--agent", AGENTS[host]]}


def permission_entries(host: str, at: Places, folders: list[str]) -> list[Entry]:
    """What lets an agent run memvault without a question each time, and write `folders` from its sandbox."""
    launcher = shell_line(skill_launcher(script_in(at.skill)))
    if host == "claude-code":
        rules = [Entry(["permissions", "allow"], rule) for rule in (f"Bash({launcher}:*)", "mcp__memvault")]
        return rules + [Entry(["sandbox", "filesystem", "allowWrite"], folder) for folder in folders]
    if host == "gemini":
        # Gemini warns at each start that tools.allowed is deprecated, so it is used only where no policy can be.
        rules = [] if at.policy else [Entry(["tools", "allowed"], f"run_shell_command({launcher})")]
        return [*rules, Entry(["context", "includeDirectories"], folders[0])]
    keys = ["sandbox_workspace_write", "writable_roots"] if host == "codex" else ["additionalReadwritePaths"]
    return [Entry(keys, folder) for folder in folders]


def policy_rules(skill: str) -> list[tuple[str, dict[str, Any]]]:
    """Gemini's permission rules, as TOML headers with their keys."""
    shell = {"toolName": "run_shell_command", "commandPrefix": shell_line(skill_launcher(script_in(skill)))}
    tools = {"toolName": "*", "mcpName": "memvault"}
    return [("[[rule]]", {**match, "decision": "allow", "priority": 100}) for match in (shell, tools)]


def snippet(host: str, skill: str, root: str) -> str:
    launcher = shell_line(skill_launcher(script_in(skill)))
    flags = shell_line(["--vault", root, "--agent", AGENTS[host]])
    return (
        f"## Shared memory ({TITLES[host]})\n\n"
        "Keep what should outlive this chat in the memvault vault, not in private notes, and follow the `memvault` "
        "skill: open a session, update it about every third turn, tag each fact, and close with a handoff. Search the "
        "vault before you say that you do not remember. If no brief came at the start, get one:\n\n"
        f"    {launcher} brief {flags}"
    )
