"""What a person sees on opening the vault."""

import re

import pytest
import yaml

from memvault.core.markdown.note import Note
from memvault.core.markdown.wikilinks import LinkTargets, links_in
from memvault.features.views.home import own_text

COPY = "MOC.sync-conflict-20310203-140500-ABCDEFG.md"


def broken_links(device):
    paths = device.snapshot()
    targets, broken, count = LinkTargets(paths), [], 0
    for path in (path for path in paths if path.endswith(".md")):
        for link in links_in(Note(device.read(path))):
            target, count = targets.follow(link.target, path), count + 1
            if not target or (link.fragment and link.fragment not in device.read(target)):
                broken.append((path, link))
    assert count > 40
    return broken


def test_every_generated_link_resolves_before_and_after_archiving(device):
    device.ok("init", device.root, "--demo")
    device.ok("promote", "auth-refactor", "--to", "references/work/", "--authorized", "file it")
    assert broken_links(device) == []
    device.ok("close", "--idle", "0", "--yes")
    assert len(device.ok("archive", "--days", "0", "--yes")["archived"]) == 3
    assert broken_links(device) == []
    device.ok("restore", "auth-refactor")
    assert broken_links(device) == []


def test_the_home_page_lists_what_matters_and_keeps_the_users_text(device):
    before, after = "\ufeffMy intro\r\n```\r\n<!-- memvault:begin -->\r\n```\r\n", "\r\nMy end"
    device.write("MOC.md", f"{before}<!-- memvault:begin -->\r\n<!-- memvault:end -->{after}")
    device.ok("open", "auth", "--project", "shop")
    old = device.ok("add", "auth", "decisions", "Use files", "--why", "simple")["id"]
    device.ok("add", "auth", "decisions", "Use <!-- memvault:end --> SQLite", "--why", "joins", "--supersedes", old)
    device.ok("remember", "Might like tea", "--user", "--tag", "I", "--confidence", "low")
    text = device.read("MOC.md")
    assert text.startswith(before)
    assert text.endswith(after)
    assert text.count("\n") == text.count("\r\n")
    assert "Use files" not in text
    assert re.search(r"## Recent decisions\r\n- Use .* SQLite · \[\[auth/CONTEXT#\^claude-\w+\|auth\]\]", text)
    assert "## Hypotheses to verify\r\n- Might like tea" in text
    assert device.ok("sync")["changed"] == []


def test_text_typed_into_a_conflict_copy_of_the_home_page_is_kept(device):
    device.write(COPY, device.read("MOC.md").replace("# Home\n", "# Home\n\nTyped above.\n") + "Typed below.\n")
    device.ok("sync")
    above, below = own_text(device.read("MOC.md"))
    assert above.startswith("# Home\n\nTyped above.\n\nThis vault")
    assert "Typed below." in below
    assert not (device.root / COPY).exists()


def test_views_stay_bounded_and_a_write_leaves_them_as_a_sweep_would(device):
    for n in range(420):
        device.write(
            f"context/s{n:03}/CONTEXT.md",
            f"---\nsession: s{n:03}\ntopic: T\nstatus: active\nagent: a\nupdated: {1950 + n // 12}-{n % 12 + 1:02}-01\n"
            f"project: p{n % 50}\n---\n## Key Facts\n- [I] guess {n}\n## Decisions\n- [D] d{n}\n## Todos\n- [ ] t{n}\n",
        )
    device.ok("index")
    before = device.snapshot()
    device.ok("add", "s007", "decisions", "From far down the list", "--why", "to test")
    changed = {path for path, data in device.snapshot().items() if before.get(path) != data and "_changes" not in path}
    page = "memory/work/_links/projects/p7 overview.md"
    assert changed == {page, "context/s007/CONTEXT.md", "context/_index.md", "dashboard.md", "MOC.md"}
    assert device.ok("sync")["changed"] == []
    assert device.read("MOC.md").count("\n") < 45
    assert device.read("dashboard.md").count("\n") < 80
    pages = [device.read(path) for path in before if path.startswith("context/_index")]
    assert max(page.count("\n") for page in pages) < 320
    assert len(set(re.findall(r"context/(s\d+)/CONTEXT", "".join(pages)))) == 420


def test_views_are_the_same_in_every_time_zone(device, monkeypatch):
    device.ok("open", "auth", now="2031-02-03T23:30:00-07:00")
    device.write("context/b/CONTEXT.md", "---\nsession: b\nupdated: 2031-02-03 23:30\n---\n")
    seen = []
    for zone in ("America/Denver", "Asia/Tokyo"):
        monkeypatch.setenv("TZ", zone)
        for path in (*device.state.glob("cache/*/*"), device.root / "context/_index.md", device.root / "dashboard.md"):
            path.unlink()
        assert device.spawn("index").code == 0
        seen.append(device.snapshot())
    assert seen[0] == seen[1]


@pytest.mark.parametrize(("name", "folder"), [("Sessions.base", "context"), ("Episodes.base", "memory/episodes")])
def test_bases_are_yaml_with_a_filter_and_a_view(device, name, folder):
    base = yaml.safe_load(device.read(name))
    assert f'file.inFolder("{folder}")' in base["filters"]["and"]
    assert all(view["type"] == "table" and view["order"] for view in base["views"])


def test_templates_use_only_the_core_plugins_variables_and_make_valid_notes(device):
    filled = {"{{title}}": "T", "{{date:YYYY-MM-DD}}": "2031-02-03", "{{time:HH:mm:ssZ}}": "14:05:00+01:00"}
    for path in device.root.glob("_templates/*.md"):
        text = re.sub(r"\{\{.*?\}\}", lambda variable: filled[variable[0]], path.read_text())
        assert isinstance(yaml.safe_load(text.split("---\n")[1]), dict)
        device.write("context/s/CONTEXT.md" if path.name == "CONTEXT.md" else f"made/{path.name}", text)
    assert device.ok("show", "s")["updated"] == "2031-02-03T13:05:00Z"
    assert device.ok("doctor")["findings"] == []
