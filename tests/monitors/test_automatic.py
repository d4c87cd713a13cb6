"""Monitors that choose for themselves what to watch."""

import pytest

from tests.support.engines import every_route_but, on
from tests.support.helpers import cli, cli_json, column, contents
from tests.support.watched import COLUMNS, Watched, day, failing, since

on_duckdb = on("duckdb")
HISTORY = range(-30, 0)
STORE = ".riverhead/store.db"


@pytest.fixture
def shop(engine, local):
    shop = Watched(engine, local)
    shop.settings(monitoring={"sources": True})
    return shop


def chosen(shop, number=0):
    return {name.partition(".")[2]: result.chosen for name, result in shop.monitor(number).items()}


@every_route_but("dbt-postgres")
@pytest.mark.long("trino", "fakesnow")
def test_the_choices_come_from_the_data_and_a_lost_segment_is_one_finding(shop):
    shop.table("orders").load("orders", HISTORY)
    assert chosen(shop) == {
        "volume": "the rows by created_at, the earliest time that dates new rows, about 99 a day",
        "freshness": "whether new rows of created_at arrive when they usually do",
        "schema": None,
        "segments": "the shares of status (3 values), chosen for having few values that do not look personal",
        "columns": "the nulls and blanks of 4 columns, the typical size of 1, zeros and negatives in 1, "
        "duplicates of id, which is unique",
    }
    shop.load("orders", [0], status=lambda status: status.replace("open", "paid"))
    [(name, message)] = failing(shop, 1).items()
    assert name == "orders.segments"
    assert "rows where status is open on 2026-03-02: 0 is far below" in message


@on_duckdb
@pytest.mark.parametrize(
    ("damage", "monitor", "words"),
    [
        ("delete from orders where id % 3 = 0 and {}", "volume", "below the expected"),
        ("delete from orders where {}", "freshness", "No rows dated 2026-03-02 have arrived"),
        ("insert into orders select * from orders where {}", "volume", "duplicate count of id"),
        ("insert into orders select * from orders where id % 25 = 0 and {}", "columns", "duplicate count of id"),
        ("update orders set amount = null where status = 'open' and {}", "columns", "null percent of amount"),
        ("update orders set amount = 100 * amount where status = 'open' and {}", "columns", "typical size of amount"),
        ("update orders set amount = -amount where status = 'open' and {}", "columns", "nonpositive percent of amount"),
        ("update orders set email = '' where status = 'open' and {}", "columns", "missing percent of email"),
        ("update orders set status = 'PAID' where id % 8 = 0 and {}", "segments", "This value is new"),
    ],
)
def test_a_bad_load_is_one_finding_with_no_monitor_declared(shop, damage, monitor, words):
    shop.table("orders").load("orders", range(-21, -1), rows=300).monitor(-1)
    shop.load("orders", [-1], rows=300).monitor()
    shop.load("orders", [0], rows=300).engine.execute(damage.format(since(0)))
    [(name, message)] = failing(shop, 1).items()
    assert (name, words in message) == (f"orders.{monitor}", True)


@on_duckdb
def test_resolving_the_one_finding_does_not_bring_out_those_that_it_covered(shop):
    shop.table("orders").load("orders", HISTORY).monitor()
    shop.load("orders", [0]).engine.execute(f"delete from orders where status = 'paid' and {since(0)}")
    assert list(failing(shop, 1)) == ["orders.volume"]
    cli("monitors", "false-alarm", "orders")
    shop.load("orders", [1])
    assert failing(shop, 2) == {}


@on_duckdb
@pytest.mark.parametrize("ending", ["repair", "resolve"])
def test_another_fault_in_the_same_rows_is_not_taken_for_reported(shop, ending):
    shop.table("orders").load("orders", HISTORY, rows=300).monitor()
    shop.load("orders", [0], rows=300).engine.execute(f"insert into orders select * from orders where {since(0)}")
    assert list(failing(shop, 1)) == ["orders.volume"]
    if ending == "repair":
        shop.engine.execute("create or replace table orders as select distinct * from orders")
    else:
        cli("incidents", "resolve", "1")
    assert failing(shop, 1, 7, rescan=True) == {}
    shop.engine.execute(f"update orders set amount = null where {since(0)}")
    assert "null percent of amount" in failing(shop, 1, 8, rescan=True)["orders.columns"]


@on_duckdb
def test_the_event_time_is_found_among_times_with_names_that_say_nothing(shop):
    shop.table("orders").load("orders", HISTORY)
    times = "created_at - to_days(id % 900) as t1, created_at + interval 9 hour as t2, created_at::varchar as t3"
    nullable = "case when id % 2 = 0 then created_at - interval 1 hour end as t4"
    shop.engine.execute(f"create table events as select id, {times}, {nullable}, created_at as t5 from orders")
    shop.engine.execute("create table texts as select id, t3 from events; alter table events drop t3")
    for name in ("events", "texts"):
        shop.table(name, columns=None)
    results = shop.monitor()
    assert [results[f"{name}.volume"].chosen[:14] for name in ("events", "texts")] == [
        "the rows by t5",
        "the rows by t3",
    ]


@on_duckdb
def test_personal_columns_and_parts_of_dates_are_no_segments(shop):
    shop.table("raw_orders").load("raw_orders", HISTORY)
    few = "['Ada', 'Bo'][1 + id % 2] as first_name, 'p' || id % 3 || '@example.com' as contact, 'k' || id % 2 as tier"
    dates = "['f', 'm'][1 + id % 2] as gender, monthname(created_at) as period, day(created_at) as d"
    shop.engine.execute(f"create table orders as select id, created_at, status, {few}, {dates} from raw_orders")
    shop.table("orders", columns=None)
    shop.settings(monitoring={"sources": True}, personal_columns={"orders.tier": True})
    results = shop.monitor()
    assert results["orders.segments"].chosen.startswith("the shares of status (3 values), chosen")
    sizes = "metric_name in ('typical_size', 'average_length')"
    measured = f"select distinct column_name from data_monitoring_metrics where {sizes}"
    assert not {"d", "period", "first_name", "tier"} & set(column(shop.riverhead, measured))
    assert not any(value in str(contents(STORE)) for value in ("Ada", "p1@example.com"))


@on_duckdb
def test_what_the_user_declares_wins(shop):
    shop.table(
        "orders",
        {"type": "dimension", "dimensions": ["status"]},
        {"columns": ["amount"]},
        time_column="created_at - interval 1 hour",
    )
    shop.load("orders", HISTORY).monitor()
    found = chosen(shop)
    assert found.keys() == {"volume", "freshness", "schema", "columns", "columns_amount", "dimension_status"}
    assert found["volume"] == "the rows by created_at - interval 1 hour, as declared"
    assert found["columns"].startswith("the nulls and blanks of 4 columns, duplicates")
    assert "Automatic: watches the rows by created_at - interval" in cli("monitors", "list").stdout


@on_duckdb
@pytest.mark.long
def test_a_table_that_is_replaced_is_watched_whole_at_each_load(shop):
    def replace(number, amount="i"):
        loaded = f"timestamp '{day(number, 3):%Y-%m-%d %H:%M}'"
        values = f"i as id, {amount} as amount, 'c' || i % 3 as country, {loaded} as _loaded_at"
        shop.engine.execute(f"create or replace table prices as select {values} from range(600) as t(i)")

    shop.table("prices", columns=None)
    for number in range(9):
        replace(number)
        assert failing(shop, number) == {}
    assert (
        chosen(shop, 8)["volume"]
        == "the rows of the whole table, since all its rows have the same _loaded_at, so it is loaded whole"
    )
    assert shop.report.read.queries == 0
    replace(9, "nullif(i % 3, 0) + i")
    assert "null percent of amount" in failing(shop, 9)["prices.columns"]
    replace(10)
    assert failing(shop, 10) == {}
    assert list(failing(shop, 12)) == ["prices.freshness"]


@on_duckdb
@pytest.mark.parametrize(("name", "moved"), [("updated_at", "id % 10 = {}"), ("t", "id % 2 = {} % 2")])
@pytest.mark.long
def test_a_time_column_that_loses_its_rows_is_given_up_without_an_incident(shop, name, moved):
    shop.table("orders", columns=COLUMNS.replace("created_at", name)).load("orders", HISTORY)
    for number in range(4):
        shop.load("orders", [number])
        shop.engine.execute(
            f"update orders set {name} = timestamp '{day(number):%Y-%m-%d %H:%M}' where {moved.format(number)}"
        )
        shop.monitor(number + 1)
    assert shop.riverhead.incidents(include_resolved=True) == []
    assert chosen(shop, 4)["volume"] == f"the rows of the whole table, since past days of {name} do not keep their rows"


@on_duckdb
@pytest.mark.parametrize("days_to_ship", [1, 3])
@pytest.mark.long
def test_a_column_that_is_filled_in_later_is_left_out_without_an_incident(shop, days_to_ship):
    shop.table("orders").load("orders", HISTORY, amount=lambda _: None)
    for number in range(4):
        shop.load("orders", [number], amount=lambda _: None)
        shop.engine.execute(f"update orders set amount = 20 where not {since(number + 1 - days_to_ship)}")
        shop.monitor(number + 1)
    assert shop.riverhead.incidents(include_resolved=True) == []
    assert chosen(shop, 4)["columns"].endswith("Left out, since rows are updated after they arrive: amount")


@on_duckdb
def test_nothing_is_read_until_rows_are_due_or_the_table_changes(shop):
    shop.table("orders").load("orders", HISTORY).monitor()
    assert (shop.outcomes(0, 7)["orders.volume"], shop.report.read.queries) == ("pass", 0)
    shop.engine.execute(f"update orders set amount = null where {since(-1)}")
    assert list(failing(shop, 0, 8)) == ["orders.columns"]
    shop.engine.execute(f"update orders set amount = 20 where {since(-1)}")
    assert failing(shop, 0, 9) == {}

    queries = []
    for hour in range(10, 16):
        shop.insert("orders", [[10**6 + hour, day(0, hour), 20, "paid", "a"]])
        shop.monitor(0, hour)
        queries.append(shop.report.read.queries)
    assert queries[2:] == [0] * 4


@on_duckdb
def test_a_young_table_gets_its_time_column_once_it_shows(shop):
    shop.table("orders").load("orders", [-1])
    assert chosen(shop)["volume"].startswith("the rows of the whole table")
    shop.load("orders", range(3))
    assert chosen(shop, 3)["volume"].startswith("the rows by created_at")


@on_duckdb
def test_a_rescan_keeps_the_key_that_has_duplicates(shop):
    shop.table("orders").load("orders", range(-21, 0), rows=300).monitor()
    shop.load("orders", [0], rows=300)
    shop.engine.execute(f"insert into orders select * from orders where id % 25 = 0 and {since(0)}")
    assert "duplicate count of id" in shop.monitor(1, rescan=True)["orders.columns"].message


@on_duckdb
def test_a_dry_run_shows_the_profile_and_then_the_scans(shop):
    shop.table("orders").load("orders", HISTORY).monitor(dry_run=True)
    assert [query.partition("\n")[0] for query in shop.report.queries] == ["-- profile of raw.orders"]
    shop.monitor()
    shop.monitor(1, dry_run=True)
    assert len(shop.report.queries) == 2


@on_duckdb
@pytest.mark.long
def test_a_backtest_lists_the_incidents_that_would_come_and_go(shop):
    shop.table("orders").load("orders", range(-30, -12), rows=400).load("orders", [-12], rows=200)
    shop.load("orders", range(-11, -5), rows=400).load("orders", [-5], rows=355).load("orders", range(-4, 0), rows=400)
    shop.monitor()
    before = contents(STORE)

    def changes(*options):
        return [
            (each["change"], each["since"][:10]) for each in cli_json("monitors", "backtest", *options)["incidents"]
        ]

    assert changes() == [("same", "2026-02-18")]
    assert changes("--set", "min_drop_percent=60") == [("gone", "2026-02-18")]
    assert changes("raw.orders.volume", "--set", "min=360", "--days", "8") == [("new", "2026-02-25")]
    assert "raw.orders.columns: with `min` or `max`" in cli("monitors", "backtest", "--set", "min=1").stderr
    shop.settings(monitoring={"sources": True, "defaults": {"exclude_dates": ["2026-02-18"], "min": 360}})
    assert changes() == [("gone", "2026-02-18"), ("new", "2026-02-25")]
    shop.settings(monitoring={"sources": True, "defaults": {"bucket": "hour"}})
    assert "Not replayed, since their options need a new scan: raw.orders.columns" in cli("monitors", "backtest").stdout
    assert contents(STORE) == before


@on_duckdb
def test_an_error_is_tried_again_though_the_table_is_unchanged(shop):
    shop.table("orders").load("orders", HISTORY).monitor()
    shop.engine.execute("alter table orders rename to away")
    assert set(shop.outcomes(0, 7).values()) == {"error"}
    shop.engine.execute("alter table away rename to orders")
    assert set(shop.outcomes(0, 8).values()) == {"pass"}
