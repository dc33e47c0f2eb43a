"""Places on disk, as each system spells and compares them."""

from __future__ import annotations

import os


def place_of(folder: str, path: str) -> str:
    """What `path` names from `folder`. On Windows that may be Git Bash's `/c/Users`, or Cygwin's or WSL's form."""
    if os.name == "nt":
        for mount in ("/", "/cygdrive/", "/mnt/"):
            drive, _, rest = path.removeprefix(mount).partition("/")
            if path.startswith(mount) and len(drive) == 1 and drive.isalpha():
                return f"{drive.upper()}:/{rest}"
    return os.path.join(folder, path)


def relative(root: str, place: str) -> str:
    """The way from `root` to `place`, with `/`. To another drive there is none, so the place stands for itself."""
    try:
        return os.path.relpath(place, root).replace(os.sep, "/")
    except ValueError:
        return place.replace(os.sep, "/")


def leads_elsewhere(place: str) -> bool:
    """Whether a link or a junction is on the way. Windows answers with the disk's own letter case."""
    return os.path.normcase(os.path.realpath(place)) != os.path.normcase(place)


def ignores_case(folder: str) -> bool:
    """Whether `A` and `a` are one name there. Any system can mount either kind of disk, so the disk is asked."""
    try:
        names = os.listdir(folder)
    except OSError:
        return False
    other = next((name.swapcase() for name in names if name.isascii() and name.swapcase() != name), None)
    return other is not None and other not in names and os.path.lexists(os.path.join(folder, other))
