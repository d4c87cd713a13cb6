"""Edit a dbt project on DuckDB at random, build both sides, and check `riverhead impact` against their tables."""

import json
import re
import subprocess
from pathlib import Path
from random import Random
from typing import NamedTuple

import duckdb
import sqlglot
import yaml
from sqlglot import exp

from riverhead import Riverhead
from riverhead.workflows.demo import Demo
from tests.support.paths import DBT
from tests.support.processes import environment

_JINJA = re.compile(r"\{\{.*?\}\}", re.DOTALL)
_CONFIG = re.compile(r"\{\{-?\s*config\(.*?\)\s*-?\}\}|\{#.*?#\}", re.DOTALL)
_BLOCK = re.compile(r"\{%-?\s*if is_incremental.*?endif\s*-?%\}\s*$", re.DOTALL)


def _sql(text):
    return sqlglot.parse_one(text, read="duckdb")


def _named(select):
    return [each for each in select.expressions if not each.is_star and each.output_name]


def _blank(select, random):
    item = random.choice(_named(select))
    value = item.unalias().sql("duckdb")
    item.replace(_sql(f"case when hash({value}) % 3 > 0 then {value} end").as_(item.output_name))


def _swap(select, random):
    first, second = random.sample(_named(select), 2)
    first.replace(second.unalias().copy().as_(first.output_name))


def _reorder(select, random):
    select.set("expressions", random.sample(select.expressions, len(select.expressions)))


def _filter(select, random):
    column = random.choice([each for item in select.expressions for each in item.find_all(exp.Column)])
    select.where(f"hash({column.sql('duckdb')}) % 4 > 0", copy=False, dialect="duckdb")


def _rejoin(select, random):
    join = random.choice(select.args.get("joins") or [])
    join.set("kind", None)
    join.set("side", random.choice([side for side in ("", "LEFT", "RIGHT", "FULL") if side != join.side]) or None)


def _requalify(select, random):
    columns = [each for each in select.find_all(exp.Column) if each.table and each.parent_select is select]
    column = random.choice(columns)
    column.set("table", random.choice([each for each in columns if each.table != column.table]).args["table"].copy())


def _literal(select, random):
    literal = random.choice(list(select.find_all(exp.Literal)))
    literal.set("this", f"{literal.name}x" if literal.is_string else str(int(float(literal.name)) + 1))


def _union(select, random):
    union = random.choice(list(select.root().find_all(exp.Union)))
    union.set("distinct", not union.args.get("distinct"))


EDITS = {
    "column": _blank,
    "swap": _swap,
    "add": lambda select, random: select.append("expressions", random.choice(_named(select)).unalias().copy().as_("z")),
    "drop": lambda select, random: random.choice(_named(select)[1:]).pop(),
    "reorder": _reorder,
    "filter": _filter,
    "unfilter": lambda select, random: random.choice(list(select.find_all(exp.Where))).pop(),
    "distinct": lambda select, random: select.set("distinct", None if select.args.get("distinct") else exp.Distinct()),
    "join": _rejoin,
    "requalify": _requalify,
    "literal": _literal,
    "union": _union,
    "layout": lambda select, random: None,
}


def edited(code, kind, random):
    """Return a model's code with one edit of this kind, or None if it has no place for one."""
    head, tail, kept = "".join(_CONFIG.findall(code)), "".join(_BLOCK.findall(code)), []
    body = _JINJA.sub(
        lambda found: kept.append(found[0]) or f"jinja_{len(kept) - 1}_", _BLOCK.sub("", _CONFIG.sub("", code))
    )
    try:
        tree = _sql(body) if "{%" not in body else exp.Null()
        EDITS[kind](random.choice(list(tree.find_all(exp.Select))), random)
    except (IndexError, ValueError, sqlglot.errors.SqlglotError):
        return None
    text = re.sub(r"jinja_(\d+)_", lambda found: kept[int(found[1])], tree.sql("duckdb", pretty=True))
    return f"{head}\n{text}\n{tail}"


def unreported(database, old, new, report):
    """Return how two tables differ in a way that `report` does not allow: None, or whether rows may, and columns."""
    rows, columns = report or (False, ())
    try:
        before, after = (
            {name.lower(): kind for name, kind, *_ in database.sql(f"describe {t}").fetchall()} for t in (old, new)
        )
    except duckdb.Error:
        return None if report else "it no longer builds"
    if rows or "*" in columns:
        return None
    same = [name for name in before | after if name not in columns]
    if moved := [name for name in same if before.get(name) != after.get(name)]:
        return f"the types of {moved}"
    values = (f'round("{name}", 6)' if before[name] in ("DOUBLE", "FLOAT") else f'"{name}"' for name in same)
    listed = ", ".join(["1", *values])
    sides = [f"select {listed} from {table}" for table in (old, new)]
    differing = (
        database.sql(f"select count(*) from ({a} except all {b})").fetchall()[0][0] for a, b in (sides, sides[::-1])
    )
    return "its rows" if any(differing) else None


def reports(impact):
    """Return, for each node that is said to differ, whether its rows may and which columns."""
    found = {each.id: (each.rows, each.columns) for each in impact.reached()}
    for change in impact.changes:
        rows, columns = found.get(change.resource, (False, ()))
        if change.kind != "cosmetic":
            found[change.resource] = rows or change.kind in ("rows", "unknown"), (*columns, *change.columns)
    return found


def demo_shop():
    demo = Demo(Path("shop"))
    demo.write_project()
    return demo.folder


class Trial(NamedTuple):
    edits: dict  # the code of each edited file
    missed: dict
    false_breaks: list
    differing: int
    reported: int
    selected: int  # by state:modified+


class EditedProject:
    """A project whose sources are loaded. Its profile's first output becomes the targets `prod` and `branch`."""

    def __init__(self, folder):
        self.folder, self.riverhead = folder, Riverhead(folder / "trials.db", on_warning=lambda message: None)
        [(name, profile)] = yaml.safe_load((folder / "profiles.yml").read_text()).items()
        output = next(iter(profile["outputs"].values())) | {"threads": 1, "settings": {"threads": 1}}
        outputs = {target: output | {"schema": f"trial_{target}"} for target in ("prod", "branch")}
        (folder / "profiles.yml").write_text(yaml.safe_dump({name: {"target": "branch", "outputs": outputs}}))
        self.file = str(folder / output["path"])
        self._build("--target", "prod", "--target-path", "state").check_returncode()
        self.riverhead.ingest(folder / "state", use_env=False)
        self.tables = self._tables("state")

    def trial(self, seed, kinds, count=1):
        random, files, edits = Random(seed), sorted(self.folder.glob("models/**/*.sql")), {}
        files = [file for file in files if any(key.endswith(f".{file.stem}") for key in self.tables)]
        while len(edits) < count:
            file = random.choice(files)
            if code := edited(file.read_text(), random.choice(kinds), random):
                edits[file] = code
        originals = {file: file.read_text() for file in edits}
        try:
            for file, code in edits.items():
                file.write_text(code)
            listed = self._dbt("ls", "-s", "state:modified+", "--state", "state", "--resource-type", "model")
            self._build()
            impact = self.riverhead.impact(self.folder, diff=False)
        finally:
            for file, code in originals.items():
                file.write_text(code)
        return self._judged(edits, impact, len(listed.stdout.split()))

    def _judged(self, edits, impact, selected):
        said, built = reports(impact), self._tables("target")
        results = json.loads((self.folder / "target" / "run_results.json").read_text())["results"]
        statuses = {each["unique_id"]: each["status"] for each in results}
        # A model below one that fails is skipped, whatever it reads of it.
        compared = {key: table for key, table in self.tables.items() if table and statuses.get(key) != "skipped"}
        with duckdb.connect(self.file) as database:
            missed = {key: unreported(database, table, built[key], said.get(key)) for key, table in compared.items()}
            differing = sum(bool(unreported(database, table, built[key], None)) for key, table in compared.items())
            schemas = "select distinct schema_name from duckdb_schemas() where schema_name like 'trial_branch%'"
            for (schema,) in database.sql(schemas).fetchall():
                database.execute(f'drop schema "{schema}" cascade')
        # The branch is built afresh, which does not show what an incremental run on production's table does.
        broken = [risk.resource for risk in impact.risks if risk.kind == "breaks" and "--full-refresh" not in risk.text]
        return Trial(
            {file.stem: code for file, code in edits.items()},
            {key: how for key, how in missed.items() if how},
            [key for key in broken if statuses.get(key) == "success"],
            differing,
            sum(key.startswith("model.") for key in said),
            selected,
        )

    def _tables(self, folder):
        nodes = json.loads((self.folder / folder / "manifest.json").read_text())["nodes"]
        return {key: node["relation_name"] for key, node in nodes.items() if node["resource_type"] == "model"}

    def _build(self, *options):
        return self._dbt("build", "--exclude-resource-type", "test", "unit_test", *options)

    def _dbt(self, *words):
        return subprocess.run(
            [DBT, "--quiet", *words], cwd=self.folder, env=environment(), capture_output=True, text=True
        )
