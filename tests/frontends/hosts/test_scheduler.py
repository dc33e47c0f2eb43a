import json
import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import REPO, Device, needs_sh

from memvault.frontends.scheduler import DEFAULTS

ALL_ON = {f"schedule_{job}": "1h" for job in DEFAULTS}


def ran(device, now):
    return {job["job"]: job["ok"] for job in device.ok("schedule", "run", "--once", now=now)["ran"]}


@pytest.fixture
def finished(device):
    for name in ("tides", "ponds"):
        device.ok("open", name, now="2030-01-01T00:00Z")
        device.ok("add", name, "decisions", "Read the water gauge", "--why", "it is near", now="2030-01-01T00:00Z")
        device.ok("close", name, now="2030-01-01T00:00Z")


def test_a_batch_runs_only_once_it_is_enabled(device, finished, setting):
    before = device.snapshot()
    assert len(device.ok("schedule", "run", "--once", "--dry-run")["plan"]) == 4
    assert device.snapshot() == before
    assert ran(device, "2031-01-01T00:00Z") == dict.fromkeys(("sync", "index", "decay", "score"), True)
    assert (device.root / "context/tides").is_dir()
    setting(schedule_archive="1 day", schedule_sync="Off")
    assert ran(device, "2031-01-01T00:30Z") == {"archive": True}
    assert (device.root / "context/_archive/tides").is_dir()


def test_missed_runs_are_made_up_once(device):
    ran(device, "2031-01-01T00:00:02Z")
    assert ran(device, "2031-01-01T00:10Z") == {}
    assert ran(device, "2031-01-01T00:15Z") == {"sync": True}
    assert len(ran(device, "2031-03-01T00:00Z")) == 4
    assert ran(device, "2031-03-01T00:01Z") == {}
    assert len(ran(device, "2031-02-01T00:00Z")) == 4  # The clock had been wrong.


def test_a_failing_job_stops_no_other(device, setting):
    setting(**ALL_ON | {"auto_push": "true", "schedule_index": "often"})
    assert ran(device, "2031-01-01T00:00Z") == {job: job not in ("sync", "index") for job in DEFAULTS}
    sync, index, *_ = device.ok("schedule", "status", now="2031-01-01T00:01Z")["jobs"]
    assert (sync["ok"], sync["next_run"]) == (False, "2031-01-01T00:15:00Z")
    assert "15m, 6h" in index["result"]


def test_two_devices_running_it_do_no_harm(device, finished, setting, tmp_path):
    setting(**ALL_ON)
    other = Device(shutil.copytree(device.root, tmp_path / "copy"), tmp_path / "other-state", "desktop")
    for each in (device, other):
        assert ran(each, "2031-01-01T00:00Z") == dict.fromkeys(DEFAULTS, True)
    shutil.copytree(other.root, device.root, dirs_exist_ok=True)
    assert all(ran(device, "2031-01-01T02:00Z").values())
    assert device.ok("sync")["conflicts"] == []
    assert device.texts("tides") == ["Read the water gauge"]
    assert device.read("memory/work/tides/MEMORY.md") == other.read("memory/work/tides/MEMORY.md")


# The command line, with a Ctrl-C once the file `stop` exists. Windows cannot send one to a single other process.
INTERRUPTED = """
import os, signal, sys, threading, time
def interrupt():
    while not os.path.exists("stop"):
        time.sleep(0.02)
    signal.raise_signal(signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
threading.Thread(target=interrupt, daemon=True).start()
from memvault.frontends.cli import main
sys.exit(main())
"""


def test_the_loop_repeats_until_interrupted(device, setting):
    setting(**dict.fromkeys(ALL_ON, "off") | {"schedule_index": "1s"})
    command = [sys.executable, "-c", INTERRUPTED, "schedule", "run", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    env = os.environ | device.env() | {"PYTHONPATH": str(REPO / "src")}
    with subprocess.Popen(command, env=env, **pipes) as loop:
        lines = [loop.stderr.readline() for _ in range(2)]
        Path("stop").touch()
        assert json.loads(loop.communicate()[0])["failed"] == []
    assert ["index: 0 sessions" in line for line in lines] == [True, True]
    assert "--once" in device.spawn("schedule", "run").err  # With no package.


@needs_sh
def test_entries_survive_an_awkward_path(device, tmp_path):
    root = tmp_path / """100% "Jo's" $HOME & co"""
    device.ok("init", root)
    cron, systemd, launchd = (
        device.ok("schedule", "print", s, "--vault", root) for s in ("cron", "systemd", "launchd")
    )
    line = cron["text"].split(None, 5)[5]
    assert "%" not in line.replace("\\%", "")
    subprocess.run(["/bin/sh", "-c", line.replace("\\%", "%")], env={}, check=True)
    assert device.ok("schedule", "status", "--vault", root)["jobs"][0]["ok"]
    assert plistlib.loads(launchd["text"].encode())["ProgramArguments"][-1] == str(root)
    assert """100%% \\"Jo's\\" $$HOME & co\"""" in systemd["text"]
