"""Whatever really differs after a random edit was reported."""

from random import Random

import duckdb
import pytest

from tests.support.branches import put_in_target
from tests.support.project import Project
from tests.support.random_edits import EDITS, EditedProject, demo_shop, edited, reports, unreported

SHAPES = [
    "select * from {0}",
    "select id, b as a, a as b from {0} where b > 1",
    "select distinct id, a, b from {0}",
    "with t as (select id, a + 1 as a, b from {0}) select id, a, coalesce(b, 0) as b from t",
    "select l.id, l.a, r.b from {0} l left join {1} r on l.a = r.id and r.b < 3",
    "select l.id, x.a, y.b from {0} l join {1} x on x.id = l.a join {1} y on y.id = l.b and y.a = 1",
    "select id, l.a + r.a as a, r.b from {0} l join (select id, min(a) a, max(b) b from {1} group by id) r using (id)",
    "select a as id, min(b) as a, count(*) as b from {0} group by 1",
    "select a, b, max(id) as id from {0} group by all having count(*) > 1",
    "select id, a, b from {0} union all select id, b, a from {1}",
    "select * from {0} union select * from {1}",
    "select id, a, b from {0} except select id, a, b from {1} where a = 2",
    "select id, a, rank() over (partition by a order by id) as b from {0}",
    "select id, a, b from {0} qualify rank() over (partition by a order by b) < 3",
    "select id, a, (select max(r.b) from {1} r where r.a = l.a) as b from {0} l",
    "select id, a, b from {0} l where exists (select 1 from {1} r where r.id = l.b and r.a > 0)",
    "select id, a, b from (select id, a, b, a * b as c from {0}) t where c < 9 order by 1, 2, 3 limit 20",
    "select * replace (a % 2 as a) from {0}",
]


def build(database, schema, models):
    project, built = Project(schema=schema).source("t0"), {}
    database.execute(f"drop schema if exists {schema} cascade; create schema {schema}")
    for name, sql in models.items():
        node = project.model(name, sql.replace("raw_", "{").replace("_end", "}")).nodes[name]
        try:
            database.execute(f"create table {node['relation_name']} as {node['compiled_code']}")
            built[node["unique_id"]] = node["relation_name"]
        except duckdb.CatalogException:  # a parent has failed
            pass
        except duckdb.Error:
            built[node["unique_id"]] = None
    return project, built


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.long(*(f"{tens}{ones}]" for tens in range(1, 6) for ones in range(10)))
def test_random_edits_of_random_sql(local, seed):
    random, models = Random(seed), {}
    for number in range(1, 8):
        parents = (f"raw_t{random.randrange(max(0, number - 3), number)}_end" for _ in range(2))
        models[f"t{number}"] = random.choice(SHAPES).format(*parents)
    database = duckdb.connect(config={"threads": 1})
    database.execute("attach ':memory:' as db; use db; create schema raw")
    database.execute("create table raw.t0 as select i as id, i * 7 % 5 as a, nullif(i % 4, 3) as b from range(12) t(i)")
    production, before = build(database, "analytics", models)
    local.ingest(production.build())
    for _ in range(8):
        edits = {
            name: edited(models[name], random.choice(list(EDITS)), random) for name in random.sample(list(models), 2)
        }
        branch, after = build(database, "pr_7", models | {name: sql for name, sql in edits.items() if sql})
        put_in_target(branch.run({}, "compile", hour=9))
        impact = local.impact(diff=False)
        said = reports(impact)
        for key, table in after.items():
            assert not (before.get(key) and unreported(database, before[key], table or "lost", said.get(key))), (
                key,
                edits,
            )
        assert not [risk for risk in impact.risks if after.get(risk.resource)], edits


@pytest.mark.dbt
@pytest.mark.long
def test_random_edits_of_a_real_project():
    project = EditedProject(demo_shop())
    trials = [project.trial(seed, list(EDITS), count=3) for seed in range(4)]
    assert [(each.missed, each.false_breaks) for each in trials] == [({}, [])] * 4
    assert 0 < sum(each.differing for each in trials) <= sum(each.reported for each in trials)
