"""Each kind of query that an investigation sends, on few rows, in the dialects of the hosted warehouses."""

import pytest

from tests.support.built import CUSTOMERS, Built
from tests.support.engines import on

pytestmark = on("fakesnow", "chdb", "zetasql")


def doubled_rows(shop):
    shop.check("unique", "sales", "order_id").night(-1).tonight().tonight("country = 'FR'").night(0)


def doubling_edit(shop):
    shop.check("unique", "sales", "order_id").night(-1).tonight()
    shop.edit("stg_customers", "{customers}", "{customers} union all select id, tier from {customers}").night(0)


def lost_parent(shop):
    shop.check("relationships", "sales", "customer_id", to="stg_customers", field="customer_id").night(-1)
    shop.engine.execute("drop table customers")
    shop.engine.execute(f"create table customers as {CUSTOMERS} and i <> 7")
    shop.tonight().night(0)


def moved_metric(shop):
    shop.singular("plausible", "select * from {daily} where mean_amount > 500").night(-1)
    shop.tonight(cents=("country = 'FR'", "cents * 100")).night(0)


def lost_rows(shop):
    shop.watch("sales", "volume").night(0).tonight("country = 'DE'").night(1)


@pytest.mark.parametrize(
    ("fault", "origin"),
    [
        (doubled_rows, "orders"),
        (doubling_edit, "stg_customers"),
        (lost_parent, "customers"),
        (moved_metric, "orders"),
        (lost_rows, "orders"),
    ],
)
@pytest.mark.long("fakesnow")
def test_the_origin_is_found_and_its_query_can_be_pasted(engine, local, monkeypatch, fault, origin):
    monkeypatch.setenv("RIVERHEAD_DEBUG", "1")
    fault(shop := Built(engine, local, daily=30 if fault is lost_rows else 5))
    assert shop.found()[0] == origin
    found = shop.incident().investigation
    assert "The query failed." not in [step.answer for step in found.steps]
    assert fault is lost_parent or engine.run(found.query)
