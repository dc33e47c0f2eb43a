"""Some things are done in one place only, so that what that place guarantees holds everywhere."""

import re

import pytest
from support import REPO

SOURCE = REPO / "src/memvault"
REMOVING = {"os.unlink", "os.remove", "os.rename", "os.replace", "os.rmdir", "shutil.move", "shutil.rmtree"}
# These write outside any vault: in a host's settings, and to `import --out`.
OUTSIDE = ("frontends/install/", "features/transcripts/conversations.py")


def callers(names):
    for path in SOURCE.rglob("*.py"):
        if re.search(rf"\b(?:{'|'.join(map(re.escape, names))})\(", path.read_text("utf-8")):
            yield path.relative_to(SOURCE).as_posix()


@pytest.mark.parametrize(
    ("names", "allowed"),
    [(REMOVING, ("core/store/", "frontends/cli/precompiled.py", *OUTSIDE)), ({"Workspace"}, ("runner.py",))],
    ids=["the store removes and moves files", "the runner makes workspaces"],
)
def test_only(names, allowed):
    found = list(callers(names))
    assert found
    assert [path for path in found if not path.startswith(allowed)] == []


def test_only_the_journal_knows_its_tables():
    asking = [path for path in SOURCE.rglob("*.py") if re.search(r"FROM (events|entries)\b", path.read_text("utf-8"))]
    assert asking
    assert [path for path in asking if not path.match("core/store/journal*.py")] == []
