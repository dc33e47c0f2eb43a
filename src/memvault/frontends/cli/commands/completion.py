"""`completion`: shell completion scripts, made from the commands' own declarations."""

from __future__ import annotations

from memvault.core.markdown.sections import SESSION_SECTIONS
from memvault.frontends.cli import commands
from memvault.frontends.cli.command import COMMON, Call, Command, Reply, arg, command

_ZSH = """\
(( $+functions[compdef] )) || { autoload -U compinit && compinit }
autoload -U bashcompinit && bashcompinit
"""
_BASH = """\
_memvault() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} flags= words=
  case "${{COMP_WORDS[1]}}" in
{cases}
  esac
  if (( COMP_CWORD == 1 )); then words="{names}"; flags="--help --version"
  elif [[ ${{COMP_WORDS[1]}} == add ]] && (( COMP_CWORD == 3 )); then words="{sections}"
  elif (( COMP_CWORD > 2 )); then words=
  fi
  [[ $word == -* ]] && words=$flags
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _memvault memvault"""


def _vocabulary(name: str) -> tuple[list[str], list[str]]:
    """A command's flags, and the words that can follow its name."""
    loaded = commands.load(name)
    parts = [loaded] if isinstance(loaded, Command) else list(loaded.values())
    arguments = [argument for part in parts for argument in (*part.arguments, *COMMON)]
    flags = {flag for names, _ in arguments for flag in names if flag.startswith("--")}
    choices = [word for names, options in arguments if names[0][0] != "-" for word in options.get("choices", ())]
    return sorted(flags), choices if isinstance(loaded, Command) else list(loaded)


def _bash() -> str:
    cases = []
    for name in commands.COMMANDS:
        flags, words = _vocabulary(name)
        cases.append(f'    {name}) flags="{" ".join(flags)}"; words="{" ".join(words)}" ;;')
    return _BASH.format(cases="\n".join(cases), names=" ".join(commands.COMMANDS), sections=" ".join(SESSION_SECTIONS))


def _fish() -> str:
    lines = []
    for name, (_, summary) in commands.COMMANDS.items():
        flags, words = _vocabulary(name)
        lines.append(f'complete -c memvault -f -n __fish_use_subcommand -a {name} -d "{summary}"')
        offers = [*(f"-l {flag[2:]}" for flag in flags), *([f'-a "{" ".join(words)}"'] if words else [])]
        lines += [f'complete -c memvault -n "__fish_seen_subcommand_from {name}" {offer}' for offer in offers]
    return "\n".join(lines)


@command(
    arg("shell", choices=("bash", "zsh", "fish")),
    examples=('eval "$(memvault completion bash)"', "memvault completion fish | source"),
)
def run_completion(call: Call) -> Reply:
    """Print a script that completes commands, sections and flags."""
    shell = call.args.shell
    script = _fish() if shell == "fish" else _bash()
    if shell == "zsh":
        script = _ZSH + script
    return Reply({"script": script}, [script])
