"""`sync --git` with real git and a bare remote in a local folder."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from features.sync.carriers import NOTE, assert_clean, bare_remote, clone, git, git_pair, replace, settle_by_git
from support import needs, needs_sh

from memvault.features.sync import git_sync

pytestmark = needs("git")


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_two_devices_merge_adds_ticks_and_removals(tmp_path):
    laptop, desk = git_pair(tmp_path)
    ladder = laptop.ok("add", "plan", "todos", "Borrow a ladder")["id"]
    settle_by_git(laptop, desk)
    laptop.ok("remove", "plan", ladder)
    laptop.ok("add", "plan", "todos", "Sand the door")
    desk.ok("tick", "plan", desk.ok("show", "plan")["items"][0]["id"], agent="codex")
    desk.ok("add", "plan", "todos", "Fix the hinge", agent="codex")
    laptop.ok("sync", "--git")
    merged = desk.ok("sync", "--git")
    assert (NOTE in merged["changed"], merged["conflicts"], merged["pushed"]) == (True, [], True)
    settle_by_git(laptop, desk)
    assert sorted(laptop.texts("plan")) == ["Buy paint", "Fix the hinge", "Sand the door"]
    assert "- [x] Buy paint" in laptop.read(NOTE)
    assert "conflicted" not in git(laptop.root, "log", "--name-only", "-m", "--format=")

    head = git(desk.root, "rev-parse", "HEAD")
    assert desk.ok("sync", "--git")["changed"] == []
    assert git(desk.root, "rev-parse", "HEAD") == head
    assert git(desk.root, "log", "-1", "--format=%an") == "memvault on desk"


def test_three_devices_push_at_once(tmp_path):
    devices = [*git_pair(tmp_path), clone(tmp_path, "server")]

    def work(device):
        for n in range(4):
            assert device.spawn("add", "plan", "todos", f"{device.name} {n}").code == 0
            done = device.spawn("sync", "--git", "--json")
            assert done.code == 0 or done.json["reason"] == "remote_busy", done

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, devices))
    settle_by_git(*devices)
    wanted = ["Buy paint", *(f"{device.name} {n}" for device in devices for n in range(4))]
    assert sorted(devices[0].texts("plan")) == sorted(wanted)


def test_without_reconciling_a_side_is_lost(tmp_path, monkeypatch):
    laptop, desk = git_pair(tmp_path)
    for device in (laptop, desk):
        device.ok("add", "plan", "todos", f"From {device.name}")
    monkeypatch.setattr(git_sync, "sync_files", lambda ws: [])
    for device in (laptop, desk):
        device.ok("sync", "--git")
    assert "From laptop" not in desk.read(NOTE)


def test_each_device_ran_init_on_a_branch_of_another_name(tmp_path):
    bare_remote(tmp_path)
    laptop, desk = clone(tmp_path, "laptop"), clone(tmp_path, "desk")
    git(desk.root, "branch", "-m", "master")
    git(desk.root, "config", "branch.master.merge", "refs/heads/master")
    for device in (laptop, desk):
        device.ok("init", device.root)
        device.ok("open", "plan", "--project", "shed")
        device.ok("add", "plan", "todos", f"From {device.name}")
        device.ok("remember", f"Owns a {device.name}", "--user", "--tag", "U")
    replace(laptop, "MOC.md", "# Home", "# Our home")
    settle_by_git(laptop, desk)
    assert sorted(desk.texts("plan")) == ["From desk", "From laptop"]
    assert desk.read("memory/user/MEMORY.md").count("Owns a") == 2
    assert "# Our home" in desk.read("MOC.md")
    assert desk.ok("sync")["conflicts"] == []
    assert git(tmp_path / "remote.git", "branch", "--format=%(refname:short)") == "main"


def test_a_users_note_is_merged_or_kept_twice(tmp_path):
    laptop, desk = git_pair(tmp_path)
    replace(laptop, "Garden.md", "roses", "tulips")
    replace(desk, "Garden.md", "beans", "peas")
    settle_by_git(laptop, desk)
    assert desk.read("Garden.md") == "# Garden\n\ntulips\n\none\ntwo\nthree\n\npeas\n"

    for device in (laptop, desk):
        replace(device, "Garden.md", "two", device.name)
    wrote = laptop.read("Garden.md"), desk.read("Garden.md")
    settle_by_git(laptop, desk)
    (conflict,) = laptop.ok("sync", "--git")["conflicts"]
    assert (laptop.read(conflict["path"]), laptop.read("Garden.md")) == wrote


def test_an_edit_survives_a_deletion_and_a_file_a_folder(tmp_path):
    laptop, desk = git_pair(tmp_path)
    (laptop.root / "Garden.md").unlink()
    laptop.write("Ideas", "a file")
    replace(desk, "Garden.md", "roses", "tulips")
    desk.write("Ideas/one.md", "in a folder")
    settle_by_git(laptop, desk)
    assert "tulips" in laptop.read("Garden.md")
    assert {b"a file", b"in a folder"} <= set(laptop.snapshot().values())


def test_archiving_against_a_write_loses_nothing(tmp_path):
    laptop, desk = git_pair(tmp_path)
    laptop.ok("close", "plan")
    settle_by_git(laptop, desk)
    assert laptop.ok("archive", "--days", "0", "--yes", now="2099-01-01")["archived"] == ["plan"]
    desk.ok("add", "plan", "todos", "One more coat")
    settle_by_git(laptop, desk)
    assert laptop.texts("plan") == ["Buy paint", "One more coat"]
    assert laptop.ok("show", "plan")["path"] == NOTE


def test_private_temporary_and_outside_files_are_never_committed(tmp_path):
    laptop, desk = git_pair(tmp_path, "docs/memory")
    replace(desk, "SETTINGS.md", "private: []", "private: [diary]")
    for path in ("Diary/a.md", "n.md.tmp", ".syncthing.n.md.tmp", ".obsidian/plugins/x/data.json", "../../loose.py"):
        desk.write(path, "stays here")
    desk.write("../../staged.py", "stays here")
    git(desk.root, "add", "../../staged.py", "Diary")
    for device in (laptop, desk):
        device.ok("add", "plan", "todos", f"From {device.name}")
        device.ok("sync", "--git")
    assert "stays here" not in git(tmp_path / "remote.git", "log", "-p", "-m", "main")
    assert git(tmp_path / "desk", "diff", "--cached", "--name-only").split() == ["docs/memory/Diary/a.md", "staged.py"]
    assert "From laptop" in desk.read(NOTE)


def test_rival_settings_expose_no_private_folder(tmp_path):
    laptop, desk = git_pair(tmp_path)
    for device in (laptop, desk):
        replace(device, "SETTINGS.md", "private: []", f"private: [{device.name}]")
        device.write(f"{device.name}/a.md", "stays here")
    for device in (laptop, desk, laptop, desk):
        conflicts = device.ok("sync", "--git")["conflicts"]
    assert [found["path"].partition(" ")[0] for found in conflicts] == ["SETTINGS"]
    assert "stays here" not in git(tmp_path / "remote.git", "log", "-p", "-m", "main")


def test_a_conflict_outside_the_vault_is_left_to_the_user(tmp_path):
    laptop, desk = git_pair(tmp_path, "memory")
    for device in (laptop, desk):
        device.write("../app.py", device.name)
        git(device.root, "add", "../app.py")
        git(device.root, "commit", "-m", "App")
    laptop.ok("sync", "--git")
    done = desk.run("sync", "--git", "--json")
    assert (done.code, done.json["reason"]) == (5, "conflict_outside_vault")
    assert desk.read("../app.py") == "desk"
    assert_clean(desk)


def test_a_feature_branch_is_not_pushed_to_main(tmp_path):
    _, desk = git_pair(tmp_path, "memory")
    git(desk.root, "switch", "-c", "feature", "origin/main")
    before = git(tmp_path / "remote.git", "rev-parse", "main")
    desk.ok("add", "plan", "todos", "On a branch")
    desk.ok("sync", "--git")
    assert git(tmp_path / "remote.git", "rev-parse", "main", "feature").split() == [
        before,
        git(desk.root, "rev-parse", "@"),
    ]


def test_autocrlf(tmp_path):
    laptop, desk = git_pair(tmp_path, "", "--config=core.autocrlf=true", "--config=core.safecrlf=true")
    assert "\r\n" in desk.read(NOTE)
    for n in range(2):
        for device in (desk, laptop):
            device.ok("add", "plan", "todos", f"{device.name} {n}")
        for device in (laptop, desk, laptop, desk):
            assert device.ok("sync", "--git")["conflicts"] == []
    assert desk.read(NOTE).replace("\r\n", "\n") == laptop.read(NOTE)
    assert len(desk.texts("plan")) == 5
    assert desk.ok("sync", "--git")["changed"] == []
    assert git(desk.root, "rev-parse", "HEAD") == git(laptop.root, "rev-parse", "HEAD")


@pytest.mark.parametrize("remote", [("remove", "origin"), ("set-url", "origin", "../unplugged.git")])
def test_with_no_remote_in_reach_the_work_stays_committed(tmp_path, remote):
    laptop, _ = git_pair(tmp_path)
    git(laptop.root, "remote", *remote)
    laptop.ok("add", "plan", "todos", "Offline")
    done = laptop.run("sync", "--git", "--json")
    assert (done.code, done.json["committed"], done.json["changed"], done.json["conflicts"]) == (5, True, [], [])
    assert "Offline" in git(laptop.root, "show", f"HEAD:{NOTE}")


def test_refusals_change_nothing(tmp_path, device):
    assert device.fails(2, "sync", "--git")["error"]["code"] == "no_repository"
    laptop, desk = git_pair(tmp_path, "memory")
    git(laptop.root, "switch", "--detach")
    assert laptop.fails(2, "sync", "--git")["error"]["code"] == "no_branch"
    desk.write("../.gitignore", "memory/\n")
    assert desk.fails(2, "sync", "--git")["error"]["code"] == "ignored"


def test_a_dry_run_commits_nothing(tmp_path):
    laptop, _ = git_pair(tmp_path)
    laptop.ok("add", "plan", "todos", "Later")
    before = laptop.snapshot(), git(laptop.root, "status", "--porcelain", "--branch")
    assert [step["action"] for step in laptop.ok("sync", "--git", "--dry-run")["plan"]] == ["commit", "pull", "push"]
    assert (laptop.snapshot(), git(laptop.root, "status", "--porcelain", "--branch")) == before


@needs_sh
def test_retries_are_bounded_and_never_forced(tmp_path, monkeypatch):
    laptop, desk = git_pair(tmp_path)
    monkeypatch.setattr(git_sync, "ATTEMPTS", 3)
    rival = f"git -C '{desk.root}' -c user.name=t -c user.email=t@localhost"
    hook = script(laptop.root / ".git/hooks/pre-push", f"{rival} commit -q --allow-empty -m rival && {rival} push -q")
    laptop.ok("add", "plan", "todos", "Patience")
    done = laptop.run("sync", "--git", "--json")
    assert (done.code, done.json["reason"]) == (5, "remote_busy")
    hook.unlink()
    settle_by_git(laptop, desk)
    assert git(tmp_path / "remote.git", "log", "--format=%s", "main").split("\n").count("rival") == 3


@needs_sh
def test_a_remote_that_refuses_says_why(tmp_path):
    laptop, _ = git_pair(tmp_path)
    script(tmp_path / "remote.git/hooks/pre-receive", "echo the branch is protected; exit 1")
    laptop.ok("add", "plan", "todos", "Blocked")
    done = laptop.run("sync", "--git")
    assert (done.code, "the branch is protected" in done.err) == (5, True)


@needs_sh
def test_a_silent_remote_blocks_no_write_and_leaves_no_process(tmp_path, monkeypatch):
    laptop, _ = git_pair(tmp_path)
    # This stands in for ssh, and connects to nothing.
    write = f"'{sys.executable}' -m memvault add plan todos Meanwhile >/dev/null"
    ssh = script(tmp_path / "ssh", f"{write}\nsleep 300 &\necho $! > '{tmp_path}/pid'\nwait")
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    git(laptop.root, "remote", "set-url", "origin", "ssh://localhost/vault.git")
    done = laptop.spawn("sync", "--git", "--timeout", "5")
    assert (done.code, "did not finish in time" in done.err) == (5, True)
    assert "Meanwhile" in laptop.read(NOTE)
    state = os.popen(f"ps -o stat= -p {int((tmp_path / 'pid').read_text())}").read().strip()
    assert state[:1] in ("", "Z")


@needs_sh
def test_no_password_is_asked_for(tmp_path, monkeypatch):
    laptop, _ = git_pair(tmp_path)

    class Locked(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="vault"')
            self.end_headers()

    asker = script(tmp_path / "askpass", f"touch '{tmp_path}/asked'")
    for name, value in {"GIT_ASKPASS": asker, "SSH_ASKPASS": asker, "no_proxy": "127.0.0.1"}.items():
        monkeypatch.setenv(name, str(value))
    with HTTPServer(("127.0.0.1", 0), Locked) as server, ThreadPoolExecutor(1) as pool:
        pool.submit(server.serve_forever, 0.05)
        git(laptop.root, "remote", "set-url", "origin", f"http://127.0.0.1:{server.server_port}/vault.git")
        try:
            done = laptop.run("sync", "--git")
        finally:
            server.shutdown()
    assert (done.code, "terminal prompts disabled" in done.err) == (5, True)
    assert not (tmp_path / "asked").exists()


def test_two_episodes_with_one_name_are_both_kept(tmp_path):
    devices = git_pair(tmp_path)
    for device in devices:
        body = f"## Decisions\n- Chose the {device.name} because it was there.\n"
        about = (
            "--slug",
            "paint",
            "--title",
            "Paint",
            "--kind",
            "topic",
            "--digest",
            f"Decided on the {device.name}; nothing is open.",
        )
        device.ok("shelve", *about, "--body", "-", stdin=body, now="2031-02-03T10:00Z")
    settle_by_git(*devices)
    episodes = [path.read_text() for path in (devices[0].root / "memory/episodes/topics").iterdir()]
    assert sorted("Chose the desk" in text for text in episodes) == [False, True]
    assert devices[0].ok("sync")["conflicts"] == []


def test_a_purge_reaches_a_device_that_wrote_meanwhile(tmp_path):
    laptop, desk = git_pair(tmp_path)
    desk.ok("add", "plan", "todos", "Ring the-hidden-number-5551234")
    settle_by_git(desk, laptop)
    laptop.ok("purge", "the-hidden-number-5551234", "--yes", "--authorized", "erase it")
    desk.ok("add", "plan", "todos", "Meanwhile")
    settle_by_git(laptop, desk)
    assert not [path for path, data in desk.snapshot().items() if b"hidden-number" in data]
    assert "Meanwhile" in laptop.texts("plan")
