"""`sync --git` after a plain `git pull` has stopped on a conflict."""

import pytest
from features.sync.carriers import NOTE, git, git_pair, replace, settle_by_git
from support import needs

pytestmark = needs("git")
either_pull = pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])


def commit(device):
    git(device.root, "add", "--all")
    git(device.root, "commit", "-m", "By hand")


def stop(laptop, desk, *how):
    laptop.ok("sync", "--git")
    git(desk.root, "pull", *how, check=False)
    assert git(desk.root, "ls-files", "--unmerged")


@either_pull
@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_both_sides_of_every_note_are_kept(tmp_path, how, style):
    laptop, desk = git_pair(tmp_path, "", f"--config=merge.conflictStyle={style}")
    laptop.ok("remove", "plan", laptop.ok("show", "plan")["items"][0]["id"])
    laptop.ok("add", "plan", "todos", "From laptop")
    replace(laptop, "Garden.md", "two", "laptop")
    for n, old in enumerate(("two", "desk 0")):
        desk.ok("add", "plan", "todos", f"From desk {n}")
        replace(desk, "Garden.md", old, f"desk {n}")
        commit(desk)
    wrote = laptop.read("Garden.md"), desk.read("Garden.md")
    stop(laptop, desk, how)
    (conflict,) = desk.ok("sync", "--git")["conflicts"]
    assert (desk.read(conflict["path"]), desk.read("Garden.md")) == wrote
    settle_by_git(laptop, desk)
    assert sorted(laptop.texts("plan")) == ["From desk 0", "From desk 1", "From laptop"]


@either_pull
@pytest.mark.parametrize("command", [(), ("add", "plan", "todos", "After"), ("sync",)])
def test_what_was_written_after_it_stopped_is_kept(tmp_path, how, command):
    laptop, desk = git_pair(tmp_path)
    for device in (laptop, desk):
        device.ok("add", "plan", "todos", f"From {device.name}")
        replace(device, "Garden.md", "two", device.name)
    commit(desk)
    desk.ok("add", "plan", "todos", "Second commit")
    commit(desk)
    stop(laptop, desk, how)
    replace(desk, "Garden.md", "beans", "typed later")
    replace(desk, NOTE, "## Handoff\n", "## Handoff\n- Typed later\n")
    if command:
        desk.ok(*command)
    settle_by_git(desk, laptop)
    wanted = ["Buy paint", "From desk", "From laptop", "Second commit", "Typed later", *command[3:]]
    assert sorted(laptop.texts("plan")) == sorted(wanted)
    (conflict,) = laptop.ok("sync")["conflicts"]
    assert "desk\nthree\n\ntyped later" in laptop.read("Garden.md")
    assert "laptop\n" in laptop.read(conflict["path"])


@either_pull
def test_rename_detection_on_archiving_loses_nothing(tmp_path, how):
    laptop, desk = git_pair(tmp_path)
    for n in range(15):
        laptop.ok("add", "plan", "todos", f"A long enough line that git sees a rename, number {n}")
    laptop.ok("close", "plan")
    settle_by_git(laptop, desk)
    laptop.ok("archive", "--days", "0", "--yes", now="2099-01-01")
    desk.ok("add", "plan", "todos", "One more coat")
    commit(desk)
    stop(laptop, desk, how)
    assert "context/_archive/plan/CONTEXT.md" in git(desk.root, "ls-files", "--unmerged")
    settle_by_git(desk, laptop)
    shown = laptop.ok("show", "plan")
    assert (shown["path"], len(shown["items"])) == (NOTE, 17)


def test_an_autostash_that_would_not_apply(tmp_path):
    laptop, desk = git_pair(tmp_path)
    for device in (laptop, desk):
        device.ok("add", "plan", "todos", f"From {device.name}")
    stop(laptop, desk, "--rebase", "--autostash")
    settle_by_git(desk, laptop)
    assert sorted(laptop.texts("plan")) == ["Buy paint", "From desk", "From laptop"]


@either_pull
def test_work_outside_the_vault_is_not_swept_into_the_pull(tmp_path, how):
    laptop, desk = git_pair(tmp_path, "memory")
    for device in (laptop, desk):
        device.ok("add", "plan", "todos", f"From {device.name}")
    commit(desk)
    stop(laptop, desk, how)
    desk.write("../app.py", "half done")
    git(desk.root, "add", "../app.py")
    assert desk.fails(2, "sync", "--git")["error"]["code"] == "git_busy"
    git(desk.root, "rm", "--cached", "../app.py")
    settle_by_git(desk, laptop)
    assert len(laptop.texts("plan")) == 3
