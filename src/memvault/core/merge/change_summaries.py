"""The start of a change's summary: `+ facts: The port is 443`, `closed + handoff: Deploy next`, `opened: Auth`.

Where only Markdown is synced, a Change Log line is all that says what a change was. So this much of a
summary is a stored format, shared with the first release, and only this module writes or reads it.
What follows it is free prose.
"""

from __future__ import annotations

from memvault.core.text.tokens import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.markdown.items import Item

MARKS = {
    "add": "+",
    "edit": "~",
    "tick": "✓",
    "remove": "-",
    "resolve": "resolved",
    "open": "opened",
    "reopen": "reopened",
    "close": "closed",
    "undo": "undid",
}
_ACTIONS = {mark: action for action, mark in MARKS.items()} | {MARKS["reopen"]: "open"}
_GUESS = "(hypothesis) "


def describe(action: str, item: Item) -> str:
    """A change to an item. A guess is called one here too, since this line travels without its item."""
    return f"{MARKS.get(action, action)} {item.section}: {_GUESS * item.hypothesis}{one_line(item.text, 200)}"


def action_of(summary: str) -> str:
    return _ACTIONS.get(summary.partition(" ")[0].removesuffix(":"), "note")


def item_action_of(summary: str) -> str:
    """What was done to the item that the summary names. Closing a session can add its handoff."""
    return action_of(summary.removeprefix(f"{MARKS['close']} "))


def is_about(summary: str, section: str, text: str) -> bool:
    """Whether the summary, which may have been cut short, describes an item with that text."""
    label, _, start = summary.partition(": ")
    if not label.endswith(f" {section}"):
        return False
    text = one_line(text)
    return any(
        text == said or (said.endswith("…") and text.startswith(said[:-1]))
        for said in (start, start.removeprefix(_GUESS))
    )
