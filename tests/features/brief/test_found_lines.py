"""`brief --query` gives the lines that answer."""

import pytest

CHAT = """---
date: 2031-02-03
---
Ann: Lovely weather today.
Ann: Where do you keep the kayak?
Bo: Behind the shed, under a tarp.
"""


def test_the_answer_after_a_matching_question_comes_with_its_place_and_day(device):
    device.write("chats/monday.md", CHAT)
    text = device.ok("brief", "--query", "where does Bo keep his kayak")["text"]
    assert "- Bo: Behind the shed, under a tarp. (from: chats/monday.md:6) (2031-02-03)" in text
    assert "keep the kayak? (from: monday.md:5)" in text


def test_notes_of_one_name_are_told_apart(device):
    for folder in "ab":
        device.write(f"{folder}/n.md", f"walrus {folder}1\nwalrus {folder}2")
    text = device.ok("brief", "--query", "walrus")["text"]
    assert text.count("(from: n.md:") == 1 and "a/n.md:" in text and "b/n.md:" in text


@pytest.mark.parametrize("budget", [300, 1500])
def test_one_note_can_fill_the_budget(device, budget):
    device.write("n.md", "\n".join(f"The walrus of pool {n} was fed herring and weighed at noon" for n in range(200)))
    assert 0.85 * budget < device.ok("brief", "--query", "walrus", "--budget", str(budget))["tokens"] <= budget


def test_a_fact_of_another_project_is_found_only_as_it_stands_now(device):
    old = device.ok("remember", "The database is MySQL", "--project", "shop", "--tag", "U")["id"]
    device.ok("remember", "We moved to Postgres", "--project", "shop", "--tag", "U", "--supersedes", old)
    device.ok("open", "s", "--project", "bank")
    text = device.ok("brief", "s", "--query", "mysql")["text"]
    assert "We moved to Postgres" in text and "is MySQL" not in text


@pytest.mark.parametrize("query", ["monday", "3 Feb 2031"])
def test_a_note_that_is_named_or_dated_is_given_from_its_start(device, query):
    device.write("chats/monday.md", CHAT)
    text = device.ok("brief", "--query", query)["text"]
    assert text.index("Lovely weather") < text.index("Behind the shed")


def test_another_persons_memory_is_no_answer(device):
    device.write("SETTINGS.md", "---\nteam: true\n---\n")
    for person, drink in (("ann", "tea"), ("bo", "coffee")):
        device.ok("remember", f"I drink {drink}", "--user", "--tag", "U", "--person", person)
    text = device.ok("brief", "--query", "drink", "--person", "ann")["text"]
    assert "I drink tea" in text and "coffee" not in text
