"""Where investigations find that bad rows began. They are the same on each engine."""

import pytest

from tests.support.built import CUSTOMERS, MODELS, Built
from tests.support.engines import every_route_but, on

pytestmark = pytest.mark.long("postgres", "trino", "fakesnow", "chdb")
# ZetaSQL's reference engine takes minutes for so many rows, and the emulator cannot drop a view.
on_each = every_route_but("dbt-postgres", "zetasql", "bqemulator")
FRENCH = "country = 'FR'"


@pytest.fixture
def shop(engine, local, monkeypatch):
    monkeypatch.setenv("RIVERHEAD_DEBUG", "1")
    return Built(engine, local)


def rows_of_query(shop):
    return len(shop.engine.run(shop.incident().investigation.query))


@on_each
@pytest.mark.long("trino")
def test_a_doubled_segment_is_found_in_the_source_and_a_harmless_edit_is_cleared(shop):
    shop.check("unique", "sales", "order_id").night(-1)
    shop.tonight().tonight(FRENCH).edit("sales", "c.tier", "trim(c.tier) as tier").night(0)
    assert shop.found() == ("orders", None, {"country": ["FR"]})
    incident = shop.incident()
    assert (incident.title, *incident.reasons) == (
        "Duplicate rows in the source raw.orders",
        "60 rows were loaded more than once, since 2026-03-02 00:00 UTC. All have country = 'FR'.",
        "It reaches sales and 1 more model.",
        "The edit of sales did not cause it.",
    )
    found = incident.investigation
    assert [step.bad_rows for step in found.steps if step.bad_rows] == [120, 120, 120]
    assert (found.bad_share, found.good_share, rows_of_query(shop)) == (1, 0, 120)
    assert found.queries <= 12


@on("duckdb")
def test_duplicates_date_from_the_first_row_that_was_doubled(shop):
    shop.check("unique", "sales", "order_id").night(-1)
    shop.tonight().tonight(FRENCH)
    shop.engine.execute("create or replace table orders as select *, created_at as loaded_at from orders")
    [(first,)] = shop.engine.run(f"select min(created_at) from orders where created_at >= '2026-03-02' and {FRENCH}")
    shop.night(0)
    assert shop.incident().investigation.since.replace(tzinfo=None) == first


@on_each
@pytest.mark.parametrize(
    ("change", "column", "segment"),
    [
        ({"cents": (FRENCH, "null")}, "cents", {"country": ["FR"]}),
        ({"cents": ("id * 13 % 101 < 9", "null")}, "cents", {}),
        (
            {"status": ("channel = 'app' and country = 'US'", "'PAID'")},
            "status",
            {"country": ["US"], "channel": ["app"]},
        ),
        ({"customer_id": (FRENCH, "null")}, "customer_id", {"country": ["FR"]}),
        ({"customer_id": ("channel = 'app'", "customer_id + 1000")}, "customer_id", {"channel": ["app"]}),
        ({"cents": (FRENCH, "cents * 100")}, "cents", {"country": ["FR"]}),
    ],
)
@pytest.mark.long
def test_bad_values_are_followed_through_renames_casts_joins_and_aggregates(shop, change, column, segment):
    shop.check("not_null", "sales", "amount").check("not_null", "sales", "tier")
    shop.check("accepted_values", "sales", "status", values=["open", "paid"])
    shop.singular("plausible", "select * from {daily} where mean_amount > 500").night(-1)
    assert shop.tonight(**change).night(0).found() == ("orders", column, segment)
    assert rows_of_query(shop) == shop.incident().investigation.bad_rows


@on_each
@pytest.mark.parametrize(
    ("customers", "segment"),
    [
        (f"{CUSTOMERS} and i <> 7", {"id": ["7"]}),
        (f"{CUSTOMERS} union all {CUSTOMERS} and i % 4 = 0", {"tier": ["gold"]}),
    ],
)
@pytest.mark.long
def test_a_joined_table_that_loses_or_doubles_rows_is_the_origin(shop, customers, segment):
    shop.check("unique", "sales", "order_id").check("not_null", "sales", "tier")
    shop.check("relationships", "sales", "customer_id", to="stg_customers", field="customer_id").night(-1)
    shop.engine.execute("drop view stg_customers")
    shop.engine.execute("drop table customers")
    shop.engine.execute(f"create table customers as {customers}")
    shop.engine.execute("create view stg_customers as select 1 as x")
    assert shop.tonight().night(0).found() == ("customers", None, segment)


@on_each
@pytest.mark.parametrize(
    ("model", "old", "new", "words"),
    [
        ("sales", "c.customer_id = o.customer_id", "c.customer_id in (0, o.customer_id)", "a join adds 6,762"),
        ("stg_customers", "{customers}", "{customers} where tier = 'basic'", "the edit drops 13"),
        ("stg_orders", "/ 100.0", "* 1.0", "the count of bad rows is 0 instead of 92"),
    ],
)
def test_an_edit_is_the_origin_if_the_old_code_is_sound(shop, model, old, new, words):
    shop.check("unique", "sales", "order_id").check("not_null", "sales", "tier")
    shop.singular("plausible", "select * from {daily} where mean_amount > 500").night(-1)
    assert shop.tonight().edit(model, old, new).night(0).found()[0] == model
    assert words in shop.incident().reasons[0]
    assert rows_of_query(shop)


@on_each
@pytest.mark.parametrize(
    ("load", "column", "segment"),
    [
        ({"where": "country <> 'GB'"}, None, {"country": ["GB"]}),
        ({"where": "id * 13 % 101 < 50"}, None, {}),
        ({"where": "1 = 0"}, None, {}),
        ({"coupon": (FRENCH, "null")}, "coupon", {"country": ["FR"]}),
        ({"cents": ("channel = 'app'", "cents * 100")}, "cents", {"channel": ["app"]}),
        ({"country": ("channel = 'app'", "lower(country)")}, "country", {"channel": ["app"]}),
    ],
)
@pytest.mark.long
def test_what_only_a_monitor_sees_is_compared_with_earlier_loads(shop, load, column, segment):
    shop.settings(monitoring={"sources": True})
    shop.monitor(-1)
    assert shop.night(0).tonight(**load).night(1).found() == ("orders", column, segment)


@on("duckdb")
def test_a_monitor_of_a_model_is_followed_to_a_source_that_has_none(shop):
    shop.watch("sales", "volume").night(0)
    assert shop.tonight("country <> 'US'").night(1).found() == ("orders", None, {"country": ["US"]})


@on("duckdb")
def test_unions_and_ephemeral_models_are_followed(shop):
    shop.engine.execute("create table refunds as select 1000000 + i as id, 'web' as channel, 5 as cents from numbers")
    shop.table("refunds", columns=None)
    both = "select id, cents from {orders} union all select id, cents from {refunds}"
    shop.define("both", both, "ephemeral").define("ledger", "select id as entry_id, cents from {both}")
    pasted = f"with __dbt__cte__both as ({shop.nodes['both']['compiled_code']}) "
    shop.nodes["ledger"]["compiled_code"] = f"{pasted}select id as entry_id, cents from __dbt__cte__both"
    shop.check("not_null", "ledger", "cents").night(-1)
    shop.engine.execute("insert into refunds select 2000000 + i, 'app', null from numbers where i < 30")
    assert shop.night(0).found() == ("refunds", "cents", {"channel": ["app"]})


@on("duckdb")
def test_an_incremental_model_that_adds_rows_again_is_the_origin(shop):
    shop.define("sales", MODELS["sales"][1], "incremental").check("unique", "sales", "order_id").night(-1)
    shop.engine.execute("insert into sales select * from sales where order_id < 40")
    assert shop.night(0, keep=["sales"]).found() == ("sales", None, {})


@on("duckdb")
def test_two_faults_that_fail_one_table_are_two_incidents(shop):
    shop.check("not_null", "sales", "amount").check("not_null", "sales", "tier").night(-1)
    shop.engine.execute("update customers set tier = null where id < 3")
    shop.tonight(cents=(FRENCH, "null")).night(0)
    found = [shop.riverhead.incident(each.id).investigation for each in shop.riverhead.incidents()]
    assert sorted((each.origin, each.column) for each in found) == [
        ("source.shop.raw.customers", "tier"),
        ("source.shop.raw.orders", "cents"),
    ]


@on("duckdb")
def test_rows_that_a_source_has_always_had_are_not_blamed(shop):
    shop.define("promotions", "select order_id, coupon from {sales} where coupon is not null or order_id >= 6600")
    shop.check("not_null", "promotions", "coupon").night(-1)
    found = shop.tonight().night(0).incident().investigation
    assert (found.state, found.origin) == ("inconclusive", None)
    assert "followed to raw.orders, but nothing shows that they are new there" in found.reason


@on("duckdb")
def test_a_renamed_column_that_a_macro_hides_is_found_in_the_source(shop):
    shop.check("not_null", "sales", "amount").night(-1)
    shop.engine.execute("alter table orders rename cents to amount_cents")
    node = shop.nodes["stg_orders"]
    node["compiled_code"] = node["compiled_code"].replace("cents / 100.0", "cast(null as integer)")
    assert shop.night(0).found() == ("orders", "cents", {})


@on("duckdb")
def test_tables_of_one_source_that_are_cut_short_together_stay_one_incident(shop):
    shop.engine.execute("create view payments as select id, created_at, cents from orders")
    shop.table("payments", columns=None).settings(monitoring={"sources": True})
    shop.monitor(-1)
    incident = shop.night(0).tonight("id % 1400 > 1200").night(1).incident()
    assert incident.title.endswith("several tables of the source raw") and incident.investigation.is_confirmed


@on("duckdb")
def test_an_edit_is_judged_where_the_check_fails_and_not_where_it_was_made(shop):
    shop.engine.execute("update orders set coupon = case when status = 'paid' then 'c' end")
    shop.define("settled", "select order_id, coupon from {sales} where status <> 'open'")
    shop.check("not_null", "settled", "coupon").night(-1)
    assert shop.edit("stg_orders", "status,", "upper(status) as status,").night(0).found()[0] == "stg_orders"


@on("duckdb")
def test_an_edit_that_changes_values_is_cleared_if_the_old_code_fails_as_well(shop):
    shop.singular("plausible", "select * from {sales} where amount > 500").night(-1)
    shop.tonight(cents=(FRENCH, "cents * 100")).edit("stg_orders", "/ 100.0", "/ 80.0").night(0)
    assert shop.found() == ("orders", "cents", {"country": ["FR"]})
    assert shop.incident().investigation.cleared == ("model.shop.stg_orders",)


@on("duckdb")
def test_an_edit_is_tested_for_a_test_that_joins_tables(shop):
    shop.singular("complete", "select 1 from {orders} as o left join {sales} on id = order_id where order_id is null")
    shop.night(-1).edit("stg_orders", "{orders}", "{orders} where status = 'paid'").night(0)
    assert shop.found()[0] == "stg_orders"


@on("duckdb")
def test_a_union_s_input_is_not_blamed_for_rows_of_another_with_the_same_ids(shop):
    shop.engine.execute(
        "create table legacy as select id + 6600 as id, 'void' as status, null::int as cents from orders"
    )
    shop.table("legacy", columns=None)
    branches = "select id, status, cents from {legacy} union all select id, status, cents from {orders}"
    shop.define("ledger", f"select * from ({branches}) as t where status <> 'void'").check(
        "not_null", "ledger", "cents"
    )
    assert shop.night(-1).tonight(cents=(FRENCH, "null")).night(0).found()[0] == "orders"


@on("duckdb")
def test_a_day_that_a_joined_table_lacks_is_its_fault(shop):
    shop.engine.execute("create table rates as select distinct created_at::date as day, 1.1 as rate from orders")
    joined = "select order_id, order_date, rate from {stg_orders} left join {rates} on day = order_date"
    shop.table("rates", columns=None).define("converted", joined).check("not_null", "converted", "rate").night(0)
    assert shop.tonight().night(1).found() == ("rates", None, {})


@on("duckdb")
def test_a_test_that_was_made_stricter_does_not_prove_its_source_bad(shop):
    shop.check("accepted_values", "sales", "status", values=["open", "paid"]).night(-1)
    shop.nodes["accepted_values_sales_status"]["test_metadata"]["kwargs"]["values"] = ["paid"]
    shop._queries["accepted_values_sales_status"] = "select 1 from sales where status <> 'paid'"
    assert shop.night(0).incident().investigation.state == "inconclusive"
