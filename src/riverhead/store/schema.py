"""Define the store's tables. A change here needs a migration; a test compares the two."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    text,
)

from riverhead.domain import definitions as domain
from riverhead.domain.alerts import LastNotification, Message
from riverhead.domain.commits import Commit
from riverhead.domain.incidents import Suspect
from riverhead.domain.investigations import Investigation
from riverhead.domain.monitors import MonitorProgress
from riverhead.domain.pipeline import LearnedSchedule
from riverhead.domain.resources import AttachedIncident, Deduction, Details
from riverhead.domain.runs import Anomaly, Window
from riverhead.domain.targets import TargetIdentity
from riverhead.store.types import HashId, JsonText, Key, Micros, Seconds, Utc

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

Names = JsonText(tuple[str, ...])
Windows = JsonText(tuple[Window, ...])
UNVETTED = text("unvetted")  # SQLite uses a partial index only if a query spells its condition the same way


def _table(name: str, *parts: Any) -> Table:
    return Table(name, metadata, Column("id", Key, primary_key=True), *parts)


def _refers(name: str, table: str, *, nullable: bool = False) -> Column[int]:
    return Column(name, Key, ForeignKey(f"{table}.id"), nullable=nullable)


def _required(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _optional(kind: Any, names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names.split()]


scopes = _table(
    "scopes",
    _required("project"),
    _required("environment"),
    _required("places", JsonText()),
    Column("manifest_at", Utc),
    *_optional(Text, "adapter dbt_version column_edges_stamp"),
    Column("targets", JsonText(tuple[TargetIdentity, ...])),
    Column("only_quiet_runs", Boolean),  # null until its first run
    Column("checked_at", Utc),  # when a timer or a server last looked for what is overdue
    Index(None, "project", "environment", unique=True),
)

# One row for each version of a node, however many runs have seen it. The columns are `Definition`'s fields.
definitions = _table(
    "definitions",
    _refers("scope_id", "scopes"),
    _required("digest"),
    _required("first_seen_at", Utc),
    _required("unique_id"),
    _required("type"),
    _required("name"),
    *_optional(Names, "tags owners parents subject_owners parent_tags all_tags"),
    *_optional(
        Text,
        "package path original_path patch_path description label group_name language checksum "
        "database schema table_name relation_name alias materialization unique_key incremental_strategy "
        "access version deprecation_date subject column_name generic_name namespace short_name severity "
        "warn_if error_if quality_dimension source_name source_description loaded_at_field freshness_filter "
        "subtype maturity url owner_name owner_email metric_model metric_time_column loader",
    ),
    *_optional(
        JsonText(), "meta config arguments warn_after error_after metric_filters metric_grains metric_dimensions"
    ),
    Column("code", Text),
    Column("unvetted", Boolean),
    Index(None, "scope_id", "digest", unique=True),
    Index("ix_definitions_unvetted", "scope_id", sqlite_where=UNVETTED, postgresql_where=UNVETTED),
)

definition_columns = _table(
    "definition_columns",
    _refers("definition_id", "definitions"),
    _required("name"),
    *_optional(Text, "data_type description"),
    _required("tags", Names),
    _required("meta", JsonText()),
    _required("quoted", Boolean),
    Index(None, "definition_id"),
)

compiled_code = _table(
    "compiled_code",
    _refers("scope_id", "scopes"),
    _required("digest"),
    _required("code"),
    Column("vetted", Boolean),  # it has come from a sender who is trusted to have SQL run
    Index(None, "scope_id", "digest", unique=True),
)

# What the catalog shows, and what an incident can have as its root.
resources = _table(
    "resources",
    _refers("scope_id", "scopes"),
    _required("public_id"),
    _required("type"),
    _required("name"),
    _required("first_seen_at", Utc),
    Column("last_seen_at", Utc),  # null while it is in the project
    _required("active_incidents_count", Integer),
    *_optional(Key, "parent_id twin_id"),
    *_optional(Utc, "deprecated_at upstream_deprecated_at"),
    # Texts in lower case, as queries compare them.
    *_optional(
        Text,
        "id_key name_key alias_key database_key schema_key subtype_key data_type_key package_key path_key "
        "owners_key tags_key description_key",
    ),
    Column("digest", Text),
    Column("details", JsonText(Details)),
    Index(None, "scope_id", "public_id", unique=True),
    Index(None, "active_incidents_count"),
    Index(None, "type"),
    Index(None, "name_key"),
    Index(None, "alias_key"),
    Index(None, "id_key"),
    Index(None, "parent_id"),
    Index(None, "twin_id"),
)

meta_values = _table(
    "meta_values",
    _refers("resource_id", "resources"),
    _required("key"),
    Column("text", Text),
    Column("number", Double),
    Column("at", Utc),
    Index(None, "resource_id"),
)

edges = _table(
    "edges",
    _refers("scope_id", "scopes"),
    _required("kind"),
    _required("upstream", Key),
    _required("downstream", Key),
    Index(None, "upstream", "kind", "downstream"),
    Index(None, "downstream", "kind", "upstream"),
)

# What each node's SQL does with columns, under a hash of all that decides it, so that it is parsed only once.
traces = _table("traces", _refers("scope_id", "scopes"), _required("digest"), _required("trace"))

# Everything that has a dbt id in a scope, including tests and macros. A row outlives a change of that id.
# The id has no index: a test's embeds its arguments, and can pass Postgres's limit for one.
nodes = _table(
    "nodes",
    _refers("scope_id", "scopes"),
    _required("unique_id"),
    _required("type"),
    _required("name"),
    _required("state"),
    _required("state_since", Utc),
    _required("former_ids", Names),
    _required("macros", Names),
    _refers("resource_id", "resources", nullable=True),  # its own, or the one that it tests
    _refers("definition_id", "definitions", nullable=True),
    _refers("compiled_id", "compiled_code", nullable=True),
    Column("compiled_at", Utc),
    Column("materialization", Text),
    # What it was when it last ran.
    _refers("ran_definition_id", "definitions", nullable=True),
    _refers("ran_compiled_id", "compiled_code", nullable=True),
    Column("row_count", BigInteger),
    Index(None, "scope_id"),
    Index(None, "resource_id"),
)

catalog_tables = _table(
    "catalog_tables",
    _refers("scope_id", "scopes"),
    _required("unique_id"),
    _required("generated_at", Utc),
    *_optional(Text, "database schema name table_type"),
    _required("columns", JsonText(tuple[domain.Column, ...])),
    Index(None, "scope_id"),
)

invocations = _table(
    "invocations",
    _refers("scope_id", "scopes"),
    _refers("job_resource_id", "resources"),
    _required("invocation_id"),
    _required("digests", JsonText()),  # the hash of its results, by kind of artifact
    _required("started_at", Utc),
    _required("finished_at", Utc),
    *(_required(name, Boolean) for name in ("pull_request", "full_refresh", "trial", "backfill")),
    *_optional(Integer, "threads"),
    *_optional(BigInteger, "exit_code"),
    *_optional(Names, "selected excluded"),
    Column("vars", JsonText()),
    *_optional(
        Text,
        "command dbt_version selector operation target_name profile_name orchestrator job_id job_name job_run_id "
        "job_url job_run_url task attempt cause_category cause pull_request_id git_sha account_id "
        "project_id project_name env env_id dbt_user command_line error",
    ),
    Column("job_run_key", Key),
    Column("unmeasured", Boolean),  # pipeline metrics have yet to see it
    Column("outcomes", JsonText()),  # the number of nodes with each outcome
    Column("imported", JsonText()),  # fields that only Elementary records
    Column("revision", Integer),  # rises when it gains results or samples, so that it is published again
    Column("ends_job_run", Boolean),  # the caller marked it as the job run's last step
    Index(None, "job_run_key"),
    Index(None, "scope_id", "unmeasured"),
    Index(None, "invocation_id", unique=True),
    Index(None, "scope_id", "finished_at"),
    Index(None, "job_resource_id", "finished_at"),
)

checks = _table(
    "checks",
    _refers("scope_id", "scopes"),
    _required("kind"),
    _refers("resource_id", "resources"),
    _refers("node_id", "nodes", nullable=True),
    Column("latest_result_id", Key),
    Column("latest_outcome", Text),
    *_optional(Utc, "latest_at decided_at passed_at"),
    # For a pipeline metric: its name and its configured options.
    Column("metric", Text),
    Column("options", JsonText()),
    Index(None, "scope_id"),
    Index(None, "node_id"),
    Index(None, "resource_id"),
)

# A result has no check if it is history only, and no node if it is a job's.
results = _table(
    "results",
    _refers("invocation_key", "invocations", nullable=True),
    _refers("check_id", "checks", nullable=True),
    _refers("node_id", "nodes", nullable=True),
    _refers("definition_id", "definitions", nullable=True),
    _refers("compiled_id", "compiled_code", nullable=True),
    _required("status"),
    _required("outcome"),
    _required("at", Micros),
    # How many microseconds before `at` each step was. As times, these would be half of a result's bytes.
    *_optional(BigInteger, "compile_started_lead compile_completed_lead execute_started_lead execute_completed_lead"),
    *_optional(BigInteger, "failures rows_affected failed_row_count"),
    *_optional(Double, "execution_time age_seconds"),
    *_optional(Text, "thread_id query_id relation_name max_loaded_at snapshotted_at freshness_filter message"),
    *_optional(JsonText(), "adapter_response warn_after error_after"),
    *_optional(Windows, "built_batches failed_batches"),
    Column("signs", JsonText(tuple[Anomaly, ...])),
    Column("parts_of", Key),  # an earlier result that has the same parts, in place of its own
    Column("sample_sql", Text),  # a failing test's SQL with its table's key added
    Index(None, "invocation_key"),
    Index(None, "check_id", "at"),
    # Postgres looks up the references to each row that is pruned.
    *(Index(None, name).ddl_if(dialect="postgresql") for name in ("definition_id", "compiled_id")),
)

changes = _table(
    "changes",
    _refers("scope_id", "scopes"),
    _refers("invocation_key", "invocations"),
    _refers("node_id", "nodes", nullable=True),
    _required("kind"),
    _required("at", Utc),
    *(_refers(f"{side}_definition_id", "definitions", nullable=True) for side in ("old", "new")),
    *(_refers(f"{side}_compiled_id", "compiled_code", nullable=True) for side in ("old", "new")),
    *_optional(Text, "old_value new_value"),
    Column("git_commit", JsonText(Commit)),  # null if the run's checkout was not read
    Index(None, "scope_id", "at"),
    Index(None, "invocation_key"),
    *(Index(None, f"{side}_{what}_id") for side in ("old", "new") for what in ("definition", "compiled")),
)

incidents = _table(
    "incidents",
    _refers("scope_id", "scopes"),
    _refers("root_id", "resources"),
    *(_required(name) for name in ("status", "severity", "title", "confidence")),
    _required("reasons", Names),
    _required("opened_at", Utc),
    _required("updated_at", Utc),
    _required("root_chosen", Boolean),
    _required("severity_chosen", Boolean),
    *_optional(Utc, "cause_fixed_at resolved_at"),
    *_optional(Text, "resolution assignee ticket_id ticket_url"),
    Column("merged_into", Key),
    Index(None, "scope_id", "resolved_at"),
    Index(None, "root_id"),
)

timeline = _table(
    "timeline",
    _refers("incident_id", "incidents"),
    _required("at", Utc),
    *(_required(name) for name in ("actor", "kind", "text")),
    Index(None, "incident_id"),
)

_ACTIVE = text("ended_at IS NULL")
findings = _table(
    "findings",
    _refers("scope_id", "scopes"),
    _refers("check_id", "checks"),
    _required("outcome"),
    _required("started_at", Utc),
    _refers("first_result_id", "results"),
    _refers("last_result_id", "results"),
    _required("failed_batches", Windows),
    Column("ended_at", Utc),
    Column("ending", Text),
    *_optional(Utc, "passed_at worsened_at previous_bad_at"),
    _required("error_signature"),
    _refers("incident_id", "incidents", nullable=True),  # null only inside the transaction that opens it
    _required("pinned", Boolean),
    # The diagnosis is kept, so that an ongoing finding costs no parsing and does not drift with later edits.
    _required("diagnosed", Boolean),
    *_optional(Utc, "good_at apart_since"),
    Column("suspects", JsonText(tuple[Suspect, ...])),
    Column("recovery", Text),
    Column("investigation", JsonText(Investigation)),
    Index(None, "incident_id"),
    Index(None, "scope_id", "ended_at"),
    Index(None, "first_result_id"),
    Index(None, "last_result_id"),
    Index("ix_findings_active", "scope_id", "check_id", unique=True, sqlite_where=_ACTIVE, postgresql_where=_ACTIVE),
)

# One active incident on one resource.
attachments = _table(
    "attachments",
    _refers("scope_id", "scopes"),
    _refers("resource_id", "resources"),
    _required("source"),
    _required("entry", JsonText(AttachedIncident)),
    Index(None, "scope_id", "source"),
    Index(None, "resource_id"),
)

settings = _table(
    "settings",
    _refers("scope_id", "scopes"),
    _required("key"),
    _required("source"),
    _required("value", JsonText()),
    Index(None, "scope_id", "key", "source", unique=True),
)

audit = _table(
    "audit",
    _refers("scope_id", "scopes"),
    _required("at", Utc),
    _required("actor"),
    _required("subject"),
    *_optional(JsonText(), "old_value new_value"),
    Index(None, "scope_id", "at"),
)

# A check that Riverhead runs itself. The row stays when its declaration is removed, to keep its history.
monitors = _table(
    "monitors",
    _refers("scope_id", "scopes"),
    _refers("check_id", "checks"),
    _refers("test_id", "nodes", nullable=True),  # Elementary's test, if that declares it
    *(_required(name) for name in ("public_id", "name", "type")),
    Column("column_name", Text),
    _required("declared", JsonText()),
    _required("progress", JsonText(MonitorProgress)),
    Column("removed_at", Utc),
    Index(None, "scope_id"),
    Index(None, "check_id", unique=True),
)

# How a table is sliced, as Elementary writes it. It is longer than all else that is stored of a series.
series_properties = _table(
    "series_properties", _refers("resource_id", "resources"), _required("properties"), Index(None, "resource_id")
)

series = _table(
    "series",
    _refers("scope_id", "scopes"),
    _refers("resource_id", "resources"),
    *(_required(name) for name in ("digest", "context", "metric", "full_table_name")),
    *_optional(Text, "column_name dimension segment"),
    _required("slicing_digest"),
    Column("properties_id", Key),  # a pipeline metric has none
    Index(None, "resource_id", "digest", unique=True),
)

# A store has millions of points, so each byte counts. A routine verdict is in its point's row: see `verdicts.py`.
points = Table(
    "points",
    metadata,
    Column("series_id", Key, ForeignKey("series.id"), primary_key=True),
    Column("bucket_end", Seconds, primary_key=True),
    Column("hours", Double),  # the bucket's length
    Column("public_id", HashId),
    _required("value", Double),
    Column("row_count", BigInteger),
    Column("mark", Text),
    *_optional(Key, "detail_id form_id"),  # a foreign key would need an index
    *_optional(Double, "expected low high score"),
    sqlite_with_rowid=False,
)

# What many points of a table have in common. The points of pipeline metrics have none.
point_details = _table(
    "point_details",
    _refers("resource_id", "resources"),
    _required("measured_at", Utc),
    Column("source_value", Text),
    # Of the routine verdict.
    Column("trained_on", Integer),
    Column("trained_from", Utc),
    Index(None, "resource_id", "measured_at"),
)

# What many routine verdicts of a check have in common.
verdict_forms = _table(
    "verdict_forms",
    _refers("check_id", "checks"),
    *(_required(name) for name in ("state", "sentence")),
    *_optional(Text, "shape edges"),  # if set, `sentence` follows a phrase that compares the value with these edges
    _required("scale", Double),  # the point's row has `expected`, `low` and `high` multiplied by this
    _required("sensitivity", Double),
    Index(None, "check_id"),
)

# All other verdicts. Several checks can judge one point.
IS_BAD = text("state IN ('anomalous', 'shifted')")
verdicts = Table(
    "verdicts",
    metadata,
    Column("series_id", Key, primary_key=True),
    Column("bucket_end", Seconds, primary_key=True),
    Column("check_id", Key, ForeignKey("checks.id"), primary_key=True),
    _required("state"),
    _required("sentence"),
    *_optional(Double, "expected low high score spread"),
    _required("trained_on", Integer),
    Column("trained_from", Seconds),
    ForeignKeyConstraint(["series_id", "bucket_end"], ["points.series_id", "points.bucket_end"]),
    Index("ix_verdicts_bad", "check_id", sqlite_where=IS_BAD, postgresql_where=IS_BAD),
    sqlite_with_rowid=False,
)

# The part of a monitor's or an imported test's result that is about one metric or one schema change.
result_parts = _table(
    "result_parts",
    _refers("result_id", "results"),
    *(_required(name) for name in ("public_id", "subtype", "outcome", "message")),
    *_optional(Text, "column_name issue_id test_type other"),
    _required("failures", BigInteger),
    Index(None, "result_id"),
)

# Rows that a failing test returned, or the points that a monitor found anomalous.
samples = _table(
    "samples",
    _refers("result_id", "results"),
    Column("part_id", Text),  # a part's public id
    _required("position", Integer),
    _required("content", JsonText()),
    Index(None, "result_id"),
)

# A table's columns, each time they are found to differ from the last.
schema_columns = _table(
    "schema_columns",
    _refers("scope_id", "scopes"),
    _refers("resource_id", "resources"),
    *(_required(name) for name in ("public_id", "full_table_name", "name", "data_type")),
    _required("is_new", Boolean),
    _required("at", Utc),
    Index(None, "resource_id", "at"),
)

job_runs = _table(
    "job_runs",
    _refers("scope_id", "scopes"),
    _refers("job_resource_id", "resources"),
    Column("run_id", Text),
    *(_required(name, Utc) for name in ("started_at", "finished_at")),
    *(_required(name, Integer) for name in ("steps", "attempts")),
    _required("outcome"),
    *(_required(name, Boolean) for name in ("is_usual", "by_hand")),
    Index(None, "scope_id", "finished_at"),
    Index(None, "job_resource_id", "started_at"),
)

timetables = _table(
    "timetables",
    _refers("scope_id", "scopes"),
    _refers("resource_id", "resources"),
    *_optional(Utc, "good_start good_at tried_at learned_at earlier_start"),
    Column("learned", JsonText(LearnedSchedule)),
    _required("other_jobs", JsonText(tuple[int, ...])),
    *_optional(Key, "job_id job_run_key"),
    _required("streak", Integer),
    Index(None, "resource_id", unique=True),
)

# What automatic monitors have learned about a table.
profiles = _table(
    "profiles",
    _refers("scope_id", "scopes"),
    _refers("resource_id", "resources"),
    _required("state", JsonText()),
    Index(None, "resource_id", unique=True),
)

# Trust scores. A row without a resource holds the project's score.
trust = _table(
    "trust",
    _refers("scope_id", "scopes"),
    _refers("resource_id", "resources", nullable=True),
    _required("score", Integer),
    _required("lowered_by", JsonText(tuple[Deduction, ...])),
    Index(None, "resource_id", unique=True),
)

# Summaries written by a language model, keyed by a hash of the model and of the facts that it was given.
summaries = _table(
    "summaries",
    _refers("scope_id", "scopes"),
    *(_required(name) for name in ("digest", "text")),
    _required("at", Utc),
    Index(None, "scope_id", "digest", unique=True),
)

# The incidents that a sender has to look at, and when one first did.
outbox = _table(
    "outbox",
    _refers("incident_id", "incidents"),
    Column("noticed_at", Utc),
    Index(None, "incident_id", unique=True),
)

# Each destination that an incident's alerts go to, with the last notification sent there.
audiences = _table(
    "audiences",
    _refers("incident_id", "incidents"),
    *(_required(name) for name in ("channel", "room", "key")),
    _required("heard", JsonText(LastNotification)),
    _required("is_closed", Boolean),
    Column("thread", Text),
    Index(None, "incident_id"),
)

# A digest, or a message about many incidents, has no audience.
deliveries = _table(
    "deliveries",
    _refers("scope_id", "scopes"),
    _refers("audience_id", "audiences", nullable=True),
    *(_required(name) for name in ("delivery_id", "channel", "room", "reason", "state")),
    _required("message", JsonText(Message)),
    _required("attempts", Integer),
    *(_required(name, Utc) for name in ("created_at", "next_try_at")),
    *_optional(Utc, "tried_at paused_until claimed_until"),
    *_optional(Text, "sender error"),
    Index(None, "delivery_id", unique=True),
    Index(None, "audience_id"),
    Index(None, "state", "channel", "next_try_at"),
)

tokens = _table(
    "tokens",
    *(_required(name) for name in ("name", "digest", "created_by")),
    _required("may", Names),
    _required("created_at", Utc),
    Column("revoked_at", Utc),
    Index(None, "digest", unique=True),
)

sessions = _table(
    "sessions",
    *(_required(name) for name in ("digest", "name")),
    _required("may", Names),
    _required("expires_at", Utc),
    Index(None, "digest", unique=True),
)

# The server's background tasks.
chores = _table(
    "chores",
    _refers("scope_id", "scopes"),
    *(_required(name) for name in ("kind", "invocation_id")),
    *_optional(Utc, "claimed_until finished_at"),
    Column("error", Text),
    Index(None, "scope_id"),
)

# The progress of each import or publication.
cursors = _table("cursors", _required("name"), _required("value", JsonText()), Index(None, "name", unique=True))

# The secret key for the labels of personal segments. Users' queries must not be able to read it.
label_keys = _table("label_keys", _required("purpose"), _required("secret"), Index(None, "purpose", unique=True))

# Columns whose values have looked like personal data.
personal_columns = _table(
    "personal_columns",
    _refers("scope_id", "scopes"),
    *(_required(name) for name in ("unique_id", "name", "kind")),
    Index(None, "scope_id", "unique_id", "name", unique=True),
)

# False and true. SQLite keeps a declared type through a subquery but not through a comparison,
# so a view looks its computed booleans up here.
booleans = Table("booleans", metadata, Column("value", Boolean, primary_key=True))
