"""memvault's part of a Markdown or TOML file: the lines between two markers. No I/O."""

from __future__ import annotations

import re


def without_block(text: str, begin: str, end: str) -> str:
    """The text as it was before `with_block`. Raises ValueError if a marker is missing or doubled."""
    if (found := _find(text, begin, end)) is None:
        return text
    before, after = text[: found.start()], text[found.end() :]
    if after.strip():
        return before + after
    # The blank line, or the final newline, that was put in front of the block.
    return before.removesuffix("\r\n" if before.endswith("\r\n") else "\n") + after


def with_block(text: str, begin: str, end: str, body: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    block = f"{begin}\n{body}\n{end}\n".replace("\n", newline)
    if found := _find(text, begin, end):
        return text[: found.start()] + block + text[found.end() :]
    return f"{text}{newline if text else ''}{block}"


def block_body(text: str, begin: str, end: str) -> str:
    found = _find(text, begin, end)
    return found[1] if found else ""


def _find(text: str, begin: str, end: str) -> re.Match[str] | None:
    found = re.search(rf"(?ms)^{re.escape(begin)}[ \t]*\r?\n(.*?)^{re.escape(end)}[ \t]*(?:\r?\n|\Z)", text)
    if (text.count(begin), text.count(end)) != ((1, 1) if found else (0, 0)):
        raise ValueError(f"the lines {begin!r} and {end!r} must each be there once, in that order")
    return found
