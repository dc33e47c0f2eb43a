"""Where the state folder is. It imports nothing, since it is needed before anything else loads."""

import os
import sys


def state_folder() -> str:
    if chosen := os.environ.get("MEMVAULT_STATE"):
        return os.path.abspath(os.path.expanduser(chosen))
    home = os.path.expanduser("~")
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or os.path.join(home, "AppData", "Local")
    elif sys.platform == "darwin":
        base = os.path.join(home, "Library", "Application Support")
    else:
        base = os.environ.get("XDG_STATE_HOME") or os.path.join(home, ".local", "state")
    return os.path.join(base, "memvault")
