import pytest
import yaml

from riverhead.domain.definitions import ProjectNode
from riverhead.lineage.columns import ColumnLineage
from tests.support.helpers import cli, cli_json
from tests.support.paths import CASES_FOLDER
from tests.support.project import Project, with_catalog

CASES = yaml.safe_load((CASES_FOLDER / "column_lineage.yml").read_text())
TABLES = {"a": ("id", "x", "y", "flag"), "b": ("id", "z"), "u": (), "v": ()}


def lineage_of(sql, adapter="duckdb"):
    nodes = {n: ProjectNode(n, "source", n, (), "db", "raw", n, catalog_columns=c) for n, c in TABLES.items()}
    sql = sql.format(**{name: f"db.raw.{name}" for name in TABLES})
    return ColumnLineage(nodes | {"m": ProjectNode("m", "model", "m", tuple(TABLES), sql=sql)}, adapter)


def names(refs):
    return " ".join(sorted({f"{node}.{column}" for node, column in refs}))


@pytest.mark.parametrize("name", CASES)
def test_column_lineage(name):
    case = CASES[name]
    lineage = lineage_of(case["sql"], case.get("adapter", "duckdb"))
    assert bool(lineage.why_not_traced("m")) == case.get("untraced", False)
    if "columns" in case:
        assert " ".join(lineage.columns("m")) == case["columns"]
    if case.get("untraced"):
        return
    for column, expected in case.get("copied", {}).items():
        assert (not any(lineage.relation("m").value(column).inputs.values())) == expected
    for column, expected in case.get("value", {}).items():
        if expected is None:
            assert column not in lineage.columns("m")
        else:
            assert names(ref for ref, role in lineage.inputs("m", column) if role == "value") == expected
    refs = list(lineage.relation("m").rows.refs())
    assert {role: names(r for r, its in refs if its == role) for _, role in refs} == case.get("rows", {})


def test_long_chains_do_not_overflow_the_stack():
    assert lineage_of(" union all ".join(["select x from {a}"] * 1_500)).why_not_traced("m") is None
    assert lineage_of("select " + " + ".join(["x"] * 3_000) + " as n from {a}").why_not_traced("m") is None
    nodes = {"0": ProjectNode("0", "source", "t0", table_name="t0", catalog_columns=("id",))}
    for n in range(1, 2_000):
        nodes[str(n)] = ProjectNode(
            str(n), "model", "", (str(n - 1),), table_name=f"t{n}", sql=f"select * from t{n - 1}"
        )
    assert ColumnLineage(nodes, None).columns("1999") == ["id"]


def project():
    made = (
        Project().source("people", ["id", "name"]).model("staged", "select id as person, name from {people} where ok")
    )
    made.model("pasted", "select * from {staged}", config={"materialized": "ephemeral"})
    pasted = (
        'with __dbt__cte__pasted as (select * from "db"."analytics"."staged") select person from __dbt__cte__pasted'
    )
    made.model("mart", "select person from {pasted}", compiled_code=pasted)
    return made.model("python", "dbt.ref({mart})", language="python").model("garbled", "select from from {mart} (")


def steps(answer, side):
    return [(step["name"], step["column"], step["role"]) for step in answer[side]]


def test_the_command_follows_a_column_both_ways(riverhead):
    riverhead.ingest(project().build())
    [answer] = cli_json("lineage", "Pasted.PERSON")
    assert steps(answer, "upstream") == [
        ("staged", "person", "value"),
        ("raw.people", "id", "value"),
        ("raw.people", "ok", "filter"),
    ]
    assert steps(answer, "downstream") == [
        ("mart", "person", "value"),
        ("garbled", None, "table"),
        ("python", None, "table"),
    ]
    shown = cli("lineage", "raw.people.id").stdout
    assert "for python: it is a Python model" in shown and "for garbled: its SQL could not be parsed" in shown


def test_a_guess_is_shown_as_table_lineage(local):
    made = Project().source("old", ["id"]).source("new")
    local.ingest(made.model("both", "select id from {old} union all select * from {new}").build())
    [answer] = cli_json("lineage", "both.id")
    assert sorted(steps(answer, "upstream")) == [("raw.new", None, "table"), ("raw.old", None, "table")]
    assert answer["not_traced"] == {"model.shop.both": "its SQL moves values without naming their columns"}


def test_an_ephemeral_model_with_no_sql_on_record_is_followed_where_it_is_pasted(local):
    made = project()
    del made.nodes["pasted"]["compiled_code"]
    local.ingest(made.build())
    assert steps(cli_json("lineage", "mart.person")[0], "upstream")[0] == ("staged", "person", "value")


def test_the_command_on_tables_and_on_wrong_names(local):
    local.ingest(project().build())
    [answer] = cli_json("lineage", "model.shop.staged")
    assert [(step["name"], step["distance"]) for step in answer["upstream"] + answer["downstream"][:2]] == [
        ("raw.people", 1),
        ("pasted", 1),
        ("mart", 2),
    ]
    assert "did you mean staged?" in cli("lineage", "stagd").stderr
    assert "not part of the dbt project" in cli("lineage", "dbt build").stderr
    assert "has no column 'nope'; its columns are person, name" in cli("lineage", "staged.nope").stderr


@pytest.mark.parametrize(
    ("typed", "column"),
    [
        ("people", None),
        ("analytics.people", None),
        ("table.db.analytics.people", None),
        ("people.id", "id"),
        ("column.db.analytics.people.id", "id"),
        ("dbt_column.model.shop.people.id", "id"),
    ],
)
def test_it_takes_the_names_that_show_takes_and_a_model_wins_in_both(local, typed, column):
    made = Project().source("feed", ["id"], unique_id="source.shop.raw.people")
    made.nodes["feed"]["name"] = "people"
    made.model("people", "select id from {feed}", columns={"id": {"name": "id"}})
    local.ingest(with_catalog(made.build(), made, people=["id"]))
    [answer], [shown] = cli_json("lineage", typed), cli_json("show", typed)
    assert (answer["resource"], answer["column"]) == ("model.shop.people", column)
    assert "source" not in shown["id"]
