"""The governance report, as Markdown or as one self-contained page."""

from __future__ import annotations

from memvault.core.markdown.escapes import quote
from memvault.core.store.workspace import Workspace
from memvault.core.writing.out_file import OutFile
from memvault.errors import MemvaultError
from memvault.features.score.report_facts import Facts, gather_facts, percent
from memvault.features.score.report_tables import Grid, shown_points
from memvault.features.score.score import Score, shown_score

REPORT_MARK = "<!-- memvault report: generated, so edits here are overwritten -->"


def write_report(ws: Workspace, score: Score, named: str) -> str:
    """Returns the report's path: relative to the vault if it lies inside."""
    file = OutFile(ws, named, REPORT_MARK)
    if named.lower().endswith((".html", ".htm")):
        from memvault.features.score.report_html import render

        page = render
    elif named.lower().endswith((".md", ".markdown")):
        page = _markdown
    else:
        raise MemvaultError("bad_out", f"{named} names no format of report.", "End the name with .md or .html.")
    file.write(page(gather_facts(ws, score), REPORT_MARK).encode(errors="replace"))
    return file.path


def _table(grid: Grid) -> str:
    lines = [grid.columns, ["---"] * len(grid.columns), *([quote(cell, 400) for cell in row] for row in grid.rows)]
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if grid.rows else ""
    return "\n\n".join(filter(None, (table, quote(grid.note))))


def _fixes(facts: Facts) -> str:
    lines = []
    for rank, fix in enumerate(facts.fixes, 1):
        lines.append(f"{rank}. **{fix.title}** (+{quote(shown_points(fix.gain))}). {quote(fix.how)}")
        lines.append(f"    - {quote(fix.first.path)}:{fix.first.line}{fix.others()}")
    also = "".join(f"\n- {quote(what, 400)} ({quote(how, 400)})" for what, how in facts.attention)
    return ("\n".join(lines) or "No points are lost.") + (also and f"\n\nAlso needs attention:\n{also}")


def _doubts(facts: Facts) -> str:
    lines = []
    for rank, doubt in enumerate(facts.doubts, 1):
        lines.append(f"{rank}. {quote(doubt.reason)} ({quote(doubt.answer)})")
        lines += [f"    - “{quote(said)}” ({quote(where)})" for said, where in doubt.claims]
    return "\n".join(lines)


def _markdown(facts: Facts, mark: str) -> str:
    score = facts.score.score
    components: list[tuple[str, ...]] = [
        (name, ratio, "–" if share is None else str(percent(share)), counts)
        for name, counts, ratio, share in facts.component_rows()
    ]
    parts = [
        f"{mark}\n# Governance report: {quote(facts.vault)}",
        "## What may be wrong", f"**Health: {facts.score.health} / 100.** {facts.health}", _doubts(facts),
        "## What is untidy",
        f"**Score: {'none' if score is None else f'{shown_score(score)} / 100'}.** {facts.change} Made {facts.made}.",
        "\n".join(f"- {label}: {number:,}" for label, number, _ in facts.counts),
        "## Components", _table(Grid(("Component", "Passed", "Per cent", "Counts"), components)),
        "## Fixes that gain most", _fixes(facts),
        "## Trend", _table(facts.trend_grid()),
        "## By project", _table(facts.projects),
        "## By agent", _table(facts.agents),
        "## By person" * bool(facts.persons.rows), _table(facts.persons),
        "## Decay", facts.decay_note(), _table(facts.decay_grid()),
        "## Links", facts.links.note, _table(facts.link_grid()),
        "## Findings", _table(facts.finding_grid()) or "None.",
    ]  # fmt: skip
    return "\n\n".join(filter(None, parts)) + "\n"
