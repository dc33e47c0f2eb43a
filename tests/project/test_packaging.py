"""Installed from a wheel or from a git URL, in a clean environment, every command runs."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import REPO, WINDOWS, needs

import memvault
from memvault.frontends.cli.commands import COMMANDS

# pip's own settings live in the real home folder, which the other fixtures hide.
PIP_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def quietly(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, env=PIP_ENVIRONMENT, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def install(tmp_path, source):
    checkout, venv = tmp_path / "checkout", tmp_path / "venv"
    checkout.mkdir()
    for name in ("src", "scripts", "skill", "templates"):
        shutil.copytree(REPO / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPO / name, checkout)
    quietly(sys.executable, "-m", "venv", "--without-pip", venv)
    if source == "wheel":
        quietly(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", checkout)
        target = f"{next(tmp_path.glob('dist/*.whl'))}[mcp]"
    else:
        for words in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m", "x"],
        ):
            quietly("git", *words, cwd=checkout)
        target = f"memvault[mcp] @ git+{checkout.as_uri().replace('file://', 'file://localhost')}"
    quietly(sys.executable, "-m", "pip", "--python", venv, "install", "--no-compile", target)
    shutil.rmtree(checkout)
    return venv / ("Scripts/memvault.exe" if WINDOWS else "bin/memvault")


@pytest.mark.parametrize("source", ["wheel", "git"])
@needs("git")
def test_the_demo_and_every_command_run(tmp_path, source):
    program, ran = install(tmp_path, source), set()

    def run(*words, stdin=""):
        ran.add(words[0])
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run([program, *words], input=stdin, capture_output=True, text=True, env=env)
        assert done.returncode == 0, done
        return json.loads(done.stdout) if "--json" in words else done.stdout

    assert run("--version") == f"memvault {memvault.__version__}\n"
    run("init", tmp_path / "demo", "--demo", "--default")
    run("open", "s")
    todo = run("add", "s", "todos", "One", "--json")["id"]
    note = tmp_path / "demo/context/s/CONTEXT.md"
    note.write_text(note.read_text().replace("## Todos\n", f"## Todos\n- [ ] Another ^{todo}\n"))
    run("resolve", todo, "--keep", "1")
    for words in (("edit", "s", todo, "Two"), ("tick", "s", todo), ("why", todo), ("remove", "s", todo)):
        run(*words)
    run("undo", run("history", "s", "--json")["events"][-1]["id"])
    run("apply", "s", "-", stdin="+ goal A goal")
    episode = ("--slug", "e", "--title", "E", "--kind", "topic", "--digest", "D", "--body", "-", "--json")
    run("recall", run("shelve", *episode, stdin="## Decisions\n- One\n")["id"])
    (tmp_path / "chat.txt").write_text("User: hello\nAssistant: hi\n")
    run("import", tmp_path / "chat.txt")
    run("promote", "s", "--to", "references/work/s.md", "--authorized", "file it")
    fact = run("add", "s", "facts", "The port is 80", "--tag", "E", "--source", "the log", "--json")["id"]
    for words in (("pin", fact), ("confirm", fact), ("retire", fact, "--why", "it moved"), ("review",), ("todos",)):
        run(*words)
    (tmp_path / "CLAUDE.md").write_text("- Never deploy at night\n")
    run("adopt", tmp_path / "CLAUDE.md", "--project", "shop-api", "--yes")
    assert "Never deploy at night" in run("export", "--project", "shop-api")
    assert "A goal" in run("brief", "s")
    assert "hookSpecificOutput" in run("hook", "session-start", stdin=json.dumps({"session_id": "1", "cwd": "."}))
    for line in (
        "log s leaked-word", "purge leaked-word --yes", "remember tea --user --tag U", "show s", "shape summary s",
        "search webhook", "changes", "stats", "close s", "archive --days 0 --yes", "restore s", "index", "provenance",
        "reflect shop-api", "link --yes", "decay", "score --out report.html", "sync", "schedule run --once", "mcp",
        "completion bash", "install --host claude-code --yes",
    ):  # fmt: skip
        run(*line.split())
    assert run("doctor", "--json")["notes"] == []
    assert COMMANDS.keys() <= ran
    skill = tmp_path / "home/.claude/skills/memvault/scripts/memvault"
    shutil.rmtree(tmp_path / "venv")
    assert (
        subprocess.run(
            [sys.executable, "-S", skill, "init", tmp_path / "new", "--demo"], capture_output=True
        ).returncode
        == 0
    )
