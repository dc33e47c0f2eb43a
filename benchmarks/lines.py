"""Whether `brief --query` quotes the line that answers, and whether search finds the note and the newer fact.

usage: python benchmarks/lines.py DATA_DIR [locomo] [beam] [xquad] [--every N] [--source DIR]

DATA_DIR holds locomo/, beam/ and xquad/. --every N asks only every Nth question. --source measures the
memvault in another `src` folder. docs/figures.md gives the method. Other scripts call `rows`.
"""

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean
from unittest import mock

import recall_data

SOURCE = Path(__file__).resolve().parent.parent / "src"
TOP = 5
QUOTED_LETTERS = 60
BUDGETS = (500, 1500)


def is_quoted(line, text):
    """Whether the text holds the line, or 60 letters from its start, middle or end. Escapes do not count."""
    line, text = ("".join(filter(str.isalnum, each)) for each in (line, text))
    spare = max(0, len(line) - QUOTED_LETTERS)
    return any(line[start : start + QUOTED_LETTERS] in text for start in (0, spare // 2, spare))


def locomo(vault, question):
    found = {hit.path for hit in vault.search(question.text, TOP)}
    yield f"LoCoMo: recall@{TOP}", len(found & question.gold_notes) / len(question.gold_notes)
    for budget in BUDGETS if question.gold_lines else ():
        brief = vault.brief(query=question.text, budget=budget).text
        quoted = [is_quoted(line, brief) for line in question.gold_lines]
        yield f"LoCoMo: an answering line in {budget:,} tokens", any(quoted)
        yield f"LoCoMo: share of the answering lines in {budget:,} tokens", mean(quoted)


def beam(vault, question):
    if question.old_lines:
        brief = vault.brief(query=question.text, project=recall_data.PROJECT).text
        yield "BEAM: the update is briefed", any(is_quoted(line, brief) for line in question.gold_lines)
        found = " ".join(hit.snippet for hit in vault.search(question.text, TOP))
        old, new = (any(is_quoted(line, found) for line in each) for each in (question.old_lines, question.gold_lines))
        yield "BEAM: search gives the outdated fact alone", old and not new


def xquad(vault, question):
    yield "XQuAD: hit@1", any(hit.path in question.gold_notes for hit in vault.search(question.text, 1))


MEASURES = {
    "locomo": (recall_data.locomo, locomo),
    "beam": (recall_data.beam, beam),
    "xquad": (recall_data.xquad, xquad),
}


def rows(data, parts=tuple(MEASURES), every=1, source=SOURCE):
    """Each measure's name, its mean, and the number of questions."""
    sys.path.insert(0, str(source))
    from memvault import Vault

    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, MEMVAULT_STATE=f"{scratch}/state"):
        for part in parts:
            read, measure = MEASURES[part]
            for corpus in read(Path(data)):
                root = Path(scratch, part, corpus.name)
                Vault.init(root)
                corpus.write(root)
                for question in corpus.questions[::every]:
                    for name, value in measure(Vault(root), question):
                        results[name].append(value)
    return [(name, mean(map(float, values)), len(values)) for name, values in results.items()]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(MEASURES)} (default: all)")
    parser.add_argument("--every", type=int, default=1, metavar="N")
    parser.add_argument("--source", type=Path, default=SOURCE, metavar="DIR")
    args = parser.parse_args()
    for part in args.parts or MEASURES:
        if part not in MEASURES or not (args.data / part).is_dir():
            parser.error(f"{args.data} has no data called {part}")
    for name, value, count in rows(args.data, args.parts or MEASURES, args.every, args.source):
        print(f"{value:.3f}  {name} ({count:,} questions)")


if __name__ == "__main__":
    main()
