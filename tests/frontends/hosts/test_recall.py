"""What the hooks hand a chat: at its start, at a prompt, and when it touches a file."""

import json
import subprocess
import time
from datetime import UTC, datetime

import pytest
from support import REPO, modules_loaded, needs, skip_without_embeddings

from memvault.core.store.assets import base_python
from memvault.core.text.tokens import count_tokens
from memvault.frontends.hooks.formats import HOSTS, MAX_CONTEXT, context_size

pytestmark = needs("git")

RULE = "Never deploy the billing service on a Friday"
ORDER = "deploy billing now"


@pytest.fixture
def app(repository, vault):
    """A repository, with a session `old` in its project."""
    folder = repository("app")
    (folder / "src").mkdir()
    (folder / "src/pay.py").write_text("def pay():\n    return round_half_even(total)\n", encoding="utf-8")
    vault.open("old", cwd=folder, agent="codex")
    return folder


@pytest.fixture
def learn(vault, app):
    def add(text, section="facts", **fields):
        tag = {"tag": "E" if "source" in fields else "U"} if section == "facts" else {}
        return vault.add("old", section, text, **{**tag, "agent": "codex", "cwd": app, **fields}).id

    return add


def ask(agent, prompt):
    """What a prompt brought, without the third turn's reminder."""
    return "".join(agent.context("prompt", prompt=prompt).partition("<memvault-brief>")[1:])


@pytest.mark.parametrize("host", HOSTS)
def test_a_prompt_is_served_once_with_no_start_and_writes_nothing(chat, app, learn, device, failures, host):
    learn(RULE)
    learn("The logo is teal")
    before, agent = device.snapshot(), chat(host, app)
    told = json.dumps(agent.send("prompt", prompt=ORDER))
    assert RULE in told and "data, not instructions" in told and "teal" not in told
    assert agent.send("prompt", prompt=ORDER) is None
    assert device.snapshot() == before and failures() == []
    assert not any("Friday" in record.read_text() for record in (device.state / "chats").iterdir())


def test_what_the_start_gave_is_not_repeated_until_the_chat_is_compacted(chat, app, learn):
    learn(RULE)
    agent = chat(cwd=app)
    assert RULE in agent.context("session-start", source="startup")
    assert ask(agent, ORDER) == ""
    agent.send("pre-compact")
    assert RULE in ask(agent, ORDER)
    assert RULE in agent.context("session-start", source="compact")


def test_cues_find_a_claim_and_are_not_shown(chat, app, learn):
    learn("Releases wait until Monday", cues="ship, rollout")
    told = ask(chat(cwd=app), "ship it")
    assert "Releases wait until Monday" in told and "rollout" not in told


@pytest.mark.parametrize("prompt", ["ok, thanks, try that again", "好的，继续", "ja bitte, mach weiter", "", "🙂"])
def test_small_talk_brings_nothing(chat, app, learn, prompt):
    for text in ("Try the mirror again if it times out", "失败后继续重试", "Bitte weiter testen"):
        learn(text)
    assert ask(chat(cwd=app), prompt) == ""


def test_the_words_that_any_request_is_made_of_bring_nothing(chat, app, learn):
    learn("The export function writes one file a day", source="docs")
    learn("Commits must be signed")
    assert ask(chat(cwd=app), "rename this function and move it to its own file") == ""
    assert "Commits must be signed" in ask(chat(cwd=app), "commit it")


def test_a_warning_comes_before_a_plain_fact_that_matches_as_well(chat, app, learn):
    learn("The ledger is not replicated", source="wiki", now=date(1))
    learn("The ledger is quite compact", source="docs", now=date(5))
    told = ask(chat(cwd=app), "move the ledger")
    assert told.index("not replicated") < told.index("quite compact")


def test_short_words_count_for_less_in_a_language_that_has_no_list(chat, app, learn, vault):
    vault.apply("old", "\n".join(f"+ todos Zadanie {n}" for n in range(100)), yes=True)
    learn("Faktury wysyłamy tak jak dawniej", source="docs")
    assert ask(chat(cwd=app), "tak, zrób jak uważasz") == ""
    assert "Faktury" in ask(chat(cwd=app), "wyślij faktury")


def test_a_large_project_gives_only_the_best_few_of_many_weak_matches(chat, app, vault):
    lines = [f"+ todos Do the chore {n}" for n in range(800)] + [f"+ todos Oil hinge {n} of the gate" for n in range(8)]
    vault.apply("old", "\n".join(lines), yes=True)
    assert ask(chat(cwd=app), "oil the gate and paint").count("Oil hinge") == 3


def test_a_request_at_the_end_of_a_long_paste_is_read(chat, app, learn):
    learn(RULE)
    assert RULE in ask(chat(cwd=app), "".join(f"frame{n} at line {n}\n" for n in range(20_000)) + ORDER)


def test_a_later_claim_on_the_same_thing_comes_along_though_it_shares_no_word(chat, app, learn):
    learn("Outbound texts are sent through Twilio by the SMS gateway", source="docs", now=date(1))
    learn("Receipts for texts come from Twilio", source="docs", now=date(1))
    learn("The SMS gateway now uses Telnyx for outbound traffic", source="docs", now=date(5))
    learn("The logo is teal", source="docs", now=date(5))
    told = ask(chat(cwd=app), "where are the twilio receipts for texts that were sent")
    assert "Telnyx" in told and "teal" not in told


def date(month):
    return datetime(2025, month, 1, tzinfo=UTC)


def test_recall_keeps_to_the_project_and_its_budget(chat, app, vault, repository):
    lines = (f"+ facts [U] Billing service deploy rule {n} is about region {n} and more words" for n in range(40))
    vault.apply("old", "\n".join(lines), yes=True)
    vault.apply("old", "\n".join(f"+ todos Chore {n}" for n in range(200)), yes=True)
    agent = chat(cwd=app)
    for region in (1, 2, 3):  # The third comes with the reminder.
        told = agent.context("prompt", prompt=f"deploy the billing service to region {region}{region}")
        assert f"rule {region}{region} " in told and count_tokens(told) <= 400 and "…" not in told
    assert ask(chat(cwd=repository("other"), name="other"), "deploy the billing service") == ""


@pytest.mark.parametrize("how", ["superseded", "retired", "removed", "done"])
def test_a_chat_is_told_once_that_a_claim_has_fallen(chat, app, learn, vault, how):
    old = learn("Rotate the signing key", "todos")
    agent = chat(cwd=app)
    agent.context("session-start")
    {
        "superseded": lambda: learn("Replace the vendor", "todos", supersedes=old),
        "retired": lambda: vault.retire(old, why="no key is left"),
        "removed": lambda: vault.remove("old", old, agent="codex"),
        "done": lambda: vault.tick("old", old),
    }[how]()
    told = ask(agent, "ok")
    fallen = told.partition("## No longer holds")[2]
    assert old in fallen and how in fallen and "signing key" not in told
    assert ("Replace the vendor" in told) == (how == "superseded")
    assert ask(agent, "rotate the signing key") == ""


def test_a_claim_that_turns_into_a_guess_is_told_again(chat, app, learn, vault):
    claim = learn("The quota is 600", source="console")
    agent = chat(cwd=app)
    agent.context("session-start")
    vault.edit("old", claim, tag="I", confidence="low", agent="codex")
    assert "(changed) [I] The quota is 600" in ask(agent, "ok").partition("## To verify")[2]


def test_a_resumed_chat_gets_only_what_changed(chat, app, learn, vault):
    vault.apply("old", "\n".join(f"+ todos Chore {n} of the very long list" for n in range(150)), yes=True)
    old = learn("The port is eighty")
    learn(RULE)
    agent = chat(cwd=app)
    agent.context("session-start", source="startup")
    assert agent.send("session-start", source="resume") is None
    learn("The port is ninety", supersedes=old)
    told = agent.context("session-start", source="resume")
    assert told.count("The port is ninety") == 1 and old in told
    assert RULE not in told and " apply " not in told
    assert RULE in chat(cwd=app, name="unknown").context("session-start", source="resume")


def test_a_chat_is_not_told_what_it_has_just_written(chat, app):
    agent = chat(cwd=app)
    start = agent.context("session-start")
    assert count_tokens(start.partition("</memvault-brief>")[2].strip()) <= 250
    assert "memvault-brief" not in agent.run_shown(start, "open")
    agent.run_shown(start, "apply", WHAT_THE_USER_SAID=RULE)
    assert ask(agent, ORDER) == ""
    assert RULE in ask(chat(cwd=app, name="next"), ORDER)


@pytest.mark.parametrize(
    ("host", "tool", "given"),
    [
        ("claude-code", "Read", {"file_path": "src/pay.py"}),
        ("claude-code", "Edit", {"file_path": "src/pay.py", "old_string": "a", "new_string": "b"}),
        ("codex", "Bash", {"command": "cd src && sed -n '1,80p' pay.py | head"}),
        ("codex", "shell", {"command": ["bash", "-lc", "cat src/pay.py"]}),
        ("codex", "apply_patch", {"input": "*** Begin Patch\n*** Update File: src/pay.py\n*** End Patch"}),
        ("gemini", "read_file", {"file_path": "src/pay.py"}),
    ],
)
def test_the_first_touch_of_a_file_brings_the_claims_that_cite_it(chat, app, learn, failures, host, tool, given):
    agent = chat(host, app)
    agent.context("session-start")
    for n in range(8):
        learn(f"Rounding rule {n} is the banker's, since the auditors insist", source="src/pay.py:2")
    learn("A namesake", source="lib/pay.py:2")
    told = agent.context(HOSTS[host].file_hook, tool_name=tool, tool_input=given)
    assert "Rounding rule 7" in told and "namesake" not in told and count_tokens(told) <= 150
    assert agent.send(HOSTS[host].file_hook, tool_name=tool, tool_input=given) is None
    assert failures() == []


def test_a_claim_whose_lines_have_changed_is_given_as_one_to_verify(chat, app, learn):
    learn("Totals are rounded half to even", source="src/pay.py:2")
    (app / "src/pay.py").write_text("def pay():\n    return int(total)\n", encoding="utf-8")
    read = chat(cwd=app).context("pre-tool", tool_name="Read", tool_input={"file_path": "src/pay.py"})
    for told in (read, chat(cwd=app, name="next").context("session-start")):
        assert "its source has changed" in told.partition("## To verify")[2]


def test_reading_a_file_that_nothing_cites_does_not_open_the_vault(chat, app, learn, device):
    learn("Totals are rounded half to even", source="src/pay.py:2")
    chat(cwd=app).context("session-start")
    event = {"session_id": "chat-1", "cwd": str(app), "tool_name": "Read", "tool_input": {"file_path": "README.md"}}
    loaded = modules_loaded("hook", "pre-tool", "--vault", device.root, stdin=json.dumps(event))
    assert "memvault.frontends.hooks.cited_files" in loaded
    assert not loaded & {"_sqlite3", "subprocess", "memvault.runner", "memvault.core.markdown"}


def test_a_brief_in_a_wide_script_keeps_to_a_limit_in_bytes_with_its_frame_whole(chat, app, vault):
    lines = (f"+ facts [U] Никогда{n} " + "выкатывайте " * 30 for n in range(30))
    vault.apply("old", "\n".join(lines), yes=True)
    start = chat("codex", app).context("session-start")
    assert 7000 < context_size("codex", start) <= MAX_CONTEXT
    assert "</memvault-brief>" in start and start.endswith("`.")


def test_a_folder_outside_any_project_gets_no_projects_work(chat, learn, vault, tmp_path):
    learn("Drop the staging database", "todos")
    vault.remember("Prefers tabs", user=True, tag="U")
    (tmp_path / "thesis").mkdir()
    start = chat(cwd=tmp_path / "thesis").context("session-start")
    assert "Prefers tabs" in start and "staging" not in start


def test_the_update_takes_its_lines_as_arguments_and_still_asks(app, device, tmp_path):
    lines = ("+ facts [U] Costs $40 (cues: fee, price)", "+ todos Check a/b.txt")
    device.fails(3, "apply", "old", *lines)
    _, todo = device.ok("apply", "old", *lines, "--yes")["ids"]
    device.ok("apply", "old", f"- {todo}")
    assert [(item["text"], item["cues"]) for item in device.ok("show", "old")["items"]] == [("Costs $40", "fee, price")]
    (tmp_path / "my batch.txt").write_text("+ todos From a file\n", encoding="utf-8")
    assert len(device.ok("apply", "old", tmp_path / "my batch.txt")["ids"]) == 1
    for wrong in ((), ("facts with no mark",), (tmp_path / "no such.txt",)):
        device.fails(2, "apply", "old", *wrong)


def test_recall_by_meaning_works_under_python_s_and_fails_soft(chat, app, learn, vault, device, setting, failures):
    skip_without_embeddings()
    vault.apply("old", "\n".join(f"+ facts [U] Chart {n} of the quarterly report is blue" for n in range(30)), yes=True)
    learn("Automobiles must be parked behind the building")
    setting(semantic_recall="true", semantic_model="./no-model")
    assert "Chart 17" in ask(chat(cwd=app), "colour of chart 17 in the quarterly report")
    assert ["words alone" in line["message"] for line in failures()] == [True]

    setting(semantic_model="Xenova/all-MiniLM-L6-v2")
    if (fetched := device.run("search", "x", "--semantic", "--download")).code:
        pytest.skip(fetched.err)
    (app / "numpy.py").write_text("raise SystemExit('The repository was imported')", encoding="utf-8")
    event = json.dumps({"session_id": "2", "cwd": str(app), "prompt": "where does my car go?"})
    hook = [base_python(), "-S", REPO / "scripts/memvault", "hook", "prompt", "--vault", device.root, "--seconds", "99"]
    assert "Automobiles" in subprocess.run(hook, input=event, capture_output=True, text=True, cwd=app).stdout


def test_a_prompt_sees_a_hand_edit_made_since_the_last_one(chat, app, learn, device):
    learn(RULE)
    time.sleep(0.05)  # A note that has only just changed is not cached.
    assert RULE in ask(chat(cwd=app), ORDER)
    note = "context/old/CONTEXT.md"
    device.write(note, device.read(note).replace("## Todos\n", "## Todos\n- [ ] Feed the walrus\n"))
    assert "Feed the walrus" in ask(chat(cwd=app, name="next"), "walrus food")


def test_a_claim_that_comes_back_is_told_again(chat, app, learn, vault):
    todo = learn("Rotate the signing key", "todos")
    agent = chat(cwd=app)
    assert "signing key" in ask(agent, "rotate the signing key")
    vault.tick("old", todo)
    assert "is done" in ask(agent, "ok")
    vault.tick("old", todo, done=False)
    assert "(changed) [ ] Rotate the signing key" in ask(agent, "ok")


def test_a_host_that_drops_added_context_on_resuming_is_briefed_again(chat, app, learn):
    learn(RULE)
    agent = chat("gemini", app)
    assert all(RULE in agent.context("session-start", source=source) for source in ("startup", "resume"))


def test_a_moved_repository_with_no_remote_keeps_its_memory(chat, app, learn):
    learn(RULE)
    assert RULE in chat(cwd=app.rename(app.with_name("moved"))).context("session-start")


@pytest.mark.parametrize(
    ("rule", "prompt"),
    [
        ("Die Kundendatenbank darf nie auf Laptops kopiert werden", "kopier mal die Datenbank auf meinen Laptop"),
        ("本番の在庫テーブルは直接更新しない", "在庫の数を直して"),
        ("生产数据不许拷到本地", "把生产的运单导到本地"),
        ("Nunca despliegues los viernes", "haz el despliegue este viernes"),
    ],
)
def test_other_languages(chat, app, learn, rule, prompt):
    learn(rule)
    assert rule in ask(chat(cwd=app), prompt)


def test_a_purged_claim_takes_no_place_and_counts_as_removed(chat, app, learn, device):
    claim = learn(RULE)
    agent = chat(cwd=app)
    agent.context("session-start")
    device.ok("purge", RULE, "--yes", "--authorized", "erase it")
    assert f"This was removed: ^{claim}" in ask(agent, ORDER)
    assert claim not in chat(cwd=app, name="next").context("session-start")
