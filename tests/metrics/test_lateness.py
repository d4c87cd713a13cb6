"""Timelines of schedules, missed runs, and the cascade from a failed model."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.helpers import cli, count
from tests.support.runs import Pipeline, when

HISTORY = range(-8, 0)
LATE = ["The job nightly is late"]
BERLIN = ZoneInfo("Europe/Berlin")
EVERYTHING = ["bronze.freshness", "gold.freshness", "nightly.job_lateness", "silver.freshness"]


@pytest.fixture
def shop(local):
    return Pipeline(local).chain()


def test_a_nightly_job_is_late_then_missing_then_back(riverhead):
    shop = Pipeline(riverhead).chain().nights(HISTORY)
    assert [shop.check(when(0, hour)) for hour in (1, 3, 4.5)] == [[], [], LATE]
    assert shop.nights([0], hour=5).titles() == []
    assert shop.metrics()["nightly.job_lateness"].value == pytest.approx(5_000, abs=900)

    assert [shop.check(time) for time in (when(1, 1), when(1, 7), when(2, 1))] == [[], LATE, LATE]
    assert shop.metrics()["gold.freshness"].value == pytest.approx(44 * 3_600, abs=600)
    assert (shop.nights([2]).titles(), shop.check(when(2, 7))) == ([], [])
    assert shop.history() == [("nightly", EVERYTHING, "recovered")] * 2
    assert {shop.metrics()[name].status for name in EVERYTHING} == {"pass"}


def test_the_command_needs_no_project_or_warehouse_and_repeats_add_little(shop):
    shop.nights(HISTORY)
    done = cli("monitor", "--as-of", "2026-03-02T07:00Z")
    assert (done.returncode, "learned: daily at about 02:00 UTC" in done.stdout) == (1, True), done.stderr
    before = count(shop.riverhead, "results")
    assert (shop.check(when(0, 7.2)), count(shop.riverhead, "results")) == (LATE, before)


def test_a_look_at_the_past_does_not_report_todays_lateness(shop):
    assert shop.nights(HISTORY).check(when(0, 7)) == LATE
    past = shop.riverhead.monitor(as_of=when(-3, 12))
    assert (past.healthy, past.results, shop.titles()) == (True, [], LATE)


def test_a_weekday_job_rests_over_the_weekend(shop):
    shop.nights(day for day in range(-14, -2) if day % 7 < 5)
    assert [shop.check(when(day, 12)) for day in (-2, -1, 0)] == [[], [], LATE]


@pytest.mark.parametrize("first", [datetime(2026, 3, 19), datetime(2026, 10, 15)])  # noqa: DTZ001
@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.long("postgres")
def test_a_change_of_the_clocks_raises_no_alarm(shop, first, declared):
    if declared:
        schedule = {"cron": "30 5 * * *", "timezone": "Europe/Berlin", "grace": "20 minutes"}
        shop.settings({"select": "type = 'job'", "job_lateness": schedule})
    for day in range(14):
        start = (first + timedelta(days=day, hours=5.5)).replace(tzinfo=BERLIN).astimezone(UTC)
        assert not day or shop.check(start + timedelta(minutes=2)) == []
        assert shop.at(start).check(start + timedelta(hours=3)) == []
    assert shop.check(start + timedelta(days=1, minutes=25 if declared else 240)) == LATE
    assert len(shop.history()) == 1


def test_a_declared_schedule_holds_from_the_first_run_and_its_models_follow_it(shop):
    shop.settings({"select": "name = 'nightly'", "job_lateness": {"cron": "0 2 * * 1-5", "grace": "30 minutes"}})
    shop.nights([-3])
    assert [shop.check(time) for time in (when(-1, 12), when(0, 2.4), when(0, 2.6))] == [[], [], LATE]
    assert shop.history() == [("nightly", EVERYTHING, None)]


def test_a_late_job_is_described_by_its_new_schedule_at_once(shop):
    shop.nights([-1])
    for hour, cron in ((9, "0 2 * * *"), (9.1, "0 3 * * *")):
        shop.settings({"select": "name = 'nightly'", "job_lateness": {"cron": cron, "grace": "30 minutes"}})
        assert shop.check(when(0, hour)) == LATE
        assert cron in next(each for each in shop.riverhead.incidents()[0].findings if "lateness" in each.name).message


def test_elementarys_execution_sla_is_a_deadline(shop):
    shop.test("execution_sla", "gold", None, name="sla", sla_time="07:00", timezone="Europe/Berlin")
    shop.nodes["sla"]["test_metadata"]["namespace"] = "elementary"
    shop.at(when(-1, 5), only=["gold"], job=None)
    assert [shop.check(when(0, hour)) for hour in (5.9, 6.1)] == [[], ["gold is stale"]]
    assert shop.at(when(0, 9), only=["gold"], job=None).titles() == []


def test_irregular_runs_by_hand_teach_no_schedule(shop):
    for day in range(-12, 0):
        shop.at(when(day, shop.random.uniform(8, 18)), job=None)
    assert shop.check(when(30)) == []
    assert shop.metrics()["gold.freshness"].status == "learning"


def test_a_model_that_drops_out_of_its_job_goes_stale_alone(shop):
    shop.nights(HISTORY).at(when(-1, 15), only=["gold"], job=None).nights([0], only=["bronze", "silver"])
    assert shop.check(when(0, 7)) == ["gold is stale"]


def test_a_job_run_that_is_still_going_has_not_finished(shop):
    shop.settings({"select": "type = 'job'", "job_lateness": {"cron": "0 2 * * *", "grace": "15 minutes"}})
    for day, name, minute in ((-1, "bronze", 0), (-1, "gold", 2), (0, "bronze", 10)):
        shop.at(when(day, 2 + minute / 60), only=[name], select=[name], env={"JOB_RUN_ID": str(day)})
    assert shop.check(when(0, 2.3)) == LATE
    assert shop.at(when(0, 2.31), only=["gold"], select=["gold"], env={"JOB_RUN_ID": "0"}).titles() == []


def test_a_retired_job_is_resolved_once_and_a_declared_one_is_due_again(shop):
    shop.nights(HISTORY).check(when(0, 7))
    cli("incidents", "resolve", 1)
    assert shop.check(when(5)) == []
    shop.settings({"select": "type = 'job'", "job_lateness": {"cron": "@daily"}})
    assert shop.check(when(6, 7)) == LATE


def test_jobs_that_stop_together_are_one_incident(shop):
    for day in HISTORY:
        for name in ("bronze", "silver", "gold"):
            shop.at(when(day), only=[name], select=[name], job=None)
    assert shop.check(when(0, 7)) == ["Several jobs did not run"]


@pytest.mark.parametrize("gold", ["table", "view"])
def test_a_failed_model_is_the_cause_of_the_tables_that_it_leaves_stale(riverhead, gold):
    shop = Pipeline(riverhead).chain(gold=gold).nights(HISTORY)
    shop.nights([0], {"bronze": "error", "silver": "skipped", "gold": "skipped"})
    assert shop.check(when(0, 7)) == ["bronze fails to build"]
    stale = ["bronze", "bronze.freshness", "gold.freshness", "silver.freshness"]
    assert shop.history() == [("bronze", stale, None)]

    shop.at(when(0, 8), only=["bronze"], job=None).check(when(0, 9))
    assert [incident.waiting_for for incident in riverhead.incidents()] == [2]
    shop.at(when(0, 10), only=["silver", "gold"], job=None)
    assert shop.history() == [("bronze", stale, "recovered")]


def test_in_separate_jobs_a_rebuild_on_a_failed_model_is_not_fresh(shop):
    def day(number, changes=None):
        shop.nights([number], changes, only=["bronze"], job="loading")
        return shop.nights([number], hour=9, only=["silver", "gold"], job="marts")

    for number in HISTORY:
        day(number)
    shop.nights([0], {"bronze": "error"}, only=["bronze"], job="loading").check(when(0, 8))
    assert shop.history() == [("bronze", ["bronze", "bronze.freshness"], None)]
    assert shop.nights([0], hour=9, only=["silver", "gold"], job="marts").check(when(0, 12)) == [
        "bronze fails to build"
    ]
    assert shop.metrics()["gold.freshness"].status == "fail"
    stale = ["bronze", "bronze.freshness", "gold.freshness", "silver.freshness"]
    assert day(1).history() == [("bronze", stale, "recovered")]


def test_tables_that_a_failing_test_keeps_from_building_join_its_incident(shop):
    shop.test("not_null", "bronze", "id").nights(HISTORY)
    shop.nights([0], {"not_null_bronze_id": "fail", "silver": "skipped", "gold": "skipped"}).check(when(0, 7))
    assert shop.history() == [("bronze", ["gold.freshness", "not_null_bronze_id", "silver.freshness"], None)]


def test_a_deprecated_model_is_not_waited_for_and_what_it_feeds_says_so(shop):
    shop.nodes["silver"]["deprecation_date"] = when(0, 0).isoformat()
    shop.nights(HISTORY).nights([0], only=["bronze", "gold"])
    assert shop.check(when(0, 7)) == []
    assert "model.shop.gold" in [found.id for found in shop.riverhead.search("depends_on_deprecated = true")]


def steps(shop, day, hour, run_id, statuses):
    for number, (name, status) in enumerate(statuses):
        shop.at(when(day, hour + number / 20), {name: status}, only=[name], select=[name], env={"JOB_RUN_ID": run_id})


@pytest.mark.parametrize(("ran", "hour", "late"), [([], 7, "nightly"), ([0], 20, "noon")])
def test_a_model_in_two_jobs_waits_for_the_one_that_missed(shop, ran, hour, late):
    for day in HISTORY:
        shop.nights([day]).at(when(day, 14), only=["gold"], job="noon")
    assert shop.nights(ran).check(when(0, hour)) == [f"The job {late} is late"]


@pytest.mark.parametrize("repeated", [-5, -1])
def test_a_step_that_is_repeated_long_after_makes_its_job_neither_late_nor_slow(shop, repeated):
    for day in range(-10, 0):
        shop.at(when(day), env={"JOB_RUN_ID": str(day)})
    steps(shop, -1, 10, str(repeated), [("gold", "success")])
    assert (shop.check(when(-1, 11)), shop.history()) == ([], [])
    assert shop.metrics()["nightly.job_duration"].value < 200
    assert shop.check(when(0, 7)) == LATE


def test_a_retry_hours_after_a_failure_opens_no_second_incident(shop):
    green = [(name, "success") for name in ("bronze", "silver", "gold")]
    for day in HISTORY:
        steps(shop, day, 2, str(day), green)
    steps(shop, 0, 2, "0", [("bronze", "error")])
    shop.check(when(0, 7))
    steps(shop, 0, 15, "0", green)
    assert [(root, ending) for root, _, ending in shop.history()] == [("bronze", "recovered")]


@pytest.mark.parametrize(
    "extra", [{"env": {"JOB_RUN_ID": "manual__1"}}, {"event_time_start": "2025-01-01", "event_time_end": "2025-01-02"}]
)
def test_a_manual_run_or_a_backfill_does_not_stand_in_for_a_run_to_come(shop, extra):
    shop.nights(HISTORY).at(when(0, 0.5), only=["bronze"], **extra)
    assert shop.check(when(0, 7)) == LATE
    assert shop.at(when(0, 8), env={"JOB_RUN_ID": "manual__2"}).titles() == []


def test_models_follow_what_is_set_for_the_job_that_they_wait_for(local):
    shop = Pipeline(local).chain(gold="view").nights(HISTORY)
    shop.settings({"select": "type = 'job'", "job_lateness": {"severity": "warn"}}).check(when(0, 7))
    assert [[finding.outcome for finding in incident.findings] for incident in local.incidents()] == [["warn"] * 4]
    assert shop.settings({"select": "type = 'job'", "job_lateness": False}).check(when(0, 8)) == []


def test_a_deprecated_model_is_not_waited_for_under_the_cron_of_its_job(shop):
    shop.settings({"select": "name = 'nightly'", "job_lateness": "0 2 * * *"}).nights([-2, -1]).check(when(-1, 7))
    shop.nodes["gold"]["deprecation_date"] = "2026-03-01T00:00:00+00:00"
    assert shop.nights([0], only=["bronze", "silver"]).check(when(0, 7)) == []
    assert shop.check(when(1, 7)) == LATE


@pytest.mark.parametrize(
    "broken",
    [
        {"select": "nme = 'nightly'", "job_lateness": {"cron": "0 2 * * *"}},
        {"select": "name = 'nightly'", "job_lateness": {"cron": "{{ env_var('NO_SUCH_CRON') }}"}},
    ],
)
def test_a_mistake_in_the_settings_resolves_nothing(shop, broken):
    shop.settings({"select": "name = 'nightly'", "job_lateness": {"cron": "0 2 * * *"}}).nights([-2, -1])
    assert shop.check(when(0, 7)) == LATE
    shop.settings(broken).check(when(0, 9))
    assert "nightly.job_lateness" in [f.name for i in shop.riverhead.incidents() for f in i.findings if f.active]


def test_a_schedule_that_cannot_be_read_is_an_error_until_it_is_corrected(shop):
    shop.nodes["gold"]["meta"] = {"riverhead": {"pipeline": {"freshnes": "0 2 * * *"}}}
    assert shop.nights([-1]).check(when(-1, 7)) == ["The settings of pipeline metrics cannot be read"]
    assert "freshnes" in shop.riverhead.incidents()[0].reasons[0]
    shop.nodes["gold"]["meta"] = {"riverhead": {"pipeline": {"freshness": "0 2 * * *"}}}
    assert shop.nights([0]).check(when(0, 7)) == []


def test_a_run_that_was_in_time_but_loaded_late_leaves_no_metric_failing(shop):
    shop.nights(HISTORY).check(when(0, 7))
    assert shop.nights([0]).titles() == []
    assert {shop.metrics()[name].status for name in EVERYTHING} == {"pass"}


def test_a_late_job_is_named_and_only_its_own_run_ends_it(shop):
    shop.nodes["gold"]["meta"] = {"owner": "data@example.com"}
    shop.nights(HISTORY, target="prod").at(when(-1, 15), job="other", target="ci").check(when(0, 7))
    detail = shop.riverhead.incident(1)
    assert (detail.job, detail.owners) == ("nightly", ("data@example.com",))
    assert detail.command.endswith("--target prod")
    assert detail.advice[0].startswith("This incident stays open until the job nightly runs again")


def test_a_broken_model_does_not_put_one_of_some_nights_on_the_jobs_schedule(shop):
    for day in range(-13, 1):
        shop.nights([day], {"silver": "error"}, only=["silver", *["bronze"] * (day % 2)])
    assert shop.check(when(0, 12)) == ["silver fails to build"]
