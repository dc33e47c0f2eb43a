import json
import os
import re
import shutil
import subprocess

import pytest
from support import missing


@pytest.fixture(autouse=True)
def scratch_hosts(monkeypatch):
    """These would lead an install out of the scratch home folder."""
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def repository(tmp_path):
    if not shutil.which("git"):
        pytest.skip(missing("git"))

    def make(path):
        folder = tmp_path / path
        folder.mkdir(parents=True)
        git = ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run([*git, "init", "-q"], check=True)
        subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", path], check=True)
        return folder

    return make


class Chat:
    """Plays a host: sends one chat's events to the hooks, and runs the commands that they show."""

    def __init__(self, device, host, cwd, name):
        self.device, self.host, self.cwd, self.name = device, host, str(cwd), name

    def send(self, hook, *flags, **fields):
        event = {"session_id": self.name, "cwd": self.cwd, **fields}
        done = self.device.run("hook", hook, "--host", self.host, *flags, stdin=json.dumps(event))
        assert (done.code, done.err) == (0, "")
        return done.json if done.out else None

    def context(self, hook, **fields):
        reply = self.send(hook, **fields) or {}
        return reply.get("additional_context") or reply.get("hookSpecificOutput", reply).get("additionalContext", "")

    def third_turn(self):
        replies = [self.context("prompt", prompt="go on") for _ in range(3)]
        assert replies[:2] == ["", ""]
        return replies[2]

    def run_shown(self, context, verb, **texts):
        """Run the first command shown for `verb`, from another folder and with no vault or agent in the environment."""
        shown = (line for line in context.splitlines() if re.search(rf"scripts/memvault'? {verb} ", line))
        if (line := next(shown, None)) is None:  # It is given in backticks, to be run like the update.
            start, session, end = re.search(r'(?m)^(.*) apply (\S+) ".*" --yes (.*)', context).groups()
            line = f"{start} {re.search(rf'`({verb} .*?)`', context)[1].replace('SESSION', session)} {end}"
        for placeholder, text in texts.items():
            line = line.replace(placeholder.replace("_", " "), text)
        self.send("pre-tool", tool_name="Bash", tool_input={"command": line})
        done = subprocess.run(line, shell=True, capture_output=True, text=True)
        assert done.returncode == 0, (line, done.stderr)
        return done.stdout


@pytest.fixture
def chat(device, monkeypatch):
    monkeypatch.delenv("MEMVAULT_AGENT")
    monkeypatch.setenv("MEMVAULT_DEVICE", device.name)
    return lambda host="claude-code", cwd=None, name="chat-1": Chat(device, host, cwd or os.getcwd(), name)


@pytest.fixture
def failures(device):
    log = device.state / "hook-errors.log"
    return lambda: [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


@pytest.fixture
def transcript(tmp_path):
    def make(*texts):
        records = (
            {"type": role, "uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None, "sessionId": "chat-1",
             "timestamp": "2031-02-03T10:00Z", "message": {"role": role, "content": [{"type": "text", "text": text}]}}
            for n, text in enumerate(texts)
            for role in [("user", "assistant")[n % 2]]
        )  # fmt: skip
        path = tmp_path / "chat-1.jsonl"
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return str(path)

    return make


@pytest.fixture
def setting(device):
    def write(**values):
        lines = device.read("SETTINGS.md").splitlines(keepends=True)
        kept = [line for line in lines[1:] if line.partition(":")[0] not in values]
        device.write("SETTINGS.md", "".join(["---\n", *(f"{k}: {v}\n" for k, v in values.items()), *kept]))

    return write
