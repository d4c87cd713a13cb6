"""A made-up project as production has it and as a branch has it, for `riverhead impact`."""

import shutil
from pathlib import Path

from tests.support.built import Built
from tests.support.project import Project


def put_in_target(folder):
    shutil.rmtree("target", ignore_errors=True)
    Path(folder).rename("target")


def compared(riverhead, define, edit, *, adapter="duckdb", compiled=True, statuses=None):
    """Record the project that `define` makes, and compare it, as `edit` leaves it, from another schema."""
    production, branch = Project(adapter=adapter), Project(schema="pr_7", adapter=adapter)
    define(production)
    riverhead.ingest(production.build())
    define(branch)
    edit(branch)
    for node in () if compiled else branch.nodes.values():
        node.pop("compiled_code", None)
    put_in_target(branch.run(statuses, hour=9) if statuses else branch.run({}, "compile", hour=9))
    return riverhead.impact(diff=False)


def kinds(impact):
    return {change.name: (change.kind, *change.columns) for change in impact.changes}


def reached(impact):
    return {each.name: "rows" if each.rows else each.columns for each in impact.reached()}


def risks(impact):
    return [risk.text for risk in impact.risks]


class BuiltTwice(Built):
    """The model `m` in a real engine. A branch builds it under another name, beside production's."""

    def __init__(self, engine, riverhead, sql, *checks, daily=40, **config):
        super().__init__(engine, riverhead, daily)
        self.remove("stg_orders", "stg_customers", "sales", "daily")
        self.sql, self.config, self._branches = sql, {"materialized": "table", **config}, 0
        self._create("m", sql)
        for generic, column, *arguments in checks:
            self.test(generic, "m", column, **(arguments[0] if arguments else {}))
        riverhead.ingest(self.build())

    def branch(self, *replacements, **options):
        """Build the model with these pairs of old and new text replaced, and return the impact."""
        sql, self._branches = self.sql, self._branches + 1
        for old, new in zip(replacements[::2], replacements[1::2], strict=True):
            assert old in sql
            sql = sql.replace(old, new)
        self._create(f"m_{self._branches}", sql)
        put_in_target(self.run({"m": "success"}, **options))
        self.impact = self.riverhead.impact()
        return self.impact

    def diff(self, *replacements):
        [change] = self.branch(*replacements).changes
        assert change.diff, self.impact.notes
        return change.diff

    def _create(self, table, sql):
        self.model("m", sql, alias=table, **self._place(table), config=self.config)
        self.engine.run(f"create table {self.engine.relation(table)} as {self.nodes['m']['compiled_code']}")
