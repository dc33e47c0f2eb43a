"""What the tests of real sync tools share."""

import subprocess

from support import Device

NOTE = "context/plan/CONTEXT.md"


def git(folder, *arguments, check=True):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    done = subprocess.run(["git", "-C", str(folder), *identity, *map(str, arguments)], capture_output=True, text=True)
    assert not check or done.returncode == 0, done
    return done.stdout.strip()


def new_device(tmp_path, name, inner=""):
    return Device(tmp_path / name / inner, tmp_path / f"{name}-state", name)


def bare_remote(tmp_path):
    git(tmp_path, "init", "--bare", "--initial-branch=main", "remote.git")
    return tmp_path / "remote.git"


def clone(tmp_path, name, inner="", *config):
    git(tmp_path, "-c", "init.defaultBranch=main", "clone", *config, "remote.git", name)
    return new_device(tmp_path, name, inner)


def git_pair(tmp_path, inner="", *config):
    """Two clones of one vault, which has the session `plan` and a note of the user's."""
    bare_remote(tmp_path)
    laptop = clone(tmp_path, "laptop", inner)
    laptop.ok("init", laptop.root)
    laptop.ok("open", "plan", "--project", "shed")
    laptop.ok("add", "plan", "todos", "Buy paint")
    laptop.write("Garden.md", "# Garden\n\nroses\n\none\ntwo\nthree\n\nbeans\n")
    laptop.ok("sync", "--git")
    return laptop, clone(tmp_path, "desk", inner, *config)


def replace(device, path, old, new):
    text = device.read(path)
    assert old in text
    device.write(path, text.replace(old, new, 1))


def assert_clean(device):
    """No marker in any file, nothing uncommitted, and git in the middle of nothing."""
    assert not [path for path, data in device.snapshot().items() if b"<<<<<<<" in data or b">>>>>>>" in data]
    assert git(device.root, "status", "--porcelain", ".") == ""
    assert git(device.root, "symbolic-ref", "HEAD")
    assert not git(device.root, "rev-parse", "-q", "--verify", "MERGE_HEAD", check=False)


def settle_by_git(*devices):
    for device in (*devices, *devices):
        device.ok("sync", "--git")
    for device in devices:
        assert_clean(device)
        assert device.snapshot() == devices[0].snapshot()


def carry(source, target, *, markdown_only=False):
    """Deliver files by hand. What arrives replaces what was there."""
    for path, data in source.snapshot().items():
        if path.endswith(".md") or not markdown_only:
            target.write(path, data)
