"""Making and finding a vault, and the limits on where memvault writes."""

import os
import subprocess

import pytest
from support import Device, needs, needs_symlinks

from memvault import Vault


def test_init_is_repeatable_and_overwrites_nothing(tmp_path):
    device = Device(tmp_path / "notes", tmp_path / "state", "laptop")
    own = {name: f"my own {name}".encode() for name in ("MOC.md", "MEMORY.md", "dashboard.md", "a/b.md")}
    for name, data in own.items():
        device.write(name, data)
    device.ok("init", device.root)
    made = device.snapshot()
    assert device.ok("init", device.root)["created"] == []
    assert device.snapshot() == made
    device.ok("open", "auth")
    device.ok("add", "auth", "todos", "x")
    device.ok("sync")
    assert {name: device.snapshot()[name] for name in own} == own


def test_a_classic_vault_works_in_place(tmp_path):
    device = Device(tmp_path / "classic", tmp_path / "state", "laptop")
    device.write("MOC.md", "# Mine\n")
    device.write("user memory/MEMORY.md", "Some prose.")
    device.write("dashboard.md", "My own.")
    device.ok("open", "auth", "--project", "shop")
    assert device.ok("remember", "[U] tea", "--user")["path"] == "user memory/MEMORY.md"
    assert device.ok("log", "auth", "x")["path"].startswith("work memory/shop/")
    assert device.read("user memory/MEMORY.md").startswith("Some prose.\n\n## Key Facts\n- `[U]` tea")
    assert not (device.root / "memory").exists()
    assert not (device.root / "SETTINGS.md").exists()
    assert device.read("dashboard.md") == "My own."


def test_init_can_make_the_classic_layout(tmp_path):
    root = Vault.init(tmp_path / "v", layout="classic").root
    assert {"user memory", "work memory"} <= set(os.listdir(root))
    assert "`user memory/MEMORY.md`" in (tmp_path / "v/MEMORY.md").read_text()


def test_a_path_that_is_no_vault_is_an_error_and_stays_so(device, tmp_path):
    assert device.fails(2, "open", "auth", "--vault", tmp_path / "typo")["error"]["code"] == "no_vault"
    assert not (tmp_path / "typo").exists()


def test_the_nearest_vault_wins_over_the_default(device, tmp_path, monkeypatch):
    default = Vault.init(tmp_path / "default", default=True).root
    assert Vault().root == default
    monkeypatch.chdir(device.root / "references/notes")
    assert Vault().root == str(device.root)


@pytest.mark.parametrize("link", ["context/auth", "context/auth/CONTEXT.md", "context/_changes"])
@needs_symlinks
def test_no_write_follows_a_symlink(device, tmp_path, link):
    outside = tmp_path / "outside"
    outside.mkdir()
    (device.root / link).parent.mkdir(exist_ok=True)
    (device.root / link).symlink_to(outside / "note.md" if link.endswith(".md") else outside)
    device.fails(4, "open", "auth")
    assert os.listdir(outside) == []


@pytest.mark.parametrize("spelling", ["[memory/work/diary]", "./Memory/Work/Diary/", '\n  - "[[memory/work/diary]]"'])
def test_private_folders_are_never_written(device, spelling):
    device.write("SETTINGS.md", f"---\nprivate: {spelling}\n---\n")
    assert device.fails(4, "remember", "[U] x", "--project", "diary")["error"]["code"] == "private"


def test_a_newer_format_refuses_every_write_and_still_reads(device):
    device.ok("open", "auth")
    device.write("SETTINGS.md", "---\nformat: 2\n---\n")
    for args in (("open", "b"), ("add", "auth", "todos", "x"), ("sync",), ("index",), ("init", device.root)):
        assert device.fails(2, *args)["error"]["code"] == "newer_format"
    assert device.ok("show", "auth")["status"] == "active"


def git(folder, *args):
    folder.mkdir(parents=True, exist_ok=True)
    identity = ("-c", "user.name=t", "-c", "user.email=t@example.org")
    subprocess.run(["git", "-C", folder, *identity, *args], check=True, capture_output=True)


@needs("git")
def test_the_project_is_the_repository_of_the_working_directory(vault, tmp_path):
    one, two = tmp_path / "one/app", tmp_path / "two/app"
    for folder in (one, two, tmp_path / "vault"):
        git(folder, "init")
        git(folder, "commit", "--allow-empty", "-m", str(folder))
    git(one, "worktree", "add", tmp_path / "tree")
    git(tmp_path, "clone", one, "copy")
    (one / "src").mkdir()
    folders = [tmp_path / "tree", one / "src", tmp_path / "copy", two, tmp_path / "vault", tmp_path]
    projects = [vault.open(f"s{n}", cwd=str(folder)).project for n, folder in enumerate(folders)]
    assert projects[:3] == ["app"] * 3
    assert projects[3].startswith("app-")
    assert projects[4:] == ["s4", "s5"]


@needs("git")
def test_a_remote_names_the_project_and_its_password_is_not_kept(device, vault, tmp_path):
    urls = [
        "https://me:" + "hunter2@example.org/Team/shop.git",
        "git@example.org:team/shop",
        "git@example.org:other/shop",
    ]
    for n, url in enumerate(urls):
        git(tmp_path / f"r{n}", "init")
        git(tmp_path / f"r{n}", "remote", "add", "origin", url)
    first, second, other = (vault.open(f"s{n}", cwd=str(tmp_path / f"r{n}")).project for n in range(3))
    assert first == second == "shop" != other
    assert not any(b"hunter2" in data for data in device.snapshot().values())


@needs("git")
def test_a_repository_keeps_its_project_across_its_first_commit(vault, tmp_path):
    git(tmp_path / "fresh", "init")
    assert vault.open("before", cwd=str(tmp_path / "fresh")).project == "fresh"
    git(tmp_path / "fresh", "commit", "--allow-empty", "-m", "first")
    assert vault.open("after", cwd=str(tmp_path / "fresh")).project == "fresh"
