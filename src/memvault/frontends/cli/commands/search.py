"""`search`."""

from __future__ import annotations

from memvault.core.markdown.fields import visible_fields
from memvault.core.text.tokens import one_line
from memvault.frontends.cli.command import Call, Reply, arg, command, count, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.features.search.hits import Hit

_FIELD_WIDTH = 280


@command(
    arg("query", metavar="QUERY", nargs="*", type=text, help='any text; "double quotes" make a phrase'),
    arg("--topic", metavar="T", help="only notes whose topic, title, aliases or tags contain this"),
    arg("--status", metavar="S", help="only notes with this status: active, done, archived, or one of your own"),
    arg("--since", metavar="DAYS|DATE", help="only notes updated since then"),
    arg("--project", metavar="P", help="only this project's sessions, logs, memory and episodes"),
    arg("--author", metavar="NAME", help="only what this agent wrote (--agent only says who is asking)"),
    arg("--tag", metavar="U|I|E|D", help="only items with this provenance tag"),
    arg("--zone", metavar="Z", help="context, archive, memory, user, work, episodes, references or other"),
    arg("--limit", metavar="N", type=count, default=10, help="the most results to give (default: 10)"),
    arg("--semantic", action="store_true", help="also rank by meaning, with a local model"),
    arg("--download", action="store_true", help="fetch that model if it is missing (implies --semantic)"),
    arg("--also", metavar="DIR", action="append", default=[], help="read this vault too; may be repeated"),
    examples=(
        'memvault search "when do deploys freeze?"',
        "memvault search --status active --since 7",
        "memvault search tokens --tag D --project shop-api",
    ),
)
def run_search(call: Call) -> Reply:
    """Find the lines that best answer a question. With no query, list the newest notes that pass the filters."""
    filters = call.given("topic", "status", "since", "project", "author", "tag", "zone")
    how = call.given("limit", "semantic", "download", "also")
    hits = call.vault.search(" ".join(call.args.query), **filters, **how)
    return Reply({"results": hits}, _lines(hits))


def _lines(hits: list[Hit]) -> Iterator[str]:
    for hit in hits:
        heading = f" > {hit.heading}" if hit.heading not in ("", hit.title) else ""
        yield f"{f'{hit.vault}/' if hit.vault else ''}{hit.path}:{hit.line}  {hit.title}{heading}"
        caution = f"SUPERSEDED by {hit.superseded_by} in {hit.superseded_in}" if hit.superseded_by else hit.caution
        marks = (
            f"{caution}: " if caution else "",
            "" if hit.done is None else "[x] " if hit.done else "[ ] ",
            f"[{hit.tag}] " if hit.tag else "",
            "Hypothesis, to verify: " if hit.hypothesis and not hit.contests else "",
        )
        said = "".join(f" ({name}: {one_line(value, _FIELD_WIDTH)})" for name, value in visible_fields(hit))
        yield f"    {''.join(marks)}{hit.snippet}{said}"
        yield from (f"    line {each.line}: {each.snippet}" for each in hit.passages)
        age = hit.age if hit.added else f"note changed {hit.age}"
        about = (hit.author, age, "archived" if hit.zone == "archive" else hit.status, hit.id and f"^{hit.id}")
        yield f"    {', '.join(filter(None, about))}"
    if not hits:
        yield "Nothing found."
