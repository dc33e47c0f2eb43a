"""Replaying a made-up project's history into a vault. `handover.py` says what such a file holds."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

from memvault import Vault

TODAY = datetime(2026, 10, 15, 12, tzinfo=UTC)
_FIELDS = ("tag", "confidence", "why", "source")


def project_files(data):
    return sorted(Path(data, "projects").glob("*.json"))


def read_history(file):
    return json.loads(Path(file).read_text(encoding="utf-8"))


def items_of(history):
    """Each item by its key."""
    return {item["key"]: item for session in history["sessions"] for item in session["items"]}


def use_model(vault, model):
    """Match claims by meaning too, from here on."""
    settings = Path(vault.root, "SETTINGS.md")
    added = f"---\nsemantic_recall: true\nsemantic_model: {model}\n"
    settings.write_text(settings.read_text(encoding="utf-8").replace("---\n", added, 1), encoding="utf-8")
    vault.search("ready", semantic=True, download=True)


def replay(history, folder, *, cues, model=None):
    """Make `folder/vault`, and an empty repository for the project beside it. Set MEMVAULT_STATE first.

    Returns the vault as it is on TODAY, the repository, and what `add` returned for each item's key.
    `replaces` is only a label, so nothing is superseded.
    """
    repository = Path(folder, history["project"])
    git = ["git", "-C", repository, "-c", "user.name=memvault", "-c", "user.email=memvault@example.invalid"]
    repository.mkdir(parents=True)
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", history["project"]], check=True)
    root = Vault.init(Path(folder, "vault")).root
    if model:
        use_model(Vault(root), model)
    added = {}
    for session in history["sessions"]:
        name, day = session["name"], datetime.fromisoformat(session["date"]).replace(hour=12, tzinfo=UTC)
        vault = Vault(root, agent=session["agent"], now=day, cwd=repository, warn=lambda message: None)
        vault.open(name, topic=session["topic"], briefed=True)
        for item in session["items"]:
            given = {field: item.get(field) for field in (*_FIELDS, *(["cues"] if cues else []))}
            added[item["key"]] = vault.add(name, item["section"], item["text"], **given)
        for key in session["ticks"]:
            vault.tick(name, added[key].id)
        vault.close(name, handoff=session["handoff"])
    vault = Vault(root, agent="claude", now=TODAY, cwd=repository, warn=lambda message: None)
    vault.archive(yes=True)
    return vault, repository, added
