"""A monitor type needs only its class and its entry in the registry."""

from typing import Annotated

import msgspec
import pytest
from msgspec import Meta
from msgspec.structs import replace

from riverhead.domain.metrics import ROW_COUNT, Measure, MetricContext
from riverhead.domain.monitors import MonitorProgress
from riverhead.domain.runs import Outcome
from riverhead.monitor_types.base import InstantMonitor, MonitorResult, Traits
from riverhead.monitor_types.registry import MONITOR_TYPES, monitor_from
from riverhead.monitors.queries.monitors import stored_monitors
from riverhead.runtime.scopes import open_scopes
from tests.support.watched import Watched

pytestmark = pytest.mark.parametrize("engine", ["duckdb"], indirect=True)

COMMON = {
    "severity": "warn",
    "blocking": True,
    "time_column": "created_at",
    "bucket": "2 hours",
    "timezone": "Europe/Berlin",
    "column_timezone": "Asia/Tokyo",
    "where": "id > 0",
    "delay": "90 minutes",
    "history": "70 days",
    "window": "3 days",
    "method": "zscore",
    "min": 0.5,
    "max": 900,
    "sensitivity": 2.5,
    "direction": "drop",
    "min_spike_percent": 10,
    "min_drop_percent": 20,
    "min_change": 3,
    "fail_on_zero": True,
    "ignore_below": 1,
    "holidays": "DE-BY",
    "exclude_dates": ["2026-12-24 to 2026-12-26"],
    "exclude_points": "value < 0",
    "only_if": "value > 1",
    "seasonality": "day_of_week",
    "train_on_window": False,
}
SCHEMA = {"fail_on_added": True, "enforce_types": True}
SEGMENTS = {"dimensions": ["status"], "max_segments": 7}
OF_TYPE = {
    "volume": {},
    "freshness": {},
    "event_freshness": {"event_time_column": "created_at"},
    "dimension": SEGMENTS,
    "segments": {"columns": ["status"], "exclude_columns": "^id$"},
    "columns": SEGMENTS | {"columns": ["amount"], "exclude_columns": "^id$", "metrics": ["null_count"]},
    "volume_change": {"warn_percent": 1.5, "error_percent": 30, "min_rows": 5},
    "deadline": {"deadline": "07:30", "days_of_week": ["Monday"], "days_of_month": [1, 15]},
    "schema": SCHEMA,
    "declared_schema": SCHEMA,
    "business": {"name": "revenue", "aggregate": "sum(amount)"},
}


class EnoughRows(InstantMonitor, frozen=True, kw_only=True):
    at_least: Annotated[int, Meta(ge=1)]

    @staticmethod
    def traits():
        return Traits("completeness", MetricContext.OPERATIONAL, "dbt_test")

    def measure(self, resolved, table):
        return replace(resolved, measures=(Measure(ROW_COUNT),))

    def evaluate(self, active, points, now):
        rows = round(sum(point.value for point in points))
        return MonitorResult(active, Outcome.PASS if rows >= self.at_least else Outcome.FAIL, f"{rows} rows.")


@pytest.fixture
def shop(engine, local):
    return Watched(engine, local)


def stored(shop):
    with open_scopes(shop.riverhead._context) as (store, [scope]), store.reading() as db:
        return stored_monitors(db, scope.id)


def test_a_new_type_works_once_it_is_registered(shop, monkeypatch):
    shop.table("orders", {"type": "enough_rows", "at_least": 8}, time_column=None).load("orders", [-2], rows=5)
    assert shop.outcomes() == {"orders.enough_rows": "error"}

    monkeypatch.setitem(MONITOR_TYPES, EnoughRows.type_name(), EnoughRows)
    result = shop.monitor(hour=7)["orders.enough_rows"]
    assert (result.type, result.outcome, result.message) == ("enough_rows", "fail", "5 rows.")
    assert [incident.id for incident in shop.riverhead.incidents()] == [result.incident]
    assert [each.monitor for each in stored(shop)] == [EnoughRows(at_least=8)]

    assert shop.load("orders", [-1], rows=5).outcomes(hour=8) == {"orders.enough_rows": "pass"}
    assert shop.riverhead.incidents() == []


def test_the_options_of_every_type_survive_the_store(shop):
    written = [COMMON | OF_TYPE[name] | {"type": name} for name in MONITOR_TYPES]
    shop.table("orders", *written).monitor()
    assert {each.type: each.monitor for each in stored(shop)} == {each["type"]: monitor_from(each) for each in written}


def test_progress_keeps_the_field_names_of_the_released_format(shop):
    shop.table("orders", "volume").monitor()
    [monitor] = stored(shop)
    encoded = msgspec.to_builtins(monitor.progress)
    assert encoded["watch"]["slicing"]["time_column"] == "created_at"
    assert msgspec.convert(encoded, MonitorProgress) == monitor.progress
