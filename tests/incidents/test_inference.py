"""How a source, an edit and a job are weighed against each other, and how sure the result is."""

import pytest

from tests.support.helpers import grouped
from tests.support.library import LOANS, error, failing, library
from tests.support.project import Project, at, chain
from tests.support.watched import Watched

HISTORY = range(-30, 0)
STATE = ["not_null_history_state"]
on_duckdb = pytest.mark.parametrize("engine", ["duckdb"], indirect=True)

STALE_BOOKS, STALE_MEMBERS = "raw.raw_books.source_freshness", "raw.raw_members.source_freshness"


def stale(last_load, now):
    return {"status": "error", "max_loaded_at": at(last_load).isoformat()} | {
        "max_loaded_at_time_ago_in_s": (now - last_load) * 3_600
    }


def freshness(project, hour, **stopped_at):
    sources = [name for name, node in project.nodes.items() if node["resource_type"] == "source"]
    statuses = {name: stale(stopped_at[name], hour) if name in stopped_at else "pass" for name in sources}
    return project.run(statuses, which="freshness", hour=hour)


@pytest.fixture
def shop(engine, local):
    watched = Watched(engine, local)
    watched.settings(investigation={"enabled": False})
    return watched


@pytest.fixture
def loaded(local):
    project = library().source("visits", unique_id="source.library.web.visits", source_name="web")
    for name in ("raw_loans", "raw_members", "raw_books"):
        project.nodes[name]["loader"] = "Fivetran"
    local.ingest(project.build(hour=0), freshness(project, 1))
    return project


def test_tables_of_one_source_that_stop_together_are_one_incident_with_what_they_fail(local, loaded):
    local.ingest(freshness(loaded, 24, raw_members=2, visits=2))
    local.ingest(freshness(loaded, 48, raw_members=2, raw_books=2, visits=2))
    local.ingest(loaded.build(failing("not_null_history_genre", *STATE), hour=49))
    assert grouped(local) == [
        ("history", STATE),
        ("raw_members", ["not_null_history_genre", STALE_BOOKS, STALE_MEMBERS]),
        ("visits", ["web.visits.source_freshness"]),
    ]
    [outage] = [incident for incident in local.incidents() if incident.root.endswith("raw_members")]
    assert (outage.title, outage.confidence) == (
        "Several tables of the source raw are stale (loaded by Fivetran)",
        "high",
    )
    assert outage.reasons[0].endswith("raw.raw_books, raw.raw_members.")


def test_a_table_that_loaded_after_another_had_stopped_has_its_own_incident(local, loaded):
    local.ingest(freshness(loaded, 24, raw_members=2), freshness(loaded, 96, raw_members=2, raw_books=60))
    assert grouped(local) == [("raw_books", [STALE_BOOKS]), ("raw_members", [STALE_MEMBERS])]


def test_an_outage_lasts_until_its_last_table_loads_and_its_models_are_rebuilt(local, loaded):
    local.ingest(freshness(loaded, 24, raw_loans=2), freshness(loaded, 25, raw_loans=2, raw_books=2))
    local.ingest(loaded.build(failing("not_null_history_genre"), hour=26), freshness(loaded, 30, raw_books=2))
    [incident] = local.incidents()
    assert "Still behind: raw.raw_books." in incident.reasons
    local.ingest(freshness(loaded, 31), loaded.run(failing("not_null_history_genre"), which="test", hour=32))
    assert [each.id for each in local.incidents()] == [incident.id]


@on_duckdb
@pytest.mark.parametrize("investigates", [False, True])
def test_monitors_of_a_source_that_gets_no_rows_are_one_incident(shop, local, investigates):
    shop.settings(investigation={"enabled": investigates})
    for name, monitor in (("charges", "volume"), ("refunds", "volume"), ("payouts", "freshness")):
        shop.table(name, monitor).load(name, HISTORY).nodes[name]["loader"] = "Airbyte"
    shop.view("paid", "select * from {refunds}", "volume").monitor()
    shop.monitor(1)
    shop.monitor(2)
    [incident] = local.incidents(include_resolved=True)
    assert (incident.title, len(incident.findings)) == (
        "Several tables of the source raw are stale (loaded by Airbyte)",
        4,
    )


@on_duckdb
@pytest.mark.parametrize("seen_by", ["volume", "unique"])
def test_a_doubled_source_that_a_mart_joins_is_the_one_cause(shop, local, seen_by):
    shop.table("payments").load("payments", HISTORY)
    shop.table("charges", *["volume"] * (seen_by == "volume")).view("stg", "select * from {charges}")
    shop.engine.execute("insert into charges select * from payments")
    total = {"type": "business", "name": "total", "aggregate": "sum(amount)"}
    mart = "select p.id, p.created_at, c.amount from {payments} p left join {stg} c on c.id = p.id"
    shop.view("mart", mart, "volume", total).test("unique", "mart", "id")
    if seen_by == "unique":
        shop.test("unique", "charges", "id")
    local.ingest(shop.build(hour=-1))
    shop.monitor()
    shop.load("payments", [0])
    for _ in range(2):
        shop.engine.execute("insert into charges select * from payments where created_at >= '2026-03-02'")
    local.ingest(shop.build({name: "fail" for name in shop.nodes if name.startswith("unique")}, hour=23))
    shop.monitor(1)
    [incident] = local.incidents()
    assert (incident.title, incident.confidence) == ("Duplicate rows in raw.charges", "high")
    assert len(incident.findings) >= 3


def test_a_doubled_key_alone_points_at_both_sides_of_the_join(local):
    project = library().remove("unique_books_book")
    local.ingest(project.build(), project.build(failing("unique_history_loan")))
    [incident] = local.incidents()
    assert incident.confidence == "medium"
    assert incident.reasons[-1].endswith("look first at the source raw.raw_books, raw.raw_loans.")


def filled(project, amount):
    """A staging model whose macro fills in the columns that its source lacks."""
    project.model("base", "select * from {charges}")
    project.model("stg", f"select id, {amount} from {{base}}", raw_code="{{ fill_columns() }}", checksum=None)
    return project.model("mart", "select id, amount from {stg}").test("not_null", "mart", "amount")


@on_duckdb
def test_sql_that_moved_with_a_renamed_column_is_a_symptom(shop, local):
    shop.table("charges", "schema")
    local.ingest(filled(shop, "amount").build(hour=-1))
    shop.monitor()
    shop.engine.execute("alter table charges rename column amount to amount_cents")
    local.ingest(filled(shop, "cast(null as integer) as amount").build(failing("not_null_mart_amount"), hour=23))
    assert [(each.title, each.confidence) for each in local.incidents()] == [
        ("The column raw.charges.amount may be gone", "medium")
    ]
    shop.monitor(1)
    [incident] = local.incidents(include_resolved=True)
    assert (incident.title, incident.confidence) == ("The columns of raw.charges changed", "high")
    assert "column amount was removed, column amount_cents" in " ".join(incident.reasons)


def test_sql_that_moved_with_a_variable_is_not_called_an_edit(local):
    project = library()
    for state, bad in (("state", []), ("null as state", STATE)):
        project.model("history", f"select {state} from {{loans}}", raw_code="{{ var('state') }}", checksum=None)
        local.ingest(project.build(failing(*bad)))
    assert [(each.title, each.confidence) for each in local.incidents()] == [
        ("Checks fail after the compiled SQL of history changed", "medium")
    ]


@on_duckdb
@pytest.mark.parametrize("investigates", [False, True])
def test_a_dead_scheduler_is_not_put_down_to_an_edit_that_has_passed(shop, local, investigates):
    shop.settings(investigation={"enabled": investigates})
    shop.table("raw_orders").load("raw_orders", range(-30, 0))
    shop.view("orders", "select * from {raw_orders}", "volume")
    for number in range(-8, 1):
        if number == 0:
            shop.view("orders", "select * from {raw_orders} where id > 0", "volume")
        shop.nodes["orders"]["config"]["materialized"] = "table"
        local.ingest(shop.build(hour=24 * number - 1, env={"JOB_NAME": "nightly"}))
    assert set(shop.outcomes().values()) == {"pass"}
    assert shop.outcomes(1, hour=12)["orders.volume"] == "fail"
    assert [incident.title for incident in local.incidents()] == ["The job nightly is late"]


def test_a_check_that_passed_after_an_edit_is_not_said_to_have_passed_before_it(local):
    project = library()
    local.ingest(project.build())
    project.model("books", "select id as book, nullif(genre, 'x') as genre from {raw_books}")
    local.ingest(project.run({"books": "success"}), project.run({"not_null_history_genre": "pass"}, which="test"))
    local.ingest(project.build(failing("not_null_history_genre")))
    [incident] = local.incidents()
    assert incident.root == "model.library.books"
    assert not any("last passed" in reason for reason in incident.reasons)


@pytest.mark.parametrize(
    ("old", "new", "check", "root"),
    [
        ("state from", "trim(state) as state from", STATE[0], "raw_loans"),
        ("state from", "lower(cast(state as text)) as state from", STATE[0], "raw_loans"),
        ("fee,", "round(cast(fee as numeric), 2) as fee,", "no_refunds", "raw_loans"),
        ("state from", "try_cast(state as integer) as state from", STATE[0], "loans"),
        ("fee,", "round(fee - 10, 2) as fee,", "no_refunds", "loans"),
    ],
)
def test_an_edit_that_looks_harmless_does_not_outweigh_a_source(local, old, new, check, root):
    project = library().singular("no_refunds", "select * from {history} where fee < 0")
    local.ingest(project.build(), project.model("loans", LOANS.replace(old, new)).build(failing(check)))
    assert grouped(local) == [(root, [check])]
    assert local.incidents()[0].confidence == "medium"


def test_a_new_name_for_a_column_does_not_outweigh_a_source(local):
    project = library()
    local.ingest(project.build())
    project.model("members", "select id as member, town as city from {raw_members}").test("not_null", "members", "city")
    local.ingest(project.build(failing("not_null_members_city")))
    assert grouped(local) == [("raw_members", ["not_null_members_city"])]


@pytest.mark.parametrize(
    ("expression", "at_source", "root", "confidence"),
    [
        ("trim(state)", "pass", "loans", "high"),
        ("nullif(state, 'x')", "pass", "loans", "medium"),  # the source may have begun to send an x
        ("trim(state)", "fail", "raw_loans", "high"),
        ("nullif(state, 'x')", "fail", "raw_loans", "high"),
    ],
)
def test_the_sources_own_check_decides_between_it_and_an_edit(local, expression, at_source, root, confidence):
    project = library().test("not_null", "raw_loans", "state")
    local.ingest(project.build())
    project.model("loans", LOANS.replace("state from", f"{expression} as state from"))
    local.ingest(project.build(failing(*STATE) | {"not_null_raw_loans_state": at_source}))
    assert [(each.root.split(".")[-1], each.confidence) for each in local.incidents()] == [(root, confidence)]


@on_duckdb
def test_a_sources_monitor_outweighs_an_edit_below_it(shop, local):
    shop.table("raw_orders", "columns", declared=["email"]).load("raw_orders", HISTORY)
    local.ingest(
        shop.view("orders", "select email from {raw_orders}").test("not_null", "orders", "email").build(hour=-1)
    )
    shop.monitor()
    shop.load("raw_orders", [0], email=lambda _: None).view(
        "orders", "select nullif(email, '') email from {raw_orders}"
    )
    local.ingest(shop.build(failing("not_null_orders_email"), hour=23))
    shop.monitor(1)
    assert [incident.title for incident in local.incidents()] == ["Nulls in raw.raw_orders.email"]


@pytest.mark.parametrize(("missing", "root"), [("town", "raw_members"), ("twon", "members")])
def test_an_edit_is_blamed_for_a_missing_column_only_if_it_began_to_read_it(local, missing, root):
    project = library()
    local.ingest(project.build())
    project.model("members", f"select id as member, trim({missing}) as town from {{raw_members}}")
    local.ingest(project.build({"members": error(f'column "{missing}" does not exist')}))
    assert [(each.root.split(".")[-1], each.confidence) for each in local.incidents()] == [(root, "high")]


@pytest.mark.parametrize("first", [0, 15])
def test_a_long_chain_is_one_incident_where_it_begins(local, first):
    project = chain(70)
    local.ingest(project.build(), project.build(failing(*(f"not_null_m{n}_id" for n in range(first, 70)))))
    assert [(root, len(checks)) for root, checks in grouped(local)] == [(f"m{first}", 70 - first)]


def test_an_edit_is_found_far_up_a_chain(local):
    project = chain(70).remove(*(f"not_null_m{n}_id" for n in range(69)))
    local.ingest(project.build())
    local.ingest(project.model("m9", "select nullif(id, 0) as id from {m8}").build(failing("not_null_m69_id")))
    assert grouped(local) == [("m9", ["not_null_m69_id"])]


def test_severity_depends_on_how_bad_it_is_and_on_what_is_affected(local):
    results = {"warns": "warn", "few": "fail", "many": {"status": "fail", "failures": 5_000}, "broken": None}
    project, statuses = Project(), {}
    for harm, result in results.items():
        for reach in ("alone", "feeds", "shown"):
            name = f"{harm}_{reach}"
            project.model(name).test("not_null", name, "id").model(f"below_{name}", f"select id from {{{name}}}")
            if reach != "alone":
                project.add("exposure", f"report_{name}", [name if reach == "shown" else f"below_{name}"])
            statuses |= {f"not_null_{name}_id": result} if result else {name: error(name)}
    local.ingest(project.build(statuses))
    found = {incident.root.split(".")[-1]: incident.severity for incident in local.incidents()}
    assert {harm: [found[f"{harm}_{reach}"] for reach in ("alone", "feeds", "shown")] for harm in results} == {
        "warns": ["low", "low", "normal"],
        "few": ["normal", "normal", "high"],
        "many": ["normal", "high", "high"],
        "broken": ["high", "critical", "critical"],
    }
