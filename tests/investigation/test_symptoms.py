"""Stating a test's SQL as bad rows, and finding their segment."""

import random

import pytest
import sqlglot

from riverhead.investigation.core.segments import Scored, find_conditions
from riverhead.investigation.core.symptoms import Kind, symptom_of_sql


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            "select a from (select * from s.t where b is null) q where a is null",
            (Kind.NULL, "a", "a IS NULL AND b IS NULL"),
        ),
        ("select a from (select * from s.t where b is null) q where a < 0", (Kind.VALUE, "a", "a < 0 AND b IS NULL")),
        ("select 1 from s.t as x where x.a is not null", (Kind.VALUE, "a", "NOT a IS NULL")),
        (
            "with v as (select a as field, count(*) as n from s.t group by a) select * from v where field not in (1)",
            (Kind.VALUE, "a", "NOT a IN (1)"),
        ),
        (
            "with e as (select a <= b as ok from s.t), v as (select * from e where not (ok = true)) select * from v",
            (Kind.VALUE, "a b", "NOT ((a <= b) = TRUE)"),
        ),
        (
            "with v as (select a, b from s.t group by a, b having count(*) > 1) select * from v",
            (Kind.DUPLICATE, "a b", ""),
        ),
        ("select * from (select a, count(*) as n from s.t group by 1) q where n > 1", (Kind.DUPLICATE, "a", "")),
        ("select a from s.t group by a having sum(b) > 1", None),
        ("select * from s.t join s.u using (a) where b < 0", None),
        ("select * from s.t where a > (select avg(a) from s.t)", None),
        ("select * from (select a - lag(a) over (order by b) as gap from s.t) q where gap > 1", None),
        ("select 1", None),
    ],
)
def test_a_filter_on_one_table_is_a_symptom_and_nothing_else_is(sql, expected):
    found = symptom_of_sql(sqlglot.parse_one(sql, "duckdb"), "t", "duckdb")
    assert (found and (found.kind, " ".join(found.columns), found.condition)) == expected


def test_rows_that_are_bad_at_random_have_no_segment():
    chance = random.Random(0)
    for _ in range(150):
        sizes = {f"c{number}": chance.choice([2, 3, 8, 40, 500]) for number in range(6)}
        rate = chance.choice([0.003, 0.02, 0.3])
        load = [
            Scored(
                {name: str(int(size * chance.random() ** 3)) for name, size in sizes.items()}, chance.random() < rate
            )
            for _ in range(400)
        ]
        assert find_conditions(load, [], 0, sizes) == ()
