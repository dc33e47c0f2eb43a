#!/usr/bin/env python3
"""Linking: precision beside its baselines, and agreement with the exact top five.

    python benchmarks/linking.py DATA_DIR [precision] [chance] [agreement]

DATA_DIR holds vaults/obsidian-help/{en,zh} and locomo/*.json. docs/figures.md gives the method.
"""

import argparse
import json
import math
import os
import random
import re
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"
sys.path.insert(0, str(SOURCE))

from memvault import Vault  # noqa: E402
from memvault.core.text.names import safe_name  # noqa: E402
from memvault.core.text.words import words  # noqa: E402
from memvault.features.linking.tfidf import Vectors, nearest_by_tfidf  # noqa: E402

LANGUAGES = ("en", "zh")
WIKILINK = re.compile(r"!?\[\[([^\]]*)\]\]")


def help_notes(data, language):
    """Titles, texts without frontmatter and wikilinks, and the notes that a wikilink joined to each."""
    root = data / "vaults" / "obsidian-help" / language
    paths = sorted(root.rglob("*.md"))
    by_name = {path.stem.lower(): n for n, path in enumerate(paths)}
    by_name |= {path.relative_to(root).with_suffix("").as_posix().lower(): n for n, path in enumerate(paths)}
    texts, gold = [], defaultdict(set)
    for a, path in enumerate(paths):
        text = re.sub(r"\A---\n.*?\n---\n", "", path.read_text(encoding="utf-8"), flags=re.S)
        texts.append(WIKILINK.sub("", text))
        for inner in WIKILINK.findall(text):
            target = re.split(r"[#|\\]", inner)[0].strip().lower()
            b = by_name.get(target, by_name.get(target.rpartition("/")[2], a))
            if a != b:
                gold[a].add(b)
                gold[b].add(a)
    return [path.stem for path in paths], texts, gold


def chats(data):
    """The turns of each session of the long conversations."""
    sessions = []
    for path in sorted((data / "locomo").glob("*.json")):
        talk = json.loads(path.read_text(encoding="utf-8"))
        talk = talk.get("conversation", talk)
        sessions += [
            [turn["text"] for turn in turns] for key, turns in talk.items() if re.fullmatch(r"session_\d+", key)
        ]
    return sessions


def make_vault(scratch, names, texts):
    root = Path(tempfile.mkdtemp(dir=scratch))
    (root / "memory" / "user").mkdir(parents=True)
    (root / "SETTINGS.md").write_text("---\nlink_method: tfidf\n---\n")
    for name, text in zip(names, texts, strict=True):
        (root / "memory" / "work" / name).mkdir(parents=True)
        (root / "memory" / "work" / name / "MEMORY.md").write_text(text, encoding="utf-8")
    return root


def linked(scratch, names, texts, method, threshold=None):
    """The scores of each note's links, through the real operation."""
    number = {f"memory/work/{name}/MEMORY.md": n for n, name in enumerate(names)}
    scores = defaultdict(dict)
    for link in Vault(make_vault(scratch, names, texts)).link(method=method, threshold=threshold, yes=True).links:
        scores[number[link.a]][number[link.b]] = scores[number[link.b]][number[link.a]] = link.score
    return scores


def plain_tfidf(texts):
    counts = [Counter(words(text, characters=False)) for text in texts]
    holders = Counter(word for count in counts for word in count)
    vectors = [{w: (1 + math.log(n)) * math.log(len(texts) / holders[w]) for w, n in c.items()} for c in counts]
    lengths = [math.hypot(*vector.values()) or 1 for vector in vectors]
    return {
        a: {
            b: sum(one[w] * other[w] for w in one.keys() & other.keys()) / lengths[a] / lengths[b]
            for b, other in enumerate(vectors)
            if b != a
        }
        for a, one in enumerate(vectors)
    }


def precision_at_3(scores, gold):
    best = {a: sorted(scores[a], key=scores[a].get, reverse=True)[:3] for a in gold}
    return sum(len(gold[a].intersection(best[a])) for a in gold) / 3 / len(gold)


def precision(data, scratch):
    rows = defaultdict(list)
    for language in LANGUAGES:
        titles, texts, gold = help_notes(data, language)
        named = [
            safe_name(title if titles.count(title) == 1 else f"{title} {n}", "x") for n, title in enumerate(titles)
        ]
        numbered = [f"{n:03}" for n in range(len(texts))]
        rows["random (expected)"].append(sum(map(len, gold.values())) / len(gold) / (len(texts) - 1))
        for label, scores in (
            ("plain TF-IDF", plain_tfidf(texts)),
            ("link, bigram", linked(scratch, named, texts, "bigram")),
            ("link, bigram, --threshold 0", linked(scratch, named, texts, "bigram", 0)),
            ("link, tfidf, numbered projects", linked(scratch, numbered, texts, "tfidf")),
            ("link, tfidf, named projects", linked(scratch, named, texts, "tfidf")),
        ):
            rows[label].append(precision_at_3(scores, gold))
    print(f"{'Precision@3':32}  English  Chinese")
    for label, (english, chinese) in rows.items():
        print(f"{label:32}  {english:7.3f}  {chinese:7.3f}")


def chance(data, scratch, trials=200):
    """In a vault of two: how often a help note is linked to a chat, and how often to a note that its author linked."""
    rng = random.Random(1)
    (_, texts, gold), talks = help_notes(data, "en"), chats(data)
    pairs = sorted((a, b) for a in gold for b in gold[a] if a < b)
    cases = {
        "unrelated": [(rng.choice(texts), "\n".join(rng.choice(talks))) for _ in range(trials)],
        "joined by a wikilink": [(texts[a], texts[b]) for a, b in rng.sample(pairs, trials)],
    }
    for label, chosen in cases.items():
        found = sum(bool(Vault(make_vault(scratch, "ab", pair)).link(dry_run=True).links) for pair in chosen)
        print(f"vault of two, {label}: {found} of {trials} pairs linked")


def memories(data, language, count):
    """Project memories of twelve real passages each: eight from one source note or chat, four from anywhere."""
    rng = random.Random(count)
    sources = [re.findall(r"(?m)^\w.{25,}$", text) for text in help_notes(data, language)[1]]
    sources = [lines for lines in sources + (chats(data) if language == "en" else []) if len(lines) >= 8]
    texts = []
    for _ in range(count):
        lines = rng.sample(rng.choice(sources), 8) + [rng.choice(rng.choice(sources)) for _ in range(4)]
        texts.append("## Key Facts\n" + "".join(f"- `[U]` {' '.join(line.split())}\n" for line in lines))
    return [f"{n:05}" for n in range(count)], texts


def agreement(data, _, sampled=100):
    """The share of the exact top five that `tfidf` finds among 5,000. A tie with the fifth counts."""
    for language in LANGUAGES:
        names, texts = memories(data, language, 5000)
        vectors = Vectors(texts, names)
        found, kept = dict(nearest_by_tfidf(vectors, 0, 5)), 0
        for a in random.Random(1).sample(range(len(texts)), sampled):
            fifth = sorted(round(vectors.score(a, b), 6) for b in range(len(texts)) if b != a)[-5]
            kept += sum(score >= fifth for _, score in found[a])
        print(f"{language}: tfidf keeps {kept / sampled / 5:.1%} of the exact top five ({sampled} of 5,000 sampled)")


def main():
    parts = {part.__name__: part for part in (precision, chance, agreement)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all)")
    args = parser.parse_args()
    if unknown := set(args.parts) - parts.keys():
        parser.error(f"no part is called {min(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MEMVAULT_STATE"] = os.path.join(scratch, "state")
        for name in args.parts or parts:
            parts[name](args.data, scratch)


if __name__ == "__main__":
    main()
