"""Keep a few rows of each failing test, without personal data or secrets."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from riverhead.artifacts.secrets import MASK, Secrets
from riverhead.domain.elementary_tests import declares_monitor
from riverhead.domain.errors import OverLimitError, RiverheadError, UnreachableError, WarehouseError
from riverhead.domain.formats import plural
from riverhead.investigation.sample_rules import Row, SampleRules
from riverhead.monitors.context import MonitorRun
from riverhead.privacy.policy import Privacy
from riverhead.privacy.queries.columns import save_detected_kinds
from riverhead.store.lineage import project_index
from riverhead.store.samples import FailedTest, save_sample_sql, save_samples, unsampled_failures

if TYPE_CHECKING:
    from sqlglot import exp

    from riverhead.investigation.sample_keys import KeyFinder
    from riverhead.warehouses.base import Warehouse

MAX_TESTS, MAX_SECONDS = 25, 10.0
_RANK = "rh_rank"
_MIN_QUERY_SECONDS = 0.1  # to some warehouses, a timeout of 0 means none
_COMMENT = re.compile(r"/\*.*?\*/|--[^\n]*", re.DOTALL)


def sample_failures(run: MonitorRun, invocation_id: str) -> None:
    """Sample an invocation's failing tests. Any error is only a warning, since a sample must never fail a run."""
    store, scope, settings, warn = run.store, run.scope, run.settings, run.context.warn
    if not settings.sample_rows:
        return
    secrets = Secrets(run.command.environ, [run.command.scoped_vars])
    try:
        rules = SampleRules(settings, run.command.scoped_vars, secrets)
        with store.reading() as db:
            tests = [test for test in unsampled_failures(db, scope.id, invocation_id) if _can_rerun(test)]
            tests = [test for test in tests if rules.rows_for(test.definition)]
            if not tests:
                return
            privacy = Privacy.from_store(db, scope, rules.marks)
            declared = project_index(db, scope.id).data_tests({node for t in tests for node in t.definition.parents})
        from riverhead.investigation.sample_keys import KeyFinder  # loads the SQL parser

        with run.connect() as warehouse:
            keys = KeyFinder(declared, privacy, scope.adapter, warehouse.dialect.name)
            sampler = _Sampler(rules, keys, privacy, secrets, warn)
            taken = [(test.result_id, None, rows) for test, rows in sampler.samples(warehouse, tests) if rows]
        if taken or rules.seen_kinds:
            with store.writing() as db:
                save_samples(db, taken)
                save_sample_sql(db, sampler.keyed_sql)
                save_detected_kinds(db, scope.id, rules.seen_kinds)
    except Exception as error:
        # An unexpected error's text may quote a row.
        cause = secrets.mask(str(error)) if isinstance(error, RiverheadError) else type(error).__name__
        warn(f"could not sample the rows of failing tests: {cause}. To turn sampling off, set `sample_rows: 0`")


def _can_rerun(test: FailedTest) -> bool:
    """Return whether a test's SQL can run again. Elementary's monitors read dropped tables, and masking changes SQL."""
    return not declares_monitor(test.definition) and MASK not in _COMMENT.sub("", test.sql)


class _Sampler:
    def __init__(
        self, rules: SampleRules, keys: "KeyFinder", privacy: Privacy, secrets: Secrets, warn: Callable[[str], None]
    ) -> None:
        self._rules, self._keys, self._privacy, self._secrets, self._warn = rules, keys, privacy, secrets, warn
        self.keyed_sql: dict[int, str] = {}  # by result, where it is not the test's own SQL

    def samples(self, warehouse: "Warehouse", tests: Sequence[FailedTest]) -> Iterator[tuple[FailedTest, list[Row]]]:
        warehouse.log_in()
        deadline, queried, limits = time.monotonic() + MAX_SECONDS, 0, warehouse.limits
        for test in tests:
            left = deadline - time.monotonic()
            if queried == MAX_TESTS or test.seconds >= left:
                continue
            warehouse.limits = limits._replace(timeout_seconds=min(left, limits.timeout_seconds))
            try:
                yield test, self._rows(warehouse, test, deadline)
            except UnreachableError:
                raise
            except WarehouseError as error:
                if isinstance(error, OverLimitError) and time.monotonic() >= deadline:
                    break
                self._warn(f"could not sample the failing rows of {test.definition.name}: {self._cause(test, error)}")
            finally:
                warehouse.limits = limits
            queried += 1
        if left_out := len(tests) - queried:
            limit = f"{plural(MAX_TESTS, 'test')} and {MAX_SECONDS:g} seconds"
            self._warn(f"did not sample {plural(left_out, 'failing test')}: sampling is limited to {limit} per run")

    def _rows(self, warehouse: "Warehouse", test: FailedTest, deadline: float) -> list[Row]:
        """Return a test's rows with their key. If that query fails or gives nothing to keep, use the test's own."""
        count, label = self._rules.rows_for(test.definition), f"sample {test.definition.name}"

        def fetch(sql: str, order: "exp.Window | None" = None) -> list[Row]:
            left = max(min(deadline - time.monotonic(), warehouse.limits.timeout_seconds), _MIN_QUERY_SECONDS)
            warehouse.limits = warehouse.limits._replace(timeout_seconds=left)
            limited = _with_limit(sql, order, count, warehouse.dialect.name) if warehouse.dialect.nests_with else sql
            result = warehouse.query(limited, label, max_rows=count)
            own = slice(-1 if result.columns[-1].lower() == _RANK else None)
            rows = [row[own] for row in result.rows]
            return self._rules.redact_rows(test.definition, sql, result.columns[own], rows, self._privacy)

        with suppress(Exception):  # no shape of SQL may cost a test its sample
            keyed = self._keys.with_key(test.definition, test.sql, lambda sql: warehouse.query(sql, label).columns)
            if keyed and (rows := fetch(*keyed)):
                self.keyed_sql[test.result_id] = keyed.sql
                return rows
        return fetch(test.sql)

    def _cause(self, test: FailedTest, error: WarehouseError) -> str:
        return self._privacy.error(self._secrets.mask(str(error)), test.sql, test.definition.parents)


def _with_limit(sql: str, order: "exp.Window | None", count: int, dialect: str) -> str:
    """Wrap a test's SQL in a LIMIT. It goes in as text, since the warehouse has accepted it and a parser might not."""
    from sqlglot import exp

    inner = exp.From(this=exp.var(f"(\n{sql.strip().removesuffix(';')}\n) AS failing"))
    query = exp.select(exp.Star()).from_(inner).limit(count)
    if order:  # Spark takes no window in ORDER BY
        ranked = exp.select(exp.column(exp.Star(), "failing"), exp.alias_(order, _RANK)).from_(inner)
        query = exp.select(exp.Star()).from_(ranked.subquery("ranked")).order_by(_RANK).limit(count)
    return query.sql(dialect)
