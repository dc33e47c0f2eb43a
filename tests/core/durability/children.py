"""What the child processes of the lock tests run. Windows has no fork, so there they import this afresh."""

import multiprocessing
import os
import signal
import traceback
from unittest import mock

from memvault import Vault

_PROCESSES = multiprocessing.get_context("fork" if hasattr(os, "fork") else "spawn")


def start(work, *args):
    child = _PROCESSES.Process(target=work, args=args)
    child.start()
    return child


def was_killed(child):
    child.join()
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
