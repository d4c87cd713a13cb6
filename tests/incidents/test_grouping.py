"""Which findings share an incident, and where its root is."""

import subprocess
import sys

import pytest

from tests.support.helpers import COMMAND, cli_json, grouped
from tests.support.library import LOANS, error, failing, library
from tests.support.project import Project, shop

MEMBER = ["not_null_history_member", "not_null_overdue_member", "not_null_raw_loans_member_id"]
STATE = ["not_null_history_state", "not_null_overdue_state"]
ORPHANS = ["relationships_history_member", "relationships_overdue_member"]


@pytest.fixture
def project(local):
    made = library()
    local.ingest(made.build())
    return made


@pytest.mark.parametrize(
    ("bad", "expected"),
    [
        (MEMBER, [("raw_loans", MEMBER)]),
        (STATE, [("loans", STATE)]),
        (MEMBER + STATE, [("loans", STATE), ("raw_loans", MEMBER)]),
        (MEMBER + ORPHANS, [("loans", ORPHANS), ("raw_loans", MEMBER)]),
        (
            ["unique_books_book", "unique_history_loan", "no_debts"],
            [("books", ["no_debts", "unique_books_book", "unique_history_loan"])],
        ),
        (
            ["unique_history_loan", "not_null_overdue_state"],
            [("history", ["unique_history_loan"]), ("overdue", ["not_null_overdue_state"])],
        ),
    ],
)
def test_faults_in_the_data(local, project, bad, expected):
    local.ingest(project.build(failing(*bad)))
    assert grouped(local) == expected


def test_a_passing_test_between_two_failures_keeps_them_apart(local):
    project = library().test("not_null", "loans", "member")
    local.ingest(project.build(), project.build(failing(*MEMBER[::2])))
    assert len(grouped(local)) == 2
    assert any("test on loans.member passes" in reason for i in local.incidents() for reason in i.reasons)


def test_a_stale_source_explains_gaps_behind_an_outer_join_but_no_other_nulls(local, project):
    local.ingest(
        project.run({"raw_books": "error"}, which="freshness"), project.build(failing("not_null_history_genre", *STATE))
    )
    assert grouped(local) == [
        ("loans", STATE),
        ("raw_books", ["not_null_history_genre", "raw.raw_books.source_freshness"]),
    ]


def test_orphan_keys_name_the_source_that_may_have_lost_their_rows(local):
    project = library()
    local.ingest(project.build(), project.build(failing(ORPHANS[0])))
    assert local.incidents()[0].reasons[-2:] == (
        "No code change explains the failure, so look first at the source raw.raw_loans.",
        "Rows missing from the source raw.raw_members could also explain the failure.",
    )
    assert "--select source:raw.raw_loans+ source:raw.raw_members+" in cli_json("incidents", "show", "1")[0]["command"]


def test_a_table_that_shrank_tells_lost_parents_from_wrong_keys(local):
    project = library()
    for rows, bad in ((50, []), (40, ORPHANS)):
        local.ingest(
            project.build(
                {"members": {"status": "success", "adapter_response": {"rows_affected": rows}}} | failing(*bad)
            )
        )
    assert grouped(local) == [("members", ORPHANS)]
    assert "members shrank from 50 to 40 rows." in local.incidents()[0].reasons


@pytest.mark.parametrize(
    ("sql", "root"),
    [
        (LOANS.replace("state from", "nullif(state, 'x') as state from"), "loans"),
        (LOANS.replace("fee,", "fee * 2 as fee,"), "history"),
        (f"-- tidied\nwith l as ({LOANS.upper().replace('{RAW_LOANS}', '{raw_loans}')}) select * from l", "history"),
        (LOANS + " where fee > 0", "history"),
    ],
)
def test_an_edit_is_blamed_only_if_it_can_do_that_harm(local, project, sql, root):
    local.ingest(project.model("loans", sql).build(failing("not_null_history_state")))
    assert grouped(local) == [(root, ["not_null_history_state"])]


def test_one_edit_explains_failures_of_different_kinds(local, project):
    project.model("books", "select id as book, genre from {raw_books} join {raw_members} using (town)")
    local.ingest(project.build(failing("not_null_history_genre", "unique_history_loan", "unique_books_book")))
    [incident] = local.incidents()
    assert (incident.root, incident.confidence) == ("model.library.books", "high")


def test_an_edit_counts_from_when_it_is_built(local, project):
    project.model("loans", LOANS.replace("state from", "nullif(state, 'x') as state from"))
    local.ingest(project.run(failing(*STATE, status="pass"), which="test"))
    local.ingest(project.run({"loans": "success"}), project.run(failing(*STATE, status="pass"), which="test"))
    local.ingest(project.build(failing(STATE[0])))
    assert grouped(local) == [("loans", STATE[:1])]


def test_a_change_of_config(local, project):
    project.nodes["books"]["config"] |= {"materialized": "incremental"}
    local.ingest(project.build(failing("unique_history_loan", "unique_books_book")))
    assert "The config of books changed: materialized." in local.incidents()[0].reasons


@pytest.mark.parametrize(("package", "named"), [("library", "macro tidy"), ("utils", "package utils")])
def test_a_macro_that_breaks_unrelated_models_is_one_incident_on_the_job(local, package, named):
    def version(body):
        project = library().add("macro", "tidy", macro_sql=body, package_name=package)
        project.add("macro", "outer", macro_sql="calls tidy", macros=[project.id("tidy")])
        for name in ("books", "members"):
            project.nodes[name]["depends_on"]["macros"] = [project.id("outer")]
            project.nodes[name]["compiled_code"] += f" where {body}"
        return project

    local.ingest(
        version("true").build(), version("oops").build({"books": error("one"), "members": error("two")}, hour=2)
    )
    [incident] = local.incidents()
    assert (incident.root, incident.title) == ("job.library.dbt build", f"Failures after a change to the {named}")
    assert any("+oops" in change.diff for change in local.incident(incident.id).changes)


def test_an_upgrade_of_dbt(local, project):
    project.dbt_version = "1.12.0"
    project.nodes["books"]["config"]["new_default"] = 1
    local.ingest(project.build({"books": error("one"), "members": error("two")}))
    assert grouped(local) == [("dbt build", ["books", "members"])]
    assert "dbt changed from version 1.11.0 to 1.12.0." in local.incidents()[0].reasons


@pytest.mark.parametrize(
    "message",
    [
        'connection to server at "db" (10.0.0.{n}), port 5432 failed: Connection refused',
        "server closed the connection unexpectedly",
        "permission denied for table t{n}",
        "003001 (42501): SQL access control error:\n  Insufficient privileges to operate on schema 'S{n}'",
    ],
)
def test_the_same_connection_or_permission_error_is_one_incident_on_the_job(local, project, message):
    errors = {name: error(message.format(n=n)) for n, name in enumerate(["books", "members", "unique_history_loan"])}
    local.ingest(project.build(errors | {"overdue": error("division by zero")}, env={"DBT_JOB_NAME": "nightly"}))
    assert grouped(local) == [("nightly", ["books", "members", "unique_history_loan"]), ("overdue", ["overdue"])]


def test_data_that_reads_like_a_lost_connection_is_not_one(local, project):
    local.ingest(
        project.build(dict.fromkeys(["books", "members"], error("Could not convert 'connection timed out' to INT")))
    )
    assert len(grouped(local)) == 2


@pytest.mark.parametrize(("typed", "root"), [(True, "members"), (False, "history")])
def test_a_date_is_an_edit_only_if_someone_typed_it(local, typed, root):
    project = library()
    for day, bad in (("2020-01-01", []), ("2025-01-01", ORPHANS[:1])):
        sql = f"select id as member from {{raw_members}} where joined > '{day}'"
        project.model("members", sql, **{} if typed else {"raw_code": "uses a macro", "checksum": None})
        local.ingest(project.build(failing(*bad)))
    assert grouped(local) == [(root, ORPHANS[:1])]


def test_an_edit_is_found_when_the_green_run_is_loaded_last(local):
    project = library()
    green = project.build()
    local.ingest(project.model("loans", LOANS.replace("state from", "null as state from")).build(failing(STATE[0])))
    local.ingest(green)
    assert grouped(local) == [("loans", STATE[:1])]


def test_a_new_test_is_named_as_new_and_not_put_down_to_an_old_warning(local, project):
    local.ingest(project.build({MEMBER[2]: "warn"}))
    project.test("not_null", "loans", "member")
    local.ingest(project.build({MEMBER[2]: "warn", "not_null_loans_member": "fail"}, hour=24 * 8))
    assert len(grouped(local)) == 2
    assert [change.summary for change in local.incident(2).changes] == ["test not_null_loans_member was added"]


def test_one_cause_in_a_dense_graph(local):
    project = Project().source("feed").test("not_null", "feed", "id")
    for layer, n in ((layer, n) for layer in range(30) for n in range(12)):
        parents = [f"{{m{layer - 1}_{(n + step) % 12}}}" for step in (0, 1, 5)] if layer else ["{feed}"]
        project.model(f"m{layer}_{n}", " union all ".join(f"select id from {parent}" for parent in parents))
        project.test("not_null", f"m{layer}_{n}", "id")
    local.ingest(project.build({name: "fail" for name in project.nodes if name.startswith("not_null")}))
    assert [(root, len(checks)) for root, checks in grouped(local)] == [("feed", 361)]


def test_unrelated_models_with_one_message_stay_apart(local, project):
    local.ingest(project.build(dict.fromkeys(["books", "members"], error("division by zero"))))
    assert len(grouped(local)) == 2


def test_a_dropped_column_is_put_down_to_its_source(local, project):
    lost = error('column "state" does not exist\n  LINE 1: select fee, member_id')
    local.ingest(project.build({"history": lost, "overdue": lost} | failing(MEMBER[2])))
    assert grouped(local) == [("raw_loans", ["history", "overdue"]), ("raw_loans", MEMBER[2:])]


def test_a_column_renamed_upstream_is_put_down_to_that_edit(local, project):
    project.model("loans", LOANS.replace("fee,", "fee as charge,"))
    local.ingest(project.build({"fees": error('column "fee" does not exist')}))
    assert grouped(local) == [("loans", ["fees"])]


def test_errors_behind_a_model_that_was_never_built_follow_it(local, project):
    absent = error('relation "analytics.books" does not exist')
    local.ingest(
        *(
            project.run({n: e})
            for n, e in {"books": error("oops"), "history": absent, "unique_books_book": absent}.items()
        )
    )
    assert grouped(local) == [("books", ["books", "history", "unique_books_book"])]


def test_a_warning_that_was_there_all_week_does_not_explain_todays_failure(local, project):
    for day in range(1, 8):
        local.ingest(project.build({MEMBER[2]: "warn"} | failing(*MEMBER[:2] if day == 7 else []), hour=24 * day))
    assert grouped(local) == [("loans", MEMBER[:2]), ("raw_loans", MEMBER[2:])]


@pytest.mark.parametrize(("hours_apart", "together"), [(2, True), (4, False)])
def test_checks_are_said_to_fail_together_only_within_hours(local, project, hours_apart, together):
    local.ingest(project.run(failing(MEMBER[2]), hour=10), project.run(failing(MEMBER[0]), hour=10 + hours_apart))
    [incident] = local.incidents()
    assert ("The checks started failing at about the same time." in incident.reasons) == together


def test_a_pass_on_an_old_table_does_not_part_a_symptom_from_its_cause(local, project):
    local.ingest(
        project.run({MEMBER[2]: "fail"}), project.run({MEMBER[0]: "pass"}), project.build(failing(*MEMBER[::2]))
    )
    assert grouped(local) == [("raw_loans", MEMBER[::2])]


def test_a_python_model_falls_back_on_table_lineage_and_says_so(local):
    project = library().model("scores", "dbt.ref({loans})", language="python").test("not_null", "scores", "score")
    local.ingest(project.build(), project.build(failing(MEMBER[2], "not_null_scores_score")))
    [incident] = local.incidents()
    assert (incident.root, incident.confidence) == ("source.library.raw.raw_loans", "low")
    assert "could not be traced" in incident.reasons[-1]


def test_a_unit_test_is_about_code_and_not_data(local):
    project = library().add("unit_test", "adds_up", ["history"])
    local.ingest(project.build(), project.build(failing("adds_up", *MEMBER)))
    assert grouped(local) == [("history", ["adds_up"]), ("raw_loans", MEMBER)]


def test_forty_failures_and_a_hundred_skips_are_one_incident(riverhead):
    project = Project().source("feed").test("not_null", "feed", "id").model("apart").test("unique", "apart", "id")
    for n in range(40):
        project.model(f"m{n}", "select * from {feed}", meta={"owner": f"team{n % 2}"}).test("not_null", f"m{n}", "id")
    for n in range(100):
        project.model(f"late{n}", f"select * from {{m{n % 40}}}")
    tests = [name for name, node in project.nodes.items() if node["resource_type"] == "test"]
    riverhead.ingest(project.build(failing(*tests) | {f"late{n}": "skipped" for n in range(100)}))
    assert [(root, len(checks)) for root, checks in grouped(riverhead)] == [("apart", 1), ("feed", 41)]
    detail = riverhead.incident(riverhead.incidents()[0].id)
    assert (len(detail.skipped), detail.owners) == (100, ("team0", "team1"))


@pytest.mark.long("sqlite")
def test_eight_processes_with_symptoms_of_one_cause_leave_one_incident(riverhead):
    project = Project().source("feed")
    for n in range(8):
        project.model(f"m{n}", "select id from {feed}").test("not_null", f"m{n}", "id")
    riverhead.ingest(project.build())
    folders = [project.run({f"not_null_m{n}_id": "fail"}) for n in range(8)]
    writers = [subprocess.Popen([*COMMAND, "ingest", folder], stdout=subprocess.DEVNULL) for folder in folders]
    assert [writer.wait() for writer in writers] == [0] * 8
    assert [(root, len(checks)) for root, checks in grouped(riverhead)] == [("feed", 8)]


def test_only_a_new_failure_loads_the_sql_parser(local, project):
    def parses(folder):
        done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "ingest", folder], capture_output=True)
        return b" sqlglot\n" in done.stderr

    bad = failing(*STATE)
    assert [parses(project.build(statuses)) for statuses in ({}, bad, bad, {})] == [False, True, False, False]


def test_a_parent_that_is_no_resource_is_never_the_root(local):
    project = library().add("semantic_model", "shared")
    for name in ("history", "overdue"):
        project.nodes[name]["depends_on"]["nodes"] = [project.id("shared")]
        project.nodes[name]["language"] = "python"
    assert local.ingest(project.build(failing(*STATE))).errors == []
    assert {root for root, _ in grouped(local)} == {"history", "overdue"}


@pytest.mark.parametrize(
    ("columns", "told"), [("id as member, city", "city (new), town (removed)."), ("*", "member, town.")]
)
def test_a_column_is_called_gone_only_if_it_surely_is(local, columns, told):
    project = library()
    local.ingest(project.build())
    local.ingest(project.model("members", f"select {columns} from {{raw_members}}").build({"members": error("no")}))
    assert local.incidents()[0].reasons[0].endswith(told)


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ('invalid input syntax for type integer: "marker"', "orders failed to build."),
        ("could not connect to server marker", "The connection to the warehouse failed."),
        ("permission denied for table marker", "The warehouse denied access."),
    ],
)
def test_a_summary_gives_the_reasons_without_the_error(local, message, reason):
    project = shop()
    failure = {"status": "error", "message": message}
    local.ingest(
        project.run({"orders": failure, "revenue": failure} if "syntax" not in message else {"orders": failure})
    )
    [incident] = cli_json("incidents", "show", 1)
    assert "marker" in " ".join(incident["reasons"])
    assert reason in incident["summary"]["text"]
    assert "marker" not in incident["summary"]["text"]
