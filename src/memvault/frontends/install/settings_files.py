"""A host's settings files, edited in memory. One that cannot be parsed stops the install before any write."""

from __future__ import annotations

import json
import tomllib
from typing import Any

from memvault.core.store import files
from memvault.errors import MemvaultError
from memvault.frontends.install import json_text
from memvault.frontends.install.blocks import block_body, with_block, without_block
from memvault.frontends.install.hosts import Entry, is_ours

_BOM = "\ufeff"
TOML_MARKERS = ("# memvault:begin (`memvault install` rewrites these lines)", "# memvault:end")


class SettingsFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self.before = files.read_bytes(path)
        self.parts: list[str] = []  # What memvault keeps in it, for the plan.
        try:
            text = (self.before or b"").decode()
        except UnicodeDecodeError:
            raise self.refusal("it is not UTF-8") from None
        self._bom = _BOM if text.startswith(_BOM) else ""
        self.text = text.removeprefix(_BOM)

    def refusal(self, reason: object) -> MemvaultError:
        return MemvaultError(
            "bad_host_settings",
            f"{self.path} cannot be edited safely: {reason}.",
            "Mend the file, then run the command again. JSON may hold no comment or trailing comma.",
        )

    def render(self) -> bytes:
        return (self._bom + self.text).encode()

    def is_empty(self) -> bool:
        return not self.text.strip()


class MarkedText(SettingsFile):
    def set_block(self, markers: tuple[str, str], body: str | None) -> None:
        try:
            self.text = with_block(self.text, *markers, body) if body else without_block(self.text, *markers)
        except ValueError as error:
            raise self.refusal(error) from None


class JsonSettings(SettingsFile):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        try:
            self.document = json_text.load(self.text)
        except ValueError as error:
            raise self.refusal(error) from None
        self._loaded = json.dumps(self.document)
        self.made: list[list[str]] = []  # The keys of the objects and lists that this run has added.

    def container(self, keys: list[str], kind: type, *, create: bool = False) -> Any:
        """The object or list at `keys`. If it is missing, an empty one, which is attached only with `create`."""
        node = self.document
        for depth, key in enumerate(keys, 1):
            wanted = kind if depth == len(keys) else dict
            if key not in node:
                if not create:
                    return kind()
                node[key] = wanted()
                self.made.append(keys[:depth])
            node = node[key]
            if not isinstance(node, wanted):
                raise self.refusal(f"{'.'.join(keys[:depth])} is not {'a list' if wanted is list else 'an object'}")
        return node

    def add(self, entry: Entry) -> bool:
        members = self.container(entry.keys, list, create=True)
        if is_new := entry.value not in members:
            members.append(entry.value)
        return is_new

    def remove(self, entry: Entry) -> None:
        if entry.value in (members := self.container(entry.keys, list)):
            members.remove(entry.value)

    def set_hooks(self, wanted: list[Entry]) -> None:
        """Make these memvault's only hooks. One that is already right keeps its place, and Codex's trust in it."""
        for event, groups in self.container(["hooks"], dict).items():
            if isinstance(groups, list):
                same = [entry.value for entry in wanted if entry.keys[-1] == event]
                groups[:] = [group for group in groups if group in same or not _strip_hook(group)]
        for entry in wanted:
            self.add(entry)

    def server(self) -> Any:
        return self.container(["mcpServers"], dict).get("memvault")

    def set_server(self, server: dict[str, Any] | None) -> bool:
        """Returns False, and leaves it, if the user has an entry of their own by that name."""
        if (old := self.server()) is not None and not is_ours(json.dumps(old).replace("\\\\", "/")):
            return False
        if server:
            self.container(["mcpServers"], dict, create=True)["memvault"] = {**(old or {}), **server}
        elif old:
            del self.document["mcpServers"]["memvault"]
        return True

    def prune(self, made: list[list[str]]) -> None:
        """Drop the objects and lists that an install added, if nothing else has been put in them."""
        for keys in sorted(made, key=len, reverse=True):
            parent = self.container(keys[:-1], dict)
            if parent.get(keys[-1]) in ({}, []):
                del parent[keys[-1]]

    def render(self) -> bytes:
        if json.dumps(self.document) == self._loaded:
            return self.before or b""
        return (self._bom + json_text.rewrite(self.text, self.document)).encode()

    def is_empty(self) -> bool:
        return self.document in ({}, {"version": 1})


def _strip_hook(group: object) -> bool:
    """Take memvault's handlers out of a hook group. Returns whether they were all of it."""
    if not isinstance(group, dict):
        return False
    if not isinstance(handlers := group.get("hooks"), list):
        return is_ours(group.get("command"))
    others = [handler for handler in handlers if not (isinstance(handler, dict) and is_ours(handler.get("command")))]
    emptied = bool(handlers) and not others
    handlers[:] = others
    return emptied


class TomlSettings(SettingsFile):
    """Edited as text, so that the user's comments stay, and checked by parsing the result."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        try:
            self._whole = tomllib.loads(self.text)
            body = block_body(self.text, *TOML_MARKERS)
        except ValueError as error:
            raise self.refusal(error) from None
        # Codex appends its own tables to the file, which can put them in front of the closing marker.
        own, foreign, ours = "", "", True
        for line in body.splitlines(keepends=True):
            if line.startswith("["):
                ours = line.strip() in ("[mcp_servers.memvault]", "[sandbox_workspace_write]")
            if ours and line.strip() and not line.startswith(("[", "command = ", "args = ", "writable_roots = ")):
                raise self.refusal(f"move {line.strip()!r}, with its table, out of memvault's markers")
            own, foreign = (own + line, foreign) if ours else (own, foreign + line)
        if foreign:
            self.text = self.text.replace(body, own).removesuffix("\n") + f"\n{foreign}"
        self._users = without_block(self.text, *TOML_MARKERS)
        self.document = self._parse(self._users)

    def server(self) -> Any:
        servers = self._whole.get("mcp_servers")
        return servers.get("memvault") if isinstance(servers, dict) else None

    def has(self, table: str) -> bool:
        """Whether the user has defined a table, which TOML allows only once."""
        node: Any = self.document
        for key in table.split("."):
            node = node.get(key) if isinstance(node, dict) else None
        return isinstance(node, dict) and (table != "mcp_servers.memvault" or "command" in node or "url" in node)

    def set_tables(self, tables: dict[str, dict[str, Any]]) -> None:
        body = toml_tables([(f"[{name}]", table) for name, table in tables.items()])
        self.text = with_block(self.text, *TOML_MARKERS, body) if body else self._users
        self._parse(self.text)

    def _parse(self, text: str) -> dict[str, Any]:
        try:
            return tomllib.loads(text)
        except ValueError as error:
            raise self.refusal(error) from None


def toml_tables(tables: list[tuple[str, dict[str, Any]]]) -> str:
    return "\n\n".join(
        "\n".join([header, *(f"{key} = {toml_value(value)}" for key, value in table.items())])
        for header, table in tables
    )


def toml_value(value: str | int | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
