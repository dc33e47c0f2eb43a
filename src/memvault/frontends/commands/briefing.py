"""`open` and `brief`."""

from __future__ import annotations

from memvault.frontends.command import Call, Reply, arg, command, text


@command(
    arg("session", metavar="SESSION"),
    arg("--topic", metavar="T", type=text, help="what the session is about"),
    arg("--project", metavar="P", help="default: this git repository, else the session's name"),
    arg("--importance", metavar="X", help="high, medium, low, or 0 to 1; important sessions fade slowly"),
    examples=('memvault open auth --topic "Move login to OAuth"',),
)
def run_open(call: Call) -> Reply:
    """Create a session or inherit one, and print what to read first."""
    args = call.args
    result = call.vault.open(args.session, topic=args.topic, project=args.project, importance=args.importance)
    return Reply(result, [f"{'Created' if result.created else 'Inherited'} {result.session} ({result.path})."])
