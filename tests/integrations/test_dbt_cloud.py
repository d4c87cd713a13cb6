"""Importing from a local server in dbt Cloud's place. The variables always name that server."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml

from riverhead.alerts.send import send_alerts
from riverhead.artifacts import files
from riverhead.domain.errors import RiverheadError
from riverhead.integrations.dbt_cloud import api
from riverhead.integrations.dbt_cloud.account import account_of
from riverhead.integrations.dbt_cloud.importer import import_dbt_cloud
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.server import dbt_cloud_poller
from tests.support.dbt_cloud import (
    ACCOUNT,
    CANCELLED,
    ERROR,
    NIGHTLY,
    PRODUCTION,
    PROJECT,
    RUNNING,
    TOKEN,
    dbt_cloud,
    step,
)
from tests.support.helpers import cli, column, contents, count, failing
from tests.support.project import START, at, shop, with_catalog
from tests.support.runs import Pipeline, when
from tests.support.serving import command_serving, do_chores, until

LATE = ["The job nightly is late"]
TIMED_OUT = "This run timed out after running for 1 hour, which exceeded the configured timeout of 3600 seconds."


@pytest.fixture(autouse=True)
def cloud(monkeypatch, clean_surroundings):
    monkeypatch.setattr(api, "_RETRY_DELAYS", (0, 0))
    with dbt_cloud() as server:
        for name, value in server.environ.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def pull(warnings):
    def pull(now=at(100), project=None, env=None, **options):  # noqa: B008
        context = Context(project=project, environment=env, warn=warnings.append, clock=lambda: now)
        return import_dbt_cloud(context, **options)

    return pull


@pytest.fixture
def nightly(local, cloud, pull):
    """Its runs are at two, and `late` imports and then checks lateness."""

    class Nightly(Pipeline):
        def nights(self, days, hour=2.0, **options):
            for day in days:
                cloud.run(self.artifacts(when(day, hour), job=None), git_sha="same", **options)
            return self

        def late(self, time):
            assert pull(time).errors == []
            return self.check(time)

    cloud.job(NIGHTLY, "nightly", cron="0 2 * * *")
    return Nightly(local).chain()


def ids(report):
    return [run.id for run in report.runs]


def scopes(riverhead):
    return [f"{scope.project}/{scope.environment}" for scope in riverhead.status().scopes]


def settings(**written):
    Path("riverhead.yml").write_text(yaml.safe_dump(written))


def hours_ago(hours):
    return (datetime.now(UTC) - START) / timedelta(hours=1) - hours


def clone_failure(logs="fatal: Could not read from remote repository."):
    return step(status=ERROR, logs=logs) | {"name": "Clone git repository"}


def test_a_step_of_dbt_v2_has_its_flags_and_its_error_from_the_api(local, cloud, pull):
    project = shop()
    project.dbt_version = "2.0.0-beta.2"
    cloud.run(project.build({"unique_orders_id": "fail"}))
    cloud.run(step(project.build(), "dbt build --empty"))
    aborted = project.run({"orders": {"status": "error", "message": "Compilation Error"}})
    cloud.run(step(aborted, logs="Ref 'nowhere' not found"))
    assert pull().errors == []
    assert sorted(failing(local)) == ["nightly", "unique_orders_id"]
    assert "Ref 'nowhere' not found" in failing(local)["nightly"].message


def test_every_step_of_a_run_is_recorded_once_with_what_the_api_knows(riverhead, store, cloud, pull, warnings):
    project = shop()
    steps = [
        project.run({"raw_orders": "pass"}, which="freshness"),
        project.run({"orders": "success", "revenue": "success"}, which="run", env={"JOB_NAME": "stale"}),
        project.run({"unique_orders_id": "fail"}, which="test"),
        with_catalog(project.run({"orders": "success"}, which="generate"), project, orders=["id", "total"]),
    ]
    key = cloud.run(*steps, status=ERROR, git_sha="abc123", trigger={"cause": "From the UI", "cause_category": "ui"})
    [run] = pull().runs
    assert (run.id, run.job, run.status, run.project, run.environment) == (
        key,
        "nightly",
        "error",
        "shop",
        "Production",
    )

    rows = riverhead.sql("select * from dbt_invocations order by run_completed_at")
    assert [row["command"] for row in rows] == ["freshness", "run", "test", "generate"]
    pages = f"{cloud.url}/deploy/{ACCOUNT}/projects/{PROJECT}"
    told = {"job_id": str(NIGHTLY), "job_name": "nightly", "job_run_id": str(key), "orchestrator": "dbt_cloud"}
    told |= {"job_url": f"{pages}/jobs/{NIGHTLY}", "job_run_url": f"{pages}/runs/{key}", "git_sha": "abc123"}
    told |= {"cause": "From the UI", "cause_category": "manual", "env": "Production", "env_id": str(PRODUCTION)}
    assert [{name: row[name] for name in told} for row in rows] == [told] * 4
    ends = column(riverhead, "select ends_job_run from invocations order by finished_at")
    assert list(map(bool, ends)) == [False, False, False, True]
    assert (list(failing(riverhead)), count(riverhead, "catalog_tables")) == (["unique_orders_id"], 1)
    assert (count(riverhead, "job_runs"), len(cloud.downloads("manifest")), warnings) == (1, 1, [])

    before, downloads = contents(store), cloud.downloads()
    assert (pull().runs, pull(days=30).runs, cloud.downloads()) == ([], [], downloads)
    assert contents(store) | {"cursors": None} == before | {"cursors": None}
    assert TOKEN not in repr(contents(store))


def test_the_command_takes_flags_and_prints_lines_or_json(local, cloud):
    project = shop()
    first = cloud.run(project.build(hour=hours_ago(5)))
    flags = ("--account-id", ACCOUNT, "--url", f"{cloud.url}/deploy/{ACCOUNT}/projects/", "--job-id", NIGHTLY)
    wrong = {"DBT_CLOUD_ACCOUNT_ID": "1", "DBT_CLOUD_HOST_URL": "not a URL"}
    done = cli("import", "dbt-cloud", *flags, "--env", "prod", env=wrong)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(f"shop/prod: nightly, run {first}, ")
    assert done.stdout.endswith("UTC: success\nimported 1 run\n")

    second = cloud.run(project.build(hour=hours_ago(4)))
    report = json.loads(cli("import", "dbt-cloud", "--json", env={"DBT_CLOUD_HOST_URL": f"{cloud.url}/api"}).stdout)
    assert [(run["id"], run["environment"]) for run in report.pop("runs")] == [(second, "prod")]
    assert report == {"waiting": 0, "errors": []}

    refused = cli("import", "dbt-cloud", env={"DBT_CLOUD_TOKEN": "dbtc_revoked-secret"})
    assert (refused.returncode, "status 401" in refused.stderr, "DBT_CLOUD_TOKEN" in refused.stderr) == (2, True, True)
    assert "revoked-secret" not in refused.stdout + refused.stderr


@pytest.mark.parametrize(
    ("variables", "written", "said"),
    [
        ({"DBT_CLOUD_ACCOUNT_ID": ""}, {}, "missing account id"),
        ({"DBT_CLOUD_ACCOUNT_ID": "ab123"}, {}, "must be the number"),
        ({"DBT_CLOUD_TOKEN": " "}, {}, "set DBT_CLOUD_TOKEN"),
        ({"DBT_CLOUD_TOKEN": "secret\nmore"}, {}, "another invalid character"),
        ({}, {"token_variable": "OTHER"}, "set OTHER"),
        ({}, {"token_variable": "dbtc_secret"}, "not hold the token itself"),
        ({"DBT_CLOUD_HOST_URL": "ftp://127.0.0.1:{port}"}, {}, "write it like https"),
        ({"DBT_CLOUD_HOST_URL": "http://me:secret@127.0.0.1:{port}"}, {}, "no user or password"),
        ({}, {"jobs": [99]}, "job 99 was not found"),
        ({}, {"projects": [99]}, "no jobs were found in project 99"),
    ],
)
def test_a_mistake_is_named_and_shows_no_secret(local, cloud, pull, monkeypatch, variables, written, said):
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(port=cloud.server_port))
    settings(dbt_cloud=written)
    with pytest.raises(RiverheadError, match=said) as raised:
        pull()
    assert "secret" not in str(raised.value)


def test_the_token_does_not_follow_a_redirect_to_another_origin(local, cloud, pull):
    cloud.run(shop().build())
    with dbt_cloud() as other:
        cloud.faults["run_results"] = 302, {"Location": f"{other.url}/file"}
        assert pull().waiting == 1
    assert other.authorizations == [None]


def test_pages_of_jobs_and_runs_are_read_to_their_ends(local, cloud, pull):
    project = shop()
    for key in range(100, 220):
        cloud.job(key, f"job {key}")
    for minute in range(205):
        cloud.run(at=at(minute / 60), status=CANCELLED, started_at=None, prepared=False)
    later, earlier = cloud.run(project.build(hour=9), job=219), cloud.run(project.build(hour=8))
    assert ids(pull()) == [earlier, later]
    assert len([each for each in cloud.requests if "/runs/?" in each]) == 3


def test_no_run_is_missed_for_finishing_late_being_listed_late_or_joining_the_filter(local, cloud, pull):
    project = shop()
    cloud.job(32, "hourly")
    slow = cloud.run(at=at(0), status=RUNNING)
    too_old, other = cloud.run(project.build(hour=-60), job=32), cloud.run(project.build(hour=1), job=32)
    quick = cloud.run(project.build(hour=5))
    settings(dbt_cloud={"jobs": [NIGHTLY], "days": 2})
    assert ids(pull(at(6))) == [quick]

    cloud.run(project.build(hour=7), id=slow)
    unlisted = cloud.run(project.build(hour=4.5))
    assert ids(pull(at(8))) == [unlisted, slow]
    settings(dbt_cloud={"days": 2})
    assert ids(pull(at(9))) == [other]
    during_a_long_pause = cloud.run(project.build(hour=10))
    assert ids(pull(at(500))) == [during_a_long_pause]
    assert ids(pull(at(500), days=40)) == [too_old]


def test_a_manifest_is_fetched_for_a_new_commit_other_vars_or_a_new_day(local, cloud, pull):
    project = shop()
    cloud.run(project.build(hour=0), git_sha="one")
    cloud.run(project.build({"orders": "error"}, hour=1), git_sha="one")
    assert (len(pull().runs), len(cloud.downloads("manifest")), list(failing(local))) == (2, 1, ["orders"])
    cloud.run(project.model("stock").build(hour=2), git_sha="two")
    cloud.run(step(project.build(hour=3), "dbt build --vars '{a: 1}'"), git_sha="two")
    cloud.run(project.build(hour=4), git_sha="two")
    cloud.run(project.build(hour=5), git_sha="two")
    cloud.run(project.build(hour=29), git_sha="two")
    assert (len(pull().runs), len(cloud.downloads("manifest"))) == (5, 5)
    assert (count(local, "dbt_models"), failing(local)) == (3, {})


def test_projects_and_environments_of_one_name_overwrite_nothing(local, cloud, pull):
    cloud.environments |= {22: "Staging", 23: "Production"}
    cloud.job(32, "staging", environment=22)
    cloud.job(33, "nightly", project=12, environment=23)
    cloud.run(shop().build({"unique_orders_id": "fail"}, hour=1))
    cloud.run(shop(schema="staging").build(hour=2), job=32)
    cloud.run(shop().build(hour=3), job=33)
    pull()
    assert scopes(local) == ["shop/Production", "shop/Staging", "shop-12/Production"]
    assert list(failing(local)) == ["unique_orders_id"]

    cloud.environments[PRODUCTION] = "Live"
    cloud.run(shop().build(hour=4))
    assert ([run.environment for run in pull().runs], failing(local)) == (["Production"], {})


def test_one_name_for_several_is_refused_and_not_kept(local, cloud, pull, monkeypatch):
    cloud.environments[22] = "Staging"
    cloud.job(32, "other", project=12, environment=22)
    cloud.run(shop().build(hour=1))
    cloud.run(shop().build(hour=2), job=32)
    with pytest.raises(RiverheadError, match=r"projects 11, 12 would all be recorded as .* omit --project"):
        pull(project="one")
    monkeypatch.setenv("RIVERHEAD_ENV", "one")
    for attempt in (pull, lambda: dbt_cloud_poller.poll(Context(serving=True, clock=lambda: at(3)))):
        with pytest.raises(RiverheadError, match=r"environments 21, 22 would all be recorded as .*RIVERHEAD_ENV"):
            attempt()
    monkeypatch.delenv("RIVERHEAD_ENV")
    assert (len(pull().runs), scopes(local)) == (2, ["shop/Production", "shop-12/Staging"])


def test_pull_requests_and_a_job_that_is_long_gone_leave_the_name_free(local, cloud, pull):
    cloud.environments |= {22: "CI", 23: "Old"}
    cloud.job(32, "ci", environment=22, job_type="ci")
    cloud.job(33, "deleted", environment=23, state=2)
    cloud.run(shop().build(hour=1))
    cloud.run(shop().build(hour=2), job=32)
    assert [(run.environment, run.history_only) for run in pull(env="prod").runs] == [("prod", False), ("prod", True)]
    cloud.run(shop().build(hour=3), job=33)
    with pytest.raises(RiverheadError, match="environments 21, 23"):
        pull(env="prod")


def test_ci_runs_are_history_only_and_a_merge_run_counts(local, cloud, pull):
    project = shop()
    cloud.job(32, "ci", job_type="ci")
    cloud.job(33, "merge", job_type="merge")
    cloud.run(project.build({"orders": "error"}), job=32, trigger={"github_pull_request_id": 7})
    cloud.run(clone_failure(), job=32, at=at(2), prepared=False)
    cloud.run(project.build({"orders": "error"}, hour=3), trigger={"schema_override": "trial"})
    cloud.run(project.build({"revenue": "error"}), job=33, trigger={"github_pull_request_id": 7})
    runs = pull().runs
    assert [(run.environment, run.history_only) for run in runs] == [("pull-requests", True)] * 3 + [
        ("Production", False)
    ]
    assert list(failing(local)) == ["revenue"]
    assert column(local, "select pull_request_id from invocations order by finished_at") == ["7", None, None, None]


def test_a_first_run_that_died_fails_its_job_in_the_right_project_until_it_works(riverhead, cloud, pull):
    cloud.jobs[NIGHTLY]["execute_steps"] = ["dbt source freshness -s source:raw"]
    cloud.run(clone_failure(f"\x1b[31mfatal: no access with {TOKEN}\x00"), at=at(0), prepared=False)
    checked = step(shop().run({"raw_orders": "pass"}, which="freshness", hour=30), "dbt source freshness -s source:raw")
    later = cloud.run(checked, finished_at=None, status=RUNNING)
    assert [run.status for run in pull(at(1)).runs] == ["error"]
    assert scopes(riverhead) == ["shop/Production"]
    assert failing(riverhead)["nightly"].message.startswith("fatal: no access with *****")

    cloud.run(checked, id=later)
    assert (ids(pull()), failing(riverhead)) == ([later], {})


def test_a_project_that_never_had_a_manifest_is_named_after_dbt_clouds(local, cloud, pull, warnings):
    cloud.run(at=at(0), status=ERROR, prepared=False, status_message="The connection is missing.")
    pull()
    assert (scopes(local), "--project" in warnings[0]) == (["web_shop/Production"], True)
    assert failing(local)["nightly"].message.startswith("The connection is missing.")
    cloud.run(shop().build())
    assert (len(pull().runs), scopes(local), failing(local)) == (1, ["web_shop/Production"], {})


def test_a_step_that_died_is_not_taken_for_the_one_before_it(local, cloud, pull):
    logs = "Running with dbt\n06:00:01  Encountered an error:\nParsing Error\n  bad YAML near hunter2-hunter2"
    died = step(command="dbt test --vars '{password: hunter2-hunter2}'", status=ERROR, logs=logs)
    cloud.run(shop().build(), died, step(command="dbt docs generate", status=CANCELLED), status=ERROR)
    pull()
    assert column(local, "select command from dbt_invocations order by run_completed_at") == ["build", "test"]
    assert failing(local)["nightly"].message.startswith("Parsing Error")
    assert "hunter2" not in repr(local.sql("select * from invocations"))


def test_a_timeout_fails_the_job_and_a_cancellation_by_hand_does_not(local, cloud, pull):
    project, interrupted = shop(), step(command="dbt test", status=CANCELLED)
    cloud.run(project.build(hour=0), interrupted, status_message="This run was cancelled by a user.")
    assert ([run.status for run in pull().runs], failing(local)) == (["cancelled"], {})
    cloud.run(interrupted, at=at(2), status_message=TIMED_OUT)
    cloud.run(interrupted, at=at(3))
    assert [run.status for run in pull().runs] == ["error"]
    assert failing(local)["nightly"].message.startswith(TIMED_OUT)


def test_a_models_own_timeout_fails_no_job_and_a_real_one_after_a_failed_checkbox_does(local, cloud, pull):
    project, unrun = shop(), step(command="dbt test", status=CANCELLED)
    said = "Database Error in model orders: canceling statement due to statement timeout"
    cloud.run(project.build({"orders": "error"}, hour=1), unrun, status=ERROR, status_message=said)
    pull()
    assert list(failing(local)) == ["orders"]
    cloud.run(project.run({"raw_orders": "error"}, which="freshness", hour=2), unrun, status_message=TIMED_OUT)
    pull()
    assert failing(local)["nightly"].message.startswith(TIMED_OUT)


def test_a_checkbox_that_failed_in_a_successful_run_fails_no_job(local, cloud, pull):
    project = shop()
    stale = project.run({"raw_orders": "error"}, which="freshness")
    cloud.run(stale, project.build(), step(command="dbt docs generate", status=ERROR), status=10)
    pull()
    assert [failure.kind for failure in failing(local).values()] == ["source_freshness"]


def test_a_run_that_has_just_ended_waits_for_its_artifacts(local, cloud, pull):
    key = cloud.run(step(command="dbt build"), at=at(1))
    assert (pull(at(1.01)).waiting, scopes(local)) == (1, [])
    cloud.run(shop().build(hour=1), id=key)
    assert (ids(pull(at(1.02))), count(local, "model_run_results")) == ([key], 2)


@pytest.mark.parametrize(("headers", "minutes"), [({}, 5), ({"Retry-After": "1200"}, 20)])
def test_a_lock_out_stops_the_import_and_no_request_is_made_during_it(local, cloud, pull, headers, minutes):
    project = shop()
    first, second = cloud.run(project.build()), cloud.run(project.build())
    cloud.faults[f"{second}/artifacts"] = [(429, headers)]
    report, asked = pull(at(9)), len(cloud.requests)
    assert (ids(report), report.waiting, "no requests until" in report.errors[0]) == ([first], 1, True)
    assert (pull(at(9 + (minutes - 1) / 60)).errors, len(cloud.requests)) == (report.errors, asked)
    assert ids(pull(at(9 + minutes / 60))) == [second]


def test_passing_faults_are_tried_again(local, cloud, pull):
    key = cloud.run(shop().build())
    cloud.faults |= {"/jobs/": [(502, {}), (503, {})], "manifest": [(429, {"Retry-After": "0"})]}
    report = pull()
    assert (ids(report), report.errors, count(local, "dbt_models")) == ([key], [], 2)


def test_an_outage_skips_no_run_and_one_broken_download_is_given_up(local, cloud, pull):
    project = shop()
    keys = [cloud.run(project.build()) for _ in range(2)]
    cloud.faults["/artifacts/"] = 500, {}
    assert [(report.runs, report.waiting) for report in map(pull, (at(9), at(12), at(999)))] == [([], 2)] * 3
    cloud.faults.clear()
    assert ids(pull(at(999))) == keys

    broken, after = cloud.run(project.build({"orders": "error"})), cloud.run(project.run({"revenue": "success"}))
    cloud.faults[f"{broken}/artifacts/manifest"] = 500, {}
    assert [pull(at(hour)).waiting for hour in (1_000, 1_000.2)] == [2, 2]
    report = pull(at(1_000.6))
    assert (ids(report), list(failing(local))) == ([broken, after], ["orders"])
    assert [error.partition(" failures: ")[0] for error in report.errors] == [
        f"run {broken}, step 4/manifest.json: skipped after repeated"
    ]


def test_a_forbidden_project_holds_up_no_other_and_loses_no_run(alerting, cloud, pull):
    cloud.environments[22] = "Production"
    cloud.job(32, "other", project=12, environment=22)
    other = shop(name="other")
    forbidden = [cloud.run(other.build(hour=hour), job=32) for hour in (0, 1)]
    cloud.faults = {f"{key}/artifacts": (403, {}) for key in forbidden}
    for hour in (2, 8):
        key = cloud.run(alerting.build({"unique_orders_id": "fail"}, hour=hour))
        report = pull(at(hour + 3))
        [error] = report.errors
        assert (ids(report), report.waiting, "job 32" in error, "status 403" in error) == ([key], 2, True, True)
        alerting.send(hour + 3)
        assert alerting.events() == [("opened", "orders")]
    cloud.faults.clear()
    report = pull(at(12))
    assert (ids(report), report.errors) == (forbidden, [])


@pytest.mark.parametrize("second_job", [NIGHTLY, 32])
def test_two_broken_runs_are_given_up_together_and_once(local, cloud, pull, second_job):
    project = shop()
    cloud.job(32, "other")
    cloud.run(at=at(0.9), status=CANCELLED)  # it is whole and leaves nothing, which must not begin the wait anew
    broken = [cloud.run(project.build(hour=1), job=job, artifacts_saved=False) for job in (NIGHTLY, second_job)]
    sound = cloud.run(project.build(hour=1.2))
    cloud.faults = {f"runs/{key}/": (500, {}) for key in broken}
    assert pull(at(1.3)).waiting == 3
    report = pull(at(1.9))
    assert (ids(report), report.waiting, len(report.errors)) == ([sound], 0, 2)
    later = cloud.run(project.build(hour=1.95))
    report = pull(at(2))
    assert (ids(report), report.errors) == ([later], [])
    cloud.faults.clear()
    assert ids(pull(at(3), days=1)) == broken


def test_stuck_jobs_do_not_use_up_a_servers_polls(local, cloud, warnings, monkeypatch):
    monkeypatch.setattr(dbt_cloud_poller, "_SLICE", timedelta(seconds=-1))
    for job in (32, 33):
        cloud.job(job, "stuck")
        cloud.faults[f"runs/{cloud.run(shop().build(hour=0), job=job)}/"] = 500, {}
    cloud.run(shop().build(hour=1))
    context = Context(serving=True, warn=warnings.append, clock=lambda: at(2))
    assert [dbt_cloud_poller.poll(context), dbt_cloud_poller.poll(context)] == [True, True]
    with pytest.raises(RiverheadError, match="job 32 and 1 other job are postponed"):
        dbt_cloud_poller.poll(context)
    assert count(local, "invocations") == 1


def test_an_unreadable_or_huge_artifact_is_reported_once_and_the_rest_counts(local, cloud, pull, monkeypatch):
    project = shop()
    truncated, huge = step(project.build()), step(project.build({"orders": "error"}))
    truncated["files"]["run_results.json"] = truncated["files"]["run_results.json"][:300]
    huge["files"]["manifest.json"] += b" " * 2 * 1024**2
    monkeypatch.setattr(files, "MAX_BYTES", 1024**2)
    keys = [cloud.run(truncated), cloud.run(huge)]
    report = pull()
    assert report.errors[0].startswith(f"run {keys[0]}, step 4/run_results.json: truncated")
    assert report.errors[1] == f"run {keys[1]}, step 4/manifest.json: the response is larger than the limit of 1 MiB"
    assert (ids(report), list(failing(local)), pull().errors) == (keys, ["orders"], [])


def test_the_schedule_holds_from_the_first_run_and_only_up_to_the_last_poll(nightly, cloud, pull):
    nightly.settings(monitoring={"defaults": {"timezone": "Asia/Tokyo"}})
    assert nightly.nights([-1]).late(when(0, 1)) == []
    assert nightly.metrics()[f"{NIGHTLY}.job_duration"].value == pytest.approx(180, rel=0.1)
    nightly.nights([0])
    cloud.faults["."] = 503, {}
    assert (len(pull(when(0, 7)).errors), nightly.check(when(0, 7))) == (1, [])
    cloud.faults.clear()
    assert [nightly.late(time) for time in (when(0, 8), when(1, 3), when(1, 4))] == [[], [], LATE]
    assert "`0 2 * * *` in UTC" in failing(nightly.riverhead)["nightly.job_lateness"].message


POLL = ["dbt Cloud cannot be polled"]


def lateness(riverhead, time):
    return {result.name: result.outcome for result in riverhead.monitor(as_of=time).results}


def test_a_refused_token_is_one_incident_until_polling_works_again(riverhead, cloud, pull, receiver):
    shop = Pipeline(riverhead).chain().settings(alerts={"channels": {"hook": receiver.channel("webhook")}})
    for job, name in ((NIGHTLY, "nightly"), (32, "other")):
        cloud.job(job, name, cron="0 2 * * *")
        for day in range(-1, 11):
            cloud.run(shop.artifacts(when(day), job=None), job=job, git_sha="same")
    later = {key: cloud.runs.pop(key) for key, run in list(cloud.runs.items()) if run["finished_at"] > when(0, 0)}
    pull(when(-1, 7))
    cloud.faults["."] = 401, {}
    for day in (-1, 0, 10):
        pull(when(day, 8))
        assert set(lateness(riverhead, when(day, 8)).values()) == {"error"}
    [incident] = riverhead.incidents()
    assert [incident.title] == POLL and "2 jobs" in incident.reasons[0] and "status 401" in incident.reasons[1]
    assert cli("status").returncode == 1

    cloud.faults.clear()
    cloud.runs |= later
    assert (pull(when(10, 9)).errors, shop.titles()) == ([], [])
    assert set(lateness(riverhead, when(10, 9)).values()) == {"pass"}
    assert [body["event"] for body in receiver.got["webhook"]] == ["opened", "resolved"]
    assert len(shop.history()) == 1


@pytest.mark.parametrize("fault", [r"/jobs/", r"/artifacts/"])
def test_an_outage_is_an_incident_once_it_lasts(nightly, cloud, pull, fault):
    assert nightly.nights([-1]).late(when(0, 1)) == []
    nightly.nights([0])
    cloud.faults[fault] = 503, {}
    pull(when(0, 7))
    assert (lateness(nightly.riverhead, when(0, 7)), nightly.titles()) == ({"nightly.job_lateness": "skipped"}, [])
    pull(when(0, 8))
    assert nightly.check(when(0, 8)) == POLL
    cloud.faults.clear()
    assert nightly.late(when(0, 9)) == []
    cloud.faults["."] = 503, {}
    pull(when(0, 10))
    assert nightly.check(when(0, 10)) == []


def test_an_import_that_has_stopped_is_an_incident_that_can_be_dismissed(nightly):
    assert nightly.nights([0]).late(when(0, 7)) == []
    assert [nightly.check(when(day, 7)) for day in (1, 2)] == [[], POLL]
    cli("incidents", "resolve", 1)
    assert (lateness(nightly.riverhead, when(5)), nightly.titles()) == ({"nightly.job_lateness": "error"}, [])


def test_a_server_that_has_lost_its_token_says_so(nightly, monkeypatch):
    assert nightly.settings(dbt_cloud={"account_id": ACCOUNT}).nights([0]).late(when(0, 7)) == []
    monkeypatch.delenv("DBT_CLOUD_TOKEN")
    for hour in (8, 9):
        with pytest.raises(RiverheadError, match="set DBT_CLOUD_TOKEN"):
            dbt_cloud_poller.poll(Context(serving=True, clock=lambda hour=hour: when(0, hour)))
    assert nightly.titles() == POLL


def test_a_late_run_is_an_incident_but_not_in_a_first_import(nightly):
    assert nightly.nights([-3, -2, -1], hour=9).late(when(-1, 9.5)) == []
    assert nightly.history() == []
    assert nightly.nights([0], hour=9).late(when(0, 20)) == []
    assert nightly.history() == [(str(NIGHTLY), ["nightly.job_lateness"], "recovered")]


def test_an_import_that_another_overtakes_keeps_what_that_one_learned(nightly, pull, monkeypatch):
    list_jobs = api.CloudApi.jobs

    def overtaken(self):
        monkeypatch.setattr(api.CloudApi, "jobs", list_jobs)
        assert len(pull(when(0, 1)).runs) == 1
        return list_jobs(self)

    monkeypatch.setattr(api.CloudApi, "jobs", overtaken)
    nightly.nights([-1])
    assert (pull(when(0, 1)).runs, nightly.late(when(0, 7))) == ([], LATE)


def test_the_settings_beat_the_schedule_or_add_to_it(nightly):
    nightly.settings({"select": "name = 'nightly'", "job_lateness": {"grace": "10 minutes"}})
    assert nightly.nights([-1]).late(when(0, 2.3)) == LATE
    nightly.settings({"select": "name = 'nightly'", "job_lateness": "0 2 * * 0"})
    assert nightly.late(when(0, 9)) == []


@pytest.mark.parametrize("change", ["switched off", "deleted", "deactivated", "unlisted"])
def test_a_job_that_will_not_run_again_is_not_expected(nightly, cloud, change):
    cloud.job(32, "other")
    assert nightly.nights(range(-7, 0)).late(when(0, 7)) == LATE
    if change == "unlisted":
        del cloud.jobs[NIGHTLY]
    else:
        fields = {"deleted": {"state": 2}, "deactivated": {"deactivated": True}}
        cloud.jobs[NIGHTLY] |= fields.get(change, {"triggers": {"schedule": False}})
    assert [nightly.late(when(day, 8)) for day in (0, 5)] == [[], []]


def test_a_job_that_another_tool_starts_has_its_schedule_learned(nightly, cloud):
    cloud.job(NIGHTLY, "nightly")
    assert [nightly.nights(range(-7, 0)).late(when(0, 1)), nightly.late(when(0, 7))] == [[], LATE]


def test_a_new_schedule_asks_for_no_runs_in_the_past(nightly, cloud, warnings):
    assert nightly.nights([0]).late(when(0, 11)) == []
    cloud.job(NIGHTLY, "nightly", cron="0 * * * *")
    assert [nightly.late(when(0, hour)) for hour in (12.2, 13.5, 14)] == [[], [], LATE]
    cloud.job(NIGHTLY, "nightly", cron="every so often")
    assert (nightly.late(when(0, 15)), "invalid cron expression" in warnings[-1]) == ([], True)


def test_the_past_is_not_alerted_even_while_the_import_is_half_done(alerting, cloud, pull):
    cloud.run(alerting.build({"unique_orders_id": "fail"}, hour=0))
    mended = cloud.run(alerting.build({"not_null_stock_id": "fail"}, hour=24))
    cloud.faults[f"{mended}/"] = 500, {}
    assert pull(at(50)).waiting == 1
    [held] = alerting.send(50).held
    assert "runs are not imported yet" in held.reason

    cloud.faults.clear()
    assert (ids(pull(at(51))), alerting.events()) == ([mended], [])
    send_alerts(alerting.context(51))
    assert alerting.events() == [("opened", "stock")]


@pytest.mark.parametrize("afterwards", ["no import", "the job is left out", "the fault lasts"])
def test_a_hold_on_alerts_lapses_unless_the_import_gets_further(alerting, cloud, pull, afterwards):
    cloud.job(32, "other")
    keys = [cloud.run(alerting.build({"unique_orders_id": "fail"}, hour=hour)) for hour in range(3)]
    for hour, key in ((10, keys[1]), (10.9, keys[2])):
        cloud.faults = {f"runs/{key}/": (429, {"Retry-After": "60"})}
        assert len(pull(at(hour)).runs) == 1
    assert (len(alerting.send(11.5).held), alerting.events()) == (1, [])
    if afterwards != "no import":
        pull(at(12), jobs=[32] if afterwards == "the job is left out" else [])
    alerting.send(12)
    assert alerting.events() == [("opened", "orders")]


def test_the_accounts_variable_alone_starts_no_poll(local, monkeypatch):
    monkeypatch.delenv("DBT_CLOUD_TOKEN")
    assert (dbt_cloud_poller.claim(Context(serving=True)), account_of(Workspace(Context()))) == (False, None)
    settings(dbt_cloud={"account_id": ACCOUNT})
    assert dbt_cloud_poller.claim(Context(serving=True))
    with pytest.raises(RiverheadError, match="set DBT_CLOUD_TOKEN"):
        dbt_cloud_poller.poll(Context(serving=True))


def test_one_server_at_a_time_polls(riverhead):
    def server(minutes):
        return Context(serving=True, clock=lambda: at(minutes / 60))

    assert [dbt_cloud_poller.claim(server(minutes)) for minutes in (0, 1, 2)] == [True, False, True]  # the claim lapsed
    dbt_cloud_poller.finish(server(2), None, has_more=True)
    assert dbt_cloud_poller.claim(server(2))
    dbt_cloud_poller.finish(server(3), None, has_more=False)
    assert [dbt_cloud_poller.claim(server(minutes)) for minutes in (7, 8)] == [False, True]


def test_a_long_poll_is_cut_up_and_only_the_latest_run_brings_chores(alerting, cloud, warnings, monkeypatch):
    monkeypatch.setattr(dbt_cloud_poller, "_SLICE", timedelta(seconds=-1))
    cloud.run(alerting.build({"not_null_stock_id": "fail"}, hour=0))
    cloud.run(alerting.build({"unique_orders_id": "fail"}, hour=48))
    context = Context(serving=True, warn=warnings.append, clock=lambda: at(48.1))
    for has_more, chores, events in ((True, 0, []), (False, 1, [("opened", "orders")])):
        assert dbt_cloud_poller.poll(context) is has_more
        assert count(alerting.riverhead, "chores where invocation_id <> ''") == chores
        do_chores(Path.cwd(), warnings, clock=context.clock)
        assert alerting.events() == events


def test_a_server_on_an_empty_store_shows_a_failing_poll_and_then_imports_and_alerts(local, cloud, receiver, capfd):
    alerts = {"tests": True, "channels": {"hook": receiver.channel("webhook")}}
    settings(dbt_cloud={"poll_minutes": 0.002}, server={"check_seconds": 1}, alerts=alerts)
    cloud.run(shop().build({"unique_orders_id": "fail"}, hour=hours_ago(0.1)))
    cloud.faults["/jobs/"] = 403, {}
    with command_serving() as client:
        until(lambda: "because the last poll failed" in client.get("/").text and len(cloud.requests) > 2)
        cloud.faults.clear()
        until(lambda: receiver.events() and "Last poll of dbt Cloud" in client.get("/").text)
    assert receiver.events() == [("opened", "orders")]
    assert capfd.readouterr().err.count("poll of dbt Cloud failed") == 1
