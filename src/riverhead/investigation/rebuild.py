"""Write a query so that it reads models as they would be built now, with the code from before some edits."""

import re
from collections.abc import Mapping
from graphlib import TopologicalSorter

from sqlglot import exp

from riverhead.artifacts.secrets import MASK
from riverhead.domain.changes import Change
from riverhead.investigation.probe import DeadEndError, Probe
from riverhead.lineage.parser import parse_query

_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d[\d:.]*)?")


class Rebuild:
    """It covers the models from the edited ones down to those that a query reads, each as a CTE."""

    def __init__(self, probe: Probe, changes: Mapping[str, Change], read: list[str]) -> None:
        self._probe, self._changes, case = probe, changes, probe.case
        graph, nodes = case.lineage.graph, case.lineage.nodes
        between = graph.downstream(changes).keys() & graph.upstream(read).keys()
        order = TopologicalSorter({key: sorted(between.intersection(graph.parents(key))) for key in sorted(between)})
        self._models = [key for key in order.static_order() if nodes[key].materialization != "ephemeral"]

    def query(self, sql: str, reverted: list[str]) -> str:
        ctes, names = list[str](), dict[str, str]()
        for number, node in enumerate(self._models):
            body, name = _renamed(self._sql(node, is_reverted=node in reverted), names), f"rh_model_{number}"
            ctes.append(f"{name} AS (\n{body}\n)")
            table = self._probe.case.tables[node].table
            assert table
            names[self._probe.dialect.relation(table)] = name
        whole = f"WITH {', '.join(ctes)}\n{_renamed(sql, names)}"
        # Otherwise both versions would read the same table, and the edit would seem harmless.
        if any(len(re.findall(rf"\b{name}\b", whole)) < 2 for name in names.values()):
            raise DeadEndError("a model is read under another name than its own")
        return whole

    def _sql(self, node: str, *, is_reverted: bool) -> str:
        case, change = self._probe.case, self._changes.get(node)
        described = case.lineage.nodes[node]
        sql = (change.old_sql if is_reverted else change.new_sql) if change else described.sql
        is_query = described.type == "model" and described.language != "python"
        if not (sql and is_query and node in case.tables and sql in case.vetted and MASK not in sql):
            raise DeadEndError(f"the SQL of {case.label(node)} cannot be run")
        sql = _with_new_times(change) if change and is_reverted else sql
        query = parse_query(sql, self._probe.warehouse.target.type)
        if described.materialization != "incremental" or not query:
            return sql.strip().removesuffix(";")
        # An incremental model's filter on its own table lets no row through by now.
        query, own = query.copy(), f"{described.schema}.{described.table_name}".lower()
        for table in [each for each in query.find_all(exp.Table) if f"{each.db}.{each.name}".lower() == own]:
            if (select := table.find_ancestor(exp.Select)) and (test := select.find_ancestor(exp.Predicate)):
                test.replace(exp.true())
        return self._probe.dialect.render(query)


def _renamed(sql: str, names: Mapping[str, str]) -> str:
    pattern = "|".join(rf"(?<![\w.]){re.escape(relation)}(?![\w.])" for relation in names)
    return re.sub(pattern, lambda found: names[found[0]], sql) if names else sql


def _with_new_times(change: Change) -> str:
    """Return the old SQL with the times that Jinja has put into the new, since the day of the run is no edit."""
    old, new = change.old_sql or "", change.new_sql or ""
    written = {time for each in (change.old, change.new) if each for time in _TIME.findall(each.code or "")}
    times = iter(filled := [time for time in _TIME.findall(new) if time not in written])
    if len(filled) != sum(time not in written for time in _TIME.findall(old)):
        return old
    return _TIME.sub(lambda found: found[0] if found[0] in written else next(times), old)
