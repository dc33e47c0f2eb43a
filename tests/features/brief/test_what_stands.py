"""A brief gives what the whole project knows, each claim by its standing."""

from datetime import UTC, datetime

import pytest

from memvault.core.text.tokens import count_tokens

JANUARY, MAY, JUNE = (datetime(2031, month, 5, tzinfo=UTC) for month in (1, 5, 6))
GUESS = {"tag": "I", "confidence": "low"}
READ = {"tag": "E", "source": "the console"}


def parts(text):
    return dict(part.partition("\n")[::2] for part in text.split("\n## ")[1:])


def settled(text):
    return text.partition("\n## To verify")[0].partition("\n## Changed by others")[0]


def many(vault, session, line, count):
    vault.apply(session, "\n".join(line.format(n=n) for n in range(count)), yes=True)


@pytest.fixture
def shop(vault):
    vault.open("s", project="shop", now=JANUARY)
    return vault


def brief(vault, **options):
    return vault.brief(project="shop", **options).text


def test_an_archived_session_still_counts_and_its_lines_are_dated(shop):
    rule = shop.add("s", "facts", "Deploys freeze on Fridays", tag="U", cues="go live", now=JANUARY).id
    shop.add("s", "decisions", "Keep tokens in SQLite", why="no server", now=JANUARY)
    shop.add("s", "todos", "Write the migration", now=JANUARY)
    shop.add("s", "facts", "The quota is 600", **READ, now=JANUARY)
    shop.close("s", handoff="Carry out the decision", now=JANUARY)
    assert shop.archive(yes=True, now=JUNE).plan
    text = brief(shop, now=JUNE)
    assert list(parts(text)) == ["The user", "Handoff", "Open todos", "Decisions", "Key facts"]
    assert parts(text)["The user"] == f"- [U] Deploys freeze on Fridays (2031-01-05) ^{rule}"
    assert text.count("(2031-01-05) ^") == 5


def test_the_users_rules_go_before_any_trivia_and_leave_a_third_for_the_work(shop):
    shop.add("s", "facts", "Never push to main", tag="U", now=JANUARY)
    many(shop, "s", "+ facts [U] The colour of chart number {n} in the quarterly report is a shade of blue", 60)
    many(shop, "s", "+ facts [E] Trivia {n} (source: x)", 60)
    many(shop, "s", "+ todos Chore number {n} of the long list of chores", 60)
    text = brief(shop)
    assert "Never push to main" in text and "Trivia" not in text
    assert 1450 <= count_tokens(text) <= 1500
    assert 390 <= count_tokens(parts(text)["Open todos"]) <= 500
    assert "…" not in text and "60 facts" in parts(text)["Not shown, or cut short"]


def test_room_that_the_work_does_not_need_goes_to_the_user(shop):
    many(shop, "s", "+ facts [U] The colour of chart number {n} in the quarterly report is a shade of blue", 42)
    many(shop, "s", "+ facts [E] Trivia {n} (source: x)", 100)
    assert settled(shop.brief("s").text).count("shade of blue") == 42


def test_a_pinned_claim_comes_before_all_else_and_its_correction_inherits_the_pin(shop):
    old = shop.add("s", "facts", "The port is eighty", **READ, now=JANUARY).id
    many(shop, "s", "+ facts [U] Never do forbidden thing number {n}", 40)
    shop.pin(old)
    assert "eighty" in next(iter(parts(brief(shop, budget=120)).values()))
    shop.add("s", "facts", "The port is ninety", **READ, supersedes=old)
    text = brief(shop, budget=120)
    assert "ninety" in parts(text)["Pinned"] and "eighty" not in text


def test_a_correction_takes_the_rank_of_what_it_corrects_even_from_another_project(shop):
    old = shop.remember("Lives in Bergen", user=True, tag="U").id
    many(shop, "s", "+ facts [E] Trivia {n} (source: x)", 60)
    shop.open("elsewhere", project="garden")
    shop.add("elsewhere", "facts", "Lives in Oslo", **READ, supersedes=old, authorized="I moved")
    shop.add("elsewhere", "facts", "Beans need water", tag="U")
    text = brief(shop, budget=200)
    assert "Oslo" in parts(text)["The user"]
    assert "Bergen" not in text and "Beans" not in text


def test_the_handoff_of_real_work_outranks_those_of_small_jobs(shop):
    shop.add("s", "todos", "Write the migration", now=JANUARY)
    shop.close("s", handoff="The migration is half done", now=JANUARY)
    for n in range(5):
        shop.open(f"typo-{n}", project="shop", now=MAY.replace(day=n + 1))
        shop.close(f"typo-{n}", handoff=f"Typo {n} is fixed", now=MAY.replace(day=n + 1))
    rows = parts(brief(shop))["Handoff"].splitlines()
    assert [row.partition(" (from")[0] for row in rows] == ["- The migration is half done", "- Typo 4 is fixed"]


def test_a_thing_is_said_once_by_its_most_trusted_claim(shop):
    shop.add("s", "facts", "prefers tabs.", **GUESS)
    shop.add("s", "facts", "Prefers  tabs", **READ)
    for agent in ("claude", "codex"):
        shop.remember("Prefers tabs", user=True, tag="U", agent=agent)
    text = brief(shop)
    assert text.lower().count("tabs") == 1 and "[U] Prefers tabs" in text


def test_a_dispute_shows_both_sides_together_with_the_stronger_in_force(shop):
    rule = shop.add("s", "facts", "Deploys freeze on Fridays", tag="U").id
    shop.add("s", "facts", "Deploys never stop", **READ, supersedes=rule, agent="codex")
    first, second = parts(brief(shop))["The user"].splitlines()
    assert first.startswith("- [U] Deploys freeze on Fridays")
    assert second.startswith("  - disputed by this, which is not in force: [E] Deploys never stop")
    for budget in range(40, 130, 6):
        text = brief(shop, budget=budget)
        assert text.count("Fridays") == text.count("never stop") <= 1


def test_a_rule_that_an_agent_marked_down_is_still_the_users(shop):
    rule = shop.add("s", "facts", "Deploys freeze on Fridays", tag="U", agent="claude").id
    shop.edit("s", rule, **GUESS, agent="codex")
    assert "[U] Deploys freeze on Fridays (disputed: codex marked it down" in parts(brief(shop))["The user"]


def test_what_is_in_doubt_says_why_and_what_has_fallen_is_gone(shop):
    ground = shop.add("s", "facts", "The host has no server", **READ, now=JANUARY).id
    shop.add("s", "decisions", "Keep tokens in SQLite", why=f"see {ground}", now=JANUARY)
    shop.add("s", "facts", "The test is a race", **GUESS)
    shop.add("s", "facts", "The office is shut", tag="U", until="2031-02-01", now=JANUARY)
    shop.retire(ground, why="it has one now", now=MAY)
    text = brief(shop, now=JUNE)
    doubts = parts(text)["To verify (not settled facts)"]
    assert f"it rests on {ground}, which no longer holds" in doubts and "(confidence: low)" in doubts
    assert "SQLite" not in settled(text) and "race" not in settled(text)
    assert "no server" not in text and "shut" not in text and "has one now" not in text


def test_a_shaping_in_progress_is_shown_and_counts_as_no_readback(shop, device):
    device.ok("shape", "mode", "s", "SHAPING")
    device.ok("shape", "gate", "s", "ASK", "Who reads it?")
    device.ok("shape", "append", "s", "decision", "One page only")
    before = device.snapshot()
    for text in (shop.brief("s").text, brief(shop)):
        shaping = parts(text)["Shaping in progress"]
        assert all(words in shaping for words in ("SHAPING", "Open gate (ASK): Who reads it?", "One page only"))
    assert device.snapshot() == before


def test_open_does_not_repeat_the_brief_to_a_chat_that_has_had_it(shop):
    shop.remember("Prefers tabs", user=True, tag="U")
    shop.add("s", "goal", "Ship the login")
    assert shop.open("new", project="shop", briefed=True).text == "Created session new (context/new/CONTEXT.md)."
    inherited = shop.open("s", briefed=True).text
    assert "Ship the login" in inherited and "Prefers tabs" not in inherited


def test_what_answers_a_query_gets_most_of_the_budget(shop):
    many(shop, "s", "+ facts [U] Never do forbidden thing number {n}", 40)
    many(shop, "s", "+ facts [E] Zeppelin number {n} leaves from the north field (source: x)", 40)
    text = brief(shop, query="zeppelin", budget=600)
    assert sum(count_tokens(row) for row in text.splitlines() if "Zeppelin" in row) > 400
    assert len(set(text.splitlines())) == len(text.splitlines())


def test_a_reflection_gives_what_someone_wrote_in_it_and_nothing_generated(shop, device):
    rule = shop.add("s", "facts", "Deploys freeze on Fridays", tag="U").id
    shop.close("s", handoff="Nothing is left")
    device.ok("reflect", "shop")
    memory = "memory/work/shop/MEMORY.md"
    assert "Fridays" in device.read(memory)
    device.write(memory, device.read(memory).replace("## Reflection\n", "## Reflection\nRun the linter first.\n"))
    shop.remove("s", rule)
    text = brief(shop)
    assert parts(text)["Hints from reflection"].startswith("- [untagged] Run the linter first.")
    assert "Fridays" not in text and "To write" not in text
