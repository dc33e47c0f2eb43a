"""Real `rclone bisync`, between each device and a local folder that stands for the cloud."""

import os
import subprocess

from features.sync.carriers import NOTE, new_device
from support import needs

pytestmark = needs("rclone")


def bisync(device, *flags):
    base = device.root.parent
    command = ["rclone", "bisync", device.root, base / "cloud", "--workdir", base / f"{device.name}-bisync", *flags]
    done = subprocess.run([*command, "--config", os.devnull], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def settle(*devices):
    for _ in range(8):
        changed = []
        for device in devices:
            bisync(device)
            changed += device.ok("sync")["changed"]
            bisync(device)  # At once: rclone 1.60 takes the same change on two sides for a conflict.
        if not changed and all(device.snapshot() == devices[0].snapshot() for device in devices):
            return
    raise AssertionError("the devices did not settle")


def test_two_devices_lose_nothing(tmp_path):
    devices = laptop, desk = new_device(tmp_path, "laptop"), new_device(tmp_path, "desk")
    laptop.ok("init", laptop.root)
    laptop.ok("open", "plan", "--project", "shed")
    stale = laptop.ok("add", "plan", "todos", "Not needed")["id"]
    for folder in (tmp_path / "cloud", desk.root):
        folder.mkdir()
    for device in devices:
        bisync(device, "--resync")

    laptop.ok("remove", "plan", stale)
    for device in devices:
        for n in range(5):
            device.ok("add", "plan", "todos", f"{device.name} {n}")
    for device in devices:
        bisync(device)
    assert NOTE not in desk.snapshot()  # bisync has renamed both sides.
    desk.ok("add", "plan", "todos", "While it was missing")
    settle(desk, laptop)
    wanted = ["While it was missing", *(f"{device.name} {n}" for device in devices for n in range(5))]
    assert sorted(laptop.texts("plan")) == sorted(wanted)
    assert laptop.ok("sync")["conflicts"] == []

    laptop.ok("close", "plan")
    settle(*devices)
    laptop.ok("archive", "--days", "0", "--yes", now="2099-01-01")
    desk.ok("add", "plan", "todos", "While it was archived")
    settle(*devices)
    assert laptop.read(NOTE).count("- [ ] ") == len(wanted) + 1
