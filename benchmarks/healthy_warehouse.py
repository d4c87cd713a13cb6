"""Automatic monitors on a generated warehouse whose loads come at night: once healthy, once with faults.

Each table gets a day's rows at its own time between 01:00 and 05:00 of the next day, give or take a quarter of an hour,
and one load in fifty is an hour late. `riverhead monitor` runs each hour.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb
import numpy as np
import yaml

from benchmarks.generated_warehouse import KINDS, REPLAY_DAYS, TABLES, make_warehouse
from riverhead import Riverhead

SETTINGS = {
    "connection": {"type": "duckdb", "path": "warehouse.duckdb"},
    "monitors": [{"select": "type = 'table'", "monitors": ["automatic"]}],
}


def load(statements):
    with duckdb.connect("warehouse.duckdb") as db:
        db.execute("attach 'lake.duckdb' as lake (read_only); create schema if not exists raw")
        for statement in statements:
            db.execute(statement)


def replay(seed, days, every, *, faults):
    """Return the injected faults, the tables and days that were flagged, and all incidents."""
    rng = np.random.default_rng(seed)
    usual_hours = rng.uniform(1, 5, len(TABLES))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        injected = make_warehouse("lake.duckdb", seed, faults=faults)
        load(f"create table raw.{name} as from lake.raw.{name} where created_at < '{days[0]}'" for name in TABLES)
        Path("riverhead.yml").write_text(yaml.safe_dump(SETTINGS))
        riverhead, flagged, seconds = Riverhead("store.db", on_warning=lambda _: None), set(), []
        for day in days:
            delays = rng.normal(0, 0.25, len(TABLES)) + (rng.random(len(TABLES)) < 0.02)
            waiting = dict(zip(TABLES, usual_hours + delays, strict=True))
            for hour in range(7 % every, 24, every):
                if arrived := [name for name, at in waiting.items() if at <= hour]:
                    load(
                        f"insert into raw.{name} from lake.raw.{name} where created_at::date = '{day}'"
                        for name in arrived
                    )
                    waiting = {name: at for name, at in waiting.items() if at > hour}
                start = time.perf_counter()
                report = riverhead.monitor(
                    as_of=datetime(day.year, day.month, day.day, hour, tzinfo=UTC) + timedelta(1)
                )
                seconds.append(time.perf_counter() - start)
                assert not any(result.outcome == "error" for result in report.results)
                failing = (
                    result for result in report.results if result.outcome == "fail" and str(day) in result.message
                )
                flagged |= {(result.resource.rpartition(".")[2], day) for result in failing}
        series = "select distinct full_table_name, metric_name, column_name, dimension, dimension_value"
        [counted] = riverhead.sql(f"select count(*) as n from ({series} from data_monitoring_metrics)")
        first, *later = seconds
        print(f"{counted['n']} series; first run {first:.0f} s, later ones {sum(later) / len(days):.0f} s a day")
        return [fault for fault in injected if fault.day in days], flagged, riverhead.incidents(include_resolved=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--weeks", type=int, default=8, choices=range(1, 9))
    parser.add_argument("--every", type=int, default=1, metavar="HOURS", help="between runs")
    parser.add_argument("--only", choices=["healthy", "faults"])
    options = parser.parse_args()
    days = REPLAY_DAYS[: 7 * options.weeks]

    if options.only != "faults":
        _, _, incidents = replay(options.seed, days, options.every, faults=False)
        print(f"Healthy: {len(incidents)} incidents in {options.weeks} weeks", flush=True)
        for incident in incidents:
            print(f"  {incident.title}: {incident.findings[0].message.splitlines()[0]}")
    if options.only != "healthy":
        injected, flagged, incidents = replay(options.seed, days, options.every, faults=True)
        caught = Counter(fault.kind for fault in injected if (fault.table, fault.day) in flagged)
        kept = [incident for incident in incidents if not incident.merged_into]
        print(f"With faults: {caught.total()} of {len(injected)} caught the next day, in {len(kept)} incidents")
        for kind in KINDS:
            print(f"  {kind}: {caught[kind]} of {sum(fault.kind == kind for fault in injected)}")


if __name__ == "__main__":
    main()
