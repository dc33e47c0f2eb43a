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

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

from memvault import Vault
from memvault.core.text.stopwords import STOP_WORDS

TOP = 5


def read_conversation(file):
    """The text of each session's note by name, and each question with the names of its gold notes."""
    data = json.loads(file.read_text(encoding="utf-8"))
    conversation, notes = data.get("conversation", data), {}
    for name, turns in conversation.items():
        if re.fullmatch(r"session_\d+", name):
            date = conversation[f"{name}_date_time"]
            lines = [
                f"{turn['speaker']}: {turn['text']}"
                + (f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else "")
                for turn in turns
            ]
            notes[name] = "\n".join(["---", f'date: "{date}"', "---", date, *lines, ""])
    questions = [
        (each["question"], {f"session_{n}" for n in re.findall(r"D(\d+)", " ".join(each.get("evidence", [])))})
        for each in data["qa"]
        if each["category"] <= 4
    ]
    return notes, [(question, gold) for question, gold in questions if gold]


def grep(root, notes):
    """Notes by how many lines hold any of the question's words, stop words apart."""

    def search(question):
        words = "\n".join(word for word in re.findall(r"\w+", question.lower()) if word not in STOP_WORDS)
        command = ["grep", "-ciwF", "-e", words, *(f"{name}.md" for name in notes)]
        output = subprocess.run(command, cwd=root / "references/notes", capture_output=True, text=True).stdout
        counts = {name: int(count) for name, count in re.findall(r"(\w+)\.md:(\d+)", output) if count != "0"}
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
        return lambda question: [Path(hit.path).stem for hit in vault.search(question, TOP, semantic=bool(model))]

    return prepare


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", action="append", default=[])
    args = parser.parse_args()
    conversations = {file.stem: read_conversation(file) for file in sorted(args.data.glob("locomo/*.json"))}
    if not conversations:
        parser.error(f"{args.data} has no locomo/*.json")
    methods = {"grep": grep, "plain BM25": plain_bm25, "level 1": memvault(None)}
    methods |= {f"level 2, {model}": memvault(model) for model in args.model}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MEMVAULT_STATE"] = os.path.join(scratch, "state")
        for name, (notes, _) in conversations.items():
            Vault.init(Path(scratch, name))
            for session, text in notes.items():
                Path(scratch, name, "references/notes", f"{session}.md").write_text(text, encoding="utf-8")
        print(f"Recall@{TOP} on {sum(len(questions) for _, questions in conversations.values())} questions")
        print(*(f"{name:>5}" for name in ("all", *conversations)), "method", sep="  ")
        for method, prepare in methods.items():
            recalls = []
            for name, (notes, questions) in conversations.items():
                search = prepare(Path(scratch, name), notes)
                recalls.append([len(gold.intersection(search(question))) / len(gold) for question, gold in questions])
            overall = mean(recall for each in recalls for recall in each)
            print(*(f"{figure:.3f}" for figure in (overall, *map(mean, recalls))), method, sep="  ", flush=True)


if __name__ == "__main__":
    main()
