"""The time, peak memory and store size of a `columns` monitor with many series, at its first run and on later days."""

import argparse
import sqlite3
import tempfile
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import duckdb
import yaml

from benchmarks.harness import RIVERHEAD, measure

FIRST_DAY, DAYS, ROWS_A_SEGMENT = date(2026, 1, 1), 62, 2


def load_days(folder, days, columns, segments):
    """Load days of rows, in which each column is a random number."""
    values = ", ".join(f"hash(day, i, {n}) % 100000 / 100 as c{n}" for n in range(columns))
    rows = f"range({days}) as days(day), range({segments * ROWS_A_SEGMENT}) as numbers(i)"
    time = f"timestamp '{FIRST_DAY}' + to_days(day::int) + to_seconds(i)"
    query = f"select {time} as ts, 's' || i % {segments} as shop, {values} from {rows}"
    with duckdb.connect(folder / "shop.duckdb") as db:
        db.execute(f"create table events as {query}")


def run(folder, name, days, *options):
    usage = measure(
        [RIVERHEAD, "monitor", "--as-of", f"{FIRST_DAY + timedelta(days)}T06:00:00Z", *options], folder, (0, 1)
    )
    store = next(folder.rglob("store.db"))
    with closing(sqlite3.connect(store)) as db:
        series, points = (db.execute(f"select count(*) from {table}").fetchone()[0] for table in ("series", "points"))
    size = f"{store.stat().st_size / 1e6:.2f} MB"
    print(
        f"| {name} | {series:,} | {points:,} | {usage.seconds:.1f} s | {usage.megabytes:.0f} MB | {size} |", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--columns", type=int, default=20)
    parser.add_argument("--segments", type=int, default=100)
    parser.add_argument("--days", type=int, default=3, help="the days to add after the first run")
    options = parser.parse_args()
    monitor = {"type": "columns", "dimensions": ["shop"], "max_segments": options.segments}
    entry = {"select": "name = 'events'", "time_column": "ts", "monitors": [monitor]}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = {"connection": {"type": "duckdb", "path": "shop.duckdb"}, "monitors": [entry]}
        (folder / "riverhead.yml").write_text(yaml.safe_dump(settings))
        load_days(folder, DAYS + options.days, options.columns, options.segments)
        print("| run | series | points | time | peak memory | store |")
        run(folder, "first", DAYS)
        if options.days:
            run(folder, "the same day again", DAYS)
        for day in range(1, options.days + 1):
            run(folder, f"day {day}", DAYS + day)


if __name__ == "__main__":
    main()
