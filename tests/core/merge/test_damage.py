"""Notes that were cut short, lost their `rev`, or went through a tool that merges text."""

import pytest
from core.merge.carriers import merge_text
from core.merge.notes import Writer, merge, texts, under, without

from memvault.core.markdown.note import Note
from memvault.core.merge.changelog import is_whole
from memvault.core.merge.rev import parse_rev, render_rev

FERNS, GATE = "water the ferns", "mend the gate"
ADA = Writer("ada").do("add", "dropped").do("remove", "dropped")
NOTE = ADA.note
BODY, REV = NOTE[: NOTE.index("<!-- rev")], NOTE[NOTE.index("<!-- rev") :]
DAMAGED_REVS = {"missing": "", "doubled": REV + REV, "checksum": REV.replace("rev ", "rev 0"), "cut": REV[:40]}


def healed(text):
    return merge(text, journaled=ADA.journaled())


@pytest.mark.parametrize("text", [None, "", "\n \n"])
def test_a_missing_or_empty_note_is_rebuilt(text):
    result = healed(text)
    assert (texts(result.render()), result.counts) == ([FERNS, GATE], healed(NOTE).counts)
    assert all(result.note.get(name) for name in ("session", "topic", "status", "agent", "updated"))


def test_a_note_cut_at_any_point_comes_back_with_nothing_added():
    bob = Writer("bob", under(NOTE, "## Goal", "Run this:\n```sh\nmake\n\n# then\nmake test\n```"))
    bob.files.update({path: events for path, events in ADA.files.items() if "_changes" in path})
    text = bob.do("add", "last").note
    whole = merge(text, journaled=bob.journaled())
    for end in range(len(text)):
        result = merge(text[:end], journaled=bob.journaled())
        note = Note(result.render())
        assert result.counts == whole.counts, text[:end]
        assert len(note.of_kind("rule")) == 2, text[:end]
        assert note.get("updated").endswith("Z"), text[:end]
        assert all(is_whole(block.text) for block in note.of_kind("change")), text[:end]


@pytest.mark.parametrize("rev", DAMAGED_REVS)
def test_without_a_sound_rev_nothing_is_taken_for_removed(rev):
    typed = under(under(without(BODY, GATE), "## Todos", "- [ ] buy seed"), "## Goal", "Call 555-1234, zip 94103-1234")
    text = healed(typed + DAMAGED_REVS[rev]).render()
    assert texts(text) == ["buy seed", FERNS, GATE]
    assert "Call 555-1234, zip 94103-1234\n" in text
    assert text.count("<!-- rev") == 1
    assert healed(text).render() == text


@pytest.mark.parametrize("rev", DAMAGED_REVS)
def test_without_a_sound_rev_a_rewording_is_kept(rev):
    assert "mend the big gate" in texts(healed(BODY.replace(GATE, "mend the big gate") + DAMAGED_REVS[rev]).render())


def test_a_key_whose_text_nobody_holds_is_awaited_not_removed():
    text = merge(without(BODY, GATE) + DAMAGED_REVS["checksum"]).render()
    assert texts(text) == [FERNS]
    assert texts(healed(text).render()) == [FERNS, GATE]


def test_a_count_that_moved_to_another_key_is_not_believed():
    line = render_rev({"aaaaaaaaaa": 2, "bbbbbbbbbb": 1, "cccccccccc": 4})
    count = line[line.index("=2") :][:5]
    assert parse_rev(line.replace("bbbbbbbbbb", f"bbbbbbbbbb{count}")) == ({"aaaaaaaaaa": 2, "cccccccccc": 4}, False)


@pytest.mark.parametrize("start", [NOTE, NOTE.rstrip()])
def test_text_typed_after_rev_is_kept_and_rev_goes_last(start):
    text = healed(f"{start}Typed at the end.\n").render()
    assert text.index("Typed at the end.\n") < text.index("<!-- rev")
    assert texts(text) == [FERNS, GATE]


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace(FERNS, "feed the ferns"),  # Search and replace reaches the Change Log too.
        lambda text: text.replace("\n- 2031", "\n* 2031"),
        lambda text: "\n".join(line for line in text.split("\n") if "^log-" not in line),
        lambda text: under(text, "## Change Log", "- 2031-03-01 10:00Z · me · tidied ^log-0123456789abcdef-0000"),
        lambda text: under(text, "## Goal", "## Plan - next week\n|- [ ] cell|\nid 550e8400-e29b\n`- [ ] code`"),
    ],
)
def test_ordinary_hand_edits_are_not_taken_for_a_text_merge(edit):
    result = healed(edit(without(NOTE, GATE)))
    assert GATE not in texts(result.render())
    assert result.spliced == []


def test_a_real_text_merge_of_two_commands_is_put_right():
    bob, cy = Writer("bob", NOTE), Writer("cy", NOTE)
    bob.time, cy.time = ADA.time + 3000, ADA.time + 11000
    bob.do("edit", GATE, "mend the garden gate today"), cy.do("edit", GATE, "replace the gate").do("add", "rake")
    garbled = merge_text(NOTE, bob.note, cy.note)
    assert "rake" not in texts(garbled)
    assert Note(garbled).get("updated") not in (Note(bob.note).get("updated"), Note(cy.note).get("updated"))
    bob.files.update({path: events for path, events in (ADA.files | cy.files).items() if "_changes" in path})
    result = merge(garbled, journaled=bob.journaled())
    assert sorted(texts(result.render())) == ["mend the garden gate today", "rake", "replace the gate", FERNS]
    assert result.note.get("updated")[:16] == Note(cy.note).get("updated")[:16]
    assert all(is_whole(block.text) for block in result.note.of_kind("change"))


def beside_bob(text, *command):
    """The text, merged on a device that also holds the journal of a command that its `rev` has not seen."""
    bob = Writer("bob", NOTE).do(*command)
    bob.files.update({path: events for path, events in ADA.files.items() if "_changes" in path})
    return merge(text.replace("BOBS_TIME", Note(bob.note).get("updated")), journaled=bob.journaled())


UPDATED_LINE = f"updated: {Note(NOTE).get('updated')}"
GATE_LINE = next(line for line in NOTE.split("\n") if line.startswith(f"- [ ] {GATE}"))


PROVED = without(NOTE, GATE).replace(UPDATED_LINE, "updated: BOBS_TIME")


@pytest.mark.parametrize(
    ("text", "spliced"),
    [
        (PROVED, []),
        (NOTE.replace(f"[ ] {GATE}", "[ ] mend rake up the leaves"), ["- [ ] mend rake up the leaves ^ada-03018a"]),
        (NOTE.replace(f"] {GATE}", "] mend the mend the gate"), ["- [ ] mend the mend the gate ^ada-03018a"]),
        (NOTE.replace("status: active", "status: 4active"), ["status: 4active"]),
        (NOTE.replace("s\ntopic: topic 0\nstatus", "status"), ["session: status: active"]),
        (without(NOTE, GATE).replace("## Change Log\n", f"## Change Log{GATE_LINE}\n"), [GATE_LINE]),
        (NOTE.replace(" -->\n", "") + NOTE.partition("status: ")[2], []),
    ],
    ids=["time", "words", "stutter", "hash", "properties", "heading", "doubled body"],
)
def test_with_proof_of_a_merge_the_splices_go_and_their_lines_return(text, spliced):
    result = beside_bob(text, "add", "rake up the leaves")
    whole = beside_bob(NOTE, "add", "rake up the leaves")
    assert [entry.text for entry in result.spliced] == spliced
    assert result.counts == whole.counts
    assert sorted(result.render().split("\n---\n")[1].split()) == sorted(whole.render().split("\n---\n")[1].split())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("status: active", "status: adone"),
        ("status: active", "status: acti3:55Z"),
        ("status: active", "status:"),
        ("status: active", "stve"),
        ("agent: ada", "agent:55Z"),
        ("agent: ada", "agent: a"),
        ("agent: ada\n", ""),
        ("topic 0\nstatus: active", "toive"),
        ("topic: topic 0", "topic.86d2.fe334 -->"),
        (f"{UPDATED_LINE}\n", ""),
        ("Z\n---\n", "Z\n"),
        (UPDATED_LINE, f"{UPDATED_LINE[:23]}us: active"),
    ],
)
def test_with_two_writers_the_properties_are_rebuilt_and_a_persons_own_stay(old, new):
    own = "due: 2031-03-04\n"
    result = beside_bob(NOTE.replace(old, new, 1).replace("---\n", f"---\n{own}", 1), "add", "rake up the leaves")
    whole = beside_bob(NOTE.replace("---\n", f"---\n{own}", 1), "add", "rake up the leaves")
    assert sorted(result.render().split("\n")) == sorted(whole.render().split("\n"))
    assert len(Note(result.render()).of_kind("rule")) == 2


@pytest.mark.parametrize("proved", [False, True])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(("status: active", f"status: {word}") for word in ("todo", "dead", "live", "gone", "done 2031-03-01")),
        ("status: active", "status:done"),
        ("agent: ada", "agent: cat"),
        ("topic 0", "ferns"),
        ("agent: ada", "agent: ada\nstate: done\nadded: 2031-03-01"),
    ],
)
def test_a_value_that_a_person_may_have_typed_is_not_taken_out(old, new, proved):
    result = beside_bob((PROVED if proved else NOTE).replace(old, new, 1), "add", "rake up the leaves")
    assert result.spliced == []
    assert f"{new}\n" in result.render() or result.overruled == [new]


TYPED = [
    f"{GATE_LINE}the morning before we deploy",
    "- [ ] mend the other gate ^ada-03018a",
    "- [ ] do not mend the gate ^ada-03018a",
    "- [ ] water the leaves",
    "- [ ] rake up at 2031-03-01T09:00:00Z",
    "- [ ] the gate · the ferns · the leaves",
    "- [ ] mend 550e8400-e29b-41d4",
]


@pytest.mark.parametrize("typed", TYPED)
def test_even_with_proof_a_line_that_is_no_splice_stays(typed):
    result = beside_bob(under(PROVED, "## Todos", typed), "add", "rake up the leaves")
    assert f"\n{typed}\n" in result.render()


@pytest.mark.parametrize("typed", [*TYPED, "- [ ] mend the ^ada-03018a", "- [x] mend the gate ^ada-03018a"])
@pytest.mark.parametrize("rev", [REV, f"{REV[:40]} ... -->\n", f"{REV[:40]} (as before) -->\n", REV[:40]])
def test_a_second_device_is_no_proof_against_typing_or_an_abridged_rev(typed, rev):
    result = beside_bob(BODY.replace(GATE_LINE, typed) + rev, "add", "rake up the leaves")
    assert f"\n{typed}\n" in result.render()
    assert result.spliced == []
    assert (GATE_LINE in result.render().split("\n")) == (rev != REV)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (GATE, "mend the mend the gate"),
        ("status: active", "status: 4active"),
        ("topic 0", "topic 40"),
        ("\n## Handoff\n", "\n## Handoff\nagent: ada\n\n---\n"),
        ("\n- 2031-02-28 22:05Z", " 2031-02-28 22:05Z"),
    ],
)
def test_with_one_writer_every_slip_is_typing(old, new):
    result = healed(without(NOTE, FERNS).replace(old, new, 1))
    assert new in result.render()
    assert FERNS not in texts(result.render())


def test_words_typed_into_rev_stay_and_its_wrapped_tokens_go():
    text = healed(BODY + REV[:37] + "ask Bo first " + REV[37:48] + "\n" + REV[48:]).render()
    assert text.startswith(f"{BODY}ask Bo first\n\n<!-- rev ")
    assert text.count("\n") == NOTE.count("\n") + 2


@pytest.mark.parametrize(
    "text",
    [
        without(NOTE, GATE).replace(UPDATED_LINE, "updated: 2031-02-28T09:15:27Z"),
        NOTE.replace(GATE_LINE, GATE_LINE[:-4]),
        NOTE.replace(GATE_LINE, GATE_LINE[-2:]),
        NOTE.replace(GATE_LINE, GATE_LINE.replace("gate ^", "gap^")),
        NOTE.replace(GATE_LINE, GATE_LINE.replace("mend", "sow - [x]")),
        NOTE.replace(GATE_LINE, "- [x"),
        NOTE.replace(GATE_LINE, GATE_LINE[:12] + GATE_LINE[-2:]),
        NOTE.replace(GATE_LINE, GATE_LINE[12:]),
        NOTE.replace(GATE_LINE, GATE_LINE.replace("mend", "e5mend")),
    ],
    ids=["earlier time", "cut id", "end of id", "glued id", "two boxes", "half a box", "no middle", "no start", "hash"],
)
def test_a_trace_of_a_text_merge_keeps_a_removal_from_counting(text):
    result = beside_bob(text, "add", "rake up the leaves")
    assert result.doubted
    assert {FERNS, GATE, "rake up the leaves"} <= {*texts(result.render())}
    assert {*text.partition("## Change Log")[0].split("\n")[7:]} <= {*result.render().split("\n")}
    assert GATE not in texts(merge(without(result.render(), GATE)).render())


@pytest.mark.parametrize(
    "text",
    [
        without(NOTE, GATE).replace(UPDATED_LINE, "updated: 2031-03-02T08:14:09Z").replace("\n- 2031", "\n* 2031"),
        under(without(NOTE, GATE), "## Todos", "- [ ] rake up the leaves\n- [ ]sow"),
        NOTE.replace(GATE, "mend the gate and set a[ix] to 0"),
        NOTE.replace(GATE_LINE, "- [ ] mend the fence"),
        NOTE.replace(GATE_LINE, GATE_LINE.replace("gate", "gates")),
        NOTE.replace(GATE_LINE, GATE_LINE.replace("gate", "gte")),
    ],
    ids=["linter", "the same words typed", "reworded", "retyped", "a letter more", "a letter less"],
)
def test_a_hand_edit_beside_an_unseen_command_still_counts(text):
    assert GATE not in texts(beside_bob(text, "add", "rake up the leaves").render())


def test_an_earlier_time_puts_a_line_back_only_once():
    text = healed(without(NOTE, GATE).replace(UPDATED_LINE, "updated: 2031-02-28T09:15:27Z")).render()
    assert texts(text) == [FERNS, GATE]
    assert texts(healed(without(text, GATE)).render()) == [FERNS]


def test_a_rewrite_without_rev_or_ids_doubles_nothing():
    text = healed(f"## Todos\n- [ ] {GATE}\n- [ ] buy seed\n").render()
    assert sorted(texts(text)) == ["buy seed", GATE, FERNS]
    assert GATE_LINE in text
    assert healed(text).render() == text
