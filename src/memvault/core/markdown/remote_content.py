"""Keeping stored text from making a reader fetch a URL, as an image or an HTML tag does once a note is opened.

The character that would start one is written as a character reference: `!&#91;logo](https://…)`, `&#60;img src=…>`.
That shows as the character itself, and unlike a backslash it also works inside a block of HTML.
"""

from __future__ import annotations

from memvault.core.markdown.fences import CODE_SPAN, closes_fence, fence_opened_by
from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

_PLAIN = r"[^\[\]\\`<$|]{0,300}+"
_IMAGE = (
    r"(?<=!)\[(?!"
    rf"\[[^\[\]\\`<$:]{{1,300}}+\]\](?![(\[])|"  # But not `![[map.png]]`,
    rf"{_PLAIN}\]\((?!//)[\w./%-]++\))"  # nor `![map](maps/a.png)`, which are in the vault.
)
# `<style>`, or any tag with a value in it, but not `<a href="…">` or `<td align="left">`, nor a link, `<https://…>`.
_TAG = (
    r"<(?=style|script|[A-Za-z](?:[^>=]{0,300}+=|[^>=]{300}))"
    r"(?![a-z]++://[^\s<>\"'=]*+(?:(?<=\w)(?<!style)(?<!background)=[^\s<>\"'=]*+)*+>)"
    r"(?!(?!style|script)(?:a\s++href=\"[^\"<>]*+\"|[a-z0-9]++)"
    r"(?:\s++(?:class|id|align|title|colspan|rowspan|color|lang|target|rel)=\"[^\"<>]*+\")*+\s*+/?>)"
)
_FETCHES = pattern(f"(?i){_IMAGE}|{_TAG}")
_MACRO = pattern(rf"(?<=[\w#]!)\[{_PLAIN}\](?![(\[])")  # `vec![1, 2]` is an image only where `[1, 2]:` is defined.
_REFERENCE = pattern(r"(?<=!)&#(0*)91;|&#(0*)60;(?=[A-Za-z])")
# What can make a reader pair backticks otherwise: an odd or escaped one, a link, a formula, a table, a tag.
_UNSETTLES_CODE = pattern(r"`|\\\0|\]\(|\]\[|\[\[|\$|\||://|www\.|(?<!\\)<|%%")
_UNSETTLES_FENCES = pattern(r"^[\s>*+\d.)-]*<(?!!--.*-->\s*$)[A-Za-z/!?]|^\s*(?:%%|\$\$)")


def defuse(text: str, *, in_item: bool = False, follows_text: bool = False) -> str:
    """The text with nothing in it that fetches. Code is left alone wherever every reader must take it for code.

    `in_item`: it is escaped, so it has no fence or block of HTML. `follows_text`: a backtick may stand before it.
    """
    if not _FETCHES.search(text):
        return text
    may_define = "]:" in text
    if in_item:
        return _defuse_paragraph(text, may_define, escaped=True, trust_code=not follows_text)
    return "".join(
        part if is_code else _defuse_paragraph(part, may_define, escaped=False, trust_code=settled)
        for part, is_code, settled in _parts(text)
    )


def protect(text: str) -> str:
    """Before `defuse`, for a text that is read back: its own references get one more zero, and so stay its own."""
    return _REFERENCE.sub(lambda found: f"&#0{found[0][2:]}", text) if "&#" in text else text


def restore(text: str) -> str:
    """The text that `protect` and `defuse` were given."""

    def original(found: re.Match[str]) -> str:
        return f"&#{found[0][3:]}" if found[1] or found[2] else chr(int(found[0][2:-1]))

    return _REFERENCE.sub(original, text) if "&#" in text else text


def defuse_quoted(scalar: str) -> str:
    """Likewise for a YAML text in double quotes, which some readers show as Markdown. YAML reads it as before."""
    return _FETCHES.sub(lambda found: f"\\u{ord(found[0]):04x}", scalar)


def _defuse_paragraph(text: str, may_define: bool, *, escaped: bool, trust_code: bool) -> str:
    code = bytearray(len(text))
    if trust_code and "`" in text and not _UNSETTLES_CODE.search(CODE_SPAN.sub("\0", text)):
        for span in CODE_SPAN.finditer(text):
            if "|" in span[0] and "\n" in text:  # In a table, a cell ends even inside code.
                break
            code[span.start() : span.end()] = b"\1" * len(span[0])

    def reference(found: re.Match[str]) -> str:
        at = found.start()
        is_escaped = escaped and found[0] == "<" and _follows_backslash(text, at)
        harmless = code[at] or is_escaped or (not may_define and _MACRO.match(text, at))
        return found[0] if harmless else f"&#{ord(found[0])};"

    return _FETCHES.sub(reference, text)


def _follows_backslash(text: str, at: int) -> bool:
    start = at
    while start and text[start - 1] == "\\":
        start -= 1
    return (at - start) % 2 == 1


def _parts(text: str) -> list[tuple[str, bool, bool]]:
    """A document's fences and paragraphs, each with whether it is surely code, and whether its backticks are sure.

    After HTML, a comment or a formula that starts a line, or a fence that is not plain, readers differ on what is code.
    """
    parts: list[tuple[str, bool, bool]] = []
    lines, start, fence, margin, settled = text.split("\n"), 0, "", "", True
    for n, line in enumerate(lines):
        bare = line.lstrip(" \t")
        indent = line[: len(line) - len(bare)]
        end, is_code = start, False
        if fence:
            if closes_fence(bare, fence):
                settled = indent == margin and not bare.strip(f"{fence[0]} \t")
                end, is_code, fence = n + 1, settled and not margin, ""
            elif bare and not indent.startswith(margin):
                settled = False
        elif opener := fence_opened_by(bare):
            end, fence, margin = n, opener, indent
            settled = "mermaid" not in bare.lower()  # A diagram's labels are HTML.
        elif _UNSETTLES_FENCES.match(line):
            settled = False
        elif not bare:
            end = n + 1
        if not settled:
            break
        if end > start:
            part = "".join(f"{each}\n" for each in lines[start:end])
            parts.append((part, is_code, not fence_opened_by(part.lstrip(" \t"))))
            start = end
    parts.append(("".join(f"{each}\n" for each in lines[start:]), False, settled and not fence))
    last = max(n for n, part in enumerate(parts) if part[0])
    parts[last] = (parts[last][0][:-1], *parts[last][1:])
    return parts
