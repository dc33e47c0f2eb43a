"""`mcp`."""

from __future__ import annotations

import os
import sys

from memvault.core.store.layout import find_root
from memvault.core.store.packages import MCP, add_packages
from memvault.errors import MemvaultError
from memvault.frontends.cli.command import Call, Reply, command


@command(examples=("memvault mcp --vault ~/memory",))
def run_mcp(call: Call) -> Reply:
    """Serve the vault over MCP on stdin and stdout, until the client leaves. Needs the `mcp` extra."""
    args = call.args
    root = find_root(args.vault)
    try:
        from memvault.frontends.mcp_server import build_server
        from memvault.frontends.mcp_tools import Tools
    except ImportError as error:
        raise MemvaultError(
            "missing_package",
            f"The MCP server needs version 2 of the mcp package, which {sys.executable} cannot load: {error}.",
            f"Install it with `{add_packages(MCP)}`, and run Python without -S.",
        ) from None
    agent = args.agent or os.environ.get("MEMVAULT_AGENT")
    build_server(root, Tools(root, agent, person=args.person, dry_run=args.dry_run, redact=args.redact)).run()
    raise SystemExit(0)  # Stdout is the protocol, so there is no reply to print.
