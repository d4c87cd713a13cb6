"""Find monitors for `riverhead monitors list` and `riverhead monitors show`."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from riverhead.domain.errors import RiverheadError
from riverhead.domain.findings import CheckKind
from riverhead.domain.formats import join_some
from riverhead.domain.metrics import JudgedSeries
from riverhead.domain.scopes import Scope
from riverhead.domain.self_checks import SELF_CHECKS
from riverhead.monitor_types.base import StoredMonitor
from riverhead.monitors.queries.monitors import check_states, stored_monitors
from riverhead.monitors.views import MonitorView, PointView, view_of, view_of_check
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.store.database import Connection
from riverhead.store.verdicts import load_judged


class SeriesView(Struct, frozen=True):
    metric: str
    column: str | None
    dimension: str | None
    segment: str | None
    points: list[PointView]


class MonitorDetail(MonitorView, frozen=True):
    options: dict[str, Any]
    series: list[SeriesView]


def list_monitors(context: Context) -> list[MonitorView]:
    with open_scopes(context) as (store, scopes), store.reading() as db:
        views = [view_of(scope, monitor) for scope, monitor in _current(db, scopes)]
        names = [name for name, check in SELF_CHECKS.items() if check.kind == CheckKind.MONITOR]
        views += (view_of_check(s, check) for s in scopes for check in check_states(db, s.id, names) if check.outcome)
        return sorted(views, key=lambda view: view.id)


def show_monitors(context: Context, ref: str) -> list[MonitorDetail]:
    with open_scopes(context) as (store, scopes), store.reading() as db:
        return [_detail(db, scope, monitor) for scope, monitor in find_monitors(db, scopes, ref)]


def find_monitors(db: Connection, scopes: Sequence[Scope], ref: str) -> list[tuple[Scope, StoredMonitor]]:
    """Return the monitors that match a monitor's id or name, an incident's number, or a table's id or name."""
    name, current = ref.strip().lower(), _current(db, scopes)
    if found := [(scope, m) for scope, m in current if name in (m.id.lower(), m.name.lower())]:
        return found
    if found := [(scope, m) for scope, m in current if name.removeprefix("#") == str(m.incident_id or "-")]:
        return found
    found = [(scope, m) for scope, m in current if f".{name}." in f".{m.resource}.".lower()]
    found = found or [(scope, m) for scope, m in current if "." in name and m.name.lower().endswith(f".{name}")]
    if len(tables := sorted({monitor.resource for _, monitor in found})) > 1:
        raise RiverheadError(f"'{ref}' matches several tables: {join_some(tables, 5)}; use the full id")
    if not found:
        raise RiverheadError(f"no monitor, monitored table or incident matches '{ref}'; see `riverhead monitors list`")
    return found


def recent_verdicts(db: Connection, monitor: StoredMonitor) -> list[JudgedSeries]:
    if not (monitor.monitor and (resolved := monitor.progress.resolved)):
        return []
    return load_judged(db, monitor.check_id, resolved.end - monitor.monitor.scanned_history)


def _current(db: Connection, scopes: Sequence[Scope]) -> list[tuple[Scope, StoredMonitor]]:
    return [(scope, monitor) for scope in scopes for monitor in stored_monitors(db, scope.id) if not monitor.removed]


def _detail(db: Connection, scope: Scope, monitor: StoredMonitor) -> MonitorDetail:
    series = [_series_view(each) for each in recent_verdicts(db, monitor)]
    options = msgspec.to_builtins(monitor.monitor) or {}
    return MonitorDetail(**asdict(view_of(scope, monitor)), options=options, series=series)


def _series_view(judged: JudgedSeries) -> SeriesView:
    series = judged.series
    points = [
        PointView(p.start, p.end, p.value, v.state, v.expected, v.low, v.high, v.score, v.sentence, p.mark)
        for p, v in zip(judged.points, judged.verdicts, strict=True)
    ]
    return SeriesView(series.metric, series.column_name, series.dimension, series.segment, points)
