"""The flat reader, beside PyYAML and python-frontmatter."""

import frontmatter
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DATA, needs_data

from memvault.core.markdown.frontmatter import normal_name, render_property
from memvault.core.markdown.note import Note


def values(text):
    return {name: found.value for name, found in Note(text).properties().items()}


def as_text(value):
    """What BaseLoader, which keeps every scalar as text, gives, with YAML's nulls as None."""
    if isinstance(value, list):
        return [member for member in map(as_text, value) if member is not None]
    return None if value in ("", "null", "~") else value


def is_flat(value):
    return isinstance(value, str) or (isinstance(value, list) and all(isinstance(m, str) for m in value))


# Unlike YAML, the flat reader also trims no-break spaces, which people paste by accident.
scalars = st.text(st.characters(codec="utf-8", exclude_categories=("Cc", "Zl", "Zp")), min_size=1, max_size=30).filter(
    lambda text: text.strip() == text.strip(" ")
) | st.sampled_from(
    ["no", "010", "1.10", "12:30", "a: b", "#x", "[[N]]", "it's", 'say "hi"', "- x", "a, b", "x # y", "2031-13-45"]
)


@settings(max_examples=500)
@given(
    st.dictionaries(st.sampled_from(["topic", "tags", "no", "on", "a_b"]), scalars | st.lists(scalars, max_size=3)),
    st.booleans(),
    st.booleans(),
)
def test_what_pyyaml_writes_is_read_as_pyyaml_reads_it(data, flow, unicode):
    source = "".join(
        yaml.safe_dump(
            {name: value},
            default_flow_style=None if flow and isinstance(value, list) else False,
            allow_unicode=unicode,
            width=10**6,
        )
        for name, value in data.items()
    )
    assert values(f"---\n{source}---\n") == (yaml.safe_load(source) or {})


@settings(max_examples=500)
@given(st.text(st.characters(codec="utf-8"), min_size=1, max_size=20) | scalars)
def test_what_we_write_is_the_same_text_to_both_readers(text):
    line = render_property("topic", text) + "\n" + render_property("tags", [text, "b"])
    assert yaml.safe_load(line) == values(f"---\n{line}\n---\n") == {"topic": text, "tags": [text, "b"]}


@needs_data
def test_the_public_vaults_are_read_as_pyyaml_reads_them():
    compared = 0
    for path in (DATA / "vaults").rglob("*.md"):
        text = path.read_text(encoding="utf-8")
        try:
            keys = frontmatter.loads(text).keys()
            oracle = yaml.load(frontmatter.YAMLHandler().split(text)[0], yaml.BaseLoader) if keys else {}
        except (yaml.YAMLError, ValueError, TypeError):
            continue
        ours = values(text)
        assert ours.keys() == {normal_name(name) for name in oracle}, path
        for name, value in oracle.items():
            if is_flat(value):
                assert (ours[normal_name(name)] or None) == (as_text(value) or None), (path, name)
                compared += 1
    assert compared > 1000


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("topic: 1984", "1984"),
        ("topic: no", "no"),
        ("topic: 12:30", "12:30"),
        ("topic: 010", "010"),
        ("topic: 1.10 # a version", "1.10"),
        ('Topic: "0042"', "0042"),
        ("topic: [2031-02-03, 7, true]", ["2031-02-03", "7", "true"]),
        ("topic:\n  - a\n  - 'b c'", ["a", "b c"]),
        ("topic: >\n  folded\n  text", "folded text"),
        ("topic: wrapped\n  text", "wrapped text"),
        ("topic：全角", "全角"),
        ("topic: [[Pond]]", "[[Pond]]"),
    ],
)
def test_text_stays_text(line, value):
    assert values(f"---\n{line}\n---\n") == {"topic": value}


@pytest.mark.parametrize("line", ["topic: plan: repaint shed", "topic: *calm*", "topic: {{date}}", 'topic: "open'])
def test_invalid_yaml_is_kept_as_text_and_noted(line):
    found = Note(f"---\n{line}\nstatus: done\n---\n").properties()
    assert found["topic"].value == line.removeprefix("topic: ")
    assert found["topic"].fault
    assert found["status"].value == "done"


def test_nested_values_stay_opaque():
    found = Note("---\nplace:\n  city: Oslo\n  zip: 0150\nstatus: done\n---\n").properties()
    assert (found["place"].opaque, found["place"].value) == (True, "  city: Oslo\n  zip: 0150")
    assert found["status"].value == "done"


def test_setting_one_property_keeps_every_other_byte():
    text = '---\r\n# a comment\r\npin: "0042"\r\nStatus: active # for now\r\ntags: [a]\r\n---\r\nbody'
    note = Note(text)
    note.set_property("status", "done")
    assert note.render() == text.replace("active", "done")


@pytest.mark.parametrize(
    "text",
    [
        "\n\n---\ntopic: a\n---\n## Todos\n- [ ] x\n",
        "# Title\n\n---\ntopic: a\n---\n## Todos\n- [ ] x\n",
        "---\ntopic: a\n## Todos\n- [ ] x\n",
        "---\ntopic: a\n\nSome prose.\n\n---\n## Todos\n- [ ] x\n",
        "---\ntopic: a\n\n## Todos\n- [ ] x\n\n---\n",
    ],
)
def test_displaced_or_unclosed_frontmatter_never_gets_a_second_block(text):
    note = Note(text)
    note.set_property("status", "done")
    assert note.render() == text.replace("topic: a\n", "topic: a\nstatus: done\n")
    assert [item.text for item in note.items()] == ["x"]


def test_a_rule_under_a_title_is_not_frontmatter():
    assert values("# Title\n\n---\n\nSome prose.\n\n---\n") == {}
