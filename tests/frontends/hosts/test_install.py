import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from host_files import hook_commands, put, send, tree
from hypothesis import given
from hypothesis import strategies as st
from support import REPO, WINDOWS, WINE, needs_sh, needs_symlinks

from memvault.core.markdown.marked_part import with_block, without_block
from memvault.frontends.hooks.formats import HOSTS
from memvault.frontends.install import json_text
from memvault.frontends.install.hosts import places
from memvault.frontends.launcher import shebang

THEIRS = {
    ".claude/settings.json": '\ufeff{\r\n\t"z": 1.50,\r\n\t"hooks": {"PreToolUse": [{"hooks": [{"command": "lint"}]}],'
    ' "SessionEnd": []},\r\n\t"permissions": {"allow": ["mcp__memvault"]}\r\n}',
    ".claude.json": '{"name":"caf\\u00e9","mcpServers":{"other":{"command":"x"}}}\n',
    ".claude/CLAUDE.md": "# Mine\nNo final newline",
    ".codex/config.toml": '# my comment\nmodel = "m"\n\n[mcp_servers.other]\ncommand = "x"\n',
    ".codex/hooks.json": "{}\n",
    ".cursor/hooks.json": '{\n    "version": 1,\n    "hooks": {\n        "stop": [{"command": "x"}]\n    }\n}\n',
    ".config/opencode/opencode.json": '{"permission": {"bash": {"*": "ask", "memvault *": "deny"}}}',
    ".copilot/hooks/memvault.json": '{"version": 1, "hooks": {"sessionEnd": [{"bash": "x"}]}}',
    ".gemini/settings.json": '{\n  "tools": {\n    "allowed": ["a"]\n  }\n}\n',
}


@pytest.mark.parametrize("host", HOSTS)
def test_it_plans_keeps_the_users_settings_repeats_and_restores(device, host):
    for path, text in THEIRS.items():
        put(path, text).chmod(0o600)
    before = tree(Path.home())
    plan = device.fails(3, "install", "--host", host)
    hooks = Path(places(host, None).hooks)
    assert str(hooks) in [step["path"] for step in plan["plan"]]
    assert bool(plan["offer"]) == (host != "copilot")
    device.ok("install", "--host", host, "--dry-run")
    assert tree(Path.home()) == before
    assert not (device.state / "default-vault").exists()

    assert device.ok("install", "--host", host, "--allow", "--sole-memory", "--yes")["mcp_ready"] is not WINE
    if host != "opencode":
        assert len(hook_commands(hooks)) == len(HOSTS[host].events)
        assert WINDOWS or hooks.stat().st_mode & 0o777 == 0o600
    assert (device.state / "default-vault").read_text().strip() == str(device.root)
    assert device.ok("install", "--host", host)["changed"] == []

    shutil.rmtree(device.root)
    device.ok("install", "--host", host, "--uninstall", "--yes")
    assert tree(Path.home()) == before


@pytest.mark.parametrize("host", HOSTS)
def test_a_project_install_runs_as_written_and_leaves_no_trace(device, tmp_path, host):
    project = tmp_path / "O'Brien's R&D (100%) $HOME é"
    project.mkdir()
    device.ok("install", "--host", host, "--project", project, "--allow", "--no-mcp", "--yes")
    assert tree(Path.home()) == {}
    lines = [] if host == "opencode" else hook_commands(places(host, str(project)).hooks)
    assert all("memvault-brief" in send(line) for line in lines[:1])
    device.ok("install", "--host", host, "--project", project, "--uninstall", "--yes")
    assert tree(project) == {}
    assert not any(send(line) for line in lines[1:])  # With the script gone, each still exits 0.
    assert WINDOWS or all("doctor" in json.loads(send(line))["systemMessage"] for line in lines[:1])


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
    assert [(tmp_path / "second").as_posix() in command for command in hook_commands(hooks)] == [True] * 6
    assert str(tmp_path / "second") in tomllib.loads(config.read_text())["mcp_servers"]["memvault"]["args"]
    device.ok("install", "--host", "codex", "--uninstall", "--yes")
    assert set(tomllib.loads(config.read_text())) == {"sandbox_workspace_write", "projects"}
    assert [group["hooks"] for (group,) in json.loads(hooks.read_text())["hooks"].values()] == [[{"command": "lint"}]]


SAVED = '[mcp_servers.memvault.tools.add]\napproval_mode = "approve"\n'
CODEX_EDITS = {
    "after the markers": lambda text: f"{text}\n{SAVED}",
    "inside them": lambda text: text.replace("[sandbox_w", f"{SAVED}\n[sandbox_w"),
    "quoted": lambda text: text + SAVED.replace("memvault", '"memvault"'),
    "a marker lost": lambda text: text.replace("# memvault:end\n", SAVED),
    "a key of ours": lambda text: text.replace("\ncommand = ", "\nstartup_timeout_sec = 9\ncommand = ") + SAVED,
}


@pytest.mark.parametrize("edit", CODEX_EDITS)
def test_what_codex_saves_below_our_server_stays_with_it_and_goes_with_it(device, edit):
    theirs = 'note = """\n[mcp_servers.memvault.tools.x]\n"""\n\n[mcp_servers.memvault2]\nurl = "x"\n'
    config = put(".codex/config.toml", theirs)
    device.ok("install", "--host", "codex", "--allow", "--yes")
    edited = tomllib.loads(put(config, CODEX_EDITS[edit](config.read_text())).read_text())
    server = edited["mcp_servers"]["memvault"]
    assert (server["env"]["MEMVAULT_STATE"], server["default_tools_approval_mode"]) == (str(device.state), "approve")
    device.ok("install", "--host", "codex", "--yes")
    assert tomllib.loads(config.read_text()) == edited
    device.ok("install", "--host", "codex", "--uninstall", "--yes")
    assert tomllib.loads(config.read_text()) == tomllib.loads(theirs)


def test_instructions_go_where_they_hide_nothing_and_are_not_hidden(device):
    Path("AGENTS.md").write_text("Mine\n")
    for host in ("claude-code", "opencode"):
        device.ok("install", "--host", host, "--project", "--no-mcp", "--yes")
    assert [path.name for path in Path().glob("*.md")] == ["AGENTS.md"]
    assert "--agent" not in Path(".claude/rules/memvault.md").read_text()  # Other hosts read these files too.
    override = put(".codex/AGENTS.override.md", "Mine\n")
    assert "hides" in device.ok("install", "--host", "codex", "--no-mcp", "--yes")["notes"][0]
    assert "Shared memory" in override.read_text()
    assert not override.with_name("AGENTS.md").exists()


def test_a_host_set_to_read_another_file_gets_no_note(device):
    Path("RULES.md").write_text("Mine\n")
    put(".codex/config.toml", 'project_doc_fallback_filenames = ["RULES.md"]\n')
    put(".gemini/settings.json", '{"context": {"fileName": ["RULES.md"]}}')
    for host in ("codex", "gemini"):
        assert "RULES.md" in device.ok("install", "--host", host, "--project", "--no-mcp", "--yes")["warnings"][0]
    assert [path.name for path in Path().glob("*.md")] == ["RULES.md"]


def test_an_ascii_locale_stops_no_install(device, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    assert device.spawn("install", "--host", "codex", "--no-mcp", "--yes").code == 0


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini"])
def test_the_first_releases_install_is_replaced_whole(device, first_release, tmp_path, host):
    first_release("install", "--host", host, "--project", os.getcwd(), "--allow", "--yes")
    device.ok("install", "--host", host, "--project", "--yes")
    assert not Path("CLAUDE.md").exists()
    if host == "gemini":  # It sends the model the name of each file in these.
        folders = json.loads(Path(".gemini/settings.json").read_bytes())["context"]["includeDirectories"]
        assert folders == [str(device.state / "dialogues")]
    assert "older-state" not in Path(places(host, os.getcwd()).permissions).read_text()
    device.ok("install", "--host", host, "--project", "--uninstall", "--yes")
    assert tree(Path.cwd()) == {}


def test_the_hosts_own_memory_is_switched_off_only_when_asked(device):
    settings = put(".claude/settings.json", '{"autoMemoryEnabled": true}')
    assert "--sole-memory" in " ".join(device.ok("install", "--host", "claude-code", "--no-mcp", "--yes")["notes"])
    assert json.loads(settings.read_bytes())["autoMemoryEnabled"] is True
    device.ok("install", "--host", "claude-code", "--no-mcp", "--sole-memory", "--yes")
    assert json.loads(settings.read_bytes())["autoMemoryEnabled"] is False
    device.ok("install", "--host", "claude-code", "--uninstall", "--yes")
    assert settings.read_text() == '{"autoMemoryEnabled": true}'


def test_a_permission_that_cannot_be_added_is_explained(device):
    put(".codex/config.toml", 'default_permissions = "strict"\n')
    settings = put(".config/opencode/opencode.json", '{"permission": {"bash": "ask"}}')
    for host, said in (("codex", "default_permissions"), ("opencode", "permission.bash")):
        assert said in device.ok("install", "--host", host, "--allow", "--no-mcp", "--yes")["warnings"][0]
    assert json.loads(settings.read_bytes())["permission"]["bash"] == "ask"


def test_copilot_is_given_a_line_to_start_with_only_on_request(device):
    def notes(*flags):
        return "\n".join(device.ok("install", "--host", "copilot", "--no-mcp", "--yes", *flags)["notes"])

    assert "--allow-tool" not in notes()
    assert {"--allow-tool=shell(memvault:*)", "--allow-tool=memvault"} < set(
        shlex.split(notes("--allow").split("\n")[1])
    )


def test_a_hint_of_the_installed_skill_is_spelled_as_it_is_allowed(device):
    device.ok("install", "--host", "claude-code", "--allow", "--no-mcp", "--yes")
    rules = json.loads((Path.home() / ".claude/settings.json").read_bytes())["permissions"]["allow"]
    launcher = rules[0].removeprefix("Bash(").removesuffix(":*)")
    assert f"`{launcher}`" in (Path.home() / ".claude/skills/memvault/SKILL.md").read_text(encoding="utf-8")
    assert "Bash(memvault:*)" in rules

    def run(line):
        done = subprocess.run(line, shell=True, capture_output=True, encoding="utf-8", env=os.environ | device.env())
        return done.stdout + done.stderr

    def suggested(words):
        """The first command that the reply suggests. None may be a bare `memvault`."""
        reply = run(f"{launcher} {words}")
        assert "memvault " not in reply.replace(launcher, "").replace(stored, "")
        return re.search(rf"{re.escape(launcher)} [^`\n]*", reply)[0]

    stored = "Before a deploy run `memvault sync` on Friday"
    assert suggested("show s") == f"{launcher} index"
    device.ok("open", "s")
    device.ok("add", "s", "todos", "Ship")
    old = device.ok("add", "s", "facts", stored, "--tag", "I", "--confidence", "low", now="2001-01-01")["id"]
    assert suggested("brief s --budget 40").startswith(f"{launcher} brief s --budget ")
    assert suggested("todos --all").startswith(f"{launcher} tick ")
    assert stored in run(f"{launcher} review")
    assert run(suggested("review")).startswith("Edited")
    assert "Undid" in run(suggested(f"pin {old}") + " --yes")
    assert f"Superseded: {old}" in run(suggested('add s facts "Before a deploy run sync on Monday" --tag U'))
    device.write("context/s/CONTEXT (conflicted copy).md", device.read("context/s/CONTEXT.md"))
    assert suggested("doctor --no-hosts") == f"{launcher} sync"


@pytest.mark.parametrize(
    ("client", "key"), [("claude-desktop", "mcpServers"), ("vscode", "servers"), ("zed", "context_servers")]
)
def test_a_program_without_hooks_has_its_entry_printed(device, client, key):
    printed = device.run("install", "--host", client).out
    server = json.loads(printed[printed.index("{") :])[key]["memvault"]
    assert subprocess.run([server["command"], *server["args"], "--help"], capture_output=True).returncode == 0
    assert str(device.root) in server["args"]
    assert tree(Path.home()) == {}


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
    assert "uv pip install --python" in reply["warnings"][0]
    (tmp_path / "bare/pipx_metadata.json").touch()
    assert "pipx inject bare" in device.ok("install", "--host", "cursor", "--dry-run")["warnings"][0]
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
