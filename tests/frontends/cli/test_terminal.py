"""The command on a real pseudo-terminal, and in a pipe."""

import os
import subprocess
import sys

import pytest
from support import REPO, needs_sh, not_on_windows, only_on_windows

from memvault.frontends.cli import output

needs_terminal = not_on_windows("pseudo-terminal that Python can open")


def on_terminal(device, *args, typed=b"", flags=(), **env):
    ours, theirs = os.openpty()
    command = [sys.executable, *flags, REPO / "scripts/memvault", *args]
    environment = {**os.environ, **device.env(), "TERM": "xterm", "COLUMNS": "120", "NO_COLOR": "", **env}
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    os.write(ours, typed)
    shown = b""
    try:
        while chunk := os.read(ours, 4096):
            shown += chunk
    except OSError:  # How Linux says that the other end has closed.
        pass
    os.close(ours)
    return process.wait(), shown.decode()


@needs_terminal
def test_a_terminal_gets_colour_and_a_pipe_or_no_color_gets_none(device):
    device.ok("open", "auth", "--topic", "[bold]not markup[/bold]")
    coloured = on_terminal(device, "index")[1]
    assert "\x1b[" in coloured
    assert "─" in coloured
    for plain in (on_terminal(device, "index", NO_COLOR="1")[1], device.spawn("index").out):
        assert "\x1b" not in plain
        assert "auth" in plain
    assert "auth" in on_terminal(device, "index", flags=["-S"])[1]


@needs_terminal
def test_escape_sequences_in_a_note_do_not_reach_the_terminal(device):
    device.write("context/a/CONTEXT.md", "---\ntopic: x\n---\n## Todos\n- [ ] \x1b]0;owned\x07 text\n")
    assert "\x1b]" not in on_terminal(device, "show", "a")[1]


@pytest.mark.parametrize(("typed", "code", "status"), [(b"y\n", 0, "done"), (b"\n", 3, "active")])
@needs_terminal
def test_a_batch_shows_its_plan_and_asks(device, typed, code, status):
    device.ok("open", "auth", now="2001-01-01")
    exit_code, shown = on_terminal(device, "close", "--idle", "1", typed=typed)
    assert shown.index("context/auth/CONTEXT.md") < shown.index("Apply this plan?")
    assert shown.count("idle for") == 1
    assert (exit_code, device.ok("show", "auth")["status"]) == (code, status)


@only_on_windows
def test_the_old_console_gets_no_colour(monkeypatch, capsys):
    for name in ("WT_SESSION", "TERM_PROGRAM", "TERM", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    output.Output(as_json=False).warn("old")
    monkeypatch.setenv("WT_SESSION", "1")
    output.Output(as_json=False).warn("new")
    assert capsys.readouterr().err == "warning: old\n\x1b[33mwarning:\x1b[0m new\n"


def test_progress_appears_only_after_a_second_and_only_on_stderr(monkeypatch, capsys):
    clock = iter([0.0, 0.5, 1.5, 2.0])
    monkeypatch.setattr(output.time, "monotonic", lambda: next(clock))
    shown = output.Output(as_json=True)
    for done in (1, 2, 3):
        shown.progress("Reading notes", done, 4)
    monkeypatch.undo()
    assert tuple(capsys.readouterr()) == ("", "Reading notes: 50%\n")


@needs_sh
def test_bash_completes_commands_sections_and_flags(device):
    script = device.run("completion", "bash").out
    calls = "".join(
        f'\nCOMP_WORDS=({words}); COMP_CWORD={len(words.split()) - 1}; _memvault; echo "${{COMPREPLY[@]}}"'
        for words in (
            "memvault arch",
            "memvault add auth dec",
            "memvault add auth facts x --conf",
            "memvault schedule st",
        )
    )
    done = subprocess.run(["bash", "-c", script + calls], capture_output=True, text=True, check=True)
    assert done.stdout.split("\n") == ["archive", "decisions", "--confidence", "status", ""]
