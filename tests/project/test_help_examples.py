"""Each example in the commands' help, and so in the command reference, run as it is printed.

The examples of one command are alternatives, so each starts from the same home, which holds what they name.
"""

import json
import zipfile

import pytest
from new_user import NOT_RUN, Home
from support import needs, needs_sh

from memvault.frontends.cli import commands
from memvault.frontends.cli.command import Command

pytestmark = [needs_sh, needs("git")]

CHAT = {
    "uuid": "6f1c2a9e-0000-4000-8000-000000000000",
    "name": "Limits",
    "chat_messages": [{"sender": "human", "text": "Why the rate limit?"}, {"sender": "assistant", "text": "Cost."}],
}
STAGE = r"""
memvault init ~/memory --default
git init -q ~/shop && cd ~/shop
mkdir -p src ~/.openclaw/workspace ~/old-shelf/docs/topics ~/.claude/projects/shop
seq 100 > src/pay.py
echo '- Never deploy on Sundays' | tee CLAUDE.md > ~/.openclaw/workspace/MEMORY.md
printf '## Digest\nMoved.\n## Decisions\n- Keep the zone\n' > ~/old-shelf/docs/topics/2030-05-06-dns.md
echo '{"type": "user", "sessionId": "1", "message": {"role": "user", "content": "Hi"}}' \
  > ~/.claude/projects/shop/1.jsonl
printf '## Decisions\n- Keep tokens in SQLite\n' > episode.md
echo 'Run make.' > guide.md
echo 'The port is 80' > leaked.txt
memvault open auth
memvault open guide
cat >> ~/memory/context/auth/CONTEXT.md <<'END'
## Key Facts
- `[E]` The port is 80 (source: the docs) ^claude-3f9a2c
- `[I]` The port is 8443 (confidence: medium) ^codex-91b0e4
## Todos
- [ ] Write the migration ^codex-5d21c8
END
memvault sync
"""
SHAPING = "memvault shape mode guide SHAPING\n"
APPROVED = SHAPING + "memvault shape summary guide\nmemvault shape approve guide Yes\n"
SHELVED = """export MEMVAULT_NOW=2031-02-03
memvault shelve --slug token-store --title Tokens --kind topic --digest SQLite --body episode.md"""
# The start of an example, and what must have happened before it.
BEFORE = {
    "memvault shape resolve": SHAPING + "memvault shape append guide shape Short\nmemvault shape gate guide ASK Who",
    "memvault shape approve": SHAPING,
    "memvault shape mode guide SYNTHESIS": APPROVED,
    "memvault shape verify": APPROVED + "memvault shape mode guide SYNTHESIS",
    "memvault recall": SHELVED,
    "memvault restore": "memvault close auth\nmemvault archive --days 0 --yes",
    "memvault score --fail-under": "memvault index",
    "memvault sync --git": "git init -q --bare ~/hub\ngit init -q ~/memory\ngit -C ~/memory remote add origin ~/hub",
    "memvault resolve": """cd ~/memory/context/auth
        sed 's/is 80 /is 81 /' CONTEXT.md > ~/rival
        memvault edit auth claude-3f9a2c 'The port is 82'
        mv ~/rival 'CONTEXT (conflicted copy).md'""",
    "memvault undo": "perl -ni -e 'print unless /5d21c8/' ~/memory/context/auth/CONTEXT.md",
}
ENDLESS = "memvault schedule run"  # The scheduler's own tests start it and stop it.


def examples():
    loaded = map(commands.load, commands.COMMANDS)
    parts = [part for each in loaded for part in ([each] if isinstance(each, Command) else each.values())]
    found = [example for part in parts for example in part.examples]
    return [example for example in found if example != ENDLESS and not example.startswith(tuple(NOT_RUN))]


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("help"))
    home.env["MEMVAULT_AGENT"] = "claude"
    home.ok(STAGE)
    with zipfile.ZipFile(home.path / "shop/export.zip", "w") as export:
        export.writestr("conversations.json", json.dumps([CHAT]))
    home.save()
    return home


@pytest.mark.parametrize("example", examples(), ids=lambda example: example[:60])
def test_an_example_succeeds(staged, example):
    staged.restore()
    for start, script in BEFORE.items():
        if example.startswith(start):
            staged.ok(script)
    if example.startswith("memvault undo"):  # An event's id cannot be chosen.
        latest = json.loads(staged.ok("memvault changes --json"))["events"][-1]
        example = example.replace(example.split()[2], latest["id"])
    code, printed = staged.run(example)
    if code == 3:  # At a terminal it would ask.
        code, printed = staged.run(f"{example} --yes")
    assert code == 0, printed
