"""Fixtures that keep every test away from the real home folder, state folder and network."""

import io
import os
import shutil
import subprocess
import zipfile

import pytest
from hypothesis import HealthCheck, settings
from support import ONLY_ON_WINDOWS, REPO, Device, missing

FIRST_RELEASE = "2265b55"
NO_HISTORY = "needs a clone with its history"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("MEMVAULT_", "CODEX_", "COPILOT_", "OPENCODE", "GIT_", "XDG_")) or name in (
            "CLAUDECODE",
            "CLAUDE_CONFIG_DIR",
            "GEMINI_CLI_HOME",
            "CLAUDE_PLUGIN_ROOT",
            "CURSOR_AGENT",
            "GEMINI_CLI",
        ):
            monkeypatch.delenv(name)
    # Downloaded models stay in the real cache, so that each run does not fetch them again.
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", os.path.expanduser("~/.cache/huggingface")))
    for folder in ("home", "cwd"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "home"))
    monkeypatch.setenv("MEMVAULT_STATE", str(tmp_path / "state"))
    monkeypatch.setenv("MEMVAULT_AGENT", "claude")
    monkeypatch.setenv("MEMVAULT_DEBUG", "1")
    monkeypatch.chdir(tmp_path / "cwd")


@pytest.fixture
def device(tmp_path):
    """A new vault, driven through the command line."""
    made = Device(tmp_path / "vault", tmp_path / "state", "laptop")
    made.ok("init", made.root)
    return made


@pytest.fixture
def vault(device):
    """The same new vault, through the Python API."""
    from memvault import Vault

    return Vault(device.root)


@pytest.fixture(scope="session")
def first_release_script(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first-release")
    command = ["git", "-C", REPO, "archive", "--format=zip", FIRST_RELEASE, "src", "scripts", "templates", "skill"]
    if not shutil.which("git"):
        pytest.skip(missing("git"))
    if (done := subprocess.run(command, capture_output=True)).returncode:
        pytest.skip(NO_HISTORY)
    zipfile.ZipFile(io.BytesIO(done.stdout)).extractall(folder)
    return folder / "scripts" / "memvault"


@pytest.fixture
def first_release(device, first_release_script, tmp_path):
    """Runs a command of the first release on the same vault, as a second device, and gives its JSON."""
    older = Device(device.root, tmp_path / "older-state", "older")

    def run(command, *args, **options):
        done = older.spawn(command, "--json", *args, script=first_release_script, **options)
        assert done.code == 0, done
        return done.json

    return run


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a skip for anything but the public data or Windows")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    excused = report.skipped and any(
        reason in str(report.longrepr) for reason in ("TEST_DATA", ONLY_ON_WINDOWS, NO_HISTORY)
    )
    if report.skipped and not excused and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"Skipped, which --no-skips forbids: {report.longrepr}"
    return report
