"""Writes docs/commands.md from the commands' own declarations. Run it with `make docs`."""

from pathlib import Path

from memvault.frontends.cli import commands
from memvault.frontends.cli.command import COMMON, Command

PAGE = Path(__file__).resolve().parents[2] / "docs" / "commands.md"
MARKER = "<!-- The rest of this page is written by `make docs`. -->"


def spelled(names, options):
    value = options.get("metavar") or "|".join(options.get("choices", ())) or names[0].lstrip("-").upper()
    if not names[0].startswith("-"):
        return value
    return names[0] if options.get("action", "").startswith("store_") else f"{names[0]} {value}"


def usage(names, options):
    optional = "nargs" in options if not names[0].startswith("-") else not options.get("required")
    return f"[{spelled(names, options)}]" if optional else spelled(names, options)


def explained(arguments):
    return [
        f"- `{spelled(*argument)}`: {argument[1]['help'] % argument[1]}"
        for argument in arguments
        if "help" in argument[1]
    ]


def section(name, declared):
    call = " ".join(["memvault", name, *(usage(*argument) for argument in declared.arguments)])
    parts = [
        f"### {name}",
        f"`{call}`",
        " ".join(declared.run.__doc__.split()),
        "\n".join(explained(declared.arguments)),
    ]
    return [*filter(None, parts), *(["```sh\n" + "\n".join(declared.examples) + "\n```"] if declared.examples else [])]


def render():
    parts = [
        PAGE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER,
        "## Common flags",
        "\n".join(explained(COMMON)),
    ]
    for task, group in commands.GROUPS.items():
        parts.append(f"## {task}")
        for name in group:
            loaded = commands.load(name)
            for sub, declared in ({"": loaded} if isinstance(loaded, Command) else loaded).items():
                parts += section(f"{name} {sub}".strip(), declared)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
