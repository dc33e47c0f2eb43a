"""Names inside the commands that memvault suggests."""

from __future__ import annotations


def shell_word(name: str) -> str:
    """The name as one word that a shell will not expand."""
    if name.replace("-", "").replace("_", "").replace(".", "").isalnum():
        return name
    import shlex

    return shlex.quote(name)
