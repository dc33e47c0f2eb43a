"""One JSON value on one line."""

from __future__ import annotations

import json

# Valid inside a JSON string, but line breaks to many readers.
_BREAKS = {0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"}


def json_line(value: object) -> str:
    line = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if line.isascii():
        return line
    # A lone surrogate, from a file name that is not UTF-8, becomes its JSON escape.
    return line.translate(_BREAKS).encode("utf-8", "backslashreplace").decode()
