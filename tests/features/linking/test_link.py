"""`link`, as its users meet it."""

import shutil

import pytest
from support import Device, not_on_windows

from memvault.core.markdown.note import Note
from memvault.core.markdown.wikilinks import LinkTargets, links_in

VIEW = "memory/work/_links.md"
TEXTS = {
    "billing": "Stripe webhooks are retried with backoff, and each invoice is stored in Postgres.",
    "checkout": "The checkout page creates a Stripe session; webhooks confirm the invoice.",
    "garden": "The tomatoes are watered in the morning, and each bed is mulched with straw.",
    "zh-pay": "支付回调需要验证签名，失败的订单进入重试队列。",
    "zh-refund": "退款订单走同一个重试队列，支付回调也要验证签名。",
    "zh-tea": "我们需要在春天采摘茶叶，然后可以进行烘焙。",
    "de-bread": "Der Teig wird über Nacht in den Kühlschrank gestellt und ist dann für das Backen bereit.",
    "de-car": "Der Wagen wird in die Werkstatt gebracht und ist für den Winter nicht geeignet.",
}


def path(name):
    return f"memory/work/{name}/MEMORY.md"


def projects(device, *names):
    for name in names:
        device.ok("remember", TEXTS[name], "--project", name, "--tag", "U")


def pairs(result):
    return {(link["a"].split("/")[-2], link["b"].split("/")[-2]) for link in result["links"]}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["billing"], set()),
        (["billing", "garden"], set()),
        (["billing", "checkout"], {("billing", "checkout")}),
        (["billing", "checkout", "garden"], {("billing", "checkout")}),
        (["zh-pay", "zh-tea"], set()),
        (["zh-pay", "zh-refund", "zh-tea"], {("zh-pay", "zh-refund")}),
        (["de-bread", "de-car"], set()),
        ([], set()),
    ],
)
def test_only_related_projects_are_linked_in_a_small_vault(device, names, expected):
    projects(device, *names)
    assert pairs(device.ok("link", "--yes")) == expected
    for name in names:
        lonely = not any(name in pair for pair in expected)
        assert ("## Related Memories\n- No related project" in device.read(path(name))) == lonely


def test_it_is_a_batch_and_a_rerun_changes_nothing(device):
    projects(device, "billing", "checkout", "garden")
    assert len(device.fails(3, "link")["plan"]) == 3
    before = device.snapshot()
    planned = device.ok("link", "--dry-run")
    assert device.snapshot() == before
    assert planned["links"] == device.ok("link", "--yes")["links"] != []
    linked = device.snapshot()
    shutil.rmtree(device.state / "cache")
    assert device.ok("link")["links"] == planned["links"]
    assert device.snapshot() == linked


def test_a_link_says_why(device):
    projects(device, "billing", "checkout", "zh-pay", "zh-refund")
    english, chinese = sorted(device.ok("link", "--yes")["links"], key=lambda link: link["a"])
    assert set(english["terms"]) == {"stripe", "webhooks", "invoice"}
    assert set(chinese["terms"]) <= {"支付回调", "验证签名", "要验证签名", "重试队列", "订单"}
    assert "- [[memory/work/checkout/MEMORY|checkout]] (auto: shares stripe, " in device.read(path("billing"))
    assert "\t- [[memory/work/checkout/MEMORY|checkout]]: stripe, " in device.read(VIEW)


def test_what_people_wrote_stays_and_a_link_that_no_longer_holds_goes(device):
    projects(device, "checkout", "garden")
    section = "## Related memories\r\nMy own words.\r\n* [[garden/MEMORY]] same owner"
    typed = f"\ufeff{TEXTS['billing']}\r\n\r\n{section}\r\n\r\n## Later\r\nMore"
    device.write(path("billing"), typed)
    device.ok("link", "--yes")
    assert "|checkout]] (auto" in device.read(path("billing"))
    assert "|garden]]: linked by hand" in device.read(VIEW)
    shutil.rmtree(device.root / "memory/work/checkout")
    device.ok("link", "--yes")
    assert device.read(path("billing")).startswith(typed + "\r\n\r\n<!-- rev ")
    assert "checkout" not in device.read(VIEW)


def test_an_annotated_link_becomes_the_users_and_is_not_doubled(device):
    projects(device, "billing", "checkout")
    device.ok("link", "--yes")
    device.write(path("billing"), device.read(path("billing")).replace("invoice)\n", "invoice) ask first\n"))
    assert "ask first" in device.read(path("billing"))
    assert device.ok("link")["changed"] == []


def test_a_line_that_is_still_true_is_not_rewritten(device):
    projects(device, "billing", "checkout")
    device.ok("link", "--yes")
    before = device.read(path("billing"))
    device.ok("remember", "Postgres, Postgres and more Postgres", "--project", "checkout", "--tag", "U")
    assert "postgres" in device.ok("link")["links"][0]["terms"]
    assert device.read(path("billing")) == before


@pytest.mark.parametrize("method", ["bigram", "tfidf"])
def test_at_most_five_and_each_resolves(device, method):
    names = ["a", "a b", "图书", "🌵", "MEMORY", "x.y", "(z)", "h"]
    for name in names:
        device.write(path(name), TEXTS["billing"])
    device.ok("link", "--method", method, "--yes")
    files = LinkTargets(device.snapshot())
    for name in names:
        targets = [files.follow(link.target, path(name)) for link in links_in(Note(device.read(path(name))))]
        assert len(set(targets)) == len(targets) == 5
        assert set(targets) <= {path(other) for other in names if other != name}
    assert device.ok("score")["components"]["linking"]["passed"] == len(names)


@not_on_windows("`|` in file names")
def test_a_name_that_no_wikilink_can_spell(device):
    for name in ("C# [old]", "a|b"):
        device.write(path(name), TEXTS["billing"])
    device.ok("link", "--yes")
    assert "(memory/work/a%7Cb/MEMORY.md) (auto" in device.read(path("C# [old]"))
    assert device.ok("link")["changed"] == []


def test_two_devices_that_both_link_agree(device, tmp_path):
    projects(device, "billing", "checkout", "garden")
    other = Device(tmp_path / "desk", tmp_path / "desk-state", "desk")
    shutil.copytree(device.root, other.root)
    device.ok("link", "--yes")
    other.ok("link", "--yes", agent="codex")
    memories = [
        {name: data for name, data in each.snapshot().items() if name.startswith("memory/")} for each in (device, other)
    ]
    assert memories[0] == memories[1]
    shutil.copytree(other.root / "context/_changes", device.root / "context/_changes", dirs_exist_ok=True)
    assert device.ok("sync")["conflicts"] == []
    assert device.snapshot()[path("billing")] == memories[0][path("billing")]


def test_the_method_follows_the_setting_and_is_bigram_without_one(device):
    device.write(path("a"), "---\nproject: a\n---\n# Project: a\n## Key Facts\n- `[U]` night ^claude-aaaaaa\n")
    device.write(path("b"), "---\nproject: b\n---\n# Project: b\n## Key Facts\n- `[U]` nacht ^claude-aaaaab\n")
    assert device.ok("link", "--dry-run")["method"] == "tfidf"
    device.write("SETTINGS.md", "---\nformat: 1\n---\n")
    assert device.ok("link", "--dry-run")["links"] == []
    done = device.spawn("--threshold", "0.1", "--yes", "--json", script="link-memory.py").json
    assert (done["method"], done["links"]) == (
        "bigram",
        [{"a": path("a"), "b": path("b"), "score": 1 / 7, "terms": []}],
    )


def test_the_classic_layout(tmp_path):
    device = Device(tmp_path / "classic", tmp_path / "state", "laptop")
    device.ok("init", device.root, "--layout", "classic")
    projects(device, "billing", "checkout")
    device.ok("link", "--method", "tfidf", "--yes")
    assert "[[work memory/checkout/MEMORY|checkout]]" in device.read("work memory/_links.md")


def test_an_unreadable_memory_is_a_finding(device):
    projects(device, "billing", "checkout")
    device.write(path("huge"), b"x" * (17 << 20))
    done = device.ok("link", "--yes")
    assert [finding["path"] for finding in done["findings"]] == [path("huge")]
    assert pairs(done) == {("billing", "checkout")}


def test_the_view_is_paged_and_clears_its_conflict_copies(device, monkeypatch):
    monkeypatch.setattr("memvault.features.views.links.PAGE_ROWS", 3)
    monkeypatch.setattr("memvault.features.views.links.FRONT_ROWS", 2)
    for name in "abcd":
        device.write(path(name), TEXTS["billing"])
    device.ok("link", "--yes")
    view, copy = device.read(VIEW), "memory/work/_links.sync-conflict-20310203-140500-ABCDEFG.md"
    assert view.count("\n- [[") == 2
    assert [page.read_text().count("\n- [[") for page in (device.root / "memory/work/_links").iterdir()] == [4]
    device.write(copy, view)
    device.ok("link")
    assert copy not in device.snapshot() and device.read(VIEW) == view


@pytest.mark.parametrize("args", [("--method", "magic"), ("--threshold", "2"), ("--threshold", "nan")])
def test_bad_input(device, args):
    device.fails(2, "link", "--yes", *args)


def test_headings_that_the_notes_share_are_no_similarity(device):
    for name in ("billing", "garden"):
        device.write(
            path(name), f"# Project memory\n## Technical overview\n{TEXTS[name]}\n## Known risks\n## Team contacts\n"
        )
    assert device.ok("link", "--dry-run", "--threshold", "0")["links"] == []
