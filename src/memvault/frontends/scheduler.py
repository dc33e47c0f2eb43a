"""The scheduler: which jobs are due, and running them so that one failure stops no other."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from memvault.core.store import files
from memvault.core.store.locks import Lock
from memvault.core.store.packages import add_packages
from memvault.core.store.workspace import Workspace
from memvault.core.text.dates import timestamp, utc_iso
from memvault.core.text.digests import digest
from memvault.core.text.tokens import plural
from memvault.errors import MemvaultError
from memvault.frontends.reasons import reason
from memvault.records import Record, Result, Step
from memvault.runner import run
from memvault.vault import Vault

if TYPE_CHECKING:
    from memvault.runner import Options

# In running order. The jobs that move or rewrite notes are off until the user sets them: that is their confirmation.
DEFAULTS = {
    "sync": "15m", "index": "1h", "archive": "off", "reflect": "off", "link": "off", "decay": "1d", "score": "1d",
}  # fmt: skip
RETRY_SECONDS = 900
_TICK_SECONDS = 30
_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_WORDS = {"hourly": "1h", "daily": "1d", "weekly": "1w"}


class Job(Record):
    job: str
    every: str
    last_run: str | None = None
    ok: bool | None = None
    result: str = ""
    next_run: str | None = None  # None if the job is off.
    due: bool = False


class Jobs(Result):
    jobs: list[Job]


class Ran(Result):
    ran: list[Job]
    failed: list[str]
    busy: bool = False  # Another run was still going, and was left to it.


def interval(ws: Workspace, job: str) -> float | None:
    """The seconds between a job's runs, or None if it is off."""
    typed = ws.settings.text(f"schedule_{job}", DEFAULTS[job]).lower()
    if typed in ("off", "false", "no", "never", "0"):
        return None
    found = re.fullmatch(r"(?:every\s+)?(\d{1,6}(?:[.,]\d+)?)\s*([a-z]+)", _WORDS.get(typed, typed))
    unit = {"hr": "h", "hrs": "h", "mins": "m", "secs": "s"}.get(found[2], found[2]) if found else "?"
    size = next((seconds for name, seconds in _UNITS.items() if f"{name}s".startswith(unit)), 0)
    if not found or not 1 <= (seconds := float(found[1].replace(",", ".")) * size) <= 3660 * 86400:
        raise MemvaultError(
            "bad_settings",
            f"SETTINGS.md: schedule_{job} is {typed!r}.",
            "Set it to an interval such as 15m, 6h or 1d, or to off.",
        )
    return seconds


def status(ws: Workspace) -> Jobs:
    results = _load(ws)
    return Jobs([_describe(ws, job, results.get(job, {})) for job in DEFAULTS])


def _describe(ws: Workspace, name: str, last: dict[str, Any]) -> Job:
    every = ws.settings.text(f"schedule_{name}", DEFAULTS[name])
    job = Job(name, every, last.get("ts"), last.get("ok"), str(last.get("result", "")))
    try:
        seconds = interval(ws, name)
    except MemvaultError as error:
        return job.replace(ok=False, result=reason(error), due=True)
    if seconds is None:
        return job
    ran, wait = timestamp(job.last_run), seconds if job.ok else min(seconds, RETRY_SECONDS)
    # A last run in the future means that the clock was wrong, and must not hold the job up.
    moment = ws.time if ran is None or ran > ws.time + 60 else ran + wait
    # Cron starts a little late one time and on time the next, which would otherwise skip a whole round.
    return job.replace(next_run=utc_iso(max(moment, ws.time)), due=moment - min(wait / 20, 60) <= ws.time)


def run_due(ws: Workspace) -> Ran:
    """Run each job that is due, once, however many of its runs were missed."""
    if ws.dry_run:
        ws.steps += [Step("run", job.job, f"every {job.every}") for job in status(ws).jobs if job.due]
        return Ran([], [])
    try:
        with Lock(f"{_results_path(ws)}.lock", timeout=0):
            ran = list(_run_each(ws))
    except MemvaultError as error:
        if error.code != "locked":
            raise
        return Ran([], [], busy=True)
    return Ran(ran, [job.job for job in ran if not job.ok])


def _run_each(ws: Workspace) -> Iterator[Job]:
    results = _load(ws)
    for name in [job.job for job in status(ws).jobs if job.due]:
        try:
            interval(ws, name)
            ok, result = True, _run_job(ws, name)
        except Exception as error:
            ok, result = False, reason(error)
            ws.warn(f"The {name} job failed. {result}")
        results[name] = {"ts": utc_iso(ws.time), "ok": ok, "result": result}
        files.write_atomically(_results_path(ws), json.dumps(results).encode(), durable=False)
        yield _describe(ws, name, results[name])


def _run_job(ws: Workspace, job: str) -> str:
    vault = Vault(ws.root, agent=ws.agent, yes=True, warn=ws.warn)
    if job == "sync":
        synced = vault.sync(git=ws.settings.flag("auto_push"))
        return f"{plural(len(synced.changed), 'file')} changed, {plural(len(synced.conflicts), 'conflict')} left"
    if job == "index":
        return plural(len(vault.index().sessions), "session")
    if job == "archive":
        return f"{plural(len(vault.archive().archived), 'session')} archived"
    if job == "reflect":
        return f"{plural(len(vault.reflect_all().changed), 'project')} changed"
    if job == "link":
        return plural(len(vault.link().links), "link")
    if job == "decay":
        return f"{plural(sum(row.suggest_archive for row in vault.decay().ranking), 'session')} suggested for archiving"
    score = vault.score(record=True).score
    return "nothing to measure" if score is None else f"score {score:g}"


def run_forever(root: str, options: Options, report: Callable[[Ran], None], warn: Callable[[str], None]) -> None:
    """Look for due jobs until interrupted. The settings are read again each time, so a change needs no restart."""
    try:
        import schedule
    except ImportError:
        raise MemvaultError(
            "missing_package",
            "`schedule run` needs the schedule package.",
            f"Install it with `{add_packages('schedule')}`, or use `memvault schedule run --once` from cron.",
        ) from None
    clock = schedule.Scheduler()

    def tick() -> None:
        pause = _TICK_SECONDS
        try:  # The library lets an exception escape, and the job that raised it then starves the rest.
            report(run(root, options, run_due))
            pause = run(root, options, _seconds_to_wait)
        except Exception as error:  # The vault's drive may be away for a while.
            warn(reason(error))
        timer.interval = pause

    timer = clock.every(1).seconds.do(tick)
    clock.run_all()
    while True:
        time.sleep(min(max(clock.idle_seconds or 0, 0), _TICK_SECONDS))
        # The library counts in local time, so when the clocks go back it would wait an hour.
        (clock.run_all if (clock.idle_seconds or 0) > _TICK_SECONDS else clock.run_pending)()


def _seconds_to_wait(ws: Workspace) -> int:
    times = (timestamp(job.next_run) for job in status(ws).jobs)
    return min([_TICK_SECONDS, *(max(1, round(moment - ws.time)) for moment in times if moment)])


def _results_path(ws: Workspace) -> str:
    """Outside the vault: each device keeps its own times, so there is nothing to conflict."""
    return os.path.join(ws.state, "schedule", f"{digest(ws.root, 16)}.json")


def _load(ws: Workspace) -> dict[str, dict[str, Any]]:
    try:
        kept = json.loads(files.read_bytes(_results_path(ws)) or b"{}")
        return {job: last for job, last in kept.items() if isinstance(last["ts"], str)}
    except (ValueError, TypeError, KeyError, AttributeError):
        return {}  # Every job then runs once more, which does no harm.
