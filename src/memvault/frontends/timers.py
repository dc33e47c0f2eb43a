"""The entry that makes cron, systemd, launchd or Task Scheduler call `schedule run --once`. No I/O."""

from __future__ import annotations

import plistlib
import re
import shlex
import subprocess
from xml.sax.saxutils import escape

from memvault.errors import MemvaultError

SYSTEMS = ("cron", "systemd", "launchd", "task-scheduler")
EVERY_MINUTES = 5

_TASK = """\
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>memvault jobs</Description>
  </RegistrationInfo>
  <Triggers>
    <TimeTrigger>
      <Repetition>
        <Interval>PT{minutes}M</Interval>
      </Repetition>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions>
    <Exec>
      <Command>"{program}"</Command>
      <Arguments>{arguments}</Arguments>
    </Exec>
  </Actions>
</Task>
"""


def timer_files(system: str, name: str, words: list[str], environment: dict[str, str]) -> dict[str, str]:
    """The text of each file by its name. Cron's one line goes into `crontab`.

    `words` are Python, its one option, the script and the script's arguments.
    """
    if not all(text.isprintable() for text in (*words, *environment.values())):
        raise MemvaultError("bad_path", "A path holds a line break or a control character.", "Rename that folder.")
    if system == "cron":
        variables = "".join(f"{key}={shlex.quote(value)} " for key, value in environment.items())
        # Cron ends a command at a bare %, inside quotes too. It mails what is left on stderr: the failures.
        line = f"{variables}{shlex.join(words)} >/dev/null".replace("\\%", "\\''%").replace("%", "\\%")
        return {"crontab": f"*/{EVERY_MINUTES} * * * * {line}\n"}
    if system == "task-scheduler":
        return {f"{name}.xml": _windows_task(words, environment)}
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


def _windows_task(words: list[str], environment: dict[str, str]) -> str:
    python, option, *script_and_arguments = words
    # A task cannot set variables, and pythonw, which opens no window, has no output streams. This gives it both.
    starter = (
        f"import os, runpy, sys; os.environ.update({environment!a}); del sys.argv[0]; "
        "sys.stdout = sys.stderr = open(os.devnull, 'w'); sys.path[0] = os.path.dirname(sys.argv[0]); "
        "runpy.run_path(sys.argv[0], run_name='__main__')"
    )
    program = re.sub(r"(?i)python\.exe$", "pythonw.exe", python)
    arguments = subprocess.list2cmdline([option, "-c", starter, *script_and_arguments])
    if re.search(r"%\w+%", f"{program} {arguments}"):
        raise MemvaultError("bad_path", "Task Scheduler would expand the %NAME% in a path.", "Rename that folder.")
    task = _TASK.format(minutes=EVERY_MINUTES, program=escape(program), arguments=escape(arguments))
    # As ASCII with no declaration, it is right in whichever encoding a shell saves it.
    return task.encode("ascii", "xmlcharrefreplace").decode()


def _unit_word(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return escaped if shlex.quote(word) == word else f'"{escaped}"'
