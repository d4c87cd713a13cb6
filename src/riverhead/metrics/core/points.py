"""Turn the results of one invocation into points of the models' metrics."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from riverhead.domain.engines import RowCounts, engine_of
from riverhead.domain.findings import CheckKind
from riverhead.domain.pipeline import (
    EXECUTION_TIME,
    ROWS_AFFECTED,
    TEST_DURATION,
    TESTS_FAILING,
    Asset,
    Execution,
    MetricPoint,
)
from riverhead.domain.runs import Outcome, is_v2

_NOT_RUN = ("no-op", "reused")


class InvocationFacts(NamedTuple):
    """These are the facts about an invocation that decide how its results are measured."""

    run_start: datetime
    is_unusual: bool  # a full refresh or a backfill
    adapter: str | None
    dbt_version: str | None


def model_points(
    executions: Iterable[Execution], assets: Mapping[int, Asset], facts: InvocationFacts, between: Collection[int]
) -> Iterator[MetricPoint]:
    """Yield the execution time and the affected rows of each successful build.

    The points of a full refresh or a backfill are excluded from the baseline. So are the rows of the incremental models
    in `between`, which ran between their scheduled runs.
    """
    for each in executions:
        if each.kind == CheckKind.RUN and each.outcome == Outcome.PASS and each.status not in _NOT_RUN:
            key = each.resource_key
            if each.seconds is not None:
                yield MetricPoint(key, EXECUTION_TIME, facts.run_start, each.at, each.seconds, facts.is_unusual)
            if each.rows is not None and each.rows >= 0 and counts_rows(assets[key], facts):
                excluded = facts.is_unusual or (key in between and assets[key].is_incremental)
                yield MetricPoint(key, ROWS_AFFECTED, facts.run_start, each.at, each.rows, excluded)


def test_points(
    executions: Iterable[Execution], failing: Mapping[int, set[int]], facts: InvocationFacts
) -> Iterator[MetricPoint]:
    """Yield each model's failing tests and test duration.

    `failing` has the checks that were already failing, which count until they run again.
    """
    of_model: dict[int, list[Execution]] = defaultdict(list)
    for each in executions:
        if each.kind == CheckKind.TEST:
            of_model[each.resource_key].append(each)
    for key, tests in of_model.items():
        if ran := [test for test in tests if test.outcome != Outcome.SKIPPED and test.status not in _NOT_RUN]:
            at, still_failing = max(test.at for test in ran), failing.get(key, set()) - {test.check_id for test in ran}
            bad = len(still_failing) + sum(Outcome(test.outcome).is_bad for test in ran)
            yield MetricPoint(key, TESTS_FAILING, facts.run_start, at, bad)
            excluded = facts.is_unusual or len(ran) < len(tests)
            yield MetricPoint(key, TEST_DURATION, facts.run_start, at, sum(test.seconds or 0 for test in ran), excluded)


def counts_rows(asset: Asset, facts: InvocationFacts) -> bool:
    row_counts = engine_of(facts.adapter).row_counts
    if asset.is_incremental and row_counts is RowCounts.MERGES:
        return not (is_v2(facts.dbt_version) or facts.is_unusual)  # the numbers of dbt v2 from Snowflake are wrong
    return row_counts is RowCounts.ALWAYS and (asset.is_incremental or asset.materialization == "table")
