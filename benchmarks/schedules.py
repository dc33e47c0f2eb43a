"""Play random three-device schedules against the real reconcile, in memory, and count the broken invariants.

Exits 1 if a carrier that moves whole files breaks any, or if devices fail to settle under any carrier.
What a text merge does beyond that is a documented limit, so it is measured. Only the table goes to stdout.
"""

import argparse
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

REPO = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(REPO / "src"), str(REPO / "tests")]

from core.merge.carriers import WHOLE_FILE  # noqa: E402
from core.merge.world import play  # noqa: E402

COMMANDS_ONLY = "-commands"  # After a carrier's name: no hand edit and no stale save.
TITLES = {
    "copies": "Conflict copies",
    "newest-wins": "Newest wins",
    "markdown-copies": "Markdown only, with copies",
    "markdown-newest": "Markdown only, newest wins",
    "text-merge-commands": "Text merge, commands only",
    "text-merge": "Text merge",
    "markdown-text-merge": "Text merge, Markdown only",
    "text-merge-plugin-off-commands": "Text merge, commands only, Sync plugin off",
    "copies-plugin-on": "Conflict copies, Sync plugin on",
    "newest-plugin-on": "Newest wins, Sync plugin on",
}
COLUMNS = {
    "schedules": "Schedules",
    "versions": "Item versions",
    "exempt": "Exempt items",
    "lost": "Lost",
    "misticked": "Wrong tick",
    "revived": "Revived",
    "doubled": "Doubled",
    "garbled": "Garbled",
    "frontmatter": "Frontmatter",
    "unsettled": "Unsettled",
    "rounds": "Most rounds",
}
# diff-match-patch in Python is slow, so there are fewer text merges: in each hundred schedules, 20, 5 and 3.
MIX = ["text-merge-commands"] * 20 + ["text-merge"] * 5 + ["markdown-text-merge"] * 3 + WHOLE_FILE * 18


def run(job):
    seed, carrier = job
    world = play(seed, carrier.removesuffix(COMMANDS_ONLY), by_hand=not carrier.endswith(COMMANDS_ONLY))
    return seed, carrier, list(world.faults()), world.rounds or 0, len(world.written), len(world.exempt_tags())


def table(totals):
    """The Markdown table that docs/merging.md shows."""
    played = (name for name in TITLES if name in totals)
    rows = [[TITLES[name], *(f"{totals[name][column]:,}" for column in COLUMNS)] for name in played]
    head, *body = (f"| {' | '.join(cells)} |" for cells in (["Carrier", *COLUMNS.values()], *rows))
    return "\n".join([head, "|---" * (len(COLUMNS) + 1) + "|", *body])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000, help="schedules to play (default: 10,000)")
    parser.add_argument("--jobs", type=int, default=1, help="processes to use (default: 1)")
    parser.add_argument("--first", type=int, default=0, help="the first seed, to replay a schedule that failed")
    parser.add_argument("--carrier", choices=TITLES, help="use only this carrier")
    args = parser.parse_args()
    if args.count < 1 or args.jobs < 1:
        parser.error("--count and --jobs must be at least 1")

    jobs = [(seed, args.carrier or MIX[seed % len(MIX)]) for seed in range(args.first, args.first + args.count)]
    totals, failed, started = defaultdict(Counter), 0, time.monotonic()
    with ProcessPoolExecutor(args.jobs) as pool:
        for done, (seed, carrier, faults, rounds, versions, exempt) in enumerate(pool.map(run, jobs, chunksize=100), 1):
            row = totals[carrier]
            row.update(faults, schedules=1, versions=versions, exempt=exempt)
            row["unsettled"] += "diverged" in faults
            row["rounds"] = max(row["rounds"], rounds)
            if faults and (carrier in WHOLE_FILE or {"unsettled", "diverged"} & {*faults}):
                failed += 1
                print(f"{', '.join(faults)}: --first {seed} --count 1 --carrier {carrier}", file=sys.stderr, flush=True)
            if done % 5000 == 0:
                print(f"{done:,} played, {failed} failed", file=sys.stderr, flush=True)

    print(table(totals))
    print(f"{args.count:,} schedules in {time.monotonic() - started:.0f} s; {failed} failed.", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
