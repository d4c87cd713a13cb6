"""Metrics of models, tests and jobs, from run history alone."""

import re

import pytest

from tests.support.helpers import cli, cli_json, column, count
from tests.support.runs import Pipeline, set_adapter, when

HISTORY = range(-14, 0)
SLOW = {"seconds": 180}


@pytest.fixture
def shop(local):
    return Pipeline(local).chain()


def test_three_levels_need_no_set_up_and_there_is_no_success_rate(riverhead):
    shop = Pipeline(riverhead).chain().test("unique", "gold", "id").nights(HISTORY)
    found = {name: (m.context, m.status) for name, m in shop.metrics().items() if name.startswith(("gold", "nightly"))}
    assert found == {
        "gold.freshness": ("Operational", "pass"),
        "gold.execution_time": ("Performance", "pass"),
        "gold.rows_affected": ("Operational", "pass"),
        "gold.tests_failing": ("Operational", "insight"),
        "gold.test_duration": ("Performance", "insight"),
        "nightly.job_lateness": ("Operational", "pass"),
        "nightly.job_duration": ("Performance", "pass"),
    }
    assert (shop.history(), count(riverhead, "data_monitoring_metrics")) == ([], 0)


def test_after_one_run_they_are_listed_as_learning(shop):
    assert {metric.status for metric in shop.nights([0]).metrics().values()} == {"learning"}


def test_a_failed_model_or_job_is_a_finding_at_once(shop):
    assert shop.at(when(0), {"gold": "error"}).titles() == ["gold fails to build"]


def test_a_model_three_times_slower_is_one_incident_with_the_job_that_it_slows(riverhead):
    shop = Pipeline(riverhead).chain().nights(HISTORY).nights([0], {"silver": SLOW})
    assert shop.history() == [("silver", ["nightly.job_duration", "silver.execution_time"], None)]
    assert (shop.titles(), shop.metrics()["silver.execution_time"].status) == (["silver is slow"], "warn")
    assert shop.nights([1]).titles() == []


@pytest.mark.parametrize(("others", "slow"), [(60, ["m0 is slow"]), (80, [])])
def test_a_model_is_not_blamed_for_its_part_in_a_busy_night(local, others, slow):
    shop, names = Pipeline(local), [f"m{number}" for number in range(10)]
    for name in names:
        shop.model(name)
    shop.nights(HISTORY, {name: {"seconds": 60} for name in names})
    assert shop.nights([0], {name: {"seconds": 140 if name == "m0" else others} for name in names}).titles() == slow


def test_an_edit_is_named_as_the_cause_of_slowness(shop):
    shop.nights(HISTORY).model("silver", "select a.* from {bronze} as a cross join {bronze} as b")
    assert shop.nights([0], {"silver": SLOW}).titles() == ["Checks fail after a change to silver"]


@pytest.mark.parametrize("nights", [8, 14])
def test_an_edit_that_loses_a_fifth_of_a_growing_table_is_an_incident_on_that_edit(shop, nights):
    def rows(day, kept=1.0):
        return {name: {"rows": kept * 10_000 * 1.07**day} for name in ("silver", "gold")}

    for day in range(-nights, 0):
        shop.nights([day], rows(day))
    shop.model("silver", "select * from {bronze} where is_paid").nights([0], rows(0, 0.8))
    [incident] = shop.riverhead.incidents(include_resolved=True)
    assert (incident.root, incident.title) == ("model.shop.silver", "Checks fail after a change to silver")
    assert sorted(finding.name for finding in incident.findings) == ["gold.rows_affected", "silver.rows_affected"]
    assert re.search(r"The table went from 9,\d{3} to [78],\d{3} rows\.$", incident.findings[0].message)


def test_a_few_seconds_more_on_a_fast_model_is_no_anomaly(shop):
    shop.nights(HISTORY, {"gold": {"seconds": 1}}).nights([0], {"gold": {"seconds": 7}})
    assert shop.history() == []


@pytest.mark.parametrize("split", [False, True])
def test_a_slow_warehouse_is_one_incident_on_the_job(shop, split):
    names = ["bronze", "silver", "gold", "other"]
    shop.model("other")
    for day in range(-9, 1):
        changes = dict.fromkeys(names, SLOW) if day == 0 else None
        for step, only in enumerate([[name] for name in names] if split else [names]):
            start = when(day, 2 + step * (0.06 if changes else 0.02))
            shop.at(start, changes, only=only, select=only, env={"JOB_RUN_ID": str(day)})
    [incident] = shop.riverhead.incidents()
    assert (incident.root, incident.title) == ("job.shop.nightly", "Most models in the job nightly are slow")
    assert len(incident.findings) == 5


def test_an_incremental_model_that_writes_no_rows_fails_unless_it_ran_a_moment_ago(local):
    shop = Pipeline(local).chain(gold="incremental").nights(HISTORY)
    assert shop.at(when(-1, 2.5), {"gold": {"rows": 0}}, only=["gold"], job=None).titles() == []
    assert shop.nights([0], {"gold": {"rows": 0}}).titles() == ["Rows are missing from gold"]
    assert shop.nights([1]).titles() == []
    assert shop.nights([4], {"gold": {"rows": 3_000}}).titles() == []


@pytest.mark.parametrize(
    ("status", "options"),
    [
        ("success", {"full_refresh": True}),
        ("success", {"event_time_start": "2025-01-01"}),
        ("success", {"empty": True}),
        ("reused", {}),
        ("no-op", {}),
        ("error", {}),
    ],
)
def test_unusual_runs_are_not_judged_and_stay_out_of_baselines(shop, status, options):
    odd = {"gold": {"status": status, "seconds": 900, "rows": 90_000}}
    shop.nights(range(-14, -4)).nights(range(-4, 0), odd, only=["gold"], job=None, **options).nights([0])
    assert [name for _, names, _ in shop.history() for name in names if name.endswith(("time", "affected"))] == []
    assert shop.metrics()["gold.execution_time"].expected == pytest.approx(60, rel=0.1)


def test_a_backfill_is_marked_by_a_variable(shop, monkeypatch):
    folder = shop.nights(HISTORY).artifacts(when(0), {"gold": SLOW})
    assert cli("ingest", folder, env={"RIVERHEAD_BACKFILL": "1"}).returncode == 0
    assert (shop.history(), shop.metrics()["gold.execution_time"].status) == ([], "skipped")


def test_rows_are_measured_only_where_the_adapter_counts_them(local):
    shop = Pipeline(local).chain(bronze="view", gold="incremental")
    local.ingest(set_adapter(shop.artifacts(when(0)), "snowflake"))
    assert [name for name in shop.metrics() if name.endswith("rows_affected")] == ["gold.rows_affected"]


def test_insights_are_judged_once_they_opt_in(shop):
    shop.test("unique", "gold", "id").test("not_null", "gold", "id").nights(HISTORY)
    shop.nights([0], {"unique_gold_id": {"seconds": 25}})
    assert shop.history() == []
    shop.settings({"select": "name = 'gold'", "test_duration": True, "tests_failing": {"max": 1}})
    shop.nights([1], {"unique_gold_id": {"seconds": 25, "status": "fail"}})
    statuses = [shop.metrics()[f"gold.{name}"].status for name in ("test_duration", "tests_failing")]
    assert statuses == ["warn", "pass"]
    shop.at(when(1, 5), {"not_null_gold_id": "fail"}, only=["not_null_gold_id"], job=None)
    assert (shop.metrics()["gold.tests_failing"].value, shop.metrics()["gold.tests_failing"].status) == (2, "fail")


def test_a_metric_is_set_or_switched_off_for_a_selection_and_meta_wins(shop):
    shop.settings({"select": "type = 'dbt_model'", "execution_time": {"max": "30 seconds"}, "rows_affected": False})
    shop.nodes["silver"]["meta"] = {"riverhead": {"pipeline": {"execution_time": {"max": 100}}}}
    shop.nodes["gold"]["meta"] = {"Riverhead": {"Pipeline": {"Execution_Time": "false", "rows_affected": True}}}
    metrics = shop.nights([0]).metrics()
    assert {name: metric.status for name, metric in metrics.items() if "time" in name or "rows" in name} == {
        "bronze.execution_time": "warn",
        "silver.execution_time": "pass",
        "gold.rows_affected": "learning",
    }
    shop.settings().nodes["bronze"]["meta"] = {"riverhead": {"pipeline": {"execution_time": False}}}
    assert shop.nights([1]).history() == [("bronze", ["bronze.execution_time"], "removed")]


def test_a_mistake_in_many_models_options_is_one_incident_that_names_it(shop, warnings):
    shop.settings({"select": "type = 'dbt_model'", "execution_time": {"maks": 3}}, {"speed": True}).nights([0])
    [incident] = shop.riverhead.incidents()
    assert "the closest match is 'max'" in incident.findings[0].message
    assert "entry 2 of the setting `pipeline` is ignored: unknown metric 'speed'" in warnings[0]


def test_a_renamed_model_keeps_its_baseline_and_a_deleted_one_ends_its_finding(shop):
    shop.nights(HISTORY).remove("gold").model("platinum", "select * from {silver}", alias="gold")
    assert shop.nights([0], {"platinum": SLOW}).titles() == ["platinum is slow"]
    assert shop.remove("platinum").nights([1]).titles() == []


def test_history_that_is_loaded_late_or_twice_gives_the_same_baseline(shop):
    folders = [shop.artifacts(when(day)) for day in HISTORY]
    for folder in (*reversed(folders), *folders):
        shop.riverhead.ingest(folder)
    assert len(shop.riverhead.metric("gold:execution_time")[0].points) == len(folders)
    assert shop.check(when(0, 6)) == ["The job nightly is late"]
    assert shop.nights([0], {"gold": SLOW}, hour=7).titles() == ["gold is slow"]


def test_one_model_invocations_are_one_job_run_and_a_retry_is_an_attempt(shop):
    for minute, name, status in ((0, "bronze", "success"), (2, "silver", "error"), (7, "silver", "success")):
        shop.at(when(0, 2 + minute / 60), {name: status}, only=[name], select=[name], env={"JOB_RUN_ID": "1"})
    [duration] = shop.riverhead.metric("nightly:job_duration")
    assert [(round(point.value / 60), point.state) for point in duration.points] == [(8, "excluded")]
    assert shop.riverhead.sql("select attempts, outcome from job_runs") == [{"attempts": 2, "outcome": "pass"}]


def test_every_metric_has_one_detail_view(shop):
    shop.nights(range(-21, 0)).settings({"select": "name = 'gold'", "execution_time": {"sensitivity": 2.5}})
    shop.nights([0], {"gold": SLOW})
    [detail] = cli_json("metrics", "show", "gold:execution_time")
    assert (detail["status"], detail["summary"]["generated"], detail["incident"]) == ("warn", False, "1")
    assert "how long it takes to build. At 20" in detail["summary"]["text"]
    spread, [anomaly] = detail["distribution"], detail["anomalies"]
    assert (sum(spread["current"]) in (7, 8), sum(spread["current"] + spread["baseline"])) == (True, 22)
    assert spread["outlier_percent"] == round(100 / sum(spread["current"]), 1)
    assert abs(spread["drift_percent"]) < 10
    assert (anomaly["priority"], anomaly["low"] < anomaly["high"] < anomaly["value"]) == ("low", True)
    assert [event["kind"] for event in detail["timeline"]] == ["opened", "measured"]
    assert [event["text"] for event in detail["audit"]] == ["sensitivity: the default to 2.5"]

    shown = cli("metrics", "show", "model.shop.gold:execution_time").stdout
    assert ("•" in shown, "x" in shown, "outliers" in shown, "AI" in shown) == (True, True, True, False)
    assert len(cli_json("metrics", "list", "--select", "type = 'table' and name = 'gold'")) == 3
    assert "available metrics: execution_time, freshness" in cli("metrics", "show", "gold:speed").stderr


@pytest.mark.parametrize("word", ["accept", "false-alarm"])
def test_a_persons_word_ends_the_finding_and_is_in_the_audit(shop, word):
    shop.settings({"job_duration": False}).nights(HISTORY).nights([0], {"gold": SLOW})
    done = cli("metrics", word, "gold:execution_time", env={"RIVERHEAD_USER": "oncall"})
    assert (done.returncode, shop.titles()) == (0, []), done.stderr
    assert [(event.actor, event.kind) for event in shop.riverhead.metric("gold:execution_time")[0].audit] == [
        ("oncall", "verdict")
    ]
    [incident] = shop.riverhead.incidents(include_resolved=True)
    [finding], [mark] = incident.findings, shop.riverhead.metric("gold:execution_time")[0].audit
    assert (finding.ending, finding.ended_by, incident.resolution) == ("resolved", "oncall", "by_hand")
    assert finding.ended_at == incident.resolved_at == mark.at > finding.since
    assert shop.nights([1], {"gold": SLOW}).titles() == []


def test_metrics_leave_elementarys_relations_alone(shop):
    shop.nights(HISTORY).nights([0], {"gold": SLOW}).check(when(2))
    assert set(column(shop.riverhead, "select resource_type from dbt_run_results")) == {"model"}
    assert count(shop.riverhead, "elementary_test_results") == 0


def test_a_finding_about_rows_ends_when_its_table_becomes_a_view(local):
    shop = Pipeline(local).chain().nights(range(-10, 0)).nights([0], {"silver": {"rows": 0}})
    assert shop.titles() == ["Rows are missing from silver"]
    shop.nodes["silver"]["config"]["materialized"] = "view"
    assert shop.nights([1]).titles() == []


@pytest.mark.parametrize("options", [{"max": 1}, {"zz": 1}])
def test_a_finding_ends_with_its_setting_even_if_the_job_never_runs_again(local, options):
    shop = Pipeline(local).chain().settings({"job_duration": options})
    shop.nights([0]).check(when(0, 3))
    assert len(shop.nights([1]).titles()) == 1
    assert shop.settings().check(when(1, 3)) == []


def test_an_incremental_run_between_scheduled_ones_is_not_judged(local):
    shop = Pipeline(local).chain(gold="incremental").nights(range(-10, 0))
    shop.at(when(-1, 15), {"gold": {"rows": 0}}, only=["gold"], job=None, select=["gold"]).nights([0, 1])
    assert (shop.history(), shop.metrics()["gold.rows_affected"].status) == ([], "pass")


def test_accepting_a_slow_model_accepts_the_job_that_it_slowed(local):
    shop = Pipeline(local).chain().nights(range(-14, 0)).nights([0], {"silver": {"seconds": 400}})
    assert shop.history() == [("silver", ["nightly.job_duration", "silver.execution_time"], None)]
    assert cli("metrics", "accept", "silver:execution_time").returncode == 0
    assert shop.titles() == []


def test_a_run_is_recorded_even_if_it_cannot_be_measured(riverhead, warnings, monkeypatch):
    shop = Pipeline(riverhead).chain().nights(range(6))
    with monkeypatch.context() as patch:
        patch.setattr("riverhead.metrics.runs.LatenessChecker", None)
        shop.nights([6], {"gold": "error"})
    assert (shop.titles(), "could not update the pipeline" in warnings[-1]) == (["gold fails to build"], True)
    assert shop.metrics()["bronze.execution_time"].at > when(6)


def test_the_first_build_of_an_incremental_model_is_no_part_of_its_week(local):
    shop = Pipeline(local).chain(gold="incremental")
    for number in range(15):
        rows = 250_000 if not number else 680 if number % 7 == 0 else 960 + number * 7 % 30
        shop.nights([number - 16], {"gold": {"rows": rows}})
    assert shop.history() == []
