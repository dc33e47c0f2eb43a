"""Recall@5 on LoCoMo conversations: memvault beside grep and plain BM25.

usage: python benchmarks/retrieval.py DATA_DIR [--model NAME]...

DATA_DIR holds `locomo/*.json`, one conversation each. Each --model adds a row for level 2, and is
downloaded if it is missing.
"""

import argparse
import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

from recall_data import locomo

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

from memvault import Vault
from memvault.core.text.stopwords import STOP_WORDS

TOP = 5


def grep(root, notes):
    """Notes by how many lines hold any of the question's words, stop words apart."""

    def search(question):
        words = "\n".join(word for word in re.findall(r"\w+", question.lower()) if word not in STOP_WORDS)
        command = ["grep", "-ciwF", "-e", words, *notes]
        output = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout
        counts = {name: int(count) for name, count in re.findall(r"(\S+):(\d+)", output) if count != "0"}
        return sorted(counts, key=counts.get, reverse=True)[:TOP]

    return search


def plain_bm25(root, notes):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE notes USING fts5(name UNINDEXED, text)")
    db.executemany("INSERT INTO notes VALUES (?, ?)", notes.items())

    def search(question):
        match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        rows = db.execute("SELECT name FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT ?", (match, TOP))
        return [name for (name,) in rows]

    return search


def memvault(model):
    def prepare(root, notes):
        vault = Vault(root)
        if model:
            (root / "SETTINGS.md").write_text(f"---\nsemantic_model: {json.dumps(model)}\n---\n")
            vault.search(download=True)
        return lambda question: [hit.path for hit in vault.search(question, TOP, semantic=bool(model))]

    return prepare


def recall_of(found, gold):
    return len(gold.intersection(found)) / len(gold)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", action="append", default=[])
    args = parser.parse_args()
    conversations = locomo(args.data)
    if not conversations:
        parser.error(f"{args.data} has no locomo/*.json")
    methods = {"grep": grep, "plain BM25": plain_bm25, "level 1": memvault(None)}
    methods |= {f"level 2, {model}": memvault(model) for model in args.model}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MEMVAULT_STATE"] = os.path.join(scratch, "state")
        for each in conversations:
            Vault.init(Path(scratch, each.name))
            each.write(Path(scratch, each.name))
        print(f"Recall@{TOP} on {sum(len(each.questions) for each in conversations)} questions")
        print(*(f"{name:>5}" for name in ("all", *(each.name for each in conversations))), "method", sep="  ")
        for method, prepare in methods.items():
            recalls = []
            for each in conversations:
                search = prepare(Path(scratch, each.name), each.notes)
                recalls.append([recall_of(search(asked.text), asked.gold_notes) for asked in each.questions])
            overall = mean(recall for each in recalls for recall in each)
            print(*(f"{figure:.3f}" for figure in (overall, *map(mean, recalls))), method, sep="  ", flush=True)


if __name__ == "__main__":
    main()
