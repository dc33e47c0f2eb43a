"""`shelve`, `recall` and `stats`."""

from __future__ import annotations

from memvault.core.text.tokens import plural
from memvault.errors import MemvaultError
from memvault.frontends.cli.command import Call, Reply, amount, arg, command, read_input, text
from memvault.frontends.cli.output import Table, runnable


@command(
    arg("--slug", metavar="S", default="", help="a short name; the id is today's date and this"),
    arg("--title", metavar="T", default="", help="the display title, in any script"),
    arg("--kind", metavar="KIND", default="", help="topic, research or session"),
    arg("--digest", metavar="D", default="", help="what stays in context: at most 120 words, or - for stdin"),
    arg("--body", metavar="FILE", help="Markdown with the sections, or - for stdin"),
    arg("--tokens-in", metavar="N", type=amount, help="what the topic cost in context (default: the episode's size)"),
    arg("--tags", "--tag", metavar="A,B", action="append", default=[], help="tags"),
    arg("--span", metavar="DATES", help="when the work happened (default: today)"),
    arg("--session", metavar="SESSION", help="the session that it came from"),
    arg("--source", metavar="REF", help="the conversation or segment that it came from, as `import` names it"),
    arg("--mode", metavar="MODE", help="live or import (default: import with --source, else live)"),
    arg("--notes", metavar="TEXT", help="a remark for the ledger"),
    examples=(
        'memvault shelve --slug token-store --title "Where tokens live" --kind topic '
        '--digest "Tokens stay in SQLite; Redis was rejected." --body episode.md --tokens-in 18000',
    ),
)
def run_shelve(call: Call) -> Reply:
    """File a finished topic as an episode, and print the few lines that replace it in context.

    The body's sections are Decisions, Timeline, Artifacts, Open threads and Raw excerpts. A topic
    needs Decisions; a session needs Timeline and Open threads; research needs any one.
    """
    args = call.args
    if [args.title, args.digest, args.notes, args.body].count("-") > 1:
        raise MemvaultError("usage", "Only one text can come from stdin.", "Give the body as a file.")
    shelved = call.vault.shelve(
        slug=args.slug, title=text(args.title), kind=args.kind, digest=text(args.digest),
        body=read_input(args.body) if args.body else "",
        tokens_in=None if args.tokens_in is None else round(args.tokens_in), tags=args.tags, span=args.span,
        session=args.session, source=args.source, notes=text(args.notes or ""), mode=args.mode,
    )  # fmt: skip
    return Reply(shelved, [shelved.text])


@command(
    arg("id", metavar="ID", help="an episode's id or path, or its slug if no other has it"),
    arg("--section", metavar="NAME", help="only this section"),
    examples=("memvault recall token-store --section decisions", "memvault recall 2031-02-03-token-store"),
)
def run_recall(call: Call) -> Reply:
    """Print an episode, or one section of it. Counts as an access."""
    recalled = call.vault.recall(call.args.id, call.args.section)
    return Reply(recalled, [recalled.text])


@command(examples=("memvault stats",))
def run_stats(call: Call) -> Reply:
    """What the shelf costs and saves, in estimated tokens."""
    stats = call.vault.stats()
    if not stats.episodes:
        return Reply(stats, [runnable("The shelf is empty. `memvault shelve --help` shows how to file an episode.")])
    rows = [
        ("Standing cost", f"{stats.standing_tokens:,}", f"the index ({stats.index_tokens:,}) and every digest"),
        ("Shelved mass", f"{stats.shelved_tokens:,}", f"{stats.ratio:g} times the standing cost"),
        ("One recall", f"{stats.recall_tokens:,}", "the index and one whole episode of mean size"),
        ("Reading everything", f"{stats.read_all_tokens:,}", plural(stats.episodes, "episode")),
    ]  # fmt: skip
    return Reply(stats, [Table(("Measure", "Tokens (estimated)", "Detail"), rows), stats.estimate])
