"""Ingest of the large workload, day after day, beside `json.loads` of the same files."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.harness import RIVERHEAD, measure, new_store

PARSE = "import json, pathlib, sys; [json.loads(f.read_bytes()) for f in pathlib.Path(sys.argv[1]).iterdir()]"
# Pipeline metrics are put off in a store's first runs, so only the last step is a usual day.
STEPS = [("first", -9), ("same files again", None), ("next day's run", -8), *((None, day) for day in range(-7, 0))]
STEPS += [("tenth day's run", 0)]


def workload(work, out, **options):
    """Written by another process, whose memory would otherwise be counted as our children's."""
    flags = [word for name, value in options.items() for word in (f"--{name}", str(value))]
    measure([sys.executable, "-m", "benchmarks.large_workload", out, "--work", work, *flags])
    return out


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="keeps the real dbt build between runs")
    parser.add_argument("--postgres", action="store_true", help="keep the store in Postgres")
    parser.add_argument("--copies", type=int, default=50, help="of the project of 200 models")
    options = parser.parse_args()
    print("| files | step | time | memory | time / json.loads |")
    with tempfile.TemporaryDirectory() as name, new_store(Path(name), options.postgres) as store:
        folder = Path(name, "run")
        for step, day in STEPS:
            if day is not None:  # each workload is a new invocation
                workload(options.work or Path(name), folder, copies=options.copies, day=day)
            used = measure([RIVERHEAD, "ingest", folder], name, RIVERHEAD_STORE=store)
            if step:
                size = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
                baseline = median(measure([sys.executable, "-c", PARSE, folder]).seconds for _ in range(3))
                figures = f"{used.seconds:.1f} s | {used.megabytes:.0f} MB | {used.seconds / baseline:.1f}"
                print(f"| {size:.0f} MB | {step} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
