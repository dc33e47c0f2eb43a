"""Flat frontmatter. Every scalar is read as text, so `no`, `010` and `1.10` stay as they were typed."""

from __future__ import annotations

from memvault.core.markdown.fences import FENCES
from memvault.core.markdown.sections import section_name
from memvault.core.text.ndjson import json_line
from memvault.core.text.patterns import pattern
from memvault.records import Record

_NAME = r"""(?:"[^"]*"|'[^']*'|[^\s#:"'-][^:]*?(?::[^\s:]+?)*?)(?=[ \t]*(?::(?:[ \t]|$)|：))"""
_UNSPACED_NAME = r"[A-Za-z_][\w-]*(?=:(?!//))"  # `status:done` is a slip, but `https://…` is no property.
# YAML allows a key 1,024 characters, and the limit keeps a long line from costing its square.
KEY = pattern(rf"(?=[^:：]{{0,1024}}+[:：])({_NAME}|{_UNSPACED_NAME})[ \t]*[:：][ \t]*")
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
_BLOCK_SCALAR = pattern(r"[|>][-+\d]*\s*(#.*)?")
_QUOTED_VALUE = pattern(rf"(?s)({_QUOTED})\s*(?:#.*)?")
_FLOW_MEMBER = pattern(rf"""(?s)\s*({_QUOTED}|[^,\[\]{{}}"'][^,\[\]{{}}]*+)\s*(?:,|$)""")
_COMMENT = pattern(r"(?:^|(?<![ \t])[ \t]+)#.*")
_ESCAPE = pattern(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)")
_ESCAPED = {
    "n": "\n",
    "t": "\t",
    "r": "\r",
    "0": "\0",
    "a": "\a",
    "b": "\b",
    "f": "\f",
    "v": "\v",
    "e": "\x1b",
    "_": "\xa0",
    "N": "\x85",
    "L": "\u2028",
    "P": "\u2029",
}
_PLAIN = pattern(r"[^\W\d_][\w ./@+()'-]*(?<! )")
_MOST_LINES_ABOVE = 3
_YAML_WORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


class Property(Record):
    name: str
    value: str | list[str] | None
    line: int = 0
    opaque: bool = False  # Nested YAML: `value` is its source text.
    fault: str | None = None  # Why a YAML reader, and so Obsidian, would reject it.

    @property
    def text(self) -> str | None:
        """The value as one text. A list of one counts as its member."""
        return (", ".join(self.value) if isinstance(self.value, list) else self.value) or None


def locate(lines: list[str]) -> tuple[int, int, bool] | None:
    """The index of the opening `---`, the index after the last property line, and whether `---` stands there."""
    above: list[str] = []
    for start, line in enumerate(lines):
        if line.rstrip() == "---":
            span = _span(lines, start)
            titled = not above or (len(above) == 1 and above[0].startswith("# "))
            return span if span and (titled or _is_unmistakable(lines, span, above)) else None
        if line.strip():
            if len(above) == _MOST_LINES_ABOVE:
                break
            above.append(line)
    return None


def _is_unmistakable(lines: list[str], span: tuple[int, int, bool], above: list[str]) -> bool:
    """Below anything but a title, `---` is usually a rule or a heading's underline, and `Note: …` is prose."""
    start, end, closed = span
    names = [key[1] for line in lines[start + 1 : end] if (key := KEY.match(line))]
    body = any(line.lstrip().startswith((*FENCES, "- ", "* ")) or section_name(line.strip()) for line in above)
    return closed and not body and any(name.islower() or name.lower() == "updated" for name in names)


def _span(lines: list[str], start: int) -> tuple[int, int, bool] | None:
    end = start + 1
    for n in range(start + 1, len(lines)):
        line = lines[n].rstrip()
        if line in ("---", "..."):
            return (start, n, True) if end > start + 1 or start == 0 else None
        if not line or (line[0] == "#" and not _is_heading(line)):
            continue
        after_gap = n > end or end == start + 1
        if line[0] == "#" or (after_gap and line[0] not in " \t-" and not KEY.match(line)):
            break
        end = n + 1
    # With no closing line, only the first unbroken run of properties counts.
    end = next((n for n in range(start + 1, end) if not _continues(lines[n])), end)
    return (start, end, False) if end > start + 1 and KEY.match(lines[start + 1]) else None


def is_text(blocks: list[str], *, at_top: bool) -> bool:
    """Whether what `locate` found is a person's text between two rules, such as `Note: …` above a list.

    Keys depend on `locate`, so its lines stay properties to a merge. They are then read as text as well.
    """
    keys = [key[1] for block in blocks if (key := KEY.match(block.partition("\n")[0]))]
    names = {normal_name(key) for key in keys}
    if not blocks or "updated" in names or "session" in names or (at_top and any(key.islower() for key in keys)):
        return False
    # As `Note: one` above `- two`.
    has_list = any("\n-" in block and not block.partition("\n")[0].rstrip().endswith(":") for block in blocks)
    is_no_yaml = has_list or len(names) < sum(not block.startswith("#") for block in blocks)
    return is_no_yaml or not (at_top or any(key.islower() and " " not in key for key in keys))


def _is_heading(line: str) -> bool:
    return line.startswith("## ") and section_name(line[3:]) is not None


def _continues(line: str) -> bool:
    return bool(line.strip()) and (line[0] in " \t-" or bool(KEY.match(line)))


def normal_name(name: str) -> str:
    return name.strip("\"'").strip().lower().replace("-", "_").replace(" ", "_")


def parse_property(raw: str, line: int = 0) -> Property | None:
    """Read one property from its lines, joined by newlines. None for a comment or a stray line."""
    first, *rest = raw.split("\n")
    if not (key := KEY.match(first)):
        return None
    name, head = normal_name(key[1]), first[key.end() :].strip()
    if head[:1] in ("|", ">") and _BLOCK_SCALAR.fullmatch(head):
        lines = [member.strip() for member in rest]
        return Property(name, ("\n" if head[0] == "|" else " ").join(lines).strip(), line)
    rest = [member.strip() for member in rest if member.strip() and not member.lstrip().startswith("#")]
    if rest and (not head or head[0] == "#"):
        members = [member[1:].strip() for member in rest if member == "-" or member.startswith("- ")]
        if len(members) == len(rest) and not any(_nests(member) for member in members):
            scalars = [_scalar(member) for member in members]
            fault = next((fault for _, fault in scalars if fault), None)
            return Property(name, [value for value, _ in scalars if value is not None], line, False, fault)
        if members or KEY.match(rest[0]):
            return Property(name, raw[key.end() :].strip("\n"), line, True)
        head = ""
    source = " ".join([head, *rest]).strip()
    unspaced = "no space follows its colon" if head and key[0][-1] == ":" else None
    if source[:1] in ("[", "{", "&", "!") and not source.startswith("{{"):
        flat = _flow_list(source)
        return Property(name, source if flat is None else flat, line, flat is None, None if flat is None else unspaced)
    value, fault = _scalar(source)
    return Property(name, value, line, False, fault or unspaced)


def trailing_comment(value: str) -> str:
    """The comment after a value on one line, with the space before it."""
    if quoted := _QUOTED_VALUE.fullmatch(value):
        return value[quoted.end(1) :].rstrip()
    found = None if value[:1] in "\"'" else _COMMENT.search(value)
    return "" if not found else found[0] if found.start() else f" {found[0]}"


def _nests(member: str) -> bool:
    if member.startswith(("[[", "{{")) or _QUOTED_VALUE.fullmatch(member):
        return False
    return member.startswith(("- ", "[", "{", "&", "!")) or ": " in member or member.endswith(":")


def _flow_list(source: str) -> list[str] | None:
    inner, bracket, after = source[1:].rpartition("]")
    if source[0] != "[" or not bracket or after.strip()[:1] not in ("", "#"):
        return None
    inner, members, at = inner.strip(), [], 0
    while at < len(inner):
        if not (member := _FLOW_MEMBER.match(inner, at)) or _nests(member[1].strip()):
            return None
        value, _ = _scalar(member[1].strip())
        members += [] if value is None else [value]
        at = member.end()
    return members


def _scalar(source: str) -> tuple[str | None, str | None]:
    """A scalar's text, and what is wrong with its spelling."""
    if source[:1] in ('"', "'"):
        if not (quoted := _QUOTED_VALUE.fullmatch(source)):
            return source, "its quotes do not enclose the whole value"
        inner = quoted[1][1:-1]
        return (inner.replace("''", "'") if source[0] == "'" else _unescape(inner)), None
    value = (_COMMENT.sub("", source) if "#" in source else source).strip()
    if value in ("", "~", "null", "Null", "NULL"):
        return None, None
    if value[0] in "*@`%,]}|>" or value.startswith(("{{", "- ", "? ")):
        return value, f"it starts with {value[0]!r} and is not quoted"
    if ": " in value or value.endswith(":"):
        return value, "it holds a colon and is not quoted"
    return value, None


def _unescape(inner: str) -> str:
    if "\\" not in inner:
        return inner
    text = _ESCAPE.sub(lambda m: chr(int(m[1][1:], 16)) if len(m[1]) > 1 else _ESCAPED.get(m[1], m[1]), inner)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def render_scalar(value: str) -> str:
    """Text that every YAML reader gives back as the same text."""
    if _PLAIN.fullmatch(value) and value.lower() not in _YAML_WORDS:
        return value
    quoted = "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in json_line(value))
    if "![" in quoted or "<" in quoted:
        from memvault.core.markdown.remote_content import defuse_quoted

        return defuse_quoted(quoted)
    return quoted


def render_property(name: str, value: str | float | list[str], *, bare: bool = False) -> str:
    """One `name: value` line. `bare` leaves a date unquoted, so that Obsidian shows it as a date."""
    if isinstance(value, list):
        return f"{name}: [{', '.join(map(render_scalar, value))}]"
    if isinstance(value, bool):
        return f"{name}: {str(value).lower()}"
    return f"{name}: {render_scalar(value) if isinstance(value, str) and not bare else value}"
