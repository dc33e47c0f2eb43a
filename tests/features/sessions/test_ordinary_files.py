"""A session as people and their editors really write it gives the same result as a clean one."""

import pytest

from memvault.core.text.encoding import decode, encode

NOTE = "context/shed/CONTEXT.md"
FRONT = "---\nsession: shed\ntopic: Repaint\nstatus: done\nagent: ann\nupdated: 2031-02-03\n---\n"
CLEAN = f"{FRONT}## Key Facts\n- `[U]` The shed is green\n\n## Todos\n- [ ] Buy paint\n"
LATER = "2031-06-01"

VARIANTS = {
    "mark": encode(CLEAN, "utf-8"),
    "utf-16": encode(CLEAN.replace("\n", "\r\n"), "utf-16-le"),
    "utf-16 big": encode(CLEAN, "utf-16-be"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "letter case": CLEAN.replace("status: done", "Status: Done").replace("topic", "TOPIC"),
    "list of one": CLEAN.replace("status: done", "status:\n  - done").replace("topic: Repaint", "topic: [Repaint]"),
    "quoted": CLEAN.replace("2031-02-03", '"2031-02-03"').replace("done", "'done'"),
    "slashes": CLEAN.replace("2031-02-03", "2031/02/03"),
    "month name": CLEAN.replace("2031-02-03", "3 Feb 2031"),
    "chinese date": CLEAN.replace("2031-02-03", "2031年2月3日"),
    "title above": f"# Repaint\n\n{CLEAN}",
    "blank above": f"\n{CLEAN}",
    "trailing spaces": CLEAN.replace("\n", "  \n"),
    "decorated": CLEAN.replace("## Key Facts", "## 1. 📌 KEY FACTS:").replace("## Todos", "### 待办"),
    "bullets": CLEAN.replace("- `[U]`", "1.\t【u】").replace("- [ ]", "* [ ]"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_it_reads_like_a_clean_file_and_keeps_its_form(device, name):
    device.write(NOTE, VARIANTS[name])
    text, encoding = decode(device.snapshot()[NOTE])
    shown = device.ok("show", "shed")
    assert [shown[key] for key in ("topic", "status", "updated")] == ["Repaint", "done", "2031-02-03T00:00:00Z"]
    assert [(i["section"], i["tag"], i["text"]) for i in shown["items"]] == [
        ("facts", "U", "The shed is green"),
        ("todos", None, "Buy paint"),
    ]
    assert [hit["path"] for hit in device.ok("search", "green", "--status", "done")["results"]] == [NOTE]
    assert device.ok("archive", "--dry-run", now=LATER)["archived"] == ["shed"]
    assert device.ok("doctor")["findings"] == []

    device.ok("add", "shed", "todos", "Sand it")
    written, written_encoding = decode(device.snapshot()[NOTE])
    assert written_encoding == encoding
    assert {line[len(line.rstrip("\r\n")) :] for line in written.splitlines(True)} == {
        line[len(line.rstrip("\r\n")) :] for line in text.splitlines(True)[:-1]
    }
    assert [line for line in text.splitlines() if line not in written.splitlines()] == [
        line for line in text.splitlines() if line.startswith("updated")
    ]
    assert written.count("---") == 2
    assert device.texts("shed", "todos") == ["Buy paint", "Sand it"]


def test_an_ambiguous_date_is_named_and_the_session_is_not_archived(device):
    device.write(NOTE, CLEAN.replace("2031-02-03", "03/02/2031"))
    before = device.read(NOTE)
    done = device.ok("archive", "--yes", now="2035-01-01")
    assert (done["archived"], [found["code"] for found in done["findings"]]) == ([], ["ambiguous_date"])
    device.ok("sync")
    assert device.read(NOTE) == before


@pytest.mark.parametrize(("word", "codec"), [("grün", "cp1252"), ("绿色", "gbk")])
def test_an_unknown_encoding_is_named_and_never_rewritten(device, word, codec):
    device.write(NOTE, CLEAN.replace("green", word).encode(codec))
    before = device.snapshot()[NOTE]
    assert "Windows-1252 or GBK" in device.fails(2, "add", "shed", "todos", "x")["error"]["message"]
    device.ok("open", "other")
    for command in ("index", "sync", "decay", "score"):
        assert NOTE in [found["path"] for found in device.ok(command)["findings"]]
    assert device.snapshot()[NOTE] == before
