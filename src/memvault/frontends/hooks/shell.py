"""Reading a shell command for the files that it plainly writes. It is a guard rail, not a sandbox."""

from __future__ import annotations

import os
import re

from memvault.core.store.paths import place_of
from memvault.frontends.hooks.windows_shells import posix_line, posix_words
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_HEREDOC = r"""(?ms)(?<!<)<<-?\s*(['"]?)(\w+)\1([^\n]*)\n.*?^\s*\2$"""
_HERE_STRING = r"""(?ms)@(['"])\s*$.*?^\1@"""
_TOKEN = r"""(?s)\#[^\n]*|(\d*>&[\d-]+|&?>>|[&\d]?>[|&]?|\d?<+|[;&|()\n`])|((?:[^\s;&|()<>`'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)"""  # noqa: E501
_QUOTED = r"""(?s)\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"|([^\\'"]+)"""
_PREFIXES = ("sudo", "env", "command", "nice", "nohup", "time", "then", "do", "else", "{", "git")


class Simple(Record):
    """One command of a line, with the folder that it runs in."""

    cwd: str
    words: list[str] = []
    redirects: list[tuple[str, str]] = []  # A path, and "append" or "replace".


def commands(line: str, cwd: str, depth: int = 3, *, windows: bool = False) -> Iterator[Simple]:
    """With `windows`, the line is read as PowerShell or cmd would read it."""
    if windows:
        line = posix_line(re.sub(_HERE_STRING, "''", line))
    if "<<" in line:
        line = re.sub(_HEREDOC, r"\3", line)
    simple, operator = Simple(cwd), ""
    folders: list[str] = []
    for found in re.finditer(_TOKEN, line.replace("\\\n", " ") + "\n"):
        mark, word = found.groups()
        if word:
            word = _unquote(word)
            if ">" in operator:
                simple.redirects.append((word, "append" if ">>" in operator else "replace"))
            elif not operator and (simple.words or not (word in _PREFIXES or word.partition("=")[1])):
                simple.words.append(word)
            operator = ""
        elif mark and ("<" in mark or ">" in mark):
            operator = "" if ">&" in mark[:-1] else mark
        elif mark:
            simple.words = posix_words(simple.words) if windows else simple.words
            yield simple
            name, *rest = simple.words or [""]
            if name in ("cd", "pushd"):
                cwd = place_of(cwd, rest[-1] if rest else os.path.expanduser("~"))
            elif depth:
                yield from _inner_commands(name, rest, cwd, depth - 1)
            if mark == "(":
                folders.append(cwd)
            elif mark == ")" and folders:
                cwd = folders.pop()
            simple, operator = Simple(cwd), ""


def _inner_commands(program: str, rest: list[str], cwd: str, depth: int) -> Iterator[Simple]:
    """Those of a line that is handed to another shell."""
    shell = program.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
    if shell in ("sh", "bash", "zsh") and rest[1:] and rest[0].endswith("c"):
        yield from commands(rest[1], cwd, depth)
    elif shell in ("powershell", "pwsh", "cmd"):
        start = next((n + 1 for n, word in enumerate(rest) if word.lower() in ("-c", "-command", "/c", "//c")), 0)
        yield from commands(" ".join(rest[start:]), cwd, depth, windows=True)


def _unquote(word: str) -> str:
    if "'" not in word and '"' not in word and "\\" not in word:
        return os.path.expandvars(os.path.expanduser(word))
    parts = re.findall(_QUOTED, os.path.expanduser(word))
    return "".join(escaped + single + os.path.expandvars(double + bare) for escaped, single, double, bare in parts)


def written(simple: Simple) -> Iterator[tuple[str, str]]:
    """Each path that a command writes, and how: append, replace, or edit where the change is unknown."""
    name, *rest = simple.words or [""]
    name = os.path.basename(name)
    flags = [word for word in rest if word.startswith("-")]
    operands = [word for word in rest if not word.startswith("-")]
    found = list(simple.redirects)
    if name == "tee":
        found += [(path, "append" if "-a" in flags or "--append" in flags else "replace") for path in operands]
    elif name in ("rm", "unlink", "truncate"):
        found += [(path, "replace") for path in operands]
    elif name == "touch":
        found += [(path, "append") for path in operands]
    elif name in ("sed", "perl") and any(re.match(r"-[a-zA-Z]*i|--in-place", flag) for flag in flags):
        found += [(path, "edit") for path in operands[1:] if "*" in path or _exists(simple, path)]
    elif name in ("cp", "mv", "ln", "rsync", "install") and len(operands) > 1:
        *sources, target = [*operands[1:], operands[0]] if rest[0] == "-t" else operands
        into = os.path.isdir(place_of(simple.cwd, target))
        found += [(os.path.join(target, os.path.basename(path)) if into else target, "replace") for path in sources]
        found += [(path, "replace") for path in sources if name == "mv"]
    elif name == "dd":
        found += [(word[3:], "replace") for word in operands if word.startswith("of=")]
    return ((place_of(simple.cwd, path), how) for path, how in found if not path.startswith("/dev/"))


def _exists(simple: Simple, path: str) -> bool:
    return "\0" not in path and os.path.lexists(place_of(simple.cwd, path))
