"""Compute ids as Elementary does, so that our rows and its rows can be matched."""

import hashlib
import json
from collections.abc import Callable
from datetime import datetime, tzinfo
from functools import lru_cache

from riverhead.domain.metrics import EVENT_FRESHNESS, ROW_COUNT, Measure, ScanKey, Series

DIMENSION_METRIC = "dimension"


def elementary_hash(*parts: object) -> str:
    return _md5(_joined(*parts))


def metric_name(series: Series) -> str:
    return DIMENSION_METRIC if series.dimension and series.metric == ROW_COUNT else series.metric


def elementary_metric_id(series: Series, bucket_end: datetime) -> str:
    return elementary_metric_ids(series)(bucket_end)


def elementary_metric_ids(series: Series) -> Callable[[datetime], str]:
    """Return a function that gives the id of a series' point from the end of its bucket."""
    segment = (series.dimension, series.segment) if series.column_name or series.dimension else ()
    named = _joined(series.full_table_name, series.column_name, metric_name(series), series.metric, *segment)
    return lambda end: _md5(f"{named}-{_time_text(end, end.tzinfo)}-{series.properties}")


def metric_properties(slicing: ScanKey, measure: Measure) -> str:
    properties = {
        "dimensions": slicing.dimensions or None,
        "event_timestamp_column": measure.column if measure.metric == EVENT_FRESHNESS else None,
        "freshness_column": None,
        "time_bucket": {"count": slicing.bucket.count, "period": slicing.bucket.period},
        "timestamp_column": slicing.time_column,
        "where_expression": slicing.where,
    }
    return json.dumps(properties)


def dimensions_in(properties: str) -> tuple[str, ...]:
    return tuple(json.loads(properties)["dimensions"] or ())


def _joined(*parts: object) -> str:
    return "-".join(_time_text(p, p.tzinfo) if isinstance(p, datetime) else "" if p is None else str(p) for p in parts)


@lru_cache(maxsize=4_096)
def _time_text(time: datetime, zone: tzinfo | None) -> str:
    """Format a time. `zone` is for the cache, to which one instant in two zones is the same."""
    return f"{time:%Y-%m-%d %H:%M:%S}"


def _md5(text: str) -> str:
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()
