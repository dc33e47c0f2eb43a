"""Filing notes in references/."""

import pytest

from memvault.core.markdown.note import Note

ASKED = ("--authorized", "file that")


def test_a_raw_note_is_filed_with_its_source_and_listed(device):
    device.write("references/notes/call.md", "---\nmood: calm\n---\n# Call\n\nRetry three times.\n")
    device.write("references/learning/_index.md", "My own intro.\r\n\r\n## retries\r\n- [[call]]\r\n")
    device.fails(4, "promote", "references/notes/call.md", "--to", "references/learning/retry.md")
    done = device.ok(
        "promote", "references/notes/call", "--to", "references/learning/retry", "--topic", "Retries", *ASKED
    )
    filed = Note(device.read(done["path"]))
    assert (done["path"], filed.get("source")) == ("references/learning/retry.md", "[[references/notes/call|call]]")
    assert filed.render().endswith("---\n# Call\n\nRetry three times.\n")
    index = "My own intro.\r\n\r\n## retries\r\n- [[call]]\r\n- [[references/learning/retry|retry]]\r\n"
    assert device.read("references/learning/_index.md") == index
    assert "[[references/learning/_index|learning]]" in device.read("MOC.md")


def test_a_session_is_filed_without_its_machinery_or_its_corrected_facts(device):
    device.ok("open", "auth")
    old = device.ok("add", "auth", "facts", "[U] Freeze on Friday")["id"]
    device.ok(
        "add",
        "auth",
        "facts",
        "Maybe Thursday",
        "--tag",
        "I",
        "--confidence",
        "low",
        "--authorized",
        "drop it",
        "--supersedes",
        old,
    )
    text = device.read(device.ok("promote", "auth", "--to", "references/work/", *ASKED)["path"])
    assert text.endswith("---\n# auth\n\n## Key Facts\n- `[I]` Maybe Thursday (confidence: low)\n")


@pytest.mark.parametrize(
    ("code", "source", "to"),
    [
        (4, "a.md", "references/../../out.md"),
        (4, "a.md", "/tmp/references/work/out.md"),
        (4, "a.md", "context/out.md"),
        (4, "../outside.md", "references/work/out.md"),
        (2, "missing.md", "references/work/out.md"),
        (2, "a.md", "references/work/CON.md"),
        (2, "a.md", "references/work/Taken.md"),
        (2, "a.md", "references/work/taken.md"),
    ],
)
def test_promote_refuses(device, code, source, to):
    for path in ("a.md", "../outside.md", "references/work/taken.md"):
        device.write(path, "text")
    device.fails(code, "promote", source, "--to", to, *ASKED)


def test_a_place_outside_the_layers_has_an_index_of_its_own(device):
    device.write("a.md", "Text\n")
    done = device.ok("promote", "a.md", "--to", "references/recipes/a.md", *ASKED)
    assert Note(device.read(done["path"])).get("layer") is None
    assert device.read("references/_index.md") == "# References by topic\n\n## recipes\n- [[references/recipes/a|a]]\n"


def test_the_users_own_references_folder_is_no_obstacle(device):
    device.write("References/Film.md", "Text\n")
    assert device.ok("promote", "References/Film.md", "--to", "references/work/", *ASKED)["path"] == (
        "references/work/Film.md"
    )
