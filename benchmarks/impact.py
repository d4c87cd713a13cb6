"""`riverhead impact`: its time on 1,000 models, the time of a keyed diff, and how much of a project it reports.

The diff makes its database on the server that RIVERHEAD_TEST_POSTGRES names.
"""

import argparse
import shutil
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path
from statistics import median

from benchmarks.harness import DBT, RIVERHEAD, SHARED, measure
from riverhead import Riverhead
from tests.support.branches import BuiltTwice
from tests.support.built import DAYS
from tests.support.engines import duckdb_engine, new_postgres_database, postgres_engine
from tests.support.random_edits import EDITS, EditedProject, demo_shop

COLUMNS = ("created_at", "customer_id", "country", "channel", "status", "cents", "coupon", "email")
BY_HAND = (
    "select count(*) filter (where b.id is null), count(*) filter (where a.id is null), "
    + ", ".join(f"count(*) filter (where a.id = b.id and a.{name} is distinct from b.{name})" for name in COLUMNS)
    + " from m as b full join m_1 as a on a.id = b.id"
)


def seconds(work):
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def static(_):
    measure([sys.executable, SHARED / "workload" / "make_project.py", ".", "--models", "1000"])
    measure([DBT, "compile", "--target-path", "state"])
    measure([RIVERHEAD, "ingest", "state"])
    profile, files = Path("profiles.yml"), sorted(Path("models/bronze").glob("*.sql"))
    profile.write_text(profile.read_text().replace("analytics", "pr_7"))
    print("| models edited | reached | time | time / `dbt ls -s state:modified+` |")
    for count in (1, 40, 400):
        for file in files[:count]:
            file.write_text(file.read_text().replace(", amount,", ", 2 * amount as amount,"))
        measure([DBT, "compile"])
        reached = sum(each.type == "model" for each in Riverhead().impact(diff=False).reached())
        own = seconds(lambda: measure([RIVERHEAD, "impact", "--no-diff"]))
        listing = measure([DBT, "ls", "-s", "state:modified+", "--state", "state"]).seconds
        print(f"| {count} | {reached} | {own:.2f} s | {own / listing:.2f} |", flush=True)


@contextmanager
def postgres(_):
    with new_postgres_database() as url, postgres_engine(url) as engine:
        yield engine


def diff(_):
    print("| engine | by hand | the diff | ratio |")
    for make in (duckdb_engine, postgres):
        with tempfile.TemporaryDirectory() as folder, chdir(folder), make(Path(folder)) as engine:
            sql, riverhead = f"select id, {', '.join(COLUMNS)} from {{orders}}", Riverhead()
            built = BuiltTwice(engine, riverhead, sql, ("unique", "id"), daily=2_000_000 // DAYS)
            found = built.diff("cents,", "case when country = 'FR' then 100 * cents else cents end as cents,")
            assert found.segment and found.rows_changed == sum(engine.execute(BY_HAND)[0])
            engine.execute("vacuum analyze")
            by_hand = seconds(lambda: engine.execute(BY_HAND))
            own = seconds(riverhead.impact) - seconds(lambda: riverhead.impact(diff=False))  # noqa: B023
            print(f"| {engine.name} | {by_hand:.2f} s | {own:.2f} s | {own / by_hand:.2f} |", flush=True)


def edits(options):
    project = EditedProject(shutil.copytree(options.project, Path("p").absolute()) if options.project else demo_shop())
    print("| edits | trials | tables that differ | missed | false breaks | reported | `state:modified+` | ratio |")
    for name, kinds, count in (("one column", ["column"], 1), ("three of any kind", list(EDITS), 3)):
        trials = [project.trial(seed, kinds, count) for seed in range(options.trials)]
        for trial in (each for each in trials if each.missed or each.false_breaks):
            print(trial, file=sys.stderr)
        differing, reported, selected = (sum(each[at] for each in trials) for at in (3, 4, 5))
        wrong = f"{sum(len(each.missed) for each in trials)} | {sum(len(each.false_breaks) for each in trials)}"
        sizes = f"{reported} | {selected} | {reported / selected:.2f}"
        print(f"| {name} | {len(trials)} | {differing} | {wrong} | {sizes} |", flush=True)


def main():
    parts = {part.__name__: part for part in (static, diff, edits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--project", type=lambda text: Path(text).absolute(), help="on DuckDB, with its sources loaded")
    parser.add_argument("--trials", type=int, default=20)
    options = parser.parse_args()
    for part in [parts[options.only]] if options.only else parts.values():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            part(options)


if __name__ == "__main__":
    main()
