"""What is particular to ClickHouse, on its real engine."""

import pytest

from riverhead.domain.errors import UnreachableError, WarehouseError
from riverhead.domain.metrics import Measure, ScanKey
from riverhead.monitors.scans.runner import run_scan
from tests.support.engines import connect, on
from tests.support.scans import FRESHNESS, ROWS, all_measures, scan_of, values
from tests.support.watched import Watched, failing

pytestmark = on("chdb")
TYPES = {
    "Int8": ("1", "number"),
    "Nullable(UInt64)": ("1", "number"),
    "Float32": ("1.5", "number"),
    "Decimal32(2)": ("1.5", "number"),
    "SimpleAggregateFunction(max, Int32)": ("1", "number"),
    "LowCardinality(Nullable(String))": ("'é'", "text"),
    "FixedString(2)": ("'DE'", "text"),
    "Bool": ("true", "boolean"),
    "Date32": ("'2026-12-02'", "date"),
    "Date": ("'2026-12-02'", "date"),
    "DateTime": ("'2026-12-02 23:30:00'", "timestamp"),
    "DateTime('America/New_York')": ("'2026-12-02 18:30:00'", "instant"),
    "Nullable(DateTime64(3, 'Asia/Tokyo'))": ("'2026-12-03 08:30:00'", "instant"),
    "Enum8('a' = 1)": ("'a'", "other"),
    "Array(Nullable(String))": ("['a']", "other"),
    "Map(String, Int8)": ("{'a': 1}", "other"),
}


@pytest.mark.parametrize("user", ["riverhead", "reader"])
def test_its_own_types_are_measured_also_by_an_account_that_may_change_no_setting(engine, user):
    columns = ", ".join(f"c{n} {name}" for n, name in enumerate(TYPES))
    engine.run(f"CREATE TABLE {engine.relation('t')} ({columns}) ORDER BY tuple()")
    engine.run(f"INSERT INTO {engine.relation('t')} VALUES ({', '.join(value for value, _ in TYPES.values())})")
    with connect(engine.connection | {"user": user, "custom_settings": None}) as warehouse:
        found = warehouse.columns(engine.table("t"))
        assert [column.type_class for column in found] == [kind for _, kind in TYPES.values()]
        for column in (each for each in found if each.type_class in ("date", "timestamp", "instant")):
            readings = run_scan(scan_of(engine, warehouse, [ROWS, FRESHNESS], ScanKey(column.name)), warehouse)
            assert values(readings) == [0, 1, 0], column
        key = ScanKey(dimensions=("c5", "c6", "c7", "c13"))
        readings = run_scan(scan_of(engine, warehouse, all_measures(found), key), warehouse)
    assert list(readings.segments) == ["é; DE; true; a"]
    assert [values(readings, Measure(*each)) for each in (("max_length", "c5"), ("sum", "c3"))] == [[1], [1.5]]


def test_its_own_databases_are_not_listed(engine):
    engine.execute("create table t as select 1 as n")
    with engine.open() as warehouse:
        schemas = {table.schema.lower() for table in warehouse.tables()}
    assert engine.schema in schemas and not schemas & {"system", "information_schema"}


def test_a_second_load_of_a_day_is_read_and_a_switch_may_be_text(engine, local):
    engine.connection |= {"secure": "false"}
    shop = Watched(engine, local).table("orders").load("orders", range(-21, 0), rows=30)
    shop.settings(monitoring={"sources": True})
    assert failing(shop, 0) == {}
    shop.load("orders", [-1], rows=30)
    assert list(failing(shop, 0, hour=7)) == ["orders.volume"]


def test_errors_are_the_servers_words(engine):
    refusal = pytest.raises(UnreachableError, match=r"cannot connect to clickhouse: .*Authentication failed")
    with connect(engine.connection | {"password": "wrong"}) as warehouse, refusal:
        warehouse.query("SELECT 1", "test")
    with (
        engine.open() as warehouse,
        pytest.raises(WarehouseError, match=r"^Unknown expression.*\(UNKNOWN_IDENTIFIER\)$"),
    ):
        warehouse.query("SELECT no_such", "test")
