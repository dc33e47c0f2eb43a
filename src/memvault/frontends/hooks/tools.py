"""What a host's tool call would do: the files that it reads or changes, and the session that it writes to."""

from __future__ import annotations

import os

from memvault.core.store.paths import place_of
from memvault.frontends.hooks.formats import HOSTS
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memvault.frontends.hooks.call import HookCall
    from memvault.frontends.hooks.shell import Simple

EDIT_TOOLS = {
    "claude-code": ("Write", "Edit", "MultiEdit", "NotebookEdit"),
    "codex": ("apply_patch", "Write", "Edit"),
    "cursor": ("Write", "Edit", "StrReplace", "Delete", "EditNotebook", "ApplyPatch"),
    "gemini": ("write_file", "replace"),
}
SHELL_TOOLS = {
    "claude-code": ("Bash", "PowerShell", "Monitor"),
    "codex": ("Bash", "shell", "shell_command", "exec_command"),
    "cursor": ("Shell",),
    "gemini": ("run_shell_command",),
}
_SESSION_COMMANDS = ("open", "add", "apply", "edit", "tick", "remove", "log", "close")
_SWITCHES = ("--", "--json", "--yes", "-y", "--dry-run", "--redact", "--clear", "--briefed")
# A shell line with none of these is not even parsed.
_TELLTALES = (">", "memvault", "tee", "rm", "unlink", "truncate", "touch", "sed", "perl", "cp", "mv", "ln ", "rsync",
              "install", "dd ", "pwsh", "powershell", "cmd")  # fmt: skip
_READERS = ("cat", "sed", "head", "tail", "nl", "less", "bat", "awk", "grep", "rg", "type", "get-content", "gc")
_UNQUOTED = str.maketrans({**dict.fromkeys(";&|\n()", " ; "), **dict.fromkeys("'\"<\0", " ")})
_LONGEST_READ = 2000  # Characters. A longer line carries a script or a file's content.
_PATCH_FILES = {"Add File": "replace", "Delete File": "replace", "Move to": "replace", "Update File": "edit"}


class FileChange(Record):
    path: str
    how: str  # replace, append or edit.
    content: str = ""  # What replaces the file, where that is known.
    edits: list[tuple[str, str, bool]] = []  # Old text, new text, and whether everywhere.


class ToolUse(Record):
    changes: list[FileChange] = []
    session: str = ""
    reads: list[str] = []


def read_tool_use(call: HookCall) -> ToolUse:
    tool, given = call.text("tool_name"), call.event.get("tool_input")
    given = given if isinstance(given, dict) else {"command": given}
    if "memvault" in tool:
        writes = tool.endswith((*_SESSION_COMMANDS, "shape"))
        return ToolUse(session=_text(given, "session") if writes else "")
    cwd = place_of(call.cwd, _text(given, "workdir", "working_directory", "dir_path", "cwd"))
    line = _text(given, "command", "cmd", "input", "patch")
    if isinstance(words := given.get("command"), list):
        import shlex

        line = str(words[-1]) if words and "*** Begin Patch" in str(words[-1]) else shlex.join(map(str, words))
    path = _text(given, "file_path", "notebook_path", "path", "target_file", "target_notebook", "absolute_path")
    if any(tool in host.read_tools for host in HOSTS.values()):
        return ToolUse(reads=[place_of(cwd, os.path.expanduser(path))] if path else [])
    if any(tool in tools for tools in EDIT_TOOLS.values()):
        return ToolUse([_edit(place_of(cwd, os.path.expanduser(path)), given)] if path else _patch(line, cwd))
    if not any(tool in tools for tools in SHELL_TOOLS.values()):
        return ToolUse()
    use = ToolUse(_patch(line, cwd) if "apply_patch" in line or line.startswith("*** ") else [], reads=_read(line, cwd))
    for windows in _readings(tool, line):
        from memvault.frontends.hooks.shell import commands, written

        for simple in commands(line, cwd, windows=windows):
            use.changes += [FileChange(path, how) for path, how in written(simple)]
            use.session = _session_named(simple) or use.session
    return use


def _read(line: str, cwd: str) -> list[str]:
    """The files that a shell line prints. A miss costs only a recall, so the line is split, and not parsed."""
    words = line[:_LONGEST_READ].translate(_UNQUOTED).split()
    if any(word in _READERS for word in words) and any(mark in line for mark in ('"', "'", "\\ ")):
        import shlex

        try:
            words += [";", *shlex.split(line[:_LONGEST_READ])]  # A path with a space is whole only in this reading.
        except ValueError:
            pass
    places, program = [], ""
    for word in filter(None, words):
        if word in (";", "&&", "|", "-c", "-lc", "-Command"):
            program = ""
        elif not program:
            program = os.path.basename(word).lower()
        elif program == "cd":
            cwd = place_of(cwd, word)
        elif program in _READERS and word[0] != "-" and os.path.isfile(place := place_of(cwd, word)):
            places.append(place)
    return list(dict.fromkeys(places))


def _readings(tool: str, line: str) -> tuple[bool, ...]:
    """For each way in which the line may be read, whether it is that of PowerShell and cmd."""
    if tool.lower() == "powershell":
        return (True,)
    if os.name == "nt":  # There a tool called Bash may run Git Bash or PowerShell, and the event does not say.
        return (False, True)
    return (False,) if any(telltale in line for telltale in _TELLTALES) else ()


def _text(given: dict[str, Any], *names: str) -> str:
    return next((value for name in names if isinstance(value := given.get(name), str) and value), "")


def _edit(path: str, given: dict[str, Any]) -> FileChange:
    edits = given["edits"] if isinstance(given.get("edits"), list) else [given] if "old_string" in given else []
    pairs = [
        (_text(edit, "old_string"), _text(edit, "new_string"), bool(edit.get("replace_all")))
        for edit in edits
        if isinstance(edit, dict)
    ]
    return FileChange(path, "edit" if pairs else "replace", _text(given, "content", "contents"), pairs)


def _patch(patch: str, cwd: str) -> list[FileChange]:
    """Codex's apply_patch format: a header for each file, then hunks of context, removed and added lines."""
    changes: list[FileChange] = []
    for line in patch.splitlines():
        header, _, path = line.strip().removeprefix("*** ").partition(": ")
        if line.lstrip().startswith("*** ") and header in _PATCH_FILES:
            if header == "Move to" and changes:
                changes[-1].how = "replace"
            changes.append(FileChange(place_of(cwd, path), _PATCH_FILES[header], edits=[("", "", False)]))
        elif changes and line.startswith("@@"):
            changes[-1].edits.append(("", "", False))
        elif changes and line[:1] in ("", " ", "+", "-") and os.path.basename(changes[-1].path) == "MOC.md":
            old, new, _everywhere = changes[-1].edits[-1]
            text = f"{line[1:]}\n"
            changes[-1].edits[-1] = (old + text * (line[:1] != "+"), new + text * (line[:1] != "-"), False)
            changes[-1].content += text * (line[:1] == "+")
    return changes


def _session_named(simple: Simple) -> str:
    """The SESSION of a memvault command that writes to one."""
    at = next((n for n, word in enumerate(simple.words[:4]) if os.path.basename(word) == "memvault"), None)
    if at is None and "--vault" in simple.words[1:] and simple.words[0].startswith("$"):
        at = 0  # Agents put a long path in a variable.
    names: list[str] = []
    rest = iter(simple.words[at + 1 :] if at is not None else ())
    for word in rest:
        if not word.startswith("-"):
            names.append(word)
        elif "=" not in word and word not in _SWITCHES:
            next(rest, "")
    return names[1] if names[1:] and names[0] in _SESSION_COMMANDS and not names[1].endswith(".md") else ""
