"""An error as one sentence or two, for a log or a tool's reply."""

from __future__ import annotations

from memvault.core.policy.gate import redact
from memvault.errors import MemvaultError, io_error


def reason(error: BaseException) -> str:
    """An error may quote its input, and that may be a secret typed in the wrong place."""
    error = io_error(error) if isinstance(error, OSError) else error
    text = f"{error.message} {error.hint}" if isinstance(error, MemvaultError) else f"{type(error).__name__}: {error}"
    return redact(None, text)
