"""What results mean, and how they move the latest known state."""

import json

import pytest

from tests.support.helpers import cli, column, count, failing
from tests.support.project import Project, at, edit, shop

UNIQUE = "unique_orders_id"


def batches(status, built=(), failed=()):
    def windows(days):
        return [[f"2026-01-0{day}T00:00:00+00:00", f"2026-01-0{day + 1}T00:00:00+00:00"] for day in days]

    return {"status": status, "batch_results": {"successful": windows(built), "failed": windows(failed)}}


@pytest.mark.parametrize("which", ["generate", "compile", "show"])
def test_commands_that_run_nothing_are_no_recovery(riverhead, which):
    project = shop()
    riverhead.ingest(project.build({UNIQUE: "fail"}), project.run({UNIQUE: "success"}, which=which))
    assert list(failing(riverhead)) == [UNIQUE]
    assert count(riverhead, "dbt_run_results") == 4

    riverhead.ingest(project.run({UNIQUE: {"status": "pass", "message": None}}, which="test"))
    assert riverhead.status().healthy


@pytest.mark.parametrize(
    ("status", "options"),
    [("skipped", {}), ("no-op", {}), ("levitating", {}), ("pass", {"empty": True}), ("success", {"which": "run"})],
)
def test_only_a_real_pass_is_a_recovery(local, status, options):
    project = shop()
    local.ingest(project.build({UNIQUE: "fail"}), project.run({UNIQUE: status}, **options))
    assert failing(local)[UNIQUE].since == at(1).replace(second=2)


def test_unusual_statuses_are_kept(riverhead):
    project = Project().model("a").model("b").model("c").model("d")
    riverhead.ingest(project.run({"a": "no-op", "b": "reused", "c": batches("partial success", [1], [2]), "d": "odd"}))
    assert column(riverhead, "select status from dbt_run_results order by name") == [
        "no-op",
        "reused",
        "partial success",
        "odd",
    ]
    assert riverhead.status().scopes[0].checks[0].outcomes == {"pass": 2, "error": 1, "unknown": 1}
    assert "1 failed batch: 2026-01-02" in cli("status").stdout


def test_a_failed_batch_needs_its_own_window(riverhead):
    project = Project().model("events")
    riverhead.ingest(project.run({"events": batches("partial success", [1], [2, 3])}))
    riverhead.ingest(project.run({"events": batches("success", [3, 4])}))
    assert [start.day for start, _ in failing(riverhead)["events"].failed_batches] == [2]
    riverhead.ingest(project.run({"events": batches("success", [1, 2])}))
    assert failing(riverhead) == {}


def test_results_in_the_style_of_dbt_v2(riverhead):
    project = shop()
    project.dbt_version = "2.0.0-preview.196"
    project.nodes["orders"] |= {"config": {"meta": None, "tags": None}, "checksum": {"name": "SHA256", "checksum": "a"}}
    project.add("operation", "hook").nodes["hook"].pop("config")
    folder = project.build()
    timing = [{"name": "execute", "completed_at": "2026-03-02T07:00:02.123456789Z"}]
    sparse = {"unique_id": project.id(UNIQUE), "status": "success", "timing": timing, "thread_id": ""}
    edit(folder / "run_results.json", lambda r: r.update(results=[sparse], args={"command": "build", "__other__": {}}))
    edit(folder / "manifest.json", lambda m: m["metadata"].update(dbt_schema_version="https://x/dbt/manifest/v20.json"))
    assert riverhead.ingest(folder).errors == []
    assert riverhead.sql("select failures, message, thread_id, execute_completed_at from dbt_run_results") == [
        {"failures": 0, "message": None, "thread_id": None, "execute_completed_at": "2026-03-02T07:00:02.123456Z"}
    ]
    assert column(riverhead, "select status from elementary_test_results") == ["pass"]


def test_what_only_later_versions_of_dbt_v2_write(local):
    project = shop()
    project.dbt_version = "2.0.0-beta.2"
    merged = {"status": "success", "adapter_response": {"code": "MERGE", "rows_affected": 0}}
    warned = {"status": "warn", "message": "Warn", "adapter_response": {"code": "CREATE TABLE", "rows_affected": 0}}
    local.ingest(project.run({"orders": merged, "revenue": warned}))
    rows = local.sql("select status, rows_affected from dbt_run_results order by name")
    assert [tuple(row.values()) for row in rows] == [("success", 0), ("success", None)]

    local.ingest(project.run({"orders": "error"}))
    local.ingest(project.run({"raw_orders": "Error", "orders": "Pass"}, "freshness"))
    assert sorted(failing(local)) == ["orders", "raw.raw_orders.source_freshness"]


def test_a_stale_source_and_a_failed_query_are_worded_differently(riverhead):
    project = Project().source("fresh").source("stale").source("lost")
    limit = {"error_after": {"count": 2, "period": "day"}}
    results = {
        "fresh": "Pass",
        "stale": {"status": "Error", "max_loaded_at_time_ago_in_s": 300_000, "criteria": limit},
        "lost": {"status": "runtime error", "error": "no such table"},
    }
    riverhead.ingest(project.run(results, which="freshness"))
    assert {name: failure.message for name, failure in failing(riverhead).items()} == {
        "raw.stale.source_freshness": "Stale: the newest row is 3 days old, and the limit is 2 days",
        "raw.lost.source_freshness": "The freshness query failed: no such table",
    }
    assert count(riverhead, "dbt_source_freshness_results") == 3
    assert count(riverhead, "alerts_dbt_source_freshness") == 2


def test_one_invocation_may_write_results_and_freshness(riverhead, warnings):
    project = shop()
    riverhead.ingest(project.build(invocation_id="same", hour=1))
    riverhead.ingest(project.run({"raw_orders": "pass"}, which="freshness", invocation_id="same", hour=1))
    assert (count(riverhead, "dbt_invocations"), count(riverhead, "dbt_run_results"), warnings) == (1, 5, [])


def test_a_partial_run_keeps_the_state_of_the_rest(riverhead):
    project = shop()
    riverhead.ingest(project.build({"not_null_revenue_n": "fail"}), project.run({"orders": "success"}, hour=30))
    [scope] = riverhead.status().scopes
    assert [failure.name for failure in scope.failures] == ["not_null_revenue_n"]
    assert (scope.checks[0].outcomes, scope.checks[0].oldest_result_at) == ({"pass": 2}, at(1).replace(second=2))
    assert "models 2 ok (oldest result" in cli("status").stdout


def test_a_late_result_enters_history_and_undoes_nothing(riverhead):
    project = shop()
    riverhead.ingest(project.run({UNIQUE: "fail", "orders": "success"}, hour=10))
    riverhead.ingest(project.run({UNIQUE: "fail", "orders": "error"}, hour=2))
    assert {name: f.since.hour for name, f in failing(riverhead).items()} == {UNIQUE: at(2).hour}
    riverhead.ingest(project.run({UNIQUE: "pass"}, hour=5))
    assert {name: f.since.hour for name, f in failing(riverhead).items()} == {UNIQUE: at(10).hour}
    assert count(riverhead, "dbt_run_results") == 5


def test_skips_are_put_down_to_the_failure_that_caused_them(riverhead):
    project = shop().model("other").model("after_other", "select * from {other}")
    skipped = dict.fromkeys(["revenue", "not_null_revenue_n", "after_other"], "skipped")
    riverhead.ingest(project.build({UNIQUE: "fail", "other": "error", **skipped}))
    failures = failing(riverhead)
    assert failures[UNIQUE].skipped == [project.id("revenue"), project.id("not_null_revenue_n")]
    assert failures["other"].skipped == [project.id("after_other")]
    assert failures[UNIQUE].owners == ("sales@example.com",)


def test_fail_fast_skips_belong_to_the_failure(local):
    project = Project().model("a").model("b")
    local.ingest(project.run({"a": "error", "b": {"status": "skipped", "message": "Skipping due to fail_fast"}}))
    assert failing(local)["a"].skipped == [project.id("b")]


def test_a_failed_hook_is_the_jobs_failure_until_it_builds_again(riverhead):
    project, env = shop(), {"DBT_JOB_NAME": "nightly"}
    hook = {"operation.shop.shop-on-run-end-0": {"status": "error", "message": "no grant"}}
    riverhead.ingest(project.build(hook, env=env), project.run({}, which="generate", env=env))
    assert "no grant" in failing(riverhead)["nightly"].message
    assert count(riverhead, "dbt_run_results") == 4
    riverhead.ingest(project.build(env=env))
    assert failing(riverhead) == {}


def test_a_repeated_result_is_stored_once(local, warnings):
    folder = shop().run({"orders": "success"})
    edit(folder / "run_results.json", lambda r: r["results"].insert(0, r["results"][0] | {"status": "error"}))
    local.ingest(folder)
    assert column(local, "select status from dbt_run_results") == ["error"]
    assert "duplicate result" in warnings[0]


def test_results_before_their_manifest(riverhead):
    project = shop()
    folder = project.build({UNIQUE: "fail"})
    riverhead.ingest(folder / "run_results.json")
    assert count(riverhead, "dbt_models") == 0
    riverhead.ingest(folder / "manifest.json")
    assert failing(riverhead)[UNIQUE].resource == "model.shop.orders"
    assert column(riverhead, "select table_name from alerts_dbt_tests") == ["orders"]
    assert len(riverhead.status().scopes) == 1


@pytest.mark.long("postgres")
def test_huge_values_load_whole(riverhead):
    sql = "select 1 -- " + "x" * 2_000_000
    project = Project().model("wide", sql)
    values = [f"{number * 7919:x}" for number in range(2_000)]
    project.test("accepted_values", "wide", "id", name="accepted_" + "_".join(values), values=values)
    for number in range(20_000):
        project.test("not_null", "wide", f"c{number}")
    selector = [f"tag:{number * 104729:x}" for number in range(2_000)]
    riverhead.ingest(project.build(select=selector))
    assert count(riverhead, "elementary_test_results") == 20_001
    assert column(riverhead, "select compiled_code from model_run_results") == [sql]
    assert json.loads(column(riverhead, "select selected from dbt_invocations")[0]) == selector
    assert "(shortened, " in riverhead.status().scopes[0].last_invocation.job


def test_a_known_id_with_another_message_is_reported_and_kept(local, warnings):
    project = shop()
    for message in ("one", "two"):
        local.ingest(project.run({"orders": {"status": "error", "message": message}}, invocation_id="same", hour=1))
    assert "already stored with different content" in warnings[0]
    assert count(local, "dbt_invocations") == 2


@pytest.mark.parametrize(("count", "told"), [("2", ", and the limit is 2 days"), ("two", " old"), ([2], " old")])
def test_a_freshness_limit_that_is_no_number_leaves_the_status_readable(local, count, told):
    criteria = {"error_after": {"count": count, "period": "day"}}
    stale = {"status": "error", "criteria": criteria, "max_loaded_at_time_ago_in_s": 300_000}
    local.ingest(shop().source("late").run({"late": stale}, which="freshness"))
    assert local.status().scopes[0].failures[0].message.endswith(told)
