"""Define the tables and views that `publish` creates.

Later releases must stay compatible with them. Rows are only ever added, to tables named riverhead_*, each marked with
its piece and its batch. Elementary's names are views, which show each piece as of its latest finished batch. One row in
riverhead_batches finishes a batch, so readers see all of it or none on any engine, with no transaction, lock or DELETE.
"""

import sqlglot
from sqlglot import exp

from riverhead.domain.elementary_relations import DERIVED_VIEWS, PUBLISHED
from riverhead.integrations.elementary.queries.publication import columns_of
from riverhead.integrations.elementary.schemas import ElementarySchema
from riverhead.warehouses.dialect import Sql, cast

BATCHES, PIECES, CURRENT = "riverhead_batches", "riverhead_pieces", "riverhead_current"
PIECE, BATCH = "riverhead_piece", "riverhead_batch"
_MARKS = {PIECE: "bigint", BATCH: "bigint"}
_SCOPE = "riverhead_project, riverhead_environment"
_OF_NODE = ("database_name", "schema_name", "tags", "package_name", "path", "original_path", "owner", "alias")
_BY_DAY = "PARTITION BY r.riverhead_project, SUBSTRING(r.generated_at, 1, 10)"
_RANKS = {
    "model_invocation_reverse_index": "ROW_NUMBER() OVER (PARTITION BY r.riverhead_project, r.unique_id "
    "ORDER BY r.created_at DESC, r.invocation_id DESC)",
    "is_the_first_invocation_of_the_day": f"(DENSE_RANK() OVER ({_BY_DAY} ORDER BY r.created_at, r.invocation_id) = 1)",
    "is_the_last_invocation_of_the_day": f"(DENSE_RANK() OVER ({_BY_DAY} "
    "ORDER BY r.created_at DESC, r.invocation_id DESC) = 1)",
}
_JOB_RUNS = f"""
    SELECT job_name AS name, job_id AS id, job_run_id AS run_id, MIN(:started) AS run_started_at,
        MAX(:completed) AS run_completed_at, :seconds AS run_execution_time, {_SCOPE}
    FROM dbt_invocations AS i WHERE job_id IS NOT NULL OR job_name IS NOT NULL
    GROUP BY job_name, job_id, job_run_id, COALESCE(job_run_id, invocation_id), {_SCOPE}
"""
_SERIES = "full_table_name, column_name, metric_name, metric_properties"
_MONITORS_RUNS = f"""
    SELECT {_SERIES}, MAX(bucket_end) AS last_bucket_end, MIN(bucket_end) AS first_bucket_end, {_SCOPE}
    FROM data_monitoring_metrics GROUP BY {_SERIES}, dimension, {_SCOPE}
"""


def rows_table(relation: str) -> str:
    return f"riverhead_{relation}"


def tables() -> dict[str, dict[str, str]]:
    """Return each of Riverhead's tables, with its columns and their types."""
    row_tables = {rows_table(name): columns_of(name) | _MARKS for name in PUBLISHED if name not in DERIVED_VIEWS}
    batches = {BATCH: "bigint", "project": "text", "environment": "text", "places": "text", "published_at": "timestamp"}
    return {BATCHES: batches, PIECES: _MARKS | {"fingerprint": "text"}, **row_tables}


def create_view(schema: ElementarySchema, name: str) -> str:
    dialect = schema.warehouse.dialect
    query: Sql = sqlglot.parse_one(_query(name))
    if name == "job_run_results":
        timestamp = dialect.stored_types["timestamp"]
        started, completed = (cast(exp.column(name, "i"), timestamp) for name in ("run_started_at", "run_completed_at"))
        start = dialect.seconds(exp.Min(this=started.copy()), dialect.stored_time)
        end = dialect.seconds(exp.Max(this=completed.copy()), dialect.stored_time)
        seconds = exp.Sub(this=end, expression=start)
        query = exp.replace_placeholders(query, started=started, completed=completed, seconds=seconds)
    for identifier in query.find_all(exp.Identifier):
        identifier.args |= {"this": dialect.folded(identifier.name), "quoted": True}
    for table in query.find_all(exp.Table):
        table.set("this", exp.Var(this=schema.sql(table.name.lower())))
    return f"CREATE VIEW {schema.sql(name)} AS {query.sql(dialect.name, normalize_functions=False)}"


def _query(name: str) -> str:
    if name == CURRENT:
        finished = f"p.{BATCH} IN (SELECT b.{BATCH} FROM {BATCHES} AS b)"
        return f"SELECT {PIECE}, MAX(p.{BATCH}) AS {BATCH} FROM {PIECES} AS p WHERE {finished} GROUP BY {PIECE}"
    if name not in DERIVED_VIEWS:
        columns = ", ".join(f'r."{column}" AS "{column}"' for column in columns_of(name))
        same = " AND ".join(f"r.{mark} = c.{mark}" for mark in _MARKS)
        return f"SELECT {columns} FROM {rows_table(name)} AS r JOIN {CURRENT} AS c ON {same}"
    return {"job_run_results": _JOB_RUNS, "monitors_runs": _MONITORS_RUNS}.get(name) or _results_with_nodes(name)


def _results_with_nodes(name: str) -> str:
    """Return the query that joins results to their nodes. A node that has left the project keeps its rows."""
    node_type = name.removesuffix("_run_results")
    values = {column: f'n."{column}"' for column in _OF_NODE} | _RANKS
    values |= {} if node_type == "seed" else {"materialization": "COALESCE(n.materialization, r.materialization)"}
    columns = ", ".join(f'{values.get(column) or f"r.{column}"} AS "{column}"' for column in columns_of(name))
    return (
        f"SELECT {columns} FROM dbt_run_results AS r LEFT JOIN dbt_{node_type}s AS n "
        f"ON n.unique_id = r.unique_id AND n.riverhead_project = r.riverhead_project "
        f"WHERE r.resource_type = '{node_type}'"
    )
