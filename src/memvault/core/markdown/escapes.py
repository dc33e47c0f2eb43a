"""Backslash escapes that keep a user's text from becoming structure, and give it back exactly."""

from __future__ import annotations

from memvault.core.markdown.fields import FIELDS, labels
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

# Each pattern ends in the character to escape; group 1 is the run of backslashes before it.
_RUN = r"(?<!\\)(\\*+)"
_INLINE = pattern(
    r"(?<!`)(?P<ticks>`++)(?:[^`\n]++|(?!(?P=ticks)(?!`))`++)++(?P=ticks)|"  # Code is already literal.
    r"(?<!\\)(?P<run>\\*+)(?P<mark><(?=[A-Za-z/?]|![A-Za-z\[])|(?<=[<\\])!(?=--)|(?<=[%\\])%)"
)
_FIELD = pattern("(?i)" + _RUN + rf"([(（])(?=\s*(?:{labels(FIELDS)})\s*[:：])")
# The colon of `%%cues: …`. Escaping the `%%` is not enough: the first release does that to a real field.
_HIDDEN_FIELD = pattern(rf"(%(?:{labels(FIELDS, hidden=True)}))(\\*+)(:)")
_BLOCK_ID = pattern("(?m)" + _RUN + r"(\^)(?=[A-Za-z0-9-]+[^\S\n]*$)")
# Any kind of space can indent, and some readers start a line after U+0085, U+2028 and U+2029.
_LINE_START = pattern(
    r"(?m)(?:^|(?<=[\x85\u2028\u2029]))([^\S\n\x85\u2028\u2029]*+(?:\d{1,9}(?=\\*[.)](?:\s|$)))?+)(\\*+)"
    r"((?<=[\d\\])[.)](?=\s|$)|[#>|\[【［=]|[-+*_•](?=[-*_ \t]*$|\s)|`(?=``)|~(?=~)|\$(?=\$)"
    r"|[*_`](?=[*_`\\]{0,3}[\[【［][UIEDuied]))",
)
# A stroke through all that follows a short label, which retires a claim: `Old: ~~Port is 80~~`.
_LATE_STROKE = pattern(r"\A((?:[^\s~]++\s++){0,2}?[^\s~]++(?<=[:：])\s++)(\\*+)(~)(?=~[^\s~]++\s[^~]++~~\s*\Z)")
_WIKILINK = pattern(r"\[\[[^\[\]\n]++\]\](?!:)")
_COMMENT = pattern(r"(?s)(?<!\\)(?:<!--(?:(?!<!--).)*?-->|%%.*?%%)")


def without_comments(text: str) -> str:
    """The text without what reading view hides. Lines keep their numbers."""
    if "<!--" not in text and "%%" not in text:
        return text
    return _COMMENT.sub(lambda found: "".join(char for char in found[0] if char in "\r\n"), text)


def _add(run: str, mark: str) -> str:
    return f"{run}{run}\\{mark}"


def _drop(run: str, mark: str) -> str:
    return (run[: len(run) // 2] if len(run) % 2 else run) + mark


def escape_inline(text: str) -> str:
    """Text that can stand inside a line without opening a comment, an HTML tag, an image or a field."""
    return _defuse(_escape_marks(text), follows_text=True)


def unescape_inline(text: str) -> str:
    return _unescape_marks(_restore(text))


def _defuse(text: str, *, follows_text: bool) -> str:
    if "![" not in text and "&#" not in text and not ("`" in text and "<" in text):
        return text
    from memvault.core.markdown.remote_content import defuse, protect

    return defuse(protect(text), in_item=True, follows_text=follows_text)


def _restore(text: str) -> str:
    if "&#" not in text:
        return text
    from memvault.core.markdown.remote_content import restore

    return restore(text)


def _escape_marks(text: str) -> str:
    if "<" in text or "%" in text or "!--" in text:
        text = _INLINE.sub(lambda m: m[0] if m["ticks"] else _add(m["run"], m["mark"]), text)
        text = _HIDDEN_FIELD.sub(lambda m: m[1] + _add(m[2], m[3]), text)
    if "(" in text or "（" in text:
        text = _FIELD.sub(lambda m: _add(m[1], m[2]), text)
    return text


def _unescape_marks(text: str) -> str:
    if "\\" not in text:
        return text
    text = _FIELD.sub(lambda m: _drop(m[1], m[2]), text)
    text = _HIDDEN_FIELD.sub(lambda m: m[1] + _drop(m[2], m[3]), text)
    return _INLINE.sub(lambda m: m[0] if m["ticks"] else _drop(m["run"], m["mark"]), text)


def escape_text(text: str) -> str:
    """An item's text, with no line that could pass for a heading, list entry, tag or block id."""
    text = _escape_marks(text)
    if "^" in text:
        text = _BLOCK_ID.sub(lambda m: _add(m[1], m[2]), text)
    if not text.isprintable() or not text[:1].isalpha():
        text = _LINE_START.sub(_escape_line_start, text)
    text = _defuse(text, follows_text=False)
    return _LATE_STROKE.sub(lambda m: m[1] + _add(m[2], m[3]), text) if "~~" in text else text


def label_before_a_stroke(text: str) -> str:
    """The label that was typed before a stroke through all the rest of an item's text, if there is one."""
    found = _LATE_STROKE.match(text) if "~~" in text else None
    return found[1] if found and not found[2] else ""


def _escape_line_start(found: re.Match[str]) -> str:
    is_link = found[3] == "[" and not found[2] and _WIKILINK.match(found.string, found.start(3))
    return found[0] if is_link else found[1] + _add(found[2], found[3])


def unescape_text(text: str) -> str:
    if "\\~~" in text:
        text = _LATE_STROKE.sub(lambda m: m[1] + _drop(m[2], m[3]), text)
    text = _restore(text)
    if "\\" not in text:
        return text
    text = _LINE_START.sub(lambda m: m[1] + _drop(m[2], m[3]), text)
    return _unescape_marks(_BLOCK_ID.sub(lambda m: _drop(m[1], m[2]), text))


_ACTIVE = pattern(r"[\\`*\[\]<>|#^$~%]")


def quote(text: str, width: int = 0) -> str:
    """Text as one inert line for a view or table cell: no link, tag, embed or emphasis survives."""
    line = one_line(text, width)
    return _ACTIVE.sub(lambda found: f"\\{found[0]}", line).replace("<!", "<\\!") if _ACTIVE.search(line) else line


def unquote(text: str) -> str:
    if "\\" not in text:
        return text
    return "\\".join(part.replace("\\", "") for part in text.split("\\\\"))
