"""How to run each real host without a terminal, with its telemetry and updates off, and its names for tools."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from real_hosts.stand_in import Call


@dataclass
class Driver:
    program: str
    words: list[str]  # The prompt follows them.
    variables: dict[str, str]  # {url} is the stand-in's.
    files: dict[str, str]  # The user's settings before the install, by path from the home folder.
    shell: Callable[[str], Call]
    read: Callable[[str], Call]
    mcp: Callable[[str, dict], Call]
    subagent: Callable[[str], Call] | None = None
    sandboxed: bool = False  # Whether its shell commands run in a sandbox, as it is set up here.


def _json(value):
    return f"{json.dumps(value, indent=2)}\n"


DRIVERS = {
    "claude-code": Driver(
        "claude",
        ["--permission-mode", "default", "-p"],
        {
            "ANTHROPIC_BASE_URL": "{url}",
            "ANTHROPIC_API_KEY": "stand-in",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        },
        {
            ".claude/settings.json": _json(
                {
                    "sandbox": {"enabled": True, "autoAllowBashIfSandboxed": False, "allowUnsandboxedCommands": False},
                    "permissions": {"allow": ["Bash(./try-outside)"]},
                }
            )
        },
        shell=lambda line: Call("Bash", {"command": line}),
        read=lambda path: Call("Read", {"file_path": path}),
        mcp=lambda tool, arguments: Call(f"mcp__memvault__{tool}", arguments),
        subagent=lambda task: Call(
            "Agent", {"description": "Look", "prompt": task, "subagent_type": "general-purpose"}
        ),
        sandboxed=True,
    ),
    "codex": Driver(
        "codex",
        # A user trusts the hooks in /hooks, which needs a terminal.
        ["exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"],
        {},
        {
            ".codex/config.toml": (
                'model = "stand-in"\nmodel_provider = "stand-in"\ncheck_for_update_on_startup = false\n\n'
                "[analytics]\nenabled = false\n\n[features]\nplugins = false\napps = false\n\n"
                '[model_providers.stand-in]\nname = "stand-in"\nbase_url = "{url}/v1"\nwire_api = "responses"\n'
            )
        },
        shell=lambda line: Call("exec_command", {"cmd": line, "login": False, "yield_time_ms": 30000}),
        read=lambda path: Call("exec_command", {"cmd": f"cat {json.dumps(path)}", "login": False}),
        mcp=lambda tool, arguments: Call(tool, arguments, "mcp__memvault"),
        subagent=lambda task: Call("spawn_agent", {"message": task}, "multi_agent_v1"),
        sandboxed=True,
    ),
    "gemini": Driver(
        "gemini",
        ["--model", "gemini-2.5-pro", "-p"],
        {"GOOGLE_GEMINI_BASE_URL": "{url}", "GEMINI_API_KEY": "stand-in", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        {
            ".gemini/settings.json": _json(
                {
                    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
                    "privacy": {"usageStatisticsEnabled": False},
                    "telemetry": {"enabled": False},
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                }
            ),
            ".gemini/policies/own.toml": (
                '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "./try-outside"\n'
                'decision = "allow"\npriority = 100\n'
            ),
        },
        shell=lambda line: Call("run_shell_command", {"command": line}),
        read=lambda path: Call("read_file", {"file_path": path}),
        mcp=lambda tool, arguments: Call(f"mcp_memvault_{tool}", arguments),
    ),
    "opencode": Driver(
        "opencode",
        ["run"],
        {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_registry": "{url}",  # It fetches types for the authors of plugins.
        },
        {
            ".config/opencode/opencode.json": _json(
                {
                    "$schema": "https://opencode.ai/config.json",
                    "model": "stand-in/m",
                    "share": "disabled",
                    "permission": {"bash": {"*": "deny"}},
                    "provider": {
                        "stand-in": {
                            "npm": "@ai-sdk/openai-compatible",
                            "options": {"baseURL": "{url}/v1"},
                            "models": {"m": {}},
                        }
                    },
                }
            )
        },
        shell=lambda line: Call("bash", {"command": line, "description": "Run"}),
        read=lambda path: Call("read", {"filePath": path}),
        mcp=lambda tool, arguments: Call(f"memvault_{tool}", arguments),
        subagent=lambda task: Call("task", {"description": "Look", "prompt": task, "subagent_type": "general"}),
    ),
    "copilot": Driver(
        "copilot",
        ["-p"],
        {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": "{url}/v1",
            "COPILOT_MODEL": "stand-in",
        },
        {},
        shell=lambda line: Call("bash", {"command": line, "description": "Run"}),
        read=lambda path: Call("view", {"path": path}),
        mcp=lambda tool, arguments: Call(f"memvault-{tool}", arguments),
        subagent=lambda task: Call(
            "task", {"name": "look", "description": "Look", "prompt": task, "agent_type": "explore", "mode": "sync"}
        ),
    ),
}
