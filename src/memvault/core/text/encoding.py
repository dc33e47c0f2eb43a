"""Bytes to text and back. A file is written in the encoding that it came in."""

from __future__ import annotations

_MARKS = (
    (b"\xef\xbb\xbf", "utf-8"),
    (b"\xff\xfe\x00\x00", "utf-32-le"),
    (b"\x00\x00\xfe\xff", "utf-32-be"),
    (b"\xff\xfe", "utf-16-le"),
    (b"\xfe\xff", "utf-16-be"),
)


class UnknownEncoding(ValueError):
    """The bytes are not UTF-8 and carry no mark, so any reading would be a guess."""


def decode(data: bytes) -> tuple[str, str]:
    """The text without its byte-order mark, and the mark's encoding ("" when there is no mark)."""
    mark, encoding = next(((m, name) for m, name in _MARKS if data.startswith(m)), (b"", ""))
    try:
        text = data[len(mark) :].decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        raise UnknownEncoding(
            f"it is not UTF-8 (byte {error.start}); it may be Windows-1252 or GBK, which cannot be told apart"
        ) from None
    if "\0" in text:
        if text.strip("\0"):
            raise UnknownEncoding("it holds NUL bytes; it may be binary, or UTF-16 without a mark")
        return "", ""  # What some file systems leave of a file after a power cut.
    return text, encoding


def encode(text: str, encoding: str) -> bytes:
    return f"\ufeff{text}".encode(encoding) if encoding else text.encode()
