"""Models of sync tools. A device exchanges one file at a time with a hub, so files arrive late and out of order."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    on_conflict: str  # "copy", "newest" or "merge".
    markdown_only: bool = False
    obsidian_sync: bool = False  # Whether the vault's settings show that plugin as on.


CARRIERS = {
    "copies": Kind("copy"),
    "newest-wins": Kind("newest"),
    "markdown-copies": Kind("copy", markdown_only=True),
    "markdown-newest": Kind("newest", markdown_only=True),
    "text-merge": Kind("merge", obsidian_sync=True),
    "markdown-text-merge": Kind("merge", markdown_only=True, obsidian_sync=True),
    # The settings mislead: the plugin is on and unused, as in a new vault, or another program does the merging.
    "copies-plugin-on": Kind("copy", obsidian_sync=True),
    "newest-plugin-on": Kind("newest", obsidian_sync=True),
    "text-merge-plugin-off": Kind("merge"),
}
WHOLE_FILE = ["copies", "newest-wins", "markdown-copies", "markdown-newest"]


def merge_text(base, ours, theirs):
    """Apply our changes to their text with diff-match-patch, called as Obsidian Sync calls it."""
    from diff_match_patch import diff_match_patch

    tool = diff_match_patch()
    # A deadline of 0 has always passed, so the diffs are coarse and do not depend on the machine's speed.
    diffs = tool.diff_main(base, ours, True, 0)
    if len(diffs) > 2:
        tool.diff_cleanupSemantic(diffs)
        tool.diff_cleanupEfficiency(diffs)
    return tool.patch_apply(tool.patch_make(base, diffs), theirs)[0]


class Carrier:
    def __init__(self, kind):
        self.kind = kind
        self.hub = {}
        self.agreed = {}  # By device: each file as it was when last exchanged.
        self.conflicts = 0

    def waiting(self, replica):
        """The paths on which the device and the hub have something to exchange."""
        files, agreed = replica.snapshot(), self.agreed.setdefault(replica.name, {})
        paths = (path for path in {*files, *self.hub, *agreed} if self.carries(path))
        return sorted(path for path in paths if not files.get(path) == agreed.get(path) == self.hub.get(path))

    def carries(self, path):
        return path.endswith(".md") or not self.kind.markdown_only

    def exchange(self, replica, path, pick):
        agreed = self.agreed[replica.name]
        base, ours, theirs = agreed.get(path), replica.snapshot().get(path), self.hub.get(path)
        if ours in (base, theirs):
            result = theirs
        elif theirs == base:
            result = ours
        else:
            result = self._settle(replica, path, base, ours, theirs, pick)
        if result != ours:
            replica.put(path, result)
        self.hub[path] = agreed[path] = result

    def _settle(self, replica, path, base, ours, theirs, pick):
        self.conflicts += 1
        winner, loser = (ours, theirs) if pick % 2 else (theirs, ours)  # With clocks hours apart, either is newer.
        if self.kind.on_conflict == "copy":
            self._copy(replica, path, loser)
            if pick % 5 == 0 and not self.kind.markdown_only and "conflict" not in path:
                self._copy(replica, path, winner)  # rclone renames both sides.
                return None
            return winner  # If that is a deletion, the edit is left as a copy with no original, as by Syncthing.
        if ours is None or theirs is None:
            return ours or theirs
        if self.kind.on_conflict == "merge" and base is not None and path.endswith(".md"):
            return merge_text(base, ours, theirs)
        return winner

    def _copy(self, replica, path, content):
        if content is not None:
            self.conflicts += 1
            stem, _, extension = path.rpartition(".")
            replica.put(f"{stem}.sync-conflict-20310301-{self.conflicts:06}-ABCDEFG.{extension}", content)
