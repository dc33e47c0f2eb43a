"""`adopt`, `export` and `promote`."""

from __future__ import annotations

from memvault.core.text.tokens import plural
from memvault.frontends.cli.command import Call, Reply, arg, command, count, read_input
from memvault.frontends.cli.output import finding_lines


@command(
    arg("path", metavar="PATH", help="a memory file, or a folder that holds some"),
    arg("--project", metavar="P", help="into this project's memory (default: the working directory's)"),
    arg("--user", action="store_true", help="into the user's memory"),
    arg("--team", action="store_true", help="into what the whole team has agreed"),
    examples=(
        "memvault adopt CLAUDE.md",
        "memvault adopt . --yes",
        "memvault adopt ~/.openclaw/workspace --user --yes",
    ),
)
def run_adopt(call: Call) -> Reply:
    """Bring in another tool's memory. A batch; run it again to follow a source that has changed.

    Reads CLAUDE.md, AGENTS.md, GEMINI.md and Cursor rules, Claude Code's memory folder, a Cline memory bank,
    an OpenClaw workspace, basic-memory's notes, the MCP memory server's file, and what `export` wrote as
    JSON Lines. The originals are left alone.
    """
    result = call.vault.adopt(**call.given("path", "project", "user", "team"))
    claims = sum("id" in each for each in result.adopted)
    notes = len(result.adopted) - claims
    done = f"Adopted {plural(claims, 'claim')} into {result.path}"
    done += f", and kept long prose and code in {plural(notes, 'note')}" if notes else ""
    done += f"; retired {len(result.retired):,} whose source no longer says so" if result.retired else ""
    changed = result.adopted or result.retired
    return Reply(result, [*finding_lines(result.skipped), f"{done}." if changed else "Nothing new to adopt."])


@command(
    arg("--project", metavar="P", help="default: the working directory's"),
    arg(
        "--format",
        choices=("markdown", "jsonl"),
        default="markdown",
        help="what stands, or every claim (default: markdown)",
    ),
    arg("--out", metavar="FILE", help="write it there; in a Markdown file, only between memvault's markers"),
    arg(
        "--budget", metavar="TOKENS", type=count, default=4000, help="the most that the Markdown takes (default: 4000)"
    ),
    arg("--user", action="store_true", help="also the user's personal memory"),
    examples=("memvault export --out AGENTS.md", "memvault export --project shop --format jsonl --out shop.jsonl"),
)
def run_export(call: Call) -> Reply:
    """Give a project's memory to an agent or a tool that has no memvault."""
    result = call.vault.export(**call.given("project", "format", "out", "budget", "user"))
    if result.text is not None:
        return Reply(result, [result.text.removesuffix("\n")] if result.text else [])
    left = f" {result.omitted:,} more did not fit; see --budget." if result.omitted else ""
    return Reply(result, [f"Wrote {plural(result.claims, 'claim')} to {result.path}.{left}"])


@command(
    arg("source", metavar="SOURCE", help="a note's path in the vault, or a session"),
    arg("--to", metavar="references/PATH", required=True, help="usually in the notes, learning, work or reading layer"),
    arg("--topic", metavar="T", help="its heading in the layer's topic index (default: its subfolder, or General)"),
    arg("--body", metavar="FILE", type=read_input, help="the distilled text, or - for stdin (default: the source's)"),
    examples=('memvault promote auth --to references/work/oauth.md --authorized "File that under work"',),
)
def run_promote(call: Call) -> Reply:
    """File a note in a layer of references/, with a link to its source. Needs --authorized."""
    result = call.vault.promote(**call.given("source", "to", "topic", "body"))
    return Reply(result, [f"Filed {result.source} as {result.path}, and listed it in {result.index}."])
