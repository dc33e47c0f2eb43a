"""The demo vault: made-up months of work on a small web shop, written through the real operations."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from memvault.core.store import files, layout
from memvault.core.store.git import git_output
from memvault.core.text.tokens import plural
from memvault.errors import MemvaultError
from memvault.frontends.demo import story
from memvault.frontends.demo.story import Actor, Story
from memvault.records import Record
from memvault.runner import run
from memvault.vault import Vault

_PAYMENTS = "payment-retries"  # The first release's demo began with this session.
_RETRY = """\
MAX_ATTEMPTS = {attempts}


def idempotency_key(order):
    return order.number
"""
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
    story: Story | None = None


def checkout_of(root: str) -> str:
    """The made-up shop's code. In a hidden folder it is no part of the vault, and is deleted with it."""
    return os.path.join(root, ".demo", "shop-api")


def require_room(root: str) -> bool:
    """Whether the demo has yet to be written. It runs batches unasked, so it never runs in a vault that is in use."""
    names: set[str] = set()
    if layout.detect_layout(root):
        names = run(root, {}, lambda ws: {each.name for each in ws.catalog.summaries() if each.kind != "user"})
    if not names and os.path.lexists(checkout_of(root)):
        raise MemvaultError("in_use", f"{checkout_of(root)} is in the demo's way.", "Choose a new folder.")
    if names and _PAYMENTS not in names:
        raise MemvaultError("in_use", f"{root} is a vault in use, so no demo was put in it.", "Choose a new folder.")
    return not names


def build_demo(root: str) -> Demo:
    now, checkout = run(root, {}, lambda ws: ws.now), checkout_of(root)

    def at(agent: str, days_ago: float) -> Vault:
        return Vault(root, agent=agent, cwd=checkout, now=now - timedelta(days=days_ago), yes=True)

    _write_code(checkout, attempts=3)
    git_output(checkout, "init", "--template=")  # Without git no source is watched, and the rest is the same.
    rule = story.state_the_rule(at)
    _months_of_work(at, now)
    _write_code(checkout, attempts=5)
    demo = _run_automations(at)
    return demo.replace(story=story.ask_another_agent(root, checkout, now, rule))


@contextmanager
def made_up_device() -> Iterator[None]:
    """The user's names and switches do not reach the demo, and nothing of it reaches their state folder."""
    with tempfile.TemporaryDirectory(prefix="memvault-demo-", ignore_cleanup_errors=True) as state:
        ours = {"MEMVAULT_STATE": state, "MEMVAULT_DEVICE": "demo-laptop", "MEMVAULT_PERSON": "Sam"}
        ours |= {"MEMVAULT_AGENT": "", "MEMVAULT_OFF": ""}
        theirs = {name: os.environ[name] for name in ours if name in os.environ}
        os.environ.update(ours)
        try:
            yield
        finally:
            for name in ours:
                os.environ.pop(name, None)
            os.environ.update(theirs)


def _write_code(checkout: str, attempts: int) -> None:
    files.make_folders(folder := os.path.join(checkout, "payments"))
    files.write_atomically(os.path.join(folder, "retry.py"), _RETRY.format(attempts=attempts).encode())


def _months_of_work(at: Actor, now: datetime) -> None:
    _payments(at, now)
    _checkout(at)
    _backups(at)
    at("scheduler", 21).score(record=True)
    at("scheduler", 14).reflect("shop-api")
    at("scheduler", 14).score(record=True)
    _review(at("codex", 10))
    at("scheduler", 7).link()
    at("scheduler", 7).score(record=True)
    _login(at)


def _payments(at: Actor, now: datetime) -> None:
    session, claude = _PAYMENTS, at("claude", 68)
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
    codex.add(session, "facts", "A failed webhook is tried 3 times", tag="E", source="payments/retry.py:1")
    last_day = (now - timedelta(days=50)).date()
    codex.add(session, "facts", "The gateway's sandbox is down", tag="E", source="its status page", until=last_day)
    codex.tick(session, todo.id)
    codex.log(session, "Moved the export to the replica; no webhook timeouts since")
    codex.remember(
        "Checkout sends the order number as the idempotency key of each payment",
        project="shop-api",
        tag="E",
        source="payments/retry.py:4-5",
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


def _review(codex: Vault) -> None:
    """No claim contradicts another yet, so each pair that `review` asks about is answered with "both are true"."""
    for project in ("shop-api", "shop-web"):
        for question in codex.review(project).questions:
            if len(question.ids) == 2:
                codex.confirm(question.ids[0], beside=question.ids[1])


def _login(at: Actor) -> None:
    session, claude = "auth-refactor", at("claude", 2)
    claude.open(session, topic="Move login to OAuth", project="shop-api")
    claude.add(session, "goal", "Customers sign in through OAuth, and passwords are gone")
    claude.add(session, "facts", "Deploys freeze on Fridays", tag="U")
    claude.add(session, "decisions", "Keep refresh tokens in Postgres, not in Redis", why="one less service to run")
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
