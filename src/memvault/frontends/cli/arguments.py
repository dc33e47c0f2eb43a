"""From a command line to a command's arguments."""

from __future__ import annotations

import sys

from memvault.errors import MemvaultError
from memvault.frontends.cli.command import COMMON, LITERAL, BadValue, Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import SimpleNamespace
    from typing import Any, NoReturn
else:
    SimpleNamespace = type(sys.implementation)  # As `types` has it, without the import.

_SWITCH = "store_true"


def parse(program: str, declared: Command, argv: Sequence[str]) -> SimpleNamespace:
    words = list(argv)
    if "--" in words:
        end = words.index("--")
        words[end:] = [word if word[:1] != "-" or word == "-" else LITERAL + word for word in words[end + 1 :]]
    values = parse_plain(declared, words) or parse_fully(program, declared, words)
    for name, value in values.items():
        if isinstance(value, str):
            values[name] = value.removeprefix(LITERAL)
        elif isinstance(value, list):
            values[name] = [word.removeprefix(LITERAL) if isinstance(word, str) else word for word in value]
    return SimpleNamespace(**values)


def parse_plain(declared: Command, words: list[str]) -> dict[str, Any] | None:
    """What argparse would give for a correct call of the usual kind, else None.

    Loading argparse is a tenth of a write, so it is kept for help, errors and unusual spellings.
    """
    flags: dict[str, str] = {}
    positions, rules = [], {}
    for names, options in (*declared.arguments, *COMMON):
        name = options.get("dest") or names[0].lstrip("-").replace("-", "_")
        rules[name] = options
        if names[0][0] != "-":
            positions.append(name)
        elif "nargs" not in options and options.get("action", _SWITCH) == _SWITCH:
            flags |= dict.fromkeys(names, name)
    needed = {name for name in positions if rules[name].get("nargs") != "?"}
    needed |= {name for name, options in rules.items() if options.get("required")}
    given: dict[str, Any] = {}
    rest = iter(words)
    for word in rest:
        name = flags.get(word) or (positions.pop(0) if positions else "")
        value = word if word not in flags else True if "action" in rules[name] else next(rest, "--")
        if not name or name in given or (isinstance(value, str) and value[:1] == "-" and value != "-"):
            return None
        given[name] = value
    if not needed <= given.keys() or any(v not in rules[name].get("choices", [v]) for name, v in given.items()):
        return None
    try:
        return {name: _value(options, given.get(name)) for name, options in rules.items()}
    except ValueError:
        return None


def _value(options: dict[str, Any], given: object) -> object:
    value = options.get("default", False if options.get("action") == _SWITCH else None) if given is None else given
    value = options["type"](value) if "type" in options and isinstance(value, str) else value
    return [value] if options.get("nargs") == "*" else value


def parse_fully(program: str, declared: Command, words: list[str]) -> dict[str, Any]:
    import argparse

    class Parser(argparse.ArgumentParser):
        def error(self, message: str) -> NoReturn:
            raise MemvaultError(
                "usage",
                f"{self.prog}: {message.replace(LITERAL, '')}.",
                f"See `{self.prog} --help`. Put -- before a text that starts with a dash.",
            )

    def explained(convert: Callable[[str], object]) -> Callable[[str], object]:
        def value(word: str) -> object:
            try:
                return convert(word)
            except BadValue as error:
                raise argparse.ArgumentTypeError(str(error)) from None

        return value

    examples = "".join(f"\n  {example}" for example in declared.examples)
    parser = Parser(
        prog=program,
        description="\n".join(line.strip() for line in (declared.run.__doc__ or "").split("\n")),
        epilog=f"examples:{examples}" if examples else None,
        allow_abbrev=False,
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=100, max_help_position=30),
    )
    for group, arguments in ((parser, declared.arguments), (parser.add_argument_group("common flags"), COMMON)):
        for names, options in arguments:
            typed: dict[str, Any] = {"type": explained(options["type"])} if "type" in options else {}
            group.add_argument(*names, **options | typed)
    optional = any("nargs" in options and names[0][0] != "-" for names, options in declared.arguments)
    return vars(parser.parse_intermixed_args(words) if optional else parser.parse_args(words))
