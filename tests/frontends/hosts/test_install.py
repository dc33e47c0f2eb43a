import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import REPO, WINDOWS, WINE, needs_sh, needs_symlinks

from memvault.frontends.hooks.formats import HOSTS
from memvault.frontends.install import json_text
from memvault.frontends.install.blocks import with_block, without_block
from memvault.frontends.launcher import shebang

THEIRS = {
    ".claude/settings.json": '\ufeff{\r\n\t"z": 1.50,\r\n\t"hooks": {"PreToolUse": [{"hooks": [{"command": "lint"}]}],'
    ' "SessionEnd": []},\r\n\t"permissions": {"allow": ["mcp__memvault"]}\r\n}',
    ".claude.json": '{"name":"caf\\u00e9","mcpServers":{"other":{"command":"x"}}}\n',
    ".claude/CLAUDE.md": "# Mine\nNo final newline",
    ".codex/config.toml": '# my comment\nmodel = "m"\n\n[mcp_servers.other]\ncommand = "x"\n',
    ".codex/hooks.json": "{}\n",
    ".cursor/hooks.json": '{\n    "version": 1,\n    "hooks": {\n        "stop": [{"command": "x"}]\n    }\n}\n',
    ".gemini/settings.json": '{\n  "tools": {\n    "allowed": ["a"]\n  }\n}\n',
}
HOOK_FILES = {
    "claude-code": ".claude/settings.json", "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json", "gemini": ".gemini/settings.json",
}  # fmt: skip


def tree(folder):
    paths = sorted(Path(folder).rglob("*"))
    return {str(path): (path.stat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


def put(path, text):
    (Path.home() / path).parent.mkdir(parents=True, exist_ok=True)
    (Path.home() / path).write_bytes(text.encode())
    return Path.home() / path


def hook_commands(path):
    groups = (group for groups in json.loads(path.read_bytes())["hooks"].values() for group in groups)
    return [
        hook["command"] for group in groups for hook in group.get("hooks", [group]) if "memvault" in hook["command"]
    ]


@pytest.mark.parametrize("host", HOOK_FILES)
def test_it_plans_keeps_the_users_settings_repeats_and_restores(device, host):
    for path, text in THEIRS.items():
        put(path, text).chmod(0o600)
    before = tree(Path.home())
    plan = device.fails(3, "install", "--host", host)
    assert str(Path.home() / HOOK_FILES[host]) in [step["path"] for step in plan["plan"]]
    assert plan["offer"]
    device.ok("install", "--host", host, "--dry-run")
    assert tree(Path.home()) == before
    assert not (device.state / "default-vault").exists()

    assert device.ok("install", "--host", host, "--allow", "--yes")["mcp_ready"] is not WINE  # Wine cannot load mcp.
    assert len(hook_commands(Path.home() / HOOK_FILES[host])) == len(HOSTS[host].events)
    assert WINDOWS or (Path.home() / HOOK_FILES[host]).stat().st_mode & 0o777 == 0o600
    assert (device.state / "default-vault").read_text().strip() == str(device.root)
    assert device.ok("install", "--host", host)["changed"] == []

    shutil.rmtree(device.root)
    device.ok("install", "--host", host, "--uninstall", "--yes")
    assert tree(Path.home()) == before


@pytest.mark.parametrize("host", HOOK_FILES)
def test_a_project_install_runs_as_written_and_leaves_no_trace(device, tmp_path, host):
    project = tmp_path / "it's a project"
    project.mkdir()
    device.ok("install", "--host", host, "--project", project, "--allow", "--yes")
    assert tree(Path.home()) == {}
    start = hook_commands(project / HOOK_FILES[host])[0]
    done = subprocess.run(start, shell=True, input=b'{"session_id": "1"}', capture_output=True, check=True)
    assert b"memvault-brief" in done.stdout
    device.ok("install", "--host", host, "--project", project, "--uninstall", "--yes")
    assert tree(project) == {}
    assert subprocess.run(start, shell=True, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("host", "path", "text"),
    [
        ("claude-code", ".claude/settings.json", '{"a": 1,}'),
        ("claude-code", ".claude/settings.json", '{"hooks": []}'),
        ("claude-code", ".claude.json", '{"a": 1, "a": 2}'),
        ("claude-code", ".claude/CLAUDE.md", "<!-- memvault for claude-code: begin -->\nmine\n"),
        ("claude-code", ".claude/skills/memvault/SKILL.md", "mine"),
        ("gemini", ".gemini/settings.json", "// a comment\n{}"),
        ("codex", ".codex/config.toml", "model = "),
        ("codex", ".codex/config.toml", "mcp_servers = {}\n"),
    ],
)
def test_what_cannot_be_edited_safely_is_refused(device, host, path, text):
    put(path, text)
    before = tree(Path.home())
    assert str(Path.home()) in device.fails(2, "install", "--host", host, "--yes")["error"]["message"]
    assert tree(Path.home()) == before


def test_what_was_added_after_an_install_survives_the_next_and_the_uninstall(device, tmp_path):
    config = put(".codex/config.toml", "[sandbox_workspace_write]\nnetwork_access = true\n")
    assert "writable_roots" in device.ok("install", "--host", "codex", "--allow", "--yes")["warnings"][0]
    config.write_text(
        config.read_text().replace("# memvault:end", '[projects."/a"]\ntrust_level = "t"\n# memvault:end')
    )
    hooks = Path.home() / ".codex/hooks.json"
    document = json.loads(hooks.read_text())
    document["hooks"]["PreToolUse"][0]["hooks"].append({"command": "lint"})
    hooks.write_text(json.dumps(document))
    device.ok("init", tmp_path / "second")
    device.ok("install", "--host", "codex", "--vault", tmp_path / "second", "--yes")
    assert [str(tmp_path / "second") in command for command in hook_commands(hooks)] == [True] * 6
    assert str(tmp_path / "second") in tomllib.loads(config.read_text())["mcp_servers"]["memvault"]["args"]
    device.ok("install", "--host", "codex", "--uninstall", "--yes")
    assert set(tomllib.loads(config.read_text())) == {"sandbox_workspace_write", "projects"}
    assert [group["hooks"] for (group,) in json.loads(hooks.read_text())["hooks"].values()] == [[{"command": "lint"}]]


@needs_symlinks
def test_a_linked_settings_file_stays_a_link_and_the_users_own_server_stays(device):
    real = put("dotfiles/claude.json", '{"mcpServers": {"memvault": {"command": "mine"}}}')
    (Path.home() / ".claude.json").symlink_to(real)
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/settings.json").symlink_to(put("dotfiles/settings.json", "{}"))
    assert "of your own" in device.ok("install", "--host", "claude-code", "--yes")["warnings"][0]
    assert json.loads(real.read_text())["mcpServers"]["memvault"] == {"command": "mine"}
    assert len(hook_commands(Path.home() / "dotfiles/settings.json")) == 6


def test_a_python_without_mcp_is_named(device, monkeypatch, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "bare" / ("Scripts/python.exe" if WINDOWS else "bin/python")))
    reply = device.ok("install", "--host", "cursor", "--dry-run")
    assert not reply["mcp_ready"]
    assert "will not start" in reply["warnings"][0]
    assert "warnings" not in device.ok("install", "--host", "cursor", "--no-mcp", "--dry-run")


@pytest.mark.parametrize("source", ["checkout", "wheel"])
def test_the_skill_outlives_its_source_and_installs_again(device, tmp_path, source):
    copy, skip = tmp_path / "copy", shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPO / "src", copy / "src", ignore=skip)
    data = copy / "src/memvault/_data" if source == "wheel" else copy
    for name in ("skill", "scripts", "templates"):
        shutil.copytree(REPO / name, data / name, ignore=skip)

    def run(script, *words):
        command = [sys.executable, "-S", script, *words, "--json"]
        return json.loads(subprocess.run(command, env=os.environ | device.env(), capture_output=True).stdout)

    skill = Path(run(data / "scripts/memvault", "install", "--host", "claude-code", "--yes")["skill"])
    shutil.rmtree(copy)
    assert run(skill / "scripts/memvault", "init", tmp_path / "new")["ok"]
    assert run(skill / "scripts/vault-index.py")["ok"]
    assert run(skill / "scripts/memvault", "install", "--host", "claude-code")["changed"] == []
    second = Path(run(skill / "scripts/memvault", "install", "--host", "gemini", "--yes")["skill"])
    subprocess.run([sys.executable, "-m", "skills_ref.cli", "validate", second], check=True)
    assert run(skill / "scripts/memvault", "install", "--host", "claude-code", "--uninstall", "--yes")["ok"]
    assert not (Path.home() / ".claude").exists()


@needs_sh
def test_a_python_whose_path_has_a_space(tmp_path):
    (tmp_path / "my python").symlink_to(os.path.realpath(sys.executable))
    script = put("script", shebang(str(tmp_path / "my python")) + "import sys; print(sys.flags.no_site, sys.argv[1])")
    script.chmod(0o755)
    assert subprocess.check_output([script, "a b"]) == b"1 a b\n"


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.text("a,]é\n", max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=8,
)
DOCUMENTS = st.dictionaries(st.sampled_from("abc"), VALUES)


@given(DOCUMENTS, DOCUMENTS, st.sampled_from([None, 0, 2, "\t"]))
def test_rewritten_json_holds_the_value_and_an_addition_comes_out_clean(old, new, indent):
    text = json.dumps(old, indent=indent)
    assert json.dumps(json.loads(json_text.rewrite(text, new)), sort_keys=True) == json.dumps(new, sort_keys=True)
    assert json_text.rewrite(json_text.rewrite(text, {**old, "added": new}), old) == text


@given(st.lists(st.sampled_from(["a", " ", "\n", "\r\n"])).map("".join))
def test_a_block_comes_out_clean(text):
    assert without_block(with_block(text, "<b>", "<e>", "body"), "<b>", "<e>") == text
