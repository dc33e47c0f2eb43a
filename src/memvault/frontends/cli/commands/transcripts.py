"""`import`."""

from __future__ import annotations

import os

from memvault.core.store.state import default_vault
from memvault.core.text.tokens import plural
from memvault.errors import MemvaultError
from memvault.features.moving.memory_files import looks_like_memory
from memvault.features.shelf.memshelf import shelf_folder
from memvault.features.transcripts import conversations as transcripts
from memvault.frontends.cli.command import Call, Reply, arg, command, text
from memvault.frontends.cli.output import Table, finding_lines, runnable
from memvault.frontends.launcher import word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.features.transcripts.readers.scan import Skipped
    from memvault.features.transcripts.segments import Segment
    from memvault.vault import Vault

_NAMED_REASONS = 12
_TABLE_ROWS = 1000  # A table is laid out in memory, so a long listing is printed as several.


@command(
    arg("path", metavar="PATH", help="a transcript, a folder, an export's zip, or a shelf in the memshelf layout"),
    arg("--find", metavar="TEXT", type=text, help="only the conversations in which this was said"),
    arg("--extract", metavar="ID", help="a conversation's id, or ID#3-9 for those turns"),
    arg("--out", metavar="FILE", help="where the extract goes: a file outside the vault"),
    arg("--skip-long-lines", action="store_true", help="leave out a line that is past the limit, instead of stopping"),
    examples=(
        "memvault import ~/.claude/projects",
        'memvault import export.zip --find "rate limit"',
        "memvault import export.zip --extract 6f1c2a9e --out dialogue.md",
        "memvault import ~/old-shelf --yes",
    ),
)
def run_import(call: Call) -> Reply:
    """List the conversations in transcripts, or extract one as a clean dialogue to write episodes from.

    Reads the transcripts of Claude Code, Codex, Gemini CLI and Cursor, claude.ai and ChatGPT exports,
    plain text and Markdown. Tool calls and injected text are stripped, secrets are masked, and
    nothing enters the vault. A shelf in the memshelf layout is copied in instead, as a batch.
    """
    args, path = call.args, os.path.expanduser(call.args.path)
    if (args.extract is None) != (args.out is None) or (args.extract is not None and args.find is not None):
        raise MemvaultError(
            "usage", "--extract and --out go together, and not with --find.", "See `memvault import --help`."
        )
    if args.extract is None and args.find is None and shelf_folder(path):
        copied = call.vault.import_shelf(path)
        summary = (
            f"Imported {plural(len(copied.imported), 'episode')}; {len(copied.already_shelved):,} already shelved."
        )
        return Reply(copied, [*finding_lines(copied.findings), summary])
    if looks_like_memory(path):
        call.output.warn(f"This looks like memory, not a transcript. To bring it in: memvault adopt {word(path)}")
    vault, skip, progress = _vault_if_any(call), args.skip_long_lines, call.output.progress
    if args.extract is None:
        listing = (
            vault.import_list(path, find=args.find, skip_long_lines=skip)
            if vault
            else transcripts.list_conversations(None, path, args.find, skip, progress)
        )
        _warn_of_damage(call, listing.skipped)
        return Reply(listing, _listing_lines(listing, args.find))
    extracted = (
        vault.import_extract(path, args.extract, args.out, skip_long_lines=skip)
        if vault
        else transcripts.extract(None, path, args.extract, args.out, skip, progress, args.dry_run)
    )
    _warn_of_damage(call, extracted.skipped)
    return Reply(extracted, _extract_lines(extracted))


def _vault_if_any(call: Call) -> Vault | None:
    """Reading transcripts needs no vault, but one that was named must exist: its policy would be missed."""
    try:
        return call.vault
    except MemvaultError as error:
        named = call.args.vault is not None or os.environ.get("MEMVAULT_VAULT") or default_vault()
        if named or error.code != "no_vault":
            raise
        return None


def _warn_of_damage(call: Call, skipped: list[Skipped]) -> None:
    for entry in skipped:
        if entry.damage:
            more = ", …" if entry.count > len(entry.where) else ""
            call.output.warn(f"Skipped {entry.reason}: {entry.count:,} ({', '.join(entry.where)}{more}).")


def _listing_lines(listing: transcripts.Conversations, find: str | None) -> Iterator[str | Table]:
    found = listing.conversations
    for start in range(0, len(found), _TABLE_ROWS):
        rows = [_row(each) for each in found[start : start + _TABLE_ROWS]]
        yield Table(("Id", "Date", "Turns", "Tokens", "Shelved", "Title"), rows)
    if len(found) == 1 and len(found[0].segments) > 1:
        yield from _segment_lines(found[0].segments)
    yield f"{plural(len(found), 'conversation')}{' matched' if find else ''}. Tokens are estimates."
    yield from _stripped_lines(listing.skipped)
    if found:
        yield runnable("Next: memvault import PATH --extract ID --out FILE")


def _row(each: transcripts.Listed) -> tuple[object, ...]:
    title = each.title + " (partial)" * each.partial
    about = f"{title}: {each.match}" if each.match not in ("", each.title) else title
    return each.id, each.date, each.turns, f"{each.tokens:,}", _shelved(each), about


def _shelved(conversation: transcripts.Listed) -> str:
    if not conversation.shelved:
        return "no"
    return "yes" if all(segment.shelved for segment in conversation.segments) else "in part"


def _extract_lines(extracted: transcripts.Extracted) -> Iterator[str | Table]:
    yield (
        f"{extracted.out}: {plural(extracted.turns, 'turn')}, about {extracted.tokens:,} tokens, "
        f"from a transcript of about {extracted.raw_tokens:,}."
    )
    yield from _segment_lines(extracted.segments)
    yield from _stripped_lines(extracted.skipped)
    yield runnable(
        "Next: agree on the episodes with the user, then run `memvault shelve --source SEGMENT --tokens-in N ...`."
    )


def _segment_lines(segments: list[Segment]) -> list[str | Table]:
    rows = [(s.source, s.date, f"{s.tokens:,}", ", ".join(s.shelved) or "no", s.opening) for s in segments]
    return ["", Table(("Segment", "Date", "Tokens", "Shelved", "Opens with"), rows), ""]


def _stripped_lines(skipped: list[Skipped]) -> list[str]:
    noise = [entry for entry in skipped if not entry.damage]
    lines = []
    for entry in noise[:_NAMED_REASONS]:
        names = f": {', '.join(entry.where)}" if entry.whole_files else ""
        lines.append(f"  {entry.count:>7,}  {entry.reason}{names}")
    if rest := noise[_NAMED_REASONS:]:
        lines.append(f"  {sum(entry.count for entry in rest):>7,}  of {len(rest)} other kinds, which --json names")
    return ["Left out:", *lines] if lines else []
