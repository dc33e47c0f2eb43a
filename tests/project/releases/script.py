"""A program written against the released interfaces. Add steps for a new release, and change none."""

import json
import os
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

COMMANDS = """init install completion open add edit tick remove apply log remember show close brief search changes
history why shelve recall stats import index archive restore provenance reflect link decay score promote sync resolve
undo doctor purge hook mcp"""
SHAPE_STEPS = "append gate resolve approve mode tail summary export carry verify"
SCRIPTS = """vault-init.sh vault-index.py vault-archive.py provenance-check.py reflect.py search.py link-memory.py
decay-score.py governance-score.py"""
NOTES_STEPS = "init append tail summary export verify"
KEY = "ghp_" + "a1B2c3D4e5F6" * 3
BODY = "## Decisions\n- Tokens stay in SQLite\n"
NOTE = "context/auth/CONTEXT.md"


def play(do):
    _write_inputs()
    for name in (
        *COMMANDS.split(),
        *SCRIPTS.split(),
        *(f"shape {step}" for step in SHAPE_STEPS.split()),
        *(f"schedule {step}" for step in ("run", "status", "print")),
        *(f"context-update.py {step}" for step in ("log", "merge")),
        *(f"notes.py {step}" for step in NOTES_STEPS.split()),
    ):
        do.flags(name)
    _use("commands", "2031-02-03")
    for part in (_setup, _session, _shaping, _shelf, _hosts, _scripts, _order, _repair):
        part(do)
    _use("methods", "2031-02-03")
    _methods(do)
    _use("tools", "2031-02-03")
    do.command("init tools")
    do.serve(_tools)


def _use(vault, day, device="laptop"):
    state = os.path.abspath(f"home/{device}")
    os.environ.update(MEMVAULT_VAULT=os.path.abspath(vault), MEMVAULT_DEVICE=device, MEMVAULT_STATE=state)
    os.environ.update(MEMVAULT_NOW=f"{day}T10:00:00Z")


def _write_inputs():
    Path("body.md").write_text(BODY)
    Path("home/.gitconfig").write_text("[user]\nname = t\nemail = t@example.com\n")
    Path("shelf/docs/topics").mkdir(parents=True)
    Path("shelf/docs/topics/2030-05-06-dns.md").write_text(f"---\nkind: topic\n---\n## Digest\nMoved.\n{BODY}")
    Path("shelf/docs/topics/broken.md").write_bytes(b"caf\xe9")
    turns = (
        {"type": role, "uuid": role, "sessionId": "chat", "message": {"role": role, "content": f"The {role} on tides"}}
        for role in ("user", "assistant")
    )
    Path("chat.jsonl").write_text("".join(f"{json.dumps(turn)}\n" for turn in turns))


def _add_by_hand(vault, line):
    note = Path(vault, NOTE)
    note.write_text(note.read_text("utf-8").replace("## Key Facts\n", f"## Key Facts\n{line}\n"), "utf-8")


def _edit_on_two_devices(vault, edit):
    shutil.copytree(vault, f"{vault}-desk")
    _use(f"{vault}-desk", "2032-02-04", "desk")
    edit(f"{vault}-desk", "Freezes start on Monday")
    _use(vault, "2032-02-04")
    edit(vault, "Freezes start on Tuesday")
    shutil.copytree(f"{vault}-desk/context/_changes/desk", f"{vault}/context/_changes/desk")
    shutil.copy(f"{vault}-desk/{NOTE}", f"{vault}/{NOTE[:-3]}.sync-conflict-20320204-100000-ABCDEFG.md")


def _setup(do):
    do.command("--version")
    do.command("show auth")
    do.command("init commands --dry-run")
    do.command("init commands --default")
    do.command("init commands --layout classic")
    do.command("init demo --demo --layout classic")
    do.command("completion bash")
    do.command("no-such-command")
    do.command("add --no-such-flag")


def _session(do):
    run = do.command
    run("open auth --topic 'Move login to OAuth' --project shop --importance high")
    run("open auth --vault commands --agent codex")
    fact = run("add auth facts 'Deploys freeze on Fridays' --tag U").get("id")
    run("add auth facts 'Deploys freeze on Fridays now' --tag U")
    new = run("add auth facts 'Deploys freeze from Thursday' --tag U --supersedes {}", fact).get("id")
    guess = run("add auth facts 'The flaky test is a race' --tag I --confidence low").get("id")
    run("add auth facts 'The vendor allows ten calls' --tag E --source api")
    run("add auth decisions 'Keep tokens in SQLite' --why 'no server to run'")
    todo = run("add auth todos -", stdin="Write the migration").get("id")
    run("add auth todos 'Only planned' --dry-run")
    run("add auth facts 'No tag'")
    run("add auth nowhere Text")
    run("add nowhere todos Text")
    run("add auth todos {}", KEY)
    do.note("warnings", run("add auth todos {} --redact", KEY).keys() & {"warnings"})
    run("edit auth {} 'The flaky test is a race on the cache' --tag I --confidence low --why seen --source ci", guess)
    run("edit auth {} --supersedes {}", new, fact)
    run("edit auth {} 'Not mine' --agent codex", guess)
    run("edit auth claude-000000 Text")
    run("tick auth {}", todo)
    run("tick auth {} --clear", todo)
    spare = run("add auth questions 'Who owns the keys?'").get("id")
    run("remove auth {} --agent codex", spare)
    run("remove auth {} --agent codex --authorized 'Take it out'", spare)
    run("apply auth -", stdin="+ todos Rotate the keys\n+ status Halfway\n")
    run("apply auth - --yes", stdin="+ todos Rotate the keys\n+ status Halfway\n")
    run("apply auth - -y", stdin="? nonsense")
    run("log auth 'Tried the device flow'")
    liked = run("remember 'Prefers short commits' --user --tag U").get("id")
    run("remember 'Prefers long commits' --user --tag U --supersedes {}", liked)
    run("remember 'Tokens live in SQLite' --project shop --tag I --confidence high --why seen --source code")
    run("remember 'Whose is this?' --tag U")
    run("show auth")
    run("brief auth --query tokens --budget 600")
    run("brief --project shop")
    run("search deploys --limit 5 --also demo")
    run("search tokens --topic login --status active --since 7 --project shop --author claude --tag D --zone context")
    run("search --zone nowhere")
    run("history auth")
    run("history auth {}", guess)
    run("why {}", new)
    run("why {}", fact)
    run("why claude-000000")
    run("add auth status 'To be undone'")
    latest = run("changes --since 2h --session auth --limit 1")["events"][-1]["id"]
    run("undo {} --dropped", latest)
    run("undo {}", latest)
    run("undo {} --yes", latest)
    run("undo 0000000000000000")
    run("promote auth --to references/work/oauth.md")
    run("promote auth --to references/work/oauth.md --topic Login --body body.md --authorized 'File that'")


def _shaping(do):
    run = do.command
    run("shape mode auth SHAPING")
    first = run("shape append auth shape 'A guide' --effect 'One page' --inferred").get("id")
    run("shape append auth shape 'A short guide' --supersedes {}", first)
    run("shape append auth discard 'A video tour of the whole product'")
    gate = run("shape gate auth ASK 'Who reads it?' --effect Tone").get("id")
    run("shape summary auth")
    run("shape mode auth SYNTHESIS")
    run("shape resolve auth {} Engineers --effect Terse --inferred", gate)
    run("shape resolve auth {} Engineers", gate)
    run("shape tail auth --limit 3")
    run("shape summary auth")
    run("shape approve auth 'Yes, write it'")
    run("shape mode auth SYNTHESIS Ready")
    run("shape export auth")
    run("shape carry auth")
    run("shape carry auth --yes")
    run("shape verify auth")
    run("shape verify auth --artifact -", stdin="A video tour of the whole product")


def _shelf(do):
    run = do.command
    shelve = "shelve --slug tokens --title Tokens --digest 'Tokens stay in SQLite.' --body body.md --kind"
    run(f"{shelve} session --tag a")
    run(f"{shelve} topic --tokens-in 900 --tags a,b --span 2031-02-01 --session auth --source c --mode live --notes n")
    run("recall tokens --section decisions")
    run("recall nothing")
    run("stats")
    run("import chat.jsonl --find tides --skip-long-lines")
    run("import chat.jsonl --extract chat --out dialogue.md")
    run("import chat.jsonl --extract chat --out commands/dialogue.md")
    run("import shelf")
    run("import shelf --yes")


def _hosts(do):
    do.command("install --host codex")
    do.command("install --host claude-code --project home --allow --no-mcp --yes")
    do.command("install --host claude-code --project home --uninstall --yes")
    edit = {"tool_name": "Write", "tool_input": {"file_path": os.path.abspath("commands/context/_index.md")}}
    for host in ("claude-code", "codex", "cursor", "gemini"):
        event = {"session_id": host, "cwd": os.getcwd(), "prompt": "Go on", **edit}
        event |= {"tool_name": "write_file"} if host == "gemini" else {}
        for hook in ("session-start", "prompt", "prompt", "prompt", "pre-tool", "pre-compact", "session-end"):
            do.command(f"hook {hook} --host {host} --seconds 60", stdin=json.dumps(event), as_json=False)
    do.command("schedule run --once")
    do.command("schedule status")
    do.command("schedule print cron")


def _scripts(do):
    run = do.script
    run("vault-init.sh --dir scripted")
    run("vault-index.py --vault commands --notify")
    run("vault-archive.py --vault commands --days 30")
    run(f"context-update.py --context commands/{NOTE} log --mark + --section todos --summary Scripted")
    run(f"context-update.py --context commands/{NOTE} log --mark - --section todos --summary x --item claude-000000")
    run(f"context-update.py --context commands/{NOTE} merge --base 2031-01-01T00:00:00Z")
    run("provenance-check.py --vault commands")
    run("reflect.py --work commands/memory/work/shop --out reflection.md")
    run("search.py --vault commands deploys --topic login --status active --since 7")
    run("link-memory.py --vault commands --method bigram --threshold 0.1 --yes")
    run("decay-score.py --vault commands --score-threshold 0.2")
    run("governance-score.py --vault commands --out score.md")
    run("notes.py init --dir notes")
    run("notes.py append --dir notes --type shape --text Short --effect 'One page'")
    run("notes.py append --dir notes --type nonsense --text Short")
    run("notes.py tail --dir notes --limit 1")
    run("notes.py summary --dir notes")
    run("notes.py export --dir notes --output notes.json")
    run("notes.py verify --dir notes")


def _order(do):
    run = do.command
    run("close auth --handoff 'Deploy on Monday'")
    run("open idle")
    run("remember 'Tokens live in SQLite too' --project till --tag U")
    _use("commands", "2032-02-03")
    run("close --idle 14")
    run("close --idle 14 --yes")
    run("index --notify")
    run("reflect shop --pattern P --lesson L --hint H --confidence high")
    run("reflect shop --out reflection.md")
    run("reflect --all --yes")
    run("reflect nothing")
    run("link --method bigram --threshold 0.01")
    run("link --method bigram --threshold 0.01 --yes")
    run("decay")
    run("decay --threshold 0.9 --apply --dry-run")
    run("decay --score-threshold 0.5")
    run("archive --days 30")
    run("archive --days 30 --yes")
    run("restore auth")
    run("restore nothing")
    _add_by_hand("commands", "- An untagged fact [[Nowhere]]")
    run("provenance")
    run("score --record --out report.html")
    run("score --fail-under 100")


def _repair(do):
    run = do.command
    item = run("add auth facts 'Freezes start on Sunday' --tag U").get("id")
    _edit_on_two_devices("commands", lambda _, text: run("edit auth {} '{}'", item, text))
    run("doctor")
    run("doctor --fix")
    run("sync")
    run("resolve {}", item)
    run("resolve {} --keep 2", item)
    run("doctor --fix --yes")
    run("sync --git")
    for words in ("init -q --bare ../remote.git", "init -q", "remote add origin ../remote.git"):
        subprocess.run(["git", *words.split()], cwd="commands", check=True)
    run("sync --git --timeout 30")
    os.rename("remote.git", "away.git")
    run("sync --git")
    run("purge 'Rotate the keys'")
    run("purge 'Rotate the keys' --yes")
    run("purge --item {} --yes", item)
    run("purge --session idle --yes")


def _methods(do):
    from memvault import Vault

    options = {
        "agent": "claude",
        "now": datetime(2031, 2, 3, tzinfo=UTC),
        "dry_run": False,
        "yes": False,
        "authorized": None,
        "redact": False,
        "lock_timeout": 5,
        "warn": lambda message: None,
        "progress": lambda task, done, total: None,
    }
    do.method(Vault, "init", "methods", layout="standard", default=False)
    vault = Vault("methods")
    do.note("Vault.root", [type(vault.root).__name__])

    def call(name, /, *arguments, **keywords):
        return do.method(vault, name, *arguments, **keywords)

    do.method(Vault(Path("methods"), **options), "stats", **options)
    call("open", "auth", topic="Login", project="shop", importance="high", cwd=".")
    fields = {"tag": "I", "confidence": "low", "why": "seen", "source": "ci", "supersedes": None}
    fact = call("add", "auth", "facts", "Deploys freeze on Fridays", **fields).id
    call("add", "auth", "facts", "No tag")
    call("add", "auth", "todos", "Only planned", dry_run=True)
    call("edit", "auth", fact, "Deploys freeze on Sundays", **fields)
    todo = call("add", "auth", "todos", "Write the migration").id
    call("tick", "auth", todo, done=True)
    call("remove", "auth", todo)
    batch = [{"mark": "+", "section": "todos", "text": text} for text in ("Rotate the keys", "Tell support")]
    call("apply", "auth", batch, yes=call("apply", "auth", batch).plan_id)
    call("log_change", "auth", "+", "facts", "The vendor is slow", id=None, **fields)
    call("merge", "auth", base="2031-01-01T00:00:00Z")
    call("log", "auth", "Tried the device flow")
    for project in ("shop", "till"):
        call("remember", "Tokens live in SQLite", user=False, project=project, **fields)
    call("show", "auth")
    call("show", "nothing")
    call("brief", "auth", query="deploys", budget=600, project="shop", cwd=".")
    filters = {"topic": "login", "status": "active", "since": 7, "project": "shop", "author": "claude", "tag": "I"}
    call("search", "deploys", 5, False, **filters, zone="context", also=["demo"], download=False)
    call("history", "auth", fact)
    call("why", fact)
    call("add", "auth", "status", "To be undone")
    call("undo", call("changes", since="2h", session="auth", limit=1).events[-1].id, dropped=False, yes=True)
    call("promote", "auth", "references/work/oauth.md", topic="Login", body=BODY, authorized="File that")

    call("shape_mode", "auth", "SHAPING")
    call("shape_append", "auth", "shape", "A guide", effect="One page", inferred=False, supersedes=None)
    gate = call("shape_gate", "auth", "ASK", "Who reads it?", effect="Tone").id
    call("shape_resolve", "auth", gate, "Engineers", effect="Terse", inferred=False)
    call("shape_tail", "auth", limit=2)
    call("shape_summary", "auth")
    call("shape_approve", "auth", "Yes")
    call("shape_mode", "auth", "SYNTHESIS", "Ready")
    call("shape_export", "auth")
    call("shape_carry", "auth", yes=True)
    call("shape_verify", "auth", artifact=f"See {gate}", name="guide.md")

    labels = {"tokens_in": 900, "tags": ["a"], "span": "2031-02-01", "session": "auth", "source": "c", "notes": "n"}
    call("shelve", slug="tokens", title="Tokens", kind="topic", digest="In SQLite.", body=BODY, mode="live", **labels)
    call("recall", "tokens", "decisions")
    call("stats")
    call("import_list", "chat.jsonl", find="tides", skip_long_lines=True)
    call("import_extract", "chat.jsonl", "chat", "dialogue.md", skip_long_lines=True)
    call("import_shelf", "shelf", yes=True)

    call("close", "auth", handoff="Deploy on Monday")
    vault.open("idle")
    _use("methods", "2032-02-03")
    call("close_idle", 14, yes=True)
    call("index", True)
    call("reflect", "shop", patterns=["P"], lessons=["L"], hints=["H"], confidence="high", out=None)
    call("reflect_all", every=True, out="reflection.md", yes=True)
    call("link", method="bigram", threshold=0.01, yes=True)
    call("decay", 0.9, False)
    call("archive", 30, yes=True)
    call("restore", "auth")
    _add_by_hand("methods", "- An untagged fact [[Nowhere]]")
    call("provenance")
    call("score", "report.md", True)
    _edit_on_two_devices("methods", lambda root, text: Vault(root).edit("auth", fact, text))
    call("doctor", fix=False)
    call("sync", git=False, timeout=30)
    call("resolve", fact, keep=None)
    call("purge", "Rotate the keys", item=None, session=None, yes=True)
    do.signatures(vault, list(options))


async def _tools(call):
    session = {"session": "auth"}
    fields = {"tag": "I", "confidence": "low", "why": "seen", "source": "ci"}
    await call("open", **session, topic="Login", project="shop", cwd=".")
    fact = (await call("add", **session, section="facts", text="Deploys freeze on Fridays", **fields)).get("id")
    await call("add", **session, section="facts", text="Deploys freeze on Sundays", tag="U", supersedes=fact)
    await call("add", **session, section="facts", text="No tag")
    await call("add", **session, section="log", text="Tried the device flow")
    for section in ("goal", "status", "questions", "artifacts", "handoff", "todos"):
        todo = (await call("add", **session, section=section, text="Write the migration")).get("id")
    await call("add", **session, section="decisions", text="Keep tokens in SQLite", why="no server")
    await call("change", **session, id=fact, action="edit", text="Deploys freeze", **fields)
    await call("change", **session, id=todo, action="tick")
    await call("change", **session, id=todo, action="remove", authorized="Take it out")
    batch = [{"mark": "+", "section": "todos", "text": text} for text in ("Rotate the keys", "Tell support")]
    plan = await call("apply", **session, decisions=batch)
    await call("apply", **session, decisions=batch, confirm=plan.get("plan_id"))
    liked = (await call("remember", text="Prefers short commits", tag="U")).get("id")
    await call("remember", text="Tokens live in SQLite", project="shop", **fields)
    await call("remember", text="Prefers long commits", tag="U", supersedes=liked)
    await call("show", **session)
    await call("show", session="nothing")
    await call("brief", **session, query="deploys", project="shop", cwd=".", budget=600)
    await call("search", query="deploys", topic="login", project="shop", status="active", since="7", tag="U", limit=5)
    await call("shelve", slug="t", title="T", kind="topic", digest="In SQLite.", body=BODY, **session, tokens_in=900)
    await call("recall", id="t", section="decisions")
    await call("shape", **session, step="mode", value="SHAPING")
    await call("shape", **session, step="append", value="shape", text="A guide", effect="One page", inferred=False)
    gate = (await call("shape", **session, step="gate", value="ASK", text="Who reads it?")).get("id")
    await call("shape", **session, step="resolve", value=gate, text="Engineers")
    for step in ("tail", "summary", "approve", "verify"):
        await call("shape", **session, step=step, text="Yes")
    await call("shape", **session, step="mode", value="SYNTHESIS")
    plan = await call("shape", **session, step="carry")
    await call("shape", **session, step="carry", confirm=plan.get("plan_id"))
    await call("close", **session, handoff="Deploy on Monday")
