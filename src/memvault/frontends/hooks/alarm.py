"""Stopping a hook's step when its time is up, so that the host still gets an answer."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would build its enums on every call.
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threading import Timer

_running: list[tuple[Timer, object]] = []  # On Windows: the timer, and the handler to put back.


class OutOfTime(BaseException):
    """Not an Exception, so that no handler on the way mistakes it for a fault that it can work around."""


def set_alarm(seconds: float) -> None:
    """Raise OutOfTime after that long; 0 cancels."""
    try:
        if os.name == "nt":
            _set_timer(seconds)
        else:
            _signal.signal(_signal.SIGALRM, _ring)
            _signal.setitimer(_signal.ITIMER_REAL, seconds)
    except ValueError:
        pass  # Only the main thread can take a signal.


def _ring(*_: object) -> None:
    raise OutOfTime


def _set_timer(seconds: float) -> None:
    """Windows has no alarm. A thread raises the one signal that ends a sleep there."""
    from threading import Timer

    if _running:
        timer, handler = _running.pop()
        try:
            timer.cancel()
            timer.join()
        finally:
            _signal.signal(_signal.SIGINT, handler)
    if seconds:
        timer = Timer(seconds, _signal.raise_signal, [_signal.SIGINT])
        _running.append((timer, _signal.signal(_signal.SIGINT, _ring)))
        timer.start()
