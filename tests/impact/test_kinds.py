"""The kind of each edit, from its SQL."""

import pytest

from tests.support.branches import compared, kinds

JOINED = "select o.id, o.amount, c.tier from {orders} as o left join {customers} as c on c.id = o.customer_id"
TWICE = (
    "select o.id, {}.tier from {{orders}} o join {{customers}} a on a.id = o.id join {{customers}} b on b.id = o.note"
)
RECURSIVE = "with recursive r as (select {} as a, 0 as b union all select a, a + b from r where b < 9) select b from r"
RANKED = "select id, row_number() over (order by id) as n from {orders}"


def define(project):
    project.source("raw")
    project.model("orders", "select id, customer_id, amount, status, note from {raw}")
    project.model("customers", "select id, tier from {raw}")


def kind_of(riverhead, old, new, adapter="duckdb"):
    def both(project):
        define(project)
        project.model("m", old)

    return kinds(compared(riverhead, both, lambda branch: branch.model("m", new), adapter=adapter))


CASES = {
    ("cosmetic",): [
        (JOINED, f"-- why\n{JOINED.replace('select', 'SELECT').replace(' left join', ' LEFT OUTER JOIN')}"),
        (
            JOINED,
            JOINED.replace("o.", "x.").replace("as o ", "x ").replace("c.id = x.customer_id", "x.customer_id = c.id"),
        ),
        (
            JOINED,
            f"with o as (select * from {{orders}}), final as ({JOINED.replace('{orders}', 'o')}) select * from final",
        ),
        (
            "select id from {orders} where id > 1 and (note = 'a')",
            "select id from {orders} where note = 'a' and id > 1",
        ),
        ("select status, count(*) n from {orders} group by 1", "select status, count(*) n from {orders} group by all"),
        ("select id, note from {orders}", "select note, id from {orders} order by 1"),
    ],
    ("additive", "x"): [
        (JOINED, JOINED.replace("c.tier", "c.tier, o.note as x")),
        ("select * from {raw}", "select *, a + 1 as x from {raw}"),
        ("select status from {orders} group by 1", "select status, sum(amount) as x from {orders} group by 1"),
        (
            "select id from {orders} union all select id from {raw}",
            "select id, 1 x from {orders} union all select id, 2 from {raw}",
        ),
    ],
    ("columns", "tier"): [
        (JOINED, JOINED.replace("c.tier", "upper(c.tier) as tier")),
        (JOINED, JOINED.replace(", c.tier", "")),
        (TWICE.format("a"), TWICE.format("b")),
        ("select * from {raw}", "select * exclude (tier) from {raw}"),
        ("select * from {raw}", "select * replace (lower(tier) as tier) from {raw}"),
        (
            "select lower(tier) as tier from {raw} where tier > ''",
            "select upper(tier) as tier from {raw} where tier > ''",
        ),
        ("select coalesce(least(a, b), c) as tier from {raw}", "select coalesce(least(a, b, c)) as tier from {raw}"),
        ("select j ->> 'Tier' as tier from {raw}", "select j ->> 'tier' as tier from {raw}"),
        ("select date '2026-01-01' as tier from {raw}", "select date '2026-01-02' as tier from {raw}"),
        ("select a as tier from (values (1, 2)) as t(a, b)", "select b as tier from (values (1, 2)) as t(a, b)"),
    ],
    ("columns", "n"): [(f"select * from ({RANKED}) as t where id > 5", f"{RANKED} where id > 5")],
    ("rows",): [
        (JOINED, JOINED.replace("left join", "join")),
        (JOINED, f"{JOINED} where c.tier = 'a'"),
        (f"{JOINED} and c.tier = 'a'", f"{JOINED} where c.tier = 'a'"),
        (JOINED, JOINED.replace("{orders} as o", "{orders} as o tablesample 10 percent")),
        (
            "select id from {orders} semi join {customers} using (id)",
            "select id from {orders} anti join {customers} using (id)",
        ),
        ("select distinct id, note from {orders}", "select distinct id, trim(note) as note from {orders}"),
        (
            "select id from {orders} union select id from {raw}",
            "select id + 1 as id from {orders} union select id from {raw}",
        ),
        (
            "select id from {orders} union all select id from {raw}",
            "select id from {orders} union select id from {raw}",
        ),
        ("select id from {orders} order by 1 limit 5", "select -id as id from {orders} order by 1 limit 5"),
        ("select id from {orders} limit 5", "select id from {orders} limit 5 offset 1"),
        ("select amount from {orders}", "select sum(amount) as amount from {orders}"),
        ("select a from {raw}", "select unnest(a) as a from {raw}"),
        (
            "with t as (select a + 1 as x, b from {raw}) select b from t where x > 0",
            "with t as (select a as x, b from {raw}) select b from t where x > 0",
        ),
        (
            "select id from {orders} where id in (select a from {raw})",
            "select id from {orders} where id in (select b from {raw})",
        ),
        ("select id from elsewhere.a", "select id from elsewhere.b"),
        (RECURSIVE.format(1), RECURSIVE.format(2)),
    ],
    ("unknown",): [
        ("select id from {orders}", "select id from {orders} (("),
        ("select columns('a.*') from {orders}", "select columns('n.*') from {orders}"),
    ],
}


@pytest.mark.parametrize(("expected", "old", "new"), [(kind, *pair) for kind, pairs in CASES.items() for pair in pairs])
def test_an_edit_has_its_kind(local, expected, old, new):
    assert kind_of(local, old, new) == {"m": expected}


def test_an_alias_hides_a_column_on_clickhouse(local):
    old = "select lower(status) as status from {orders} where status = 'a'"
    assert kind_of(local, old, old.replace("lower", "upper"), "clickhouse") == {"m": ("rows",)}
