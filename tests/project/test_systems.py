"""What differs between systems: letter case, clocks, drives, sandboxes and the version of Python."""

import json
import os
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest
from support import REPO, WINDOWS, Device, only_on_windows

from memvault.core.store import files
from memvault.core.store.paths import ignores_case


def test_the_users_own_folders_hide_nothing_whatever_their_case(tmp_path):
    device = Device(tmp_path / "vault", tmp_path / "state", "laptop")
    for folder in ("Context", "Memory/Work", "REFERENCES"):
        device.write(f"{folder}/mine.md", "My own note on otters.\n")
    device.ok("init", device.root, "--yes")
    device.ok("open", "auth", "--project", "shop")
    device.ok("add", "auth", "facts", "Otters hold hands", "--tag", "U")
    assert [row["session"] for row in device.ok("index")["sessions"]] == ["auth"]
    assert "Otters hold hands" in device.run("brief", "auth").out
    assert device.run("search", "otters").out.count("mine.md") == 3
    assert "folder_case" not in device.run("doctor", "--json").out
    device.ok("close", "auth", now="2001-01-01T00:00:00Z")
    assert device.ok("archive", "--days", "1", "--yes")["archived"] == ["auth"]


def test_sessions_that_arrive_in_a_folder_of_another_case_are_found_or_reported(device):
    device.ok("open", "auth")
    (device.root / "context").rename(device.root / "moving")
    (device.root / "moving").rename(device.root / "Context")
    reported = [f["path"] for f in device.run("doctor", "--json").json["findings"] if f["code"] == "folder_case"]
    found = [row["session"] for row in device.ok("index")["sessions"]]
    assert (found, reported) == ((["auth"], []) if ignores_case(str(device.root)) else ([], ["Context"]))


def test_a_date_before_1970_stops_nothing(device):
    device.ok("open", "old", now="1969-07-20T20:17:00Z")
    assert "updated: 1969" in device.read("context/old/CONTEXT.md")
    for command in ("index", "sync", "decay", "score", "brief"):
        device.ok(command)
    assert "1969-07-20" in device.read("context/_index.md")


@only_on_windows
def test_an_old_file_that_was_just_edited_is_not_trusted():
    now, old = time.time_ns() // 10**9 * 10**9, 10**18
    assert files.trusted(f"5:{old}:{old}")
    assert files.trusted(f"a-stamp:{old}")
    assert not files.trusted(f"5:{now}:{old}")


def test_promote_takes_backslashes_and_refuses_another_drive(device):
    device.write("drafts/otters.md", "They hold hands.\n")
    asked = ("--authorized", "file it")
    filed = device.ok("promote", r".\drafts\otters.md", "--to", r"references\notes\otters.md", *asked)
    assert (filed["source"], filed["path"]) == ("drafts/otters.md", "references/notes/otters.md")
    away = "Q:\\away\\a.md" if WINDOWS else "/away/a.md"
    for source, to in ((away, "references/notes/a.md"), ("drafts/otters.md", away)):
        assert device.fails(4, "promote", source, "--to", to, *asked)["error"]["code"] == "outside_vault"


def test_the_task_scheduler_entry_runs_as_this_device(device):
    root = device.root.rename(device.root.with_name("R&D's 笔记"))
    moved = Device(root, device.state, "desk")
    task = ElementTree.fromstring(moved.ok("schedule", "print", "task-scheduler")["text"].encode("ascii"))
    assert task.findtext(".//{*}Interval") == "PT5M"
    line = f"{task.findtext('.//{*}Command')} {task.findtext('.//{*}Arguments')}"
    bare = {name: value for name, value in os.environ.items() if not name.startswith("MEMVAULT_")}
    subprocess.run(line, shell=not WINDOWS, env=bare, check=True)
    assert {job["ok"] for job in moved.ok("schedule", "status")["jobs"] if job["every"] != "off"} == {True}


def run_script(prelude, script, *args, **options):
    """One of the scripts, in a process that first runs `prelude`."""
    start = "sys.argv.pop(0); sys.path[0] = os.path.dirname(sys.argv[0]); runpy.run_path(sys.argv[0], None, '__main__')"
    command = [sys.executable, "-S", "-c", f"import os, runpy, sys\n{prelude}\n{start}", REPO / "scripts" / script]
    return subprocess.run([*command, *args], input="{}", capture_output=True, encoding="utf-8", **options)


READ_ONLY = """
import errno, sqlite3
def sandbox(event, args):
    if event == "sqlite3.connect" and args[0] != ":memory:":
        raise sqlite3.OperationalError("unable to open database file")
    opens = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and not isinstance(args[0], int)
    if opens or event in ("os.mkdir", "os.rename", "os.remove"):
        raise OSError(errno.EROFS, "Read-only file system", args[0])
sys.addaudithook(sandbox)
os.access = lambda path, mode: not mode & os.W_OK
"""


@pytest.mark.parametrize("state", ["state", "never-made"])
def test_reads_need_no_writable_disk_and_a_refused_write_says_what_to_do(device, tmp_path, state):
    device.ok("open", "auth", "--project", "shop")
    device.ok("add", "auth", "facts", "Otters hold hands", "--tag", "U")
    env = os.environ | {"MEMVAULT_VAULT": str(device.root), "MEMVAULT_STATE": str(tmp_path / state)}
    for read in ("search otters", "brief auth", "show auth", "history auth"):
        done = run_script(READ_ONLY, "memvault", *read.split(), env=env)
        assert (done.returncode, "Otters hold hands" in done.stdout) == (0, True), (read, done.stderr)
    refused = run_script(READ_ONLY, "memvault", "add", "auth", "todos", "Feed them", env=env)
    assert refused.returncode == 2
    assert all(word in refused.stderr for word in ("sandbox", "--allow", "MCP"))


OLD = "sys.version_info, sys.version = (3, 9, 6), '3.9.6 (default)'"


def test_an_old_python_is_named_and_blocks_no_prompt():
    for script in ("memvault", "search.py"):
        done = run_script(OLD, script, "--json")
        assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (2, "old_python")
        assert all(word in done.stderr for word in ("3.9.6", "3.11", "python.org"))
    assert run_script(OLD, "memvault", "hook", "prompt").returncode == 0
    assert run_script(OLD, "memvault", "--vault", "v", "hook", "prompt").returncode == 1
