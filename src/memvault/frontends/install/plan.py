"""Working out every file that an install or an uninstall would write or delete. Nothing is written here."""

from __future__ import annotations

import os
from typing import Any, TypeVar

from memvault.core.store import files
from memvault.core.text.tokens import plural
from memvault.errors import MemvaultError
from memvault.frontends.install import entries
from memvault.frontends.install.entries import Entry
from memvault.frontends.install.hosts import SETUPS, places
from memvault.frontends.install.receipt import RECEIPT, Receipt, read_receipt
from memvault.frontends.install.settings_files import JsonSettings, MarkedText, SettingsFile
from memvault.frontends.install.skill_files import skill_files
from memvault.frontends.install.toml_settings import SANDBOX, TOML_MARKERS, TomlSettings, toml_tables, toml_value
from memvault.frontends.installs import Install
from memvault.records import Step

File = TypeVar("File", bound=SettingsFile)

PLUGIN_MARKERS = ("// memvault:begin (`memvault install` rewrites these lines)", "// memvault:end")


class Plan:
    """It brings a host's files to `install`. With no vault, that is an uninstall."""

    def __init__(self, install: Install) -> None:
        self.install, self.root, self._setup = install, install.vault, SETUPS[install.host]
        self.places = places(install.host, install.project)
        self.skill = self.places.skill
        self.steps: list[Step] = []
        self.writes: dict[str, bytes | None] = {}  # None deletes the file.
        self.expected: dict[str, bytes | None] = {}  # What each settings file held when it was read.
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._found = read_receipt(self.skill)
        self.old = self._found or Receipt()
        self._new = Receipt(allow=install.allow)
        self._files: dict[str, SettingsFile] = {}
        grants = entries.grants(install) if self.root else []
        self.offer = [] if install.allow else [f"{'.'.join(entry.keys)}: {entry.value}" for entry in grants]
        server = entries.server_entry(install) if self.root and install.mcp_python else None
        self._hooks()
        if self.places.mcp.endswith(".toml"):
            self._toml_server_and_folders(server, [entry.value for entry in grants if install.allow])
        else:
            self._server(server)
            self._permissions(grants if install.allow else [])
        self._policy()
        self._instructions()
        for file in self._files.values():
            self._settle(file)
        self._skill_folder()

    def _file(self, path: str, kind: type[File], part: str = "") -> File:
        file = self._files.get(path) or self._files.setdefault(path, kind(path))
        assert isinstance(file, kind)
        file.parts += [part] if part else []
        if isinstance(file, JsonSettings):
            file.boilerplate = self._setup.boilerplate
        return file

    def _hooks(self) -> None:
        if self._setup.hook_shape == "plugin":
            text = entries.plugin_text(self.install) if self.root else None
            self._file(self.places.hooks, MarkedText, "hooks, as a plugin").set_block(PLUGIN_MARKERS, text)
            return
        file = self._file(self.places.hooks, JsonSettings, "hooks")
        for key, value in self._setup.boilerplate.items() if self.root else ():
            file.document.setdefault(key, value)
        commands = entries.hook_commands(self.install) if self.root else {}
        file.set_hooks(entries.hook_entries(self.install.host, commands))
        if self.root and file.document.get("disableAllHooks"):
            self.warnings.append(f"{file.path} sets disableAllHooks, so no brief will arrive.")

    def _server(self, server: dict[str, Any] | None) -> None:
        file = self._file(self.places.mcp, JsonSettings)
        file.parts += ["MCP server"] if server or file.server(self._setup.servers) else []
        if not file.set_server(self._setup.servers, server) and server:
            self._leave_server(file)

    def _leave_server(self, file: SettingsFile) -> None:
        self.warnings.append(f"{file.path} has an MCP server of your own named memvault. It is left as it is.")

    def _toml_server_and_folders(self, server: dict[str, Any] | None, folders: list[str]) -> None:
        file = self._file(self.places.mcp, TomlSettings)
        if self.old.permissions:
            file.claim_sandbox()
        old = file.server(self._setup.servers)
        file.parts += ["MCP server"] if server or old else []
        if server and file.server_is_users():
            self._leave_server(file)
        elif server and self.install.allow:
            server["default_tools_approval_mode"] = "approve"
        if folders and (profile := file.document.get("default_permissions")):
            lines = ", ".join(f'{toml_value(folder)} = "write"' for folder in folders)
            self.warnings.append(
                f"{file.path} sets default_permissions, so Codex ignores writable_roots. "
                f"Add to the filesystem table of the profile {profile}: {lines}"
            )
        if SANDBOX in file.document:
            if any(folder not in file.document[SANDBOX].get("writable_roots", ()) for folder in folders):
                self.warnings.append(
                    f"{file.path} has its own [{SANDBOX}]. Add to its writable_roots: {toml_value(folders)}"
                )
            folders = []
        file.parts += [f"writable folders: {', '.join(folders)}"] if folders else []
        self._new.permissions = [Entry([SANDBOX, "writable_roots"], folder).as_dict() for folder in folders]
        # The first release's receipt does not list them, and its table held nothing else.
        earlier = [entry["value"] for entry in self.old.permissions] or file.our_folders()[:2]
        file.set_tables(server, folders, earlier)

    def _permissions(self, grants: list[Entry]) -> None:
        settings = []
        if self.root and self.install.sole_memory:
            settings = [Entry(keys.split("."), value) for keys, value in self._setup.own_memory.items()]
        earlier = [Entry(**entry) for entry in self.old.permissions]
        if not (grants or earlier or settings or self.old.settings):
            return
        listed = [entry.value for entry in grants or earlier]
        listed += [f"{'.'.join(entry.keys)} = {toml_value(entry.value)}" for entry in settings]
        file = self._file(self.places.permissions, JsonSettings, f"permissions: {', '.join(listed)}" * bool(listed))
        if self._setup.granted:
            settings += [Entry([*each.keys, each.value], self._setup.granted) for each in grants]
            grants = []
        for entry in earlier:
            if entry not in grants:
                file.remove(entry)
        added = (entry for entry in grants if file.add(entry) or entry in earlier or entries.is_ours(entry.value))
        self._new.permissions = [entry.as_dict() for entry in added]
        self._settings(file, settings)

    def _settings(self, file: JsonSettings, settings: list[Entry]) -> None:
        """Set single values, and give those that are no longer wanted back what they had."""
        before = {tuple(each["keys"]): each for each in self.old.settings}
        for keys, each in before.items():
            if Entry(list(keys), each["value"]) not in settings and file.get(list(keys)) == each["value"]:
                file.put(Entry(list(keys), each["was"]))
        for setting in settings:
            parents = (setting.keys[:depth] for depth in range(1, len(setting.keys)))
            # OpenCode's `"bash": "ask"` is short for an object, and is the user's to spell out.
            if short := next((keys for keys in parents if isinstance(file.get(keys), str)), None):
                if file.get(short) != setting.value:
                    self.warnings.append(
                        f"{file.path} gives {'.'.join(short)} one value for everything. Make it an object, and add "
                        f"{toml_value(setting.keys[-1])}: {toml_value(setting.value)} to {'.'.join(setting.keys[:-1])}."
                    )
                continue
            was = file.put(setting)
            self._new.settings.append(before.get(tuple(setting.keys)) or {**setting.as_dict(), "was": was})

    def _policy(self) -> None:
        if self.places.policy:
            rules = entries.policy_rules(self.install) if self.root and self.install.allow else []
            part = "permissions: the memvault command and MCP tools"
            self._file(self.places.policy, MarkedText, part).set_block(TOML_MARKERS, toml_tables(rules))
            self.offer += [f"and to {self.places.policy}, {part}"] if self.offer else []

    def _instructions(self) -> None:
        at, host = self.places, self.install.host
        snippet = entries.snippet(self.install) if self.root else None
        markers = (f"<!-- memvault for {host}: begin -->", f"<!-- memvault for {host}: end -->")
        candidates = {path: self._file(path, MarkedText) for path in (at.instructions, at.override, at.former) if path}
        for file in candidates.values():
            file.parts.append("instructions")
        chosen = at.instructions
        if at.override and candidates[at.override].holds_more_than(markers):
            chosen = at.override
            self.notes += [f"{at.override} hides {at.instructions}, so the note goes there."] if self.root else []
        if snippet and (clash := self._instructions_clash(chosen)):
            self.warnings.append(f"{clash}, so memvault's note is left out. The hooks and the skill do not need it.")
            chosen = ""
        for path, file in candidates.items():
            file.set_block(markers, snippet if path == chosen else None)
        if snippet and host == "cursor" and not chosen:
            self.notes.append(
                f"Cursor keeps a user's rules in no file. Paste this into Settings > Rules:\n\n{snippet}\n"
            )

    def _instructions_clash(self, path: str) -> str:
        """Why the host would not read that file, or would stop reading the user's own if it were made."""
        host, project = self.install.host, self.install.project
        for settings in dict.fromkeys((self.places.mcp, places(host, None).mcp)):
            try:
                if host == "gemini" and (names := JsonSettings(settings).get(["context", "fileName"])):
                    return "" if os.path.basename(path) in str(names) else f"{settings} has Gemini read only {names}"
                if host == "codex" and project and not os.path.exists(path):
                    names = TomlSettings(settings).document.get("project_doc_fallback_filenames")
                    for name in names if isinstance(names, list) else ():
                        if os.path.isfile(os.path.join(project, str(name))):
                            return f"A new {os.path.basename(path)} would stop Codex from reading {name}"
            except MemvaultError:
                continue  # The user's own settings, which a project's install does not edit.
        return ""

    def _settle(self, file: SettingsFile) -> None:
        name = self._name(file.path)
        if isinstance(file, JsonSettings):
            made = self.old.containers.get(name, []) + file.made
            if self._found is None and not self.root:  # With the receipt lost, what is left empty is taken to be ours.
                made = [
                    ["hooks"],
                    [self._setup.servers],
                    *(["hooks", event] for event in file.container(["hooks"], dict)),
                ]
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
        wanted = skill_files(self.install) if self.root else {}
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
        if self.root and not os.access(script := entries.script_of(self.install), os.X_OK):
            changed[script] = places[script]
        if changed:
            action = "delete" if not self.root else "update" if self._found else "create"
            detail = f"the skill, with its code, templates and scripts: {plural(len(changed), 'file')}"
            self.steps.insert(0, Step(action, self.skill, detail))
        # No hook ever names a script that is not there: the skill comes first, and goes last.
        self.writes = {**changed, **self.writes} if self.root else {**self.writes, **changed}
