"""An incident from opening to its end, with and without people."""

import pytest

from tests.support.helpers import cli, cli_json, column, grouped
from tests.support.library import LOANS, error, failing, library

ROOT, LEFT, RIGHT = "not_null_raw_loans_member_id", "not_null_history_member", "not_null_overdue_member"
OTHER = "unique_books_book"


@pytest.fixture
def project(riverhead):
    made = library()
    riverhead.ingest(made.build())
    return made


def ids(riverhead):
    return sorted(int(incident.id) for incident in riverhead.incidents())


def events(riverhead, incident_id):
    return [event.kind for event in riverhead.incident(incident_id).timeline]


def triage(*arguments):
    done = cli("incidents", *arguments, env={"RIVERHEAD_USER": "oncall"})
    assert done.returncode == 0, done.stderr


def test_repeats_are_one_incident_and_a_later_failure_is_another(riverhead, project):
    riverhead.ingest(*(project.run({LEFT: status}) for status in ("fail", "fail", "skipped", "fail")))
    assert events(riverhead, 1) == ["opened"]
    riverhead.ingest(project.run({LEFT: "pass"}), project.run({LEFT: "fail"}))
    assert [(int(i.id), i.status, i.resolution) for i in riverhead.incidents(include_resolved=True)] == [
        (2, "open", None),
        (1, "resolved", "recovered"),
    ]


def test_the_incident_moves_to_a_cause_that_shows_later(riverhead, project):
    roots = []
    for name in (LEFT, RIGHT, ROOT):
        riverhead.ingest(project.run({name: "fail"}))
        roots.append([(int(incident.id), incident.root.split(".")[-1]) for incident in riverhead.incidents()])
    assert roots == [[(1, "history")], [(1, "loans")], [(1, "raw_loans")]]


def test_of_two_incidents_that_prove_to_be_one_the_older_survives(riverhead, project):
    riverhead.ingest(project.run({"not_null_history_genre": "fail"}), project.run({"unique_history_loan": "fail"}))
    triage("assign", "2", "someone@example.com")
    assert ids(riverhead) == [1, 2]
    project.model("books", "select id as book, genre from {raw_books} join {raw_members} using (town)")
    # The run that built the edit is loaded late, and the next failure brings the evidence together.
    riverhead.ingest(project.run({"books": "success"}, hour=1.5), project.run({OTHER: "fail"}, hour=3.5))
    assert [(int(i.id), i.assignee, len(i.findings)) for i in riverhead.incidents()] == [(1, "someone@example.com", 3)]
    assert riverhead.incident(2).merged_into == "1"


def test_a_fixed_cause_waits_for_its_symptoms_and_they_need_no_closing(riverhead, project):
    riverhead.ingest(project.build(failing(ROOT, LEFT, RIGHT)))
    riverhead.ingest(project.run({ROOT: "pass"} | failing(LEFT, RIGHT), which="test"))
    assert grouped(riverhead) == [("raw_loans", [LEFT, RIGHT])]
    assert "cause fixed, waiting for 2 checks" in cli("status").stdout
    riverhead.ingest(project.build())
    assert events(riverhead, 1) == ["opened", "cause", "resolved"]


def test_a_cause_that_comes_back_rejoins_its_incident(riverhead, project):
    riverhead.ingest(project.build(failing(ROOT, LEFT)), project.run({ROOT: "pass"}), project.run({ROOT: "fail"}))
    assert [(int(incident.id), incident.waiting_for) for incident in riverhead.incidents()] == [(1, None)]


def test_a_symptom_that_fails_on_rebuilt_data_becomes_its_own_incident(riverhead, project):
    riverhead.ingest(project.build(failing(ROOT, LEFT, RIGHT)), project.build(failing(LEFT)))
    assert [(int(i.id), i.root) for i in riverhead.incidents()] == [(2, "model.library.history")]
    assert riverhead.incident(1).resolution == "recovered"
    riverhead.ingest(project.build(failing(LEFT)))
    assert ids(riverhead) == [2]


def test_a_symptom_that_outlives_a_reverted_edit_becomes_its_own_incident(riverhead, project):
    state = ["not_null_history_state", "not_null_overdue_state"]
    riverhead.ingest(project.model("loans", LOANS.replace("state from", "null as state from")).build(failing(*state)))
    riverhead.ingest(project.model("loans", LOANS).build(failing(state[0])))
    assert [(int(i.id), i.root) for i in riverhead.incidents()] == [(2, "model.library.history")]


def test_a_failure_that_a_fix_unmasks_is_a_new_incident(riverhead, project):
    riverhead.ingest(project.run({ROOT: "fail", "history": "skipped", LEFT: "skipped"}))
    riverhead.ingest(project.run({ROOT: "pass"}), project.build(failing(LEFT)))
    assert [(int(i.id), i.root) for i in riverhead.incidents()] == [(2, "model.library.history")]


def test_a_failed_build_that_was_mended_explains_nothing_later(riverhead, project):
    riverhead.ingest(project.run({"books": error("oops")}), project.build(failing("not_null_history_genre")))
    assert [(int(i.id), i.root) for i in riverhead.incidents()] == [(2, "model.library.history")]


def test_an_error_that_hid_a_failure_gives_way_to_it(riverhead, project):
    riverhead.ingest(project.run(dict.fromkeys([LEFT, OTHER], error("connection refused"))))
    riverhead.ingest(project.build(failing(OTHER)))
    assert grouped(riverhead) == [("books", [OTHER])]


def test_an_outage_leaves_standing_incidents_as_they_were(riverhead, project):
    standing = {"members": error("one"), "fees": error("two"), OTHER: "fail"}
    riverhead.ingest(project.build(standing))
    before = [(i.id, i.title) for i in riverhead.incidents()]
    riverhead.ingest(
        project.build(dict.fromkeys([*standing, "overdue"], error("connection refused"))), project.build(standing)
    )
    assert [(i.id, i.title) for i in riverhead.incidents()] == before


def test_an_edit_that_was_undone_in_vain_is_no_longer_blamed(riverhead, project):
    bad = failing("not_null_history_state", "not_null_overdue_state")
    riverhead.ingest(project.model("loans", LOANS.replace("state from", "null as state from")).build(bad))
    riverhead.ingest(project.model("loans", LOANS).build(bad))
    assert [(i.id, i.title) for i in riverhead.incidents()] == [("1", "Nulls in loans.state")]


def test_a_model_that_becomes_ephemeral_has_no_build_to_wait_for(riverhead, project):
    riverhead.ingest(project.run({"books": error("oops")}))
    project.nodes["books"]["config"]["materialized"] = "ephemeral"
    riverhead.ingest(project.run({}))
    assert riverhead.incident(1).resolution == "removed"


def test_a_check_that_was_split_off_returns_to_its_own_incident(riverhead, project):
    riverhead.ingest(project.run(failing(ROOT, LEFT, RIGHT)))
    triage("split", "1", LEFT, RIGHT)
    riverhead.ingest(project.run({LEFT: "pass"}), project.run({LEFT: "fail"}))
    assert grouped(riverhead) == [("loans", [LEFT, RIGHT]), ("raw_loans", [ROOT])]


def test_a_removed_check_is_no_recovery(riverhead, project):
    riverhead.ingest(project.build(failing(LEFT)), project.remove(LEFT).run({}))
    incident = riverhead.incident(1)
    assert (incident.resolution, incident.findings[0].ending) == ("removed", "removed")


def test_a_renamed_model_keeps_its_incident(riverhead, project):
    riverhead.ingest(project.build(failing(LEFT, RIGHT)))
    project.remove("loans").model("stg_loans", LOANS)
    for name in ("history", "overdue"):
        project.nodes[name]["depends_on"]["nodes"][0] = project.id("stg_loans")
    riverhead.ingest(project.build(failing(LEFT, RIGHT)))
    assert [(int(i.id), i.root, i.title) for i in riverhead.incidents()] == [
        (1, "model.library.stg_loans", "Nulls in stg_loans.member")
    ]
    assert events(riverhead, 1) == ["opened"]


def test_severity_follows_the_failure_and_what_is_downstream(riverhead, project):
    project.add("exposure", "board", ["fees"])
    riverhead.ingest(
        project.build({"not_null_overdue_state": "warn", OTHER: "fail", "members": error("x"), "fees": error("y")})
    )
    assert {i.root.split(".")[-1]: i.severity for i in riverhead.incidents()} == {
        "overdue": "low",
        "books": "normal",
        "members": "high",
        "fees": "critical",
    }


def test_triage_of_several_incidents_leaves_a_timeline(riverhead, project):
    riverhead.ingest(project.build({LEFT: "warn", OTHER: "warn"}))
    triage("ack", "1", "#2", "--note", "looking")
    triage("assign", "1", "2", "--to", "a@example.com")
    triage("edit", "1", "--severity", "LOW", "--ticket-id", "DATA-7", "--ticket-url", "https://t.example.com/7")
    riverhead.ingest(project.build(failing(LEFT, OTHER)))
    first, second = cli_json("incidents", "show", "1", "2")
    assert [first[name] for name in ("status", "assignee", "severity", "ticket_id")] == [
        "acknowledged",
        "a@example.com",
        "low",
        "DATA-7",
    ]
    assert second["severity"] == "normal"
    assert [(event["actor"], event["kind"]) for event in second["timeline"]] == [
        ("riverhead", "opened"),
        ("oncall", "acknowledged"),
        ("oncall", "note"),
        ("oncall", "assigned"),
        ("riverhead", "severity"),
    ]


def test_resolving_by_hand_ends_the_findings_and_a_later_failure_starts_anew(riverhead, project):
    first = project.build(failing(ROOT, LEFT))
    riverhead.ingest(first)
    triage("resolve", "1")
    riverhead.ingest(first)
    assert riverhead.status().healthy
    assert "resolved" in cli("status").stdout
    assert column(riverhead, "select distinct ending from findings") == ["resolved"]
    riverhead.ingest(project.run(failing(LEFT)))
    assert ids(riverhead) == [2]


def test_a_persons_merge_stays(riverhead, project):
    riverhead.ingest(project.build(failing(LEFT, OTHER)))
    triage("merge", "2", "1")
    riverhead.ingest(project.build(failing(LEFT, OTHER)))
    assert ids(riverhead) == [1]
    assert "merged into #1" in cli("incidents", "ack", "2").stderr


def test_a_persons_split_stays_and_new_symptoms_still_join(riverhead, project):
    riverhead.ingest(project.run(failing(ROOT, LEFT)))
    triage("split", "1", "history")
    riverhead.ingest(project.run(failing(ROOT, LEFT, RIGHT)))
    assert grouped(riverhead) == [("history", [LEFT]), ("raw_loans", [RIGHT, ROOT])]


def test_a_persons_root_stays(riverhead, project):
    riverhead.ingest(project.run(failing(LEFT)))
    triage("edit", "1", "--root", "books")
    riverhead.ingest(project.run(failing(ROOT)))
    assert grouped(riverhead) == [("books", [LEFT, ROOT])]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ack 1 99", "there is no incident #99"),
        ("ack one", "use a number"),
        ("assign 1", "pass ids and an assignee"),
        ("merge 1 1", "at least two"),
        ("split 1 nothing", "has no failing check 'nothing'"),
        (f"split 1 {LEFT}", "leave at least one"),
        ("edit 1", "nothing to change"),
        ("edit 1 --severity dire", "one of critical, high, normal, low"),
        ("edit 1 --severity low --root nowhere", "no model, source"),
        ("edit 1 --ticket-url javascript:x", "must start with https://"),
    ],
)
def test_bad_triage_is_refused_and_changes_nothing(local, arguments, message):
    local.ingest(library().build(failing(LEFT)))
    done = cli("incidents", *arguments.split())
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert events(local, 1) == ["opened"]


def test_show_answers_what_someone_paged_asks(riverhead, project):
    project.add("exposure", "board", ["fees"], owner={"email": "cfo@example.com"}, url="https://bi.example.com/1")
    project.model("history", "select l.*, null as genre from {loans} l", meta={"owner": "data@example.com"})
    job = {"DBT_GIT_SHA": "abc123", "DBT_JOB_RUN_URL": "https://ci.example.com/9"}
    riverhead.ingest(project.build(failing("not_null_history_genre") | {"fees": "skipped"}, env=job, target="prod"))
    shown = cli("incidents", "show", "1").stdout
    for part in (
        "Cause (high confidence): model.library.history",
        "+select l.*, null as genre",
        "commit abc123, https://ci.example.com/9",
        "exposure board (cfo@example.com) https://bi.example.com/1",
        "owners: data@example.com",
        "dbt skipped 1 model: fees",
        "riverhead run -- dbt build --select history+ --target prod",
    ):
        assert part in shown


def test_the_rebuild_command_covers_freshness_and_failed_batches(riverhead, project):
    window = [["2026-01-02T00:00:00+00:00", "2026-01-03T00:00:00+00:00"]]
    riverhead.ingest(project.run({"raw_books": "error"}, which="freshness"))
    riverhead.ingest(project.run({"members": {"status": "partial success", "batch_results": {"failed": window}}}))
    assert [riverhead.incident(key).command for key in (1, 2)] == [
        "riverhead run -- dbt source freshness --select source:raw.raw_books"
        " && riverhead run -- dbt build --select source:raw.raw_books+",
        "riverhead run -- dbt build --select members+"
        " --event-time-start '2026-01-02 00:00:00' --event-time-end '2026-01-03 00:00:00'",
    ]


@pytest.mark.parametrize(
    ("result", "refresh"), [(failing(LEFT), True), (failing(RIGHT), False), ({LEFT: error("timeout")}, False)]
)
def test_the_advice_names_an_incremental_model_that_holds_the_bad_rows(local, result, refresh):
    project = library().model("history", "select * from {loans}", config={"materialized": "incremental"})
    local.ingest(project.build(), project.build(result))
    advice = list(local.incident(1).advice)
    assert advice == ["Incremental models keep old bad rows, so you may need --full-refresh for history."] * refresh
    local.ingest(project.build())
    assert local.incident(1).advice == ()
