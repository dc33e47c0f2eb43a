"""The governance report, as Markdown or as one self-contained page."""

from __future__ import annotations

from memvault.errors import MemvaultError
from memvault.governance.outputs import OutFile
from memvault.views.report_facts import gather_facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.governance.score import Score
    from memvault.store.workspace import Workspace

REPORT_MARK = "<!-- memvault report: generated, so edits here are overwritten -->"


def write_report(ws: Workspace, score: Score, named: str) -> str:
    """Returns the report's path: relative to the vault if it lies inside."""
    file = OutFile(ws, named, REPORT_MARK)
    if named.lower().endswith((".html", ".htm")):
        from memvault.views.report_html import render
    elif named.lower().endswith((".md", ".markdown")):
        from memvault.views.report_markdown import render
    else:
        raise MemvaultError("bad_out", f"{named} names no format of report.", "End the name with .md or .html.")
    file.write(render(gather_facts(ws, score), REPORT_MARK).encode(errors="replace"))
    return file.path
