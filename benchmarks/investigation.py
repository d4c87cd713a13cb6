"""Investigations of six faults in a Postgres table of two million rows, and in one with a hundredth of the rows.

Each is timed beside one scan of a column. It makes its databases on the server that RIVERHEAD_TEST_POSTGRES names.
"""

import tempfile
import time
from contextlib import chdir
from statistics import median

from benchmarks.harness import RIVERHEAD, measure
from riverhead import Riverhead
from tests.support.built import DAYS, Built
from tests.support.engines import new_postgres_database, postgres_engine

FRENCH = "country = 'FR'"
FAULTS = {
    "a doubled segment": lambda shop: shop.tonight().tonight(FRENCH),
    "nulls": lambda shop: shop.tonight(cents=(FRENCH, "null")),
    "unknown values": lambda shop: shop.tonight(status=("channel = 'app'", "'PAID'")),
    "orphan keys": lambda shop: shop.tonight(customer_id=("channel = 'app'", "customer_id + 1000")),
    "a change of unit": lambda shop: shop.tonight(cents=(FRENCH, "cents * 100")),
    "an edit": lambda shop: shop.tonight().edit("stg_customers", "{customers}", "{customers} where tier = 'basic'"),
}


def investigations(rows):
    """Yield each fault's name, its investigation, the command's peak memory, and the seconds of a scan."""
    with (
        new_postgres_database() as url,
        postgres_engine(url) as engine,
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
    ):
        shop = Built(engine, Riverhead(on_warning=lambda _: None), rows // DAYS).check("unique", "sales", "order_id")
        shop.check("not_null", "sales", "amount").check("not_null", "sales", "tier")
        shop.check("accepted_values", "sales", "status", values=["open", "paid"])
        shop.singular("plausible", "select * from {daily} where mean_amount > 500")
        shop.settings(investigation={"enabled": False})
        for number, (name, damage) in enumerate(FAULTS.items()):
            shop.riverhead.ingest(shop.build(hour=24 * (2 * number - 1)))
            damage(shop).night(2 * number)
            engine.execute("analyze")
            start = time.perf_counter()
            engine.execute("select count(distinct country) from orders")
            seconds = time.perf_counter() - start
            usage = measure([RIVERHEAD, "incidents", "investigate", shop.incident().id], allowed=(0, 1))
            yield name, shop.incident().investigation, usage.megabytes, seconds
            engine.execute(f"delete from orders where id >= {DAYS * shop.daily}")


def main():
    for rows in (20_000, 2_000_000):
        print(f"\n{rows:,} rows\n| fault | state | queries | time | time / a scan | peak memory |")
        counts = []
        for name, found, megabytes, scan in investigations(rows):
            counts.append(found.queries)
            cost = f"{found.queries} | {found.seconds:.1f} s | {found.seconds / scan:.1f} | {megabytes:.0f} MB"
            print(f"| {name} | {found.state} | {cost} |", flush=True)
        print(f"Median: {median(counts):g} queries.")


if __name__ == "__main__":
    main()
