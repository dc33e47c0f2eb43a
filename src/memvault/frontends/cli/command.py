"""How a command is declared: its arguments, its examples, and a function from them to a reply."""

from __future__ import annotations

import sys

from memvault.errors import MemvaultError
from memvault.frontends.cli.output import Output, Table
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from types import SimpleNamespace
    from typing import Any

    from memvault.runner import Options
    from memvault.vault import Vault

    Argument = tuple[tuple[str, ...], dict[str, Any]]

MAX_INPUT_BYTES = 16 * 1024 * 1024


class BadValue(ValueError):
    """What an argument type raises, with the words for the user."""


class Reply(Record):
    """`result` becomes the JSON. `lines` is the text for people; a generator is run only when it is needed."""

    result: Record | dict[str, Any]
    lines: Iterable[str | Table] = ()
    faults: str = ""  # What a check found. If it is set, the exit code is 1.
    shows_plan: bool = True  # Whether the text begins with the steps of the batch.


class Call:
    """One run of a command."""

    def __init__(self, args: SimpleNamespace, output: Output) -> None:
        self.args = args
        self.output = output

    def given(self, *names: str) -> dict[str, Any]:
        """Those arguments, for a method whose parameters have the same names."""
        return {name: getattr(self.args, name) for name in names}

    @property
    def options(self) -> Options:
        """What the common flags ask of an operation."""
        args = self.args
        return {
            "agent": args.agent,
            "person": args.person,
            "dry_run": args.dry_run,
            "yes": args.yes,
            "authorized": args.authorized,
            "redact": args.redact,
            "warn": self.output.warn,
            "progress": self.output.progress,
        }

    @property
    def vault(self) -> Vault:
        from memvault.vault import Vault

        return Vault(self.args.vault, **self.options)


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
    from memvault.core.text.encoding import UnknownEncoding, decode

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
    return read_input("-") if value == "-" else value.removeprefix(LITERAL)


def amount(value: str) -> float:
    """An argument type: a finite number, zero or more."""
    try:
        if 0 <= (number := float(value)) < 1e12:
            return number
    except ValueError:
        pass
    raise BadValue(f"{value!r} is not a number of zero or more")


def count(value: str) -> int:
    """An argument type: a whole number, one or more."""
    if not value.isdecimal() or not 0 < int(value[:12]) < 10**9:
        raise BadValue(f"{value!r} is not a whole number of one or more")
    return int(value)


COMMON = (
    arg(
        "--vault", metavar="DIR", help="the vault (default: $MEMVAULT_VAULT, the nearest one above here, your default)"
    ),
    arg("--agent", metavar="NAME", help="the author (default: $MEMVAULT_AGENT, the host, your login name)"),
    arg("--person", metavar="NAME", help="in a team vault, who the user is (default: $MEMVAULT_PERSON, this device's)"),
    arg("--json", action="store_true", help="print one JSON object"),
    arg("--dry-run", action="store_true", help="give the result and the plan, and change nothing"),
    arg("--yes", "-y", action="store_true", help="confirm the plan of a batch"),
    arg("--authorized", metavar="TEXT", type=text, help="the user's own words, allowing what a rule would refuse"),
    arg("--redact", action="store_true", help="mask secrets instead of refusing them"),
)

# Marks the words after `--`. argparse's own handling of `--` differs between Python versions.
LITERAL = "\0"


SESSION = arg("session", metavar="SESSION")
CWD = arg("--cwd", metavar="DIR", help="find the project from this folder, and not from the working directory")
