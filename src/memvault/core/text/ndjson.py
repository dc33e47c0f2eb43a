"""One JSON value on one line."""

from __future__ import annotations

import json

from memvault.records import Record

# Valid inside a JSON string, but line breaks to many readers.
_BREAKS = "\x85\u2028\u2029"
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=Record.fields).encode


def json_line(value: object) -> str:
    line = _encode(value)
    if line.isascii():
        return line
    for char in _BREAKS:
        line = line.replace(char, f"\\u{ord(char):04x}")
    # A lone surrogate, from a file name that is not UTF-8, becomes its JSON escape.
    return line.encode("utf-8", "backslashreplace").decode()
