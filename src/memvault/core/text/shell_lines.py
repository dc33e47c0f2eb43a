"""Words as a line that this system's shells will read back as those words."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_PLAIN_MARKS = dict.fromkeys(map(ord, "-_./:@%+=,"), "a")


def shell_line(words: Sequence[str]) -> str:
    return windows_line(words) if os.name == "nt" else sh_line(words)


def sh_line(words: Sequence[str]) -> str:
    """As `shlex.join`, which would have a hook load `re`."""
    return " ".join(word if _is_plain(word) else "'" + word.replace("'", "'\"'\"'") + "'" for word in words)


def _is_plain(word: str) -> bool:
    return word.isascii() and word.translate(_PLAIN_MARKS).isalnum()


def windows_line(words: Sequence[str]) -> str:
    """One line for cmd, PowerShell and Git Bash, since a host seldom says which it will use."""
    spelled = [_windows_word(word.replace("\\", "/")) for word in words]
    # PowerShell takes a line that begins with a quote for a string, and its cure, `&`, breaks the other two.
    if len(spelled) > 1 and spelled[0][0] in "\"'":
        spelled[0] = spelled[0][1:3] + spelled[0][0] + spelled[0][3:]  # C:"/Program Files/python.exe"
    return " ".join(spelled)


def _windows_word(word: str) -> str:
    if word and all(letter.isalnum() or letter in "-_./:" for letter in word):
        return word
    # Between double quotes, PowerShell and Git Bash still expand these. Agents use those two, and not cmd.
    return f"'{word}'" if set(word) & set("$`") and "'" not in word else f'"{word}"'
