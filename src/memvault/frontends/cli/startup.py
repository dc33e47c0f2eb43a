"""Settings for a process that runs one command and exits."""

from __future__ import annotations

import atexit
import gc
import os
import sys

from memvault.frontends.cli.precompiled import Precompiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

# By a word of the command line: the calls that share a file. The most frequent keep theirs small.
_KINDS = {
    "pre-tool": "tool",
    "post-tool": "tool",
    "hook": "hook",
    "add": "write",
    "apply": "write",
    "remember": "write",
}
_LARGE_BLOCK = 4 * 2**20  # Bytes. It is never touched, so it costs nothing.


def prepare_process() -> None:
    # Almost nothing here forms a cycle, and collecting every 700 objects is a tenth of a sweep's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Spares the full collection at exit.
    # Once glibc has had a large block back, it reuses freed memory where it would have mapped new pages.
    bytes(_LARGE_BLOCK)
    if not os.path.isfile(__file__):  # In a zip archive.
        return
    kind = next((kind for word, kind in _KINDS.items() if word in sys.argv), "other")
    kept = Precompiled(os.path.join(_bytecode_folder(), f"{kind}.{sys.implementation.cache_tag}"))
    sys.meta_path.insert(0, kept)
    from memvault.core.text import patterns

    patterns.compiler = kept.pattern


def end_process(code: int) -> NoReturn:
    """Without taking every module apart first, which is a twentieth of a short call."""
    if "threading" not in sys.modules:  # Else Python may have threads to wait for.
        atexit._run_exitfuncs()
        try:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(code)
        except (OSError, ValueError):
            pass  # Python reports it.
    raise SystemExit(code)


def _bytecode_folder() -> str:
    """Python's own, since a sandboxed agent may write to the state folder and must not reach what a hook runs.

    Where Python keeps none (a read-only checkout, or PYTHONDONTWRITEBYTECODE in a container), the state folder has to
    do: compiling memvault again would take four times as long as the command itself.
    """
    if __spec__.cached and os.path.exists(__spec__.cached):
        return os.path.dirname(__spec__.cached)
    from memvault.core.store.state_folder import state_folder

    folder = os.path.join(state_folder(), "bytecode")
    try:
        os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
        os.makedirs(folder, exist_ok=True)
    except OSError:
        pass
    return folder
