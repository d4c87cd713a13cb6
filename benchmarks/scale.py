"""A year of daily runs of 1,000 models and 3,000 tests, beside 37 days and half a year of them."""

import argparse
import json
import random
import shutil
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import httpx
import psycopg

from benchmarks.harness import RIVERHEAD, measure, new_store
from benchmarks.large_workload import real_artifacts, write_workload
from benchmarks.pages import ADDRESSES, browse, serving, things
from riverhead import Riverhead

LENGTHS, COPIES, ROUNDS = (37, 183, 365), 5, 5
COMMANDS = {"status": ["status", "--json"], "search": ["search", "--json", "has_active_incident = true"]}


def days_run(real, out, day):
    """Five tests fail on one day in four, and 20 from yesterday on. A model is edited each week."""
    failures, seed = (20, 0) if day >= -1 else (5 * (day % 4 == 0), day)
    write_workload(real, out, COPIES, failures, day, seed=seed)
    manifest, results = (json.loads((out / name).read_bytes()) for name in ("manifest.json", "run_results.json"))
    models = sorted(key for key in manifest["nodes"] if key.startswith("model."))
    for key in models[: 53 + min(day, 0) // 7]:
        manifest["nodes"][key]["raw_code"] += "\n-- edited"
    chance = random.Random(day)
    for result in results["results"]:
        result["execution_time"] *= chance.uniform(0.8, 1.25)
    (out / "manifest.json").write_text(json.dumps(manifest))
    (out / "run_results.json").write_text(json.dumps(results))
    return out


def record_days(work, folder, store, days):
    riverhead = Riverhead(store)
    for day in range(-days, 0):
        riverhead.ingest(days_run(real_artifacts(work), folder / "run", day), use_env=False)


def history(work, days):
    folder = work / f"scale-{days}"
    if not (folder / "done").exists():
        shutil.rmtree(folder, ignore_errors=True)
        record_days(work, folder, folder / "store.db", days)
        (folder / "done").touch()
    return folder / "store.db"


def fill(store, work, folder, days):
    """Give the store its history, and return its size in bytes. On Postgres that is the whole database's."""
    if "://" not in store:
        return Path(shutil.copy(history(work, days), store)).stat().st_size
    record_days(work, folder, store, days)
    with psycopg.connect(store) as db:
        return db.execute("select pg_database_size(current_database())").fetchone()[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="keeps the dbt build and the histories between runs")
    parser.add_argument("--lengths", type=int, nargs="+", default=LENGTHS, help="of the histories, in days")
    parser.add_argument("--postgres", action="store_true", help="keep the stores in Postgres")
    options = parser.parse_args()
    figures = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folders = {days: Path(name, str(days)) for days in options.lengths}
        stores = {days: stack.enter_context(new_store(folder, options.postgres)) for days, folder in folders.items()}
        for days, folder in folders.items():
            folder.mkdir()
            figures["store, MB"][days] = [fill(stores[days], options.work, folder, days) / 1e6]
        # The lengths take turns, so that a busy moment hits all alike.
        for day in range(ROUNDS):
            run = days_run(real_artifacts(options.work), Path(name, "run"), day)
            for step, words in {"ingest": ["ingest", run], **COMMANDS}.items():
                for days, folder in folders.items():
                    used = measure([RIVERHEAD, *words], folder, allowed=(0, 1), RIVERHEAD_STORE=stores[days])
                    figures[f"{step}, ms"][days].append(1000 * used.seconds)
        for days, folder in 2 * list(folders.items()):
            with serving(folder, stores[days]) as url, httpx.Client(base_url=url, timeout=60) as client:
                for address, times in browse(client, things(client), lambda t: len(t[ADDRESSES[-1]]) < 8).items():
                    figures[f"`{address}`, ms"][days] += times
    print(f"| | {' | '.join(f'{days} days' for days in folders)} | last / first |")
    for what, by_length in figures.items():
        medians = [median(by_length[days]) for days in folders]
        print(f"| {what} | {' | '.join(f'{each:,.0f}' for each in medians)} | {medians[-1] / medians[0]:.2f} |")


if __name__ == "__main__":
    main()
