"""Run a model's SQL from before and after an edit on today's inputs, to see what the edit does to the data."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlglot import exp

from riverhead.artifacts.secrets import MASK
from riverhead.domain.errors import UnreachableError, WarehouseError
from riverhead.domain.formats import plural
from riverhead.domain.incidents import GroupedFinding
from riverhead.domain.investigations import Trouble
from riverhead.domain.tables import TypeClass
from riverhead.incidents.core import costs
from riverhead.incidents.core.edits import CodeEdit
from riverhead.investigation.core.origins import Origin
from riverhead.investigation.core.symptoms import Kind
from riverhead.investigation.leads import Lead, query_of
from riverhead.investigation.probe import Probe, all_of
from riverhead.lineage.graph import reachable
from riverhead.lineage.parser import parse_query
from riverhead.lineage.relation import Certainty

_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d[\d:.]*)?")
_FEW, _MOST = 0.2, 0.8
_MATERIAL_ROWS, _MATERIAL_SIZE = 0.02, 0.05
_TIME_SHARE = 0.5  # of what is left, since the walk can go on without an answer


class _Figure(NamedTuple):
    column: str
    name: str
    sql: str
    least_change: float  # that matters, as a share of the figure or of the rows
    is_of_rows: bool = False


class _Versions(NamedTuple):
    node: str
    author: str  # the model that was edited, which may be an ephemeral one inside it
    edit: CodeEdit
    old: str
    new: str

    def has(self, columns: Iterable[str]) -> bool:
        found = (self.edit.old.find(name) if self.edit.old else (Certainty.POSSIBLE,) for name in columns)
        return all(each and each[0] is not Certainty.ABSENT for each in found)


class Edits:
    """Tests the edits that were made between a check's last pass and its failure."""

    def __init__(self, probe: Probe, finding: GroupedFinding) -> None:
        self._probe, self._finding, self._case = probe, finding, probe.case
        self.cleared: set[str] = set()
        self.untested: set[str] = set()

    def of(self, node: str) -> CodeEdit | None:
        return self._case.evidence.edit(node, self._finding)

    def cause_of_rows(self, lead: Lead) -> Origin | None:
        """Return the edit of a lead's model if the old code does not give the bad rows."""
        probe, symptom = self._probe, lead.symptom
        if not (versions := self._versions(lead.node)) or not versions.has(symptom.columns):
            return None
        known = [name for name in probe.columns(lead.node) if probe.column(lead.node, name) in lead.among]
        condition = all_of(symptom.condition, lead.among if versions.has(known) else "")
        measures = [f"COUNT(CASE WHEN {condition} THEN 1 END)"]
        if symptom.kind is Kind.DUPLICATE:
            key = ", ".join(probe.column(lead.node, name) for name in symptom.columns)
            copies = f"CASE WHEN {condition} AND COUNT(*) OVER (PARTITION BY {key}) > 1 THEN 1 ELSE 0 END"
            measures = ["SUM(rh_bad)"]
        if not (found := self._compare(versions, measures, copies if symptom.kind is Kind.DUPLICATE else "")):
            return None
        (rows_before, before), (rows_after, after) = ([int(each or 0) for each in row] for row in found)
        probe.answer(f"The old code gives {plural(before, 'bad row')}, and the new code {after:,}.")
        if after and before <= _FEW * after:
            what = "gives the bad rows, and the old code " + ("far fewer" if before else "none")
            query = query_of(probe, symptom) if lead.node == lead.trail[-1] or symptom.kind is not Kind.VALUE else None
            origin = self._origin(versions, f"On the same inputs, the new code {what}.", rows_before, rows_after)
            column = symptom.columns[0] if len(symptom.columns) == 1 and symptom.kind is not Kind.DUPLICATE else None
            return origin._replace(column=column, bad_rows=lead.bad_rows, query=query or origin.query, trail=lead.trail)
        if after and before >= _MOST * after:
            self.cleared.add(versions.author)
        return None

    def cause_of_loss(self, node: str, column: str, values: Sequence[Any]) -> Origin | None:
        """Return a model's edit if only the old code gives rows with these values."""
        if not (versions := self._versions(node)) or not versions.has([column]):
            return None
        measure = f"COUNT(CASE WHEN {self._probe.is_in(node, column, values)} THEN 1 END)"
        if not (found := self._compare(versions, [measure])):
            return None
        (rows_before, before), (rows_after, after) = found
        self._probe.answer(f"The old code gives {plural(before, 'row')} with the missing keys, and the new {after:,}.")
        if after < _FEW * before:
            return self._origin(versions, f"Only the old code gives the missing {column}.", rows_before, rows_after)
        self.cleared.add(versions.author)
        return None

    def cause_of_lost_column(self, node: str, column: str) -> Origin | None:
        """Return a model's edit if its table lacks a column that the old code had."""
        edit = self.of(node)
        if not (edit and edit.change.code_changed and edit.old and column in edit.old.columns):
            return None
        text = f"{edit.note} Its table no longer has {column}."
        is_gone = node in self._case.tables and column not in self._probe.columns(node)
        return Origin(node, Trouble.EDIT, text, column, since=edit.change.at) if is_gone else None

    def cause_of_move(self, node: str, columns: Sequence[str], direction: int | None) -> Origin | None:
        """Return a model's edit if it changes these columns much, or its rows in this direction; 0 is either."""
        probe = self._probe
        if not (versions := self._versions(node)):
            return None
        names = [name for name in columns if name in probe.readable(node, columns) and versions.has([name])]
        names = [name for name in names if versions.edit.alters(name)]
        figures = [each for name in names for each in self._figures(node, name)]
        if not (found := self._compare(versions, [each.sql for each in figures])):
            return None
        (rows_before, *before), (rows_after, *after) = ([float(each or 0) for each in row] for row in found)
        probe.answer(f"The old code gives {plural(int(rows_before), 'row')}, and the new code {rows_after:,.0f}.")
        change = (rows_after - rows_before) / max(rows_before, 1)
        if direction is not None and abs(change) >= _MATERIAL_ROWS and change * direction >= 0:
            return self._origin(versions, "", int(rows_before), int(rows_after))
        for figure, old, new in zip(figures, before, after, strict=True):
            if abs(new - old) > figure.least_change * (rows_after if figure.is_of_rows else max(old, new)):
                text = f"it takes the {figure.name} of {figure.column} from {_number(old)} to {_number(new)}"
                origin = self._origin(versions, f"On the same inputs, {text}.", int(rows_before), int(rows_after))
                return origin._replace(column=figure.column)
        if not columns and not change:
            self.cleared.add(versions.author)
        return None

    def _figures(self, node: str, name: str) -> list[_Figure]:
        dialect, column = self._probe.dialect, self._probe.column(node, name)
        figures = [_Figure(name, "nulls", f"COUNT(*) - COUNT({column})", _MATERIAL_ROWS, is_of_rows=True)]
        if self._probe.columns(node)[name].type_class is TypeClass.NUMBER:
            size = dialect.render(dialect.as_double(exp.Abs(this=exp.var(column))))
            return [*figures, _Figure(name, "mean size", f"AVG({size})", _MATERIAL_SIZE)]
        return [*figures, _Figure(name, "distinct values", f"COUNT(DISTINCT {column})", _FEW)]

    def _origin(self, versions: _Versions, text: str, before: int, after: int) -> Origin:
        rows = f"{self._case.label(versions.node)} has {plural(after, 'row')} with the new code"
        if before == after:
            rows += ", as with the old."
        else:
            is_join = any("join" in kind for kind in versions.edit.added | versions.edit.removed)
            verb = "drops" if after < before else "repeats" if is_join else "adds"
            rows += (
                f" and {before:,} with the old: {'a join' if is_join else 'the edit'} {verb} {abs(after - before):,}."
            )
        note = (self.of(versions.author) or versions.edit).note
        origin = Origin(
            versions.author, Trouble.EDIT, " ".join(filter(None, [note, text, rows])), trail=(versions.node,)
        )
        query = self._difference(
            versions, *((versions.old, versions.new) if after < before else (versions.new, versions.old))
        )
        return origin._replace(since=versions.edit.change.at, bad_rows=abs(after - before) or None, query=query)

    def _difference(self, versions: _Versions, first: str, second: str) -> str:
        names = [name for name in self._probe.readable(versions.node) if versions.has([name])]
        listed = ", ".join(self._probe.column(versions.node, name) for name in names)
        operator = "EXCEPT DISTINCT" if self._probe.dialect.name == "bigquery" else "EXCEPT"
        return f"\n{operator}\n".join(f"SELECT {listed} FROM (\n{sql}\n) AS t" for sql in (first, second))

    def _compare(self, versions: _Versions, measures: Sequence[str], flag: str = "") -> list[list[Any]] | None:
        """Return the count of rows and these measures, for the old code and for the new."""
        listed = ", ".join(["COUNT(*)", *measures])
        tables = [f"(\n{sql}\n) AS t" for sql in (versions.old, versions.new)]
        tables = [f"(SELECT {flag} AS rh_bad FROM {each}) AS rh_rows" for each in tables] if flag else tables
        sql = "\nUNION ALL\n".join(f"SELECT {at} AS rh_version, {listed} FROM {each}" for at, each in enumerate(tables))
        try:
            rows = self._probe.ask(versions.node, sql, list(map(str, range(2 + len(measures)))), share=_TIME_SHARE)
        except UnreachableError:
            raise
        except WarehouseError:
            self.untested.add(versions.author)
            return None
        return [list(row.values())[1:] for row in sorted(rows, key=lambda row: row["0"])]

    def _versions(self, node: str) -> _Versions | None:
        if not (edit := self.of(node)):
            return None
        nodes = self._case.lineage.nodes

        def inside(key: str) -> list[str]:
            return [each for each in nodes[key].parents if each in nodes and nodes[each].materialization == "ephemeral"]

        edited = (
            key for key in reachable([node], inside) if (each := self.of(key)) and each.prior != costs.CHANGED_SQL
        )
        if not (author := next(edited, None)):  # SQL that moved with no edit is a symptom
            return None
        old, new = edit.change.old_sql or "", edit.change.new_sql or ""
        if not self._case.vetted.issuperset([old, new]) or MASK in old + new:
            self.untested.add(author)
            return None
        # The day of the run is no part of the edit.
        written = {
            time for each in (edit.change.old, edit.change.new) if each for time in _TIME.findall(each.code or "")
        }
        times = iter(filled := [time for time in _TIME.findall(new) if time not in written])
        if len(filled) == sum(time not in written for time in _TIME.findall(old)):
            old = _TIME.sub(lambda found: found[0] if found[0] in written else next(times), old)
        return _Versions(node, author, edit, *(self._over_all_rows(node, sql) for sql in (old, new)))

    def _over_all_rows(self, node: str, sql: str) -> str:
        """Remove an incremental model's filter on its own table, which by now lets no row through."""
        described, dialect = self._case.lineage.nodes[node], self._probe.dialect
        query = parse_query(sql, self._probe.warehouse.target.type)
        if described.materialization != "incremental" or not query:
            return sql.strip().removesuffix(";")
        query, own = query.copy(), f"{described.schema}.{described.table_name}".lower()
        for table in [each for each in query.find_all(exp.Table) if f"{each.db}.{each.name}".lower() == own]:
            if (select := table.find_ancestor(exp.Select)) and (test := select.find_ancestor(exp.Predicate)):
                test.replace(exp.true())
        return dialect.render(query)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
