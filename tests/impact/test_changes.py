"""What counts as a change, what it reaches, and the risks that are named."""

from pathlib import Path

import pytest

from tests.support.branches import compared, kinds, reached, risks

ORDERS = "select id, customer_id, cents / 100 as amount, status from {raw}"
MONITORED = {"riverhead": {"monitors": ["volume", {"type": "columns", "columns": ["amount"]}]}}


def shop(project):
    project.source("raw", columns=["id"]).source("people")
    project.nodes["people"]["columns"] = {"contact": {"name": "contact", "tags": ["pii"]}}
    project.model("orders", ORDERS, meta=MONITORED)
    project.model("wide", "select * from {orders}", meta={"owner": "sales@example.com"})
    project.model("revenue", "select status, sum(amount) as total from {wide} group by 1")
    project.model("large", "select id from {orders} where amount > 100")
    project.model("counts", "select status, count(*) as n from {orders} group by 1")
    project.test("not_null", "orders", "amount").test("unique", "orders", "id")
    project.singular("positive", "select * from {revenue} where total < 0")
    project.singular("known", "select * from {revenue} where status is null")
    project.add("exposure", "board", ["revenue"], owner={"email": "finance@example.com"})
    project.add("exposure", "tally", ["counts"])


def orders(old, new):
    return lambda branch: branch.model("orders", ORDERS.replace(old, new), meta=MONITORED)


def test_other_schemas_are_no_change(local):
    def define(project):
        shop(project)
        project.model("own", "select * from {orders}", config={"schema": project.schema})
        project.nodes["own"]["unrendered_config"] = {"schema": "{{ var('place') }}"}
        project.nodes["own"]["compiled_code"] += f" join {project.schema}_extra.rates using (id)"
        project.source("landed", schema=f"{project.schema}_raw")

    impact = compared(local, define, lambda branch: None)
    assert (impact.changes, impact.flags, impact.verdict) == ((), (), "This branch changes nothing.")


def test_a_column_reaches_only_what_reads_it(local):
    impact = compared(local, shop, orders("/ 100", "/ 10"))
    assert kinds(impact) == {"orders": ("columns", "amount")}
    assert reached(impact) == {
        "wide": ("amount",),
        "revenue": ("total",),
        "large": "rows",
        "not_null_orders_amount": ("amount",),
        "positive": ("total",),
        "board": ("total",),
    }
    assert {owner for each in impact.reached() for owner in each.owners} == {"sales@example.com", "finance@example.com"}
    assert (impact.flags, impact.verdict) == (("changes",), "This branch may change the data of 4 tables.")


def test_a_new_column_reaches_only_those_that_select_all(local):
    impact = compared(local, shop, orders("status", "status, 1 as one"))
    assert (kinds(impact), reached(impact), impact.flags) == ({"orders": ("additive", "one")}, {"wide": ("one",)}, ())


def test_what_cannot_be_followed_reaches_everything_below(local):
    impact = compared(local, shop, orders("/ 100", "/ 10"), compiled=False)
    assert kinds(impact) == {"orders": ("unknown",)} and "dbt compile" in impact.changes[0].note
    assert {"wide", "revenue", "large", "counts", "board", "tally", "known"} <= reached(impact).keys()
    assert not impact.risks


def test_a_new_order_of_columns_reaches_a_union_by_position(local):
    def define(project):
        project.source("raw").model("a", "select x, y from {raw}").model("b", "select p as x, q as y from {raw}")
        project.model("both", "select * from {a} union all select * from {b}")

    impact = compared(local, define, lambda branch: branch.model("b", "select q as y, p as x from {raw}"))
    assert (kinds(impact), reached(impact)) == ({"b": ("columns",)}, {"both": ("x", "y")})


def test_logic_that_moves_to_a_new_model_changes_nothing(local):
    def split(branch):
        branch.model("cents", "select *, cents / 100 as amount from {raw}")
        branch.model("orders", "select id, customer_id, amount, status from {cents}", meta=MONITORED)

    impact = compared(local, shop, split)
    assert (kinds(impact), reached(impact)) == ({"cents": ("added",), "orders": ("cosmetic",)}, {})


def test_references_that_break_are_named(local):
    impact = compared(local, shop, orders("as amount", "as price"))
    assert sorted(risks(impact)) == [
        f"{name} reads {table}.amount, which is removed."
        for name, table in [("large", "orders"), ("not_null_orders_amount", "orders"), ("revenue", "wide")]
    ]
    assert impact.verdict == "This branch breaks 2 models, 1 test."


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select id, amuont from {orders}", ["large reads amuont, which is not in orders."]),
        ("select id, amuont from {raw}", []),
        ("select id, rowid as r, current_user as u, my_trunc(id, fortnight) as f from {orders}", []),
        ("select id as k, k + 1 as next from {orders}", []),
        ("select id from {orders} join {wide} on true", ["large reads id, which two of its tables now have."]),
    ],
)
def test_only_a_certain_fault_in_new_sql_is_a_break(local, sql, expected):
    assert risks(compared(local, shop, lambda branch: branch.model("large", sql))) == expected


def test_a_failure_in_the_branchs_build_is_a_break(local):
    impact = compared(
        local, shop, orders("/ 100", "/ 0"), statuses={"orders": "success", "not_null_orders_amount": "fail"}
    )
    assert risks(impact) == ["not_null_orders_amount failed in the branch's build."]


def test_removed_and_weakened_checks_are_named(local):
    def weaken(branch):
        branch.remove("unique_orders_id", "known", "large")
        branch.test("not_null", "orders", "amount", severity="WARN")
        branch.nodes["orders"]["meta"] = {"riverhead": {"monitors": ["volume"]}}
        branch.nodes["raw"]["freshness"] = None
        Path("riverhead.yml").write_text("sample_rows: 3")

    Path("riverhead.yml").write_text("monitoring: {sources: true}")
    impact = compared(local, shop, weaken)
    assert sorted(risks(impact)) == [
        "The freshness check of raw.raw is removed.",
        "The monitor orders.columns_amount is removed.",
        "The test known is removed.",
        "The test not_null_orders_amount now only warns.",
        "The test unique_orders_id is removed.",
        "riverhead.yml no longer has automatic monitors on the sources.",
    ]
    assert kinds(impact)["large"] == ("removed",)


def test_a_test_with_other_arguments_is_changed_and_not_removed(local):
    def define(project):
        shop(project)
        project.test("accepted_values", "orders", "status", values=["a"])

    impact = compared(local, define, lambda branch: branch.test("accepted_values", "orders", "status", values=["b"]))
    assert (kinds(impact), impact.risks) == ({"accepted_values_orders_status": ("rows",)}, ())


def test_personal_data_that_flows_somewhere_new_is_named_even_if_the_mark_is_lifted(local):
    def leak(branch):
        branch.nodes["people"]["columns"] = {}
        branch.model(
            "orders",
            ORDERS.replace("status from {raw}", "status, p.contact as who from {raw} o join {people} p using (id)"),
            meta=MONITORED,
        )

    flows = sorted(risks(compared(local, shop, leak)))
    assert flows == [
        f"Personal data now flows into {name}: who (derived from raw.people.contact)." for name in ("orders", "wide")
    ]


def test_open_incidents_on_what_it_touches_are_listed(local):
    def define(project):
        shop(project)
        local.ingest(
            project.build({"counts": "error", "positive": "fail"}, hour=5)
        ) if project.schema != "pr_7" else None
        project._hour = 0

    impact = compared(local, define, orders("/ 100", "/ 10"))
    assert len(local.incidents()) == 2
    assert [each.resources[0] for each in impact.incidents] == ["model.shop.revenue"]


def templated(code, compiled, **fields):
    def define(project):
        shop(project)
        project.model("m", compiled(project), **fields)
        project.nodes["m"]["raw_code"] = code
        project.model("below", "select * from {m}")

    return define


def is_branch(project):
    return project.schema == "pr_7"


INCREMENTAL = (
    "select id, amount from orders {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"
)


def incremental(project):
    return "select id, amount from {orders}" + "  where id > (select max(id) from db.analytics.m) " * (
        not is_branch(project)
    )


@pytest.mark.parametrize(
    ("code", "compiled"),
    [
        (INCREMENTAL, incremental),
        ("{{ run_started_at }}", lambda p: f"select '2026-03-0{2 + is_branch(p)} 06:00:00' as at from {{orders}}"),
        ("{{ limited(target.name) }}", lambda p: "select id from {orders}" + " limit 10" * is_branch(p)),
        (
            "select id",
            lambda p: (
                "select id from " + ("(select * from {orders} where false limit 0)" if is_branch(p) else "{orders}")
            ),
        ),
    ],
)
def test_what_the_run_puts_into_the_sql_is_no_change(local, code, compiled):
    assert not compared(local, templated(code, compiled), lambda branch: None).changes


def test_a_new_value_of_a_var_is_a_change(local):
    define = templated(
        "{{ var('start') }}", lambda p: f"select id from {{orders}} where at > '202{5 + is_branch(p)}-01-01'"
    )
    impact = compared(local, define, lambda branch: None)
    assert (kinds(impact), reached(impact)) == ({"m": ("rows",)}, {"below": "rows"})


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("id, amount", "id, -amount as amount", ("columns", "amount")), ("id >", "id >=", ("unknown",))],
)
def test_an_incremental_model_is_compared_without_its_filter_unless_that_is_edited(local, old, new, expected):
    def edit(branch):
        node = branch.nodes["m"]
        node |= {name: node[name].replace(old, new) for name in ("raw_code", "compiled_code")}

    define = templated(INCREMENTAL, incremental, config={"materialized": "incremental"})
    assert kinds(compared(local, define, edit)) == {"m": expected}


def test_a_macro_changes_the_models_that_call_it(local):
    def define(project):
        factor = 10 if is_branch(project) else 100
        project.add("macro", "money", macro_sql=f"x / {factor}").add("macro", "inner", macro_sql=f"{factor}")
        project.add("macro", "outer", macro_sql="inner()", macros=["macro.shop.inner"])
        templated("{{ money() }}", lambda _: f"select id / {factor} as x from {{orders}}", macros=["macro.shop.money"])(
            project
        )
        project.model("hooked", macros=["macro.shop.outer"], config={"post-hook": [{"sql": "{{ outer() }}"}]})

    impact = compared(local, define, lambda branch: None)
    assert kinds(impact) == {"m": ("columns", "x"), "hooked": ("unknown",)}
    assert impact.changes[1].note == "The macro money changed. It changes the column x."


def test_config_and_seeds_count_and_storage_does_not(local):
    def define(project):
        shop(project)
        project.add("seed", "rates", checksum={"checksum": project.schema}, relation_name=f"db.{project.schema}.rates")
        project.model("priced", "select * from {rates}")

    def edit(branch):
        branch.nodes["large"]["config"] |= {"materialized": "incremental", "unique_key": "id"}
        branch.nodes["counts"]["config"] |= {"cluster_by": "status"}
        branch.nodes["wide"] |= {
            "config": {"materialized": "view"},
            "unrendered_config": {"materialized": "{{ target.name }}"},
        }
        branch.nodes["revenue"]["description"] = "By status."

    impact = compared(local, define, edit)
    assert kinds(impact) == {"large": ("unknown",), "rates": ("rows",), "revenue": ("cosmetic",)}
    assert reached(impact) == {"priced": "rows"}


def test_a_move_to_another_schema_is_a_change(local):
    def move(branch):
        branch.nodes["revenue"]["config"]["schema"] = "marts"

    impact = compared(local, shop, move)
    assert (kinds(impact), "board" in reached(impact)) == ({"revenue": ("unknown",)}, True)


def test_sql_that_only_the_parser_accepts_is_not_cosmetic(local):
    assert kinds(compared(local, shop, orders("id,", "id, -- key\n,"))) == {"orders": ("unknown",)}


@pytest.mark.parametrize(
    ("sql", "policy", "column"),
    [
        ("select id, n, 1 as more from {raw}", None, "more"),
        ("select id, n, 1 as unread from {raw}", None, None),
        ("select id, n, 1 as unread from {raw}", "fail", "unread"),
        ("select id from {raw}", "ignore", "n"),
        ("select id, n, 1 as more from {raw}", "append_new_columns", None),
    ],
)
def test_columns_that_an_incremental_run_cannot_change_are_a_break(local, sql, policy, column):
    config = {"materialized": "incremental", "on_schema_change": policy}

    def define(project):
        project.source("raw").model("log", "select id, n from {raw}", config=config).model("b", "select id from {log}")

    def edit(branch):
        branch.model("log", sql, config=config).model("b", f"select id{', more' * ('more' in sql)} from {{log}}")

    found = [text.partition(", so")[0] for text in risks(compared(local, define, edit))]
    assert found == [f"log is incremental and its columns change ({column})"] * bool(column)


def test_a_renamed_model_must_take_its_tests_along(local):
    def define(project):
        project.source("raw").model("a", ORDERS).test("unique", "a", "id").test("not_null", "a", "id")

    def rename(branch):
        branch.remove("a", "unique_a_id", "not_null_a_id").model("b", ORDERS).test("unique", "b", "id")

    assert risks(compared(local, define, rename)) == ["The test not_null_a_id is removed."]


@pytest.mark.parametrize(("name", "value"), [("where", "1 = 0"), ("error_if", "> 1000")])
def test_a_test_that_lets_more_pass_is_weakened(local, name, value):
    def loosen(branch):
        branch.nodes["unique_orders_id"]["config"][name] = value

    assert risks(compared(local, shop, loosen)) == [
        f"The test unique_orders_id may let more pass ({name}: none → {value})."
    ]


def test_a_model_that_reads_a_var_and_was_not_compiled_gives_no_all_clear(local):
    def define(project):
        project.source("raw").model("a", "select 1 as n from {raw}", raw_code="select {{ var('n') }} as n from raw")

    impact = compared(local, define, lambda branch: None, compiled=False)
    assert impact.verdict.startswith("Not all of this branch") and "var is not seen in a," in impact.notes[0]
