"""The command line of notes.py. Every reply is one line of JSON."""

from __future__ import annotations

import argparse
import os
import sys

from memvault.features.shaping.notebook import Notebook, NotesError, compact
from memvault.features.shaping.vocabulary import TAIL_LIMIT, TYPES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_COMMANDS = {
    "init": "start the notes; safe to repeat",
    "append": "append a signal, and reply with only its receipt",
    "tail": "the latest records",
    "summary": "how many records there are of each type",
    "export": "write every record to one JSON file",
    "verify": "find a changed, missing or reordered record; exits 1 if there is one",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise NotesError(f"{message}. See notes.py --help.")


def _parse_arguments(words: list[str]) -> argparse.Namespace:
    common = _Parser(add_help=False, argument_default=argparse.SUPPRESS)
    common.add_argument("--dir", help="the folder of the notes (default: the working directory)")
    common.add_argument("--dry-run", action="store_true", help="give the reply, and change nothing")
    common.add_argument("--json", "--yes", action="store_true", help="accepted, and without effect")
    parser = _Parser(prog="notes.py", description="Append-only shaping signals, with no vault.", parents=[common])
    commands = parser.add_subparsers(dest="command", required=True)
    made = {name: commands.add_parser(name, help=summary, parents=[common]) for name, summary in _COMMANDS.items()}
    made["append"].add_argument("--type", required=True, help=", ".join(TYPES))
    made["append"].add_argument("--text", required=True, help="the signal, or - to read it from stdin")
    made["append"].add_argument("--effect", help="what it changes for the artifact")
    made["tail"].add_argument("--limit", type=int, default=TAIL_LIMIT, help=f"default: {TAIL_LIMIT}")
    made["export"].add_argument("--output", metavar="FILE", help="default: session_export.json beside the notes")
    joined: list[str] = []
    for word in words:  # A text may start with a dash.
        joined.append(f"{joined.pop()}={word}" if joined[-1:] in (["--text"], ["--effect"]) else word)
    args = parser.parse_args(joined)
    # Before Python 3.13, argparse turns a value of `--` into an empty list.
    return argparse.Namespace(**{name: "--" if value == [] else value for name, value in vars(args).items()})


def _enclosing_vault(folder: str) -> str | None:
    while True:
        marked = any(os.path.isfile(os.path.join(folder, name)) for name in ("MOC.md", "SETTINGS.md"))
        if marked and any(os.path.isdir(os.path.join(folder, name)) for name in ("memory/user", "user memory")):
            return folder
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)


def _admitted(folder: str, texts: list[str]) -> list[str]:
    """Notes that are kept inside a vault pass its policy gate, and only that needs memvault itself."""
    root = _enclosing_vault(os.path.realpath(folder))
    if root is None:
        return texts
    above = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    sys.path.append(os.path.dirname(os.path.dirname(above)) if above.endswith("_data") else os.path.join(above, "src"))
    try:
        from memvault.core.policy.gate import admit
        from memvault.core.store.workspace import Workspace
        from memvault.errors import MemvaultError
    except ImportError:
        raise NotesError(f"{root} is a vault. Use `memvault shape` there, or another --dir.", 4) from None
    try:
        return [admit(Workspace(root), text, "signal") for text in texts]
    except MemvaultError as error:
        raise NotesError(error.message, error.exit_code) from None


def _reply(args: argparse.Namespace) -> dict[str, Any]:
    notebook = Notebook(getattr(args, "dir", "."), dry_run="dry_run" in args)
    if args.command == "append":
        text = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape").strip() if args.text == "-" else args.text
        fields = notebook.append(args.type, *_admitted(notebook.folder, [text, args.effect or ""]))
    elif args.command == "tail":
        fields = notebook.tail(args.limit)
    elif args.command == "export":
        fields = notebook.export(args.output)
    else:
        fields = getattr(notebook, args.command)()
    extras = {"warnings": notebook.warnings, "dry_run": notebook.dry_run}
    return {**fields, **{name: value for name, value in extras.items() if value}}


def main(words: list[str]) -> int:
    reply: dict[str, Any] = {"ok": True, "command": None}
    try:
        args = _parse_arguments(words)
        reply["command"] = args.command
        reply.update(_reply(args))
        code = 0 if reply["ok"] else 1
    except NotesError as error:
        reply, code = {"ok": False, "error": str(error)}, error.exit_code
    except OSError as error:
        reply, code = {"ok": False, "error": f"Could not use {error.filename or 'the notes'}: {error.strerror}."}, 2
    sys.stdout.buffer.write(f"{compact(reply)}\n".encode("utf-8", "backslashreplace"))
    return code
