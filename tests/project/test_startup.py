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


@pytest.fixture
def run_package(tmp_path):
    """Runs code on a small package of our name, through the file. `first` imports the two others."""
    package = tmp_path / "memvault"
    (package / "inner").mkdir(parents=True)
    for name, code in {
        "__init__.py": "",
        "first.py": "from memvault.inner.second import VALUE",
        "inner/__init__.py": "",
        "inner/second.py": "import sys\nif hasattr(sys, 'late'): raise KeyboardInterrupt\nVALUE = 1",
    }.items():
        (package / name).write_text(code)
    shutil.copy(REPO / "src/memvault/frontends/cli/precompiled.py", tmp_path)

    def run(code):
        start = "import sys, precompiled; sys.meta_path.insert(0, precompiled.Precompiled('kept'))"
        command = [sys.executable, "-BS", "-X", "importtime", "-c", f"{start}\n{code}"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return done.stdout, "memvault.inner.second" in done.stderr

    return run


def test_a_module_that_is_loaded_ahead_is_as_importlib_makes_it(run_package):
    code = (
        "import memvault.first\nfor m in (memvault.inner, memvault.inner.second):\n"
        "  print(m.__name__, m.__file__, m.__package__, m.__spec__.name, getattr(m, '__path__', None))"
    )
    printed, by_importlib = run_package(code)
    assert by_importlib
    assert run_package(code) == (printed, False)
    assert run_package(f"import threading\n{code}") == (printed, True)


def test_a_module_that_was_cut_short_is_loaded_again(run_package):
    run_package("import memvault.first")
    code = "sys.late = True\ntry: import memvault.first\nexcept KeyboardInterrupt: del sys.late\n"
    assert run_package(f"{code}import memvault.first; print(memvault.first.VALUE)") == ("1\n", False)


def test_what_a_module_no_longer_imports_is_not_loaded(run_package, tmp_path):
    run_package("import memvault.first")
    (tmp_path / "memvault/first.py").write_text("VALUE = 2")
    for _ in range(2):
        assert run_package("import memvault.first; print('memvault.inner' in sys.modules)")[0] == "False\n"
