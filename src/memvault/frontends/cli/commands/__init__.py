"""The commands. Only the module of the one being run is imported."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.frontends.cli.command import Command

# Task -> command -> its module, and its line in `--help`.
GROUPS: dict[str, dict[str, tuple[str, str]]] = {
    "Set up": {
        "init": ("setup", "Make a vault, or complete one"),
        "install": ("hosts", "Connect an agent host: skill, hooks and MCP server"),
        "completion": ("completion", "Print a shell completion script"),
    },
    "Work in a session": {
        "open": ("sessions", "Create or inherit a session, and print its brief"),
        "add": ("items", "Add an item to a section"),
        "edit": ("items", "Reword an item, or confirm a guess"),
        "tick": ("items", "Tick a todo"),
        "remove": ("items", "Remove an item that you wrote"),
        "apply": ("items", "Apply many changes, all or none"),
        "log": ("items", "Add a line to today's log"),
        "remember": ("items", "Keep a lasting fact about the user or a project"),
        "show": ("sessions", "Print the items of a session or a lasting memory"),
        "todos": ("sessions", "List a project's open todos, of closed sessions too"),
        "close": ("sessions", "Mark a session done, with a handoff"),
        "shape": ("shaping", "Record shaping signals, gates and approval"),
    },
    "Recall": {
        "brief": ("sessions", "What an agent needs now, within a token budget"),
        "search": ("search", "Ranked search over the whole vault"),
        "changes": ("history", "Who did what"),
        "history": ("history", "Every change to a session or an item"),
        "why": ("history", "Who said this, when, and on what grounds"),
    },
    "Keep it true": {
        "review": ("review", "List what may no longer be true"),
        "retire": ("review", "Say that a claim no longer holds"),
        "confirm": ("review", "Say that a claim still holds"),
        "pin": ("review", "Put a claim first in every brief"),
    },
    "Shelve": {
        "shelve": ("shelf", "File a finished topic as an episode"),
        "recall": ("shelf", "Fetch an episode, or one section of it"),
        "stats": ("shelf", "What the shelf costs and saves, in tokens"),
        "import": ("transcripts", "List or extract conversations from transcripts"),
    },
    "Move in and out": {
        "adopt": ("moving", "Bring in CLAUDE.md, rules or another tool's memory"),
        "export": ("moving", "Write what stands for AGENTS.md, or every claim as JSON Lines"),
    },
    "Keep order": {
        "index": ("automations", "Refresh the views and list the sessions"),
        "archive": ("automations", "Move due sessions to the archive"),
        "restore": ("automations", "Bring a session back from the archive"),
        "provenance": ("automations", "Audit tags, and list hypotheses"),
        "reflect": ("automations", "Distil a project's sessions and logs"),
        "link": ("linking", "Link related project memories"),
        "decay": ("automations", "Rank sessions by retention"),
        "score": ("automations", "The governance score and its report"),
        "promote": ("moving", "File a note in references/, on the user's request"),
        "schedule": ("schedule", "Run the automations at intervals"),
    },
    "Sync and repair": {
        "sync": ("repair", "Reconcile every note and fold in conflict copies"),
        "resolve": ("history", "Settle a concurrent edit"),
        "undo": ("history", "Reverse an event"),
        "doctor": ("repair", "Check the vault, and mend what is safe"),
        "purge": ("repair", "Erase a leaked text everywhere"),
    },
    "Called by hosts": {
        "hook": ("hosts", "Handle a host's hook event"),
        "mcp": ("mcp", "Serve the vault over MCP on stdio"),
    },
}
COMMANDS = {name: entry for group in GROUPS.values() for name, entry in group.items()}


def load(name: str) -> Command | dict[str, Command]:
    """The command that a module defines as `run_<name>`, or its table of subcommands."""
    module = __import__(f"{__name__}.{COMMANDS[name][0]}", fromlist=["*"])
    found: Command | dict[str, Command] = getattr(module, f"run_{name}")
    return found
