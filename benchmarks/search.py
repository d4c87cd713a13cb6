"""EQL on the large workload with 2,000 failures, in one process, beside a bare scan of the resources' table."""

import argparse
import json
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import psycopg

from benchmarks.harness import RIVERHEAD, measure, new_store
from benchmarks.ingest import workload
from riverhead import Riverhead

QUERIES = [
    "false",
    "name = 'gold_sales_c07_0004'",
    "active_incidents_count > 1 and type = 'dbt_model'",
    "type = 'dbt_model' and 'finance' in tags and 'gold' in tags and has_active_incident is true",
    "type = 'dbt_model' and meta.owner = 'sales@example.com' and name contains 'c07'",
    "gold_sales_c07",
    "has_active_incident = true and type = 'dbt_model'",
    "has upstream(id = 'source.bench.raw.events_c07_0003')",
    "type = 'dbt_exposure' and has upstream(has_active_incident = true)",
    "type = 'dbt_source' and has downstream(type = 'dbt_exposure' and name contains '0003', 4)",
    "has upstream_fields(id = 'dbt_column.model.bench.bronze_sales_c07_0000.amount')",
]


def timed(action):
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="keeps the real dbt build between runs")
    parser.add_argument("--postgres", action="store_true", help="keep the store in Postgres")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, new_store(Path(name), options.postgres) as store:
        scratch = Path(name)
        measure(
            [RIVERHEAD, "ingest", workload(options.work or scratch, scratch / "run", failures=2_000)],
            RIVERHEAD_STORE=store,
        )
        with closing((psycopg if options.postgres else sqlite3).connect(store)) as db:
            scan = median(
                timed(lambda: db.execute("select count(*) from resources where name like '%x%'").fetchall())
                for _ in range(5)
            )
            [total] = db.execute("select count(*) from resources").fetchone()
        print(f"{total:,} resources; a bare scan takes {scan:.0f} ms")
        riverhead = Riverhead(store)
        riverhead.search("false")
        print("| query | rows | first time | median of five more | / scan |")
        for query in QUERIES:
            first, *later = (timed(lambda query=query: riverhead.search(query)) for _ in range(6))
            usual, rows = median(later), len(riverhead.search(query))
            print(f"| `{query}` | {rows} | {first:.0f} ms | {usual:.0f} ms | {usual / scan:.1f} |")

        edited = workload(options.work or scratch, scratch / "edited", failures=2_000, day=1)
        manifest = json.loads((edited / "manifest.json").read_bytes())
        (edited / "run_results.json").unlink()
        for key in sorted(key for key in manifest["nodes"] if key.startswith("model."))[::100]:
            manifest["nodes"][key]["compiled_code"] += "\n-- edited"
        (edited / "manifest.json").write_text(json.dumps(manifest))
        measure([RIVERHEAD, "ingest", edited], RIVERHEAD_STORE=store)
        used = measure([RIVERHEAD, "search", QUERIES[-1]], RIVERHEAD_STORE=store)
        print(f"The last query as a command, after an edit of 100 models: {used.seconds:.1f} s")


if __name__ == "__main__":
    main()
