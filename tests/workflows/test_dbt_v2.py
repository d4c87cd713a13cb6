"""Recording, the gate and the stub, around real dbt v2."""

import json
import shutil
import signal
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace as Stub

import pytest
import yaml

from riverhead import uploader
from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.discovery import find_sets
from riverhead.artifacts.recording import RecordingReader
from riverhead.artifacts.run_folders import RunFolders
from tests.support.dbt_v2 import DUPLICATE, FILES, PROPERTIES, execute, program, remove, write_project
from tests.support.helpers import COMMAND, cli, column, count, failing, grouped
from tests.support.init_project import commit, read, write
from tests.support.serving import serving

pytestmark = pytest.mark.dbt
BAD_REF = {"models/bad.sql": "select * from {{ ref('nowhere') }}"}
SLOW = {"models/slow.sql": "select sum(hash(i)) as n from range(100000000000) r(i), {{ ref('prices') }}"}
DUPLICATES = [("orders", ["unique_sales_id"])]


@pytest.fixture(autouse=True)
def project(local):
    program()
    write_project()


@pytest.fixture
def run(local):
    return lambda *arguments, **options: local.run([program(), *arguments], **options)


def dbt(*arguments):
    return subprocess.run([program(), *arguments], capture_output=True, text=True, timeout=300)


def recording(folder="target"):
    [artifacts] = find_sets([Path(folder)], pytest.fail)
    return RecordingReader(None, None, {}, {}, pytest.fail, pytest.fail).read(artifacts)[0]


def last(local, columns):
    return tuple(local.sql(f"select {columns} from invocations order by finished_at desc limit 1")[0].values())


def test_a_failure_is_sampled_and_traced_and_an_empty_build_does_not_resolve_it(local, run):
    execute(DUPLICATE)
    assert run("build") == 1
    assert failing(local)["unique_sales_id"].message == "Got 1 result, configured to fail if != 0"
    assert column(local, "select result_row from test_result_rows") == ['{"unique_field": 2, "n_records": 2}']
    found = local.incident(1).investigation
    assert (found.state, found.origin) == ("confirmed", "source.shop.raw.orders")

    assert run("build", "--empty", "--full-refresh", "--vars", "{region: eu, api_key: hunter2hunter2}") == 0
    assert last(local, "trial, full_refresh, vars") == (True, True, '{"region": "eu", "api_key": "*****"}')
    assert grouped(local) == DUPLICATES

    assert dbt("build", "--empty").returncode == 0
    local.ingest("target")
    assert (count(local, "invocations"), last(local, "trial"), grouped(local)) == (3, (True,), DUPLICATES)


def test_columns_have_only_their_own_meta_and_tags(local, run):
    assert run("build") == 0
    nodes = recording().manifest.nodes
    assert [(c.name, c.tags, c.meta) for c in nodes["model.shop.sales"].definition.columns] == [
        ("id", (), {}),
        ("amount", ("money",), {"unit": "euro"}),
    ]
    assert [c.tags for c in nodes["source.shop.raw.orders"].definition.columns] == [(), ("pii",)]
    checked = local.sql("select test_name, status from elementary_test_results where test_type != 'dbt_test'")
    assert sorted(tuple(row.values()) for row in checked) == [("raw.orders.volume", "pass"), ("sales.volume", "pass")]
    # dbt v2 reports 0 rows for every table, and a skip for every ephemeral model.
    built = local.sql("select name, rows_affected from dbt_run_results where resource_type = 'model' order by name")
    assert [tuple(row.values()) for row in built] == [("prices", None), ("sales", None)]


def test_a_run_starts_when_dbt_did_whatever_the_sum_of_its_nodes():
    dbt("run")
    results, manifest = (json.loads(read(f"target/{name}.json")) for name in ("run_results", "manifest"))
    write({"target/run_results.json": json.dumps(results | {"elapsed_time": 51})})

    def seconds_from(text):
        return abs(recording().invocations[0].started_at - datetime.fromisoformat(text[:26] + "+00:00")).total_seconds()

    assert seconds_from(manifest["metadata"]["invocation_started_at"]) < 1e-5
    remove("target/manifest.json")
    assert seconds_from(min(step["started_at"] for each in results["results"] for step in each["timing"])) < 1e-5


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_a_parse_error_is_the_jobs_failure_in_dbts_words(local, run, log_format):
    write(BAD_REF)
    assert run("build", "--log-format", log_format) == 1
    [(name, failure)] = failing(local).items()
    assert (name, count(local, "dbt_run_results")) == ("dbt build", 0)
    assert failure.message.startswith("Ref 'nowhere' not found") and failure.message.endswith("models/bad.sql:1:15")
    assert recording().invocations[0].error == failure.message

    shutil.rmtree("logs")
    assert recording().invocations[0].error == "dbt stopped before it had run all nodes; its log has the cause"
    remove(*BAD_REF)
    assert (run("build"), failing(local)) == (0, {})


def test_a_cosmos_task_uploads_the_error_from_the_log(local):
    assert dbt("build").returncode == 0
    local.ingest("target")
    write(BAD_REF)
    started_at = datetime.now(UTC)
    dbt("build")
    attempt = Stub(dag_id="nightly", run_id="r1", task_id="all", map_index=-1, try_number=1, start_date=started_at)
    task = Stub(base_cmd=["build"], project_dir=Path.cwd(), profile_config=Stub(target_name="dev"))
    with serving() as server:
        uploader.cosmos_callback(str(Path.cwd()), context={"ti": attempt, "task": task}, url=server.url)
    [failure] = failing(local).values()
    assert "Ref 'nowhere' not found" in failure.message


def test_the_manifest_of_a_project_that_did_not_parse_removes_nothing(local, run):
    execute(DUPLICATE)
    run("build")
    write({"models/schema.yml": PROPERTIES + "  - {name: prices"})
    for command in ("parse", "build"):
        assert dbt(command).returncode == 1
        assert "unique_sales_id" not in read("target/manifest.json")
        local.monitor()
        local.ingest("target")
        assert run(command, "--log-level-file", "off") == 1
        assert DUPLICATES[0] in grouped(local)


def test_failures_that_the_results_misreport_or_omit(local, run):
    microbatch = "incremental_strategy='microbatch', event_time='day', batch_size='year', begin='2026-01-01'"
    unit_test = "{name: keeps, model: copy, given: [{input: ref('prices'), rows: [{id: 1}]}], expect: {rows: [id: 5]}}"
    texts = {
        "tests/broken.sql": "select nope from {{ ref('prices') }}",
        "tests/large.sql": "{{ config(severity='warn', warn_if='>1') }} select * from {{ ref('sales') }} where id > 6",
        "models/batches.sql": f"{{{{ config(materialized='incremental', {microbatch}) }}}} select error('no') as day",
        "models/raises.sql": "{% if execute %}{{ exceptions.raise_compiler_error('my words') }}{% endif %} select 1",
        "models/copy_v1.sql": "select id from {{ ref('prices') }}",
        "models/copy.yml": f"{{models: [{{name: copy, versions: [v: 1]}}], unit_tests: [{unit_test}]}}",
    }
    write(texts)
    assert run("build") == 1
    statuses = local.sql("select unique_id, status from dbt_run_results where status not in ('pass', 'success')")
    assert {row["unique_id"].split(".", 2)[2]: row["status"] for row in statuses} == {
        **{"broken": "error", "large": "warn", "batches": "error", "raises": "error"},
        **{"copy.keeps_v1": "fail", "copy.v1": "skipped"},
    }
    messages = {name: failure.message.splitlines() for name, failure in failing(local).items()}
    assert messages["broken"][1].startswith('  Binder Error: Referenced column "nope"')
    assert messages["large"] == ["Got 2 results, configured to warn if >1"]
    assert messages["batches"][1:] == ["  Invalid Input Error: no"]
    assert messages["raises"][:2] == ["Compilation Error in model raises (models/raises.sql)", "  my words"]
    assert "| 5 -> 1 |" in messages["keeps_v1"]


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_fail_fast_blames_only_what_failed_and_a_retry_is_of_the_same_job(local, run, log_format):
    execute(DUPLICATE)
    write(SLOW)
    assert run("build", "--exclude", "tag:landed", "--fail-fast", "--log-format", log_format) == 1
    assert {each["message"] for each in json.loads(read("target/run_results.json"))["results"]} == {"Compilation Error"}
    assert list(failing(local)) == ["unique_sales_id"]
    write(dict.fromkeys(SLOW, "select 1 as n"))
    execute("delete from raw.orders where id = 2")
    assert (run("retry"), failing(local)) == (0, {})
    assert local.status().scopes[0].last_invocation.job == "dbt build --exclude tag:landed"


def test_an_interrupted_run_fails_only_the_job(local):
    write(SLOW)
    process = subprocess.Popen([*COMMAND, "run", "--", program(), "run"], stdout=subprocess.DEVNULL)
    while not Path("target/run/shop/models/slow.sql").exists():
        assert process.poll() is None
        time.sleep(0.05)
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) != 0
    messages = {name: failure.message for name, failure in failing(local).items()}
    assert messages == {"dbt run": "dbt was stopped by SIGINT before it finished"}


def test_a_run_that_overlaps_another_has_its_own_files(local, run):
    write(BAD_REF)
    argv = [program(), "build"]
    with closing(RunFolders(DbtCommand(argv, {}, Path.cwd()), argv, {})):  # as the other run does
        assert run("build") == 1
        assert failing(local)["dbt build"].message.startswith("Ref 'nowhere' not found")
        remove(*BAD_REF)
        assert (run("build"), failing(local), count(local, "dbt_run_results")) == (0, {}, 3)
    assert len(recording().invocations[0].results) == 3


def test_ingest_finds_the_target_by_its_schemas(local):
    for target in ("prod", "dev"):
        dbt("run", "--target", target)
        assert [each.environment for each in local.ingest("target").recorded] == [target]


@pytest.mark.parametrize("selection", [[], ["--selector", "most"]])
def test_the_gate_leaves_out_what_a_blocking_monitor_feeds(local, run, selection):
    execute("delete from raw.orders")
    assert run("build", *selection, gate=True) == 1
    assert column(local, "select name from dbt_run_results") == ["prices"]
    assert local.status().scopes[0].last_invocation.job == " ".join(["dbt build", *selection])


def test_the_stub_builds_keeps_the_pins_and_its_tests_become_monitors(local, run):
    packages = [commit(f"git/{name}", {"dbt_project.yml": f"name: {name}"}) for name in ("elementary", "other")]
    write({"packages.yml": yaml.safe_dump({"packages": packages})})
    assert dbt("deps").returncode == 0
    commit("git/other", {"newer.txt": ""})
    tests = """
    data_tests:
      - elementary.schema_changes: {name: declared}
      - elementary.volume_anomalies: {name: turned_off, config: {enabled: false}}
      - elementary.not_null_with_context: {name: plain, arguments: {column_name: id}}
"""
    silenced = "flags: {warn_error_options: {silence: [NodeNotFoundOrDisabled]}}, "
    texts = {
        "dbt_project.yml": FILES["dbt_project.yml"].replace("models:", silenced + "models:"),
        "models/schema.yml": PROPERTIES + tests,
        "models/audit.sql": "select * from {{ ref('elementary', 'dbt_models') }}",
    }
    write(texts)
    assert cli("init", "--elementary").stderr == ""
    assert dbt("deps").returncode == 0
    assert not Path("dbt_packages/other/newer.txt").exists()

    assert (run("build", "--warn-error"), failing(local)) == (0, {})
    assert column(local, "select name from dbt_run_results order by 1") == [
        *("audit", "plain", "prices", "sales", "unique_sales_id")
    ]
    checks = " ".join(column(local, "select test_name from elementary_test_results"))
    assert ("declared" in checks, "turned_off" in checks) == (True, False), checks
