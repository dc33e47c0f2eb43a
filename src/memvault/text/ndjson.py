"""One JSON value on one line."""

from __future__ import annotations

import json

# Valid inside a JSON string, but line breaks to many readers.
_BREAKS = "\x85\u2028\u2029"


def json_line(value: object) -> str:
    line = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if line.isascii():
        return line
    for char in _BREAKS:
        line = line.replace(char, f"\\u{ord(char):04x}")
    # A lone surrogate, from a file name that is not UTF-8, becomes its JSON escape.
    return line.encode("utf-8", "backslashreplace").decode()
