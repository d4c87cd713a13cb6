"""Decide what is withheld from samples, errors and labels before they are stored or sent."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from msgspec.structs import replace

from riverhead.domain.definitions import Definition, Manifest, ProjectNode
from riverhead.domain.resources import table_id
from riverhead.domain.runs import Invocation, Outcome, Recording, Result
from riverhead.domain.scopes import Scope
from riverhead.domain.settings import Settings
from riverhead.domain.values import as_count, as_list
from riverhead.lineage.relation import Ref
from riverhead.privacy.core.columns import PersonalColumns
from riverhead.privacy.core.errors import redact_error, value_spans, withhold_values
from riverhead.privacy.core.marks import TABLE_TYPES, Basis, MarkRules, Reason, find_marks
from riverhead.privacy.core.names import words_in
from riverhead.privacy.core.unapproved import UnapprovedColumns
from riverhead.privacy.core.values import withhold_lookalikes
from riverhead.privacy.queries.columns import described_tables, discovered_nodes, load_detected_kinds
from riverhead.privacy.trusted_lineage import TrustedTable, load_trusted
from riverhead.store.database import Connection
from riverhead.store.lineage import ProjectIndex


def personal_tags(settings: Settings, variables: Mapping[str, Any]) -> list[str]:
    """Return the tags that mark personal data: those in the settings, and those in Elementary's `pii_tags` var."""
    return [*settings.personal_tags, *map(str, as_list(variables.get("pii_tags") or []))]


def mark_rules(settings: Settings | None, variables: Mapping[str, Any]) -> MarkRules:
    settings = settings or Settings()
    return MarkRules(sorted({tag.lower() for tag in personal_tags(settings, variables)}), settings.personal_columns)


class Privacy:
    """Knows a project's personal columns. It reads the store only when created, so it may outlive the transaction."""

    def __init__(self, columns: PersonalColumns) -> None:
        self.columns = columns

    @classmethod
    def from_store(cls, db: Connection, scope: Scope, rules: MarkRules) -> "Privacy":
        project = ProjectIndex(db, scope.id)
        project.add_sql(list(project.nodes))
        marks, others = stored_marks(db, scope, rules)
        kinds = load_detected_kinds(db, scope.id)
        guesses = {ref: Reason(Basis.GUESSED, f"its values look like {kind}") for ref, kind in kinds.items()}
        nodes = project.nodes | others
        if not (tables := load_trusted(db, scope.id)):
            return cls(PersonalColumns(nodes, scope.adapter, guesses | marks))
        old_ids = {new: old for old, new in project.new_ids.items() if old in tables}
        old_nodes = {key: _trusted_node(old, nodes.get(project.new_ids.get(key, key))) for key, old in tables.items()}
        old_marks, _ = stored_marks(db, scope, rules, [old.definition for old in tables.values()])
        trusted = PersonalColumns(
            {k: n for k, n in nodes.items() if k not in old_ids} | old_nodes, scope.adapter, old_marks
        )
        return cls(UnapprovedColumns(nodes, scope.adapter, guesses | marks, trusted, old_ids))

    @classmethod
    def from_manifest(cls, manifest: Manifest | None, rules: MarkRules) -> "Privacy":
        listed = [node for node in manifest.nodes.values() if node.enabled] if manifest else []
        tables = [node for node in listed if node.definition.type in TABLE_TYPES]
        nodes = {node.definition.unique_id: ProjectNode.of(node.definition, node.compiled_code) for node in tables}
        marks = find_marks((node.definition for node in tables), rules)
        return cls(PersonalColumns(nodes, manifest.adapter if manifest else None, marks))

    def personal_columns(self, unique_id: str, columns: Iterable[str]) -> set[str]:
        """Return those of a node's columns that may hold personal data, spelled as given."""
        return {name for name, reason in self.columns.of_node(unique_id, columns).items() if reason.basis}

    def error(self, text: str, sql: str | None, tables: Sequence[str], columns: Collection[str] = ()) -> str:
        """Redact the error of a statement over these tables. `columns` names further columns that it may read."""
        is_personal = value_spans(text, sql) and self.columns.read_by(sql, tables, {*columns, *words_in(text)})
        return withhold_values(text, sql) if is_personal else redact_error(text)

    def node_error(self, text: str, sql: str | None, unique_id: str, parents: Sequence[str] | None) -> str:
        """Redact a node's error. Withhold all values if no manifest describes the node, or a seed's columns."""
        node = self.columns.nodes.get(unique_id)
        parents = node.parents if node else parents
        if parents is None or (node and node.type == "seed" and not (node.declared_columns or node.catalog_columns)):
            return withhold_values(text, sql)
        return self.error(text, sql or (node.sql if node else None), [unique_id, *parents] if node else parents)

    def job_error(self, text: str) -> str:
        """Redact a job's error. A hook or an operation may have read any table."""
        columns = self.columns
        is_personal = not columns.nodes or columns.has_any() or columns.read_by(None, [], words_in(text))
        return withhold_values(text, of_job=True) if is_personal else redact_error(text)


def unmasked_columns(db: Connection, scope: Scope, rules: MarkRules) -> dict[str, dict[str, Reason]]:
    """Return, by node, the columns that stop being personal if the changes of upload-only tokens are approved."""
    columns = Privacy.from_store(db, scope, rules).columns if load_trusted(db, scope.id) else None
    return columns.unmasked() if isinstance(columns, UnapprovedColumns) else {}


def stored_marks(
    db: Connection, scope: Scope, rules: MarkRules, earlier: Sequence[Definition] = ()
) -> tuple[dict[Ref, Reason], dict[str, ProjectNode]]:
    """Return the users' marks, and the discovered tables that dbt does not know. `earlier` definitions count too."""
    tables = [*described_tables(db, scope.id), *earlier]
    known_to_dbt = {table_id(table.database, table.schema, table.table_name) for table in tables}
    others = {key: node for key, node in discovered_nodes(db, scope.id).items() if key not in known_to_dbt}
    tables += (
        Definition(key, node.type, node.name, database=node.database, schema=node.schema, table_name=node.table_name)
        for key, node in others.items()
    )
    return find_marks(tables, rules), others


def redact_by_manifest(recording: Recording, settings: Settings | None, variables: Mapping[str, Any]) -> Recording:
    """Redact a recording using only its manifest, before it is kept on disk or uploaded."""
    rules = mark_rules(settings, variables)
    return redact_recording(recording, lambda: Privacy.from_manifest(recording.manifest, rules))


def redact_recording(recording: Recording, load: Callable[[], Privacy]) -> Recording:
    """Withhold personal values from a recording's messages. `load` is called only if an error quotes a value."""
    privacy, nodes = cache(load), recording.manifest.nodes if recording.manifest else {}

    def redact_one(result: Result) -> Result:
        node = nodes.get(result.unique_id)
        return redact_result(result, node.definition.parents if node else None, privacy)

    def redact_invocation(invocation: Invocation) -> Invocation:
        error = invocation.error
        if error and value_spans(error, of_job=True):
            error = privacy().job_error(error)
        results = tuple(map(redact_one, invocation.results))
        return replace(invocation, results=results, error=error and redact_error(error))

    return replace(recording, invocations=tuple(map(redact_invocation, recording.invocations)))


def redact_result(result: Result, parents: Sequence[str] | None, load: Callable[[], Privacy]) -> Result:
    text, sql = result.message, result.compiled_code
    if not (text and result.outcome.is_bad):
        return result
    if result.outcome is not Outcome.ERROR:
        return replace(result, message=withhold_lookalikes(text))
    text = load().node_error(text, sql, result.unique_id, parents) if value_spans(text, sql) else redact_error(text)
    # Some adapters repeat the error here.
    response = {key: value for key, value in result.adapter_response.items() if key != "_message"}
    return replace(result, message=text, adapter_response=response)


def with_privacy_vars(settings: Settings | None, variables: Mapping[str, Any]) -> Settings | None:
    """Return settings that withhold at least as much as dbt's vars do, for a server that cannot read the vars."""
    base = settings or Settings()
    rows = as_count(variables.get("test_sample_row_count"))
    rows = base.sample_rows if rows is None or rows < 0 else min(rows, base.sample_rows)
    if str(variables.get("enable_samples_on_show_sample_rows_tags")).lower() in ("true", "yes", "1"):
        rows = 0
    stricter = replace(base, personal_tags=personal_tags(base, variables), sample_rows=rows)
    return settings if stricter == base else stricter


def _trusted_node(table: TrustedTable, current: ProjectNode | None) -> ProjectNode:
    """Return a table's trusted node. If only `dbt parse` had described it, the only SQL is the current one."""
    node = ProjectNode.of(table.definition, table.sql)
    if current is None:
        return node
    return replace(node, sql=node.sql or current.sql, catalog_columns=current.catalog_columns)
