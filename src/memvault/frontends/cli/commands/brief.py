"""`open` and `brief`."""

from __future__ import annotations

from memvault.frontends.cli.command import CWD, Call, Reply, arg, command, count, text


@command(
    arg("session", metavar="SESSION"),
    arg("--topic", metavar="T", type=text, help="what the session is about"),
    arg("--project", metavar="P", help="default: this git repository, else the session's name"),
    arg("--importance", metavar="X", help="high, medium, low, or 0 to 1; important sessions fade slowly"),
    CWD,
    arg("--briefed", action="store_true", help="this chat has had the project's brief: print only the session's own"),
    examples=('memvault open auth --topic "Move login to OAuth"',),
)
def run_open(call: Call) -> Reply:
    """Create a session or inherit one, and print what to read first."""
    args = call.args
    result = call.vault.open(
        args.session,
        topic=args.topic,
        project=args.project,
        importance=args.importance,
        briefed=args.briefed,
        cwd=args.cwd,
    )
    return Reply(result, [result.text])


@command(
    arg("session", metavar="SESSION", nargs="?"),
    arg("--query", metavar="Q", type=text, help="also recall what the vault holds on this"),
    arg("--budget", metavar="TOKENS", type=count, default=1500, help="never print more than this (default: 1500)"),
    arg("--project", metavar="P", help="default: the session's, else this git repository's"),
    CWD,
    examples=("memvault brief auth", 'memvault brief auth --query "token storage" --budget 600', "memvault brief"),
)
def run_brief(call: Call) -> Reply:
    """Print what an agent needs at the start or after a compaction, within a token budget. Writes nothing."""
    args = call.args
    result = call.vault.brief(args.session, query=args.query, budget=args.budget, project=args.project, cwd=args.cwd)
    return Reply(result, [result.text] if result.text else [])
