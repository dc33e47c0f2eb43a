"""The quick way of reading a command line agrees with argparse."""

import random

import pytest

from memvault.frontends.cli import commands
from memvault.frontends.cli.arguments import parse_fully, parse_plain
from memvault.frontends.cli.command import COMMON, Command


def declarations():
    for name in commands.COMMANDS:
        loaded = commands.load(name)
        yield from [loaded] if isinstance(loaded, Command) else loaded.values()


def test_random_command_lines(tmp_path):
    chance, accepted = random.Random(1), 0
    (tmp_path / "cwd/5").write_text("a file")
    for declared in declarations():
        flags = [flag for names, _ in (*declared.arguments, *COMMON) for flag in names if flag[0] == "-"]
        for _ in range(300):
            pool = [*flags, *["5"] * len(flags), "bash", "-x", "--json=1", "-5", "tfidf"]
            words = chance.choices(pool, k=chance.randrange(7))
            try:
                quick = parse_plain(declared, words)
            except FileNotFoundError:
                continue
            if quick is not None:
                accepted += 1
                assert quick == parse_fully("memvault", declared, words), words
    assert accepted > 500


@pytest.mark.parametrize("words", [["s", "facts", "text", "--tag", "U", "--json"], ["--json", "s", "todos", "x"]])
def test_an_ordinary_add_takes_the_quick_way(words):
    assert parse_plain(commands.load("add"), words)["session"] == "s"
