"""Hold what is known of the project around some findings: its lineage, what changed, and what passed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from msgspec.structs import replace

from riverhead.domain.changes import LOOKBACK, Change, ChangeKind, net_change
from riverhead.domain.incidents import DataTest, GroupedFinding
from riverhead.incidents.core.edits import CodeEdit, describe_edit
from riverhead.lineage.columns import ColumnLineage
from riverhead.lineage.graph import macros_called, reachable

NEAR = 20  # how many steps upstream of a finding every table is a suspect
_LAX_CONFIG = {"where": None, "warn_if": "!= 0", "error_if": "!= 0"}


def onset(finding: GroupedFinding) -> tuple[datetime, datetime]:
    return finding.good_at or finding.bad_at - LOOKBACK, finding.bad_at


class Evidence:
    def __init__(
        self,
        lineage: ColumnLineage,
        tests: Iterable[DataTest],
        changes: Iterable[Change],
        unbuilt: Iterable[str] = (),
        findings: Iterable[GroupedFinding] = (),
        jobs: Mapping[str, str] | None = None,
    ) -> None:
        """Index the evidence.

        `unbuilt` are the nodes whose latest build failed, so that their tables hold the old code's rows. `jobs` has the
        job that builds each model.
        """
        self.jobs = jobs or {}
        self._findings: dict[str, list[GroupedFinding]] = defaultdict(list)
        for finding in findings:
            self._findings[finding.resource].append(finding)
        self.lineage = lineage
        self.unbuilt = frozenset(unbuilt)
        self.tests: Mapping[str, DataTest] = {test.unique_id: test for test in tests}
        self._passing: dict[str | None, list[DataTest]] = defaultdict(list)
        for test in self.tests.values():
            # A test with a filter or a tolerance can pass on bad data.
            if test.passed_at and all(test.config.get(key, strict) == strict for key, strict in _LAX_CONFIG.items()):
                self._passing[test.subject].append(test)
        self._changes: dict[tuple[str, str | None], list[Change]] = defaultdict(list)
        for change in sorted(changes, key=lambda change: (change.at, change.id)):
            self._changes[change.kind, change.unique_id].append(change)
        self._macros = [node for _, node in self._changes if node and node.startswith("macro.")]
        self._shrunk = [node for kind, node in self._changes if node and kind == ChangeKind.SHRANK]
        self._edits: dict[tuple[object, ...], CodeEdit | None] = {}
        self._loses_rows_with: dict[str, set[str]] = {}

    def is_failing(self, node: str) -> bool:
        return node in self._findings

    def stands_out(self, node: str) -> bool:
        """Return whether a node has changed, is the first of its job, or is the first to fail in some way."""
        graph = self.lineage.graph
        if (ChangeKind.CODE, node) in self._changes:
            return True
        if self._macros and not macros_called([node], self.lineage.nodes).isdisjoint(self._macros):
            return True
        if node in self.jobs and all(self.jobs.get(parent) != self.jobs[node] for parent in graph.parents(node)):
            return True
        near = reachable(graph.parents(node), graph.parents, NEAR) if node in self._findings else {}
        above = [finding for key in near for finding in self._findings.get(key, ())]
        return not all(any(self._repeats(own, each) for each in above) for own in self._findings.get(node, ()))

    def passed(self, node: str) -> Sequence[DataTest]:
        """Return the strict tests of a node whose latest result is a pass."""
        return self._passing.get(node, ())

    def passing(self, node: str, finding: GroupedFinding) -> list[DataTest]:
        """Return the tests of a node that passed nearer in time to the finding's failure than to its last pass."""
        start, end = onset(finding)
        middle = start + (end - start) / 2
        # One that has failed since, and was then fixed, clears nothing.
        since = finding.apart_since or start
        tests = self.passed(node)
        return [t for t in tests if t.passed_at and t.passed_at >= middle and not (t.failed_at and t.failed_at > since)]

    def change(self, kind: ChangeKind, node: str | None, finding: GroupedFinding) -> Change | None:
        changes = self._during_onset(kind, node, finding)
        return net_change(changes) if changes else None

    def edit(self, node: str, finding: GroupedFinding) -> CodeEdit | None:
        """Return how a node's code changed between a check's last pass and its failure."""
        own = self._during_onset(ChangeKind.CODE, node, finding)
        macros = self._changed_macros(node, finding)
        if not (own or macros) or node not in self.lineage.nodes:
            return None
        key = (node, *(change.id for change in (*own, *macros)))
        if key not in self._edits:
            described = self.lineage.nodes[node]
            self.lineage.relation(node)
            # A macro's edit may leave the SQL as it was, as one in a hook does.
            sql = described.sql
            change = net_change(own) if own else replace(macros[0], old=None, new=None, old_sql=sql, new_sql=sql)
            dbt_changed = self.change(ChangeKind.DBT_VERSION, None, finding) is not None
            self._edits[key] = describe_edit(described, change, macros, self.lineage, dbt_changed=dbt_changed)
        return self._edits[key]

    def shrinkage(self, node: str, finding: GroupedFinding) -> Change | None:
        """Return the shrinking of a table that would get smaller if this node lost rows."""
        for table in self._shrunk:
            if node in self._required_by(table) and (change := self.change(ChangeKind.SHRANK, table, finding)):
                return change
        return None

    def _repeats(self, finding: GroupedFinding, above: GroupedFinding) -> bool:
        """Return whether two findings began together, and are of checks that look for the same thing."""
        one, other = (
            (each.kind, each.signs, (test := self.tests.get(each.check)) and test.generic_name)
            for each in (finding, above)
        )
        return one == other and onset(finding)[0] < above.bad_at and onset(above)[0] < finding.bad_at

    def _during_onset(self, kind: ChangeKind, node: str | None, finding: GroupedFinding) -> list[Change]:
        changes = self._changes.get((kind, node))
        if not changes:
            return []
        start, end = onset(finding)
        return [change for change in changes if start < change.at <= end]

    def _changed_macros(self, node: str, finding: GroupedFinding) -> list[Change]:
        if not self._macros:
            return []
        called = macros_called([node], self.lineage.nodes)
        changes = (self.change(ChangeKind.CODE, macro, finding) for macro in self._macros if macro in called)
        return [change for change in changes if change and change.code_changed]

    def _required_by(self, table: str) -> set[str]:
        """Return the table and the nodes upstream from which a lost row is also lost in the table."""
        if table not in self._loses_rows_with:
            relation_of = self.lineage.relation
            found = reachable([table], lambda node: relation.rows.required if (relation := relation_of(node)) else ())
            self._loses_rows_with[table] = set(found)
        return self._loses_rows_with[table]
