"""Settings for a process that runs one command and exits."""

from __future__ import annotations

import atexit
import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType


def prepare_process() -> None:
    # Almost nothing here forms a cycle, and collecting every 700 objects is a tenth of a sweep's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Spares the full collection at exit.
    if __spec__.cached and not os.path.exists(__spec__.cached):
        _keep_bytecode_in_the_state_folder()


def _keep_bytecode_in_the_state_folder() -> None:
    """Where Python may not write beside the source (a read-only checkout, or PYTHONDONTWRITEBYTECODE
    in a container), compiling memvault again would take four times as long as the command itself.
    """
    from importlib.machinery import FileFinder, SourceFileLoader

    from memvault.core.store.state_folder import state_folder

    package = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    cache = os.path.join(state_folder(), "bytecode")
    try:
        os.makedirs(os.path.dirname(cache), mode=0o700, exist_ok=True)
    except OSError:
        return

    class Loader(SourceFileLoader):
        def get_code(self, fullname: str) -> CodeType | None:
            # Set for our own modules only: the standard library has its bytecode already.
            before = sys.pycache_prefix, sys.dont_write_bytecode
            sys.pycache_prefix, sys.dont_write_bytecode = cache, False
            try:
                return super().get_code(fullname)
            except (EOFError, ValueError, TypeError):  # A damaged cache costs only time.
                return self.source_to_code(self.get_data(self.path), self.path)
            finally:
                sys.pycache_prefix, sys.dont_write_bytecode = before

    def finder_for(folder: str) -> FileFinder:
        if not f"{folder}{os.sep}".startswith(package + os.sep):
            raise ImportError(folder)
        return FileFinder(folder, (Loader, [".py"]))

    sys.path_hooks.insert(0, finder_for)
    for folder in [folder for folder in sys.path_importer_cache if folder.startswith(package)]:
        del sys.path_importer_cache[folder]
