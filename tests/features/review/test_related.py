"""Related claims and near-duplicates at a write. The pairs are model-labelled."""

import random
import shlex
from itertools import product

import pytest
from support import skip_without_embeddings

from memvault import Vault
from memvault.features.knowledge.claims import Claim
from memvault.features.review import related
from memvault.features.review.likeness import odds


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


def test_the_three_nearest_that_stand_come_from_the_whole_project_and_the_user(device):
    old = add(device, "Invoices are mailed through the Postmark relay", "earlier")["id"]
    fallen = add(device, "Invoices are mailed by hand", "earlier")["id"]
    device.ok("retire", fallen, "--why", "automated", "--authorized", "drop it")
    device.ok("close", "earlier")
    users = device.ok("remember", "Wants invoices in euros", "--user", "--tag", "U")["id"]
    device.ok("remember", "Invoices are mailed through a relay", "--project", "other", "--tag", "U")
    nearest = add(device, "Our own server took over from the Postmark relay for invoices")["related"]
    assert [near["id"] for near in nearest] == [old, users]
    assert nearest[0]["path"] == "context/earlier/CONTEXT.md" and nearest[0]["added"]
    for n in range(3):
        add(device, f"Postmark invoices fail in case {n}")
    assert len(add(device, "Postmark invoices bounce")["related"]) == 3


def test_nothing_near_prints_nothing(device):
    add(device, "Deploys freeze on Fridays")
    assert len(device.run("add", "auth", "facts", "Likes jazz", "--tag", "U").out.splitlines()) == 1
    assert device.ok("add", "auth", "todos", "Deploys freeze on Fridays")["related"] == []


@pytest.mark.parametrize(
    "write",
    [
        ("add", "auth", "facts", "The port is 443", "--tag", "E", "--source", "nginx"),
        ("add", "auth", "facts", "The port is 443", "--tag", "I", "--confidence", "low"),
        ("remember", "The port is 443", "--project", "shop", "--tag", "U"),
        ("apply", "auth", "+ decisions The port is 443 (because: TLS)", "+ todos Renew", "--yes"),
        ("edit", "auth", "OTHER", "The port is 443"),
    ],
)
def test_every_write_prints_a_command_that_supersedes_even_the_users_claim(device, write):
    old, other = add(device, "The port is 80", "earlier")["id"], add(device, "Likes jazz")["id"]
    out = device.run(*(other if word == "OTHER" else word for word in write)).out
    assert f"{old} 20" in out
    device.ok(*shlex.split(out.partition(": memvault ")[2]))
    assert device.ok("show", "earlier")["items"][0]["standing"] in ("superseded", "retired")


def test_a_dry_run_is_answered_too(device):
    old = add(device, "The port is 80")["id"]
    assert device.ok("add", "auth", "facts", "The port is 81", "--tag", "U", "--dry-run")["related"][0]["id"] == old


def test_advice_that_fails_does_not_fail_the_write(device, monkeypatch):
    monkeypatch.setattr("memvault.features.review.related.Compared", None)
    assert "It is saved" in add(device, "The port is 80")["warnings"][0]
    assert device.texts("auth") == ["The port is 80"]


def test_meaning_finds_a_claim_in_other_words_and_its_failure_leaves_the_words(device):
    skip_without_embeddings()
    old = add(device, "Automobiles must be parked behind the building", "earlier")["id"]
    charts = "\n".join(f"+ facts [U] Chart {n} of the quarterly report is blue" for n in range(30))
    device.ok("apply", "earlier", "-", "--yes", stdin=charts)
    device.write("SETTINGS.md", "---\nsemantic_recall: true\nsemantic_model: ./no-model\n---\n")
    done = add(device, "Charts are red")
    assert done["related"] and "no embedding model" in done["warnings"][0]
    device.write("SETTINGS.md", "---\nsemantic_recall: true\nsemantic_model: Xenova/all-MiniLM-L6-v2\n---\n")
    if (fetched := device.run("search", "x", "--semantic", "--download")).code:
        pytest.skip(fetched.err)
    assert [near["id"] for near in add(device, "Leave your car in the garage")["related"]] == [old]


def test_loading_the_candidates_in_parts_leaves_out_none_of_the_nearest(device, monkeypatch):
    rng, vault = random.Random(0), Vault(device.root)
    words = [
        "port",
        "cache",
        "deploy",
        "friday",
        "redis",
        "token",
        "queue",
        "backup",
        "schema",
        "retry",
        "invoice",
        "locale",
        "80",
        "443",
    ]
    marks = [{"tag": "U"}, {"tag": "I", "confidence": "low"}, {"tag": "E", "source": "the log"}]
    for session in "ab":
        vault.open(session, project="shop")
    for _ in range(30):
        vault.add(rng.choice("ab"), "facts", " ".join(rng.sample(words, 4)), **rng.choice(marks))
    asked = [(" ".join(rng.sample(words, 5)), rng.choice(marks)) for _ in range(12)]

    def answers(part, best_odds=related.BEST_ODDS):
        monkeypatch.setattr(related, "_PART", part)
        monkeypatch.setattr(related, "BEST_ODDS", best_odds)
        return [[old.id for old in vault.add("a", "facts", text, dry_run=True, **mark).related] for text, mark in asked]

    assert answers(1) == answers(100) != answers(1, best_odds=1)


def test_no_two_claims_have_better_odds_than_the_best():
    claims = [
        Claim(text, "x", "facts", tag=tag, kind=kind, contests=contests)
        for text, tag, kind, contests in product("a1", [*"UIED", None], ["fact", "decision"], [None, "U"])
    ]
    assert max(odds(old, new) for old, new in product(claims, claims)) == related.BEST_ODDS


def test_a_long_reason_does_not_hide_a_repeat_among_many_shorter_claims(device):
    vault, said = Vault(device.root), "Use Postgres for the database"
    vault.open("a", project="shop")
    old = vault.add("a", "decisions", said, why=" ".join(f"ground{n}" for n in range(40))).id
    vault.apply(
        "a", "\n".join(f"+ facts [U] The app{n} service keeps a Postgres database" for n in range(30)), yes=True
    )
    vault.open("b", project="shop")
    assert [each.id for each in vault.add("b", "decisions", said, why="agreed").similar] == [old]
