"""The command that gives this Python a package. memvault itself is on no index, so no hint installs it by name."""

from __future__ import annotations

import os
import sys

from memvault.core.text.shell_lines import shell_line

MCP = "mcp>=2.4,<3"


def add_packages(*requirements: str) -> str:
    """What pipx and `uv tool` make has no pip of its own. Their files tell them, since `-S` hides `sys.prefix`."""
    environment = os.path.dirname(programs := os.path.dirname(sys.executable))
    if os.path.isfile(os.path.join(environment, "pipx_metadata.json")):
        return shell_line(["pipx", "inject", os.path.basename(environment), *requirements])
    has_pip = any(os.path.isfile(os.path.join(programs, name)) for name in ("pip", "pip.exe"))
    if os.path.isfile(os.path.join(environment, "pyvenv.cfg")) and not has_pip:
        return shell_line(["uv", "pip", "install", "--python", sys.executable, *requirements])
    return shell_line([sys.executable, "-m", "pip", "install", *requirements])
