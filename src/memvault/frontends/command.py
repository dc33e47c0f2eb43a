"""How a command is declared: its arguments, its examples, and a function from them to a reply."""

from __future__ import annotations

import argparse
import sys

from memvault.errors import MemvaultError
from memvault.frontends.output import Output, Table
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any, NoReturn

    from memvault.api.vault import Vault

    Argument = tuple[tuple[str, ...], dict[str, Any]]

MAX_INPUT_BYTES = 16 * 1024 * 1024


class Reply(Record):
    """`result` becomes the JSON. `lines` is the text for people; a generator is run only when it is needed."""

    result: Record | dict[str, Any]
    lines: Iterable[str | Table] = ()
    faults: str = ""  # What a check found. If it is set, the exit code is 1.


class Call:
    """One run of a command."""

    def __init__(self, args: argparse.Namespace, output: Output) -> None:
        self.args = args
        self.output = output

    @property
    def vault(self) -> Vault:
        """The vault that the common flags name, with those flags as its options."""
        from memvault.api.vault import Vault

        args, output = self.args, self.output
        return Vault(
            args.vault, agent=args.agent, dry_run=args.dry_run, yes=args.yes, authorized=args.authorized,
            redact=args.redact, warn=output.warn, progress=output.progress,
        )  # fmt: skip


class Command(Record):
    run: Callable[[Call], Reply]
    arguments: Sequence[Argument]
    examples: Sequence[str]


def arg(*names: str, **options: Any) -> Argument:
    """The arguments of one `add_argument` call."""
    return names, options


def command(*arguments: Argument, examples: Sequence[str] = ()) -> Callable[[Callable[[Call], Reply]], Command]:
    """Declare a command. The function's docstring is its description in `--help`."""
    return lambda run: Command(run, arguments, examples)


def read_input(path: str) -> str:
    """The text of a file that the caller named, or of stdin for `-`."""
    from memvault.text.encoding import UnknownEncoding, decode

    if path == "-":
        data = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1) if sys.stdin else b""
    else:
        with open(path, "rb") as file:
            data = file.read(MAX_INPUT_BYTES + 1)
    name = "stdin" if path == "-" else path
    if len(data) > MAX_INPUT_BYTES:
        raise MemvaultError("too_large", f"{name} is over {MAX_INPUT_BYTES >> 20} MB.", "Give a smaller text.")
    try:
        return decode(data)[0]
    except UnknownEncoding as error:
        raise MemvaultError("unknown_encoding", f"{name} cannot be read: {error}.", "Save it as UTF-8.") from None


def text(value: str) -> str:
    """An argument type: the text itself, or stdin for `-`."""
    return read_input("-") if value == "-" else value.removeprefix(_LITERAL)


def amount(value: str) -> float:
    """An argument type: a finite number, zero or more."""
    try:
        if 0 <= (number := float(value)) < 1e12:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{value!r} is not a number of zero or more")


def count(value: str) -> int:
    """An argument type: a whole number, one or more."""
    if not value.isdecimal() or not 0 < int(value[:12]) < 10**9:
        raise argparse.ArgumentTypeError(f"{value!r} is not a whole number of one or more")
    return int(value)


COMMON = (
    arg(
        "--vault", metavar="DIR", help="the vault (default: $MEMVAULT_VAULT, the nearest one above here, your default)"
    ),
    arg("--agent", metavar="NAME", help="the author (default: $MEMVAULT_AGENT, the host, your login name)"),
    arg("--json", action="store_true", help="print one JSON object"),
    arg("--dry-run", action="store_true", help="give the result and the plan, and change nothing"),
    arg("--yes", "-y", action="store_true", help="confirm the plan of a batch"),
    arg("--authorized", metavar="TEXT", type=text, help="the user's own words, allowing what a rule would refuse"),
    arg("--redact", action="store_true", help="mask secrets instead of refusing them"),
)

# Marks the words after `--`. argparse's own handling of `--` differs between Python versions.
_LITERAL = "\0"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise MemvaultError(
            "usage",
            f"{self.prog}: {message.replace(_LITERAL, '')}.",
            f"See `{self.prog} --help`. Put -- before a text that starts with a dash.",
        )


def parse(program: str, declared: Command, argv: Sequence[str]) -> argparse.Namespace:
    examples = "".join(f"\n  {example}" for example in declared.examples)
    parser = _Parser(
        prog=program, description=declared.run.__doc__, epilog=f"examples:{examples}" if examples else None,
        allow_abbrev=False,
        # A fixed width spares argparse the import that finds the terminal's.
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=100, max_help_position=30),
    )  # fmt: skip
    for names, options in declared.arguments:
        parser.add_argument(*names, **options)
    common = parser.add_argument_group("common flags")
    for names, options in COMMON:
        common.add_argument(*names, **options)
    words = list(argv)
    if "--" in words:
        end = words.index("--")
        words[end:] = [word if word[:1] != "-" or word == "-" else _LITERAL + word for word in words[end + 1 :]]
    optional = any("nargs" in options and names[0][0] != "-" for names, options in declared.arguments)
    args = parser.parse_intermixed_args(words) if optional else parser.parse_args(words)
    for name, value in vars(args).items():
        if isinstance(value, str):
            setattr(args, name, value.removeprefix(_LITERAL))
        elif isinstance(value, list):
            setattr(args, name, [word.removeprefix(_LITERAL) if isinstance(word, str) else word for word in value])
    return args
