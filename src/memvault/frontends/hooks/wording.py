"""The commands that a hook shows to an agent, spelled so that they run as shown."""

from __future__ import annotations

from memvault.frontends.launcher import own_launcher, shell_line


def command_line(root: str, agent: str, words: str) -> str:
    return f"{shell_line(own_launcher())} {words} {shell_line(['--vault', root, '--agent', agent])}"


def word(text: str) -> str:
    """A name or path as one argument."""
    return shell_line([text])
