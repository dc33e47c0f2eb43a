"""Changing a JSON document in place: whatever keeps its value keeps its bytes. No I/O."""

from __future__ import annotations

import json
import re
from typing import Any

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


def load(text: str) -> dict[str, Any]:
    """Raises ValueError unless the text is blank or one JSON object, with no key given twice."""

    def members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise ValueError(f"the key {key!r} is given twice")
            found[key] = value
        return found

    try:
        document = json.loads(text, object_pairs_hook=members) if text.strip() else {}
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def rewrite(text: str, wanted: dict[str, Any]) -> str:
    """`text` changed as little as will make it hold `wanted`. New members go last, in the document's own style."""
    text = text if text.strip() else "{}\n"
    start = _skip(text, 0)
    old, end = _DECODER.raw_decode(text, start)
    indent = re.search(r"\n([ \t]+)\S", text)
    editor = _Editor(text, indent[1] if indent else "  ", "\r\n" if "\r\n" in text else "\n")
    return text[:start] + editor.value(start, end, old, wanted, 0) + text[end:]


def _skip(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at


class _Editor:
    def __init__(self, text: str, indent: str, newline: str) -> None:
        self.text, self.indent, self.newline = text, indent, newline

    def value(self, start: int, end: int, old: Any, new: Any, depth: int) -> str:
        if json.dumps(old) == json.dumps(new):  # Unlike ==, this tells 1 from true.
            return self.text[start:end]
        if not (old and new and type(old) is type(new) and isinstance(new, dict | list)):
            return self._fresh(new, depth)
        rest = dict(new) if isinstance(new, dict) else dict(enumerate(new))
        kept, at = [], start + 1
        for name, member in old.items() if isinstance(old, dict) else enumerate(old):
            lead, at = at, _skip(self.text, at)
            if isinstance(old, dict):
                at = _skip(self.text, _skip(self.text, _DECODER.raw_decode(self.text, at)[1]) + 1)
            stop = _DECODER.raw_decode(self.text, at)[1]
            first = next(iter(rest), None)
            if isinstance(old, dict) and name in rest:
                kept.append(self.text[lead:at] + self.value(at, stop, member, rest.pop(name), depth + 1))
            elif isinstance(old, list) and rest and json.dumps(rest[first]) == json.dumps(member):
                del rest[first]
                kept.append(self.text[lead:stop])
            tail = self.text[stop : (at := _skip(self.text, stop))]
            at += 1
        for name, member in rest.items():
            key = f"{json.dumps(name, ensure_ascii=False)}: " if isinstance(new, dict) else ""
            if "\n" in self.text[start:end]:
                kept.append(f"{self.newline}{self.indent * (depth + 1)}{key}{self._fresh(member, depth + 1)}")
            else:
                kept.append(f"{' ' if kept else ''}{key}{json.dumps(member)}")
        return f"{self.text[start]}{','.join(kept)}{tail}{self.text[end - 1]}"

    def _fresh(self, value: Any, depth: int) -> str:
        return json.dumps(value, indent=self.indent).replace("\n", self.newline + self.indent * depth)
