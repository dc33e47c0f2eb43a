"""What memvault puts in a host's settings: hooks, an MCP entry, permissions and a note. Reads no settings."""

from __future__ import annotations

import json
import os
import re
import shlex
from typing import Any

from memvault.core.store.assets import skill_launcher
from memvault.core.store.state_folder import state_folder
from memvault.core.text.shell_lines import shell_line
from memvault.frontends.hooks import dialogues
from memvault.frontends.hooks.formats import HOSTS
from memvault.frontends.hooks.tools import EDIT_TOOLS, SHELL_TOOLS
from memvault.frontends.install.hosts import SETUPS, places
from memvault.frontends.installs import Install
from memvault.frontends.launcher import hook_line
from memvault.records import Record

_SECONDS = {"session-start": 30, "pre-compact": 30, "subagent-start": 30}  # The others get 10.
# mcp__memvault__add, mcp_memvault_add, mcp__plugin_memvault_memvault__add, Copilot's memvault-add, Cursor's MCP:add.
_OUR_TOOLS = {"cursor": "MCP:.*", "copilot": "memvault-.*"}


class Entry(Record):
    """A member of the list at `keys` in a JSON file; or, as a setting, the value there."""

    keys: list[str]
    value: Any


def script_of(install: Install) -> str:
    return os.path.join(places(install.host, install.project).skill, "scripts", "memvault")


def launcher_of(install: Install) -> str:
    return shell_line(skill_launcher(script_of(install), install.python))


def is_ours(value: object) -> bool:
    """Whether a command or an entry runs an installed skill, here or on the machine that the file came from."""
    return "skills/memvault/scripts/memvault" in re.sub(r"\\+", "/", str(value))


def matcher(host: str, hook: str) -> str:
    """The tools that a hook is run for. The memvault tools tell it which session a chat writes to."""
    dialect = HOSTS[host]
    tools = [*EDIT_TOOLS[dialect.tools], *SHELL_TOOLS[dialect.tools]]
    tools += dialect.read_tools if hook == dialect.file_hook else ()
    tools += [_OUR_TOOLS.get(host, "mcp_+(plugin_memvault_)?memvault_.*")] if hook == "pre-tool" else []
    return "|".join(tools) if hook in ("pre-tool", "post-tool") else ""


def hook_commands(install: Install) -> dict[str, str]:
    """Each hook's shell line."""
    lines = {}
    for hook in HOSTS[install.host].events:
        words = ["hook", hook, "--host", install.host, "--vault", install.vault]
        words += ["--seconds", f"{_seconds(install.host, hook) * 0.8:g}"] if hook == "session-end" else []
        lines[hook] = hook_line(script_of(install), install.python, words)
    return lines


def _seconds(host: str, hook: str) -> int:
    return SETUPS[host].longest_end if hook == "session-end" else _SECONDS.get(hook, 10)


def hook_entries(host: str, commands: dict[str, str]) -> list[Entry]:
    setup, entries = SETUPS[host], []
    for hook, command in commands.items():
        timeout = _seconds(host, hook) * setup.per_second
        tools = {"matcher": pattern} if (pattern := matcher(host, hook)) else {}
        value: dict[str, Any]
        if setup.hook_shape == "grouped":
            value = {**tools, "hooks": [{"type": "command", "command": command, "timeout": timeout}]}
        elif setup.hook_shape == "flat":
            value = {"command": command, "timeout": timeout, **tools}
        else:
            shell = {"powershell": f"{command}; exit 0"} if os.name == "nt" else {"bash": command}
            value = {"type": "command", **shell, "timeoutSec": timeout, **tools}
        entries.append(Entry(["hooks", HOSTS[host].events[hook]], value))
    return entries


def plugin_command(install: Install) -> list[str]:
    """The words that a plugin runs, with the hook's name after them."""
    return [install.python, "-S", script_of(install), "--host", install.host, "--vault", install.vault, "hook"]


def plugin_text(install: Install) -> str:
    with open(os.path.join(os.path.dirname(__file__), f"{install.host}_plugin.js"), encoding="utf-8") as file:
        return f"const COMMAND = {json.dumps(plugin_command(install))}\n{file.read().rstrip()}"


def vault_of_hook(hook: str) -> str:
    """The vault that an installed hook names, in a plugin's text, a line for Windows or a line for sh."""
    try:
        if in_plugin := re.search(r'"--vault", (".*"), "hook"', hook):
            return str(json.loads(in_plugin[1]))
        if literal := re.search(r"'--vault','([^']*)'", hook):  # See `windows_hook_line`.
            return os.path.normpath(literal[1].encode("raw_unicode_escape").decode("unicode_escape"))
        return vault_in(shlex.split(hook))
    except ValueError:
        return ""


def vault_in(words: list[str]) -> str:
    return words[words.index("--vault") + 1] if "--vault" in words[:-1] else ""


def mcp_entry(python: str, script: str, vault: str, agent: str) -> dict[str, Any]:
    """With the state folder, since a host may keep its variables from a server, which would then be a second device."""
    environment = {"MEMVAULT_STATE": state_folder()}
    environment |= {"MEMVAULT_DEVICE": device} if (device := os.environ.get("MEMVAULT_DEVICE")) else {}
    return {"command": python, "args": [script, "mcp", "--vault", vault, "--agent", agent], "env": environment}


def server_entry(install: Install) -> dict[str, Any]:
    """It names the same author as the hooks do, so that an agent may remove by command what it added by tool."""
    setup = SETUPS[install.host]
    entry = mcp_entry(install.mcp_python, script_of(install), install.vault, HOSTS[install.host].agent)
    if setup.hook_shape == "plugin":
        entry = {"command": [entry["command"], *entry["args"]], "environment": entry["env"]}
    return {**setup.server_keys, **entry}


def server_command(server: object) -> list[str]:
    """The words that an MCP entry of ours runs, in either of its shapes. Empty for any other entry."""
    if not (isinstance(server, dict) and is_ours(server)):
        return []
    parts = (server.get("command"), server.get("args", []))
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def _launchers(install: Install) -> list[str]:
    """Each spelling that an agent may be shown: this skill's, another that its host may load, and a message's."""
    twins = [install.replace(host=host) for host in SETUPS[install.host].skills_of]
    twins += [install.replace(project=None)] if install.project else []
    return [launcher_of(install), *map(launcher_of, twins), "memvault"]


def grants(install: Install) -> list[Entry]:
    """What lets an agent run memvault without a question each time, and write the vault from its sandbox."""
    at = places(install.host, install.project)
    entries = []
    for keys, patterns in SETUPS[install.host].grants.items():
        # Gemini warns at each start that tools.allowed is deprecated, so it is used only where no policy can be.
        if not (at.policy and keys == "tools.allowed"):
            entries += [Entry(keys.split("."), value) for value in _filled(patterns, install)]
    return entries


def start_flags(install: Install) -> list[str]:
    """The same, for a host that takes it only on its command line."""
    return _filled(SETUPS[install.host].start_flags, install)


def _filled(patterns: list[str], install: Install) -> list[str]:
    skill = places(install.host, install.project).skill
    folders = {"vault": install.vault, "state": state_folder(), "skill": skill, "dialogues": dialogues.folder()}
    folders |= {f"{name}_glob": _glob(folder) for name, folder in folders.items()}
    values = (each.format(launcher=line, **folders) for each in patterns for line in _launchers(install))
    return list(dict.fromkeys(values))


def _glob(folder: str) -> str:
    """A folder in Claude Code's rules, which are gitignore patterns: `C:\\a [b]` is `/c/a \\[b\\]`."""
    posix = re.sub(r"^(\w):", lambda drive: f"/{drive[1].lower()}", folder.replace(os.sep, "/"))
    return re.sub(r"[][*?]", r"\\\g<0>", posix)


def policy_rules(install: Install) -> list[tuple[str, dict[str, Any]]]:
    """Gemini's permission rules, as TOML headers with their keys."""
    shell = {"toolName": "run_shell_command", "commandPrefix": _launchers(install)}
    tools = {"toolName": "*", "mcpName": "memvault"}
    return [("[[rule]]", {**match, "decision": "allow", "priority": 100}) for match in (shell, tools)]


def snippet(install: Install) -> str:
    """It names no author, since other hosts read the same file. The command tells the host from its variables."""
    return (
        "## Shared memory\n\n"
        "Keep what should outlive this chat in the memvault vault, not in private notes, as the start of "
        "the chat says. If no brief came there, follow the `memvault` skill, and get one:\n\n"
        f"    {launcher_of(install)} brief {shell_line(['--vault', install.vault])}"
    )
