"""The rules that a write must pass: acceptable text, provenance, the red line and `references/`."""

from __future__ import annotations

from memvault.core.markdown.items import Item, provenance_fault
from memvault.core.markdown.sections import TAGGED_SECTIONS
from memvault.core.policy.gate import admit
from memvault.core.store import layout
from memvault.core.store.workspace import Workspace
from memvault.core.text.names import fold, signature
from memvault.core.text.patterns import pattern
from memvault.errors import MemvaultError, Refused

MAX_ITEM_CHARS = 100_000
SHARED_SECTIONS = ("goal", "status", "handoff")
# These become the names of files and folders, so the policy refuses them where it would mask another text.
NAMES = ("session name", "project", "slug", "agent name", "person", "path")

_CONTROL = pattern(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_PROVENANCE_FLAGS = {
    "missing_tag": "--tag U (the user said it), --tag I --confidence high|medium|low (you inferred it), "
    '--tag E --source "where" (an external system) or --tag D --why "the reason"',
    "missing_confidence": "--tag I --confidence high|medium|low",
    "missing_reason": '--why "the reason"',
    "missing_source": '--tag E --source "where it came from"',
}


def accept_text(ws: Workspace, text: str, what: str, limit: int = MAX_ITEM_CHARS) -> str:
    """Every text that a caller asks to store passes through here, and is stored as it is returned."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip().removeprefix("\ufeff").lstrip()
    if not text:
        raise MemvaultError("empty_text", f"The {what} is empty.", "Give some text, or - to read it from stdin.")
    if len(text) > limit:
        raise MemvaultError(
            "too_long",
            f"The {what} has {len(text):,} characters; the limit is {limit:,}.",
            "Shorten it, or keep the long text in a file and record its path.",
        )
    if not text.isprintable():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise MemvaultError("bad_text", f"The {what} is not valid UTF-8.", "Convert it to UTF-8.") from None
        if control := _CONTROL.search(text):
            raise MemvaultError(
                "bad_text",
                f"The {what} holds the control character U+{ord(control[0]):04X}.",
                "Remove it. Colour codes copied from a terminal are the usual cause.",
            )
        text = "\n".join(line if line.strip() else "" for line in text.split("\n"))
    return admit(ws, text, what, exact=what in NAMES)


def require_provenance(item: Item, call: str) -> None:
    """`call` is the start of the command that would have worked."""
    fault = provenance_fault(item) if item.tag or item.section in TAGGED_SECTIONS else None
    if fault:
        code, lack = fault
        noun = "decision" if item.tag == "D" else "fact"
        raise Refused(code, f"This {noun} needs {lack}.", f'Run: {call} "TEXT" {_PROVENANCE_FLAGS[code]}')


def require_person(ws: Workspace, because: str) -> None:
    if ws.team and not ws.person:
        raise Refused(
            "no_person",
            f"{because}, and in this team vault it is not known who the user is. Nothing was written.",
            "Ask the user, then pass --person NAME. `memvault init VAULT --person NAME` keeps it for this device.",
        )


def require_own(ws: Workspace, item: Item, verb: str, session: str) -> None:
    """The red line: only its author may remove or reword an item."""
    if ws.is_self(item.author, item.person) or ws.authorized or (verb == "reword" and item.section in SHARED_SECTIONS):
        return
    raise Refused(
        "red_line",
        f"{item.id} was written by {signature(item.author, item.person) or 'a person'}, "
        f"so {signature(ws.agent, ws.person)} may not {verb} it.",
        f'Correct it with: memvault add {session} {item.section} "TEXT" --supersedes {item.id}. '
        'If the user asked for this change, pass their words with --authorized "...".',
    )


def require_writable(ws: Workspace, path: str) -> None:
    """Iron rule 2: `references/` is written only on the user's request."""
    if fold(path).startswith(f"{layout.REFERENCES}/") and not ws.authorized:
        raise Refused(
            "needs_authorization",
            f"{path} is in references/, which is written only when the user asks.",
            'Ask the user, then pass their words with --authorized "...".',
        )
