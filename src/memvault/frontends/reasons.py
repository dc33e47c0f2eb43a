"""An error as one sentence or two, for a log or a tool's reply."""

from __future__ import annotations

from memvault.errors import MemvaultError, io_error


def reason(error: BaseException) -> str:
    error = io_error(error) if isinstance(error, OSError) else error
    return f"{error.message} {error.hint}" if isinstance(error, MemvaultError) else f"{type(error).__name__}: {error}"
