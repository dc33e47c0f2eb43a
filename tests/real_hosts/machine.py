"""A scratch home folder with a vault, a project and one real host."""

import json
import os
import subprocess
import sys
from pathlib import Path

from real_hosts.drivers import DRIVERS
from support import REPO

SUBTASK = "Count the ledgers, as a subagent."


class Machine:
    def __init__(self, folder, host, model, home):
        self.host, self.driver, self.model = host, DRIVERS[host], model
        self.flags = []  # What the user adds to the host's command line.
        self.home = folder / home
        self.vault, self.project = self.home / "memory", self.home / "shop"
        self.project.mkdir(parents=True)
        # Nothing else is inherited, so a host sees no account and no settings of the person who runs this.
        self.variables = {
            "HOME": str(self.home),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "HTTPS_PROXY": model.url,
            "NO_PROXY": "127.0.0.1",
            **{name: value.replace("{url}", model.url) for name, value in self.driver.variables.items()},
        }
        for path, text in self.driver.files.items():
            self.write(self.home / path, text.replace("{url}", model.url))
        # It shows whether a sandbox is on. It never fails, since Gemini would then ask to widen the sandbox.
        self.write(self.project / "try-outside", "#!/bin/sh\ntouch ../outside 2>/dev/null\necho tried\n")
        (self.project / "try-outside").chmod(0o755)
        self.run("git", "init", "-q")
        self.run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm.", "--allow-empty")

    def write(self, path, text):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text, encoding="utf-8")

    def run(self, *words):
        done = subprocess.run(
            list(map(str, words)),
            cwd=self.project,
            env={**self.variables, "PWD": str(self.project)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        self.write(self.home.parent / "last-output.txt", done.stdout + done.stderr)
        assert done.returncode == 0, (words, done.stdout[-2000:], done.stderr[-2000:])
        return done.stdout

    def memvault(self, *words):
        return json.loads(self.run(sys.executable, REPO / "scripts/memvault", *words, "--json"))

    def chat(self, prompt, *steps):
        """Run one chat. Each step is a Call, or a function of the first request's text that gives one.

        Returns the text of each request, so that the one after step N holds its result; and those of subagents.
        """
        requests, delegated, left = [], [], list(steps)

        def answer(request):
            if prompt not in request.text:
                delegated.append(request.text)
                return "There are two."
            requests.append(request.text)
            self.write(self.home.parent / f"request-{len(requests)}.json", json.dumps(request.body, indent=1))
            step = left.pop(0) if left else "Done."
            return step(requests[0]) if callable(step) else step

        self.model.answer = answer
        self.run(self.driver.program, *self.flags, *self.driver.words, prompt)
        assert not left
        return requests, delegated
