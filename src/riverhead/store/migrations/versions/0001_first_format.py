"""The first format of the store."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    booleans = op.create_table(
        "booleans",
        sa.Column("value", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("value", name="pk_booleans"),
    )
    op.create_table(
        "scopes",
        sa.Column("id", Key, nullable=False),
        sa.Column("project", sa.Text, nullable=False),
        sa.Column("environment", sa.Text, nullable=False),
        sa.Column("places", sa.Text, nullable=False),
        sa.Column("manifest_at", sa.DateTime),
        sa.Column("adapter", sa.Text),
        sa.Column("dbt_version", sa.Text),
        sa.Column("column_edges_stamp", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_scopes"),
    )
    op.create_index("ix_scopes_project_environment", "scopes", ["project", "environment"], unique=True)
    op.create_table(
        "audit",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_audit_scope_id"), nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("old_value", sa.Text),
        sa.Column("new_value", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_audit"),
    )
    op.create_index("ix_audit_scope_id_at", "audit", ["scope_id", "at"])
    op.create_table(
        "catalog_tables",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_catalog_tables_scope_id"), nullable=False),
        sa.Column("unique_id", sa.Text, nullable=False),
        sa.Column("generated_at", sa.DateTime, nullable=False),
        sa.Column("database", sa.Text),
        sa.Column("schema", sa.Text),
        sa.Column("name", sa.Text),
        sa.Column("table_type", sa.Text),
        sa.Column("columns", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_catalog_tables"),
    )
    op.create_index("ix_catalog_tables_scope_id", "catalog_tables", ["scope_id"])
    op.create_table(
        "compiled_code",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_compiled_code_scope_id"), nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("code", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_compiled_code"),
    )
    op.create_index("ix_compiled_code_scope_id_digest", "compiled_code", ["scope_id", "digest"], unique=True)
    op.create_table(
        "definitions",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_definitions_scope_id"), nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("first_seen_at", sa.DateTime, nullable=False),
        sa.Column("unique_id", sa.Text, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("tags", sa.Text),
        sa.Column("owners", sa.Text),
        sa.Column("parents", sa.Text),
        sa.Column("subject_owners", sa.Text),
        sa.Column("parent_tags", sa.Text),
        sa.Column("all_tags", sa.Text),
        sa.Column("package", sa.Text),
        sa.Column("path", sa.Text),
        sa.Column("original_path", sa.Text),
        sa.Column("patch_path", sa.Text),
        sa.Column("description", sa.Text),
        sa.Column("label", sa.Text),
        sa.Column("group_name", sa.Text),
        sa.Column("language", sa.Text),
        sa.Column("checksum", sa.Text),
        sa.Column("database", sa.Text),
        sa.Column("schema", sa.Text),
        sa.Column("table_name", sa.Text),
        sa.Column("relation_name", sa.Text),
        sa.Column("alias", sa.Text),
        sa.Column("materialization", sa.Text),
        sa.Column("unique_key", sa.Text),
        sa.Column("incremental_strategy", sa.Text),
        sa.Column("access", sa.Text),
        sa.Column("version", sa.Text),
        sa.Column("deprecation_date", sa.Text),
        sa.Column("subject", sa.Text),
        sa.Column("column_name", sa.Text),
        sa.Column("generic_name", sa.Text),
        sa.Column("namespace", sa.Text),
        sa.Column("short_name", sa.Text),
        sa.Column("severity", sa.Text),
        sa.Column("warn_if", sa.Text),
        sa.Column("error_if", sa.Text),
        sa.Column("quality_dimension", sa.Text),
        sa.Column("source_name", sa.Text),
        sa.Column("source_description", sa.Text),
        sa.Column("loaded_at_field", sa.Text),
        sa.Column("freshness_filter", sa.Text),
        sa.Column("subtype", sa.Text),
        sa.Column("maturity", sa.Text),
        sa.Column("url", sa.Text),
        sa.Column("owner_name", sa.Text),
        sa.Column("owner_email", sa.Text),
        sa.Column("metric_model", sa.Text),
        sa.Column("metric_time_column", sa.Text),
        sa.Column("meta", sa.Text),
        sa.Column("config", sa.Text),
        sa.Column("arguments", sa.Text),
        sa.Column("warn_after", sa.Text),
        sa.Column("error_after", sa.Text),
        sa.Column("metric_filters", sa.Text),
        sa.Column("metric_grains", sa.Text),
        sa.Column("metric_dimensions", sa.Text),
        sa.Column("code", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_definitions"),
    )
    op.create_index("ix_definitions_scope_id_digest", "definitions", ["scope_id", "digest"], unique=True)
    op.create_table(
        "edges",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_edges_scope_id"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("upstream", Key, nullable=False),
        sa.Column("downstream", Key, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_edges"),
    )
    op.create_index("ix_edges_downstream_kind_upstream", "edges", ["downstream", "kind", "upstream"])
    op.create_index("ix_edges_upstream_kind_downstream", "edges", ["upstream", "kind", "downstream"])
    op.create_table(
        "resources",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_resources_scope_id"), nullable=False),
        sa.Column("public_id", sa.Text, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("first_seen_at", sa.DateTime, nullable=False),
        sa.Column("last_seen_at", sa.DateTime),
        sa.Column("active_incidents_count", sa.Integer, nullable=False),
        sa.Column("parent_id", Key),
        sa.Column("twin_id", Key),
        sa.Column("deprecated_at", sa.DateTime),
        sa.Column("upstream_deprecated_at", sa.DateTime),
        sa.Column("id_key", sa.Text),
        sa.Column("name_key", sa.Text),
        sa.Column("alias_key", sa.Text),
        sa.Column("database_key", sa.Text),
        sa.Column("schema_key", sa.Text),
        sa.Column("subtype_key", sa.Text),
        sa.Column("data_type_key", sa.Text),
        sa.Column("package_key", sa.Text),
        sa.Column("path_key", sa.Text),
        sa.Column("owners_key", sa.Text),
        sa.Column("tags_key", sa.Text),
        sa.Column("description_key", sa.Text),
        sa.Column("digest", sa.Text),
        sa.Column("details", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_resources"),
    )
    op.create_index("ix_resources_active_incidents_count", "resources", ["active_incidents_count"])
    op.create_index("ix_resources_alias_key", "resources", ["alias_key"])
    op.create_index("ix_resources_name_key", "resources", ["name_key"])
    op.create_index("ix_resources_scope_id_public_id", "resources", ["scope_id", "public_id"], unique=True)
    op.create_index("ix_resources_type", "resources", ["type"])
    op.create_table(
        "settings",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_settings_scope_id"), nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_settings"),
    )
    op.create_index("ix_settings_scope_id_key_source", "settings", ["scope_id", "key", "source"], unique=True)
    op.create_table(
        "attachments",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_attachments_scope_id"), nullable=False),
        sa.Column("resource_id", Key, sa.ForeignKey("resources.id", name="fk_attachments_resource_id"), nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("entry", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_attachments"),
    )
    op.create_index("ix_attachments_resource_id", "attachments", ["resource_id"])
    op.create_index("ix_attachments_scope_id_source", "attachments", ["scope_id", "source"])
    op.create_table(
        "definition_columns",
        sa.Column("id", Key, nullable=False),
        sa.Column(
            "definition_id",
            Key,
            sa.ForeignKey("definitions.id", name="fk_definition_columns_definition_id"),
            nullable=False,
        ),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("data_type", sa.Text),
        sa.Column("description", sa.Text),
        sa.Column("tags", sa.Text, nullable=False),
        sa.Column("meta", sa.Text, nullable=False),
        sa.Column("quoted", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_definition_columns"),
    )
    op.create_index("ix_definition_columns_definition_id", "definition_columns", ["definition_id"])
    op.create_table(
        "incidents",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_incidents_scope_id"), nullable=False),
        sa.Column("root_id", Key, sa.ForeignKey("resources.id", name="fk_incidents_root_id"), nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("severity", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("confidence", sa.Text, nullable=False),
        sa.Column("reasons", sa.Text, nullable=False),
        sa.Column("opened_at", sa.DateTime, nullable=False),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sa.Column("root_chosen", sa.Boolean, nullable=False),
        sa.Column("severity_chosen", sa.Boolean, nullable=False),
        sa.Column("cause_fixed_at", sa.DateTime),
        sa.Column("resolved_at", sa.DateTime),
        sa.Column("resolution", sa.Text),
        sa.Column("assignee", sa.Text),
        sa.Column("ticket_id", sa.Text),
        sa.Column("ticket_url", sa.Text),
        sa.Column("merged_into", Key),
        sa.PrimaryKeyConstraint("id", name="pk_incidents"),
    )
    op.create_index("ix_incidents_scope_id_resolved_at", "incidents", ["scope_id", "resolved_at"])
    op.create_table(
        "invocations",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_invocations_scope_id"), nullable=False),
        sa.Column(
            "job_resource_id", Key, sa.ForeignKey("resources.id", name="fk_invocations_job_resource_id"), nullable=False
        ),
        sa.Column("invocation_id", sa.Text, nullable=False),
        sa.Column("digests", sa.Text, nullable=False),
        sa.Column("started_at", sa.DateTime, nullable=False),
        sa.Column("finished_at", sa.DateTime, nullable=False),
        sa.Column("pull_request", sa.Boolean, nullable=False),
        sa.Column("full_refresh", sa.Boolean, nullable=False),
        sa.Column("trial", sa.Boolean, nullable=False),
        sa.Column("backfill", sa.Boolean, nullable=False),
        sa.Column("threads", sa.Integer),
        sa.Column("exit_code", sa.BigInteger),
        sa.Column("selected", sa.Text),
        sa.Column("excluded", sa.Text),
        sa.Column("vars", sa.Text),
        sa.Column("command", sa.Text),
        sa.Column("dbt_version", sa.Text),
        sa.Column("selector", sa.Text),
        sa.Column("operation", sa.Text),
        sa.Column("target_name", sa.Text),
        sa.Column("profile_name", sa.Text),
        sa.Column("orchestrator", sa.Text),
        sa.Column("job_id", sa.Text),
        sa.Column("job_name", sa.Text),
        sa.Column("job_run_id", sa.Text),
        sa.Column("job_url", sa.Text),
        sa.Column("job_run_url", sa.Text),
        sa.Column("task", sa.Text),
        sa.Column("attempt", sa.Text),
        sa.Column("cause_category", sa.Text),
        sa.Column("cause", sa.Text),
        sa.Column("pull_request_id", sa.Text),
        sa.Column("git_sha", sa.Text),
        sa.Column("account_id", sa.Text),
        sa.Column("project_id", sa.Text),
        sa.Column("project_name", sa.Text),
        sa.Column("env", sa.Text),
        sa.Column("env_id", sa.Text),
        sa.Column("dbt_user", sa.Text),
        sa.Column("command_line", sa.Text),
        sa.Column("error", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_invocations"),
    )
    op.create_index("ix_invocations_invocation_id", "invocations", ["invocation_id"], unique=True)
    op.create_index("ix_invocations_job_resource_id_finished_at", "invocations", ["job_resource_id", "finished_at"])
    op.create_index("ix_invocations_scope_id_finished_at", "invocations", ["scope_id", "finished_at"])
    op.create_table(
        "meta_values",
        sa.Column("id", Key, nullable=False),
        sa.Column("resource_id", Key, sa.ForeignKey("resources.id", name="fk_meta_values_resource_id"), nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("text", sa.Text),
        sa.Column("number", sa.Double),
        sa.Column("at", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_meta_values"),
    )
    op.create_index("ix_meta_values_resource_id", "meta_values", ["resource_id"])
    op.create_table(
        "nodes",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_nodes_scope_id"), nullable=False),
        sa.Column("unique_id", sa.Text, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("state_since", sa.DateTime, nullable=False),
        sa.Column("former_ids", sa.Text, nullable=False),
        sa.Column("macros", sa.Text, nullable=False),
        sa.Column("resource_id", Key, sa.ForeignKey("resources.id", name="fk_nodes_resource_id")),
        sa.Column("definition_id", Key, sa.ForeignKey("definitions.id", name="fk_nodes_definition_id")),
        sa.Column("compiled_id", Key, sa.ForeignKey("compiled_code.id", name="fk_nodes_compiled_id")),
        sa.Column("compiled_at", sa.DateTime),
        sa.Column("materialization", sa.Text),
        sa.Column("ran_definition_id", Key, sa.ForeignKey("definitions.id", name="fk_nodes_ran_definition_id")),
        sa.Column("ran_compiled_id", Key, sa.ForeignKey("compiled_code.id", name="fk_nodes_ran_compiled_id")),
        sa.Column("row_count", sa.BigInteger),
        sa.PrimaryKeyConstraint("id", name="pk_nodes"),
    )
    op.create_index("ix_nodes_scope_id", "nodes", ["scope_id"])
    op.create_table(
        "changes",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_changes_scope_id"), nullable=False),
        sa.Column(
            "invocation_key", Key, sa.ForeignKey("invocations.id", name="fk_changes_invocation_key"), nullable=False
        ),
        sa.Column("node_id", Key, sa.ForeignKey("nodes.id", name="fk_changes_node_id")),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("old_definition_id", Key, sa.ForeignKey("definitions.id", name="fk_changes_old_definition_id")),
        sa.Column("new_definition_id", Key, sa.ForeignKey("definitions.id", name="fk_changes_new_definition_id")),
        sa.Column("old_compiled_id", Key, sa.ForeignKey("compiled_code.id", name="fk_changes_old_compiled_id")),
        sa.Column("new_compiled_id", Key, sa.ForeignKey("compiled_code.id", name="fk_changes_new_compiled_id")),
        sa.Column("old_value", sa.Text),
        sa.Column("new_value", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_changes"),
    )
    op.create_index("ix_changes_scope_id_at", "changes", ["scope_id", "at"])
    op.create_table(
        "checks",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_checks_scope_id"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("resource_id", Key, sa.ForeignKey("resources.id", name="fk_checks_resource_id"), nullable=False),
        sa.Column("node_id", Key, sa.ForeignKey("nodes.id", name="fk_checks_node_id")),
        sa.Column("latest_result_id", Key),
        sa.Column("latest_outcome", sa.Text),
        sa.Column("latest_at", sa.DateTime),
        sa.Column("decided_at", sa.DateTime),
        sa.Column("passed_at", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_checks"),
    )
    op.create_index("ix_checks_node_id", "checks", ["node_id"])
    op.create_index("ix_checks_resource_id", "checks", ["resource_id"])
    op.create_index("ix_checks_scope_id", "checks", ["scope_id"])
    op.create_table(
        "timeline",
        sa.Column("id", Key, nullable=False),
        sa.Column("incident_id", Key, sa.ForeignKey("incidents.id", name="fk_timeline_incident_id"), nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_timeline"),
    )
    op.create_index("ix_timeline_incident_id", "timeline", ["incident_id"])
    op.create_table(
        "results",
        sa.Column("id", Key, nullable=False),
        sa.Column("invocation_key", Key, sa.ForeignKey("invocations.id", name="fk_results_invocation_key")),
        sa.Column("check_id", Key, sa.ForeignKey("checks.id", name="fk_results_check_id")),
        sa.Column("node_id", Key, sa.ForeignKey("nodes.id", name="fk_results_node_id")),
        sa.Column("definition_id", Key, sa.ForeignKey("definitions.id", name="fk_results_definition_id")),
        sa.Column("compiled_id", Key, sa.ForeignKey("compiled_code.id", name="fk_results_compiled_id")),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("compile_started_at", sa.DateTime),
        sa.Column("compile_completed_at", sa.DateTime),
        sa.Column("execute_started_at", sa.DateTime),
        sa.Column("execute_completed_at", sa.DateTime),
        sa.Column("failures", sa.BigInteger),
        sa.Column("rows_affected", sa.BigInteger),
        sa.Column("execution_time", sa.Double),
        sa.Column("age_seconds", sa.Double),
        sa.Column("thread_id", sa.Text),
        sa.Column("query_id", sa.Text),
        sa.Column("relation_name", sa.Text),
        sa.Column("max_loaded_at", sa.Text),
        sa.Column("snapshotted_at", sa.Text),
        sa.Column("freshness_filter", sa.Text),
        sa.Column("message", sa.Text),
        sa.Column("adapter_response", sa.Text),
        sa.Column("warn_after", sa.Text),
        sa.Column("error_after", sa.Text),
        sa.Column("built_batches", sa.Text),
        sa.Column("failed_batches", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_results"),
    )
    op.create_index("ix_results_check_id_at", "results", ["check_id", "at"])
    op.create_index("ix_results_invocation_key", "results", ["invocation_key"])
    op.create_table(
        "findings",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_findings_scope_id"), nullable=False),
        sa.Column("check_id", Key, sa.ForeignKey("checks.id", name="fk_findings_check_id"), nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("started_at", sa.DateTime, nullable=False),
        sa.Column(
            "first_result_id", Key, sa.ForeignKey("results.id", name="fk_findings_first_result_id"), nullable=False
        ),
        sa.Column(
            "last_result_id", Key, sa.ForeignKey("results.id", name="fk_findings_last_result_id"), nullable=False
        ),
        sa.Column("failed_batches", sa.Text, nullable=False),
        sa.Column("ended_at", sa.DateTime),
        sa.Column("ending", sa.Text),
        sa.Column("passed_at", sa.DateTime),
        sa.Column("worsened_at", sa.DateTime),
        sa.Column("previous_bad_at", sa.DateTime),
        sa.Column("error_signature", sa.Text, nullable=False),
        sa.Column("incident_id", Key, sa.ForeignKey("incidents.id", name="fk_findings_incident_id")),
        sa.Column("pinned", sa.Boolean, nullable=False),
        sa.Column("diagnosed", sa.Boolean, nullable=False),
        sa.Column("good_at", sa.DateTime),
        sa.Column("apart_since", sa.DateTime),
        sa.Column("suspects", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_findings"),
    )
    op.create_index(
        "ix_findings_active",
        "findings",
        ["scope_id", "check_id"],
        unique=True,
        sqlite_where=sa.text("ended_at IS NULL"),
        postgresql_where=sa.text("ended_at IS NULL"),
    )
    op.create_index("ix_findings_incident_id", "findings", ["incident_id"])
    op.bulk_insert(booleans, [{"value": False}, {"value": True}])
