"""Short ways to make the notes and journals that the tests of reconcile start from."""

from core.merge.replicas import LIVE, SKELETON, MemoryReplica

from memvault.core.markdown.note import Note
from memvault.core.merge.journaled import Journaled
from memvault.core.merge.reconcile import reconcile


def no_journal():
    return Journaled({}, {}.__getitem__)


def merge(live, *copies, archived=None, journaled=None):
    return reconcile(live, archived, copies, journaled or no_journal(), lambda: SKELETON)


def seen(text):
    """The note once a reconcile has recorded its hand edits."""
    return merge(text).render()


def texts(text):
    return [item.text for item in Note(text).items()]


def under(text, heading, typed):
    assert f"\n{heading}\n" in text
    return text.replace(f"\n{heading}\n", f"\n{heading}\n{typed}\n")


def without(text, words):
    """The note with the item that holds those words deleted by hand."""
    lines = text.split("\n")
    return "\n".join(line for line in lines if not (words in line and line.startswith("- [")))


class Writer(MemoryReplica):
    """A device that starts a session with two todos, or starts from another's note."""

    def __init__(self, name, note=None):
        super().__init__(name)
        if note is None:
            self.do("open", "topic 0").do("add", "water the ferns").do("add", "mend the gate")
        else:
            self.files[LIVE] = note
            self.time += 600

    @property
    def note(self):
        return next(text for path, text in self.files.items() if path.endswith(".md"))

    def do(self, action, *args):
        """An item is named by its text."""
        self.time += 61

        def choose(items):
            if action in ("edit", "tick", "remove"):
                return action, next(item.id for item in items if item.text == args[0]), *args[1:]
            return action, *args

        self.run(choose)
        return self
