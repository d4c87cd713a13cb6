"""Define the views of test results, which in Elementary include the results of monitors."""

from typing import Any

from sqlalchemy import BigInteger, CompoundSelect, Select, case, cast, func, union_all

from riverhead.domain.runs import Outcome
from riverhead.monitor_types.registry import MONITOR_TYPES
from riverhead.store.checks import RESULT_AT
from riverhead.store.functions import json_member, whole_seconds
from riverhead.store.schema import (
    checks,
    compiled_code,
    definitions,
    invocations,
    monitors,
    nodes,
    resources,
    result_parts,
    results,
    samples,
)
from riverhead.store.views.expressions import NO_TEXT, Expression, json_list, relation, test_kind
from riverhead.store.views.run_history import INVOCATIONS, RESULTS, THEN, result_fields

_r, _i, _m, _part = results.c, invocations.c, monitors.c, result_parts.c
_test = definitions.alias("declaring_test")
_subject = definitions.alias("subject")
MONITOR_RESULTS = (
    INVOCATIONS.join(results, _r.invocation_key == _i.id)
    .join(monitors, _m.check_id == _r.check_id)
    .join(checks, checks.c.id == _r.check_id)
    .join(resources, resources.c.id == checks.c.resource_id)
    .outerjoin(result_parts, _part.result_id == func.coalesce(_r.parts_of, _r.id))
    .outerjoin(_subject, _subject.c.id == _r.definition_id)
    .outerjoin(nodes, nodes.c.id == _m.test_id)
    .outerjoin(_test, _test.c.id == nodes.c.definition_id)
)
TEST_RESULTS = RESULTS.outerjoin(result_parts, _part.result_id == _r.id)
PART_OUTCOME = func.coalesce(_part.outcome, _r.outcome)


def views() -> dict[str, CompoundSelect[Any]]:
    of_tests, of_monitors = test_fields(), monitor_fields()
    sampled = (samples.c.result_id == _r.id) & (samples.c.part_id.is_(None) | (samples.c.part_id == _part.public_id))
    return {
        "elementary_test_results": union_all(
            relation(TEST_RESULTS, **of_tests).where(nodes.c.type == "test"), relation(MONITOR_RESULTS, **of_monitors)
        ),
        "test_result_rows": union_all(
            _samples(TEST_RESULTS.join(samples, sampled), of_tests),
            _samples(MONITOR_RESULTS.join(samples, sampled), of_monitors),
        ),
    }


def test_fields() -> dict[str, Expression]:
    """Return the columns for tests. There is a row for each part of a result, or one if it has no parts."""
    common, d = result_fields(), THEN.c
    counts_rows = d.generic_name.in_(["not_null", "relationships"]) & d.namespace.is_(None)
    return {
        "id": func.coalesce(_part.public_id, common["model_execution_id"]),
        "data_issue_id": _part.issue_id,
        "test_execution_id": common["model_execution_id"],
        "test_unique_id": common["unique_id"],
        "model_unique_id": d.subject,
        "invocation_id": _i.invocation_id,
        "detected_at": whole_seconds(RESULT_AT),
        "created_at": _i.finished_at,
        "database_name": d.database,
        "schema_name": d.schema,
        "table_name": d.table_name,
        "column_name": func.coalesce(_part.column_name, d.column_name),
        "test_type": func.coalesce(_part.test_type, "dbt_test"),
        "test_sub_type": func.coalesce(_part.subtype, test_kind(THEN)),
        "test_results_description": func.coalesce(_part.message, _r.message),
        "owners": json_list(d.subject_owners),
        "tags": json_list(d.all_tags),
        "test_results_query": compiled_code.c.code,
        "other": _part.other,
        "test_name": common["name"],
        "test_params": d.arguments,
        "severity": d.severity,
        "status": func.coalesce(_part.outcome, case((_r.outcome == "pass", "pass"), else_=_r.status)),
        "failures": func.coalesce(_part.failures, _r.failures),
        "test_short_name": func.coalesce(d.short_name, nodes.c.name),
        "test_alias": d.alias,
        "result_rows": NO_TEXT,
        "failed_row_count": func.coalesce(_r.failed_row_count, case((counts_rows, _r.failures))),
    }


def monitor_fields() -> dict[str, Expression]:
    execution_id = _i.invocation_id + "." + _m.public_id
    test_types = {name: each.traits().test_type for name, each in MONITOR_TYPES.items()}
    part_id = case((_r.parts_of.is_(None), _part.public_id), else_=_i.invocation_id + "." + _part.public_id)
    return test_fields() | {
        "id": func.coalesce(part_id, execution_id),
        "test_execution_id": execution_id,
        "test_unique_id": _m.public_id,
        "model_unique_id": resources.c.public_id,
        "created_at": RESULT_AT,
        "database_name": func.coalesce(_subject.c.database, resources.c.database_key),
        "schema_name": func.coalesce(_subject.c.schema, resources.c.schema_key),
        "table_name": func.coalesce(_subject.c.table_name, resources.c.name),
        "column_name": func.coalesce(_part.column_name, _m.column_name),
        "test_type": case(test_types, value=_m.type, else_="dbt_test"),
        "test_sub_type": func.coalesce(_part.subtype, "generic"),
        "owners": json_list(_subject.c.owners),
        "tags": json_list(func.coalesce(_test.c.all_tags, _subject.c.tags)),
        "test_results_query": NO_TEXT,
        "test_name": _m.name,
        "test_params": func.coalesce(_test.c.arguments, _m.declared),
        "severity": func.coalesce(_test.c.severity, json_member(_m.declared, "severity"), "ERROR"),
        "status": case((PART_OUTCOME.in_([Outcome.LEARNING.value]), "skipped"), else_=PART_OUTCOME),
        "test_short_name": func.coalesce(_test.c.short_name, _m.type),
        "test_alias": func.coalesce(_test.c.alias, _m.name),
        "failed_row_count": cast(NO_TEXT, BigInteger),
    }


def _samples(source: Any, fields: dict[str, Expression]) -> Select[Any]:
    return relation(
        source,
        elementary_test_results_id=fields["id"],
        result_row=samples.c.content,
        detected_at=fields["detected_at"],
        created_at=fields["created_at"],
        row_index=samples.c.position,
        test_type=fields["test_type"],
    )
