"""`doctor`'s look at the hosts: is each install of this vault current, and do its hooks and MCP server start?

A command is run only once it has been found to be what `install` would write, since a project's settings may have
come with a clone. Whatever differs is outdated, and is reported without being run.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import IO, TYPE_CHECKING

from memvault import __version__
from memvault.core.markdown.marked_part import block_body
from memvault.core.store import files
from memvault.core.store.assets import base_python
from memvault.core.store.packages import MCP, add_packages
from memvault.core.store.state import default_vault
from memvault.core.text.tokens import one_line, plural
from memvault.core.writing.batches import confirm
from memvault.errors import MemvaultError, as_error
from memvault.frontends.hooks.dispatch import PROBE
from memvault.frontends.hooks.formats import HOSTS
from memvault.frontends.install import entries
from memvault.frontends.install.hosts import SETUPS, places
from memvault.frontends.install.install import apply, choose_mcp_python, hook_python, installed_server
from memvault.frontends.install.plan import PLUGIN_MARKERS, Plan
from memvault.frontends.install.receipt import Receipt, read_receipt
from memvault.frontends.install.settings_files import JsonSettings, SettingsFile, hooks_in
from memvault.frontends.install.skill_files import skill_files
from memvault.frontends.installs import Install, known_installs
from memvault.records import Finding, Record, Step
from memvault.runner import run

if TYPE_CHECKING:
    from memvault.features.doctor.doctor import Diagnosis
    from memvault.runner import Options
    from memvault.vault import Vault

_SECONDS = 30
_FIX = "memvault doctor --fix"


class Checkup(Record):
    findings: list[Finding] = []
    notes: list[str] = []
    ailing: list[Install] = []


def doctor_with_hosts(vault: Vault, options: Options, *, fix: bool) -> Diagnosis:
    """The vault's repairs and the hosts' are one batch."""
    before = after = _check_hosts(vault.root)
    if not (fix and before.ailing):
        result = vault.doctor(fix=fix)
    else:
        result = vault.doctor(fix=True, dry_run=True)
        steps = (*result.plan, *(step for install in before.ailing for step in _repair(install, vault.root).steps))
        run(vault.root, options, lambda ws: confirm(ws, steps))
        if not options.get("dry_run"):
            result = vault.doctor(fix=True, yes=True)
            for install in before.ailing:  # Each is planned afresh, since two may share a file.
                plan = _repair(install, vault.root)
                apply(plan, as_default=not os.path.isdir(default_vault() or ""))
                result.notes += [*plan.warnings, SETUPS[install.host].next_step]
            after = _check_hosts(vault.root)
        result.plan = steps
    result.fixed += [finding for finding in before.findings if finding not in after.findings]
    result.findings += after.findings
    result.notes += after.notes
    return result


def _check_hosts(root: str) -> Checkup:
    checkup = Checkup()
    for install in _installs(root):
        try:
            found = _check(install, checkup.notes)
            checkup.ailing += [install] if found else []
        except (MemvaultError, OSError) as failure:
            error, path = as_error(failure), places(install.host, install.project).hooks
            found = [Finding(path, 1, error.code, error.message, error.hint)]
        checkup.findings += found
    return checkup


def _repair(install: Install, root: str) -> Plan:
    wanted = install.replace(vault=root, python=hook_python(), version=__version__)
    if install.mcp_python:
        wanted.mcp_python, wanted.mcp_ready = choose_mcp_python(install)
    if lost := bool(install.mcp_python) and not wanted.mcp_ready:
        wanted.mcp_python = ""
    plan = Plan(wanted)
    if not os.path.isdir(install.vault):
        plan.steps.append(Step("connect", root, f"{HOSTS[install.host].title}, whose vault {install.vault} is gone"))
    if lost:
        plan.warnings.append(
            f"No Python with the mcp package was found, so {HOSTS[install.host].title}'s MCP entry is taken out. "
            f"To have it back, run {add_packages(MCP)}, then `memvault install --host {install.host}`."
        )
    return plan


def _installs(root: str) -> list[Install]:
    """Those of this vault, or of one that is gone. The first release listed none, so its are looked for."""
    found = {(each.host, each.project): each for each in known_installs()}
    folders: list[str | None] = [None]
    folder, home = os.getcwd(), os.path.realpath(os.path.expanduser("~"))
    while os.path.realpath(folder) != home and folder != os.path.dirname(folder):
        folders, folder = [*folders, folder], os.path.dirname(folder)
    for host in SETUPS:
        for project in folders:
            if (host, project) not in found and (unlisted := _unlisted(host, project)):
                found[host, project] = unlisted
    present = (each for each in found.values() if each.project is None or os.path.isdir(each.project))
    return [each for each in present if not os.path.isdir(each.vault) or os.path.samefile(each.vault, root)]


def _unlisted(host: str, project: str | None) -> Install | None:
    """An install as its own files tell it. A project's that names no vault on this machine is a colleague's."""
    at = places(host, project)
    try:
        if not (hooks := _installed_hooks(host, at.hooks)):
            return None
        server = entries.server_command(installed_server(host, project))
        allow = (read_receipt(at.skill) or Receipt()).allow
    except (MemvaultError, OSError):
        return None  # A settings file that memvault cannot read is the host's business.
    vault = entries.vault_in(server) or entries.vault_of_hook(hooks[0][2])
    if project and not os.path.isdir(vault):
        return None
    # No program that a project's file names is ever run.
    mcp_python = sys.executable if server and project else "".join(server[:1])
    return Install(host, project, vault, base_python(), mcp_python, bool(server), allow)


def _installed_hooks(host: str, path: str) -> list[tuple[str, str, str]]:
    if SETUPS[host].hook_shape != "plugin":
        return sorted(JsonSettings(path).our_hooks())
    file = SettingsFile(path)
    try:
        body = block_body(file.text, *PLUGIN_MARKERS)
    except ValueError as error:
        raise file.refusal(error) from None
    return [("", "", body.replace("\r\n", "\n").strip())] if body else []


def _wanted_hooks(install: Install) -> list[tuple[str, str, str]]:
    if SETUPS[install.host].hook_shape == "plugin":
        return [("", "", entries.plugin_text(install))]
    wanted = entries.hook_entries(install.host, entries.hook_commands(install))
    return sorted(hook for entry in wanted for hook in hooks_in(entry.keys[-1], entry.value))


def _check(install: Install, notes: list[str]) -> list[Finding]:
    at, title = places(install.host, install.project), HOSTS[install.host].title
    hooks = _installed_hooks(install.host, at.hooks)
    if not hooks and not os.path.isdir(at.skill):
        return []  # The user has taken it all out by hand.
    if _numbers(install.version) > _numbers(__version__):
        notes.append(f"{title} has memvault {install.version}, which is newer than this one. It was not checked.")
        return []
    if cause := _gone(install):
        return [Finding(at.hooks, 1, "dead_hook", f"{title}'s hooks cannot run: {cause}.", _FIX)]
    wanted = skill_files(install)
    if stale := [name for name, data in wanted.items() if files.read_bytes(os.path.join(at.skill, name)) != data]:
        message = f"{title} runs another copy of memvault than this one: {plural(len(stale), 'file')} of it changed."
        return [Finding(at.skill, 1, "outdated_install", message, _FIX)]
    if install.project and not install.version:
        return [
            Finding(at.skill, 1, "outdated_install", f"{title}'s files here were not installed by this device.", _FIX)
        ]
    found = []
    if hooks != _wanted_hooks(install):
        found.append(Finding(at.hooks, 1, "outdated_install", f"{title}'s hooks are missing or changed.", _FIX))
    elif cause := _dead_hook(install):
        found.append(Finding(at.hooks, 1, "dead_hook", f"{title}'s {cause}", _FIX))
    return found + _check_server(install, notes)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _gone(install: Install) -> str:
    needed = {"the vault": install.vault, "the script": entries.script_of(install), "their Python": install.python}
    return next((f"{what}, {path}, is gone" for what, path in needed.items() if not os.path.exists(path)), "")


def _dead_hook(install: Install) -> str:
    """Run each hook as its host would, and say how the first dead one fails."""
    commands: dict[str, str | list[str]] = {**entries.hook_commands(install)}
    if SETUPS[install.host].hook_shape == "plugin":
        commands = {hook: [*entries.plugin_command(install), hook] for hook in commands}
    with ThreadPoolExecutor() as pool:
        faults = zip(commands, pool.map(_probe, commands.values()), strict=True)
    return next((f"{hook} hook does not run: {fault}" for hook, fault in faults if fault), "")


def _probe(command: str | list[str]) -> str:
    try:
        done = subprocess.run(
            command,
            shell=isinstance(command, str),
            input=b'{"session_id": "doctor"}',
            env={**os.environ, PROBE: "1"},
            capture_output=True,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return "" if PROBE.encode() in done.stdout else _last_line(done.stderr)


def _last_line(output: bytes) -> str:
    lines = output.decode(errors="replace").strip().splitlines()
    ours = [line for line in lines if line.startswith("error: ")]  # A hint follows it.
    return one_line((ours or lines or ["no answer."])[-1], 300)


def _check_server(install: Install, notes: list[str]) -> list[Finding]:
    title, path = HOSTS[install.host].title, places(install.host, install.project).mcp
    server = installed_server(install.host, install.project)
    if not (command := entries.server_command(server)):
        return []  # Left out, taken out, or the user's own.
    # The user may have given it another Python. A project's file is not trusted to.
    python = command[0] if install.project is None else install.mcp_python
    install.mcp_python = python or sys.executable
    if command != entries.server_command(entries.server_entry(install)):
        return [Finding(path, 1, "outdated_install", f"{title}'s MCP entry has been changed.", _FIX)]
    if not (fault := _start_server(command)):
        return []
    if not install.mcp_ready and os.path.isfile(python):  # `install` said so at the time.
        notes.append(f"{title}'s MCP server has never had its package, and does not start: {fault}")
        return []
    return [Finding(path, 1, "dead_mcp_server", f"{title}'s MCP server does not start: {fault}", _FIX)]


def _start_server(command: list[str]) -> str:
    """Greet it as a client would. Returns why it did not answer, or nothing."""
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}}
    greeting = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client})
    with tempfile.TemporaryFile() as errors:
        try:
            answer = _first_line(command, greeting, errors)
        except OSError as error:
            return str(error)
        errors.seek(0)
        return "" if b'"serverInfo"' in answer else _last_line(errors.read())


def _first_line(command: list[str], request: str, errors: IO[bytes]) -> bytes:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, bufsize=0) as server:
        assert server.stdin and server.stdout
        (timer := threading.Timer(_SECONDS, server.kill)).start()
        try:
            server.stdin.write(f"{request}\n".encode())
            return server.stdout.readline()
        except BrokenPipeError:
            return b""
        finally:
            timer.cancel()
            server.kill()
