"""What the child processes of the lock and fault tests run. Windows has no fork, so there they import this afresh."""

import contextlib
import multiprocessing
import os
import signal
import time
import traceback
from unittest import mock

from memvault import Vault
from memvault.core.markdown.note import Note
from memvault.core.store import files, locks

_PROCESSES = multiprocessing.get_context("fork" if hasattr(os, "fork") else "spawn")


def start(work, *args, broken=contextlib.nullcontext):
    """`broken` switches a rule off in the child, which inherits no patch unless it is forked."""
    child = _PROCESSES.Process(target=_run, args=(broken, work, args))
    child.start()
    return child


def _run(broken, work, args):
    with broken():
        work(*args)


def was_killed(child):
    child.join()
    assert child.exitcode != 1, "The child raised an exception."
    return child.exitcode != 0


def die(*_):
    """At once: no handler or `finally` runs. On Windows any signal does that."""
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))


def add_items(root, name, numbers, patience, log_path):
    log = os.open(log_path, os.O_WRONLY | os.O_APPEND)
    vault = Vault(root, agent=name, lock_timeout=patience)
    for number in numbers:
        text = f"{name} item {number}"
        os.write(log, f"try {text}\n".encode())
        try:
            vault.add("busy", "status", text)  # This section does not fold repeats, which would hide a double.
            os.write(log, f"ok {text}\n".encode())
        except Exception:
            os.write(log, f"refused {traceback.format_exc()!a}\n".encode())


def die_holding_the_lock(root):
    with mock.patch("memvault.core.store.files.append_lines", die):
        Vault(root).add("busy", "todos", "never written")


@contextlib.contextmanager
def writing_in_place():
    with mock.patch.object(files, "temporary_for", lambda path, tag: path), mock.patch.object(files, "remove_quietly"):
        yield


def locking_by_a_file(marker):
    def try_lock(descriptor):
        with contextlib.suppress(FileExistsError):
            marker.touch(exist_ok=False)
            return True
        return False

    return mock.patch.object(locks, "_try_lock", try_lock)


@contextlib.contextmanager
def the_usual_method():
    """Read, add a line, replace: with no lock, no journal and no second look."""
    read = Note.__init__

    def slow_read(self, text):
        time.sleep(0.002)
        read(self, text)

    with (
        mock.patch.object(locks, "_try_lock", return_value=True),
        mock.patch("memvault.core.store.journal.Journal.append"),
        mock.patch("memvault.core.writing.publication.Publication._replaced", return_value=False),
        mock.patch.object(Note, "__init__", slow_read),
    ):
        yield
