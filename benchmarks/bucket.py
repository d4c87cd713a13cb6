"""The time that `riverhead run` adds to dbt with a store in a bucket, by the store's size.

It needs RIVERHEAD_TEST_S3, as the tests do. The store has real history, and is padded to each size with random bytes:
the cost of a bucket depends on the size alone.
"""

import argparse
import sqlite3
import tempfile
import uuid
from contextlib import closing
from pathlib import Path
from statistics import median

from obstore.store import S3Store

from benchmarks.harness import DBT, RIVERHEAD, make_project, measure
from benchmarks.run_overhead import COMMANDS, TIMED, add_history
from tests.support.buckets import NAME, S3, SECRET, variables

MIB = 1024**2


def added(project, **environ):
    command = [RIVERHEAD, "run", "--", "bash", "-c", TIMED, "timed", DBT, *COMMANDS["one model"]]
    total = measure(command, project, **environ).seconds
    start, end = (float(line.replace(",", ".")) for line in (project / "child.time").read_text().split())
    return total - (end - start)


def pad(file, size):
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS padding (bytes)")
        db.executemany("INSERT INTO padding VALUES (randomblob(?))", [(MIB,)] * ((size - file.stat().st_size) // MIB))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--mib", type=int, nargs="+", default=[10, 50, 100])
    parser.add_argument("--history-days", type=int, default=8)
    options = parser.parse_args()
    if not S3:
        parser.error("set RIVERHEAD_TEST_S3 to the URL of what .ci/s3 starts")
    objects = S3Store(
        NAME, access_key_id="writer", secret_access_key=SECRET, endpoint=S3, client_options={"allow_http": True}
    )
    with tempfile.TemporaryDirectory() as scratch:
        project = make_project(Path(scratch) / "project")
        file, sizes = project / ".riverhead" / "store.db", []
        for _ in range(2):
            add_history(project, file, options.history_days)
            sizes.append(file.stat().st_size)
        print(f"A full build adds {(sizes[1] - sizes[0]) / options.history_days / MIB:.2f} MiB to the store.")
        print("| store | `run` adds, with a file | with a bucket | `status`, with a file | with a bucket |")
        for mib in sorted(options.mib):
            pad(file, mib * MIB)
            key = f"{uuid.uuid4().hex}/store.db"
            objects.put(key, file)
            places = ({}, variables(S3) | {"RIVERHEAD_STORE": f"s3://{NAME}/{key}"})
            times = [
                [added(project, **place) for place in places]
                + [measure([RIVERHEAD, "status"], project, **place).seconds for place in places]
                for _ in range(options.runs)
            ]
            print(
                f"| {mib} MiB | {' | '.join(f'{median(each):.1f} s' for each in zip(*times, strict=True))} |",
                flush=True,
            )
            objects.delete([key, f"{key}.lease"])


if __name__ == "__main__":
    main()
