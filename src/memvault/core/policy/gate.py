"""The policy gate: what may not be stored is refused, masked or replaced. No message repeats it."""

from __future__ import annotations

from memvault.core.markdown.blocks import split_lines
from memvault.core.markdown.fences import fence_after
from memvault.core.policy.secrets import find_secrets, mask
from memvault.core.store import layout
from memvault.core.store.settings import guard_sides
from memvault.errors import MemvaultError, Refused
from memvault.records import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from memvault.core.policy.purged import Purges
    from memvault.core.policy.user_rules import Policy
    from memvault.core.store.workspace import Workspace

    Shown = TypeVar("Shown")
    # start, end, kind, and what the policy puts there unasked (None if it refuses)
    Hit = tuple[int, int, str, str | None]
    RuleLine = tuple[str, int, str]  # The file, the number of the line, and the line.

NOTHING_WRITTEN = " Nothing was written."  # Ends a refusal. A caller that goes on with the rest takes it off.


def redact(ws: Workspace | None, text: str) -> str:
    """The text with its secrets masked and POLICY.md applied. Refused if POLICY.md cannot be applied."""
    return _rewritten(text, _hits(ws, text))


def scan(ws: Workspace | None, text: str) -> list[tuple[int, str]]:
    """The line and kind of all that the gate would stop. A broken rule is skipped: see `policy_faults`."""
    from memvault.core.policy.structure import outside_structure

    kinds = {(start, end): kind for start, end, kind, _ in _hits(ws, text, strict=False)}
    found: dict[tuple[int, str], None] = {}
    line, counted = 1, 0
    for start, end in outside_structure(text, list(kinds)):
        line += text.count("\n", counted, start)
        counted = start
        found[line, kinds[start, end]] = None
    return list(found)


def policy_faults(ws: Workspace) -> list[Finding]:
    """The rules of POLICY.md that cannot be read, and those that have run away during this operation."""
    policy = _policy_of(ws)
    return list(policy.faults) if policy else []


def admit(ws: Workspace, text: str, what: str, *, exact: bool = False) -> str:
    """The text as it may be stored. An `exact` one, such as a folder's name, is refused rather than changed."""
    hits = _hits(ws, text)
    if not hits:
        return text
    stopped = hits if exact else [] if ws.redact else [hit for hit in hits if hit[3] is None]
    if stopped:
        kinds = _kinds(stopped)
        line = text.count("\n", 0, stopped[0][0]) + 1
        where = f" on line {line}" if "\n" in text else ""
        hint = "Leave it out and say where it is kept, or pass --redact to store the text with it masked."
        raise Refused(
            "policy",
            f"The {what} holds what may not be stored{where}: {', '.join(kinds)}.{NOTHING_WRITTEN}",
            "Choose another name; a name cannot be masked." if exact else hint,
            kinds=kinds,
        )
    ws.warn(f"Masked or replaced in the {what}: {', '.join(_kinds(hits))}.")
    return _rewritten(text, hits)


def hide_purged(ws: Workspace, shown: Shown) -> Shown:
    """A text, record or list as it may be shown. Sync can bring a purged text back before any write has met it.

    The runner does this to all that leaves an operation. Call it yourself only before you cut or count a text.
    """
    try:
        purges = _purges_of(ws)
    except OSError:  # A change that is saved, or an error on its way out, must not turn into this one.
        purges = ws.purges
    if not purges:
        return shown
    from memvault.core.policy.purged import hidden

    return hidden(ws, purges, shown)


def _kinds(hits: list[Hit]) -> list[str]:
    return list(dict.fromkeys(hit[2] for hit in hits))


def _policy_of(ws: Workspace) -> Policy | None:
    """Read once for each operation. A POLICY.md with no rule in force loads no code."""
    if not ws.policy_read:
        faults = []
        try:
            ws.locate(layout.POLICY)  # No link is followed.
            lines = _strictest([_rule_lines(*side) for side in guard_sides(ws.root, layout.POLICY)])
        except MemvaultError as error:
            lines, faults = [], [Finding(layout.POLICY, 1, "bad_policy", error.message, error.hint)]
        if lines or faults:
            from memvault.core.policy.user_rules import Policy

            ws.policy = Policy(lines, faults)
        ws.policy_read = True
    return ws.policy


def _purges_of(ws: Workspace) -> Purges | None:
    """A purged text that was accepted would only be erased again. Looked up once for each operation."""
    if not ws.purges_read and ws.exists(layout.JOURNALS) and ws.journal.has_purge():
        from memvault.core.policy.purged import purges_of

        purges_of(ws)
    ws.purges_read = True
    return ws.purges


def _strictest(sides: list[list[RuleLine]]) -> list[RuleLine]:
    """While POLICY.md is in conflict, every side's rules hold, but only what all of them allow is allowed."""
    agreed = [{line for *_, line in side} for side in sides]
    # Of two codes for one name the last holds, so the file that has the name comes last.
    rules = {line: (path, number, line) for side in reversed(sides) for path, number, line in side}
    return [
        rule
        for line, rule in rules.items()
        if not line.lower().startswith("allow") or all(line in side for side in agreed)
    ]


def _rule_lines(path: str, text: str) -> list[RuleLine]:
    """The numbered lines of the `policy` code blocks, without blanks and comments."""
    lines, fence, in_force = [], "", False
    for number, line in enumerate(map(str.strip, split_lines(text)), 1):
        before, fence = fence, fence_after(line, fence)
        if fence != before:
            in_force = bool(fence) and line.removeprefix(fence).strip().lower() == "policy"
        elif in_force and line and not line.startswith("#"):
            lines.append((path, number, line))
    return lines


def _hits(ws: Workspace | None, text: str, *, strict: bool = True) -> list[Hit]:
    """In order and apart. Where hits overlap, the first grows to cover them, and a refusal wins."""
    hits: list[Hit] = [(start, end, kind, None) for start, end, kind in find_secrets(text)]
    if ws and (purges := _purges_of(ws)):
        purges.learn(text)
        hits += [(start, end, "purged", None) for start, end in purges.spans(text)]
    if ws and (policy := _policy_of(ws)):
        hits = policy.apply(text, hits)
        if strict and policy.faults:
            fault = policy.faults[0]
            raise Refused(
                "bad_policy",
                f"{fault.path}, line {fault.line}: {fault.message} Nothing is stored until that is mended.",
                fault.fix,
            )
    merged: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: hit[0]):
        if merged and hit[0] < merged[-1][1]:
            first = merged.pop()
            winner = hit if hit[3] is None and first[3] is not None else first
            hit = (first[0], max(first[1], hit[1]), winner[2], winner[3])
        merged.append(hit)
    return merged


def _rewritten(text: str, hits: list[Hit]) -> str:
    parts, done = [], 0
    for start, end, kind, replacement in hits:
        parts += [text[done:start], replacement or mask(kind)]
        done = end
    return "".join(parts) + text[done:]
