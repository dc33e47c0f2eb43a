"""Reading what `install` wrote in the scratch home folder, and running it as a host would."""

import json
import subprocess
from pathlib import Path

from memvault.frontends.hooks.formats import HOSTS
from memvault.frontends.install.hosts import places


def tree(folder):
    paths = sorted(Path(folder).rglob("*"))
    return {str(path): (path.stat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


def put(path, text):
    (Path.home() / path).parent.mkdir(parents=True, exist_ok=True)
    (Path.home() / path).write_bytes(text.encode())
    return Path.home() / path


def hook_commands(path, event=None):
    hooks = json.loads(Path(path).read_bytes())["hooks"]
    groups = (group for name, groups in hooks.items() if event in (None, name) for group in groups)
    handlers = (handler for group in groups for handler in group.get("hooks", [group]))
    lines = (
        each.get("command") or each.get("bash") or each["powershell"].removesuffix("; exit 0") for each in handlers
    )
    return [line for line in lines if "memvault" in line]


def installed(host, hook, project=None):
    (line,) = hook_commands(places(host, project and str(project)).hooks, HOSTS[host].events[hook])
    return line


def send(line, **event):
    """What a hook's line prints for an event. It must not fail."""
    done = subprocess.run(
        line, shell=True, input=json.dumps({"session_id": "1", **event}).encode(), capture_output=True
    )
    assert done.returncode == 0, done
    return done.stdout.decode()
