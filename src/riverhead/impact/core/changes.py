"""Class each edit, and list what it reaches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from riverhead.domain.definitions import TEST_TYPES, Definition, ProjectNode
from riverhead.domain.elementary_tests import declares_monitor
from riverhead.domain.formats import join_some
from riverhead.impact.core.baseline import BaselineMonitor
from riverhead.impact.core.comparison import TABLE_TYPES, Comparison
from riverhead.impact.core.edits import Edit
from riverhead.impact.core.results import Affected, Kind, NodeChange
from riverhead.impact.core.sides import Difference
from riverhead.incidents.core.edits import changed_parts, clauses_changed, shared_causes
from riverhead.lineage.exact import OTHER_COLUMNS
from riverhead.lineage.graph import Graph

_ORDER = {kind: at for at, kind in enumerate(Kind)}
_PROPERTIES = {
    "columns": "columns' YAML",
    "group_name": "group",
    "parents": "dependencies",
    **dict.fromkeys(("warn_after", "error_after", "loaded_at_field", "freshness_filter"), "freshness"),
}


def label(definition: Definition) -> str:
    return ProjectNode.of(definition).label


def list_changes(comparison: Comparison, monitors: Sequence[BaselineMonitor], project: str) -> list[NodeChange]:
    edits, reach = comparison.edits, _reach(comparison, monitors)
    described = [(key, Kind.ADDED, (), "") for key in edits.added] + [(k, Kind.REMOVED, (), "") for k in edits.removed]
    described = [entry for entry in described if edits.definition(entry[0]).type != "macro"]
    classed = [*described, *filter(None, (_classed(comparison, key, edit) for key, edit in edits.edited.items()))]
    named = {macro.unique_id for key, *_ in classed if key in edits.edited for macro in edits.edited[key].macros}
    classed += _unexplained_macros(comparison, named, project)
    changes = []
    for key, kind, columns, note in classed:
        definition = edits.definition(key)
        affected = tuple(reach.get(key, ()))
        changes.append(
            NodeChange(key, label(definition), definition.type, kind, columns, note, definition.owners, affected)
        )
    return sorted(
        changes, key=lambda each: (each.type in TEST_TYPES, _ORDER[each.kind], -len(each.affected), each.resource)
    )


def _classed(comparison: Comparison, key: str, edit: Edit) -> tuple[str, Kind, tuple[str, ...], str] | None:
    definition, own = comparison.edits.definition(key), comparison.own.get(key)
    notes = list(shared_causes(definition, edit.macros).values()) if edit.sql or edit.is_hidden else []
    notes += [f"Its config changed: {join_some(edit.config)}."] if edit.config else []
    properties = list(dict.fromkeys(_PROPERTIES.get(name, name) for name in edit.described))
    if own is None:
        if not (edit.code or edit.described or (edit.sql and edit.macros)):
            return None  # only an ephemeral model that is pasted into it has changed
        notes += ["Its code changed, and means the same."] if edit.code else []
        notes += [f"Its {join_some(properties)} changed."] if properties else []
        return key, Kind.COSMETIC, (), " ".join(notes)
    if definition.type in ("seed", "source") and edit.code:
        return key, Kind.ROWS, (), "Its file changed." if definition.type == "seed" else "It names another table."
    if definition.type in TEST_TYPES:
        return key, Kind.ROWS, (), " ".join(notes) or "What it checks has changed."
    old, new = comparison.versions_over_same_parents(key)
    if edit.config or edit.is_hidden or not (old.is_followed and new.is_followed):
        return (
            key,
            Kind.UNKNOWN,
            (),
            " ".join([*notes, *([] if edit.config else [_why_unknown(comparison, key, edit)])]),
        )
    clauses = frozenset[str]().union(*clauses_changed(old.relation, new.relation)) if own.rows else ()
    parts = changed_parts(old.relation, new.relation, clauses, own.columns)
    parts = ["its rows", *parts] if own.rows and not clauses else parts or ["the order of its columns"]
    cause = "It" if edit.code or edit.macros else "Its compiled SQL, though not its code,"
    is_read_by_position = any(key in causes for causes in comparison.causes.values()) and not own.added
    kind = Kind.ROWS if own.rows else Kind.COLUMNS if own.alters else Kind.ADDITIVE if own.added else Kind.COSMETIC
    kind = Kind.COLUMNS if kind is Kind.COSMETIC and is_read_by_position else kind
    return key, kind, own.columns, " ".join([*notes, f"{cause} changes {', '.join(parts)}."])


def _why_unknown(comparison: Comparison, key: str, edit: Edit) -> str:
    definition, (old, new) = comparison.edits.definition(key), comparison.edits.sql(key)
    if edit.is_hidden:
        return "The edit is in a hook, or in SQL that only some runs use."
    if definition.language == "python" or definition.type != "model":
        return (
            f"The code of a {'Python model' if definition.language == 'python' else definition.type} is not followed."
        )
    if not new:
        return "It has no compiled SQL; run `dbt compile` or `dbt build` first."
    return "Its SQL could not be followed." if old else "No compiled SQL was recorded for it before."


def _unexplained_macros(
    comparison: Comparison, named: set[str], project: str
) -> Iterator[tuple[str, Kind, tuple[str, ...], str]]:
    """Yield the project's own changed macros that no other change stands for."""
    edits = comparison.edits
    if own := [key for key in edits.macros - named if edits.definition(key).package == project]:
        called = {
            macro
            for key, node in edits.new.items()
            if node.definition.type != "macro"
            for macro in edits.macros_of(key)
        }
        for key in own:
            kind = Kind.ADDED if key in edits.added else Kind.REMOVED if key in edits.removed else None
            if kind or key in called:
                yield key, kind or Kind.COSMETIC, (), "" if kind else "No compiled SQL changes with it."
            else:
                yield key, Kind.UNKNOWN, (), "No model calls it by name, so what it changes cannot be told."


def _reach(comparison: Comparison, monitors: Sequence[BaselineMonitor]) -> dict[str, list[Affected]]:
    """Return what each change reaches, upstream first."""
    edits, reach = comparison.edits, defaultdict[str, list[Affected]](list)
    on_table = defaultdict(list)
    for monitor in monitors:
        on_table[monitor.resource].append(monitor)

    def add(key: str, difference: Difference, causes: Iterable[str], *, is_own: bool = False) -> None:
        node = edits.definition(key)
        entry = Affected(key, label(node), node.type, node.owners, difference.rows, difference.columns, node.url)
        watching = [
            Affected(each.id, each.name, "monitor", node.owners) for each in on_table[key] if _sees(each, difference)
        ]
        is_listed = not (declares_monitor(node) or node.type == "unit_test")  # those do not read the table through dbt
        for cause in causes:
            reach[cause] += [entry, *watching] if is_listed else watching
        reach[key] += watching if is_own else ()

    for key, difference in comparison.differences.items():
        add(key, difference, comparison.causes[key], is_own=key in comparison.own)
    before = Graph({key: node.definition.parents for key, node in edits.old.items()})
    for removed in (key for key in edits.removed if edits.definition(key).type in TABLE_TYPES):
        for key, distance in before.downstream([removed]).items():
            is_reader = distance == 1 and edits.definition(key).type not in TABLE_TYPES
            if key in edits.removed or is_reader or key in comparison.differences:
                difference = comparison.differences.get(key, Difference(rows=True))
                add(key, difference, [removed] * bool(distance), is_own=not distance)
    return reach


def _sees(monitor: BaselineMonitor, difference: Difference) -> bool:
    altered = difference.changed | difference.removed
    if difference.rows or monitor.columns is None:
        return difference.rows or bool(altered or difference.added)
    return OTHER_COLUMNS in altered or not altered.isdisjoint(monitor.columns)
