"""Codex's config.toml, edited as text so that the user's comments stay, and checked by parsing the result.

Codex edits the file too. It adds tables inside our markers, keys to our tables, and tables below our server's, and
it can drop a marker. So our server is known by its command, and the markers only keep the file tidy.
"""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Callable
from typing import Any

from memvault.core.markdown.marked_part import block_body, with_block, without_block
from memvault.frontends.install.entries import is_ours
from memvault.frontends.install.settings_files import SettingsFile, merged_server

TOML_MARKERS = ("# memvault:begin (`memvault install` rewrites these lines)", "# memvault:end")
SANDBOX = "sandbox_workspace_write"
_SERVER = ["mcp_servers", "memvault"]
# Without this, the first request of a chat can leave before the server has listed its tools.
_GRACE = "mcp_optional_startup_grace_ms"
_GRACE_LINE = f"{_GRACE} = 8000  # memvault: wait for its MCP server to start"


class TomlSettings(SettingsFile):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._whole = self._parse(self.text)
        text = re.sub(rf"(?m)^{re.escape(_GRACE_LINE)}\r?\n", "", self.text)
        try:
            inside, text = block_body(text, *TOML_MARKERS), without_block(text, *TOML_MARKERS)
        except ValueError:
            inside = ""
            text = "".join(line for line in text.splitlines(keepends=True) if line.strip() not in TOML_MARKERS)
        self._our_sandbox = any(keys == [SANDBOX] for keys, _ in _tables(inside))
        if not self._is_plain(inside, text):
            text = "".join(line for line in self.text.splitlines(keepends=True) if not _is_marker(line))
        self._users = _without(text, _is_sandbox) if self._our_sandbox else text
        self.document = self._parse(_without(self._users, lambda keys: keys[:2] == _SERVER))

    def claim_sandbox(self) -> None:
        """The receipt says that an install made the table, though no markers hold it now."""
        if SANDBOX in self.document and SANDBOX not in self._parse(rest := _without(self._users, _is_sandbox)):
            self._our_sandbox, self._users = True, rest
            del self.document[SANDBOX]

    def _is_plain(self, inside: str, outside: str) -> bool:
        """Whether the block holds only our tables, and all of them, so that it can be cut out whole."""
        if any(keys not in (_SERVER, [SANDBOX]) for keys, _ in _tables(inside)):
            return False
        try:
            joined = tomllib.loads(f"{outside}\n{inside}")
        except ValueError:
            return False
        return {**joined, _GRACE: 0} == {**self._whole, _GRACE: 0}

    def server(self, servers: str) -> Any:
        found = self._whole.get(servers)
        return found.get("memvault") if isinstance(found, dict) else None

    def server_is_users(self) -> bool:
        server = self.server(_SERVER[0])
        return isinstance(server, dict) and ("command" in server or "url" in server) and not is_ours(server)

    def our_folders(self) -> list[str]:
        return list(self._whole[SANDBOX].get("writable_roots", ())) if self._our_sandbox else []

    def set_tables(self, server: dict[str, Any] | None, folders: list[str], earlier: list[str]) -> None:
        """Make these our server and writable folders. `earlier` are the folders that the last install gave."""
        text, tables = self._users, []
        if not self.server_is_users():
            # With no server, a table below it, such as a saved "don't ask again", stops Codex from starting.
            text = _without(text, lambda keys: keys[:2] == _SERVER and (not server or keys[2:] in ([], ["env"])))
            left = self._parse(text).get(_SERVER[0], {}).get("memvault", {})
            if left and not server:
                raise self.refusal("it names the memvault server in an inline table, which you must take out by hand")
            if server:
                merged = merged_server(self.server(_SERVER[0]), server)
                tables.append(("[mcp_servers.memvault]", {key: merged[key] for key in merged if key not in left}))
        sandbox = dict(self._whole[SANDBOX]) if self._our_sandbox else {}
        others = [root for root in sandbox.pop("writable_roots", ()) if root not in (*earlier, *folders)]
        sandbox |= {"writable_roots": [*folders, *others]} if folders or others else {}
        if folders:
            tables.append((f"[{SANDBOX}]", sandbox))
        elif sandbox:  # What the user added to our table is theirs.
            text = f"{text}\n{toml_tables([(f'[{SANDBOX}]', sandbox)])}\n"
        text = with_block(text, *TOML_MARKERS, toml_tables(tables)) if tables else text
        if server and tables and _GRACE not in self.document:
            text = _GRACE_LINE + ("\r\n" if "\r\n" in text else "\n") + text
        if self._parse(text) != self._whole or not tables:
            self.text = text

    def _parse(self, text: str) -> dict[str, Any]:
        try:
            document = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise self.refusal(error) from None
        for key in (_SERVER[0], SANDBOX):
            if not isinstance(document.get(key, {}), dict):
                raise self.refusal(f"{key} is not a table")
        return document


def _is_sandbox(keys: list[str]) -> bool:
    return keys == [SANDBOX]


def _is_marker(line: str) -> bool:
    return line.strip() in (*TOML_MARKERS, _GRACE_LINE)


def _tables(text: str) -> list[tuple[list[str], str]]:
    """Each table's keys and text, in order. What comes before the first header has no keys."""
    found: list[tuple[list[str], str]] = []
    keys: list[str] = []
    start = 0
    for header in re.finditer(r"(?m)^[ \t]*\[[^\r\n]*", text):
        try:
            tomllib.loads(text[start : header.start()])  # It fails inside a string or an array.
            node: Any = tomllib.loads(header[0])
        except ValueError:
            continue
        found += [(keys, text[start : header.start()])] if header.start() else []
        keys, start = [], header.start()
        while isinstance(node, dict) and node:
            ((key, node),) = node.items()
            keys.append(key)
    return [*found, (keys, text[start:])] if text else []


def _without(text: str, unwanted: Callable[[list[str]], bool]) -> str:
    """Comments at the end of a dropped table stay, since they may be about the next."""
    kept = ""
    for keys, table in _tables(text):
        if unwanted(keys):
            lines = table.splitlines(keepends=True)
            last = max(n for n, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
            kept = re.sub(r"(?<=\n)\r?\n\Z", "", kept) + "".join(lines[last + 1 :])
        else:
            kept += table
    return kept


def toml_tables(tables: list[tuple[str, dict[str, Any]]]) -> str:
    return "\n\n".join("\n".join([header, *_pairs(table)]) for header, table in tables)


def _pairs(table: dict[str, Any]) -> list[str]:
    bare = re.compile(r"[A-Za-z0-9_-]+")
    return [f"{key if bare.fullmatch(key) else toml_value(key)} = {toml_value(value)}" for key, value in table.items()]


def toml_value(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")
