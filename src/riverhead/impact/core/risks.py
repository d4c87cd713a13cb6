"""Name what a reviewer must not miss: broken references, removed checks, and personal data in new places."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from riverhead.domain.definitions import TEST_TYPES, Definition, ProjectNode
from riverhead.domain.elementary_tests import declares_monitor
from riverhead.domain.formats import join_some
from riverhead.domain.monitors import Subject
from riverhead.domain.runs import Outcome
from riverhead.domain.settings import Settings
from riverhead.domain.tables import Table
from riverhead.domain.values import as_dict, as_list
from riverhead.impact.core.baseline import Baseline
from riverhead.impact.core.changes import label
from riverhead.impact.core.comparison import TABLE_TYPES, Comparison, columns_of_test, is_builtin
from riverhead.impact.core.edits import Edits
from riverhead.impact.core.results import Diff, Flag, Risk
from riverhead.lineage.exact import OTHER_COLUMNS
from riverhead.monitors.core.declarations import DeclarationReader
from riverhead.privacy.core.columns import PersonalColumns
from riverhead.privacy.core.marks import Basis, MarkRules, Reason, find_marks
from riverhead.privacy.core.names import words_in

_LOOSENING = ("where", "error_if", "warn_if", "fail_calc")


def broken_nodes(comparison: Comparison, outcomes: Mapping[str, Outcome], failing: set[str]) -> Iterator[Risk]:
    """Yield what cannot be built or tested any more. `outcomes` are those of the branch's own build."""
    edits = comparison.edits
    for key in dict.fromkeys([*comparison.differences, *sorted(comparison.followed)]):
        outcome, name = outcomes.get(key), label(edits.definition(key))
        has_run = outcome in (Outcome.PASS, Outcome.WARN, Outcome.FAIL) and edits.definition(key).type == "model"
        if faults := [] if has_run else list(dict.fromkeys(_faults(comparison, key))):
            yield Risk(Flag.BREAKS, key, f"{name} reads {join_some(faults)}.")
        elif outcome in (Outcome.ERROR, Outcome.FAIL) and key not in failing:
            yield Risk(Flag.BREAKS, key, f"{name} failed in the branch's build.")
        elif columns := _needs_full_refresh(comparison, key):
            text = f"{name} is incremental and its columns change ({join_some(columns)}), so the first build after"
            yield Risk(Flag.BREAKS, key, f"{text} the merge fails without --full-refresh. Or set on_schema_change.")


def _needs_full_refresh(comparison: Comparison, key: str) -> list[str]:
    """Return the columns for which an incremental run on the old table fails, or fails what reads it."""
    edits, difference = comparison.edits, comparison.differences.get(key)
    sides = [side[key].definition for side in (edits.old, edits.new) if key in side]
    if not difference or [each.materialization for each in sides] != ["incremental"] * 2:
        return []
    policy = str(sides[1].config.get("on_schema_change") or "ignore").lower()
    if policy not in ("ignore", "fail") or sides[1].config.get("full_refresh"):
        return []
    added = set(difference.added)
    if policy == "ignore" and added:  # the table then stays without them
        below = (each for each in comparison.graph.downstream([key]) if each != key and each in comparison.differences)
        added &= {
            word for each in below for word in words_in(f"{edits.sql(each)[1]} {edits.definition(each).column_name}")
        }
    return sorted((added | difference.removed) - {OTHER_COLUMNS})


def _faults(comparison: Comparison, key: str) -> Iterator[str]:
    edits, definition = comparison.edits, comparison.edits.definition(key)

    def was_removed(table: str, column: str) -> bool:
        return table in comparison.differences and column in comparison.differences[table].removed

    if is_builtin(definition):
        for table in definition.parents:
            if table == definition.subject or len(definition.parents) == 1:
                names = columns_of_test(definition) - {str(definition.arguments.get("field")).lower()}
                names |= {(definition.column_name or "").lower()}
            else:
                names = {str(definition.arguments.get("field")).lower()}
            gone = sorted(name for name in names if was_removed(table, name))
            yield from (f"{label(edits.definition(table))}.{name}, which is removed" for name in gone)
    elif key in comparison.followed or key in edits.added:
        old, new = comparison.faults_of(key)
        for column in sorted({column for _, column in new.missing.keys() - old.missing.keys()}):
            tables = [table for table, name in new.missing if name == column]
            if owner := next((table for table in tables if was_removed(table, column)), None):
                yield f"{label(edits.definition(owner))}.{column}, which is removed"
            elif new.missing[tables[0], column]:
                yield f"{column}, which is not in {' or '.join(label(edits.definition(each)) for each in tables)}"
        yield from (f"{name}, which two of its tables now have" for name in sorted(new.ambiguous - old.ambiguous))


def removed_checks(
    edits: Edits, before: Settings, after: Settings | None, environ: Mapping[str, str]
) -> Iterator[Risk]:
    """Yield the tests and monitors that are gone from tables that stay. `after` is None without a settings file."""
    successors = _renamed_tables(edits)
    gone_tables, added = edits.removed - successors.keys(), map(edits.definition, edits.added)
    moved = {(each.subject, each.generic_name, each.column_name) for each in added if each.generic_name}
    for key in sorted(edits.removed):
        node = edits.definition(key)
        if (successors.get(node.subject or ""), node.generic_name, node.column_name) in moved:
            continue
        if node.type in TEST_TYPES and gone_tables.isdisjoint([node.subject] if node.subject else node.parents):
            yield Risk(
                Flag.REMOVED_CHECKS,
                key,
                f"The {'monitor' if declares_monitor(node) else 'test'} {node.name} is removed.",
            )
    reader = DeclarationReader(before.monitoring, environ, {})
    for key, edit in sorted(edits.edited.items()):
        old, new = edits.old[key].definition, edits.new[key].definition
        if "severity" in edit.config and (new.severity or "").lower() == "warn":
            yield Risk(Flag.REMOVED_CHECKS, key, f"The test {new.name} now only warns.")
        elif loosened := [
            name for name in _LOOSENING if name in edit.config and _setting(new, name) and new.type == "test"
        ]:
            settings = (f"{name}: {_setting(old, name) or 'none'} → {_setting(new, name)}" for name in loosened)
            yield Risk(Flag.REMOVED_CHECKS, key, f"The test {new.name} may let more pass ({'; '.join(settings)}).")
        if old.checks_freshness and not new.checks_freshness:
            yield Risk(Flag.REMOVED_CHECKS, key, f"The freshness check of {label(new)} is removed.")
        if new.type in TABLE_TYPES and {"meta", "columns"}.intersection(edit.described):
            kept = _declared(reader, new)
            gone = {each: name for each, name in _declared(reader, old).items() if each not in kept}
            yield from (
                Risk(Flag.REMOVED_CHECKS, each, f"The monitor {name} is removed.") for each, name in gone.items()
            )
    if after:
        lost = sorted(_entries(before) - _entries(after))
        yield from (Risk(Flag.REMOVED_CHECKS, "riverhead.yml", f"riverhead.yml no longer has {each}.") for each in lost)


def _renamed_tables(edits: Edits) -> dict[str, str]:
    """Return, for each removed model, an added one that has the same code."""
    added = {each.code: each.unique_id for each in map(edits.definition, edits.added) if each.type == "model"}
    removed = (each for each in map(edits.definition, edits.removed) if each.type == "model" and each.code)
    return {each.unique_id: added[each.code] for each in removed if each.code in added}


def _setting(test: Definition, name: str) -> Any:
    """Return a setting that limits what a test finds, or None if it is at dbt's default."""
    value = getattr(test, name, None) or test.config.get(name)
    return None if value in ("!= 0", "count(*)") else value


def _declared(reader: DeclarationReader, node: Definition) -> dict[str, str]:
    subject = Subject(0, node.unique_id, label(node), Table(node.database, node.schema, node.name), node)
    return {each.id: each.name for each in reader.declare(subject)}


def _entries(settings: Settings) -> set[str]:
    def name_of(monitor: Any) -> str:
        return (
            str(monitor.get("name") or monitor.get("type") or "columns") if isinstance(monitor, dict) else str(monitor)
        )

    entries = [{str(key).lower(): value for key, value in as_dict(entry).items()} for entry in settings.monitors]
    named = ((name_of(monitor), entry.get("select")) for entry in entries for monitor in as_list(entry.get("monitors")))
    found = {f"the monitor {name} on {select}" for name, select in named}
    return found | ({"automatic monitors on the sources"} if settings.monitoring.sources else set())


def personal_columns(edits: Edits, baseline: Baseline, rules: MarkRules) -> tuple[PersonalColumns, PersonalColumns]:
    """Return what is personal before and after. Both sides' marks count, so that a branch cannot lift one."""
    tables = [
        {key: node.definition for key, node in side.items() if node.definition.type in TABLE_TYPES}
        for side in (edits.old, edits.new)
    ]
    marks = {ref: Reason(Basis.GUESSED, "its values look personal") for ref in baseline.personal_looking}
    old, new = (find_marks(side.values(), rules) for side in tables)
    marks |= old | {ref: why for ref, why in new.items() if why.basis > (old[ref].basis if ref in old else 0)}
    sides = []
    for at, side in enumerate(tables):
        nodes = {}
        for key, definition in side.items():
            sql = edits.sql(key)[at] or (None if at and key in edits.edited else edits.sql(key)[1 - at])
            known = () if at and definition.type == "model" else baseline.table_columns.get(key, ())
            node = ProjectNode.of(edits.as_before(key) if at else definition, sql)
            nodes[key] = replace(node, catalog_columns=tuple(known))
        sides.append(PersonalColumns(nodes, edits.adapter, marks))
    return sides[0], sides[1]


def new_flows(comparison: Comparison, before: PersonalColumns, after: PersonalColumns) -> Iterator[Risk]:
    for key, difference in comparison.differences.items():
        definition, touched = comparison.edits.definition(key), difference.added | difference.changed
        if definition.type not in TABLE_TYPES or not touched or definition.materialization == "ephemeral":
            continue
        names = after.known_columns(key) if OTHER_COLUMNS in touched else sorted(touched)
        now = {
            name: why for name, why in after.of_node(key, names).items() if why.basis in (Basis.GUESSED, Basis.MARKED)
        }
        had = set(before.known_columns(key)) - difference.added if now else set()
        was = {name for name, why in before.of_node(key, had.intersection(now)).items() if why.basis} if had else ()
        if flows := [f"{name} ({why.text})" for name, why in now.items() if name not in was]:
            yield _flow(definition, flows)


def flows_in_data(edits: Edits, after: PersonalColumns, diffs: Mapping[str, Diff]) -> Iterator[Risk]:
    """Yield the new personal columns that only the tables show, such as those of a seed."""
    for key, diff in diffs.items():
        new = after.of_node(key, [each.name.lower() for each in diff.columns if not each.type_before])
        if flows := [f"{name} ({why.text})" for name, why in new.items() if why.basis in (Basis.GUESSED, Basis.MARKED)]:
            yield _flow(edits.definition(key), flows)


def _flow(table: Definition, columns: list[str]) -> Risk:
    return Risk(
        Flag.PERSONAL_DATA, table.unique_id, f"Personal data now flows into {label(table)}: {join_some(columns)}."
    )
