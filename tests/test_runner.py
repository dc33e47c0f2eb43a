"""What holds for every operation: purged text stays hidden, and printing never decides the exit code."""

import json
import os
import pickle
import shutil
import subprocess
import sys

import pytest
from support import REPO, Device, needs

from memvault import MemvaultError, Vault
from memvault.errors import NeedsConfirmation
from memvault.records import Result, Step, plain
from memvault.runner import run

SECRET = "zebra-walnut 4471 <memvault> opens-the-north-door"
TRACES = ("zebra", "north-door")


def assert_hidden(shown):
    assert not [trace for trace in TRACES if trace in str(shown)], shown


@pytest.fixture
def late(device, tmp_path):
    """A vault that has purged SECRET. Calling it lets in what a second device wrote without knowing that."""
    device.ok("open", "s")
    shutil.copytree(device.root, tmp_path / "other")
    other = Device(tmp_path / "other", tmp_path / "other-state", "desktop")
    device.ok("add", "s", "status", f"The code is {SECRET}")
    device.ok("purge", SECRET, "--yes")

    def arrive(*commands):
        replies = [other.ok(*words, agent="codex") for words in commands]
        for path in ("context/_changes/desktop", "context/s", "memory"):
            shutil.copytree(other.root / path, device.root / path, dirs_exist_ok=True)
        return replies

    return arrive


# The padding puts the text across the places where one output or another cuts a line.
@pytest.mark.parametrize("padding", [0, 40, 120, 220, 480])
def test_no_command_or_hook_shows_a_purged_text_that_arrives_late(device, late, padding):
    def hook(name):
        event = {"session_id": "1", "cwd": ".", "prompt": "What is the code?"}
        return device.run("hook", name, stdin=json.dumps(event)).out

    hook("session-start")
    text = f"{'x' * padding} {SECRET} is the code"
    guess, *_ = late(
        ("remember", text, "--user", "--tag", "I", "--confidence", "low"),
        ("add", "s", "decisions", "Keep the code", "--why", text),
        ("add", "s", "todos", text),
    )
    assert "zebra" in device.read("memory/user/MEMORY.md")
    commands = (
        ["provenance"], ["show", "s"], ["brief", "s"], ["brief", "s", "--budget", "160"], ["search", "code"],
        ["history", "s"], ["changes"], ["why", guess["id"]], ["score"], ["close", "s", "--dry-run"],
    )  # fmt: skip
    for words in commands:
        for done in (device.run(*words), device.run(*words, "--json")):
            assert done.code in (0, 1), done
            assert_hidden((words, done))
    told = "".join([*(hook("prompt") for _ in range(3)), hook("session-start")])
    assert "Keep the code" in told
    assert_hidden(told)


def test_results_plans_and_warnings_are_hidden_and_ids_and_paths_are_not(device, late):
    warnings = []

    def operation(ws):
        ws.warn(f"Mind {SECRET}")
        ws.steps.append(Step("add", SECRET, SECRET))
        return Result()

    root = str(device.root)
    assert run(root, {"warn": warnings.append}, operation).plan == (Step("add", SECRET, "(purged)"),)
    assert warnings == ["Mind (purged)"]
    assert run(root, {}, lambda ws: f"Say {SECRET}") == "Say (purged)"
    assert run(root, {}, lambda ws: {"id": SECRET, "rows": [(1, SECRET)]}) == {"id": SECRET, "rows": [(1, "(purged)")]}


@pytest.mark.parametrize(
    "error",
    [
        MemvaultError("bad", f"Not {SECRET}", f"Try {SECRET}", near=[SECRET]),
        NeedsConfirmation("Waiting", [Step("add", "a.md", SECRET)], "1"),
        PermissionError(13, "Denied", SECRET),
        KeyError(SECRET),
    ],
    ids=lambda error: type(error).__name__,
)
def test_errors_are_hidden(device, late, error):
    def operation(ws):
        raise error

    with pytest.raises((MemvaultError, KeyError)) as caught:
        run(str(device.root), {}, operation)
    shown = [str(caught.value), plain(vars(caught.value))]
    assert "(purged)" in str(shown)
    assert_hidden(shown)


@needs("git")
def test_the_working_directory_is_an_option_of_the_vault_and_of_each_call(device, tmp_path):
    for name in ("shop", "docs"):
        subprocess.run(["git", "init", "-q", tmp_path / name], check=True)
    vault = Vault(device.root, cwd=tmp_path / "shop")
    assert (vault.open("a").project, vault.open("b", cwd=str(tmp_path / "docs")).project) == ("shop", "docs")
    assert (vault.brief().project, Vault(device.root).brief().project) == ("shop", None)


def test_a_reader_that_has_gone_is_no_fault(device):
    device.ok("open", "s")
    reader, broken_pipe = os.pipe()
    os.close(reader)
    command = [sys.executable, "-S", REPO / "scripts/memvault", "show", "s"]
    done = subprocess.run(command, stdout=broken_pipe, stderr=subprocess.PIPE, env=os.environ | device.env())
    os.close(broken_pipe)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full")
@pytest.mark.parametrize("redirection", [">/dev/full", ">/dev/full 2>&1", ">&- 2>&-", ">&0 2>&0"])
def test_a_stream_that_fails_changes_no_exit_code(device, redirection):
    device.ok("open", "s")
    device.ok("add", "s", "status", "Deployed " + "x" * 20_000)  # More than a buffer, so that a print itself fails.
    reader, broken_pipe = os.pipe()
    os.close(reader)
    expected = (
        (0, "add", "s", "todos", "Saved"),
        (0, "close", "s"),  # It warns.
        (0, "show", "s", "--json"),
        (0, "add", "--help"),
        (2, "show", "nowhere"),
        (3, "purge", "Deployed"),
        (4, "add", "s", "facts", "No tag", "--json"),
    )
    for code, *words in expected:
        command = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-S", REPO / "scripts/memvault", *words]
        done = subprocess.run(command, stdin=broken_pipe, stderr=subprocess.PIPE, env=os.environ | device.env())
        assert done.returncode == code, (words, done.stderr)
        assert b"Traceback" not in done.stderr
    os.close(broken_pipe)
    assert device.texts("s", "todos") == ["Saved"]


@pytest.mark.parametrize(
    "error", [MemvaultError("usage", "No.", "Try this.", line=3), NeedsConfirmation("Sure?", [Step("move", "a")], "p1")]
)
def test_an_error_can_come_back_from_another_process(error):
    back = pickle.loads(pickle.dumps(error))
    assert (type(back), str(back), vars(back)) == (type(error), str(error), vars(error))
