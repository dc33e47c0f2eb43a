"""How to spell a memvault command so that it runs on this machine, whatever is on the PATH."""

from __future__ import annotations

import os
import sys

from memvault.core.store.assets import asset_folder, base_python, in_installed_skill, own_script, skill_launcher
from memvault.core.text.shell_lines import sh_line, shell_line, windows_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def shebang(python: str) -> str:
    """The first lines of a script that runs itself under `python -S`."""
    if len(python.encode()) < 120 and len(python.split()) == 1:
        return f"#!{python} -S\n"
    # The kernel splits a shebang at spaces. The shell reads these lines as a command, and Python as a string.
    return f"#!/bin/sh\n'''exec' {sh_line([python])} -S \"$0\" \"$@\"\n' '''\n"


def in_plugin() -> bool:
    """Whether a host is running this checkout as a Claude Code plugin."""
    root = os.environ.get("CLAUDE_PLUGIN_ROOT")
    return bool(root) and os.path.realpath(f"{root}/scripts") == os.path.realpath(asset_folder("scripts"))


def own_launcher() -> list[str]:
    """The words that start the copy of memvault which is now running."""
    script = own_script()
    if in_installed_skill():
        return skill_launcher(script, base_python())
    if in_plugin() and _plugin_is_on_the_path():
        return ["memvault"]  # A permission rule for this outlasts the plugin's folder, which each version changes.
    if os.path.basename(sys.argv[0]) == "memvault" and _is_first_on_the_path(sys.argv[0]):
        return ["memvault"]
    return [base_python(), "-S", script]


def _is_first_on_the_path(script: str) -> bool:
    places = (os.path.join(folder, "memvault") for folder in os.environ.get("PATH", "").split(os.pathsep))
    if os.name != "nt" and not any(map(os.path.exists, places)):
        return False  # As for an installed hook, which is spared the import.
    import shutil

    return os.path.realpath(shutil.which("memvault") or "") == os.path.realpath(script)


def hook_line(script: str, python: str, words: Sequence[str]) -> str:
    """A hook's command, which cannot block the host even when memvault is gone.

    Claude Code and Codex block on exit code 2, which is Python's for a missing script. Gemini blocks on any code
    above 1, such as the shell's 127, and Copilot refuses a tool on any but 0.
    """
    if os.name == "nt":
        return windows_hook_line(script, python, words)
    return f"{sh_line([script, *words])} {or_carry_on(words[1])}"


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


def _plugin_is_on_the_path() -> bool:
    """Claude Code puts a plugin's bin/ there, unless a shell would misread its path. PowerShell cannot run it."""
    plain = all(letter.isalnum() or letter in "-_./@" for letter in os.environ["CLAUDE_PLUGIN_ROOT"])
    return plain and not (os.environ.get("CURSOR_VERSION") or os.environ.get("COPILOT_CLI"))


def own_command() -> str:
    return shell_line(own_launcher())


def command_line(root: str, agent: str, words: str) -> str:
    return f"{own_command()} {words} {shell_line(['--vault', root, '--agent', agent])}"


def word(text: str) -> str:
    """A name or path as one argument."""
    return shell_line([text])
