"""The Vault methods that record shaping."""

from __future__ import annotations

from memvault.api.base import VaultBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Unpack

    from memvault.api.base import Options
    from memvault.shaping.carrying import Carried
    from memvault.shaping.readback import ShapingSummary, Signals
    from memvault.shaping.recording import Receipt
    from memvault.shaping.verifying import Verified


class ShapingMethods(VaultBase):
    def shape_append(
        self, session: str, type: str, text: str, *, effect: str | None = None, inferred: bool = False,
        supersedes: str | None = None, **options: Unpack[Options],
    ) -> Receipt:  # fmt: skip
        """Append a shape, decision, discard, tension, source or artifact signal."""
        from memvault.shaping.recording import append

        return self._run(options, lambda ws: append(ws, session, type, text, effect, inferred, supersedes))

    def shape_gate(
        self, session: str, strategy: str, text: str, *, effect: str | None = None, **options: Unpack[Options]
    ) -> Receipt:
        """Open a gate with one strategy: ASK, PROPOSE, DEFER or STOP."""
        from memvault.shaping.recording import open_gate

        return self._run(options, lambda ws: open_gate(ws, session, strategy, text, effect))

    def shape_resolve(
        self, session: str, gate: str, text: str, *, effect: str | None = None, inferred: bool = False,
        **options: Unpack[Options],
    ) -> Receipt:  # fmt: skip
        """Close a gate, named by its id or number, with a decision."""
        from memvault.shaping.recording import resolve_gate

        return self._run(options, lambda ws: resolve_gate(ws, session, str(gate), text, effect, inferred))

    def shape_approve(self, session: str, words: str, **options: Unpack[Options]) -> Receipt:
        """Record the operator's approval, in their own words."""
        from memvault.shaping.recording import approve

        return self._run(options, lambda ws: approve(ws, session, words))

    def shape_mode(self, session: str, state: str, text: str | None = None, **options: Unpack[Options]) -> Receipt:
        """Move to SHAPING or SYNTHESIS. A refusal lists what is in the way."""
        from memvault.shaping.recording import change_mode

        return self._run(options, lambda ws: change_mode(ws, session, state, text))

    def shape_tail(self, session: str, *, limit: int = 5, **options: Unpack[Options]) -> Signals:
        """The latest signals."""
        from memvault.shaping.readback import tail

        return self._run(options, lambda ws: tail(ws, session, limit))

    def shape_export(self, session: str, **options: Unpack[Options]) -> Signals:
        """Every signal."""
        from memvault.shaping.readback import tail

        return self._run(options, lambda ws: tail(ws, session, None))

    def shape_summary(self, session: str, **options: Unpack[Options]) -> ShapingSummary:
        """The state, decisions, open gates and discarded paths. Counts as the readback that SYNTHESIS needs."""
        from memvault.shaping.readback import summary

        return self._run(options, lambda ws: summary(ws, session))

    def shape_carry(self, session: str, **options: Unpack[Options]) -> Carried:
        """Copy decisions and open gates to the session's Decisions and Open Questions. A batch."""
        from memvault.shaping.carrying import carry

        return self._run(options, lambda ws: carry(ws, session))

    def shape_verify(
        self, session: str, *, artifact: str | None = None, name: str = "artifact", **options: Unpack[Options]
    ) -> Verified:
        """Check the log and, if its text is given, the final artifact, which findings call `name`."""
        from memvault.shaping.verifying import verify

        return self._run(options, lambda ws: verify(ws, session, artifact, name))
