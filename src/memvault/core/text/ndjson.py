"""One JSON value on one line.

This calls the C half of `json` directly. Importing the package compiles six regular expressions that
the C half never uses, which is a twentieth of an `add`, and with `re` it is half of an idle hook.
"""

from __future__ import annotations

import _json

from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Valid inside a JSON string, but line breaks to many readers.
_BREAKS = "\x85\u2028\u2029"


class _Defaults:
    """What the scanner would read from a `json.JSONDecoder()`."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


_scan = _json.make_scanner(_Defaults)  # type: ignore[arg-type]
_encode = _json.make_encoder(None, Record.fields, _json.encode_basestring, None, ":", ",", False, False, True)
_encode_ascii = _json.make_encoder(
    None, Record.fields, _json.encode_basestring_ascii, None, ": ", ", ", False, False, True
)


def parse_json(data: str | bytes) -> Any:
    """The same as `json.loads`, to which it leaves other encodings and the wording of errors."""
    try:
        text = (data if isinstance(data, str) else data.decode()).strip(" \t\r\n")
        value, end = _scan(text, 0)
        if end == len(text):
            return value
    except (StopIteration, ValueError, SystemError):  # The last is how it fails while `json` is not loaded.
        pass
    import json

    return json.loads(data)


def json_or_none(data: str | bytes) -> Any:
    """For JSON that anyone may have written, and whose damage needs no explaining."""
    try:
        return parse_json(data)
    except (ValueError, RecursionError):
        return None


def ascii_json(value: object) -> str:
    """The same as `json.dumps`."""
    return "".join(_encode_ascii(value, 0))


def json_line(value: object) -> str:
    line = "".join(_encode(value, 0))
    if line.isascii():
        return line
    for char in _BREAKS:
        line = line.replace(char, f"\\u{ord(char):04x}")
    # A lone surrogate, from a file name that is not UTF-8, becomes its JSON escape.
    return line.encode("utf-8", "backslashreplace").decode()
