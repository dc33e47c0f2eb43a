"""The README's commands, run as they are printed."""

import os
import re
import subprocess
import sys

from support import REPO, needs, needs_sh


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPO / page).read_text(encoding="utf-8"), re.S)


@needs("git")
@needs_sh
def test_the_readme_leads_from_nothing_to_two_devices_and_a_report(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/memvault").write_text(f'#!/bin/sh\nexec "{sys.executable}" "{REPO}/scripts/memvault" "$@"\n')
    (tmp_path / "bin/memvault").chmod(0o755)
    # The first block and the pipx line have tests of their own. With no terminal, a plan needs --yes.
    script = re.sub(r"^pipx .*\n", "", "".join(blocks("README.md", "sh")[1:]), flags=re.M)
    script = re.sub(r"^memvault install .*", r"\g<0> --yes", script, flags=re.M)
    env = {**os.environ, "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-euc", script], capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stderr
    assert re.search(r"To verify.*\n.*The flaky test is a race", done.stdout)
    assert "source_changed: The lines at config.py:1 have changed." in done.stdout
    assert "deploy on Monday" in done.stdout
    desk = (tmp_path / "home/desk/context/auth/CONTEXT.md").read_text()
    assert [desk.count(f"- [ ] {todo} ^") for todo in ("Write the rollback", "Tell support")] == [1, 1]
    assert "<html" in (tmp_path / "cwd/report.html").read_text()
