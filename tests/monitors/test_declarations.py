"""The three ways to declare a monitor, and options as people type them."""

from datetime import date, time, timedelta

import pytest

from riverhead import RiverheadError
from riverhead.domain.definitions import Column, Definition
from riverhead.domain.metrics import Bucket
from riverhead.domain.monitors import Subject
from riverhead.domain.settings import MonitoringSettings
from riverhead.domain.tables import Table
from riverhead.monitor_types.registry import monitor_from
from riverhead.monitors.core.declarations import DeclarationReader


def declare(meta=None, tests=(), columns=(), selected=(), variables=None, **settings):
    node = Definition("source.shop.raw.orders", "source", "orders", meta=meta or {}, columns=tuple(columns))
    declaring = [
        (key, Definition(f"test.shop.{name}.{key}", "test", name, generic_name=name, arguments=given, severity="ERROR"))
        for key, (name, given) in enumerate(tests)
    ]
    subject = Subject(1, node.unique_id, "raw.orders", Table("db", "raw", "orders"), node, tests=tuple(declaring))
    return DeclarationReader(MonitoringSettings(**settings), {"ZONE": "Asia/Tokyo"}, variables or {}).declare(
        subject, selected
    )


def test_the_three_ways_give_one_monitor():
    options = {"time_column": "ts", "bucket": "6 hours", "where": "id > 0", "delay": "1 hour"}
    arguments = {"timestamp_column": "ts", "time_bucket": {"period": "hour", "count": 6}}
    arguments |= {"where_expression": "id > 0", "detection_delay": {"period": "hour", "count": 1}}
    [in_meta] = declare({"riverhead": {**options, "monitors": ["volume"]}})
    [in_settings] = declare(selected=[({"select": "x", "monitors": [{"type": "volume", **options}]}, None)])
    [as_test] = declare(tests=[("volume_anomalies", arguments)])
    assert in_meta.monitor == in_settings.monitor == as_test.monitor
    assert in_meta.monitor.bucket == Bucket("hour", 6)


def test_a_tests_argument_beats_the_tables_which_beats_a_var():
    variables = {"anomaly_sensitivity": 5, "anomaly_direction": "spike", "days_back": 90, "column": "ts"}
    meta = {"elementary": {"anomaly_sensitivity": 4, "anomaly_direction": "drop"}}
    arguments = {"anomaly_sensitivity": 2, "timestamp_column": "{{ var('column') }}"}
    monitor = declare(meta, [("volume_anomalies", arguments)], variables=variables)[0].monitor
    assert (monitor.sensitivity, monitor.direction, monitor.history.days, monitor.time_column) == (2, "drop", 90, "ts")


@pytest.mark.parametrize(("weeks", "days_read"), [(1, 60), (20, 140)])
def test_a_training_period_can_only_lengthen_history(weeks, days_read):
    arguments = {"timestamp_column": "ts", "training_period": {"period": "week", "count": weeks}}
    [declared] = declare(tests=[("volume_anomalies", arguments)])
    assert declared.monitor.scanned_history == timedelta(days=days_read)


def test_a_var_reaches_only_the_tests_that_elementary_gives_it_to():
    timed = {"timestamp_column": "ts"}
    tests = [(name, timed) for name in ("all_columns_anomalies", "volume_anomalies", "freshness_anomalies")]
    found = declare(tests=tests, variables={"min_value": 5, "fail_on_zero": True})
    assert [(d.monitor.ignore_below, d.monitor.fail_on_zero) for d in found] == [(5, True), (None, True), (None, False)]


def test_meta_beats_the_settings_and_can_switch_a_monitor_off():
    meta = {"riverhead": {"monitors": [{"type": "volume", "sensitivity": 5}, {"type": "schema", "enabled": False}]}}
    selected = [({"select": "x", "sensitivity": 4, "monitors": ["volume"]}, None)]
    found = declare(meta, selected=selected, sources=True, defaults={"timezone": "{{ env_var('ZONE') }}"})
    assert [(d.type, d.monitor.sensitivity, d.monitor.timezone) for d in found] == [
        ("volume", 5, "Asia/Tokyo"),
        *((kind, 3, "Asia/Tokyo") for kind in ("freshness", "segments", "columns")),
    ]


def test_the_monitors_of_every_source_never_count_a_table_that_is_read_by_its_time_column():
    found = declare(tests=[("volume_anomalies", {"timestamp_column": "ts"})], sources=True)
    assert [(each.type, each.monitor.time_column) for each in found[:2]] == [("volume", "ts"), ("freshness", "ts")]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ({"monitor": ["volume"]}, "is 'monitors'"),
        ({"monitors": [{"type": "volume", "deadline": 7}]}, "has no `deadline` option"),
    ],
)
def test_what_would_be_ignored_is_an_error(written, cause):
    assert cause in declare({"riverhead": written})[0].problem


def test_a_columns_options_are_a_monitor_of_it():
    column = Column("Amount", meta={"riverhead": {"metrics": "average", "min": 0}})
    [found] = declare(columns=[column])
    assert (found.name, found.column, found.monitor.learns) == ("raw.orders.columns_Amount", "Amount", False)


@pytest.mark.parametrize(
    ("typed", "name", "value"),
    [
        ({"bucket": "Hourly"}, "bucket", Bucket("hour")),
        ({"bucket": {"Period": "WEEK", "count": "2"}}, "bucket", Bucket("week", 2)),
        ({"delay": "90 min"}, "delay", timedelta(minutes=90)),
        ({"max": "2 hours"}, "max", 7_200),
        ({"exclude_columns": ["id", "a.b"]}, "exclude_columns", r"id$|a\.b$"),
        ({"timezone": "europe/berlin"}, "timezone", "Europe/Berlin"),
        ({"deadline": 630}, "deadline", time(10, 30)),
        ({"deadline": "2:30 PM"}, "deadline", time(14, 30)),
        ({"days_of_week": ["Mon", "friday"]}, "days_of_week", (0, 4)),
        ({"exclude_dates": "24 Dec 2026 to 2026/12/26"}, "exclude_dates", ((date(2026, 12, 24), date(2026, 12, 26)),)),
        ({"sensitivity": "4", "severity": "WARN"}, "sensitivity", 4),
    ],
)
def test_spellings(typed, name, value):
    monitors = (
        monitor_from({"type": kind, "time_column": "ts", "deadline": 7, **typed}) for kind in ("Deadline", "Columns")
    )
    assert next(getattr(monitor, name) for monitor in monitors if hasattr(monitor, name)) == value


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"sensitivty": 4}, "the closest match is 'sensitivity'"),
        ({"exclude_dates": "03/04/2026"}, "is ambiguous"),
        ({"delay": "3 m"}, "invalid duration"),
        ({"bucket": "5 minutes"}, "the bucket size must be in hours"),
        ({"min": 5, "max": 1}, "min must not be greater than max"),
        ({"type": "dimension"}, "needs dimensions"),
        ({"holidays": "Narnia"}, "Narnia"),
        ({"exclude_points": "colour = 1"}, "no such column: colour"),
        ({"exclude_points": "1 = (select 1)"}, "must not contain a subquery"),
    ],
)
def test_a_mistake_is_named(typed, cause):
    with pytest.raises(RiverheadError, match=cause):
        monitor_from({"type": "volume", **typed})
