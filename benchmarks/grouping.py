"""What failures add to an ingest, beside a green run: 2,000 in the large workload, and one on each model of a chain."""

import argparse
import shutil
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from benchmarks.harness import RIVERHEAD, measure
from benchmarks.ingest import workload
from riverhead import Riverhead
from tests.support.project import chain


def cpu_of_chain(models, failing):
    """Return the seconds of CPU that a second run of a chain takes to record, and the number of incidents."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        project, riverhead = chain(models), Riverhead(Path(scratch) / "store.db")
        riverhead.ingest(project.build())
        today = project.build({name: "fail" for name in project.nodes if failing and name.startswith("not_null")})
        start = time.process_time()
        riverhead.ingest(today)
        return time.process_time() - start, len(riverhead.incidents())


def chains():
    cpu_of_chain(2, failing=True)  # loads the SQL parser
    print("| models in the chain | CPU if green | CPU if all fail | incidents |")
    for models in (200, 1_000, 2_000):
        (green, _), (red, incidents) = (cpu_of_chain(models, failing) for failing in (False, True))
        print(f"| {models} | {green:.2f} s | {red:.2f} s | {incidents} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="keeps the real dbt build between runs")
    parser.add_argument("--chains-only", action="store_true")
    options = parser.parse_args()
    chains()
    if options.chains_only:
        return
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        work, yesterday = options.work or scratch, scratch / "yesterday.db"
        measure([RIVERHEAD, "ingest", workload(work, scratch / "run", day=-1)], RIVERHEAD_STORE=yesterday)
        print("| failures | time | memory | incidents |")
        for failures in (0, 2_000):
            store = shutil.copy(yesterday, scratch / f"{failures}.db")
            today = workload(work, scratch / "run", failures=failures)
            used = measure([RIVERHEAD, "ingest", today], RIVERHEAD_STORE=store)
            print(
                f"| {failures} | {used.seconds:.1f} s | {used.megabytes:.0f} MB | {len(Riverhead(store).incidents())} |"
            )


if __name__ == "__main__":
    main()
