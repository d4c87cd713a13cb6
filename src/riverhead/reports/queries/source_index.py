"""Read what the page of sources shows, for one page of them."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from riverhead.domain.findings import CheckKind
from riverhead.domain.metrics import ROW_COUNT
from riverhead.domain.runs import Outcome
from riverhead.domain.series import digests_watched
from riverhead.store.checks import ACTIVE_FINDING_JOIN, CURRENT_OUTCOME, FOUND_NO_ROWS, MONITOR_JOIN
from riverhead.store.nodes import IN_PROJECT
from riverhead.store.rows import fetch
from riverhead.store.schema import checks, findings, monitors, nodes, results, series

_MAX_AGE_SECONDS = 100 * 365 * 86_400


class CheckCount(NamedTuple):
    kind: CheckKind
    total: int
    failing: int


def count_checks(db: Connection, keys: Collection[int]) -> defaultdict[int, list[CheckCount]]:
    is_failing = CURRENT_OUTCOME.in_([outcome for outcome in Outcome if outcome.is_bad])
    query = select(*checks.c["resource_id", "kind"], func.count(), func.count().filter(is_failing)).select_from(
        checks.outerjoin(nodes, checks.c.node_id == nodes.c.id)
        .outerjoin(monitors, MONITOR_JOIN)
        .outerjoin(findings, ACTIVE_FINDING_JOIN)
    )
    query = query.where(checks.c.node_id.is_(None) | IN_PROJECT, monitors.c.removed_at.is_(None))
    counts = defaultdict(list)
    for key, kind, *numbers in fetch(
        db, query.where(checks.c.resource_id.in_(keys)).group_by(*checks.c["resource_id", "kind"])
    ):
        counts[key].append(CheckCount(CheckKind(kind), *numbers))
    return counts


def newest_rows(db: Connection, keys: Collection[int]) -> dict[int, datetime]:
    """Return the time of each source's newest row, as dbt's latest check of freshness found it."""
    query = select(checks.c.resource_id, *results.c["at", "age_seconds"])
    query = query.join_from(checks, results, checks.c.latest_result_id == results.c.id).where(~FOUND_NO_ROWS)
    query = query.where(checks.c.resource_id.in_(keys), func.abs(results.c.age_seconds) < _MAX_AGE_SECONDS)
    return {key: at - timedelta(seconds=age) for key, at, age in fetch(db, query)}


def volume_series(db: Connection, keys: Collection[int]) -> dict[int, tuple[int, int]]:
    """Return for each resource a series that counts all its rows, with the check of the monitor that measures it."""
    counted = select(*series.c["resource_id", "digest", "id"]).filter_by(metric=ROW_COUNT, segment=None)
    series_of = {
        (key, digest): found for key, digest, found in fetch(db, counted.where(series.c.resource_id.in_(keys)))
    }
    query = select(checks.c.resource_id, checks.c.id, monitors.c.progress).join_from(checks, monitors, MONITOR_JOIN)
    query = query.where(checks.c.resource_id.in_(keys), monitors.c.type == "volume", monitors.c.removed_at.is_(None))
    return {
        key: (series_of[key, digest], check_id)
        for key, check_id, progress in fetch(db, query.order_by(monitors.c.id.desc()))
        if progress.resolved and not progress.resolved.scan_key.where
        for digest in digests_watched(progress.resolved, None)
        if (key, digest) in series_of
    }
