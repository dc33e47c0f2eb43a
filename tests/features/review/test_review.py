"""What `review` asks, that each of its answers settles its question, and `health`."""

import shlex
import shutil
import subprocess

import pytest
from support import Device, needs

from memvault.features.review.review import vault_health
from memvault.runner import run

THEN, LATELY, NOW = "2031-01-05T10:00:00Z", "2031-05-20T10:00:00Z", "2031-06-01T10:00:00Z"
USER, READ = ("--tag", "U"), ("--tag", "E", "--source", "the logs")
GUESS = ("--tag", "I", "--confidence", "low")


@pytest.fixture
def shop(device):
    device.ok("open", "s", "--project", "shop", now=THEN)
    return device


def add(device, text, *flags, section="facts", agent="claude"):
    return device.ok("add", "s", section, text, *flags, agent=agent, now=THEN)["id"]


def asked(device, *flags, now=NOW):
    return device.ok("review", "--project", "shop", *flags, now=now)["questions"]


def kinds(device, *flags, now=NOW):
    return [question["kind"] for question in asked(device, *flags, now=now)]


def git(*words):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words], check=True)


def replaced(device):
    add(device, "Store sessions in Redis", "--why", "it is there", section="decisions")
    add(device, "Store sessions in Postgres", "--why", "one server fewer", section="decisions", agent="codex")


def replaced_users_word(device):
    add(device, "The port is 80", *USER)
    add(device, "The port is not 80", *READ)


def duplicate(device):
    device.ok("remember", "Deploys freeze on Fridays", "--user", *USER, now=THEN)
    add(device, "deploys freeze on Friday.", *READ)


def disputed_users_word(device):
    add(device, "Ship on Mondays", *READ, "--supersedes", add(device, "Never deploy before noon", *USER))


def disputed_by_a_guess(device):
    old = add(device, "The disk is full", *READ)
    device.ok("add", "s", "facts", "Inodes ran out", *GUESS, "--supersedes", old, now=LATELY)


def disputed_after_a_second_correction(device):
    first = add(device, "Ship on Mondays", *READ, "--supersedes", add(device, "Never deploy before noon", *USER))
    add(device, "Release at dawn", *READ, "--supersedes", first)


def disputed_corrections(device):
    old = add(device, "The limit is 5", *READ)
    add(device, "The limit is 6", *READ, "--supersedes", old)
    add(device, "The limit is 7", *READ, "--supersedes", old, agent="codex")


def disputed_by_a_verdict(device):
    old = add(device, "Never deploy before noon", *USER)
    device.write("memory/work/shop/MEMORY.md", f"## Verdicts\n- Gone %%verdict: retire {old}%% ^codex-00000a\n")


def disputed_by_a_new_tag(device):
    old = device.ok("add", "s", "facts", "Never deploy before noon", *USER, now=LATELY)["id"]
    device.ok("edit", "s", old, *GUESS, agent="codex", now=LATELY)


def disputed_by_low_confidence(device):
    old = device.ok("add", "s", "facts", "Never deploy before noon", *USER, now=LATELY)["id"]
    device.ok("edit", "s", old, *GUESS[2:], agent="codex", now=LATELY)


def disputed_by_a_last_day(device):
    device.ok("edit", "s", add(device, "No deploys", *USER), "--until", "2031-12-01", agent="codex", now=THEN)


def undermined(device):
    ground = add(device, "The queue is Kafka", *READ)
    add(device, "Partition by customer", "--why", f"see {ground}", section="decisions")
    device.ok("retire", ground, "--why", "it was removed", now="2031-01-06T10:00:00Z")


def expired(device):
    add(device, "The office is shut", *USER, "--until", "2031-02-01")


def old_hypothesis(device):
    add(device, "The flaky test is a race", *GUESS)


def old_todo(device):
    add(device, "Rotate the key", section="todos")


def source_changed(device):
    git("init", "-q")
    with open("config.py", "w", encoding="utf-8") as file:
        file.write("TIMEOUT = 30\n")
    git("add", ".")
    git("commit", "-qm", "Start")
    add(device, "Requests time out after 30 s", "--tag", "E", "--source", "config.py:1")
    with open("config.py", "w", encoding="utf-8") as file:
        file.write("TIMEOUT = 60\n")


def source_changed_and_gone(device):
    source_changed(device)
    git("rm", "-qf", "config.py")


CASES = [
    *(replaced, replaced_users_word, duplicate, undermined, expired, old_hypothesis, old_todo),
    *(disputed_users_word, disputed_by_a_guess, disputed_after_a_second_correction, disputed_corrections),
    *(disputed_by_a_verdict, disputed_by_a_new_tag, disputed_by_low_confidence, disputed_by_a_last_day),
    *(pytest.param(case, marks=needs("git")) for case in (source_changed, source_changed_and_gone)),
]


@pytest.mark.parametrize("case", CASES)
def test_each_answer_settles_its_question_on_any_device_and_reopens_nothing(shop, tmp_path, case):
    case(shop)
    shop.ok("close", "s", now=LATELY)
    shop.ok("archive", "--days", "7", "--yes", now=NOW)
    (question,) = asked(shop)
    assert case.__name__.startswith(question["kind"]) and len(question["answers"]) > 1
    assert question["claims"][0]["text"] in shop.run("review", "--project", "shop", now=NOW).out
    for n, answer in enumerate(question["answers"]):
        root = shutil.copytree(shop.root, tmp_path / f"copy-{n}")
        Device(root, tmp_path / f"state-{n}", "desk").ok(*shlex.split(answer)[1:], agent="gemini", now=NOW)
        assert asked(Device(root, tmp_path / f"other-{n}", "third")) == [], answer
        assert not (root / "context/s/CONTEXT.md").exists(), answer


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("The port is 80", "The port is 8080", ["replaced"]),
        ("The database is MySQL", "The database is Postgres", ["replaced"]),
        ("Indent with tabs, not spaces", "Indent with spaces, not tabs", ["replaced"]),
        ("Builds run on Jenkins", "We moved the builds to GitHub Actions", ["replaced"]),
        ("会话存在 Redis 里", "会话存在 Postgres 里", ["replaced"]),
        ("Релизы идут по пятницам", "Релизы не идут по пятницам", ["replaced"]),
        ("Deploys freeze on Fridays", "The team has lunch on Fridays", []),
        ("Likes tea", "Likes jazz", []),
    ],
)
def test_which_pairs_are_asked_about(shop, old, new, expected):
    add(shop, old, *READ)
    shop.ok("open", "later", "--project", "shop", now=NOW)
    shop.ok("add", "later", "facts", new, *READ, now=NOW)
    assert kinds(shop) == expected


def test_a_list_is_no_history_of_corrections_but_a_changed_entry_is_found(shop):
    lines = [f"+ facts [U] Worker {n} listens on port {8000 + n}" for n in range(30)]
    ids = shop.ok("apply", "s", "-", "--yes", stdin="\n".join(lines), now=THEN)["ids"]
    assert asked(shop) == []
    new = shop.ok("remember", "Worker 12 listens on port 9000", "--project", "shop", *USER, now=NOW)["id"]
    assert [question["ids"] for question in asked(shop)] == [[ids[12], new]]


@needs("git")
def test_check_fails_whatever_the_limit_and_the_date(shop):
    old_todo(shop)
    assert kinds(shop, "--check") == []
    source_changed(shop)
    shop.ok("edit", "s", shop.ok("show", "s")["items"][0]["id"], "--until", "2031-02-01", now=THEN)
    early, late = (shop.fails(1, "review", "--project", "shop", "--check", now=now) for now in (THEN, NOW))
    assert early == late and [question["kind"] for question in late["questions"]] == ["source_changed"]
    assert shop.fails(1, "review", "--project", "shop", "--check", "--limit", "0")["questions"] == []
    shop.fails(2, "review", "--limit", "-1")
    shop.fails(2, "review", "--project", "shpo")


def test_what_misleads_comes_before_what_is_untidy(shop):
    for case in (old_todo, old_hypothesis, replaced, disputed_users_word):
        case(shop)
    assert kinds(shop) == ["disputed", "replaced", "old_hypothesis", "old_todo"]
    assert kinds(shop, "--limit", "1") == ["disputed"] and kinds(shop, now=THEN) == ["disputed", "replaced"]


def test_health_is_by_project_and_follows_a_correction_made_in_another(shop, monkeypatch):
    def health():
        with monkeypatch.context() as patch:
            for name, value in shop.env(now=NOW).items():
                patch.setenv(name, value)
            found = run(str(shop.root), {}, vault_health)
        return found.health, {name: each.health for name, each in found.projects.items()}

    assert health() == (100, {"shop": 100})
    old = add(shop, "The port is 80", *READ)
    add(shop, "The port is not 80", *READ)
    add(shop, "Invoices go out monthly", *USER)
    shop.ok("remember", "Posts are written in Markdown", "--project", "blog", *USER, now=NOW)
    assert health() == health() == (50, {"blog": 100, "shop": 33})
    assert shop.ok("review", now=NOW)["total"] == 1
    shop.ok("remember", "Nothing listens there", "--project", "blog", *READ, "--supersedes", old, now=NOW)
    assert health() == (100, {"blog": 100, "shop": 100})


def test_a_teams_recorded_health_leaves_out_each_members_own_memory(shop, monkeypatch):
    shop.write("SETTINGS.md", "---\nteam: true\n---\n")
    for text in ("My editor is vim", "My editor is not vim"):
        shop.ok("remember", text, "--user", *USER, "--person", "ann")
    for person in ("ann", "bob"):
        add(shop, "I indent with tabs", *USER, "--person", person, agent=f"{person}-bot")
    assert shop.ok("review", "--person", "ann")["total"] == 1
    assert shop.ok("review", "--person", "bob")["total"] == 0
    monkeypatch.setenv("MEMVAULT_PERSON", "ann")
    assert run(str(shop.root), {}, vault_health).questions == []


def test_undoing_an_answer_leaves_an_archived_session_archived(device):
    device.ok("open", "old", "--project", "shop", now="2031-01-01T00:00:00Z")
    todo = device.ok("add", "old", "todos", "Migrate", now="2031-01-01T00:00:00Z")["id"]
    device.ok("close", "old", now="2031-01-01T00:00:00Z")
    later = {"now": "2031-06-01T00:00:00Z"}
    device.ok("archive", "--days", "1", "--yes", **later)
    device.ok("tick", "old", todo, **later)
    device.ok("undo", device.ok("history", "old", todo)["events"][-1]["id"], **later)
    shown = device.ok("show", "old")
    assert (shown["tier"], shown["items"][0]["standing"]) == ("cold", "current")
