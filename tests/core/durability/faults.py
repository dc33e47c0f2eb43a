"""Making the Nth file operation of a command go wrong, and judging the vault afterwards."""

import builtins
import contextlib
import errno
import itertools
import os
import shutil
from unittest import mock

from core.durability.children import die, start, was_killed

from memvault import Vault

NOTE = "context/one/CONTEXT.md"
SESSIONS = ("one", "two")
_OS_CALLS = (
    "open",
    "write",
    "fsync",
    "close",
    "replace",
    "mkdir",
    "unlink",
    "rmdir",
    "ftruncate",
    "listdir",
    "scandir",
)
_NEEDS_SPACE = ("create", "write", "fsync", "replace", "mkdir")
_CHANGES = ("create", "write", "replace", "mkdir", "unlink", "rmdir")

# The operations that each kind of fault can strike. A kill between two reads is no different from the next kill.
STRIKES = {
    "permission": (*_OS_CALLS, "create", "read"),
    "disk-full": _NEEDS_SPACE,
    "short-write": ("write",),
    "kill": _CHANGES,
    "kill-mid-write": ("write",),
}


class Saboteur:
    """Wraps the system calls that touch the vault. A full disk stays full; the other faults strike once."""

    def __init__(self, root, fault, at):
        self.root, self.fault, self.at = str(root), fault, at
        self.seen = 0
        self.descriptors = set()

    @contextlib.contextmanager
    def active(self):
        with contextlib.ExitStack() as stack:
            for name in _OS_CALLS:
                stack.enter_context(mock.patch.object(os, name, self._wrap(name, getattr(os, name))))
            stack.enter_context(mock.patch.object(builtins, "open", self._wrap("read", builtins.open)))
            yield

    def _wrap(self, name, real):
        def call(target, *args, **options):
            if not (target in self.descriptors if isinstance(target, int) else str(target).startswith(self.root)):
                return real(target, *args, **options)
            kind = "create" if name == "open" and args[0] & os.O_CREAT else name
            if name == "close":
                self.descriptors.discard(target)
                real(target)  # The system closes it even when it reports an error.
            if kind in STRIKES[self.fault]:
                self.seen += 1
                if self.seen == self.at or (self.seen > self.at and self.fault == "disk-full"):
                    return self._strike(kind, real, target, args)
            result = None if name == "close" else real(target, *args, **options)
            if name == "open":
                self.descriptors.add(result)
            return result

        return call

    def _strike(self, kind, real, target, args):
        # Most of the data gets through, so that an append of several lines is cut in its last.
        written = real(target, args[0][:-20]) if kind == "write" and self.fault != "kill" else 0
        if self.fault == "short-write":
            return written or real(target, args[0])
        if self.fault.startswith("kill"):
            die()
        code = errno.ENOSPC if self.fault == "disk-full" else errno.EACCES
        raise OSError(code, os.strerror(code))


def prepare(device, write):
    """Set the vault up for one kind of write. Returns its command line and standard input."""
    for name in SESSIONS:
        device.ok("open", name, "--project", "p")
    first, second = (device.ok("add", "one", "todos", text)["id"] for text in ("first", "second"))
    if write == "add":
        device.write(NOTE, device.read(NOTE).replace("## Goal\n", "## Goal\nTyped by hand.\n"))
        return ["add", "one", "todos", "third"], ""
    if write == "apply":
        return ["apply", "one", "-", "--yes"], f"+ todos third\n~ {first} reworded\n- {second}\n"
    if write == "archive":
        device.write("context/one/sketch.txt", "kept with the session")
        for name in SESSIONS:
            device.ok("close", name, now="2001-01-01T00:00:00Z")
        return ["archive", "--days", "1", "--yes"], ""
    for name in SESSIONS:
        text = device.read(f"context/{name}/CONTEXT.md").replace("## Todos\n", "## Todos\n- [ ] from the copy\n")
        device.write(f"context/{name}/CONTEXT.sync-conflict-20310301-101500-ABCDEFG.md", text)
    return ["sync"], ""


def state_of(device):
    """What a reader is told."""
    with mock.patch.dict(os.environ, device.env()):
        shown = [Vault(device.root).show(name) for name in SESSIONS]
    return [(s.tier, s.prose, [(item.text, item.done) for item in s.items]) for s in shown]


def _files(device):
    return {path: data for path, data in device.snapshot().items() if "/_conflicts/" not in path}


def _put_back(device, files):
    shutil.rmtree(device.root / "context")
    now = device.snapshot()
    for path, data in files.items():
        if now.get(path) != data:
            device.write(path, data)


def _run_struck(device, saboteur, command, stdin):
    with saboteur.active():
        return device.run(*command, "--json", stdin=stdin)


def sweep(device, write, fault, step=1, broken=contextlib.nullcontext):
    """Strike at operation 1, 2, 3 and so on, until the command has no more. Yields (N, what went wrong or None)."""
    command, stdin = prepare(device, write)
    first, before = device.snapshot(), state_of(device)
    device.ok(*command, stdin=stdin)
    after, layout = state_of(device), {path for path in _files(device) if "/_changes/" not in path}
    assert before != after or write == "sync"
    for at in itertools.count(1, step):
        _put_back(device, first)
        saboteur, done = Saboteur(device.root, fault, at), None
        if fault.startswith("kill"):  # In a child, so that no handler or `finally` can tidy up.
            struck = was_killed(start(_run_struck, device, saboteur, command, stdin, broken=broken))
        else:
            done = _run_struck(device, saboteur, command, stdin)
            struck = saboteur.seen >= at
        if not struck:
            return
        yield at, _judge(device, done, first, before, after) or _recover(device, command, stdin, after, layout)


def _judge(device, done, start, before, after):
    now = state_of(device)
    notes = [
        data for path, data in device.snapshot().items() if path.startswith("context/") and path.endswith("/CONTEXT.md")
    ]
    if not all(data.endswith(b" -->\n") for data in notes):
        return "a note is torn"
    if done is None:
        return None if now in (before, after) else "the change is neither whole nor absent"
    if done.code:
        return (
            None
            if done.code in (2, 4) and device.snapshot() == start
            else f"it failed, yet the vault changed: {done.out}"
        )
    if "archived" in done.json:  # A session that could not be read is a finding, and the others go ahead.
        cold = [name for name, (tier, *_) in zip(SESSIONS, now, strict=True) if tier == "cold"]
        truthful = done.json["archived"] == cold and (now == after or done.json["findings"])
        return None if truthful else f"it reported {done.json['archived']}, and archived {cold}"
    return None if now == after else "it succeeded, yet the change is not there"


def _recover(device, command, stdin, after, layout):
    if state_of(device) != after:
        device.ok(*command, stdin=stdin)
    device.ok("sync")
    if state_of(device) != after:
        return "the change is not there after a retry"
    left = {path for path in _files(device) if "/_changes/" not in path and "/.memvault-" not in path}
    if left != layout:
        return f"files are astray: {left ^ layout}"
    on_disk = "".join(data.decode() for path, data in _files(device).items() if path.endswith("/CONTEXT.md"))
    return None if all(f"] {text}" in on_disk for *_, items in after for text, _ in items) else "a note is behind"
