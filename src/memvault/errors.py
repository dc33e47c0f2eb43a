"""Every error that a user should see. Each class owns an exit code."""

from __future__ import annotations

from memvault.records import Finding, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence


class MemvaultError(Exception):
    """Bad input or an I/O error. `message` says what and where, `hint` what to do."""

    exit_code = 2

    def __init__(self, code: str, message: str, hint: str, **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint
        self.details = details

    def __reduce__(self) -> tuple[object, ...]:
        """So that it can come back from another process. Pickle would call `__init__` with the message alone."""
        return Exception.__new__, (type(self), *self.args), vars(self)

    def finding(self, path: str, line: int = 1) -> Finding:
        """For a command over many files, which reports the fault and goes on."""
        return Finding(path, line, self.code, self.message, self.hint)


class NeedsConfirmation(MemvaultError):
    """A batch was planned and not applied. Pass `yes=True`, or `yes=plan_id` to apply only this plan."""

    exit_code = 3

    def __init__(self, message: str, plan: Sequence[Step], plan_id: str) -> None:
        hint = "Show the plan to the user. Once they agree, run the command again with --yes."
        super().__init__("needs_confirmation", message, hint, plan=list(plan), plan_id=plan_id)
        self.plan = list(plan)
        self.plan_id = plan_id


class Refused(MemvaultError):
    """A rule, the policy or a gate said no."""

    exit_code = 4


class NotPushed(MemvaultError):
    """The change is saved on this device, and did not reach the remote."""

    exit_code = 5


KEEP_DOWNLOADED = "Mark the vault 'Keep Downloaded' in Finder, and let iCloud fetch it."


def is_evicted(error: OSError) -> bool:
    """Whether the error is the one that macOS gives for a file whose content iCloud has taken off the disk."""
    import errno

    return error.errno == errno.EDEADLK


def reason_of(error: OSError) -> str:
    return "it is in iCloud, not on this device" if is_evicted(error) else str(error.strerror or error)


def read_hint(error: OSError) -> str:
    return KEEP_DOWNLOADED if is_evicted(error) else "Check its permissions."


def io_error(error: OSError) -> MemvaultError:
    import errno

    where = f" {error.filename}" if error.filename else " a file"
    hint = "Check the path, its permissions and the free disk space, then run the command again."
    if error.errno in (errno.EROFS, errno.EPERM, errno.EACCES):
        hint = (
            "If an agent's sandbox forbids the write, use memvault's MCP tools, which run outside it, or have the user "
            "run `memvault install --host HOST --allow`. Otherwise check the path and its permissions."
        )
    elif is_evicted(error):
        hint = KEEP_DOWNLOADED
    return MemvaultError("io_error", f"Could not use{where}: {reason_of(error)}.", hint)


def as_error(error: OSError | MemvaultError) -> MemvaultError:
    return error if isinstance(error, MemvaultError) else io_error(error)


def did_you_mean(typed: str, choices: Iterable[str]) -> str:
    """A sentence to start a hint with, or nothing when no choice is close."""
    import difflib

    by_lower = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(typed.lower(), by_lower, n=1, cutoff=0.7)
    return f"Did you mean '{by_lower[close[0]]}'? " if close else ""
