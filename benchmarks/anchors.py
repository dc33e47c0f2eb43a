#!/usr/bin/env python3
"""Anchors: which definitions are flagged when a real package moves from one release to a later one.

    python benchmarks/anchors.py [NAME OLD NEW]...

The wheels come from the package index. Each function and class of the old release becomes a fact that cites
its lines, and Python's `ast` says which of them changed. docs/figures.md gives the method.
"""

import ast
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

from memvault import Vault

RELEASES = (("click", "8.0.0", "8.1.7"), ("requests", "2.28.0", "2.32.3"), ("jinja2", "3.0.0", "3.1.4"))
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def unpack(name, version, folder):
    with tempfile.TemporaryDirectory() as wheels:
        download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:", "-d", wheels]
        subprocess.run([*download, f"{name}=={version}"], check=True, capture_output=True)
        with zipfile.ZipFile(next(Path(wheels).iterdir())) as wheel:
            wheel.extractall(folder, [member for member in wheel.namelist() if member.endswith(".py")])


def definitions(folder):
    """(file, dotted name) -> its first line, last line, tree and text. An overloaded name is left out."""
    found = []

    def visit(file, lines, parent, prefix):
        for node in parent.body:
            if isinstance(node, DEFINITIONS):
                first = min(each.lineno for each in (node, *node.decorator_list))
                text = "\n".join(lines[first - 1 : node.end_lineno])
                found.append(((file, prefix + node.name), (first, node.end_lineno, ast.dump(node), text)))
                if isinstance(node, ast.ClassDef):
                    visit(file, lines, node, f"{prefix}{node.name}.")

    for path in sorted(folder.rglob("*.py")):
        source = path.read_text(encoding="utf-8")
        visit(path.relative_to(folder).as_posix(), source.split("\n"), ast.parse(source), "")
    counts = Counter(key for key, _ in found)
    return {key: value for key, value in found if counts[key] == 1}, set(counts)


def change_of(key, old, new, new_names):
    """changed or unchanged, or None for one whose text alone changed, or that moved to another file."""
    if key in new:
        return "changed" if new[key][2] != old[key][2] else "unchanged" if new[key][3] == old[key][3] else None
    elsewhere = any(name == key[1] for _, name in new_names)
    return None if elsewhere else "changed"


def measure(name, old_version, new_version):
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict("os.environ", MEMVAULT_STATE=f"{scratch}/state"):
        repo = Path(scratch, name)
        unpack(name, old_version, repo)
        git = ["git", "-C", repo, "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", old_version]):
            subprocess.run([*git, *words], check=True)
        old, _ = definitions(repo)
        vault = Vault(Vault.init(Path(scratch, "vault")).root, agent="bench", cwd=repo, yes=True)
        vault.open("read")
        facts = [
            {"mark": "+", "section": "facts", "text": f"About {dotted}", "tag": "E", "source": f"{file}:{first}-{last}"}
            for (file, dotted), (first, last, _, _) in old.items()
        ]
        keys = dict(zip(vault.apply("read", facts).ids, old, strict=True))
        for folder in [path for path in repo.iterdir() if path.name != ".git"]:
            shutil.rmtree(folder) if folder.is_dir() else folder.unlink()
        unpack(name, new_version, repo)
        new, new_names = definitions(repo)
        items = vault.show("read").items
        return Counter((change_of(keys[i.id], old, new, new_names), i.standing == "source_changed") for i in items)


def share(tally, change):
    flagged, total = tally[change, True], tally[change, True] + tally[change, False]
    return f"{flagged / max(total, 1):.1%} ({flagged} of {total})"


def rows(releases=RELEASES):
    """The measure and its result, over all the packages."""
    tally = sum((measure(*release) for release in releases), Counter())
    return [
        ("Changed definitions flagged", share(tally, "changed")),
        ("Unchanged ones flagged", share(tally, "unchanged")),
    ]


if __name__ == "__main__":
    words = sys.argv[1:]
    for label, result in rows([words[at : at + 3] for at in range(0, len(words), 3)] or RELEASES):
        print(f"| {label} | {result} |")
