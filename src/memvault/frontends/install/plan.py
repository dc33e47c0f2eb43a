"""Working out every file that an install or an uninstall would write or delete. Nothing is written here."""

from __future__ import annotations

import os
import subprocess
import sys
from typing import Any, TypeVar

from memvault.core.store import files
from memvault.core.store.state_folder import state_folder
from memvault.core.text.tokens import plural
from memvault.errors import MemvaultError
from memvault.frontends.install import hosts
from memvault.frontends.install.hosts import Entry
from memvault.frontends.install.receipt import RECEIPT, Receipt, read_receipt
from memvault.frontends.install.settings_files import (
    TOML_MARKERS,
    JsonSettings,
    MarkedText,
    SettingsFile,
    TomlSettings,
    toml_tables,
    toml_value,
)
from memvault.frontends.install.skill_files import skill_files
from memvault.frontends.launcher import shell_line
from memvault.records import Step

File = TypeVar("File", bound=SettingsFile)

_HAS_MCP = "import importlib.metadata as m; raise SystemExit(m.version('mcp').split('.')[0] != '2')"


class Plan:
    """With `root` it installs for that vault, and with None it uninstalls."""

    def __init__(self, host: str, project: str | None, root: str | None, *, allow: bool, mcp: bool) -> None:
        self.host, self.root = host, root
        self.places = hosts.places(host, project)
        self.skill = self.places.skill
        self.steps: list[Step] = []
        self.writes: dict[str, bytes | None] = {}  # None deletes the file.
        self.expected: dict[str, bytes | None] = {}  # What each settings file held when it was read.
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.offer: list[str] = []
        self.mcp_ready = False
        self._found = read_receipt(self.skill)
        self.old = self._found or Receipt()
        self._new = Receipt(allow=allow or self.old.allow)
        self._files: dict[str, SettingsFile] = {}
        self._hooks()
        self._server_and_permissions(mcp)
        self._policy()
        self._instructions()
        for file in self._files.values():
            self._settle(file)
        self._skill_folder()

    def _file(self, path: str, kind: type[File], part: str = "") -> File:
        file = self._files.get(path) or self._files.setdefault(path, kind(path))
        assert isinstance(file, kind)
        file.parts += [part] if part else []
        return file

    def _hooks(self) -> None:
        file = self._file(self.places.hooks, JsonSettings, "hooks")
        if self.root and self.host == "cursor":
            file.document.setdefault("version", 1)
        file.set_hooks(hosts.hook_entries(self.host, self.skill, self.root) if self.root else [])

    def _server_and_permissions(self, mcp: bool) -> None:
        toml = self._file(self.places.mcp, TomlSettings) if self.host == "codex" else None
        file = toml or self._file(self.places.mcp, JsonSettings)
        server, entries = None, []
        if self.root:
            entries = hosts.permission_entries(self.host, self.places, [self.root, state_folder()])
            if mcp:
                server = hosts.mcp_entry(self.host, self.skill, self.root, self._mcp_python(file.server()))
        if entries and not self._new.allow:
            self.offer = [f"{'.'.join(entry.keys)}: {entry.value}" for entry in entries]
            entries = []
        file.parts += ["MCP server"] if server or file.server() else []
        if isinstance(file, TomlSettings):
            taken = file.has("mcp_servers.memvault")
            self._codex_tables(file, None if taken else server, entries)
        else:
            taken = not file.set_server(server)
            self._permissions(entries)
        if taken and server:
            self.warnings.append(f"{file.path} has an MCP server of your own named memvault. It is left as it is.")

    def _codex_tables(self, file: TomlSettings, server: dict[str, Any] | None, entries: list[Entry]) -> None:
        tables = {"mcp_servers.memvault": server} if server else {}
        folders = [entry.value for entry in entries]
        if folders and not file.has("sandbox_workspace_write"):
            tables["sandbox_workspace_write"] = {"writable_roots": folders}
            file.parts.append(f"writable folders: {', '.join(folders)}")
        elif any(f not in file.document["sandbox_workspace_write"].get("writable_roots", ()) for f in folders):
            self.warnings.append(
                f"{file.path} has its own [sandbox_workspace_write]. Add to its writable_roots: {toml_value(folders)}"
            )
        file.set_tables(tables)

    def _permissions(self, entries: list[Entry]) -> None:
        earlier = [Entry(**entry) for entry in self.old.permissions]
        if entries or earlier:
            listed = ", ".join(entry.value for entry in entries or earlier)
            file = self._file(self.places.permissions, JsonSettings, f"permissions: {listed}")
            for entry in earlier:
                if entry not in entries:
                    file.remove(entry)
            self._new.permissions = [entry.as_dict() for entry in entries if file.add(entry) or entry in earlier]

    def _policy(self) -> None:
        if self.places.policy:
            rules = hosts.policy_rules(self.skill) if self.root and self._new.allow else []
            part = "permissions: the memvault command and MCP tools"
            self._file(self.places.policy, MarkedText, part).set_block(TOML_MARKERS, toml_tables(rules))
            self.offer += [f"and to {self.places.policy}, {part}"] if self.offer else []

    def _mcp_python(self, old: object) -> str:
        """A Python that has the `mcp` package: the running one, else the one that the last install chose."""
        earlier = old.get("command") if isinstance(old, dict) and hosts.is_ours(str(old.get("args"))) else None
        # A project's file may have come from someone else, so a program named there is run only if it is the user's.
        mine = self.places == hosts.places(self.host, None)
        for python in dict.fromkeys([sys.executable, *([earlier] if isinstance(earlier, str) else [])]):
            if python != sys.executable and not mine:
                if os.path.isfile(python):
                    self.notes.append(f"The MCP entry keeps its Python, {python}, which was not checked.")
                    return python
            elif _has_mcp(python):
                self.mcp_ready = True
                return python
        install = shell_line([sys.executable, "-m", "pip", "install", "mcp>=2.4,<3"])
        self.warnings.append(
            f"The MCP server will not start until its package is there: {install} "
            "(or leave the entry out with --no-mcp). The skill and the hooks do not need it."
        )
        return sys.executable

    def _instructions(self) -> None:
        snippet = hosts.snippet(self.host, self.skill, self.root) if self.root else None
        if self.places.instructions:
            markers = (f"<!-- memvault for {self.host}: begin -->", f"<!-- memvault for {self.host}: end -->")
            self._file(self.places.instructions, MarkedText, "instructions").set_block(markers, snippet)
        elif snippet:
            self.notes.append(
                f"Cursor keeps a user's rules in no file. Paste this into Settings > Rules:\n\n{snippet}\n"
            )

    def _settle(self, file: SettingsFile) -> None:
        name = self._name(file.path)
        if isinstance(file, JsonSettings):
            made = self.old.containers.get(name, []) + file.made
            if self._found is None and not self.root:  # With the receipt lost, what is left empty is taken to be ours.
                made = [["hooks"], ["mcpServers"], *(["hooks", event] for event in file.container(["hooks"], dict))]
                made *= file.render() != file.before
            file.prune(made)
            self._new.containers[name] = [keys for n, keys in enumerate(made) if keys not in made[:n]]
        created = file.before is None or name in self.old.created
        changed = file.render() != (file.before or b"")
        after = None if file.is_empty() and (created or (changed and self._found is None)) else file.render()
        if created and after is not None:
            self._note_created(file.path)
        if after != file.before:
            # A settings file is often a link into a dotfiles repository, and stays one.
            place = os.path.realpath(file.path)
            if file.before is not None and not os.access(place, os.W_OK):
                raise file.refusal("it is read-only")
            self.writes[place], self.expected[place] = after, file.before
            action = "create" if file.before is None else "delete" if after is None else "edit"
            detail = ("" if self.root else "take out ") + "; ".join(file.parts)
            self.steps.append(Step(action, file.path, detail + f" (a link to {place})" * os.path.islink(file.path)))

    def _name(self, path: str) -> str:
        return os.path.relpath(path, self.skill).replace(os.sep, "/")

    def _note_created(self, path: str) -> None:
        self._new.created.append(self._name(path))
        if not os.path.isdir(folder := os.path.dirname(path)) or self._name(folder) in self.old.created:
            self._note_created(folder)

    def _skill_folder(self) -> None:
        wanted = skill_files() if self.root else {}
        if self._found is None and self.root and os.path.lexists(os.path.join(self.skill, "SKILL.md")):
            raise MemvaultError(
                "skill_exists",
                f"{self.skill} holds a skill that `memvault install` did not put there.",
                "Move it aside, then run the command again.",
            )
        if self.root:
            self._note_created(self.skill)
            self._new.files, self._new.created = sorted(wanted), sorted(set(self._new.created))
            wanted = {RECEIPT: self._new.render(), **wanted}
        names = dict.fromkeys([*wanted, *self.old.files, RECEIPT])
        places = {os.path.join(self.skill, *name.split("/")): wanted.get(name) for name in names}
        changed = {place: data for place, data in places.items() if files.read_bytes(place) != data}
        if changed:
            action = "delete" if not self.root else "update" if self._found else "create"
            detail = f"the skill, with its code, templates and scripts: {plural(len(changed), 'file')}"
            self.steps.insert(0, Step(action, self.skill, detail))
        # No hook ever names a script that is not there: the skill comes first, and goes last.
        self.writes = {**changed, **self.writes} if self.root else {**self.writes, **changed}


def _has_mcp(python: str) -> bool:
    try:
        done = subprocess.run([python, "-P", "-c", _HAS_MCP], stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
