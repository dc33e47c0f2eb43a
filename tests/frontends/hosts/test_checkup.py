"""`doctor` runs what `install` wrote, and mends it."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from host_files import installed, put, send, tree
from support import WINE, needs_file_modes, needs_sh

from memvault.frontends.hooks.formats import HOSTS
from memvault.frontends.install.hosts import places

SKILL = ".claude/skills/memvault"


def replace(path, old, new):
    text = (Path.home() / path).read_bytes().decode()
    assert old in text
    put(path, text.replace(old, new))


def codes(device, *words):
    done = device.run("doctor", "--json", *words)
    assert done.code == bool(done.json["findings"])
    return [finding["code"] for finding in done.json["findings"]]


@pytest.mark.parametrize("host", HOSTS)
def test_a_fresh_install_is_sound_and_the_check_leaves_nothing(device, host):
    with_mcp = host in ("codex", "opencode") and not WINE  # Wine cannot load the mcp package.
    device.ok("install", "--host", host, "--project", "--yes", *["--no-mcp"] * (not with_mcp))
    assert codes(device) == []
    assert not (device.state / "chats").exists()
    shutil.rmtree(places(host, os.getcwd()).skill)
    os.chdir(Path.home())
    assert codes(device) == ["dead_hook"]


DAMAGE = {
    "old code": ("outdated_install", lambda: replace(f"{SKILL}/src/memvault/__init__.py", "__all__", "pass\n__all__")),
    "no skill": ("dead_hook", lambda: shutil.rmtree(Path.home() / SKILL)),
    "a hook changed": ("outdated_install", lambda: replace(".claude/settings.json", "hook prompt", "hook nothing")),
    "not executable": ("dead_hook", lambda: (Path.home() / SKILL / "scripts/memvault").chmod(0o644)),
}


@pytest.mark.parametrize("damage", [*list(DAMAGE)[:-1], pytest.param("not executable", marks=needs_file_modes)])
def test_a_dead_or_outdated_install_is_found_and_mended(device, damage):
    device.ok("install", "--host", "claude-code", "--allow", "--no-mcp", "--yes")
    settings = (Path.home() / ".claude/settings.json").read_bytes()
    code, harm = DAMAGE[damage]
    harm()
    assert (codes(device), codes(device, "--no-hosts")) == ([code], [])
    before = tree(Path.home())
    assert device.fails(3, "doctor", "--fix")["plan"]
    assert codes(device, "--fix", "--dry-run") == [code]
    assert tree(Path.home()).keys() >= before.keys()
    assert [finding["code"] for finding in device.ok("doctor", "--fix", "--yes")["fixed"]] == [code]
    assert json.loads((Path.home() / ".claude/settings.json").read_bytes()) == json.loads(settings)
    assert "memvault-brief" in send(installed("claude-code", "session-start"))


@needs_sh
def test_pythons_that_have_gone_are_replaced(device, tmp_path, monkeypatch):
    (old := tmp_path / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    old.chmod(0o755)
    for name, code in (("executable", "dead_mcp_server"), ("_base_executable", "dead_hook")):
        with monkeypatch.context() as patch:
            patch.setattr(sys, name, str(old))
            device.ok("install", "--host", "cursor", "--yes")
        old.rename(tmp_path / "moved")
        assert codes(device) == [code]
        assert codes(device, "--fix", "--yes") == []
        assert sys.executable in (Path.home() / ".cursor/mcp.json").read_text()
        (tmp_path / "moved").rename(old)


def test_an_install_follows_a_vault_that_has_moved_and_leaves_another_vaults_alone(device, tmp_path):
    device.ok("init", other := tmp_path / "other")
    device.ok("install", "--host", "gemini", "--vault", other, "--no-mcp", "--yes")
    put(".gemini/skills/memvault/SKILL.md", "old")
    assert codes(device) == []
    shutil.rmtree(other)
    assert codes(device) == ["dead_hook"]
    assert codes(device, "--fix", "--yes") == []
    assert device.root.as_posix() in installed("gemini", "prompt")


def test_the_first_releases_installs_are_found_without_a_list(device, first_release):
    first_release("install", "--host", "codex", "--no-mcp", "--yes")
    first_release("install", "--host", "claude-code", "--project", os.getcwd(), "--no-mcp", "--yes")
    assert codes(device) == ["outdated_install"] * 2
    assert codes(device, "--fix", "--yes") == []


@pytest.mark.parametrize("host", HOSTS)
def test_an_install_that_is_not_listed_is_known_by_the_vault_in_its_hooks(device, tmp_path, host):
    device.ok("init", other := tmp_path / "Jo's é 记忆 & co")
    device.ok("install", "--host", host, "--vault", other, "--no-mcp", "--yes")
    (device.state / "installs.json").unlink()
    (Path(places(host, None).skill) / "SKILL.md").write_text("old")
    assert (codes(device), codes(device, "--vault", other)) == ([], ["outdated_install"])


def test_a_command_that_came_with_a_project_is_reported_and_never_run(device, tmp_path):
    device.ok("install", "--host", "claude-code", "--project", "--no-mcp", "--yes")
    replace(Path.cwd() / ".claude/settings.json", '"command": "', '"command": "mkdir ran && ')
    assert codes(device) == ["outdated_install"]
    (device.state / "installs.json").write_text("[7]")
    assert codes(device) == ["outdated_install"]
    assert not Path("ran").exists()
