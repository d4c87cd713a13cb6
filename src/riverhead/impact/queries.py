"""Read an environment's project, as a baseline for a branch."""

import msgspec
from sqlalchemy import Connection, select

from riverhead.domain.definitions import Node, NodeState
from riverhead.domain.runs import Outcome
from riverhead.domain.scopes import Scope
from riverhead.impact.core.baseline import Baseline, BaselineMonitor, OpenIncident
from riverhead.incidents.views import active_views
from riverhead.monitor_types.base import SchemaMonitor, StoredMonitor
from riverhead.monitors.queries.monitors import stored_monitors
from riverhead.privacy.core.names import words_in
from riverhead.privacy.queries.columns import load_detected_kinds
from riverhead.store.definitions import load_compiled, load_definitions
from riverhead.store.rows import fetch
from riverhead.store.schema import catalog_tables, checks, definitions, nodes
from riverhead.store.settings import merged_values
from riverhead.store.subjects import IS_ELEMENTARY_TEST

_SETTINGS = (
    "monitors",
    "monitoring.sources",
    "monitoring.defaults",
    "personal_tags",
    "personal_columns",
    "sample_rows",
)


def load_baseline(db: Connection, scope: Scope) -> Baseline:
    is_monitor = (nodes.c.state == NodeState.DISABLED) & IS_ELEMENTARY_TEST
    query = select(*nodes.c["unique_id", "definition_id", "compiled_id", "macros"])
    query = query.join_from(nodes, definitions, nodes.c.definition_id == definitions.c.id)
    rows = fetch(db, query.where(nodes.c.scope_id == scope.id, (nodes.c.state == NodeState.LIVE) | is_monitor))
    defined = load_definitions(db, (row.definition_id for row in rows))
    compiled = load_compiled(db, (row.compiled_id for row in rows if row.compiled_id))
    query = select(nodes.c.unique_id, nodes.c.type, checks.c.latest_outcome).join_from(checks, nodes)
    latest = fetch(db, query.where(checks.c.scope_id == scope.id, checks.c.metric.is_(None)))
    tables = fetch(db, select(*catalog_tables.c["unique_id", "columns"]).filter_by(scope_id=scope.id))
    project = {key: Node(defined[at], "", True, compiled.get(sql), macros) for key, at, sql, macros in rows}
    incidents = active_views(db, scope)
    return Baseline(
        scope,
        project,
        settings={key: value for key, value in merged_values(db, scope.id).items() if key in _SETTINGS},
        table_columns={key: [column.name for column in columns] for key, columns in tables if key in project},
        personal_looking=list(load_detected_kinds(db, scope.id)),
        passing=[row.unique_id for row in latest if row.type == "test" and row.latest_outcome == Outcome.PASS],
        failing=[finding.check for each in incidents for finding in each.findings if finding.active],
        monitors=[_monitor(each) for each in stored_monitors(db, scope.id) if not each.removed],
        incidents=[
            OpenIncident(
                each.id, each.title, each.severity, [each.root, *(f.resource for f in each.findings if f.active)]
            )
            for each in incidents
        ],
    )


def _monitor(stored: StoredMonitor) -> BaselineMonitor:
    options, resolved = stored.monitor, stored.progress.resolved
    reads_all = options is None or isinstance(options, SchemaMonitor)
    reads_all |= bool(options and options.reads_contents and not (resolved or stored.column))
    named = msgspec.json.encode(
        [stored.column, options, resolved and [resolved.scan_key, resolved.measures, resolved.reads]]
    )
    return BaselineMonitor(
        stored.id, stored.name, stored.resource, None if reads_all else sorted(words_in(named.decode()))
    )
