"""Translate Elementary's tests into the options of Riverhead's monitors."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

from riverhead.domain.definitions import Definition
from riverhead.domain.errors import RiverheadError
from riverhead.domain.jinja import with_braces
from riverhead.domain.metrics import EVENT_FRESHNESS, FRESHNESS, ROW_COUNT
from riverhead.domain.monitors import ELEMENTARY
from riverhead.domain.option_types import parse_duration
from riverhead.domain.options import lower_keys, match_choice
from riverhead.domain.values import as_dict, as_list

Options = dict[str, Any]
Render = Callable[[Any], Any]

# These map Elementary's arguments to the options that mean the same.
SLA_ARGUMENTS = {"sla_time": "deadline", "timezone": "timezone"}
SLA_ARGUMENTS |= {"day_of_week": "days_of_week", "day_of_month": "days_of_month"}
_ROWS = {"timestamp_column": "time_column", "where_expression": "where"}
_ANOMALY = _ROWS | {
    "time_bucket": "bucket",
    "detection_delay": "delay",
    "anomaly_direction": "direction",
    "seasonality": "seasonality",
    "anomaly_exclude_metrics": "exclude_points",
    "fail_on_zero": "fail_on_zero",
    "min_value": "ignore_below",
    "method": "method",
}
_ANOMALY_SPECIAL = (
    *("training_period", "days_back", "detection_period", "backfill_days", "sensitivity", "anomaly_sensitivity"),
    *("ignore_small_changes", "exclude_detection_period_from_training", "min_training_set_size"),
)
_COLUMNS = {"column_anomalies": "metrics", "dimensions": "dimensions"}
_EVENTS = {"event_timestamp_column": "event_time_column"}
_DIMENSIONS = {"dimensions": "dimensions", "exclude_final_results": "only_if"}
_BASELINE = {"fail_on_added": "fail_on_added", "enforce_types": "enforce_types"}
_THRESHOLDS = {
    "time_bucket": "bucket",
    "direction": "direction",
    "warn_threshold_percent": "warn_percent",
    "error_threshold_percent": "error_percent",
    "min_row_count": "min_rows",
}

# For each test: the monitor type, the arguments that are only renamed, and those that need code of their own.
_TESTS: dict[str, tuple[str, dict[str, str], tuple[str, ...]]] = {
    "volume_anomalies": ("volume", _ANOMALY, ()),
    "freshness_anomalies": ("freshness", _ANOMALY, ()),
    "event_freshness_anomalies": ("event_freshness", _ANOMALY | _EVENTS, ("update_timestamp_column",)),
    "dimension_anomalies": ("dimension", _ANOMALY | _DIMENSIONS, ()),
    "column_anomalies": ("columns", _ANOMALY | _COLUMNS, ()),
    "all_columns_anomalies": ("columns", _ANOMALY | _COLUMNS, ("exclude_prefix", "exclude_regexp")),
    "table_anomalies": ("volume", _ANOMALY | _EVENTS, ("table_anomalies", "freshness_column")),
    "schema_changes": ("schema", {}, ()),
    "schema_changes_from_baseline": ("declared_schema", _BASELINE, ()),
    "volume_threshold": ("volume_change", _ROWS | _THRESHOLDS, ("days_back", "backfill_days")),
    "data_freshness_sla": ("deadline", _ROWS | SLA_ARGUMENTS, ()),
}
_TABLE_METRICS = {ROW_COUNT: "volume", FRESHNESS: "freshness", EVENT_FRESHNESS: "event_freshness"}
# How many of the levels (test, model, vars) may set an argument. A var named `method` surely means something else.
_LEVELS = {"sensitivity": 1, "method": 2}
# Elementary does not give these to these tests, so a var that is meant for others must not reach them.
_NOT_INHERITED = {
    "volume_anomalies": ("min_value",),
    **dict.fromkeys(("freshness_anomalies", "event_freshness_anomalies"), ("min_value", "fail_on_zero")),
}


def type_of_test(test: Definition) -> str:
    name = test.generic_name or test.name
    return _TESTS[name][0] if name in _TESTS else name


def block_of(node: Definition | None) -> Options:
    """Return a node's `elementary:` settings."""
    return as_dict(node.config.get(ELEMENTARY)) | as_dict(node.meta.get(ELEMENTARY)) if node else {}


def written_arguments(test: Definition, node: Definition | None, variables: Mapping[str, Any]) -> list[Any]:
    """Return all that a test's options may come from, with its Jinja unrendered."""
    _, renamed, special = _TESTS.get(test.generic_name or "", ("", {}, ()))
    names = [*renamed, *special, *_ANOMALY_SPECIAL] if _ANOMALY.keys() <= renamed.keys() else []
    inherited = [level.get(name) for level in (block_of(node), variables) for name in names]
    return [own_arguments(test), test.config.get("where"), *inherited]


def own_arguments(test: Definition) -> Options:
    return {name: with_braces(value) for name, value in test.arguments.items() if name not in ("model", "column_name")}


def options_of_test(
    test: Definition, node: Definition | None, variables: Mapping[str, Any], render: Render
) -> list[Options]:
    """Return one set of options for each monitor that replaces the test."""
    if test.generic_name not in _TESTS:
        raise RiverheadError(f"Riverhead does not implement the test elementary.{test.generic_name}")
    kind, renamed, special = _TESTS[test.generic_name]
    is_anomaly_test = _ANOMALY.keys() <= renamed.keys()
    arguments = own_arguments(test)
    for name in arguments:
        match_choice(name, [*renamed, *special, *(_ANOMALY_SPECIAL if is_anomaly_test else ()), "tags"], "argument")
    levels = (lower_keys(arguments, "arguments"), block_of(node), variables)

    def argument(name: str) -> Any:
        inherits = is_anomaly_test and name not in _NOT_INHERITED.get(test.generic_name or "", ())
        given = (render(level.get(name)) for level in levels[: _LEVELS.get(name, 3) if inherits else 1])
        return next((value for value in given if value not in (None, "")), None)

    options = {ours: argument(theirs) for theirs, ours in renamed.items()}
    options |= {"type": kind, "severity": test.severity}
    if filters := [str(part) for part in (options.get("where"), render(test.config.get("where"))) if part]:
        options["where"] = filters[0] if len(filters) == 1 else " AND ".join(f"({part}\n)" for part in filters)
    if is_anomaly_test:
        options |= _anomaly_options(argument)
    return [_without_unset(variant) for variant in _specialize(test, options, argument)]


def _without_unset(options: Options) -> Options:
    """Drop the options that the test leaves unset, so that they are inherited.

    Event freshness is bucketed by the time of update or not at all, so it never inherits a time column.
    """
    given = {name: value for name, value in options.items() if value is not None}
    return {"time_column": None} | given if options["type"] == "event_freshness" else given


def _anomaly_options(argument: Callable[[str], Any]) -> Options:
    small = lower_keys(argument("ignore_small_changes"), "ignore_small_changes")
    limits = [f"{direction}_failure_percent_threshold" for direction in ("spike", "drop")]
    for name in small:
        match_choice(name, limits, "argument of ignore_small_changes")
    excluded = argument("exclude_detection_period_from_training")
    return {
        "history": _whole_days(argument("training_period"), argument("days_back")),
        "window": _whole_days(argument("detection_period"), argument("backfill_days")),
        "sensitivity": argument("sensitivity") or argument("anomaly_sensitivity"),
        "min_spike_percent": small.get(limits[0]),
        "min_drop_percent": small.get(limits[1]),
        "train_on_window": None if excluded is None else str(excluded).lower() != "true",
    }


def _whole_days(period: object, days: object) -> str | None:
    if period is None:
        return None if days is None else f"{days} days"
    try:
        return f"{math.ceil(parse_duration(period) / timedelta(days=1))} days"
    except ValueError as error:
        raise RiverheadError(str(error)) from None


def _specialize(test: Definition, options: Options, argument: Callable[[str], Any]) -> list[Options]:
    """Apply the rules that are specific to one test."""
    match test.generic_name:
        case "freshness_anomalies" if not options["time_column"]:
            raise RiverheadError("freshness_anomalies needs the argument timestamp_column")
        case "event_freshness_anomalies":
            return [options | {"time_column": argument("update_timestamp_column")}]
        case "column_anomalies" if not test.column_name:
            raise RiverheadError("column_anomalies needs the argument column_name, or must be declared on a column")
        case "column_anomalies":
            return [options | {"columns": [test.column_name]}]
        case "all_columns_anomalies":
            prefix, pattern = (str(argument(name) or "") for name in ("exclude_prefix", "exclude_regexp"))
            patterns = [pattern, re.escape(prefix)]  # a pattern's flags must stay at the start
            return [options | {"exclude_columns": "|".join(filter(None, patterns)) or None}]
        case "table_anomalies":
            usual = as_dict(argument("edr_monitors")).get("table") or [ROW_COUNT, FRESHNESS]
            names = [
                match_choice(name, _TABLE_METRICS, "metric") for name in as_list(argument("table_anomalies") or usual)
            ]
            column = {FRESHNESS: argument("freshness_column")}
            return [
                options | {"type": _TABLE_METRICS[name], "time_column": column.get(name) or options["time_column"]}
                for name in dict.fromkeys(names)
            ]
        case "schema_changes":
            return [options | {"fail_on_added": True}]
    return [options]
