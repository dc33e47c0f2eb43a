"""From a vague request to an approved artifact, with each refusal on the way."""

import itertools
import shlex
from pathlib import Path

from memvault.core.text.digests import digest
from memvault.features.shaping import signal_commands

TRANSCRIPT = Path(__file__).with_name("transcript.txt").read_text(encoding="utf-8")


def replay(device):
    for line in TRANSCRIPT.splitlines():
        if not line or line.startswith(("# ", "$ ")):
            yield line
        if line.startswith("$ echo "):
            _, _, text, _, name = shlex.split(line)
            Path(name).write_text(f"{text}\n", encoding="utf-8")
        elif line.startswith("$ memvault "):
            done = device.run(*shlex.split(line)[2:])
            yield from (done.out + done.err).splitlines()
            yield from [f"[exit {done.code}]"] if done.code else []


def test_the_transcript(device, monkeypatch):
    numbers = itertools.count()
    monkeypatch.setattr(signal_commands, "random_hex", lambda digits: digest(str(next(numbers)), digits))
    device.ok("open", "guide")
    assert list(replay(device)) == TRANSCRIPT.splitlines()
    assert device.texts("guide", "decisions") == ["New backend engineers", "English only", "One page"]
