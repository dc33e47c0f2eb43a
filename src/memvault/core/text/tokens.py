"""Token estimates: a quarter of a token for each character, and a whole one for a CJK character."""

from __future__ import annotations

from memvault.core.text.patterns import pattern

# Han, kana and Hangul, as the inside of a character class.
CJK = (
    "\u1100-\u11ff\u3040-\u30ff\u3130-\u318f\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f"
)
_WIDE_RUN = pattern(f"[{CJK}\u3000-\u303f\uff01-\uff65]+")


def count_tokens(text: str) -> int:
    wide = 0 if text.isascii() else sum(map(len, _WIDE_RUN.findall(text)))
    return wide + (len(text) - wide + 3) // 4


def one_line(text: str, width: int = 0) -> str:
    """The text with its whitespace collapsed, cut to `width` characters if one is given."""
    line = " ".join(text.split())
    return line if not width or len(line) <= width else line[: width - 1].rstrip() + "…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
