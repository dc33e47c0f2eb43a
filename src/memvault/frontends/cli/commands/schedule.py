"""`schedule run`, `schedule status` and `schedule print`."""

from __future__ import annotations

import os
from collections.abc import Iterator

from memvault.core.store.assets import base_python, own_script
from memvault.core.store.layout import find_root
from memvault.core.store.state_folder import state_folder
from memvault.core.text.digests import digest
from memvault.frontends import scheduler
from memvault.frontends.cli.command import Call, Reply, arg, command
from memvault.frontends.cli.output import Table
from memvault.frontends.timers import SYSTEMS, timer_files
from memvault.runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.runner import Options


def _options(call: Call) -> Options:
    return {**call.options, "agent": call.args.agent or os.environ.get("MEMVAULT_AGENT") or "scheduler"}


def _ran_lines(ran: scheduler.Ran) -> Iterator[str]:
    return (f"{job.last_run} {job.job}: {'' if job.ok else 'FAILED: '}{job.result}" for job in ran.ran)


@command(
    arg("--once", action="store_true", help="run what is due and exit; needs no package"),
    examples=("memvault schedule run --once", "memvault schedule run"),
)
def run_jobs(call: Call) -> Reply:
    """Run the jobs at the intervals in SETTINGS.md, until interrupted."""
    root = find_root(call.args.vault)
    if call.args.once or call.args.dry_run:
        ran = run(root, _options(call), scheduler.run_due)
        idle = "Another run is still going." if ran.busy else "Nothing is due."
        return Reply(ran, _ran_lines(ran) if ran.ran or ran.plan else [idle])
    latest: dict[str, scheduler.Job] = {}

    def report(ran: scheduler.Ran) -> None:
        latest.update((job.job, job) for job in ran.ran)
        call.output.lines(_ran_lines(ran), to_stderr=call.output.as_json)
        call.output.warnings.clear()
        call.output.flush()
        if call.output.reader_gone:
            raise KeyboardInterrupt

    try:
        scheduler.run_forever(root, _options(call), report, call.output.warn)
    except KeyboardInterrupt:
        pass
    return Reply(scheduler.Ran(list(latest.values()), [name for name, job in latest.items() if not job.ok]))


@command(examples=("memvault schedule status",))
def show_status(call: Call) -> Reply:
    """Show each job's interval, its last result on this device, and when it is next due."""
    result = run(find_root(call.args.vault), _options(call), scheduler.status)
    rows = [
        (
            job.job, job.every, job.last_run or "never", "now" if job.due else job.next_run or "",
            f"FAILED: {job.result}" if job.ok is False else job.result,
        )
        for job in result.jobs
    ]  # fmt: skip
    return Reply(result, [Table(("Job", "Every", "Last run", "Next run", "Result"), rows)])


@command(
    arg("system", choices=SYSTEMS, help="whose format to print"),
    examples=("memvault schedule print cron", "memvault schedule print task-scheduler"),
)
def print_entry(call: Call) -> Reply:
    """Print the entry that has the system run the due jobs every five minutes. Installs nothing."""
    root = find_root(call.args.vault)
    # The system starts it with a bare environment, and it must be the same device with the same state.
    environment = {"MEMVAULT_STATE": state_folder()}
    environment |= {"MEMVAULT_DEVICE": device} if (device := os.environ.get("MEMVAULT_DEVICE")) else {}
    words = [base_python(), "-S", own_script(), "schedule", "run", "--once", "--vault", root]
    task = f"memvault-{digest(root, 6)}"
    made = timer_files(call.args.system, task, words, environment)
    text = "\n".join(f"# {name}\n{body}" if len(made) > 1 else body for name, body in made.items())
    if call.args.system == "launchd":
        call.output.note(f"Save this as {next(iter(made))}, and load it with `launchctl load`.")
    if call.args.system == "task-scheduler":
        call.output.note(f"Save this as {task}.xml, and run: schtasks /create /tn {task} /xml {task}.xml")
    return Reply({"text": text, "files": made}, [text.rstrip("\n")])


run_schedule = {"run": run_jobs, "status": show_status, "print": print_entry}
