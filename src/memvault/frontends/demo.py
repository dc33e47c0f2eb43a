"""The demo vault: a made-up ten weeks of work on a small web shop, written through the real operations."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

from memvault.core.store import layout
from memvault.core.text.tokens import plural
from memvault.errors import MemvaultError
from memvault.records import Record
from memvault.runner import run
from memvault.vault import Vault

if TYPE_CHECKING:
    from collections.abc import Callable

    Actor = Callable[[str, float], Vault]

_FIRST_SESSION = "payment-retries"
_SHELVED = """\
## Decisions
- Retry a failed webhook three times, one, five and thirty minutes apart.
- Key every charge by its order number, so that a retry cannot charge twice.

## Artifacts
- `payments/retry.py`

## Open threads
- Refunds are not retried yet.
"""


class Demo(Record):
    score: float | None
    automations: dict[str, str]  # What each of the nine did.


def require_room(root: str) -> bool:
    """Whether the demo has yet to be written. It runs batches unasked, so it never runs in a vault that is in use."""
    if not layout.detect_layout(root):
        return True
    names = run(root, {}, lambda ws: {summary.name for summary in ws.catalog.summaries() if summary.kind != "user"})
    if names and _FIRST_SESSION not in names:
        raise MemvaultError("in_use", f"{root} is a vault in use, so no demo was put in it.", "Choose a new folder.")
    return not names


def build_demo(root: str) -> Demo:
    now = run(root, {}, lambda ws: ws.now)

    def at(agent: str, days_ago: float) -> Vault:
        return Vault(root, agent=agent, now=now - timedelta(days=days_ago), yes=True)

    _payments(at)
    _checkout(at)
    _backups(at)
    at("scheduler", 21).score(record=True)
    at("scheduler", 14).reflect("shop-api")
    at("scheduler", 14).score(record=True)
    at("scheduler", 7).link()
    at("scheduler", 7).score(record=True)
    _login(at)
    return _run_automations(at)


def _payments(at: Actor) -> None:
    session, claude = _FIRST_SESSION, at("claude", 68)
    claude.remember("Prefers small pull requests, one change each", user=True, tag="U")
    claude.remember("Wants a plan before any change to the database schema", user=True, tag="U")
    claude.open(session, topic="Stop losing failed payment webhooks", project="shop-api")
    claude.add(session, "goal", "No paid order stays unpaid in our records")
    claude.add(session, "facts", "About 2% of payment webhooks time out", tag="E", source="gateway dashboard")
    guess = claude.add(session, "facts", "The webhook timeouts come from cold starts", tag="I", confidence="low")
    todo = claude.add(session, "todos", "Retry failed payment webhooks")
    claude.log(session, "Webhook timeouts cluster at the top of the hour")
    codex = at("codex", 66)
    codex.open(session)
    cause = "The hourly export locks the orders table, and webhooks wait on it"
    codex.add(session, "facts", cause, tag="E", source="slow query log", supersedes=guess.id)
    codex.add(session, "decisions", "Key every charge by its order number", why="a retry must not charge twice")
    codex.tick(session, todo.id)
    codex.log(session, "Moved the export to the replica; no webhook timeouts since")
    codex.remember(
        "Checkout sends the order number as the idempotency key of each payment",
        project="shop-api",
        tag="E",
        source="payments/retry.py",
    )
    digest = "Payment webhooks timed out because the hourly export locked the orders table. It now reads the replica."
    codex.shelve(
        slug="webhook-timeouts",
        title="Why payment webhooks timed out",
        kind="topic",
        digest=digest,
        body=_SHELVED,
        tokens_in=41000,
        session=session,
    )
    codex.close(session, handoff="Retries are live. Refunds are not retried yet.")


def _checkout(at: Actor) -> None:
    session, gemini = "checkout-page", at("gemini", 24)
    gemini.open(session, topic="Rebuild the checkout page", project="shop-web", importance="high")
    gemini.add(session, "goal", "One checkout page that works on a phone")
    gemini.add(session, "facts", "Most orders come from phones", tag="U")
    gemini.add(session, "decisions", "Disable the pay button after one tap", why="double taps made duplicate orders")
    gemini.add(session, "todos", "Test checkout with a screen reader")
    gemini.log(session, "Checkout now sends the order number with each payment")
    gemini.remember(
        "The checkout page creates the order number before payment, and reuses it on a retry",
        project="shop-web",
        tag="E",
        source="checkout/pay.ts",
    )
    gemini.close(session, handoff="The new checkout is live. The screen reader test is still to do.")


def _backups(at: Actor) -> None:
    session, codex = "backup-drill", at("codex", 23)
    codex.open(session, topic="Prove that backups restore", project="infrastructure")
    codex.add(session, "facts", "A full restore takes 14 minutes", tag="E", source="restore drill")
    codex.add(session, "todos", "Schedule a monthly restore drill")
    codex.remember("Snapshots are encrypted and kept for 35 days", project="infrastructure", tag="U")


def _login(at: Actor) -> None:
    session, claude = "auth-refactor", at("claude", 2)
    claude.open(session, topic="Move login to OAuth", project="shop-api")
    claude.add(session, "goal", "Customers sign in through OAuth, and passwords are gone")
    claude.add(session, "facts", "Deploys freeze on Fridays", tag="U")
    claude.add(session, "decisions", "Keep refresh tokens in the main database", why="one less service to run")
    claude.add(session, "todos", "Write the migration")
    claude.log(session, "The vendor rejects the device flow, so login uses the code flow")
    codex = at("codex", 1)
    codex.open(session)
    codex.add(session, "facts", "The token quota is 600 calls a minute", tag="E", source="vendor console")
    codex.add(session, "facts", "The flaky login test is a race", tag="I", confidence="low")
    codex.add(session, "questions", "Should old sessions be signed out at the switch?")


def _run_automations(at: Actor) -> Demo:
    vault, session = at("claude", 0), "auth-refactor"
    todo = next(item.id for item in vault.show(session).items if item.section == "todos")
    updated = vault.apply(session, f"x {todo}\n+ todos Remove the password form\n+ status The migration is written")
    audit = vault.provenance()
    reflected = vault.reflect(
        "shop-api", lessons=["Read the slow query log before blaming the platform"], confidence="high"
    )
    ranking = vault.decay().ranking
    archived = vault.archive().archived
    tiers = [row.tier for row in vault.index().sessions]
    links, hits, events = vault.link().links, vault.search("why did webhooks time out"), vault.changes().events
    agents = {event.agent for event in events if event.agent}
    score = vault.score(record=True).score
    done = {
        "Archive and index": f"archived {', '.join(archived)}; "
        + ", ".join(f"{tiers.count(t)} {t}" for t in ("hot", "warm", "cold")),
        "Incremental update": f"{plural(len(updated.ids), 'change')} to {session}",
        "Provenance": f"{plural(len(audit.findings), 'fault')}, {len(audit.hypotheses)} to verify",
        "Reflection": f"{plural(reflected.evidence, 'line')} of evidence in {reflected.path}",
        "Change awareness": f"{plural(len(events), 'recent event')} by {plural(len(agents), 'agent')}",
        "Search": f"'why did webhooks time out' finds {hits[0].path if hits else 'nothing'}",
        "Linking": ", ".join(f"{layout.owner_of(link.a)} with {layout.owner_of(link.b)}" for link in links)
        or "no links",
        "Decay": ", ".join(f"{row.session} {row.score:.2f}" for row in ranking),
        "Governance score": f"{score:g} of 100",
    }
    return Demo(score, done)
