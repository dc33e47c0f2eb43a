"""A chat export keeps every edit and regenerated answer, as a tree. Only one branch was the conversation."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO


class Node:
    __slots__ = ("_start", "_text", "parent", "role", "size", "time")

    def __init__(self, parent: str, role: str = "", text: str = "", time: float | None = None) -> None:
        self.parent = parent
        self.role = role
        self.time = time
        self._text = text.encode(errors="surrogatepass")
        self._start = 0
        self.size = len(self._text)  # 0 for a node that is no dialogue.

    def set_aside(self, spool: IO[bytes]) -> None:
        self._start = spool.tell()
        spool.write(self._text)
        self._text = b""

    def text_in(self, spool: IO[bytes]) -> str:
        spool.seek(self._start)
        return spool.read(self.size).decode(errors="surrogatepass")


def kept_branch(nodes: dict[str, Node], current: str) -> list[Node]:
    """From the root to `current`. Where the export names no such node, the newest branch."""
    at = current if current in nodes else _newest_leaf(nodes)
    branch: dict[str, Node] = {}
    while at in nodes and at not in branch:
        branch[at] = nodes[at]
        at = nodes[at].parent
    return list(reversed(branch.values()))


def _newest_leaf(nodes: dict[str, Node]) -> str:
    by_age = sorted(nodes, key=lambda name: nodes[name].time or 0)
    newest_child = {nodes[name].parent: name for name in by_age}
    at = next((name for name in reversed(by_age) if nodes[name].size), "")
    while at in newest_child:  # Its replies may have no time, or the same one.
        at = newest_child.pop(at)
    return at
