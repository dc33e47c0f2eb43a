"""The entry that makes cron, systemd or launchd call `schedule run --once`. No I/O."""

from __future__ import annotations

import plistlib
import shlex

from memvault.errors import MemvaultError

SYSTEMS = ("cron", "systemd", "launchd")
EVERY_MINUTES = 5


def timer_files(system: str, name: str, words: list[str], environment: dict[str, str]) -> dict[str, str]:
    """The text of each file by its name. Cron's one line goes into `crontab`."""
    if not all(text.isprintable() for text in (*words, *environment.values())):
        raise MemvaultError("bad_path", "A path holds a line break or a control character.", "Rename that folder.")
    if system == "cron":
        variables = "".join(f"{key}={shlex.quote(value)} " for key, value in environment.items())
        # Cron ends a command at a bare %, inside quotes too. It mails what is left on stderr: the failures.
        line = f"{variables}{shlex.join(words)} >/dev/null".replace("\\%", "\\''%").replace("%", "\\%")
        return {"crontab": f"*/{EVERY_MINUTES} * * * * {line}\n"}
    if system == "launchd":
        agent = {"Label": name, "ProgramArguments": words, "StartInterval": EVERY_MINUTES * 60, "RunAtLoad": True}
        agent |= {"EnvironmentVariables": environment} if environment else {}
        return {f"~/Library/LaunchAgents/{name}.plist": plistlib.dumps(agent).decode()}
    variables = "".join(f"Environment={_unit_word(f'{key}={value}')}\n" for key, value in environment.items())
    command = " ".join([_unit_word(words[0]), *(_unit_word(word.replace("$", "$$")) for word in words[1:])])
    return {
        f"~/.config/systemd/user/{name}.service": (
            f"[Unit]\nDescription=memvault jobs\n\n[Service]\nType=oneshot\n{variables}ExecStart={command}\n"
        ),
        f"~/.config/systemd/user/{name}.timer": (
            f"[Unit]\nDescription=memvault jobs\n\n[Timer]\nOnCalendar=*:0/{EVERY_MINUTES}\nPersistent=true\n\n"
            "[Install]\nWantedBy=timers.target\n"
        ),
    }


def _unit_word(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return escaped if shlex.quote(word) == word else f'"{escaped}"'
