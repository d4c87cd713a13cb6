"""List the checks on the data: dbt tests, source freshness checks and monitors."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from riverhead.alerts.queries.findings import checks_as_findings
from riverhead.alerts.rules import AlertRules
from riverhead.catalog.search import Finder
from riverhead.domain.errors import NotFoundError
from riverhead.domain.pages import Page, Paging
from riverhead.domain.resources import COLUMN_TYPES
from riverhead.domain.scopes import Scope
from riverhead.eql.tree import And, Not, Or, compare
from riverhead.eql.words import words_query
from riverhead.reports.charts import Chart, charts_of_checks
from riverhead.reports.incidents import HISTORY_LENGTH
from riverhead.reports.queries import check_index
from riverhead.reports.views import ResultView, TestView
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Connection
from riverhead.store.lineage import project_index
from riverhead.store.rows import batches
from riverhead.store.samples import sample_rows
from riverhead.store.subjects import subject_keys

TestFilter = Literal["all", "failing", "flaky"]
FLAKY_WINDOW, _MIN_FLAKY_RECOVERIES = timedelta(days=30), 3


class TestPage(Struct, frozen=True):
    test: TestView
    description: str | None
    sql: str | None
    sample: list[dict[str, Any]]
    failures: int | None  # how many rows the sample was taken from
    charts: list[Chart]
    results: Page[ResultView]


class CoverageGap(Struct, frozen=True):
    id: str
    name: str
    type: str
    project: str
    environment: str
    owners: tuple[str, ...]
    read_by: int


def list_tests(
    context: Context, show: TestFilter, text: str | None, paging: Paging, since: datetime | None = None
) -> Page[TestView]:
    with open_scopes(context) as (store, scopes), store.reading() as db:
        ids = [scope.id for scope in scopes]
        flaky_since = since or context.clock() - FLAKY_WINDOW
        recoveries = check_index.count_recoveries(db, ids, flaky_since)
        if show == "flaky":
            flaky = check_index.recovered_checks(ids, flaky_since, _MIN_FLAKY_RECOVERIES)
            keys, total = check_index.check_keys(db, ids, text, Paging(), flaky)
            keys = list(paging.of(sorted(keys, key=lambda key: -recoveries[key])))
        else:
            only = check_index.failing_checks(ids) if show == "failing" else None
            keys, total = check_index.check_keys(db, ids, text, paging, only)
        return Page(list(_test_views(db, scopes, context, keys, recoveries, since)), total)


def show_test(context: Context, check: str, paging: Paging) -> TestPage:
    with open_scopes(context) as (store, scopes), store.reading() as db:
        found = ((scope, key) for scope in scopes if (key := check_index.find_check(db, scope.id, check)))
        if (first := next(found, None)) is None:
            raise NotFoundError(f"the check '{check}' does not exist, or has not run yet")
        (scope, key), since = first, context.clock() - FLAKY_WINDOW
        keys = check_index.keys_of_check(db, key)
        [view] = _test_views(db, [scope], context, [key], check_index.count_recoveries(db, [scope.id], since), None)
        definition, sql = check_index.load_code(db, keys)
        result_id = keys.latest_result_id if view.kind == "test" else None
        sample = sample_rows(db, [result_id]).get(result_id, []) if result_id else []
        charts = charts_of_checks(db, scope, {key: keys.resource_id}, since, None)
        description = definition.description if definition else None
        failures = check_index.count_failures(db, result_id) if result_id else None
        return TestPage(view, description, sql, sample, failures, charts, check_index.result_page(db, key, paging))


def coverage_gaps(context: Context, text: str, paging: Paging) -> Page[CoverageGap]:
    """Return the resources that have no check, those with the most direct dependents first."""
    gaps = []
    with open_scopes(context) as (store, scopes), store.reading() as db:
        for scope in scopes:
            project, unchecked = project_index(db, scope.id), check_index.unchecked_nodes(db, scope.id)
            if text:
                query = And((Not(Or(tuple(compare("type", each) for each in COLUMN_TYPES))), words_query(text.split())))
                named = (row.public_id for row in Finder(db, [scope], context.clock()).rows(query))
                keys = set(subject_keys(db, scope.id, named).values())
                unchecked = {unique_id: key for unique_id, key in unchecked.items() if key in keys}
            for key in unchecked:
                node, owners, read_by = project.nodes[key], project.owners(key), len(project.graph.children(key))
                kind = "ephemeral model" if node.materialization == "ephemeral" else node.type
                gaps.append(CoverageGap(key, node.label, kind, scope.project, scope.environment, owners, read_by))
    return Page(list(paging.of(sorted(gaps, key=lambda gap: (-gap.read_by, gap.id)))), len(gaps))


def _test_views(
    db: Connection,
    scopes: Sequence[Scope],
    context: Context,
    keys: Sequence[int],
    recoveries: dict[int, int],
    since: datetime | None,
) -> Iterator[TestView]:
    workspace, now = Workspace(context), context.clock()
    rules = {(scope.project, scope.environment): AlertRules(db, scope, workspace, now) for scope in scopes}
    for batch in batches(keys, 500):
        views, findings = check_index.describe_checks(db, scopes, batch), checks_as_findings(db, batch, now)
        results = check_index.last_results(db, batch, HISTORY_LENGTH, since)
        for key in batch:
            view, history = views[key], [outcome for outcome, _ in results.get(key, ())]
            silenced = rules[view.project, view.environment].why_silenced(findings[key])
            yield replace(view, history=history, recoveries=recoveries.get(key, 0), silenced=silenced)
