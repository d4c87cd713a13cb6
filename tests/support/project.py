"""Artifacts of a made-up dbt project, for cases that real runs do not give."""

import copy
import hashlib
import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2026, 3, 2, 6, tzinfo=UTC)
SECTIONS = {"source": "sources", "exposure": "exposures", "unit_test": "unit_tests", "macro": "macros"}
SECTIONS |= {"metric": "metrics", "group": "groups"}


def at(hour):
    return START + timedelta(hours=hour)


class Project:
    """Nodes are named by their bare names. In SQL, `{name}` reads another node."""

    def __init__(self, name="shop", schema="analytics", adapter="duckdb"):
        self.name, self.schema, self.adapter, self.dbt_version = name, schema, adapter, "1.11.0"
        self.nodes = {}
        self._hour = 0

    def id(self, name):
        return self.nodes[name]["unique_id"] if name in self.nodes else name

    def add(self, kind, name, parents=(), **fields):
        node = {
            "unique_id": f"{kind}.{self.name}.{name}",
            "resource_type": kind,
            "name": name,
            "package_name": self.name,
            "depends_on": {"nodes": [self.id(parent) for parent in parents], "macros": fields.pop("macros", [])},
            "config": {},
        }
        self.nodes[name] = node | fields
        return self

    def source(self, name, columns=(), **fields):
        fields = {
            "unique_id": f"source.{self.name}.raw.{name}",
            "source_name": "raw",
            "database": "db",
            "schema": "raw",
            "identifier": name,
            "relation_name": f'"db"."raw"."{name}"',
            "loaded_at_field": "loaded_at",
            "freshness": {"warn_after": {"count": 1, "period": "day"}, "error_after": {"count": 2, "period": "day"}},
            "columns": {column: {"name": column} for column in columns},
        } | fields
        return self.add("source", name, **fields)

    def model(self, name, sql=None, kind="model", **fields):
        sql = sql or f"select 1 as id -- {name}"
        alias = fields.get("alias", name)
        fields = {
            "database": "db",
            "schema": self.schema,
            "alias": alias,
            "relation_name": f'"db"."{self.schema}"."{alias}"',
            "original_file_path": f"models/{name}.sql",
            "config": {"materialized": "table"},
        } | fields
        return self._with_sql(kind, name, sql, fields)

    def test(self, generic, table, column, name=None, to=None, severity="ERROR", **arguments):
        name = name or f"{generic}_{table}_{column}"
        arguments |= {"column_name": column, "model": f"{{{{ get_where_subquery(ref('{table}')) }}}}"}
        if to:
            arguments |= {"to": f"ref('{to}')", "field": arguments.get("field", "id")}
        suffix = hashlib.md5(json.dumps(arguments).encode()).hexdigest()[:10]
        is_source = self.nodes[table]["resource_type"] == "source"
        return self.add(
            "test",
            name,
            [to, table] if to else [table],
            unique_id=f"test.{self.name}.{name}.{suffix}",
            column_name=column,
            attached_node=None if is_source else self.id(table),
            test_metadata={"name": generic, "kwargs": arguments},
            config={"severity": severity, "materialized": "test"},
        )

    def singular(self, name, sql):
        return self._with_sql("test", name, sql, {"config": {"severity": "ERROR", "materialized": "test"}})

    def remove(self, *names):
        for name in names:
            del self.nodes[name]
        return self

    def _with_sql(self, kind, name, sql, fields):
        parents = [other for other in self.nodes if f"{{{other}}}" in sql]
        raw = compiled = sql
        for parent in parents:
            raw = raw.replace(f"{{{parent}}}", f"{{{{ ref('{parent}') }}}}")
            compiled = compiled.replace(f"{{{parent}}}", self.nodes[parent]["relation_name"])
        checksum = {"name": "sha256", "checksum": hashlib.sha256(raw.encode()).hexdigest()}
        return self.add(
            kind, name, parents, **{"raw_code": raw, "compiled_code": compiled, "checksum": checksum} | fields
        )

    def manifest(self, metadata):
        document = {"metadata": metadata | {"project_name": self.name, "adapter_type": self.adapter}, "nodes": {}}
        document["metadata"]["dbt_schema_version"] = "https://schemas.getdbt.com/dbt/manifest/v12.json"
        for node in copy.deepcopy(list(self.nodes.values())):
            document.setdefault(SECTIONS.get(node["resource_type"], "nodes"), {})[node["unique_id"]] = node
        return document

    def green(self):
        passing = {"model": "success", "seed": "success", "snapshot": "success", "test": "pass", "unit_test": "pass"}
        return {name: passing[n["resource_type"]] for name, n in self.nodes.items() if n["resource_type"] in passing}

    def build(self, statuses=None, **options):
        """Everything runs, and passes unless `statuses` says otherwise."""
        return self.run(self.green() | (statuses or {}), **options)

    def run(self, statuses, which="build", hour=None, manifest=True, env=None, invocation_id=None, **args):
        """Write one invocation's folder. A status may be a dict of the result's fields."""
        self._hour = self._hour + 1 if hour is None else hour
        start = at(self._hour)
        metadata = {
            "dbt_version": self.dbt_version,
            "invocation_id": invocation_id or str(uuid.uuid4()),
            "invocation_started_at": start.isoformat(),
            "generated_at": start.isoformat(),
            "env": env or {},
        }
        folder = Path.cwd() / f"run-{uuid.uuid4().hex[:8]}"
        folder.mkdir()
        if manifest:
            (folder / "manifest.json").write_text(json.dumps(self.manifest(metadata)))
        kind = "sources" if which == "freshness" else "run-results"
        document = {
            "metadata": metadata
            | {
                "dbt_schema_version": f"https://schemas.getdbt.com/dbt/{kind}/v6.json",
                "generated_at": (start + timedelta(seconds=3)).isoformat(),
            },
            "results": [self._result(name, status, start) for name, status in statuses.items()],
            "elapsed_time": 3,
        }
        if which != "freshness":
            document["args"] = {"which": which, **args}
        (folder / f"{kind.replace('-', '_')}.json").write_text(json.dumps(document))
        return folder

    def _result(self, name, status, start):
        fields = status if isinstance(status, dict) else {"status": status}
        times = [(start + timedelta(seconds=second)).isoformat() for second in (1, 2)]
        timing = [{"name": "execute", "started_at": times[0], "completed_at": times[1]}]
        bad = fields["status"] in ("fail", "warn")
        return {
            "unique_id": self.id(name),
            "timing": [] if fields["status"] == "skipped" else timing,
            "execution_time": 1.0,
            "message": "Got 3 results" if bad else None,
            "failures": 3 if bad else None,
        } | fields


def shop(**options):
    project = Project(**options).source("raw_orders", ["id", "status"])
    project.model("orders", "select * from {raw_orders}", meta={"owner": "sales@example.com"})
    project.model("revenue", "select count(*) as n from {orders}")
    return project.test("unique", "orders", "id").test("not_null", "revenue", "n")


def chain(models):
    """Each model reads the one before, and has a test for nulls."""
    project = Project().source("feed")
    for n in range(models):
        project.model(f"m{n}", f"select id from {{{f'm{n - 1}' if n else 'feed'}}}").test("not_null", f"m{n}", "id")
    return project


def with_catalog(folder, project, **columns):
    """Add a catalog.json that reports these nodes' columns in upper case, as Snowflake does."""
    metadata = json.loads((folder / "manifest.json").read_text())["metadata"]
    tables = {}
    for name, names in columns.items():
        node = project.nodes[name]
        table = node.get("identifier") or node["alias"]
        tables[node["unique_id"]] = {
            "metadata": {
                "database": "DB",
                "schema": node["schema"].upper(),
                "name": table.upper(),
                "type": "BASE TABLE",
            },
            "columns": {c.upper(): {"type": "NUMBER", "index": index} for index, c in enumerate(names)},
        }
    metadata["dbt_schema_version"] = "https://schemas.getdbt.com/dbt/catalog/v1.json"
    (folder / "catalog.json").write_text(json.dumps({"metadata": metadata, "nodes": tables}))
    return folder


def edit(file, change):
    document = json.loads(file.read_text())
    change(document)
    file.write_text(json.dumps(document))
