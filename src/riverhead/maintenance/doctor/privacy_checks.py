"""List the columns that are treated as personal data, and why."""

from contextlib import suppress

from riverhead.catalog.discovery import discover_tables
from riverhead.domain.errors import RiverheadError
from riverhead.maintenance.doctor.results import Checklist, Health
from riverhead.monitors.context import MonitorRun
from riverhead.privacy.core.columns import PersonalColumns
from riverhead.privacy.core.marks import WHOLE_TABLE, Basis, Reason
from riverhead.privacy.policy import Privacy, mark_rules
from riverhead.store.lineage import ProjectIndex
from riverhead.warehouses.base import Warehouse

_GUESS_ADVICE = "To clear a column, set `meta: {riverhead: {personal: false}}` on it; see docs/personal-data.md."


def discover_sources(run: MonitorRun, warehouse: Warehouse) -> None:
    """Read the sources' columns from the warehouse, since dbt's YAML may omit them. Skip unreadable schemas."""
    with run.store.reading() as db:
        sources = [node for node in ProjectIndex(db, run.scope.id).nodes.values() if node.type == "source"]
    for schema in sorted({".".join(filter(None, (node.database, node.schema))) for node in sources}):
        with suppress(RiverheadError):
            discover_tables(run.store, run.scope, warehouse, [schema], run.now, removes=False)


def check_personal_columns(checks: Checklist, run: MonitorRun) -> None:
    with checks.catching("personal", "all", "See docs/personal-data.md."):
        with run.store.reading() as db:
            columns = Privacy.from_store(db, run.scope, mark_rules(run.settings, run.command.scoped_vars)).columns
        found = _personal_columns(columns)
        last_guess = next((name for name, reason in reversed(found) if reason.basis is not Basis.MARKED), None)
        for name, reason in found:
            checks.add("personal", name, Health.OK, reason.text, _GUESS_ADVICE if name == last_guess else None)
        if columns.nodes and not found:
            checks.add("personal", "all", Health.OK, "no known column is treated as personal data")


def _personal_columns(columns: PersonalColumns) -> list[tuple[str, Reason]]:
    """Return each personal column's name and reason. A table that is marked as a whole is listed once, as `table.*`."""
    found = []
    for unique_id, node in sorted(columns.nodes.items(), key=lambda item: item[1].label):
        reasons = columns.of_node(unique_id, [WHOLE_TABLE, *columns.known_columns(unique_id)])
        table_reason = reasons.get(WHOLE_TABLE) if columns.is_declared_whole(unique_id) else None
        found += [
            (f"{node.label}.{name or '*'}", reason)
            for name, reason in reasons.items()
            if reason.basis and (reason != table_reason if name else table_reason)
        ]
    return found
