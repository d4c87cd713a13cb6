"""Branches that real dbt has built, in the ways that CI jobs build them."""

import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from riverhead import RiverheadError
from riverhead.impact.core.wording import diff_lines
from tests.support.branches import kinds, risks
from tests.support.dbt_v2 import execute, program
from tests.support.engines import new_postgres_database, postgres_engine
from tests.support.init_project import write
from tests.support.paths import DBT

pytestmark = pytest.mark.dbt

LOAD = "create table raw.orders as select i as id, i % 3 as shop, 100 * i as cents from generate_series(1, 90) r(i)"
LINES = "select id, shop, {{ money('cents') }} as amount from {{ ref('stg') }}"
FILES = {
    "dbt_project.yml": "{name: shop, profile: shop, models: {shop: {+materialized: table}}}",
    "macros/money.sql": "{% macro money(name) %}{{ name }} / 100.0{% endmacro %}",
    "models/schema.yml": "sources: [{name: raw, tables: [{name: orders}]}]\n"
    "models: [{name: sales, columns: [{name: id, data_tests: [unique]}]}]",
    "models/stg.sql": "select * from {{ source('raw', 'orders') }}",
    "models/lines.sql": f"{{{{ config(materialized='ephemeral') }}}}\n{LINES}",
    "models/sales.sql": "select id, shop, amount from {{ ref('lines') }}",
    "models/total.sql": "select sum(amount) as amount from {{ ref('sales') }}",
    "models/shops.sql": "select distinct shop from {{ ref('sales') }}",
}
FILE = {"type": "duckdb", "path": "shop.duckdb"}
DEFERRED = ["build", "--select", "state:modified+", "--defer", "--state", "state"]
DOUBLED = "90 rows; by id: 90 changed.", "amount: changed in 90 rows; total 4,095 → 8,190 (+100.0%)."


def dbt(*words, using=DBT):
    done = subprocess.run([using, *words, "--target", "ci"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def build_production(riverhead, prod, ci, using=DBT):
    profile = {"target": "prod", "outputs": {"prod": prod | {"schema": "prod"}, "ci": {"schema": "pr_7"} | ci}}
    write(FILES | {"profiles.yml": yaml.safe_dump({"shop": profile})})
    if prod is FILE:
        execute(f"create schema raw; {LOAD}")
    assert riverhead.run([using, "build"]) == 0
    shutil.move("target", "state")


def edit(file, old, new):
    Path(file).write_text(Path(file).read_text().replace(old, new))


def shown(impact):
    return {name: tuple(diff_lines(diff)) for name, diff in impact.diffs()}


@pytest.mark.parametrize("version", [pytest.param(1, marks=pytest.mark.each_dbt), pytest.param(2, id="v2")])
def test_a_deferred_build_after_an_edit_of_a_macro(local, version):
    using = DBT if version == 1 else program()
    build_production(local, FILE, FILE, using)
    edit("macros/money.sql", "100.0", "50.0")
    dbt(*DEFERRED, using=using)
    impact = local.impact()
    assert (kinds(impact), impact.notes) == ({"lines": ("columns", "amount")}, ())
    assert shown(impact) == {"sales": DOUBLED, "total": ("1 row.", "amount: total 4,095 → 8,190 (+100.0%).")}


@pytest.mark.long
def test_a_run_that_tests_follow_and_leftovers_of_an_earlier_push(local):
    build_production(local, FILE, FILE)
    edit("models/sales.sql", "amount from", "amount * 2 as amount from")
    dbt("run")
    dbt("test")
    impact = local.impact()
    assert (kinds(impact), shown(impact)["sales"]) == ({"sales": ("columns", "amount")}, DOUBLED)

    edit("models/sales.sql", "amount * 2 as amount", "amount as price")
    dbt("compile")
    impact = local.impact()
    assert (risks(impact), shown(impact)) == (["total reads sales.amount, which is removed."], {})


@pytest.mark.long
def test_an_edit_of_a_var_is_seen_after_tests_and_an_edit_that_dbt_has_not_read_is_refused(local, monkeypatch):
    monkeypatch.setitem(FILES, "macros/money.sql", FILES["macros/money.sql"].replace("100.0", "{{ var('unit') }}"))
    monkeypatch.setitem(FILES, "dbt_project.yml", FILES["dbt_project.yml"].replace("{", "{vars: {unit: 100.0}, ", 1))
    build_production(local, FILE, FILE)
    edit("dbt_project.yml", "100.0", "50.0")
    dbt("run")
    dbt("test")
    assert shown(local.impact())["sales"] == DOUBLED

    edit("models/sales.sql", "'lines'", "'lnies'")
    with pytest.raises(RiverheadError, match=r"latest edit of models/sales\.sql"):
        local.impact()


@pytest.mark.long
@pytest.mark.parametrize(("columns", "read"), [("id, amount", "amount"), ("id, shop, amount, 1 as one", "one")])
def test_an_incremental_model_that_is_said_to_break_does_fail_after_the_merge(local, monkeypatch, columns, read):
    monkeypatch.setitem(
        FILES, "models/sales.sql", "{{ config(materialized='incremental') }}" + FILES["models/sales.sql"]
    )
    monkeypatch.delitem(FILES, "models/shops.sql")
    build_production(local, FILE, FILE)
    edit("models/sales.sql", "id, shop, amount", columns)
    edit("models/total.sql", "sum(amount)", f"sum({read})")
    dbt("build")
    assert [text.split(" and")[0] for text in risks(local.impact())] == ["sales is incremental"]
    assert subprocess.run([DBT, "run", "--target", "prod"], capture_output=True).returncode == 1


@pytest.mark.long
def test_a_branch_in_a_duckdb_file_of_its_own(local):
    build_production(local, FILE, FILE | {"path": "branch.duckdb", "schema": "prod"})
    shutil.copy("shop.duckdb", "branch.duckdb")
    edit("models/sales.sql", "amount from", "amount * 2 as amount from")
    dbt("build")
    impact = local.impact()
    assert (kinds(impact), shown(impact)["sales"]) == ({"sales": ("columns", "amount")}, DOUBLED)


@pytest.mark.long
def test_a_branch_in_another_postgres_database_is_compared_by_its_totals(local, postgres_url):
    with new_postgres_database() as url, postgres_engine(postgres_url) as prod, postgres_engine(url) as ci:
        prod.execute(LOAD)
        ci.execute(LOAD.replace("90", "30"))
        build_production(local, prod.connection, ci.connection)
        edit("models/sales.sql", "amount from", "amount * 2 as amount from")
        dbt("build")
        impact = local.impact()
    diff = dict(impact.diffs())["sales"]
    assert (diff.rows_before, diff.rows_after, diff.key) == (90, 30, ())
    assert diff.other_data == "stg, which no edit reaches, has 30 rows instead of 90"
    assert impact.notes == ("The two sides are in different databases, so only their totals were compared.",)
