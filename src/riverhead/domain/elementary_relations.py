"""The names of Elementary's relations, and the column that marks ours in a warehouse."""

PROJECT_TABLES = {
    "dbt_models": "model",
    "dbt_snapshots": "snapshot",
    "dbt_seeds": "seed",
    "dbt_sources": "source",
    "dbt_exposures": "exposure",
    "dbt_metrics": "metric",
    "dbt_groups": "group",
    "dbt_tests": "test",
}
COLUMNS = "dbt_columns"
INVOCATIONS, RUN_RESULTS = "dbt_invocations", "dbt_run_results"
FRESHNESS_RESULTS, TEST_RESULTS, SAMPLES = "dbt_source_freshness_results", "elementary_test_results", "test_result_rows"
METRICS, SNAPSHOTS = "data_monitoring_metrics", "schema_columns_snapshot"
RUN_TABLES = (INVOCATIONS, RUN_RESULTS, FRESHNESS_RESULTS, TEST_RESULTS)
HISTORY_TABLES = (*RUN_TABLES, SAMPLES, METRICS, SNAPSHOTS)
ALERT_VIEWS = (
    "alerts_dbt_models",
    "alerts_dbt_tests",
    "alerts_anomaly_detection",
    "alerts_schema_changes",
    "alerts_dbt_source_freshness",
)
SCORE_VIEWS = ("metrics_anomaly_score", "anomaly_threshold_sensitivity")
# They rank or sum up rows of the others.
DERIVED_VIEWS = ("model_run_results", "snapshot_run_results", "seed_run_results", "job_run_results", "monitors_runs")
# Each comes after those that it reads, in Elementary as in Riverhead.
PUBLISHED = (*PROJECT_TABLES, COLUMNS, *HISTORY_TABLES, *DERIVED_VIEWS, *ALERT_VIEWS, *SCORE_VIEWS)
# Only `edr` and Elementary's own hooks read these.
UNPUBLISHED = ("dbt_artifacts_hashes", "metadata")

# Columns of `dbt_invocations` that no artifact has.
ONLY_IMPORTED = ("elementary_version", "target_database", "target_schema", "target_adapter_specific_fields")
OUR_COLUMN = "riverhead_project"  # every relation that we publish has it


def kept_name(name: str) -> str:
    """Return the name that one of Elementary's relations gets when ours replaces it."""
    return f"{name}_before_riverhead"
