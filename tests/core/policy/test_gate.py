"""The gate on each way of writing, and the rules of POLICY.md."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from memvault.core.policy import bounded_patterns
from memvault.core.policy.gate import policy_faults, redact, scan
from memvault.core.store.workspace import Workspace
from memvault.errors import Refused

TOKEN = "ghp" + "_q7Rv2Lx9Tb4Nw8Kd1Zs6Hf3Jm5Pc0YgAe2Uo"
SHELVE = ("shelve", "--slug", "x", "--title", "T", "--kind", "topic", "--digest", "D", "--body", "-")
WRITES = [
    ("add", "s", "todos", TOKEN),
    ("add", "s", "decisions", "Rotate", "--why", TOKEN),
    ("add", "s", "facts", "Quota", "--tag", "E", "--source", TOKEN),
    ("add", "s", "todos", "Rotate", "--authorized", TOKEN),
    ("open", "t", "--topic", TOKEN),
    ("log", "s", TOKEN),
    ("remember", TOKEN, "--user", "--tag", "U"),
    ("close", "s", "--handoff", TOKEN),
    ("shape", "append", "s", "source", TOKEN),
    ("shape", "gate", "s", "ASK", "Which?", "--effect", TOKEN),
    ("shape", "mode", "s", "SHAPING", TOKEN),
    (*SHELVE, "--title", TOKEN),
    (*SHELVE, "--digest", TOKEN),
]
BODY = "## Decisions\n- Keep it\n"


@pytest.fixture(autouse=True)
def session(device):
    device.ok("open", "s")


def set_rules(device, *rules):
    device.write("POLICY.md", "# Policy\nmask phone\n\n```policy\n" + "\n".join(rules) + "\n```\n")


@pytest.mark.parametrize("call", WRITES, ids=range(len(WRITES)))
def test_a_secret_is_refused_unechoed_or_masked(device, call):
    assert TOKEN not in str(device.fails(4, *call, stdin=BODY))
    assert TOKEN not in str(device.ok(*call, "--redact", stdin=BODY))
    stored = b"".join(device.snapshot().values()).decode()
    assert TOKEN not in stored
    assert "[redacted:github_token]" in stored


@pytest.mark.parametrize("call", [("open", TOKEN), ("open", "t", "--project", TOKEN)], ids=["session", "project"])
def test_a_name_is_refused_even_with_redact(device, call):
    assert TOKEN not in str(device.fails(4, *call, "--redact"))


def test_the_shipped_policy_has_no_rule_in_force_and_its_examples_are_rules(device):
    text = "Full Name, EMP-123456, a@example.org, +44 20 7946 0958"
    assert redact(Workspace(str(device.root)), text) == text
    head, fence, rules = device.read("POLICY.md").partition("```policy")
    device.write("POLICY.md", head + fence + rules.replace("\n# ", "\n"))
    assert redact(Workspace(str(device.root)), text) == "P-01, [redacted:badge], [redacted:email], [redacted:phone]"


def test_names_become_codes_and_masks_need_no_flag(device):
    set_rules(device, "replace Ann Lee -> Ann L.", "replace Ann -> P-02", "replace 张三 → P-03", "mask email")
    device.ok("add", "s", "facts", "[U] ann-lee, Ann, Joann and 张三说 wrote to a@example.org, 020 7946 0958")
    assert device.texts("s") == ["Ann L., P-02, Joann and P-03说 wrote to [redacted:email], 020 7946 0958"]
    device.fails(4, "open", "ann-lee-review")


def test_line_ends_and_unicode_forms_do_not_switch_a_rule_off(device):
    device.write("POLICY.md", "\ufeff```policy\rreplace Zoe\u0308 -> P-01\r```")
    assert redact(Workspace(str(device.root)), "Zo\u00eb and Zoe\u0308") == "P-01 and P-01"


def test_a_refuse_rule_names_only_its_label(device):
    set_rules(device, r"refuse badge: EMP-\d{6}", "refuse word: redacted")
    reply = device.fails(4, "add", "s", "todos", "Call\nEMP-123456")
    assert reply["kinds"] == ["badge"]
    assert "line 2" in reply["error"]["message"]
    assert "123456" not in str(reply)
    device.ok("add", "s", "facts", "[U] Call EMP-123456", "--redact")
    assert device.texts("s") == ["Call [redacted:badge]"]


def test_allow_lets_one_false_alarm_through(device):
    set_rules(device, f"allow {TOKEN}")
    device.ok("add", "s", "todos", TOKEN)
    device.fails(4, "add", "s", "todos", TOKEN + "x")


@pytest.mark.parametrize("rule", ["refuse x: (", "refuse x: a{99999999999}", "refuse mail", "replace Ann", "deny x"])
def test_a_bad_rule_fails_closed_and_is_a_finding(device, rule):
    set_rules(device, rule)
    assert "POLICY.md, line 5" in device.fails(4, "add", "s", "todos", "Anything")["error"]["message"]
    ws = Workspace(str(device.root))
    assert scan(ws, TOKEN) == [(1, "github_token")]
    assert [fault.line for fault in policy_faults(ws)] == [5]


def test_an_unreadable_policy_fails_closed(device):
    device.write("POLICY.md", b"caf\xe9")
    assert device.fails(4, "add", "s", "todos", "Anything")["error"]["code"] == "bad_policy"


@pytest.mark.parametrize("runaway", ["(a+)+$", "(a|aa){1,30}(a|aa){1,30}$", "a*a*a*a*a*a*a*a*b", r"(?=(a*)*\1b)"])
def test_a_runaway_pattern_is_stopped_on_a_worker_thread(device, vault, monkeypatch, runaway):
    monkeypatch.setattr(bounded_patterns, "SECONDS", 0.2)
    set_rules(device, f"refuse x: {runaway}")
    with ThreadPoolExecutor() as pool, pytest.raises(Refused, match="was stopped"):
        pool.submit(vault.add, "s", "todos", "a" * 200 + "!").result()
    assert device.texts("s") == []


def test_a_pattern_that_needs_the_child_process_gives_the_same_matches(device):
    set_rules(device, r"mask host: (\w+\.)+internal")
    ws = Workspace(str(device.root))
    for text in ("é😀 db.eu.internal", "first\n" + "x " * 30 + "db.eu.internal!"):
        assert redact(ws, text) == text.replace("db.eu.internal", "[redacted:host]")


def test_another_tools_log_line_is_masked_before_it_is_adopted(device):
    log = "context/_changes.log"
    device.write("POLICY.md", "```policy\nreplace Zoë Marsh -> P-01\n```\n")
    line = json.dumps(
        {"ts": "2031-02-03T10:00:00Z", "action": "call", "summary": f"Zoë Marsh\n{TOKEN}", "pwd": "tu7Lp"}
    )
    device.write(log, f"{line}\nplain {TOKEN}\n")
    summaries = {"P-01 [redacted:github_token]", "plain [redacted:github_token]"}
    assert summaries <= {event["summary"] for event in device.ok("changes")["events"]}
    assert "masked" in device.run("index").err
    assert summaries <= {json.loads(line)["summary"] for line in device.read(log).splitlines()}
    stored = b"".join(data for path, data in device.snapshot().items() if path != "POLICY.md").decode()
    assert not [leak for leak in (TOKEN, "Marsh", "tu7Lp") if leak in stored]


def test_a_broken_policy_keeps_another_tools_line_waiting(device):
    device.write("POLICY.md", "```policy\nrefuse badge: (\n```\n")
    device.write("context/_changes.log", "a line\n")
    assert "left as it is" in " ".join(device.ok("index")["warnings"])
    assert device.read("context/_changes.log") == "a line\n"


def test_doctor_holds_a_pattern_against_what_was_written_and_not_against_ids(device):
    device.write("POLICY.md", "```policy\nrefuse serial: [0-9a-f]{6}\n```\n")
    device.ok("open", "doors")
    device.ok("add", "doors", "todos", "Oil the hinge")
    device.ok("shape", "gate", "doors", "ASK", "Which oil?")
    flags = ("--slug", "oil", "--title", "Oil", "--kind", "topic", "--digest", "Oil", "--body", "-")
    device.ok("shelve", *flags, stdin="## Decisions\n- Linseed\n")
    device.write("Typed.md", "Serial 12ab34\n")
    flagged = {found["path"] for found in device.run("doctor", "--json").json["findings"]}
    assert flagged - {"FRONTMATTER_SPEC.md"} == {"Typed.md"}  # That page quotes ids as examples.
