"""A host's settings files, edited in memory. One that cannot be parsed stops the install before any write."""

from __future__ import annotations

import json
from typing import Any

from memvault.core.markdown.marked_part import with_block, without_block
from memvault.core.store import files
from memvault.errors import MemvaultError
from memvault.frontends.install import json_text
from memvault.frontends.install.entries import Entry, is_ours

_BOM = "\ufeff"
_JSON_HINT = " JSON may hold no comment or trailing comma."
_COMMAND_KEYS = ("command", "bash", "powershell")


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
            "Mend the file, then run the command again." + _JSON_HINT * self.path.endswith(".json"),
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

    def holds_more_than(self, markers: tuple[str, str]) -> bool:
        try:
            return bool(without_block(self.text, *markers).strip())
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
        self.boilerplate: dict[str, Any] = {}  # With no more than this, the file counts as empty.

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

    def get(self, keys: list[str]) -> Any:
        node: Any = self.document
        for key in keys:
            node = node.get(key) if isinstance(node, dict) else None
        return node

    def put(self, setting: Entry) -> Any:
        """Set a value, or with None take its key out. Returns the value that it had, or None."""
        parent = self.container(setting.keys[:-1], dict, create=setting.value is not None)
        earlier = parent.get(setting.keys[-1])
        if setting.value is None:
            parent.pop(setting.keys[-1], None)
        else:
            parent[setting.keys[-1]] = setting.value
        return earlier

    def our_hooks(self) -> list[tuple[str, str, str]]:
        """The event, matcher and command of each."""
        return [
            hook
            for event, groups in self.container(["hooks"], dict).items()
            for group in (groups if isinstance(groups, list) else ())
            for hook in hooks_in(event, group)
        ]

    def set_hooks(self, wanted: list[Entry]) -> None:
        """Make these memvault's only hooks. One that is already right keeps its place, and Codex's trust in it."""
        for event, groups in self.container(["hooks"], dict).items():
            if isinstance(groups, list):
                same = [entry.value for entry in wanted if entry.keys[-1] == event]
                groups[:] = [group for group in groups if group in same or not _strip_hook(group)]
        for entry in wanted:
            self.add(entry)

    def server(self, servers: str) -> Any:
        return self.container([servers], dict).get("memvault")

    def set_server(self, servers: str, server: dict[str, Any] | None) -> bool:
        """Returns False, and leaves it, if the user has an entry of their own by that name."""
        if (old := self.server(servers)) is not None and not is_ours(old):
            return False
        self.put(Entry([servers, "memvault"], server and merged_server(old, server)))
        return True

    def prune(self, made: list[list[str]]) -> None:
        """Drop the objects and lists that an install added, if nothing else has been put in them."""
        for keys in sorted(made, key=len, reverse=True):
            if self.get(keys) in ({}, []):
                self.put(Entry(keys, None))

    def render(self) -> bytes:
        if json.dumps(self.document) == self._loaded:
            return self.before or b""
        return (self._bom + json_text.rewrite(self.text, self.document)).encode()

    def is_empty(self) -> bool:
        return self.document in ({}, self.boilerplate)


def merged_server(old: object, server: dict[str, Any]) -> dict[str, Any]:
    """Our entry, with the keys and variables that the user or the host has added to it."""
    old = old if isinstance(old, dict) else {}
    merged = {**old, **server}
    for key, value in server.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            merged[key] = {**old[key], **value}
    return merged


def _our_command(handler: object) -> str:
    commands = (handler.get(key) for key in _COMMAND_KEYS) if isinstance(handler, dict) else ()
    return next((command for command in commands if isinstance(command, str) and is_ours(command)), "")


def hooks_in(event: str, group: object) -> list[tuple[str, str, str]]:
    """The event, matcher and command of each of memvault's handlers in a hook group, or in a bare handler."""
    if not isinstance(group, dict):
        return []
    handlers = group["hooks"] if isinstance(group.get("hooks"), list) else [group]
    return [(event, str(group.get("matcher", "")), command) for command in map(_our_command, handlers) if command]


def _strip_hook(group: object) -> bool:
    """Take memvault's handlers out of a hook group. Returns whether they were all of it."""
    if not isinstance(group, dict) or not isinstance(handlers := group.get("hooks"), list):
        return bool(_our_command(group))
    others = [handler for handler in handlers if not _our_command(handler)]
    emptied = bool(handlers) and not others
    handlers[:] = others
    return emptied
