"""The stub package, in real dbt."""

import json
from pathlib import Path

import duckdb
import pytest
import yaml

from riverhead.integrations.elementary.project.stub import defined_in
from tests.support.helpers import cli, failing
from tests.support.init_project import PROFILES, PROJECT, commit, dbt, read, write

pytestmark = pytest.mark.dbt
# Elementary asks for this flag to be off, which makes dbt take the stub's test materialization.
OVERRIDES = "require_explicit_package_overrides_for_builtin_materializations"
ORDERS = """
select * from (values (1, 'a1', 5, 1), (2, 'B2', 10, 1), (2, ' ', 0, 2), (null, 'a1', 11, 9), (null, null, 7, null))
orders (id, code, amount, parent)
"""
# Each test's name without `_with_context`, its arguments, and how many rows of ORDERS offend.
WITH_CONTEXT = [
    ("not_null", {"column_name": "id", "context_columns": ["code", "absent"]}, 2),
    ("not_null", {"column_name": "amount"}, 0),
    ("expect_column_values_to_not_be_null", {"column_name": "id", "row_condition": "amount > 10 or amount < 0"}, 1),
    ("not_empty_string", {"column_name": "code"}, 1),
    ("accepted_range", {"column_name": "amount", "min_value": 0, "max_value": 10}, 1),
    ("accepted_range", {"column_name": "amount", "min_value": 0, "max_value": 10, "inclusive": False}, 3),
    ("expression_is_true", {"expression": "amount > 5"}, 2),
    ("expect_column_pair_values_A_to_be_greater_than_B", {"column_A": "id", "column_B": "parent"}, 2),
    ("relationships", {"column_name": "parent", "to": "ref('orders')", "field": "id", "context_columns": ["id"]}, 1),
    ("expect_column_values_to_be_unique", {"column_name": "id", "context_columns": ["code"]}, 2),
    ("expect_compound_columns_to_be_unique", {"column_list": ["id", "code"]}, 0),
    ("expect_column_values_to_match_regex", {"column_name": "code", "regex": "^[a-z][0-9]$"}, 2),
    ("expect_column_values_to_match_regex", {"column_name": "code", "regex": "^[a-z][0-9]$", "flags": "i"}, 1),
    ("expect_column_values_to_match_regex_list", {"column_name": "code", "regex_list": ["^a", "2$"]}, 1),
]
OWN_MATERIALIZATION = """
{% materialization test, default %}
    {% do log('through our own', info=true) %}
    {% if model.name == 'c0' %}{{ return(elementary.materialization_test_snowflake()) }}{% endif %}
    {{ return(elementary.materialization_test_default()) }}
{% endmaterialization %}
"""


def schema(tests):
    return yaml.safe_dump({"models": [{"name": "orders", "data_tests": tests}]})


def results():
    listed = json.loads(read("target/run_results.json"))["results"]
    return {r["unique_id"].split(".")[2]: r for r in listed if r["unique_id"].startswith("test.")}


@pytest.mark.each_dbt
def test_a_swapped_project_builds_and_keeps_its_pins(local):
    packages = [commit(f"git/{name}", {"dbt_project.yml": f"name: {name}"}) for name in ("elementary", "other")]
    write(PROJECT | PROFILES | {"packages.yml": yaml.safe_dump({"packages": packages})})
    dbt("deps", "--lock")
    commit("git/other", {"newer.txt": ""})
    tests = [f"elementary.{name}" for name in sorted(defined_in("monitors.sql"))]
    for number, (name, arguments, _) in enumerate(WITH_CONTEXT):
        tests.append({f"elementary.{name}_with_context": {"name": f"c{number}", "arguments": arguments}})
    filtered = {"name": "filtered", "arguments": WITH_CONTEXT[8][1], "config": {"where": "amount < 11"}}
    tests.append({"elementary.relationships_with_context": filtered})
    write(
        {
            "dbt_project.yml": PROJECT["dbt_project.yml"] + "on-run-end: '{{ elementary.on_run_end() }}'\n",
            "macros/test.sql": OWN_MATERIALIZATION,
            "models/orders.sql": ORDERS,
            "models/schema.yml": schema(tests),
        }
    )

    assert cli("init", "--elementary").stderr == ""
    lock = read("package-lock.yml")
    dbt("deps")
    assert read("package-lock.yml") == lock
    assert Path("dbt_packages/other/dbt_project.yml").exists() and not Path("dbt_packages/other/newer.txt").exists()

    output = dbt("build", status=1)
    assert {f"{name}_with_context" for name, _, _ in WITH_CONTEXT} == defined_in("context_tests.sql")
    expected = {f"c{number}": rows for number, (_, _, rows) in enumerate(WITH_CONTEXT)} | {"filtered": 0}
    assert {name: result["failures"] for name, result in results().items()} == expected
    assert results()["c0"]["compiled_code"].split()[:4] == ["select", "id,", "code", "from"]
    assert output.count("through our own") == len(expected) and "WARNING" not in output
    local.ingest("target")
    assert set(failing(local)) == {name for name, rows in expected.items() if rows} | {"orders.freshness"}  # a bare SLA


def test_a_project_that_enables_every_seed_gets_warnings_and_no_pass():
    texts = {
        "dbt_project.yml": PROJECT["dbt_project.yml"] + f"seeds: {{+enabled: true}}\nflags: {{{OVERRIDES}: false}}\n",
        "models/orders.sql": ORDERS,
        "models/schema.yml": schema([{"elementary.volume_anomalies": {"name": "volume"}}]),
    }
    write(PROFILES | texts)
    assert "`enabled` for seeds" in cli("init", "--elementary").stdout
    Path("dbt_packages").mkdir()
    Path("dbt_packages/elementary").symlink_to("../elementary_stub")
    dbt("build")
    assert results()["volume"]["status"] == "warn" and "not checked by dbt" in results()["volume"]["message"]


@pytest.mark.long
def test_the_stubs_models_find_what_is_published_and_never_replace_it():
    for_all = PROJECT["dbt_project.yml"].partition("models:")[0] + "models: {+materialized: view}\n"
    write(
        PROFILES | {"dbt_project.yml": for_all, "models/a.sql": "select * from {{ ref('elementary', 'dbt_models') }}"}
    )
    assert "put `+materialized: ephemeral` under `models: elementary:`" in cli("init", "--elementary").stdout
    assert not Path("elementary_stub/models").exists()

    write({"dbt_project.yml": for_all.replace("view}", "view, elementary: {+materialized: ephemeral}}")})
    cli("init", "--elementary")
    Path("dbt_packages").mkdir()
    Path("dbt_packages/elementary").symlink_to("../elementary_stub")
    assert "dbt_models has no rows until `riverhead publish`" in dbt("run")
    assert [cli(*words).returncode for words in (["ingest", "target"], ["publish", "--schema", "main"])] == [0, 0]
    dbt("run")
    with duckdb.connect("shop.duckdb") as database:
        assert sorted(database.execute("select name from a").fetchall()) == [("a",), ("dbt_models",)]

    write({"dbt_project.yml": for_all})
    assert "riverhead publish writes this relation" in dbt("run", "--select", "+a", status=1)
