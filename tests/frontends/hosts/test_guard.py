import pytest
from support import needs_symlinks, only_on_windows


@pytest.fixture
def verdict(chat, device, failures):
    def ask(tool, given, host="claude-code", cwd=device.root):
        reply = chat(host, cwd).send("pre-tool", tool_name=tool, tool_input=given)
        assert failures() == []
        return reply and reply["hookSpecificOutput"]["permissionDecision"]

    return ask


@needs_symlinks
def test_a_link_into_the_vault_is_followed(verdict, device, tmp_path):
    (tmp_path / "shortcut").symlink_to(device.root / "references")
    assert verdict("Write", {"file_path": f"{tmp_path}/shortcut/a.md"}) == "ask"


def test_file_tools(verdict, device, tmp_path, setting):
    setting(private="[Diary]")
    cases = {
        "references/notes/a.md": "ask", f"{device.root}/context/../references/new/a.md": "ask",
        "Diary/monday.md": "ask", "dashboard.md": "deny",
        "context/_index.md": "deny", "context/_changes.log": "deny", "context/_changes/laptop/a.ndjson": "deny",
        "memory/episodes/INDEX.md": "deny", "context/auth/CONTEXT.md": None, "references-old/a.md": None,
        f"{tmp_path}/references/a.md": None,
    }  # fmt: skip
    for tool, key in (("Write", "file_path"), ("Edit", "file_path"), ("NotebookEdit", "notebook_path")):
        assert {path: verdict(tool, {key: path}) for path in cases} == cases
    assert verdict("Read", {"file_path": "references/notes/a.md"}) is None
    setting(dashboard="false")
    assert verdict("Write", {"file_path": "dashboard.md"}) is None


def test_shell_lines(verdict, device, tmp_path):
    cases = {
        "echo hi > references/a.md": "ask", "echo hi>>dashboard.md": "deny", "make &> 'context/_index.md'": "deny",
        "cd references && echo hi | tee -a 'my note.md'": "ask", "(cd references); echo hi > a.md": None,
        "cat > references/a.md <<'EOF'\nit's here\nEOF": "ask", "cat <<EOF > a.md\n> dashboard.md\nEOF": None,
        "sed -i 's/a/b/' dashboard.md": "deny", "sed -n 1p dashboard.md": None, "rm -r context/_changes": "deny",
        "cp a.md references/": "ask", "cp references/a.md /tmp/b.md": None, "mv references/a.md b.md": "ask",
        "bash -lc 'echo > dashboard.md'": "deny", "echo '>' dashboard.md": None, "cat dashboard.md 2>&1": None,
        "wc < references/a.md > /dev/null": None, 'echo > "$HOME/../vault/references/a.md"': "ask",
        "echo 'unclosed > a.md": None, "ls # > dashboard.md": None, "rm references/a.md dashboard.md": "deny",
        "echo mine >> MOC.md": None, "echo gone > MOC.md": "deny",
    }  # fmt: skip
    assert {line: verdict("Bash", {"command": line}) for line in cases} == cases


def test_the_home_page_is_free_outside_its_markers(verdict, device):
    page = "# Home\n<!-- memvault:begin -->\ngenerated\n<!-- memvault:end -->\nmine\n"
    device.write("MOC.md", page)

    def edit(old):
        return {"file_path": "MOC.md", "old_string": old, "new_string": "x"}

    def patch(hunk):
        return {"command": f"*** Begin Patch\n*** Update File: MOC.md\n@@\n{hunk}\n*** End Patch"}

    assert verdict("Edit", edit("mine")) is None
    assert verdict("Edit", edit("generated")) == "deny"
    assert verdict("MultiEdit", {"file_path": "MOC.md", "edits": [edit("mine"), edit("generated")]}) == "deny"
    assert verdict("Write", {"file_path": "MOC.md", "content": f"{page}more\n"}) is None
    assert verdict("Write", {"file_path": "MOC.md", "content": "# Home\n"}) == "deny"
    assert verdict("apply_patch", patch("-mine\n+ours"), "codex") is None
    assert verdict("apply_patch", patch(" generated\n+more"), "codex") == "deny"


def test_hosts_that_cannot_ask_refuse_and_name_the_command(chat, device):
    patch = (
        "*** Begin Patch\n*** Add File: ok.md\n+a\n*** Update File: a.md\n*** Move to: references/a.md\n*** End Patch"
    )
    for tool, command in (("apply_patch", patch), ("shell", ["apply_patch", patch])):
        reply = chat("codex", device.root).send("pre-tool", tool_name=tool, tool_input={"command": command})
        assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
        assert " promote " in reply["hookSpecificOutput"]["permissionDecisionReason"]
    given = {"file_path": "references/a.md"}
    assert chat("cursor", device.root).send("pre-tool", tool_name="Write", tool_input=given)["permission"] == "deny"
    assert chat("gemini", device.root).send("pre-tool", tool_name="write_file", tool_input=given)["decision"] == "ask"


POWERSHELL = {
    r"Set-Content -Value x -Path references\a.md": "ask", r"'x' | Out-File -Encoding utf8 .\dashboard.md": "deny",
    r"remove-item -Recurse -Force context\_changes": "deny", r"Remove-Item a.md, dashboard.md": "deny",
    r"echo hi > context\_index.md": "deny", r"Copy-Item -Dest references\ -LiteralPath a.md": "ask",
    r"Copy-Item references\a.md b.md": None, r"Get-Content dashboard.md": None, r"del /q dashboard.md": "deny",
    r"Set-Content a.md dashboard.md": None, r"Add-Content MOC.md mine": None, r"Set-Content MOC.md gone": "deny",
    r"Set-Location references; ni -ItemType File a.md": "ask", r"New-Item -Path references -Name a.md": "ask",
    r"Rename-Item context\mine.md _index.md": "deny", r"if ($x) { Clear-Content -Path:dashboard.md }": "deny",
    r'sc "$env:USERPROFILE\..\vault\references\a.md" x': "ask", "Set-Content `\n  dashboard.md x": "deny",
    r"[IO.File]::WriteAllText('dashboard.md', $x)": "deny", "@'\nrm dashboard.md\nit's\n'@ | sc a.md": None,
    r"cmd /c del context\_index.md": "deny", "Remove-Item": None, "Rename-Item -NewName": None,
}  # fmt: skip


def test_powershell_lines(verdict):
    assert {line: verdict("PowerShell", {"command": line}) for line in POWERSHELL} == POWERSHELL
    handed_on = ["powershell.exe", "-NoProfile", "-Command", r"Remove-Item context\_index.md"]
    assert verdict("shell", {"command": handed_on}, "codex") == "deny"
    assert verdict("Monitor", {"command": "tail -f log > dashboard.md"}) == "deny"


@only_on_windows
def test_every_windows_spelling_of_a_path(verdict, device, tmp_path):
    drive, rest = device.root.drive[0], device.root.as_posix()[2:]
    for root in (device.root, f"/{drive.lower()}{rest}", f"/cygdrive/{drive}{rest}", str(device.root).upper()):
        assert verdict("Bash", {"command": f"echo > {root}/dashboard.md"}, cwd=tmp_path) == "deny", root
        assert verdict("Bash", {"command": f"cd {root}; Remove-Item References\\a.md"}, cwd=tmp_path) == "ask", root
        assert verdict("Write", {"file_path": f"{root}/context/_index.md"}, cwd=tmp_path) == "deny", root
