"""Who answers a hook, and as whom: two installs, the plugin, another host, a subagent."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from host_files import hook_commands, installed, send
from support import REPO, needs, needs_sh

import memvault
from memvault.frontends.hooks.formats import HOSTS, MAX_CONTEXT, context_reply
from memvault.frontends.install import entries

PLUGIN_HOOKS = REPO / "hooks/hooks.json"


@pytest.fixture
def plugin(monkeypatch):
    monkeypatch.setenv("CLAUDE_PLUGIN_ROOT", str(REPO))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return hook_commands(PLUGIN_HOOKS, "SessionStart")[0]


def install(device, *words):
    return device.ok("install", "--host", "claude-code", "--no-mcp", "--yes", *words)


def test_installed_twice_it_speaks_once_for_the_projects_vault_and_guards_twice(device, tmp_path):
    device.ok("init", work := tmp_path / "work")
    device.ok("remember", "Otters hold hands", "--user", "--tag", "U", "--vault", work)
    install(device)
    assert "already installed" in install(device, "--project", "--vault", work)["notes"][0]
    lines = [installed("claude-code", "session-start", scope) for scope in (None, Path.cwd())]
    assert ["Otters" in send(line) for line in lines * 2] == [True, False] * 2
    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(lambda line: "Otters" in send(line, session_id="2"), lines)) == [False, True]
    assert "Otters" not in send(lines[0], session_id="3", cwd=str(tmp_path))
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(work / "dashboard.md")}}
    assert "deny" in send(installed("claude-code", "pre-tool", Path.cwd()), **edit)

    for taken in (device.state / "speakers").iterdir():  # The first copy has stopped answering.
        os.utime(taken, (time.time() - 60,) * 2)
    assert ["Otters" in send(line) for line in reversed(lines)] == [True, False]


@pytest.mark.parametrize(
    ("host", "event", "variables"),
    [("cursor", {"cursor_version": "3"}, {}), ("copilot", {"timestamp": "2031-02-03"}, {"COPILOT_CLI": "1"})],
)
def test_another_host_that_runs_claudes_hooks_is_answered_once_as_itself(device, monkeypatch, host, event, variables):
    install(device)
    install(device, "--host", host)
    monkeypatch.delenv("MEMVAULT_AGENT")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    reply = json.loads(send(installed("claude-code", "session-start"), **event))
    assert f"--agent {host}" in reply[HOSTS[host].context_key]
    assert send(installed(host, "session-start"), **event) == ""


def test_a_subagent_gets_a_short_brief_and_its_prompts_are_not_its_parents_turns(device, chat):
    for number in range(25):
        device.ok("remember", f"Rule {number}: " + "otters hold hands in the kelp. " * 6, "--user", "--tag", "U")
    parent = chat("codex")
    whole, short = parent.context("session-start"), parent.context("subagent-start", agent_id="a")
    assert "otters" in short
    assert len(short) < len(whole) / 2
    assert " open " not in short
    parent.send("prompt", agent_id="a", prompt="go on")
    assert parent.third_turn()


@needs("git")
def test_copilots_setting_for_git_leaves_a_repository_its_project(device, chat, repository, monkeypatch):
    device.ok("open", "s", "--cwd", shop := repository("shop"))
    for name, value in {"COUNT": "1", "KEY_0": "safe.bareRepository", "VALUE_0": "explicit"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert "# Project shop\n" in chat("copilot", shop).context("session-start")


def test_recall_hears_geminis_prompt_without_the_brief_and_codexs_read_of_a_quoted_path(device, chat, repository):
    (shop := repository("my shop")).joinpath("limits.py").write_text("RETRIES = 0\n")
    device.ok("open", "s", "--cwd", shop)
    device.ok("add", "s", "facts", "Zero means unlimited", "--tag", "E", "--source", "limits.py")
    assert not chat("gemini", shop).context("prompt", prompt="<hook_context>zero unlimited</hook_context>\n\nHello")
    read = {"tool_name": "Bash", "tool_input": {"command": f'cat "{shop.as_posix()}/limits.py"'}}
    assert "Zero means unlimited" in chat("codex", shop).context("pre-tool", **read)


@pytest.mark.parametrize(("host", "encoding", "unit"), [("codex", "utf-8", 1), ("claude-code", "utf-16-le", 2)])
def test_context_keeps_to_the_hosts_own_measure(host, encoding, unit):
    text = context_reply(host, "prompt", "नमस्ते🙂" * 3000)["hookSpecificOutput"]["additionalContext"]
    assert 0.99 * MAX_CONTEXT < len(text.encode(encoding)) / unit <= MAX_CONTEXT


def test_the_plugin_has_the_hooks_the_version_and_the_skill():
    hooks = json.loads(PLUGIN_HOOKS.read_bytes())["hooks"]
    commands = dict(zip(HOSTS["claude-code"].events, hook_commands(PLUGIN_HOOKS), strict=True))
    assert hooks == {entry.keys[1]: [entry.value] for entry in entries.hook_entries("claude-code", commands)}
    assert all(f" hook {hook} || " in line for hook, line in commands.items())
    manifest = json.loads((REPO / ".claude-plugin/plugin.json").read_bytes())
    assert manifest["version"] == memvault.__version__
    assert (REPO / manifest["skills"] / "SKILL.md").is_file()


@needs_sh
def test_the_plugin_tells_a_user_with_no_vault_what_to_do(plugin):
    command = json.loads(send(plugin))["systemMessage"].partition("! ")[2]
    subprocess.run(f'PATH="$CLAUDE_PLUGIN_ROOT/bin:$PATH"; {command}', shell=True, check=True, capture_output=True)
    assert "memvault-brief" in send(plugin)


@needs_sh
def test_the_plugin_beside_an_install_speaks_once(device, plugin):
    install(device)
    assert ["memvault-brief" in send(line) for line in (plugin, installed("claude-code", "session-start"))] == [1, 0]


@needs_sh
def test_the_plugin_without_a_python_says_so_and_blocks_nothing(plugin, monkeypatch, tmp_path):
    (tmp_path / "sh").symlink_to("/bin/sh")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Python 3.11" in json.loads(send(plugin))["systemMessage"]
    assert not any(send(line) for line in hook_commands(PLUGIN_HOOKS)[1:])
