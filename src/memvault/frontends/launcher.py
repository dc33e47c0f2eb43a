"""How to spell a memvault command so that it runs on this machine, whatever is on the PATH."""

from __future__ import annotations

import os
import sys

from memvault.core.store.assets import asset_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def base_python() -> str:
    """This Python, outside any virtual environment: the skill needs no package, and outlives a deleted one."""
    base = getattr(sys, "_base_executable", "")
    return base if base and os.path.isfile(base) else sys.executable


def shebang(python: str) -> str:
    """The first lines of a script that runs itself under `python -S`."""
    if len(python.encode()) < 120 and len(python.split()) == 1:
        return f"#!{python} -S\n"
    # The kernel splits a shebang at spaces. The shell reads these lines as a command, and Python as a string.
    return f"#!/bin/sh\n'''exec' {_sh_line([python])} -S \"$0\" \"$@\"\n' '''\n"


def own_script() -> str:
    return os.path.join(asset_folder("scripts"), "memvault")


def in_installed_skill() -> bool:
    return os.path.isfile(os.path.join(asset_folder("skill"), "scripts", "memvault"))


def in_plugin() -> bool:
    """Whether a host is running this checkout as a Claude Code plugin."""
    root = os.environ.get("CLAUDE_PLUGIN_ROOT")
    return bool(root) and os.path.realpath(f"{root}/scripts") == os.path.realpath(asset_folder("scripts"))


def skill_launcher(script: str, python: str) -> list[str]:
    return [python, "-S", script] if os.name == "nt" else [script]


def own_launcher() -> list[str]:
    """The words that start the copy of memvault which is now running."""
    script = own_script()
    if in_installed_skill():
        return skill_launcher(script, base_python())
    if in_plugin() and not os.environ.get("CURSOR_VERSION"):
        return ["memvault"]  # Claude Code puts a plugin's bin/ on the PATH, and its folder changes with each version.
    if os.path.basename(sys.argv[0]) == "memvault":
        import shutil

        if (found := shutil.which("memvault")) and os.path.realpath(found) == os.path.realpath(sys.argv[0]):
            return ["memvault"]
    return [base_python(), "-S", script]


def shell_line(words: Sequence[str]) -> str:
    return windows_line(words) if os.name == "nt" else _sh_line(words)


def _sh_line(words: Sequence[str]) -> str:
    import shlex  # It loads `re`, which a hook with nothing to say does without.

    return shlex.join(words)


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


def hook_line(script: str, python: str, words: Sequence[str]) -> str:
    """A hook's command, which cannot block the host even when memvault is gone.

    Claude Code and Codex block on exit code 2, which is Python's for a missing script. Gemini blocks on any code
    above 1, such as the shell's 127, and Copilot refuses a tool on any but 0.
    """
    if os.name == "nt":
        return windows_hook_line(script, python, words)
    return f"{_sh_line([script, *words])} {or_carry_on(words[1])}"


def or_carry_on(hook: str) -> str:
    """The end of a hook's line in sh. A dead hook says so once, at the start of a chat."""
    message = '{"systemMessage": "memvault could not start, so this chat has no memory. Run: memvault doctor --fix"}'
    return f"|| echo '{message}'" if hook == "session-start" else "|| true"


def windows_hook_line(script: str, python: str, words: Sequence[str]) -> str:
    """The three shells share no `||`, and no way to quote `$` and `%`. So Python is given the paths as literals."""

    def literal(text: str) -> str:
        kept = (
            each if each.isalnum() or each in " -_./:" else f"\\U{ord(each):08x}" for each in text.replace("\\", "/")
        )
        return f"'{''.join(kept)}'"

    shown, rest = words[:4], ",".join(map(literal, words[4:]))
    code = (
        f"import os,sys;__file__=sys.argv[0]={literal(script)};sys.argv+=[{rest}];"
        "sys.path.insert(0,os.path.dirname(__file__));os.path.isfile(__file__) and exec(open(__file__,'rb').read())"
    )
    return f'{windows_line([python, "-I", "-S", "-c"])} "{code}" {windows_line(shown)}'


def add_package(requirement: str) -> str:
    """The command that adds a package to this Python. What `uv tool` and pipx make has no pip of its own."""
    import importlib.util

    if os.path.isfile(os.path.join(sys.prefix, "pipx_metadata.json")):
        return shell_line(["pipx", "inject", os.path.basename(sys.prefix), requirement])
    in_environment = sys.prefix != sys.base_prefix
    if in_environment and importlib.util.find_spec("pip") is None:
        return shell_line(["uv", "pip", "install", "--python", sys.executable, requirement])
    return shell_line([sys.executable, "-m", "pip", "install", requirement])


def command_line(root: str, agent: str, words: str) -> str:
    return f"{shell_line(own_launcher())} {words} {shell_line(['--vault', root, '--agent', agent])}"


def word(text: str) -> str:
    """A name or path as one argument."""
    return shell_line([text])
