"""Search finds lines, and says how they stand."""

import pytest
from support import Device


def remember(device, text, *more, **options):
    return device.ok("remember", text, "--project", "shop", "--tag", "U", *more, **options)["id"]


def hits(device, *args, **options):
    return device.ok("search", *args, **options)["results"]


def test_each_item_is_a_hit_and_the_later_of_two_equals_comes_first(device):
    facts = [remember(device, f"The database {what}") for what in ("is Postgres", "has replicas", "needs a login")]
    remember(device, "Deploys freeze on Fridays")
    assert [hit["id"] for hit in hits(device, "database")] == facts[::-1]
    assert len(hits(device, "database", "--limit", "2")) == 2


def test_prose_is_one_hit_with_its_further_matches(device):
    device.write("n.md", "A walrus\nNothing\n# Teeth\nA walrus tusk\n\nThe tusk of a walrus is long")
    (hit,) = hits(device, "walrus tusk")
    assert {hit["line"], hit["passages"][0]["line"]} == {4, 6}
    assert hit["passages"][0]["heading"] == "Teeth" and hit["standing"] is None
    assert "is long" in device.run("search", "walrus tusk").out


def test_a_matching_heading_brings_its_text(device):
    device.write("n.md", "# Plan\n\n## Next Steps\n\n### Soon\nAdd retries\n\nShip it\n## Other\nNap\n## Empty steps")
    (hit,) = hits(device, "what are the next steps")
    assert (hit["snippet"], hit["passages"][0]["snippet"]) == ("Add retries", "Ship it")
    assert "Nap" not in str(hit)
    assert hits(device, "empty")[0]["snippet"] == "Empty steps"


@pytest.mark.parametrize("query", ["kuberntes", "kube", "3fa85f6", "access token", "nightlyLedgerSync"])
def test_other_forms_are_found_as_notes_come_and_go(device, query):
    device.write("other.md", "walrus")
    assert hits(device, query) == []
    device.write("n.md", "Kubernetes at 3fa85f64c2d1 calls refreshAccessToken in nightly_ledger_sync")
    assert [hit["path"] for hit in hits(device, query)] == ["n.md"]
    device.write("n.md", "walrus")
    assert hits(device, query) == []


def test_cues_are_searched_and_not_shown(device):
    fact = remember(device, "Releases need two approvals", "--cues", "ship, go live", "--until", "2099-01-01")
    (hit,) = hits(device, "can we ship")
    assert (hit["id"], hit["standing"], hit["cues"], hit["until"]) == (fact, "current", "ship, go live", "2099-01-01")
    printed = device.run("search", "ship").out
    assert "go live" not in printed and "(until: 2099-01-01)" in printed


def test_a_fallen_claim_is_marked_and_comes_after_all_that_stands(device):
    then, now = "2031-01-01T10:00:00Z", "2031-03-01T10:00:00Z"
    expired = remember(device, "The staging port is 8080", "--until", "2031-02-01", now=then)
    weak = remember(device, "Staging is slow", now=then)
    found = hits(device, "staging port 8080", now=now)
    assert [(hit["id"], hit["standing"]) for hit in found] == [(weak, "current"), (expired, "expired")]
    assert found[0]["score"] >= found[1]["score"]
    assert "EXPIRED: [U] The staging port" in device.run("search", "port", now=now).out


def test_many_fallen_claims_do_not_crowd_out_one_that_stands(device):
    device.ok("open", "s")
    wanted = device.ok("add", "s", "todos", "Varnish the mast")["id"]
    for part in ("keel", "deck", "oars"):
        device.ok("tick", "s", device.ok("add", "s", "todos", f"Varnish the {part}")["id"])
    assert [hit["id"] for hit in hits(device, "varnish", "--limit", "1")] == [wanted]


def test_the_last_correction_takes_the_place_of_the_first_claim(device):
    first = remember(device, "The database is MySQL")
    second = remember(device, "We moved to Postgres", "--supersedes", first)
    third = remember(device, "Now it is SQLite", "--supersedes", second)
    assert [(hit["id"], hit["superseded_by"]) for hit in hits(device, "mysql")] == [(third, None), (first, third)]


def test_a_dispute_shows_the_side_that_stays_in_force(device):
    rule = remember(device, "Never deploy on Fridays")
    device.ok("open", "s", "--project", "shop")
    device.write(
        "context/s/CONTEXT.md",
        device.read("context/s/CONTEXT.md").replace(
            "## Key Facts\n",
            f"## Key Facts\n- `[I]` Any weekday will do (confidence: high) (supersedes: {rule}) ^codex-123456\n",
        ),
    )
    assert [(hit["id"], hit["standing"]) for hit in hits(device, "weekday")] == [
        (rule, "disputed"),
        ("codex-123456", "disputed"),
    ]


def test_a_verdict_is_no_hit_and_its_claim_is_marked(device):
    fact = remember(device, "The walrus is in the pool")
    path = "memory/work/shop/MEMORY.md"
    device.write(path, f"{device.read(path)}\n## Settled\n- Retired: the walrus left %%verdict: retire {fact}%%\n")
    assert [(hit["id"], hit["standing"]) for hit in hits(device, "walrus")] == [(fact, "retired")]


@pytest.mark.parametrize("query", ["mysql", "backups"])
def test_a_device_that_has_only_searched_gives_the_same_hits(device, query):
    remember(device, "Backups run at two", now="2031-01-01T10:00:00Z")
    old = remember(device, "The database is MySQL")
    device.ok("open", "s", "--project", "shop")
    device.ok("add", "s", "facts", "We moved to Postgres", "--tag", "U", "--supersedes", old)
    newcomer = Device(device.root, device.state.parent / "other-state", "laptop")
    assert hits(newcomer, query) == hits(device, query) != []


def test_a_copy_of_a_claim_in_the_users_note_falls_with_it(device):
    old = remember(device, "The database is MySQL")
    device.write("Saved.md", device.read("memory/work/shop/MEMORY.md"))
    remember(device, "We moved to Postgres", "--supersedes", old)
    assert [hit["standing"] for hit in hits(device, "saved mysql", "--zone", "other")] == ["current", "superseded"]
