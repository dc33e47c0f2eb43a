"""`promote`."""

from __future__ import annotations

from memvault.frontends.cli.command import Call, Reply, arg, command, read_input


@command(
    arg("source", metavar="SOURCE", help="a note's path in the vault, or a session"),
    arg("--to", metavar="references/PATH", required=True, help="usually in the notes, learning, work or reading layer"),
    arg("--topic", metavar="T", help="its heading in the layer's topic index (default: its subfolder, or General)"),
    arg("--body", metavar="FILE", type=read_input, help="the distilled text, or - for stdin (default: the source's)"),
    examples=('memvault promote auth --to references/work/oauth.md --authorized "File that under work"',),
)
def run_promote(call: Call) -> Reply:
    """File a note in a layer of references/, with a link to its source. Needs --authorized."""
    args = call.args
    result = call.vault.promote(args.source, args.to, topic=args.topic, body=args.body)
    return Reply(result, [f"Filed {result.source} as {result.path}, and listed it in {result.index}."])
