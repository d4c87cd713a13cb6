"""Work out what an edit of a node can have done to its data."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from sqlglot import exp

from riverhead.domain.changes import Change
from riverhead.domain.definitions import Definition, ProjectNode
from riverhead.domain.formats import join_some
from riverhead.incidents.core import costs
from riverhead.lineage.columns import ColumnLineage
from riverhead.lineage.relation import ROWS, Certainty, Derivation, Ref, Relation
from riverhead.lineage.resolver import DATE_OR_RUN_ID

_NO_CLAUSES = frozenset[str](), frozenset[str]()
# Functions that tidy a value, and seldom make a good one bad.
_TIDYING = (exp.Round, exp.Trim, exp.Cast)
# These too give a null only for a null.
_NULL_SAFE = (*_TIDYING, exp.Lower, exp.Upper, exp.Initcap, exp.Abs, exp.Floor, exp.Ceil)


@dataclass(frozen=True)
class CodeEdit:
    change: Change
    prior: float
    note: str
    shared: dict[str, str]  # the macros and packages behind it, each with a sentence
    config: bool
    is_opaque: bool  # the code changed, and there is no telling how
    old: Relation | None = None
    new: Relation | None = None
    added: frozenset[str] = frozenset()  # kinds of clause
    removed: frozenset[str] = frozenset()
    columns: tuple[str, ...] = ()
    essence: "CodeEdit | None" = None  # what remains of it without tidying functions and new names for columns
    same_nulls: frozenset[str] = frozenset()  # the altered columns that are null in the same rows as before
    dropped: frozenset[Ref] = frozenset()  # the parents' columns that it stopped reading, if nobody edited it

    def dropped_from(self, column: str) -> frozenset[Ref]:
        """Return the dropped columns that this column was made from, or else all of them."""
        before = self.old.value(column) if self.old else None
        return self.dropped.intersection(before.inputs if before else ()) or self.dropped

    def reads_as_before(self, columns: Collection[str]) -> bool:
        """Return whether it reads columns of these names, from the same parents before and after."""
        if self.old is None or self.new is None:
            return False
        before, after = ({ref for ref in _reads(each) if ref[1] in columns} for each in (self.old, self.new))
        return bool(before) and before == after

    def alters(self, column: str) -> bool:
        if self.old is None or self.new is None:
            return self.is_opaque
        before, after = self.old.value(column), self.new.value(column)
        return (before and before.shape) != (after and after.shape)

    @property
    def drops_rows(self) -> bool:
        return self.is_opaque or bool(self.added & {"filter", "inner join", "grain"} or "source" in self.removed)

    @property
    def multiplies_rows(self) -> bool:
        return self.is_opaque or bool(self.added - {"filter"} or self.removed & {"filter", "grain"})

    @property
    def admits_rows(self) -> bool:
        return self.is_opaque or bool("source" in self.added or self.removed & {"filter", "inner join"})


def describe_edit(
    node: ProjectNode, change: Change, macros: list[Change], lineage: ColumnLineage, *, dbt_changed: bool
) -> CodeEdit | None:
    """Describe an edit, or return None if nothing changed but descriptions, tags and the like."""
    if change.old is None and change.new is not None:
        return None  # a new node has no earlier version to compare with
    config = change.config_changes(dbt_changed=dbt_changed)
    sql_changed = change.old_sql != change.new_sql and bool(change.old_sql and change.new_sql)
    if not (change.code_changed or config or sql_changed or macros):
        return None

    dates = [DATE_OR_RUN_ID.findall(version.code or "") if version else [] for version in (change.old, change.new)]
    resolve = partial(lineage.resolve, node, exact_dates=dates[0] != dates[1])
    old, new = resolve(change.old_sql), resolve(change.new_sql)
    intended = change.code_changed or bool(macros)
    # An incremental model's filter is absent from its first build, and that is no edit.
    added, removed = clauses_changed(old, new) if intended or node.materialization != "incremental" else _NO_CLAUSES
    columns = _columns_changed(old, new)
    if not (intended or config or columns or added or removed):
        return None

    shared = shared_causes(change.new, filter(None, (macro.new for macro in macros)))
    parts = changed_parts(old, new, added | removed, columns) if old and new else []
    what = {"seed": "data", "source": "table"}.get(node.type, "code") if change.code_changed else "compiled SQL"
    sentences = [] if change.code_changed else list(shared.values())
    if change.code_changed or parts:
        sentences.append(f"The {what} of {node.label} changed{': ' + ', '.join(parts) if parts else ''}.")
    if config:
        sentences.append(f"The config of {node.label} changed: {join_some(config)}.")
    unreadable = not (old and new) and (sql_changed or not (change.old_sql and change.new_sql))
    prior = costs.EDIT if intended or config else costs.CHANGED_SQL
    note, is_opaque = " ".join(sentences), intended and unreadable
    edit = CodeEdit(change, prior, note, shared, bool(config), is_opaque, old, new, added, removed, columns)
    if not (old and new and (columns or added or removed)):
        return edit
    if not intended:
        return edit if config else replace(edit, dropped=frozenset(_dropped(old, new, lineage)))

    def versions_without(functions: tuple[type, ...]) -> Iterator[Relation | None]:
        return (resolve(sql, rewrite=partial(_without, functions)) for sql in (change.old_sql, change.new_sql))

    essence = _essence(edit, *versions_without(_TIDYING))
    same_nulls = _same_nulls(essence, *versions_without(_NULL_SAFE)) if essence and essence.columns else ()
    return replace(edit, essence=essence, same_nulls=frozenset(same_nulls))


def changed_parts(old: Relation, new: Relation, clauses: Collection[str], columns: Collection[str]) -> list[str]:
    """Name the kinds of clause and the columns that an edit has changed."""
    parts = [f"the {kind}s" if kind != "grain" else "the grouping" for kind in sorted(clauses)]
    if named := [n + " (removed)" * _lacks(new, n) + " (new)" * _lacks(old, n) for n in columns if n != "*"]:
        parts.append(f"the column{'s' * (len(named) > 1)} {join_some(named)}")
    return parts + ["the columns that it takes with select *"] * ("*" in columns)


def clauses_changed(old: Relation | None, new: Relation | None) -> tuple[frozenset[str], frozenset[str]]:
    """Return the kinds of clause that were added, and those that were removed."""
    if old is None or new is None:
        return _NO_CLAUSES
    before, after = old.rows.logic, new.rows.logic
    return frozenset(kind for kind, _ in after - before), frozenset(kind for kind, _ in before - after)


def _columns_changed(old: Relation | None, new: Relation | None) -> tuple[str, ...]:
    if old is None or new is None:
        return ()
    before, after = ({name: value.shape for name, value in relation.columns.items()} for relation in (old, new))
    return tuple(sorted(name for name in before | after if before.get(name) != after.get(name)))


def _without(functions: tuple[type, ...], query: exp.Query) -> exp.Query:
    """Return a copy of a query in which each call of these functions is replaced by its argument."""
    query = query.copy()
    for call in [node for node in query.walk() if type(node) in functions and not node.args.get("expression")]:
        call.replace(call.this)
    return query


def _essence(edit: CodeEdit, old: Relation | None, new: Relation | None) -> CodeEdit | None:
    if old is None or new is None:
        return None
    new_names = {value.shape: name for name, value in new.columns.items() if name not in old.columns}
    kept = {name: name if name in new.columns else new_names.get(old.columns[name].shape, name) for name in old.columns}
    old = replace(old, columns={kept[name]: value for name, value in old.columns.items()})
    added, removed = clauses_changed(old, new)
    return replace(edit, old=old, new=new, added=added, removed=removed, columns=_columns_changed(old, new))


def _same_nulls(essence: CodeEdit, old: Relation | None, new: Relation | None) -> Iterator[str]:
    if old is None or new is None or essence.added or essence.removed:
        return
    for name in set(essence.columns).difference(_columns_changed(old, new)):
        value = new.value(name)
        if value and not any(Derivation.CONDITIONAL in how for how in value.inputs.values()):
            yield name


def _reads(relation: Relation) -> set[Ref]:
    selected = {ref for value in relation.columns.values() for ref in value.inputs if ref[1] != ROWS}
    return selected | {ref for ref, _ in relation.rows.refs()}


def _dropped(old: Relation, new: Relation, lineage: ColumnLineage) -> Iterator[Ref]:
    """Yield the columns that a query no longer reads from its parents, unless a parent's SQL still makes them."""
    selected = {ref for value in old.columns.values() for ref in value.inputs if ref[1] != ROWS}
    for table, column in selected - _reads(new):
        parent = lineage.relation(table)
        if table in new.rows.tables and not (parent and _names(parent, column)):
            yield table, column


def _names(relation: Relation, column: str) -> bool:
    """Return whether a query lists a column, rather than taking it from a table by `select *`."""
    if relation.node or column not in relation.columns:
        return False
    stars = [star.relation for star in relation.stars if column in star.relation.columns]
    return all(_names(star, column) for star in stars)


def _lacks(relation: Relation, column: str) -> bool:
    found = relation.find(column)
    return found is None or found[0] is Certainty.ABSENT


def shared_causes(node: Definition | None, macros: Iterable[Definition]) -> dict[str, str]:
    shared = {}
    for macro in macros:
        if node is None or macro.package == node.package:
            shared[f"macro {macro.name}"] = f"The macro {macro.name} changed."
        else:
            shared[f"package {macro.package}"] = f"The macro {macro.name} of the package {macro.package} changed."
    return shared
