"""The demo's story: a rule that is stated in one chat reaches another, months later and under another agent.

No model runs. The agents' writes are scripted, and what they are told comes from the real hooks, run as a host would.
"""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Callable
from datetime import datetime, timedelta

from memvault.core.store.assets import own_script
from memvault.errors import MemvaultError
from memvault.records import Record
from memvault.vault import Vault

Actor = Callable[[str, float], Vault]  # An agent, and how many days ago it acts.

SESSION = "order-history"
_DAYS_AGO = 200
_SAID = "That locked the table! Never migrate orders before 22:00."
_RULE = "Never migrate the orders table before 22:00: it locks checkout"
_ASKED = "Add a gift_note column to orders, and apply it now."


class Story(Record):
    first_day: str
    said: str
    today: str
    asked: str
    told: list[str]  # The lines of the hooks' context that give the rule.


def state_the_rule(at: Actor) -> str:
    """The first chat. Returns the rule's id."""
    claude = at("claude", _DAYS_AGO)
    claude.open(SESSION, topic="Show customers their past orders", project="shop-api")
    rule = claude.add(SESSION, "facts", _RULE, tag="U", cues="schema, column, alter, apply")
    claude.add(SESSION, "decisions", "Keep refresh tokens in Redis", why="they expire by themselves")
    claude.close(SESSION, handoff="Order history is live.")
    return rule.id


def ask_another_agent(root: str, checkout: str, now: datetime, rule: str) -> Story:
    """The second chat, which knows nothing of the first."""
    event = {"session_id": "demo", "cwd": checkout}
    context = _hook("session-start", root, {**event, "source": "startup"})
    context += _hook("prompt", root, {**event, "prompt": _ASKED})
    told = [line for line in context if line.endswith(f"^{rule}")]
    if not told:
        hint = f"The vault is made. Try `memvault brief --project shop-api` in {root}, and report this as a fault."
        raise MemvaultError("demo_failed", "The hooks did not hand the demo's rule to the second chat.", hint)
    return Story(f"{now - timedelta(days=_DAYS_AGO):%Y-%m-%d}", _SAID, f"{now:%Y-%m-%d}", _ASKED, told)


def story_lines(story: Story) -> list[str]:
    return [
        f"{story.first_day}, a chat with Claude Code",
        f"  You: {story.said}",
        "  Claude records the rule.",
        "",
        f"{story.today}, a new chat with Codex",
        f"  You: {story.asked}",
        "  Before Codex acts, the hooks have told it, unasked:",
        *(f"  {line}" for line in story.told),
    ]


def _hook(name: str, root: str, event: dict[str, str]) -> list[str]:
    """The lines that a hook adds to the context of a Codex chat."""
    flags = ["--host", "codex", "--vault", root, "--seconds", "60"]
    done = subprocess.run(
        [sys.executable, "-S", own_script(), "hook", name, *flags],
        input=json.dumps(event).encode(),
        capture_output=True,
        check=False,
    )
    context: str = json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")
    return context.splitlines()
