"""`riverhead monitor` on two million rows in Postgres, beside one hand-written scan for the same metrics.

It loads `../shared/workload/events.sql` into a new database on the server that RIVERHEAD_TEST_POSTGRES names.
"""

import argparse
import os
import shutil
import tempfile
import time
from contextlib import chdir
from datetime import datetime
from pathlib import Path
from statistics import median

import psycopg
import yaml

from benchmarks.harness import RIVERHEAD, SHARED, measure
from riverhead import Riverhead

DATABASE = "riverhead_benchmark"
MONITORS = ["volume", "freshness", {"type": "dimension", "dimensions": ["country"]}, "columns"]
DECLARED, AUTOMATIC = {"time_column": "ts", "monitors": MONITORS}, {"monitors": ["automatic"]}
NIGHTS = ("2026-12-24T06:00:00Z", "2026-12-25T06:00:00Z")


def floor_seconds(db, days):
    query = (SHARED / "workload" / "floor.sql").read_text().replace(":days", str(days))
    start = time.perf_counter()
    db.execute(query).fetchall()
    return time.perf_counter() - start


def two_nights(db, table, options):
    """Return the usage of the first scan and of the next night's, and the seconds of that night inside one process."""
    connection = {"type": "postgres", "host": db.info.host, "port": db.info.port, "user": db.info.user}
    connection |= {"password": db.info.password or "", "dbname": DATABASE}
    entry = {"select": f"type = 'table' and name = '{table}'", **options}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("riverhead.yml").write_text(yaml.safe_dump({"connection": connection, "monitors": [entry]}))
        first = measure([RIVERHEAD, "monitor", "--as-of", NIGHTS[0]], allowed=(0, 1))
        shutil.copytree(".riverhead", "copy")
        night = measure([RIVERHEAD, "monitor", "--as-of", NIGHTS[1]], allowed=(0, 1))
        start = time.perf_counter()
        Riverhead("copy/store.db").monitor(as_of=datetime.fromisoformat(NIGHTS[1]))
        return first, night, time.perf_counter() - start


def report(db, runs):
    whole, two_days = (median(floor_seconds(db, days) for _ in range(runs)) for days in (60, 2))
    print("| monitors | first scan | the next night | that night, without start-up |")
    print(f"| floor.sql | {whole:.2f} s | {two_days:.2f} s | |")
    for name, options in (("declared", DECLARED), ("automatic", AUTOMATIC)):
        firsts, nights, inside = zip(*(two_nights(db, "events", options) for _ in range(runs)), strict=True)
        times = (median(each.seconds for each in firsts), median(each.seconds for each in nights), median(inside))
        print(f"| {name} | {' | '.join(f'{seconds:.2f} s' for seconds in times)} |")
    small = two_nights(db, "few_events", AUTOMATIC)[0]
    print(f"Allowed for a night: {1.3 * two_days + 1:.2f} s.")
    print(f"Peak memory: {firsts[0].megabytes:.0f} MB; with a hundredth of the rows, {small.megabytes:.0f} MB.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs, url = parser.parse_args().runs, os.environ["RIVERHEAD_TEST_POSTGRES"]
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {DATABASE}")
        try:
            with psycopg.connect(url, dbname=DATABASE, autocommit=True) as db:
                load, _, vacuum = (SHARED / "workload" / "events.sql").read_text().rpartition("vacuum")
                db.execute(load)
                db.execute(f"vacuum {vacuum}")
                db.execute("create table raw.few_events as select * from raw.events where id % 100 = 0")
                report(db, runs)
        finally:
            server.execute(f"DROP DATABASE {DATABASE} WITH (FORCE)")


if __name__ == "__main__":
    main()
