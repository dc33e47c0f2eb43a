"""Checking that the signals were only appended to, and that an artifact shows no trace of it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from memvault.core.store.workspace import Workspace
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import count_tokens
from memvault.features.shaping.signal_commands import Shaping
from memvault.features.shaping.signals import SYNTHESIS, Signal
from memvault.records import Finding, Result

_RECEIPT = pattern(
    r'"note_id"\s*:|"command"\s*:\s*"append"|"seq"\s*:\s*\d+,\s*"state"'
    r"|Signal \d+ saved as |`\d+ [a-z]+ [^`\n]{0,200}check="
)
_SENTENCE_END = pattern(r"(?<=[.!?;])\s+|[。！？；\n]")
_MIN_SENTENCE_TOKENS = 6


class Verified(Result):
    session: str
    state: str
    record_count: int
    findings: list[Finding]


def verify(ws: Workspace, session: str, artifact: str | None, name: str) -> Verified:
    shaping = Shaping(ws, session)
    findings = shaping.findings
    if artifact is not None:
        if shaping.progress.state != SYNTHESIS:
            fix = f"`memvault shape summary {shaping.session}` says what is in the way."
            findings.append(
                Finding(name, 1, "not_approved", f"The state is {shaping.progress.state}, not {SYNTHESIS}.", fix)
            )
        traces = {
            (artifact.count("\n", 0, at) + 1, code, message): None
            for at, code, message in _traces(artifact, shaping.signals, shaping.progress.of_type("discard"))
        }
        findings += [Finding(name, *trace, "Take it out: the artifact stands alone.") for trace in sorted(traces)]
    return Verified(shaping.session, shaping.progress.state, len(shaping.signals), findings)


def _traces(artifact: str, signals: list[Signal], discarded: list[Signal]) -> Iterator[tuple[int, str, str]]:
    for match in _RECEIPT.finditer(artifact):
        yield match.start(), "receipt", "A receipt or a log line was left in."
    for match in re.finditer("|".join([r"\bn\d{5}\b", *(re.escape(signal.id) for signal in signals)]), artifact):
        yield match.start(), "signal_id", f"The signal id {match[0]} was left in."
    for signal in discarded:
        sentences = [part for part in _SENTENCE_END.split(signal.text) if count_tokens(part) >= _MIN_SENTENCE_TOKENS]
        for quoted in dict.fromkeys([signal.text, *sentences]):
            for match in re.finditer(_verbatim(quoted), artifact, re.IGNORECASE):
                yield match.start(), "discarded_text", f"This quotes what signal {signal.seq} discarded."


def _verbatim(text: str) -> str:
    """The same whole words, whatever their line breaks, emphasis and final full stop."""
    words = (text.rstrip(".!?;。") or text).split()
    return r"(?<![A-Za-z0-9])" + r"[*_`]*\s[\s>*_`]*".join(map(re.escape, words)) + r"(?![A-Za-z0-9])"
