"""Statements from free Markdown: instruction files, rules, memory banks, daily notes and topic notes. No I/O."""

from __future__ import annotations

from memvault.core.markdown.blocks import BLANK, HEADING, ITEM, PROSE, Block, heading_parts
from memvault.core.markdown.escapes import without_comments
from memvault.core.markdown.fences import fence_after, fence_opened_by
from memvault.core.markdown.items import BULLET
from memvault.core.markdown.note import Note
from memvault.core.markdown.wikilinks import replace_links, table_cells
from memvault.core.merge.keys import is_table_rule
from memvault.core.text.dates import day_of
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import count_tokens, one_line
from memvault.features.moving.statements import MAX_STATEMENT, Reading, Statement, in_context
from memvault.records import Record

_JOINED = 300  # An entry and those under it are one statement up to this length.
_FRAGMENT_TOKENS = 9
_UNWRAPPED = 60
_UNDERLINE = pattern(r" {0,3}(?:={3,}|-{3,})\s*")  # Under a heading's text.
_FOLD = pattern(r"(`[^`]*`)|\s*</?(?:details|summary)(?: open)?>")  # `<details>` only folds what it holds.
_OWN_PART = pattern(r"(?ms)^<!-- memvault[^\n>]*begin -->.*?^<!-- memvault[^\n>]*end -->")  # Of `install` or `export`.
_DAY = pattern(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_CHECKBOX = pattern(r"\[([ xX/-])\]\s+")
_CATEGORY = pattern(r"^\[([\w -]{2,30})\]\s+")  # basic-memory's `[preference] Prefers email`.
_BOLD = pattern(r"(`[^`]*`)|\*\*(?=\S)([^*`]+?)(?<=\S)\*\*")
_LOCAL_LINK = pattern(r"(?<!!)\[([^\[\]]+)\]\((?![a-z]+:)[^()\s]*\)")  # It would lead nowhere from the vault.
_UNFILLED = pattern(r"(?:[^:：]{1,40}[:：])?\s*(?:_\([^()]*\)_)?")  # `Name:`, or `Pronouns: _(optional)_`.
_DATE_PROPERTIES = ("updated", "modified", "date", "created")
_BOOKKEEPING = (
    *_DATE_PROPERTIES, "name", "title", "description", "type", "permalink", "tags", "aliases", "globs", "paths",
    "alwaysapply", "metadata", "originsessionid", "schema_version", "schema", "id",
)  # fmt: skip


class _Entry(Record):
    """A list entry, and those indented under it."""

    text: str
    line: int
    indent: int
    children: list[_Entry] = []

    @property
    def flat(self) -> str:
        inner = "; ".join(child.flat.rstrip(".。") for child in self.children)
        return f"{_plain(self.text).rstrip(':：')}: {inner}" if inner else _plain(self.text)

    @property
    def has_checkbox(self) -> bool:
        return bool(_CHECKBOX.match(self.text)) or any(child.has_checkbox for child in self.children)


def read_markdown(text: str, name: str) -> Reading:
    """`name` is the file's, which may hold its date."""
    return _Reader(text, name).read()


class _Reader:
    def __init__(self, text: str, name: str) -> None:
        self._note = Note(_OWN_PART.sub(lambda found: "\n" * found[0].count("\n"), text.replace("\r\n", "\n")))
        self._found = Reading()
        self._properties = {
            key: found for key, found in self._note.properties().items() if found.text and self._note.has_frontmatter()
        }
        self._file_day = _day_in(name) or day_of(*map(self._value, _DATE_PROPERTIES))
        scope = self._value("globs") or self._value("paths")
        self._subject = [_plain(self._value("title") or self._value("name")), f"for {scope}" if scope else ""]
        self._headings: list[tuple[int, str]] = []
        self._lead = ""  # A short paragraph that ends in a colon, and introduces what follows.

    def read(self) -> Reading:
        for key, found in self._properties.items():
            if key == "description":
                self._say(found.text or "", found.line)
            elif key not in _BOOKKEEPING and not found.opaque:
                self._say(f"{key}: {found.text}", found.line)
        runs = _runs(self._note.body())
        for run, following in zip(runs, [*runs[1:], []], strict=False):
            first = run[0]
            if first.kind == HEADING:
                self._heading(first)
            elif first.kind == PROSE and len(run) > 1 and _UNDERLINE.fullmatch(run[1].text):
                self._enter(1 if "=" in run[1].text else 2, first.text)
                self._paragraph(run[2:], leads=False)
            elif first.kind == ITEM:
                self._list(run)
            elif _is_fence(first):
                self._code(first.text, first.line)
            elif len(run) > 2 and is_table_rule(run[1].text):
                self._table(run)
            else:
                self._paragraph(run, leads=any(b.kind == ITEM or b.text.lstrip()[:1] in "`~|" for b in following[:1]))
            if first.kind != PROSE or _is_fence(first) or first.text.lstrip().startswith("|"):
                self._lead = ""  # It has introduced this.
        return self._found

    def _value(self, key: str) -> str:
        return (self._properties[key].text or "") if key in self._properties else ""

    @property
    def _context(self) -> list[str]:
        titles = [title for _, title in self._headings if _DAY.sub("", title).strip(" -–—:")]
        if self._subject[0]:  # A title that says the subject a second time is left out.
            titles = [title for title in titles if self._subject[0].casefold() not in title.casefold()]
        return list(filter(None, (*self._subject, *titles, self._lead.rstrip(":："))))

    def _heading(self, block: Block) -> None:
        first = block.text.partition("\n")[0]
        level, title = heading_parts(first)
        self._enter(level or 2, title or first)  # With no level, it is an underlined one.

    def _enter(self, level: int, title: str) -> None:
        self._headings = [*(each for each in self._headings if each[0] < level), (level, _plain(title))]

    def _paragraph(self, run: list[Block], *, leads: bool) -> None:
        written = without_comments("\n".join(block.text for block in run)).strip("\n")
        text = _plain(" ".join(line.lstrip("> ") for line in written.split("\n")))
        self._lead = ""
        if not text.strip("-*_=|: "):
            return
        if written.startswith(("    ", "\t")):
            self._found.keep_whole(self._context, written)
        elif text.endswith((":", "：")) and len(text) <= 100 and leads:
            self._lead = text
        elif len(lines := written.split("\n")) > 1 and all(map(_stands_alone, lines)):
            for number, line in enumerate(lines, run[0].line):
                self._say(_plain(line), number)
        else:
            self._say(text, run[0].line, written=written)

    def _code(self, fenced: str, line: int, context: tuple[str, ...] = ()) -> None:
        """A single command is a statement, and anything longer stays whole."""
        inside = [each.strip() for each in fenced.split("\n")[1:-1] if each.strip()]
        if len(inside) == 1 and "`" not in inside[0]:
            self._say(f"`{inside[0]}`", line, context)
        elif inside:
            self._found.keep_whole([*self._context, *context], fenced)

    def _table(self, run: list[Block]) -> None:
        names = list(map(_plain, table_cells(run[0].text)))
        for row in run[2:]:
            named = zip([*names, *[""] * len(row.text)], map(_plain, table_cells(row.text)), strict=False)
            self._say("; ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell), row.line)

    def _list(self, run: list[Block]) -> None:
        top = _Entry("", 0, -1)
        open_entries, fence, code = [top], "", []
        for block in run:
            for number, line in enumerate(without_comments(block.text).split("\n"), block.line):
                if (after := fence_after(line.strip(), fence)) or fence:
                    code.append(line)
                    if not after:
                        margin = len(code[0]) - len(code[0].lstrip())
                        fenced = "\n".join(each[:margin].lstrip() + each[margin:] for each in code)
                        self._code(fenced, number, (one_line(_plain(open_entries[-1].text).rstrip(":："), 80),))
                        code = []
                    fence = after
                elif bullet := BULLET.match(line):
                    entry = _Entry(line[bullet.end() :], number, len(bullet[1].expandtabs(4)))
                    open_entries = [each for each in open_entries if each.indent < entry.indent]
                    open_entries[-1].children.append(entry)
                    open_entries.append(entry)
                else:
                    open_entries[-1].text += f" {line.strip()}"
        if code:
            self._found.keep_whole(self._context, "\n".join(code))
        if self._lead and 1 < len(top.children) <= _JOINED // 30 and all(map(_is_fragment, top.children)):
            self._say("; ".join(entry.flat for entry in top.children), run[0].line)
        else:
            for entry in top.children:
                self._entry(entry, ())

    def _entry(self, entry: _Entry, context: tuple[str, ...]) -> None:
        box = _CHECKBOX.match(entry.text)
        own = _plain(_CATEGORY.sub(r"\1: ", entry.text[box.end() :] if box else entry.text))
        if (box and box[1] == "-") or (own.startswith("~~") and own.endswith("~~")):
            self._found.skipped.append((entry.line, "a line that is struck out"))
            return
        joined = entry.replace(text=own).flat
        together = len(joined) <= _JOINED and not any(child.has_checkbox for child in entry.children)
        if together or not entry.children or not own.endswith((":", "：")):
            done = "Done: " if box and box[1] in "xX" else ""
            self._say(done + (joined if together else own), entry.line, context, todo=bool(box) and not done)
        for child in () if together else entry.children:
            self._entry(child, (*context, one_line(own.rstrip(":："), 80)))

    def _say(
        self, text: str, line: int, context: tuple[str, ...] = (), *, todo: bool = False, written: str = ""
    ) -> None:
        if _UNFILLED.fullmatch(text) and not (written and text.endswith((":", "："))):
            self._found.skipped += [(line, "a label with nothing after it")] if text else []
        elif len(text) > MAX_STATEMENT:
            self._found.keep_whole([*self._context, *context], written or text)
        else:
            days = (_day_in(title) for title in (text[:12], *(title for _, title in reversed(self._headings))))
            dated = next(filter(None, days), self._file_day)
            self._found.statements.append(Statement(in_context([*self._context, *context], text), line, dated, todo))


def _is_fence(block: Block) -> bool:
    return bool(fence_opened_by(block.text.lstrip().partition("\n")[0]))


def _stands_alone(line: str) -> bool:
    """A `.cursorrules` often has one rule to a line, and no bullets. A line of wrapped prose is longer."""
    return line[:1].isupper() and len(line) <= _UNWRAPPED and not line.rstrip().endswith((",", ":", ";"))


def _is_fragment(entry: _Entry) -> bool:
    """After `It validates:`, `File type` says little alone, so a list of such entries is one statement."""
    text = entry.flat
    marked = entry.has_checkbox or _CATEGORY.match(entry.text) or text.startswith("~~") or _UNFILLED.fullmatch(text)
    return count_tokens(text) <= _FRAGMENT_TOKENS and not marked and not text.endswith((".", "。"))


def _runs(blocks: list[Block]) -> list[list[Block]]:
    """Each heading, fence, paragraph, table and list. A line straight after a list entry goes on with it."""
    runs: list[list[Block]] = []
    spaced = True
    for block in blocks:
        if block.kind == BLANK:
            spaced = True
            continue
        alone = block.kind == HEADING or _is_fence(block)
        last = runs[-1][0] if runs else None
        if last is None or alone or last.kind == HEADING or _is_fence(last):
            runs.append([block])
        elif (last.kind == ITEM and (block.kind == ITEM or not spaced)) or (block.kind == PROSE and not spaced):
            runs[-1].append(block)
        else:
            runs.append([block])
        spaced = False
    return runs


def _plain(text: str) -> str:
    text = _LOCAL_LINK.sub(r"\1", replace_links(one_line(_FOLD.sub(lambda found: found[1] or " ", text))))
    return _BOLD.sub(lambda found: found[1] or found[2], text)


def _day_in(text: str) -> str | None:
    found = _DAY.search(text)
    return day_of(found[0]) if found else None
