"""PowerShell's and cmd's spellings, put as a POSIX shell would have them, so that one reader judges every line."""

from __future__ import annotations

import os
import re

_LIKE = {
    "tee": ("set-content", "sc", "out-file", "tee-object", "export-csv", "add-content", "ac", "tee"),
    "rm": ("remove-item", "ri", "del", "erase", "rd", "rmdir", "rm", "clear-content", "clc"),
    "touch": ("new-item", "ni"),
    "cp": ("copy-item", "cpi", "copy", "xcopy", "cp"),
    "mv": ("move-item", "mi", "move", "mv", "rename-item", "rni", "ren", "rename"),
    "cd": ("set-location", "sl", "chdir", "push-location", "cd"),
}
_PATHS = ("path", "literalpath", "filepath", "lp")
_TARGETS = ("destination", "newname", "name")
_OTHER_VALUES = ("value", "encoding", "itemtype", "type", "inputobject", "filter", "include", "exclude", "erroraction")
# [IO.File]::WriteAllText("a.md", ...
_DOT_NET_WRITE = r"""(?i)\[(?:System\.)?IO\.File\]::(?:(Append)|Write|Delete)\w*\(\s*('[^']*'|"[^"]*")"""


def posix_line(line: str) -> str:
    """A backslash parts folders in these shells, and a backtick escapes."""
    line = re.sub(r"`\r?\n|`(?=\w)", " ", line.replace("\\", "/")).replace("`", "\\")
    line = re.sub(r"(?i)\$env:(\w+)|%(\w+)%", lambda found: f"${{{found[1] or found[2]}}}", line)
    line = re.sub(_DOT_NET_WRITE, lambda found: f"; {'ac' if found[1] else 'sc'} {found[2]}; (", line)
    return re.sub(r"\{(?=\s)|(?<=\s)\}", ";", line)  # The commands in a block count too.


def posix_words(words: list[str]) -> list[str]:
    """`Set-Content -Value x -Path a.md` gives `tee a.md`. A command that is not known stays as it is."""
    name = words[0].lower() if words else ""
    like = next((like for like, names in _LIKE.items() if name in names), None)
    if like is None:
        return words
    paths, targets, unnamed = _arguments(words[1:])
    if not paths and unnamed:
        paths = unnamed.pop(0).split(",")
    paths = [path for path in paths if path]
    if like in ("cp", "mv"):
        target = [*targets, *unnamed, "."][0]
        if name.startswith(("ren", "rni")) and paths:
            target = os.path.join(os.path.dirname(paths[0]), target)
        return [like, *paths, target]
    if like == "touch" and targets:
        return [like, os.path.join(*paths[:1], targets[0])]
    if like == "rm":
        return [like, *paths, *(path for word in unnamed for path in word.split(",") if path)]
    appends = name in ("add-content", "ac") or any(word.lower() in ("-a", "-append") for word in words)
    return [like, *["-a"] * appends, *paths]


def _arguments(words: list[str]) -> tuple[list[str], list[str], list[str]]:
    """The paths and targets given by name, and the words given by position. A name may be cut short."""
    paths: list[str] = []
    targets: list[str] = []
    unnamed: list[str] = []
    rest = iter(words)
    for word in rest:
        name, _, value = word[1:].partition(":")
        known = next((each for each in (*_PATHS, *_TARGETS, *_OTHER_VALUES) if each.startswith(name.lower())), None)
        if not word.startswith("-"):
            unnamed += [] if re.fullmatch(r"/[a-zA-Z]", word) else [word]  # cmd's switches, such as /q.
        elif known and len(name) > 1:
            value = value or next(rest, "")
            paths += value.split(",") if known in _PATHS else []
            targets += [value] if known in _TARGETS else []
    return paths, targets, unnamed
