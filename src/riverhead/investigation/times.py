"""Date the rows of a table, and choose those of a window of time."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta

from riverhead.domain.metrics import ScanKey
from riverhead.domain.runs import Window
from riverhead.domain.tables import TypeClass
from riverhead.investigation.core.rows import Row
from riverhead.investigation.probe import Probe, all_of
from riverhead.monitors.core.choices import is_write_time
from riverhead.monitors.scans.source import Scan, ScanSource

_DAY = timedelta(days=1)
_TIMES = (TypeClass.DATE, TypeClass.TIMESTAMP, TypeClass.INSTANT)


def time_key(probe: Probe, node: str) -> ScanKey:
    """Return what dates a table's rows: its monitors' choice, or else its load time or any other."""
    if choices := probe.case.choices.get(node):
        return ScanKey(choices.time_column)
    times = [name for name in probe.readable(node) if probe.columns(node)[name].type_class in _TIMES]
    return ScanKey(next((probe.columns(node)[name].name for name in [*write_times(probe, node), *times]), None))


def write_times(probe: Probe, node: str) -> list[str]:
    definition = probe.case.tables[node].definition
    loaded_at = (definition.loaded_at_field if definition else None) or ""
    times = (name for name in probe.readable(node) if probe.columns(node)[name].type_class in _TIMES)
    return sorted(
        (name for name in times if is_write_time(name, loaded_at)), key=lambda name: name != loaded_at.lower()
    )


def days_of(rows: Iterable[Row], key: ScanKey) -> Window | None:
    """Return the whole days that these rows are dated, if all of them are."""
    found = [as_time(row.get((key.time_column or "").lower())) for row in rows]
    times = sorted(filter(None, found))
    if not times or None in found or not 1900 < times[0].year <= times[-1].year < 9000:
        return None
    first, last = (datetime.combine(each.date(), time(), UTC) for each in (times[0], times[-1]))
    return first, last + _DAY


def as_time(value: object) -> datetime | None:
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            return None
    if isinstance(value, datetime):
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    return datetime.combine(value, time(), UTC) if isinstance(value, date) else None


def during(probe: Probe, node: str, key: ScanKey, window: Window) -> tuple[str, str]:
    """Return SQL for whether a row is in a window and passes a monitor's filter, and for its time in seconds."""
    table, render = probe.case.tables[node].table, probe.dialect.render
    assert table
    value = ScanSource(Scan(table, tuple(probe.columns(node).values()), key, (), *window), probe.warehouse).time
    assert value
    seconds, (start, end) = render(value.seconds(*window)), (round(each.timestamp()) for each in window)
    exact = f"{seconds} >= {start} AND {seconds} < {end}" if value.kind is TypeClass.TEXT else ""
    between = " ".join(render(value.between(*window)).split())
    return all_of(between, exact, filter_of(key)), seconds


def filter_of(key: ScanKey) -> str:
    """Return a monitor's own filter. A comment at its end must not swallow what follows."""
    return f"{key.where}\n" if key.where else ""
