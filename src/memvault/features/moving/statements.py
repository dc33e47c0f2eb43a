"""What a reader finds in another tool's memory file."""

from __future__ import annotations

from memvault.records import Record

MAX_STATEMENT = 600  # Characters. Longer prose is no claim, and is kept whole in a note.
_MAX_CONTEXT = 90


class Statement(Record):
    text: str  # With the context of its headings.
    line: int
    dated: str | None = None
    todo: bool = False


class Reading(Record):
    statements: list[Statement] = []
    whole: list[str] = []  # Long prose and code, as Markdown under their headings.
    skipped: list[tuple[int, str]] = []  # A line, and what stood there.

    def keep_whole(self, context: list[str], markdown: str) -> None:
        heading = f"## {in_context(context, '').removesuffix(': ')}" if context else ""
        latest = next((part for part in reversed(self.whole) if part.startswith("## ")), "")
        self.whole += [heading, markdown] if heading and heading != latest else [markdown]


def in_context(context: list[str], text: str) -> str:
    """`Deploys › Staging: Needs the VPN`. A claim travels alone, so it takes its nearest headings along."""
    parts = list(dict.fromkeys(filter(None, context)))
    while len(parts) > 1 and len(" › ".join(parts)) > _MAX_CONTEXT:
        del parts[1 if len(parts) > 2 else 0]
    return f"{' › '.join(parts)}: {text}" if parts else text
