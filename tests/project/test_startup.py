"""The file of compiled modules and patterns: where it is kept, and that it can cost nothing but time."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from support import REPO

from memvault.frontends.cli.precompiled import Precompiled


@pytest.fixture
def version(tmp_path, monkeypatch):
    """Runs a copy of the source that has no bytecode yet."""
    monkeypatch.delenv("PYTHONPYCACHEPREFIX", raising=False)
    shutil.copytree(REPO / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))

    def run(no_bytecode="1", word="--version"):
        env = {**os.environ, "PYTHONDONTWRITEBYTECODE": no_bytecode, "PYTHONPATH": str(tmp_path / "src")}
        command = [sys.executable, "-S", "-m", "memvault", word]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout

    return run


def test_it_is_kept_outside_a_checkout_that_gets_no_bytecode_and_may_be_damaged(version, tmp_path):
    assert version().startswith("memvault ")
    (kept,) = tmp_path.glob("state/bytecode/*")
    whole = kept.read_bytes()
    assert b"memvault.frontends.cli.dispatch" in whole
    assert not list(tmp_path.glob("src/**/__pycache__"))
    for damaged in (b"", whole[:40], whole[:-200] + bytes(200)):
        kept.write_bytes(damaged)
        assert version().startswith("memvault ")
        assert kept.read_bytes() != damaged


def test_beside_pythons_own_bytecode_nothing_is_run_from_the_state_folder(version, tmp_path):
    assert version("").startswith("memvault ")
    assert list(tmp_path.glob("src/**/__pycache__/other.*"))
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize("no_bytecode", ["", "1"])
def test_a_changed_source_is_compiled_again(version, tmp_path, no_bytecode):
    assert "a shared memory" in version(no_bytecode, "--help")
    source = tmp_path / "src/memvault/frontends/cli/dispatch.py"
    source.write_bytes(source.read_bytes().replace(b"a shared memory", b"a new memory"))
    assert "a new memory" in version(no_bytecode, "--help")


def test_a_kept_pattern_is_the_one_that_re_makes(tmp_path, monkeypatch):
    sources = [r"(?i)(?P<word>[a-zß一-鿿]++)\s(\d)?", r"(?am)^\w+$", r"(?s)(?<!\\)a.*?b"]
    wanted = list(map(re.compile, sources))
    monkeypatch.setattr("atexit.register", lambda _: None)
    first = Precompiled(str(tmp_path / "kept"))
    assert list(map(first.pattern, sources)) == wanted
    first._save()
    with monkeypatch.context() as without_re:
        without_re.delattr(re, "compile")
        kept = list(map(Precompiled(str(tmp_path / "kept")).pattern, sources))
    assert kept == wanted
    assert kept[0].match("Straße 1").groupdict() == {"word": "Straße"}
