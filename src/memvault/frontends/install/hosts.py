"""Where each host keeps its settings, and the shape that it wants them in. A new host is a new row."""

from __future__ import annotations

import os
from typing import Any

from memvault.records import Record


class Places(Record):
    """In the table, {home} is the home folder, and {own} the host's. A project's places are relative to it."""

    skill: str
    hooks: str
    mcp: str
    permissions: str = ""
    instructions: str = ""
    policy: str = ""  # Gemini's, which it ignores in a project.
    override: str = ""  # A file that hides `instructions` from the host, and so takes its place where it exists.
    former: str = ""  # Where the first release put the instructions.


class Setup(Record):
    variable: str  # It moves {own}, and {top}, which is otherwise the home folder.
    own: str
    user: Places
    project: Places
    next_step: str
    hook_shape: str = "grouped"  # Or flat, per-shell or plugin.
    per_second: int = 1  # The unit of its timeouts.
    longest_end: int = 10  # The most seconds that it gives the last hook.
    servers: str = "mcpServers"
    server_keys: dict[str, Any] = {}  # What it needs in an MCP entry besides the command.
    boilerplate: dict[str, Any] = {}  # Keys of its hooks or MCP file that say nothing of the user's.
    # What --allow adds, by the dotted keys of a list. {launcher} stands for each way of spelling the command.
    grants: dict[str, list[str]] = {}
    granted: str = ""  # If set, the grants are the keys of an object, each with this value.
    start_flags: list[str] = []  # What --allow prints, where the host has no setting for it.
    skills_of: tuple[str, ...] = ()  # Hosts whose skill it may load in place of its own.
    own_memory: dict[str, Any] = {}  # The settings that switch off its private memory.


SETUPS = {
    "claude-code": Setup(
        "CLAUDE_CONFIG_DIR",
        ".claude",
        Places(
            "{own}/skills/memvault",
            "{own}/settings.json",
            "{top}/.claude.json",
            "{own}/settings.json",
            "{own}/CLAUDE.md",
        ),
        # A CLAUDE.md would stop it from reading the project's AGENTS.md. A rule file does not.
        Places(
            ".claude/skills/memvault",
            ".claude/settings.json",
            ".mcp.json",
            ".claude/settings.json",
            ".claude/rules/memvault.md",
            former="CLAUDE.md",
        ),
        "Start a new Claude Code session.",
        grants={
            "permissions.allow": [
                "Bash({launcher}:*)",
                "mcp__memvault",
                "Read(/{vault_glob}/*.md)",  # The protocol notes. A deeper rule could open a private folder.
                "Read(/{skill_glob}/**)",
                "Read(/{dialogues_glob}/**)",
            ],
            "sandbox.filesystem.allowWrite": ["{vault}", "{state}"],
        },
        own_memory={"autoMemoryEnabled": False},
    ),
    "codex": Setup(
        "CODEX_HOME",
        ".codex",
        Places(
            "{home}/.agents/skills/memvault",
            "{own}/hooks.json",
            "{own}/config.toml",
            "{own}/config.toml",
            "{own}/AGENTS.md",
            override="{own}/AGENTS.override.md",
        ),
        Places(
            ".agents/skills/memvault",
            ".codex/hooks.json",
            ".codex/config.toml",
            ".codex/config.toml",
            "AGENTS.md",
            override="AGENTS.override.md",
        ),
        "Start Codex and trust the new hooks in /hooks: until then it skips them in silence.",
        longest_end=3,
        servers="mcp_servers",
        # It passes a server only the variables that the entry names.
        server_keys={"env_vars": ["MEMVAULT_DEVICE", "MEMVAULT_PERSON"]},
        grants={"sandbox_workspace_write.writable_roots": ["{vault}", "{state}"]},
    ),
    "cursor": Setup(
        "",
        ".cursor",
        Places("{own}/skills/memvault", "{own}/hooks.json", "{own}/mcp.json", "{own}/sandbox.json"),
        Places(
            ".cursor/skills/memvault", ".cursor/hooks.json", ".cursor/mcp.json", ".cursor/sandbox.json", "AGENTS.md"
        ),
        "Open a new chat in Cursor.",
        hook_shape="flat",
        boilerplate={"version": 1},
        grants={"additionalReadwritePaths": ["{vault}", "{state}"]},
    ),
    "gemini": Setup(
        "GEMINI_CLI_HOME",
        "",
        Places(
            "{own}/.gemini/skills/memvault",
            "{own}/.gemini/settings.json",
            "{own}/.gemini/settings.json",
            "{own}/.gemini/settings.json",
            "{own}/.gemini/GEMINI.md",
            "{own}/.gemini/policies/memvault.toml",
        ),
        Places(
            ".gemini/skills/memvault",
            ".gemini/settings.json",
            ".gemini/settings.json",
            ".gemini/settings.json",
            "GEMINI.md",
        ),
        "Start a new Gemini CLI session. In a folder that you have not trusted, it connects no MCP server.",
        per_second=1000,
        grants={
            "tools.allowed": ["run_shell_command({launcher})"],
            "tools.sandboxAllowedPaths": ["{vault}", "{state}"],
            # Never the vault: the model is sent the name of every file in these folders, private or not.
            "context.includeDirectories": ["{dialogues}"],
        },
        skills_of=("codex",),
    ),
    # It has no instructions of ours: a new AGENTS.md would stop it from reading the user's CLAUDE.md.
    "opencode": Setup(
        "XDG_CONFIG_HOME",
        ".config",
        Places(
            "{own}/opencode/skills/memvault",
            "{own}/opencode/plugins/memvault.js",
            "{own}/opencode/opencode.json",
            "{own}/opencode/opencode.json",
        ),
        Places(".opencode/skills/memvault", ".opencode/plugins/memvault.js", "opencode.json", "opencode.json"),
        "Start a new OpenCode session.",
        hook_shape="plugin",
        servers="mcp",
        server_keys={"type": "local"},
        boilerplate={"$schema": "https://opencode.ai/config.json"},
        grants={
            "permission.bash": ["{launcher} *"],
            "permission.external_directory": ["{skill}/*", "{dialogues}/*"],
        },
        granted="allow",
        skills_of=("claude-code", "codex"),
    ),
    "copilot": Setup(
        "COPILOT_HOME",
        ".copilot",
        Places(
            "{own}/skills/memvault",
            "{own}/hooks/memvault.json",
            "{own}/mcp-config.json",
            instructions="{own}/copilot-instructions.md",
        ),
        Places(
            ".github/skills/memvault",
            ".github/hooks/memvault.json",
            ".github/mcp.json",
            instructions=".github/copilot-instructions.md",
        ),
        "Start a new Copilot CLI session. It asks before it first runs memvault, and can remember your answer.",
        hook_shape="per-shell",
        server_keys={"type": "local", "tools": ["*"]},
        boilerplate={"version": 1},
        # It asks about each path in a command. Unlike Gemini, it sends the model no file names from these folders.
        start_flags=[
            "--allow-tool=shell({launcher}:*)",
            "--allow-tool=memvault",
            "--add-dir={skill}",
            "--add-dir={vault}",
            "--add-dir={dialogues}",
        ],
    ),
}


class Client(Record):
    """A program that takes an MCP server and has no hooks. Its entry is printed, for the user to paste."""

    title: str
    file: str
    servers: str
    server_keys: dict[str, Any] = {}


CLIENTS = {
    "claude-desktop": Client(
        "Claude Desktop", "claude_desktop_config.json (Settings > Developer > Edit Config)", "mcpServers"
    ),
    "vscode": Client("VS Code", ".vscode/mcp.json, or MCP: Open User Configuration", "servers", {"type": "stdio"}),
    "zed": Client("Zed", "settings.json (zed: open settings file)", "context_servers"),
}


def places(host: str, project: str | None) -> Places:
    setup, home = SETUPS[host], os.path.expanduser("~")
    moved = os.environ.get(setup.variable) if setup.variable else None
    folders = {"home": home, "own": moved or os.path.join(home, setup.own), "top": moved or home}

    def place(pattern: str) -> str:
        return pattern and os.path.abspath(os.path.join(project, pattern) if project else pattern.format(**folders))

    return Places(*map(place, (setup.project if project else setup.user).fields().values()))
