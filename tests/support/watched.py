"""A made-up dbt project whose tables are in a real warehouse, for monitors."""

import json
import random
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from tests.support.project import START, Project

TODAY = START.replace(hour=0)  # a Monday
COLUMNS = "id integer, created_at timestamp, amount double precision, status varchar, email varchar"


def day(number, hour=6):
    """Day 0 is the first on which the monitors run."""
    return TODAY + timedelta(days=number, hours=hour)


def literal(value):
    if isinstance(value, datetime):
        return f"timestamp '{value:%Y-%m-%d %H:%M:%S}'"
    return "null" if value is None else "'" + value.replace("'", "''") + "'" if isinstance(value, str) else repr(value)


class Watched(Project):
    """Its sources and models are all in the engine's one schema."""

    def __init__(self, engine, riverhead):
        super().__init__(schema=engine.schema, adapter=engine.name)
        self.engine, self.riverhead = engine, riverhead
        self._random, self._edits, self._last_id = random.Random(1), 0, 0
        self.write("dbt_project.yml", {"name": self.name, "profile": "shop"})
        self.write("profiles.yml", {"shop": {"target": "prod", "outputs": {"prod": engine.connection}}})

    def write(self, name, content):
        Path(name).write_text(yaml.safe_dump(content))

    def settings(self, **settings):
        self.write("riverhead.yml", settings)

    def table(self, name, *monitors, columns=COLUMNS, declared=(), **options):
        """A source. The options are those of `meta.riverhead`."""
        if columns:
            self.engine.execute(f"create table {name} ({columns})")
        return self.source(name, declared, **self._place(name)).watch(name, *monitors, **options)

    def view(self, name, sql, *monitors, **options):
        self.model(name, sql, **self._place(name), config={"materialized": "view"})
        self.engine.run(f"create or replace view {self.engine.relation(name)} as {self.nodes[name]['compiled_code']}")
        return self.watch(name, *monitors, **options)

    def watch(self, name, *monitors, **options):
        options = {"time_column": "created_at", **options, "monitors": list(monitors)}
        self.nodes[name]["meta"] = {"riverhead": options} if monitors else {}
        return self

    def elementary(self, test, table, column=None, **arguments):
        self.test(test, table, column, name=f"elementary_{test}_{table}", **arguments)
        self.nodes[f"elementary_{test}_{table}"]["test_metadata"]["namespace"] = "elementary"
        return self

    def insert(self, name, rows):
        for start in range(0, len(rows), 2_000):
            values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows[start : start + 2_000])
            self.engine.execute(f"insert into {name} values {values}")

    def load(self, name, days, rows=100, **changes):
        """About so many orders on each of these days. A change gives a column's value from the usual one."""
        made = []
        for number in days:
            count = round(rows * self._random.uniform(0.95, 1.05))
            for index in range(count):
                self._last_id += 1
                row = {
                    "id": self._last_id,
                    "created_at": day(number, 0) + timedelta(seconds=86_400 * index // count),
                    "amount": round(self._random.uniform(10, 30), 2),
                    "status": ("paid", "paid", "open", "returned")[index % 4],
                    "email": f"user{self._random.randrange(1000, 9999)}@example.com",
                }
                made.append([changes[key](value) if key in changes else value for key, value in row.items()])
        self.insert(name, made)
        return self

    def parse(self):
        """As `dbt parse`."""
        self._edits += 1
        generated = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=self._edits)
        generated = (
            max(generated, START + timedelta(hours=self._hour, minutes=self._edits)) if self._hour else generated
        )
        Path("target").mkdir(exist_ok=True)
        metadata = {"dbt_version": self.dbt_version, "generated_at": generated.isoformat()}
        Path("target/manifest.json").write_text(json.dumps(self.manifest(metadata)))

    def monitor(self, number=0, hour=6, **options):
        """The results by the monitors' names, without `raw.`."""
        self.parse()
        self.report = self.riverhead.monitor(as_of=day(number, hour), **options)
        return {result.name.removeprefix("raw."): result for result in self.report.results}

    def outcomes(self, number=0, hour=6, **options):
        return {name: result.outcome for name, result in self.monitor(number, hour, **options).items()}

    def _place(self, name):
        database, schema = self.engine.database, self.engine.schema
        return {"database": database, "schema": schema, "relation_name": self.engine.relation(name)}

    def _with_sql(self, kind, name, sql, fields):
        if self.engine.translate is not str:
            fields = {"compiled_code": self.engine.translate(re.sub(r"\{(\w+)\}", r"\1", sql))} | fields
        return super()._with_sql(kind, name, sql, fields)


def failing(shop, number, hour=6, **options):
    results = shop.monitor(number, hour, **options)
    return {name: result.message for name, result in results.items() if result.is_failing}


def since(number):
    return f"created_at >= timestamp '{day(number, 0):%Y-%m-%d}'"
