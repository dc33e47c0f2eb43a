"""`shape` and its subcommands."""

from __future__ import annotations

from memvault.core.text.tokens import plural
from memvault.features.shaping.signals import TAIL_LIMIT
from memvault.frontends.cli.command import SESSION, Call, Reply, arg, command, count, read_input, text
from memvault.frontends.cli.output import finding_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.features.shaping.readback import ShapingSummary, Signals
    from memvault.features.shaping.signal_commands import Receipt
    from memvault.features.shaping.signals import Signal

_TEXT = arg("text", metavar="TEXT", type=text)
_EFFECT = arg("--effect", metavar="TEXT", type=text, help="what this changes for the artifact")
_INFERRED = arg("--inferred", action="store_true", help="the operator did not say this")


def _receipt(receipt: Receipt) -> Reply:
    return Reply(receipt, [f"Signal {receipt.seq} saved as {receipt.id} ({receipt.state})."])


@command(
    SESSION,
    arg("type", metavar="TYPE", help="shape, decision, discard, tension, source or artifact"),
    _TEXT,
    _EFFECT,
    _INFERRED,
    arg("--supersedes", metavar="ID", help="the earlier signal that this replaces, by id or number"),
    examples=('memvault shape append guide discard "A video tour" --effect "Text only"',),
)
def _append(call: Call) -> Reply:
    """Append a signal, and print only its receipt."""
    given = call.given("session", "type", "text", "effect", "inferred", "supersedes")
    return _receipt(call.vault.shape_append(**given))


@command(
    SESSION,
    arg(
        "strategy",
        metavar="STRATEGY",
        help="ASK (it depends on the operator's intent), PROPOSE (there is a reversible default), "
        "DEFER (it can wait) or STOP (going on would be wrong)",
    ),
    _TEXT,
    _EFFECT,
    examples=('memvault shape gate guide ASK "Who will read it?"',),
)
def _gate(call: Call) -> Reply:
    """Open a gate at a real decision point. It stays open until it is resolved."""
    return _receipt(call.vault.shape_gate(**call.given("session", "strategy", "text", "effect")))


@command(
    SESSION,
    arg("gate", metavar="GATE", help="its id or number"),
    _TEXT,
    _EFFECT,
    _INFERRED,
    examples=('memvault shape resolve guide 3 "New backend engineers"',),
)
def _resolve(call: Call) -> Reply:
    """Close a gate with a decision."""
    return _receipt(call.vault.shape_resolve(**call.given("session", "gate", "text", "effect", "inferred")))


@command(SESSION, _TEXT, examples=('memvault shape approve guide "Yes, write it as summarized"',))
def _approve(call: Call) -> Reply:
    """Record the operator's approval in their own words. Praise, momentum and silence are not approval."""
    return _receipt(call.vault.shape_approve(call.args.session, call.args.text))


@command(
    SESSION,
    arg("state", metavar="STATE", help="SHAPING or SYNTHESIS"),
    arg("text", metavar="TEXT", type=text, nargs="?", help="the reason"),
    examples=("memvault shape mode guide SHAPING", "memvault shape mode guide SYNTHESIS"),
)
def _mode(call: Call) -> Reply:
    """Change state. SYNTHESIS needs every gate resolved, a readback and the operator's approval."""
    return _receipt(call.vault.shape_mode(call.args.session, call.args.state, call.args.text))


def _signal_line(signal: Signal, typed: bool = False) -> str:
    labels = (signal.type if typed else "", signal.strategy, signal.basis)
    said = "".join(f"[{label}] " for label in labels if label) + signal.text
    question = f" (settles: {signal.question})" if signal.question else ""
    effect = f" (effect: {signal.effect})" if signal.effect else ""
    return f"  {signal.seq}. {said}{question}{effect}  ^{signal.id}".replace("\n", "\n     ")


def _listing(found: Signals) -> Reply:
    return Reply(found, [f"{found.session}: {found.state}", *(_signal_line(each, True) for each in found.records)])


@command(
    SESSION,
    arg("--limit", metavar="N", type=count, default=TAIL_LIMIT, help=f"how many (default: {TAIL_LIMIT})"),
    examples=("memvault shape tail guide --limit 3",),
)
def _tail(call: Call) -> Reply:
    """Print the latest signals."""
    return _listing(call.vault.shape_tail(call.args.session, limit=call.args.limit))


@command(SESSION, examples=("memvault shape export guide --json",))
def _export(call: Call) -> Reply:
    """Print every signal."""
    return _listing(call.vault.shape_export(call.args.session))


@command(SESSION, examples=("memvault shape summary guide",))
def _summary(call: Call) -> Reply:
    """Read the state back: decisions, open gates and discarded paths."""
    found = call.vault.shape_summary(call.args.session)
    return Reply(found, _summary_lines(found))


def _summary_lines(found: ShapingSummary) -> Iterator[str]:
    yield f"{found.session}: {found.state}, {plural(found.total, 'signal')}"
    groups = {
        "Shape": found.shapes, "Decisions": found.decisions, "Open gates": found.open_gates,
        "Tensions": found.tensions, "Discarded": found.discarded,
        "Approval": [found.approval] if found.approval else [],
    }  # fmt: skip
    for title, signals in groups.items():
        if signals:
            yield f"{title}:"
            yield from map(_signal_line, signals)
    if found.obstacles:
        yield "In the way of SYNTHESIS:"
        yield from (f"  - {obstacle}" for obstacle in found.obstacles)


@command(SESSION, examples=("memvault shape carry guide --yes",))
def _carry(call: Call) -> Reply:
    """Copy decisions and open gates to the session's Decisions and Open Questions (a batch)."""
    result = call.vault.shape_carry(call.args.session)
    return Reply(result, [f"Carried {plural(len(result.ids), 'item')} to {result.path}."])


@command(
    SESSION,
    arg("--artifact", metavar="FILE", help="also look in this file (- for stdin) for ids, receipts and discarded text"),
    examples=("memvault shape verify guide", "memvault shape verify guide --artifact guide.md"),
)
def _verify(call: Call) -> Reply:
    """Check that no signal was changed or removed, and that the artifact is clean. Exits 1 if not."""
    path = call.args.artifact
    artifact = None if path is None else read_input(path)
    result = call.vault.shape_verify(call.args.session, artifact=artifact, name=path or "")
    faults = f"{plural(len(result.findings), 'fault')} found." if result.findings else ""
    sound = f"{plural(result.record_count, 'signal')} intact{'; the artifact is clean' if path else ''}."
    return Reply(result, [*finding_lines(result.findings), faults or sound], faults)


run_shape = {
    "append": _append, "gate": _gate, "resolve": _resolve, "approve": _approve, "mode": _mode,
    "tail": _tail, "summary": _summary, "export": _export, "carry": _carry, "verify": _verify,
}  # fmt: skip
