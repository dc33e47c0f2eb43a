"""The two formulas, against values worked out another way."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memvault.core.markdown.note import Note
from memvault.features.linking.bigram import nearest_by_bigrams
from memvault.features.linking.compared_text import comparable_lines, comparable_texts
from memvault.features.linking.tfidf import Vectors, nearest_by_tfidf


def jaccard(one, other):
    sets = [{s[n : n + 2] for n in range(len(s) - 1)} for s in ("".join(t.lower().split()) for t in (one, other))]
    return len(sets[0] & sets[1]) / (len(sets[0] | sets[1]) or 1)


@pytest.mark.parametrize(
    ("one", "other", "score"),
    [("night", "NACHT", 1 / 7), ("ab cd", "b\nc", 1 / 3), ("图书馆还书", "去图书馆", 2 / 5), ("same", "same", 1)],
)
def test_bigram_values_worked_out_on_paper(one, other, score):
    assert dict(nearest_by_bigrams([one, other], 0, 5))[0] == [(1, score)]


@settings(max_examples=150)
@given(st.lists(st.text("abcD 图书", max_size=40), max_size=30), st.sampled_from([0, 0.15, 0.5, 1]))
def test_bigram_is_exactly_the_top_five_of_every_pair(texts, threshold):
    for a, found in nearest_by_bigrams(texts, threshold, 5):
        scores = sorted((jaccard(texts[a], other) for b, other in enumerate(texts) if b != a), reverse=True)
        assert [score for _, score in found] == [score for score in scores[:5] if score and score >= threshold]
        assert all(b != a and score == jaccard(texts[a], texts[b]) for b, score in found)


def test_tfidf_values_worked_out_on_paper():
    texts = ["the kiln glaze glaze glaze glaze clay", "kilns and glaze", "tide"]
    shared, alone = 1 + math.log(4 / 3), 1 + math.log(4 / 2)
    cosine = (shared + 2 * shared) / math.sqrt(2) / math.sqrt(5 * shared**2 + alone**2)
    assert Vectors(texts, "abc").score(0, 1) == pytest.approx(cosine, abs=1e-6)
    assert Vectors(texts, ["x", "clay", "y"]).score(0, 1) == pytest.approx(1 - (1 - cosine) ** 1.4, abs=1e-6)
    assert Vectors(texts, "abc").score(0, 2) == 0


def test_the_estimate_keeps_the_exact_top_five():
    rng = random.Random(3)
    vocabulary, weights = [f"w{n}" for n in range(3000)], [1 / (n + 1) for n in range(3000)]
    texts = [" ".join(rng.choices(vocabulary, weights, k=rng.randrange(5, 200))) for _ in range(300)]
    texts += ["", "twin kiln glaze"] + ["twin kiln glaze"] * 70
    vectors = Vectors(texts, [""] * len(texts))
    kept = wanted = 0
    for a, found in nearest_by_tfidf(vectors, 0, 5):
        exact = sorted(round(vectors.score(a, b), 6) for b in range(len(texts)) if b != a)[-5:]
        wanted += sum(score > 0 for score in exact)
        kept += sum(score >= exact[0] for _, score in found)
    assert kept / wanted >= 0.95


def test_only_what_writers_chose_counts():
    note = Note(
        "---\nproject: shop\n---\n# Project: shop\n## Key Facts\n"
        "- `[I]` kiln (confidence: high) (supersedes: codex-aaaaaa) ^claude-123abc\n"
        "- `[U]` corrected ^codex-aaaaaa\n"
        "## Decisions\n- `[D]` glaze (because: cheap) ^claude-456abc\n## Owners\n## Firing\n"
        "See [[memory/work/pots/MEMORY|pots]] %%hidden%% ^para\n## Reflection\n### Patterns\n- generated\n"
        "## Related Memories\n- [[x]]\n## Change Log\n- old\n\n<!-- rev 7c1e: 0b51d2c9aa -->\n"
    )
    template = comparable_lines(Note("## Owners"))
    assert comparable_texts([comparable_lines(note)], template)[0].split() == [
        "kiln",
        "glaze",
        "cheap",
        "Firing",
        "See",
        "pots",
    ]
