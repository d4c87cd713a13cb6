"""`store copy`, `doctor` and `prune` on 10,000 models with 30 daily runs, and how long another writer waits."""

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.harness import RIVERHEAD, measure
from benchmarks.large_workload import daily_history
from riverhead import Riverhead
from riverhead.store.database import Store
from riverhead.store.locks import lock_scope


def longest_wait(location, pruning):
    longest = 0
    with closing(Store(location)) as store:
        while not pruning.done():
            start = time.perf_counter()
            with store.writing() as db:
                lock_scope(db, 1)
            longest = max(longest, time.perf_counter() - start)
            time.sleep(0.5)
    return longest


def run(location, *words, allowed=(0,)):
    before = sum(os.times()[2:4])
    usage = measure([RIVERHEAD, *words], tempfile.gettempdir(), allowed, RIVERHEAD_STORE=location)
    return f"{usage.seconds:.0f} s | {sum(os.times()[2:4]) - before:.0f} s | {usage.megabytes:.0f} MB"


def size(location):
    [row] = Riverhead(location).sql("select count(*) as n from results")
    return f"{row['n']:,} results" + ("" if "://" in location else f" in {Path(location).stat().st_size / 1e6:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="keeps the dbt build and the history between runs")
    parser.add_argument("--postgres", help="the URL of an empty database")
    options = parser.parse_args()
    history = daily_history(options.work.absolute(), 50, 30, 2_000)
    print("| command | store | time | processor | memory | |")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        stores = {"SQLite": f"{scratch}/store.db"} | ({"Postgres": options.postgres} if options.postgres else {})
        for kind, store in stores.items():
            print(f"| store copy | {kind} | {run(store, 'store', 'copy', history, store)} | {size(store)} |")
            print(f"| doctor | {kind} | {run(store, 'doctor', allowed=(0, 1))} | |")  # the job may be overdue by now
            print(f"| prune --dry-run | {kind} | {run(store, 'prune', '--days', '7', '--dry-run')} | |")
            pruning = pool.submit(run, store, "prune", "--days", "7")
            wait = f"a writer waited at most {longest_wait(store, pruning):.1f} s"
            print(f"| prune | {kind} | {pruning.result()} | {size(store)}; {wait} |")


if __name__ == "__main__":
    main()
