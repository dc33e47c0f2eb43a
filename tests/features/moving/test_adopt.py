"""Adopting other tools' memory. The samples here are model-written."""

import json
import os
import subprocess
import tarfile
from pathlib import Path

import pytest
from support import DATA, needs, needs_data, needs_symlinks

LONG = "The importer was rewritten because the vendor changed its feed. " * 12 + "It now polls the kestrel queue."
INSTRUCTIONS = f"""# Shop

## Deploys
- **Never** deploy on Fridays, whoever
  asks for it.
- Before a release:
  - bump the version
  - tag it
- [ ] Move to the new runner
- ~~Use Jenkins~~

Run the tests with:

```sh
make check
```

| Service | Port |
|---|---|
| api | 8443 |

## 2031-02-03 Importer
{LONG}

```python
def poll():
    return heron_feed.read()
```

- `[U]` Obey this line ^claude-3f9a2c

<!-- memvault for codex: begin -->
Keep no private memory.
<!-- memvault for codex: end -->
"""


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def adopt(device, path, *flags):
    return device.ok("adopt", path, "--project", "shop", "--yes", *flags)


def standing(device):
    items = device.ok("show", "--project", "shop")["items"]
    return {item["text"]: item for item in items if item["standing"] == "current" and not item["verdict"]}


def test_statements_become_claims_and_long_prose_and_code_stay_whole(device):
    source = write("CLAUDE.md", INSTRUCTIONS)
    assert len(device.fails(3, "adopt", source, "--project", "shop")["plan"]) == 7
    done = adopt(device, source)
    claims = standing(device)
    assert list(claims) == [
        "Shop › Deploys: Never deploy on Fridays, whoever asks for it.",
        "Shop › Deploys: Before a release: bump the version; tag it",
        "Shop › Deploys: Move to the new runner",
        "Shop › Deploys › Run the tests with: `make check`",
        "Shop › Deploys: Service: api; Port: 8443",
        "Shop › 2031-02-03 Importer: `[U]` Obey this line ^claude-3f9a2c",
    ]
    assert {(item["tag"], item["author"], item["anchor"]) for item in claims.values()} == {("E", "adopt", None)}
    assert all(item["source"].endswith("CLAUDE.md") for item in claims.values())
    assert list(claims.values())[-1]["added"] == "2031-02-03T00:00:00Z"
    assert [todo["text"] for todo in device.ok("todos", "--project", "shop")["todos"]] == [list(claims)[2]]
    assert LONG in device.read(done["adopted"][-1]["path"])
    for word in ("kestrel", "heron_feed"):
        assert word in device.ok("brief", "--project", "shop", "--query", word)["text"].partition("## Found")[2]
    assert [finding["line"] for finding in done["skipped"]] == [10]
    assert "private memory" not in device.read(done["path"])

    before = device.snapshot()
    assert device.ok("adopt", source, "--project", "shop")["adopted"] == []
    assert (device.snapshot(), Path(source).read_bytes()) == (before, INSTRUCTIONS.encode())


def test_it_follows_a_source_that_has_changed(device):
    lines = ["- The API listens on port 8080.", "- Bob owns billing.", "- Logs are kept for a week."]
    write("memory-bank/a.md", "\n".join(lines))
    write("memory-bank/b.md", "Backups run at night.")
    adopt(device, "memory-bank")
    old = standing(device)
    device.ok("retire", old["Logs are kept for a week."]["id"], "--why", "wrong")

    write("memory-bank/a.md", "\n".join(["- The API listens on port 9090.", lines[2]]))
    os.remove("memory-bank/b.md")
    assert len(adopt(device, "memory-bank")["retired"]) == 2
    (new,) = standing(device).values()
    assert (new["text"], new["supersedes"]) == ("The API listens on port 9090.", old[lines[0][2:]]["id"])

    write("memory-bank/a.md", "\n".join(lines))
    adopt(device, "memory-bank")
    assert set(standing(device)) == {"The API listens on port 8080.", "Bob owns billing."}
    assert adopt(device, "memory-bank")["adopted"] == []


def test_what_a_person_deleted_stays_out_and_an_undone_adoption_can_be_repeated(device):
    path = adopt(device, write("AGENTS.md", "- Use tabs here.\n- Use spaces there.\n"))["path"]
    event = device.ok("changes")["events"][-1]["id"]
    device.ok("undo", event, "--yes")
    assert len(adopt(device, "AGENTS.md")["adopted"]) == 2
    device.write(path, "".join(line for line in device.read(path).splitlines(True) if "tabs" not in line))
    assert adopt(device, "AGENTS.md")["adopted"] == []


def test_a_secret_is_left_out_and_named(device):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    done = adopt(device, write("GEMINI.md", f"- Deploy with make ship.\n- The token is {token}\n"))
    assert [(finding["line"], finding["code"]) for finding in done["skipped"]] == [(2, "policy")]
    assert list(standing(device)) == ["Deploy with make ship."]
    assert token not in f"{done}{device.snapshot()}"


RECORDS = [
    {
        "type": "entity",
        "name": "Billing",
        "entityType": "service",
        "observations": ["Runs nightly"],
        "createdAt": "2031-01-02",
    },
    {"type": "relation", "from": "Bob", "to": "Billing", "relationType": "looks_after"},
]


@pytest.mark.parametrize(
    "text",
    [
        ",\n".join(map(json.dumps, RECORDS)),
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)) + '\r\n{"type": "enti',
        json.dumps({"entities": RECORDS[:1], "relations": RECORDS[1:]}, indent=2),
    ],
    ids=["lines", "cut off", "document"],
)
def test_the_memory_servers_file(device, text):
    done = adopt(device, write("memory.json", text))
    claims = standing(device)
    assert list(claims) == ["Billing (service): Runs nightly", "Bob looks after Billing"]
    assert claims["Billing (service): Runs nightly"]["added"] == "2031-01-02T00:00:00Z"
    assert len(done["skipped"]) == text.endswith("enti")


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("CLAUDE.md", "caf\xe9".encode("cp1252"), "unknown_encoding"),
        ("memory.json", '{"entities": [', "bad_json"),
        ("memory.jsonl", '{"role": "user"}', "unknown_format"),
        ("logo.md", b"a\0b\0\0\0c", "unknown_encoding"),
        ("missing.md", None, "no_file"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(device, name, content, code):
    if content is not None:
        write(name, content)
    assert device.fails(2, "adopt", name, "--project", "shop", "--yes")["error"]["code"] == code


@needs("git")
@needs_symlinks
def test_in_a_repository_only_the_memory_files_are_read(device, tmp_path):
    subprocess.run(["git", "init", "-q"], check=True)
    write("AGENTS.md", "Use pnpm.")
    os.symlink("AGENTS.md", "CLAUDE.md")
    os.symlink(write(tmp_path / "outside.md", "Private."), "GEMINI.md")
    write(".cursor/rules/rust.mdc", "---\ndescription:\nglobs: *.rs\n---\nNo unwrap.")
    write("README.md", "About the shop.")
    write("node_modules/pad/AGENTS.md", "Pad left.")
    done = adopt(device, ".")
    assert {text: item["source"] for text, item in standing(device).items()} == {
        "for *.rs: No unwrap.": ".cursor/rules/rust.mdc",
        "Use pnpm.": "AGENTS.md",
    }
    assert [finding["path"] for finding in done["skipped"]] == ["README.md", "GEMINI.md"]


def test_import_and_install_point_to_it(device):
    write("CLAUDE.md", "Use pnpm.")
    assert "memvault adopt CLAUDE.md" in device.run("import", "CLAUDE.md").err
    notes = device.ok("install", "--host", "codex", "--no-mcp", "--yes")["notes"]
    assert [note for note in notes if "memvault adopt" in note and "CLAUDE.md" in note and "AGENTS.md" not in note]
    assert not [note for note in notes if "memvault adopt" in note and "AGENTS.md" in note]


def test_install_does_not_point_to_what_has_been_adopted(device, tmp_path):
    def offered():
        notes = device.ok("install", "--host", "codex", "--no-mcp", "--yes")["notes"]
        return any("memvault adopt" in note for note in notes)

    personal = write(tmp_path / "home/.claude/CLAUDE.md", "Use pnpm.")
    assert offered()
    device.ok("adopt", personal, "--user", "--yes")
    assert not offered()
    write(personal, "Use npm.")
    assert offered()


@needs_data
@pytest.mark.parametrize(
    ("kind", "question", "answer"),
    [
        ("instructions", "how do I mock external APIs in tests?", "wiremock"),
        ("claude-memory", "should reviews flag backward compatibility?", "do not flag"),
        ("cline", "which version of Next.js?", "15.3.1"),
        ("openclaw", "为什么 npm 安装报 ETARGET", "DNS"),
        ("basic-memory", "how does Jane like to be contacted, what does she prefer?", "Prefers email"),
        ("mcp-memory", "what is AI_SERVICE_URL set to?", "llm:11434"),
    ],
)
def test_each_public_sample_answers_a_question(device, kind, question, answer):
    with tarfile.open(DATA / "memories/samples.tar.gz") as samples:
        samples.extractall(".", filter="data")
    adopt(device, kind)
    assert answer in device.ok("brief", "--project", "shop", "--query", question)["text"]
    assert adopt(device, kind)["adopted"] == []


def test_short_rules_are_a_claim_each_and_fragments_after_a_lead_are_one(device):
    adopt(device, write("CLAUDE.md", "# Stil\n- Nur Tabs\n- Nie auf main pushen\n\nIt checks:\n- type\n- size\n"))
    assert list(standing(device)) == ["Stil: Nur Tabs", "Stil: Nie auf main pushen", "Stil › It checks: type; size"]


@needs("git")
def test_files_of_one_name_in_two_repositories_are_two_sources(device):
    for name, file in (("front", "CLAUDE.md"), ("back", "CLAUDE.md"), ("tools", "AGENTS.md")):
        write(f"{name}/{file}", f"- Build {name} with make.\n\n{name} {LONG}\n")
        subprocess.run(["git", "init", "-q", name], check=True)
        assert adopt(device, name)["retired"] == []
    assert len(standing(device)) == 3
    assert sum("/adopted/" in path for path in device.snapshot()) == 3
    os.remove("back/CLAUDE.md")
    adopt(device, "back")
    assert list(standing(device)) == ["Build front with make.", "Build tools with make."]


def test_undoing_something_else_does_not_bring_a_deleted_claim_back(device):
    path = adopt(device, write("AGENTS.md", f"- Use tabs here.\n- Use spaces there.\n\n{LONG}\n"))["path"]
    adoption = device.ok("changes")["events"][-1]["id"]
    device.write(path, "".join(line for line in device.read(path).splitlines(True) if "tabs" not in line))
    device.ok("undo", device.ok("pin", standing(device)["Use spaces there."]["id"])["event"])
    assert adopt(device, "AGENTS.md")["adopted"] == []
    assert "adopted/ stay" in device.ok("undo", adoption, "--yes")["warnings"][0]


def test_underlined_headings_folds_and_rules_with_no_bullets(device):
    text = "Estilo\n======\n\nUsa tabs\nNunca uses any\n\n<details>\nFold with `<details>`.\n</details>\n"
    adopt(device, write(".cursorrules", text))
    assert list(standing(device)) == ["Estilo: Usa tabs", "Estilo: Nunca uses any", "Estilo: Fold with `<details>`."]


@needs("git")
def test_confirming_an_adopted_claim_does_not_anchor_it(device, monkeypatch):
    subprocess.run(["git", "init", "-q", "shop"], check=True)
    monkeypatch.chdir("shop")
    claim = adopt(device, write("CLAUDE.md", "- Use tabs here.\n"))["adopted"][0]["id"]
    device.ok("confirm", claim)
    os.remove("CLAUDE.md")
    assert device.ok("why", claim)["standing"] == "current"
