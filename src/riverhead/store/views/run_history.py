"""Define the views of invocations and their results."""

from typing import Any

from sqlalchemy import Select, Text, cast, func, or_, select

from riverhead.domain.elementary_relations import ONLY_IMPORTED
from riverhead.store.functions import (
    day_text,
    iso_text,
    json_member,
    seconds_between,
    seconds_text,
    time_of,
    whole_seconds,
)
from riverhead.store.invocations import TIMINGS
from riverhead.store.schema import compiled_code, definitions, invocations, nodes, results, scopes
from riverhead.store.views.expressions import Expression, boolean, pick, relation
from riverhead.store.views.metadata import definition_fields

THEN = definitions.alias("definition_then")  # a node's definition when it ran
_current = definitions.alias("definition_now")
_r, _i = results.c, invocations.c

INVOCATIONS = invocations.join(scopes, _i.scope_id == scopes.c.id)
RESULTS = (
    INVOCATIONS.join(results, _r.invocation_key == _i.id)
    .join(nodes, _r.node_id == nodes.c.id)
    .outerjoin(THEN, THEN.c.id == func.coalesce(_r.definition_id, nodes.c.definition_id))
    .outerjoin(_current, _current.c.id == nodes.c.definition_id)
    .outerjoin(compiled_code, _r.compiled_id == compiled_code.c.id)
)
_ENRICHED_COLUMNS = (
    "model_execution_id unique_id invocation_id query_id name generated_at status full_refresh message "
    "execution_time execute_started_at execute_completed_at compile_started_at compile_completed_at "
    "compiled_code adapter_response thread_id group_name database_name schema_name materialization tags "
    "package_name path original_path owner alias"
)


def views() -> dict[str, Select[Any]]:
    return {
        "dbt_invocations": _invocations(),
        "job_run_results": _job_runs(),
        "dbt_run_results": relation(
            RESULTS,
            **pick(
                result_fields() | {"materialization": THEN.c.materialization},
                "model_execution_id unique_id invocation_id generated_at created_at name message status "
                "resource_type execution_time execute_started_at execute_completed_at compile_started_at "
                "compile_completed_at rows_affected full_refresh compiled_code failures query_id thread_id "
                "materialization adapter_response group_name",
            ),
        ),
        "model_run_results": _model_results(),
        "snapshot_run_results": results_of("snapshot", **pick(result_fields(), _ENRICHED_COLUMNS)),
        "seed_run_results": results_of("seed", **pick(result_fields(), _ENRICHED_COLUMNS)),
        "dbt_source_freshness_results": results_of(
            "source",
            **pick(
                result_fields(),
                "source_freshness_execution_id unique_id max_loaded_at snapshotted_at generated_at created_at "
                "max_loaded_at_time_ago_in_s status error compile_started_at compile_completed_at "
                "execute_started_at execute_completed_at invocation_id warn_after error_after filter",
            ),
        ),
    }


def results_of(*node_types: str, **columns: Expression) -> Select[Any]:
    return relation(RESULTS, **columns).where(nodes.c.type.in_(node_types))


def result_fields() -> dict[str, Expression]:
    """Return a result's columns under Elementary's names, with those of its node as it is today."""
    unique_id = func.coalesce(THEN.c.unique_id, nodes.c.unique_id)
    execution_id = _i.invocation_id + "." + unique_id
    return (
        definition_fields(_current)
        | {column.name: column for column in _r}
        | {name: iso_text(time_of(_r.at - _r[lead])) for name, lead in TIMINGS.items()}
        | {
            "model_execution_id": execution_id,
            "source_freshness_execution_id": execution_id,
            "unique_id": unique_id,
            "invocation_id": _i.invocation_id,
            "name": func.coalesce(THEN.c.name, nodes.c.name),
            "resource_type": nodes.c.type,
            "group_name": THEN.c.group_name,
            "generated_at": seconds_text(_i.finished_at),
            "created_at": _i.finished_at,
            "detected_at": whole_seconds(_i.finished_at),
            "full_refresh": _i.full_refresh,
            "compiled_code": compiled_code.c.code,
            "max_loaded_at_time_ago_in_s": _r.age_seconds,
            "error": _r.message,
            "filter": _r.freshness_filter,
        }
    )


def _model_results() -> Select[Any]:
    day: Any = (_i.scope_id, day_text(_i.finished_at))
    oldest_first: Any = (_i.finished_at, _i.id)
    newest_first: Any = (_i.finished_at.desc(), _i.id.desc())
    ranked = results_of(
        "model",
        **pick(result_fields(), _ENRICHED_COLUMNS),
        model_invocation_reverse_index=func.row_number().over(partition_by=nodes.c.id, order_by=newest_first),
        from_first=func.dense_rank().over(partition_by=day, order_by=oldest_first),
        from_last=func.dense_rank().over(partition_by=day, order_by=newest_first),
    ).subquery("ranked")
    *same, from_first, from_last, project, environment = ranked.c
    return select(
        *same,
        boolean(from_first == 1).label("is_the_first_invocation_of_the_day"),
        boolean(from_last == 1).label("is_the_last_invocation_of_the_day"),
        project,
        environment,
    )


def _invocations() -> Select[Any]:
    available: dict[str, Expression] = {column.name: column for column in _i}
    available |= {name: json_member(_i.imported, name) for name in ONLY_IMPORTED} | {
        "vars": func.coalesce(json_member(_i.imported, "vars"), cast(_i.vars, Text)),
        "run_started_at": seconds_text(_i.started_at),
        "run_completed_at": seconds_text(_i.finished_at),
        "generated_at": seconds_text(_i.finished_at),
        "created_at": _i.finished_at,
        "invocation_vars": _i.vars,
        "target_profile_name": _i.profile_name,
        "yaml_selector": _i.selector,
        "project_name": func.coalesce(_i.project_name, scopes.c.project),
    }
    names = (
        "invocation_id job_id job_name job_run_id run_started_at run_completed_at generated_at created_at "
        "command dbt_version elementary_version full_refresh invocation_vars vars target_name target_database "
        "target_schema target_profile_name threads selected yaml_selector project_id project_name env env_id "
        "cause_category cause pull_request_id git_sha orchestrator dbt_user job_url job_run_url account_id "
        "target_adapter_specific_fields"
    )
    return relation(INVOCATIONS, **pick(available, names))


def _job_runs() -> Select[Any]:
    start, end = whole_seconds(func.min(_i.started_at)), whole_seconds(func.max(_i.finished_at))
    run = func.coalesce(_i.job_run_id, _i.invocation_id)
    return (
        relation(
            INVOCATIONS,
            name=_i.job_name,
            id=_i.job_id,
            run_id=_i.job_run_id,
            run_started_at=start,
            run_completed_at=end,
            run_execution_time=seconds_between(start, end),
        )
        .where(or_(_i.job_id.is_not(None), _i.job_name.is_not(None)))
        .group_by(scopes.c.project, scopes.c.environment, _i.job_name, _i.job_id, _i.job_run_id, run)
    )
