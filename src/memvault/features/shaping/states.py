"""Where shaping stands, worked out from the set of signals alone, so that every device agrees."""

from __future__ import annotations

from memvault.core.text.digests import digest
from memvault.core.text.tokens import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from memvault.features.shaping.signals import Signal

TYPES = ("mode", "shape", "gate", "decision", "discard", "tension", "source", "artifact")
TAIL_LIMIT = 5
READING, SHAPING, SYNTHESIS = STATES = ("READING_ALIGNMENT", "SHAPING", "SYNTHESIS")
STRATEGIES = ("ASK", "PROPOSE", "DEFER", "STOP")
APPROVAL = "approval"


def fingerprint(signals: Iterable[Signal]) -> str:
    """An approval is left out: it answers a readback, and must not call for another."""
    return digest(" ".join(sorted(signal.id for signal in signals if signal.type != APPROVAL)), 10)


def needs_operator(signal: Signal) -> bool:
    """Whether only the operator may close it: it asks for their word, or is their word."""
    return signal.strategy == "ASK" or (signal.type in ("shape", "decision", "discard") and not signal.basis)


class Progress:
    def __init__(self, signals: list[Signal]) -> None:
        self.signals = signals
        self._by_id = {signal.id: signal for signal in signals}
        closed = {earlier.id for earlier in map(self._closed_by, signals) if earlier}
        self.current = [signal for signal in signals if signal.id not in closed]
        self.open_gates = self.of_type("gate")
        # An approval names all that it covers. Anything more voids it, whenever and wherever that was written.
        self.covered = fingerprint(
            s for s in signals if s.type in ("gate", "decision") or s.closes or s.state == SHAPING
        )
        approvals = self.of_type(APPROVAL)
        self.approval = next((signal for signal in reversed(approvals) if signal.seen == self.covered), None)
        self.approval_void = bool(approvals) and not self.approval
        modes = self.of_type("mode")
        entered = any(signal.state == SYNTHESIS and signal.seen == self.covered for signal in modes)
        self.state = SYNTHESIS if entered and self.approval else SHAPING if modes else READING

    def of_type(self, name: str) -> list[Signal]:
        """Without those that are answered or superseded."""
        return [signal for signal in self.current if signal.type == name]

    def behind(self, signal: Signal) -> Iterator[Signal]:
        """The signal that this one closes, then the one that that closed, and so on."""
        while (earlier := self._closed_by(signal)) and earlier.seq < signal.seq:
            yield earlier
            signal = earlier

    def question_of(self, signal: Signal) -> str:
        """The text of the gate that it answers, even if it took an earlier answer's place."""
        return next((earlier.text for earlier in self.behind(signal) if earlier.type == "gate"), "")

    def _closed_by(self, signal: Signal) -> Signal | None:
        """An older release lets an inference name the operator's word as superseded. Then both stand."""
        earlier = self._by_id.get(signal.closes)
        return None if earlier and signal.basis and needs_operator(earlier) else earlier

    def gate_obstacles(self) -> list[str]:
        return [f"Gate {gate.id} ({gate.strategy}) is open: {one_line(gate.text, 80)}" for gate in self.open_gates]

    def obstacles(self, read_back: bool) -> list[str]:
        """What keeps SYNTHESIS from starting."""
        if self.state == SYNTHESIS:
            return []
        found = ["Shaping has not begun."] if self.state == READING else []
        found += self.gate_obstacles()
        if not read_back:
            found.append("The state has not been read back since the last signal.")
        if self.approval_void:
            found.append("The approval is void: a gate, a decision or a return to shaping is not covered by it.")
        elif not self.approval:
            found.append("The operator's approval is not recorded.")
        return found
