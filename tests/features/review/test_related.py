"""Near-duplicates. The pairs are model-labelled."""

import shlex

import pytest


def add(device, text, session="auth"):
    device.ok("open", session, "--project", "shop")
    return device.ok("add", session, "facts", text, "--tag", "U")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Deploys freeze on Fridays", "Deploys freeze on Friday."),
        ("Deploys freeze on Fridays", "Deploys freeze on Thursdays"),
        ("Deploys freeze on Fridays", "On Fridays, deploys are frozen"),
        ("The quota is 600 calls a minute", "Quota: 900 calls per minute"),
        ("The user prefers dark mode", "User preferred the dark mode in editors"),
        ("周五不部署生产环境", "周四不部署生产环境"),
        ("用户喜欢喝绿茶", "用户喜欢喝红茶"),
        ("金曜日はデプロイを凍結する", "木曜日はデプロイを凍結する"),
        ("금요일에는 배포를 중단한다", "목요일에는 배포를 중단한다"),
        ("Релизы заморожены по пятницам", "Релиз заморожен по пятницам"),
        ("ＡＰＩ ｑｕｏｔａ ６００", "API quota 600"),
    ],
)
def test_a_near_duplicate_is_named(device, old, new):
    first = add(device, old)["id"]
    assert [found["id"] for found in add(device, new)["similar"]] == [first]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Deploys freeze on Fridays", "The team has lunch on Fridays"),
        ("The cache is in the state folder", "The lock is in the kernel"),
        ("Likes tea", "Likes jazz"),
        ("用户喜欢喝绿茶", "用户住在上海浦东"),
        ("🌵", "🌊"),
    ],
)
def test_a_different_fact_is_not(device, old, new):
    add(device, old)
    done = add(device, new)
    assert done["similar"] == [] and "warnings" not in done


@pytest.mark.parametrize("where", [("--user",), ("--project", "shop")])
def test_the_offered_command_supersedes_a_lasting_fact_from_another_session(device, where):
    old = device.ok("remember", "The office is in central Bergen", *where, "--tag", "U", agent="codex")["id"]
    warning = add(device, "The office is in central Oslo", "C# tips")["warnings"][0]
    device.ok(*shlex.split(warning.partition("run: memvault ")[2]))
    assert "Bergen" not in device.ok("brief", "--project", "shop")["text"]
    assert old not in [found["id"] for found in add(device, "The office is in central Rome", "later")["similar"]]


def test_remember_compares_with_facts_typed_under_any_heading(device):
    device.write("memory/user/MEMORY.md", "## Habits\n* Drinks green tea every morning\n")
    done = device.ok("remember", "Drinks black tea every morning", "--user", "--tag", "U")
    assert [found["text"] for found in done["similar"]] == ["Drinks green tea every morning"]
    device.ok(*shlex.split(done["warnings"][0].partition("run: memvault ")[2]))
    assert "green" not in device.ok("brief")["text"]
