"""The time that `riverhead run` adds to its dbt child.

dbt's own time varies by more than we add, so both are taken from the same run: a shell between us and dbt
notes when dbt starts and ends. Plain dbt is timed too, to show any slowing of the child itself.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.harness import DBT, RIVERHEAD, make_project, measure, new_store
from benchmarks.large_workload import write_workload

TIMED = 'echo $EPOCHREALTIME > child.time; "$@"; status=$?; echo $EPOCHREALTIME >> child.time; exit $status'
COMMANDS = {"full build": ["build"], "one model": ["run", "-s", "gold_sales_0000"]}


def wrapped(project, store, arguments):
    command = [RIVERHEAD, "run", "--", "bash", "-c", TIMED, "timed", DBT, *arguments]
    total = measure(command, project, RIVERHEAD_STORE=store).seconds
    start, end = (float(line.replace(",", ".")) for line in (project / "child.time").read_text().split())
    return end - start, total - (end - start)


def add_history(project, store, days):
    """One real build, moved to each of the days before."""
    measure([DBT, "build", "--target-path", "built"], project)
    for day in range(-days, 0):
        moved = write_workload(project / "built", project.parent / "moved", copies=None, day=day)
        measure([RIVERHEAD, "ingest", moved], project, RIVERHEAD_STORE=store)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--warn-every", type=int, nargs="+", default=[0, 10])
    parser.add_argument("--history-days", type=int, default=90)
    parser.add_argument("--postgres", action="store_true", help="keep the store in Postgres")
    options = parser.parse_args()
    print("| workload | command | dbt alone | dbt as our child | added | added / child |")
    for warn_every in options.warn_every:
        with tempfile.TemporaryDirectory() as scratch, new_store(Path(scratch), options.postgres) as store:
            project = make_project(Path(scratch) / "project", warn_every)
            add_history(project, store, options.history_days)
            for name, arguments in COMMANDS.items():
                alone, children, added = [], [], []
                for _ in range(options.runs):
                    alone.append(measure([DBT, *arguments], project).seconds)
                    child, extra = wrapped(project, store, arguments)
                    children.append(child)
                    added.append(extra)
                share = median(extra / child for extra, child in zip(added, children, strict=True))
                times = " | ".join(f"{median(series):.2f} s" for series in (alone, children, added))
                print(f"| --warn-every {warn_every} | {name} | {times} | {share:.1%} |", flush=True)


if __name__ == "__main__":
    main()
