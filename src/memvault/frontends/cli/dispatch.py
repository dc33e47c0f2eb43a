"""Running a command: one place turns results and errors into output and an exit code."""

from __future__ import annotations

import io
import os
import sys

from memvault import __version__
from memvault.errors import MemvaultError, NeedsConfirmation, did_you_mean, io_error
from memvault.frontends.cli import commands
from memvault.frontends.cli.arguments import parse
from memvault.frontends.cli.command import Call, Command, Reply
from memvault.frontends.cli.output import Output, plan_table, runnable
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

_FLAGS_WITH_VALUES = ("--vault", "--agent", "--person", "--authorized", "--context")


def run_program(words: list[str]) -> int:
    def dispatch(output: Output) -> int:
        name = _take_command("memvault", words, commands.COMMANDS)
        if name is None:
            if "--version" in words and output.as_json:
                output.json({"ok": True, "version": __version__})
            else:
                output.lines([f"memvault {__version__}"] if "--version" in words else _overview())
            return 0
        return _execute(f"memvault {name}", commands.load(name), words, output)

    return _guarded(words, dispatch)


def run_command(program: str, declared: Command | dict[str, Command], words: list[str]) -> int:
    return _guarded(words, lambda output: _execute(program, declared, words, output))


def _take_command(program: str, words: list[str], known: Collection[str]) -> str | None:
    """Remove and return the first word that is no flag. None if only help or the version is wanted."""
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in _FLAGS_WITH_VALUES else 1
    if at >= len(words) or words[at] == "help":
        if at + 1 < len(words):  # `help add` is `add --help`.
            words[at:] = [*words[at + 1 :], "--help"]
            return _take_command(program, words, known)
        if not words or {"--help", "-h", "--version", "help"}.intersection(words):
            return None
        raise MemvaultError("usage", f"{program} needs a command.", f"See `{program} --help`.")
    if words[at] not in known:
        raise MemvaultError(
            "usage",
            f"{program} has no command {words[at]!r}.",
            f"{did_you_mean(words[at], known)}See `{program} --help`.",
        )
    return words.pop(at)


def _overview() -> list[str]:
    lines = [
        "memvault: a shared memory for AI agents, kept as Markdown.",
        "",
        "usage: memvault COMMAND [ARGUMENTS] [--vault DIR] [--json]",
    ]
    for task, group in commands.GROUPS.items():
        lines += ["", f"{task}:", *(f"  {name:<12}{summary}" for name, (_, summary) in group.items())]
    return [
        *lines, "", "examples:", "  memvault init ~/memory --default",
        '  memvault open auth --topic "Move login to OAuth"',
        '  memvault add auth facts "Deploys freeze on Fridays" --tag U', '  memvault search "deploy freeze"', "",
        "`memvault COMMAND --help` gives a command's flags and examples.",
    ]  # fmt: skip


def _execute(program: str, declared: Command | dict[str, Command], words: list[str], output: Output) -> int:
    if isinstance(declared, dict):
        name = _take_command(program, words, declared)
        if name is None:
            listed = (
                f"  {sub:<12}{(each.run.__doc__ or '').strip().splitlines()[0]}" for sub, each in declared.items()
            )
            output.lines([f"usage: {program} COMMAND ...", "", *listed])
            return 0
        program, declared = f"{program} {name}", declared[name]
    call = Call(parse(program, declared, words), output)
    while True:
        try:
            return _print(declared.run(call), call)
        except NeedsConfirmation as pending:
            if output.as_json or not (sys.stdin and sys.stdin.isatty() and sys.stderr and sys.stderr.isatty()):
                raise
            output.lines([plan_table(pending.plan)], to_stderr=True)
            print("Apply this plan? [y/N] ", end="", file=sys.stderr, flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                output.note("Nothing was changed.")
                return pending.exit_code
            call.args.yes = pending.plan_id  # Only the plan that was shown.


def _print(reply: Reply, call: Call) -> int:
    result, output, dry_run = reply.result, call.output, call.args.dry_run
    plan = getattr(result, "plan", ())
    if output.as_json:
        fields = {"ok": not reply.faults, **(result.fields() if isinstance(result, Record) else result)}
        if plan or dry_run:
            fields.update(plan=plan, dry_run=dry_run)
        if reply.faults:
            fields["error"] = {"code": "faults_found", "message": reply.faults, "hint": "Each finding gives its fix."}
        output.json(fields)
    else:
        shown = isinstance(call.args.yes, str)  # It was, when the user was asked.
        output.lines([plan_table(plan)] if plan and reply.shows_plan and not shown else [])
        output.lines(reply.lines)
        if dry_run:
            output.note("Dry run: nothing was changed.")
    return 1 if reply.faults else 0


def _guarded(words: Sequence[str], action: Callable[[Output], int]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    output = Output("--json" in (words[: words.index("--")] if "--" in words else words))
    try:
        return action(output)
    except MemvaultError as error:
        return _report(error, output)
    except OSError as error:
        return _report(io_error(error), output)
    except KeyboardInterrupt:
        _report(
            MemvaultError(
                "interrupted", "Interrupted.", "Each change is whole or absent; `memvault changes` shows which."
            ),
            output,
        )
        return 130
    except Exception as error:
        if os.environ.get("MEMVAULT_DEBUG"):
            raise
        hint = "This is a bug. `memvault changes` shows what was saved; MEMVAULT_DEBUG=1 shows where it failed."
        return _report(MemvaultError("internal", f"Unexpected {type(error).__name__}: {error}", hint), output)
    finally:
        output.flush()


def _report(error: MemvaultError, output: Output) -> int:
    from memvault.core.policy.gate import redact

    # An error quotes what was typed, and a secret can be typed in the wrong place.
    error.message, error.hint = redact(None, error.message), redact(None, error.hint)
    error.hint = runnable(error.hint)
    if output.as_json:
        described = {"code": error.code, "message": error.message, "hint": error.hint}
        output.json({"ok": False, **error.details, "error": described})
    else:
        output.lines([plan_table(error.plan)] if isinstance(error, NeedsConfirmation) else [])
        output.note(f"error: {error.message}\n{error.hint}")
    return error.exit_code
