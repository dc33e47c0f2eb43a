#!/usr/bin/env python3
"""Standing: whether a replaced claim is found at the write and by `review`, and what anchors flag.

    python benchmarks/standing.py DATA [--model NAME] [--no-anchors]

DATA holds `projects/`, the made-up histories that `handover.py` describes. They are replayed with no cues, and
nothing is superseded. The anchor rows fetch wheels from the package index. --model measures level 2.
"""

import argparse
import tempfile
from unittest import mock

import anchors
from project_history import items_of, project_files, read_history, replay

ASKED = 20


def measure(history, model):
    """How many replacing items were shown what they replace, of how many; and review's true pairs."""
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict("os.environ", MEMVAULT_STATE=f"{scratch}/state"):
        vault, _, added = replay(history, scratch, cues=False, model=model)
        questions = vault.review(limit=10_000).questions
    shown, true_pairs = [], set()
    for key, item in items_of(history).items():
        if labelled := item.get("replaces"):
            old_ids = {added[old].id for old in ([labelled] if isinstance(labelled, str) else labelled)}
            shown.append(any(near.id in old_ids for near in added[key].related))
            true_pairs.update(frozenset((old_id, added[key].id)) for old_id in old_ids)
    pairs = [frozenset(each.ids) for each in questions if each.kind in ("replaced", "duplicate")]
    return sum(shown), len(shown), len(true_pairs.intersection(pairs[:ASKED]))


def rows(data, model=None):
    """Each measure and its result: the mean, then each project's."""
    found = {file.stem: measure(read_history(file), model) for file in project_files(data)}
    if not found:
        raise SystemExit(f"There is no history in {data}/projects.")
    hits, replacing, true_pairs = map(sum, zip(*found.values(), strict=True))
    shares = ", ".join(f"{name} {hit / max(of, 1):.2f}" for name, (hit, of, _) in found.items())
    counts = ", ".join(f"{name} {count}" for name, (_, _, count) in found.items())
    return [
        ("The replaced claim is among three shown at the write", f"{hits / max(replacing, 1):.2f} ({shares})"),
        (f"True pairs among `review`'s first {ASKED}", f"{true_pairs / len(found):.1f} ({counts})"),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("--model", help="an embedding model, for related claims by meaning too")
    parser.add_argument("--no-anchors", action="store_true", help="leave out the rows that need the package index")
    args = parser.parse_args()
    print("| Measure | Result |\n|---|---|")
    for label, result in rows(args.data, args.model) + ([] if args.no_anchors else anchors.rows()):
        print(f"| {label} | {result} |")
