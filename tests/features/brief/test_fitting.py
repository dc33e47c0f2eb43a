"""The budget holds for any lines, in any script."""

from hypothesis import given, settings
from hypothesis import strategies as st

from memvault.core.store.layout import Layout
from memvault.core.store.workspace import Workspace
from memvault.core.text.tokens import count_tokens
from memvault.features.brief.lines import PARTS, Line
from memvault.features.brief.renderer import CLOSE, OPEN, fit

NO_VAULT = Workspace("/nowhere", layout=Layout(classic=False))  # So nothing is purged.

PIECES = [
    "word ",
    "明天去图书馆",
    "한국어",
    "é",
    "🌵",
    "\n## Goal\n",
    CLOSE,
    OPEN,
    "\\",
    "%%",
    "\x1b[31m",
    "\u2028",
    "，",
]
texts = st.builds(
    lambda some, times: "".join(some) * times, st.lists(st.sampled_from(PIECES), max_size=6), st.integers(1, 60)
)
lines = st.builds(Line, st.sampled_from(list(PARTS)), texts, fetch=st.sampled_from(["", "memvault show 会话"]))


@settings(max_examples=250)
@given(st.lists(lines, max_size=25), st.integers(0, 60) | st.integers(0, 900))
def test_never_over_budget_and_never_a_forged_line(recalled, budget):
    fitted = fit(NO_VAULT, "# Session", recalled, budget, "memvault brief")
    assert count_tokens(fitted.text) <= budget
    assert fitted.text.count(OPEN) == fitted.text.count(CLOSE) <= 1
    headings = [row for row in fitted.text.splitlines() if row.startswith("##")]
    assert len(headings) == len(set(headings))
    assert "\x1b" not in fitted.text
    if fitted.omitted and budget >= 15:
        assert "memvault " in fitted.text


def test_one_huge_item_does_not_starve_the_rest():
    small = [Line(part, f"small {part} {n}") for part in ("goal", "todos", "decisions", "user") for n in range(4)]
    fitted = fit(NO_VAULT, "# Session", [Line("goal", "huge " * 20_000), *small], 400, "memvault brief")
    assert all(line.text in fitted.text for line in small)
    assert "huge huge" in fitted.text and fitted.omitted == 1
    assert 350 <= count_tokens(fitted.text) <= 400


def test_one_long_part_does_not_starve_the_rest():
    many = [Line("todos", f"chore {n}") for n in range(3000)]
    fitted = fit(NO_VAULT, "# Session", [*many, *(Line(part, f"only {part}") for part in PARTS)], 400, "memvault brief")
    assert all(f"only {part}" in fitted.text for part in PARTS if part != "todos")


def test_a_long_reason_does_not_cost_a_decision_its_place():
    decision = Line("decisions", "用 SQLite", tail=f" (because: {'理由' * 60})")
    facts = [Line("facts", f"fact {n}") for n in range(500)]
    assert decision.tail in fit(NO_VAULT, "# Session", [decision, *facts], 500, "memvault brief").text
