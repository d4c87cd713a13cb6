"""Healthy tables of common shapes, on which automatic monitors must stay silent, and still hear a fault."""

import pytest

from tests.support.engines import on
from tests.support.watched import Watched, day, failing, since

on_duckdb = on("duckdb")
HISTORY = range(-30, 0)


@pytest.fixture
def shop(engine, local):
    shop = Watched(engine, local)
    shop.settings(monitoring={"sources": True})
    return shop


def at(number, hour=0):
    return f"timestamp '{day(number, hour):%Y-%m-%d %H:%M}'"


def incidents(shop):
    return [each.title for each in shop.riverhead.incidents(include_resolved=True)]


@on_duckdb
def test_a_snapshot_is_dated_by_its_copies_and_not_by_what_they_copy(shop):
    shop.table("orders").load("orders", HISTORY, rows=20)
    days = f"range({at(-20)}, {at(0)}, interval 1 day) as t(taken) where created_at < taken"
    versions = f"range(3) as t(n) where created_at + to_days(4 * n::int) < {at(0)}"
    shop.engine.execute(f"create table copies as select orders.*, taken::date as taken from orders, {days}")
    shop.engine.execute(
        f"create table versions as select orders.*, created_at + to_days(4 * n::int) as valid from orders, {versions}"
    )
    results = shop.table("copies", columns=None).table("versions", columns=None).monitor()
    assert [results[f"{name}.volume"].chosen[:17] for name in ("copies", "versions")] == [
        "the rows by taken",
        "the rows by valid",
    ]
    assert incidents(shop) == []


@on_duckdb
@pytest.mark.long
def test_a_table_that_people_edit_is_not_stale_when_they_rest(shop):
    shop.engine.execute("create table plans as select i as id from range(200) as t(i)")
    shop.table("plans", columns=None)
    for number in range(12):
        shop.engine.execute(f"insert into plans select 200 + {number} where {number} < 9")
        shop.monitor(number)
    assert incidents(shop) == []


@on_duckdb
@pytest.mark.long
def test_a_frequent_timer_does_not_take_the_first_night_for_an_outage(shop):
    shop.engine.execute("create table tickets as select i as id from range(5000) as t(i)")
    shop.table("tickets", columns=None)
    for hour in [*range(8, 18), 24, 31]:
        shop.engine.execute(f"insert into tickets select i + {hour}00000 from range(50) as t(i) where {hour} < 18")
        shop.monitor(0, hour)
    assert incidents(shop) == []


@on_duckdb
@pytest.mark.parametrize(
    ("first", "loads"), [(0, {7: range(7)}), (3, {4: [3], 7: [4, 5, 6]})], ids=["weekly", "workdays"]
)
@pytest.mark.long
def test_loads_that_rest_are_waited_for_until_their_schedule_shows(shop, first, loads):
    shop.table("orders").load("orders", range(-21, first))
    for number in range(first, 9):
        shop.load("orders", loads.get(number, [7] * (number == 8 and first > 0))).monitor(number)
    assert incidents(shop) == []


@on_duckdb
@pytest.mark.parametrize(("first", "fails"), [(-60, False), (-40, True)])
def test_a_week_that_is_deleted_is_retention_only_if_it_is_the_oldest(shop, first, fails):
    shop.table("orders").load("orders", range(-60, 0), rows=30).monitor()
    shop.load("orders", [0], rows=30).engine.execute(
        f"delete from orders where {since(first)} and not {since(first + 7)}"
    )
    assert bool(failing(shop, 1)) == fails


@on_duckdb
def test_an_emptied_table_is_reported_as_that_and_not_as_stale(shop):
    shop.table("orders").load("orders", HISTORY).monitor()
    shop.load("orders", [0]).monitor(1)
    shop.engine.execute("delete from orders")
    [message] = failing(shop, 2).values()
    assert message.startswith("The table has lost") and incidents(shop) == [
        "Rows are missing from the source raw.orders"
    ]


@on_duckdb
def test_values_that_are_only_relabelled_are_not_called_missing_rows(shop):
    shop.table("orders").load("orders", HISTORY).monitor()
    shop.load("orders", [0], status=str.upper).monitor(1)
    assert incidents(shop) == ["Unexpected values in the source raw.orders.status"]


@on_duckdb
@pytest.mark.long
def test_a_column_that_is_often_broken_and_repaired_stays_watched(shop):
    shop.table("orders").load("orders", HISTORY).monitor()
    for number in range(10):
        shop.engine.execute("update orders set amount = 20 where amount is null")
        shop.load("orders", [number], **({} if number % 3 else {"amount": lambda _: None}))
        assert list(failing(shop, number + 1)) == ([] if number % 3 else ["orders.columns"])


@on_duckdb
def test_columns_that_name_people_are_no_segments(shop):
    shop.table("raw_orders").load("raw_orders", HISTORY)
    people = "['Ada Bell', 'Bo Chen'][1 + id % 2] as x, ['ab', 'bc'][1 + id % 2] as created_by, 'c' || id % 2 as icd10"
    shop.engine.execute(f"create table orders as select created_at, status as user_status, {people} from raw_orders")
    results = shop.table("orders", columns=None).monitor()
    assert results["orders.segments"].chosen.startswith("the shares of user_status (3 values), chosen")


@on("postgres")
def test_an_infinite_time_breaks_nothing(shop):
    shop.table("orders").load("orders", HISTORY)
    shop.engine.execute("alter table orders add valid_to timestamp default 'infinity'")
    shop.engine.execute("create table plans as select 1 as id, 'infinity'::timestamp as updated_at")
    shop.engine.execute("update orders set created_at = '-infinity' where id = 1")
    shop.table("plans", columns=None)
    assert "error" not in shop.outcomes().values()
    assert "by created_at" in shop.monitor()["orders.volume"].chosen
