"""`riverhead run` around real dbt."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sysconfig
import time
from pathlib import Path

import pytest

from riverhead import Riverhead
from tests.support.helpers import COMMAND, cli, column, count, failing
from tests.support.paths import DBT
from tests.support.project import shop
from tests.support.run_project import FILES, write

pytestmark = pytest.mark.dbt
SLOW_MODEL = """
import pathlib, time
def model(dbt, session):
    first = dbt.ref('first')
    pathlib.Path('started').touch()
    time.sleep(4)
    return first
"""


@pytest.fixture(autouse=True)
def project(local):
    for name, text in FILES.items():
        write(name, text)


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def run(*arguments, **options):
    return cli("run", "--", DBT, *arguments, **options)


def start_slow_build():
    write("models/second.py", SLOW_MODEL)
    process = subprocess.Popen([*COMMAND, "run", "--", DBT, "build"], start_new_session=True, stdout=subprocess.DEVNULL)
    while not Path("started").exists():
        assert process.poll() is None
        time.sleep(0.05)
    return process


@pytest.mark.each_dbt
def test_dbt_is_untouched_and_an_unreachable_store_loses_nothing(local, closed_port):
    def outcome(done):
        files = sorted(map(str, [*Path("target").rglob("*"), *Path("logs").rglob("*")]))
        results = json.loads(Path("target/run_results.json").read_text())["results"]
        shutil.rmtree("target")
        Path("tiny.duckdb").unlink()
        return done.returncode, re.sub(r"[\d.]+ ?", "", done.stdout), files, [r["status"] for r in results]

    program = shutil.which(DBT, path=sysconfig.get_path("scripts")) or DBT
    secret = ["--vars", "{api_key: from-the-command}"]
    alone = outcome(subprocess.run([program, "build", *secret], capture_output=True, text=True))
    watched = run("build", *secret, env={"RIVERHEAD_STORE": f"postgresql://127.0.0.1:{closed_port}/none"})
    assert outcome(watched) == alone
    assert alone[0] == 1
    assert "the next Riverhead command here will record it" in watched.stderr
    waiting = next(Path(".riverhead/pending").glob("*.json"))
    assert ("from-the-" in waiting.read_text(), waiting.stat().st_mode & 0o077) == (False, 0)

    assert list(failing(local)) == ["positive_second_id"]
    assert column(local, "select riverhead_environment from dbt_invocations") == ["dev"]


@pytest.mark.first_use
@pytest.mark.long
def test_further_commands_add_no_definitions_and_never_count_a_stale_file(local):
    first = run("build", env={"CI": "true"})
    assert first.stderr.count("will be lost") == 1
    definitions = count(local, "definitions")
    for command in (["run", "-s", "first", "-f"], ["docs", "generate"], ["test", "--store-failures"]):
        assert "will be lost" not in run(*command, env={"CI": "true"}).stderr
    run("run", "-s", "first", "--no-write-json")
    run("parse", "--no-partial-parse")
    assert count(local, "definitions") == definitions
    assert (count(local, "dbt_invocations"), count(local, "dbt_run_results")) == (6, 5)
    assert list(failing(local)) == ["positive_second_id"]
    assert not any(invocation.new for r in local.ingest("target").recorded for invocation in r.invocations)
    assert list(Path(".riverhead/pending").iterdir()) == []


@pytest.mark.each_dbt
def test_a_parse_error_is_the_jobs_failure_until_it_completes(local):
    assert run("run", "--target-path", "elsewhere").returncode == 0
    write("models/broken.sql", "select * from {{ ref('nowhere') }}")
    failed = cli("run", "--no-env", "--", DBT, "run", "--target-path", "elsewhere")
    assert (failed.returncode, failed.stderr.startswith("riverhead: 1 active incident")) == (2, True)
    assert "'nowhere' which was not found" in failing(local)["dbt run"].message
    assert (count(local, "dbt_invocations"), count(local, "dbt_run_results")) == (2, 2)

    Path("models/broken.sql").unlink()
    assert Riverhead().run([DBT, "run"]) == 0
    assert [scope.failures for scope in local.status().scopes] == [[]]


def test_a_warehouse_that_cannot_be_opened_and_broken_settings(local):
    write("profiles.yml", FILES["profiles.yml"].replace("tiny.duckdb", "absent/tiny.duckdb"))
    write("riverhead.yml", "stor: x")
    done = run("build", env={"DBT_JOB_NAME": "nightly"})
    assert done.returncode == 2
    assert "unknown setting 'stor'" in done.stderr
    Path("riverhead.yml").unlink()
    assert "absent/tiny.duckdb" in failing(local)["nightly"].message


@pytest.mark.long
def test_a_refused_connection(local, closed_port):
    output = f"{{type: postgres, host: 127.0.0.1, port: {closed_port}, user: u, password: p, dbname: d, schema: s}}"
    write("profiles.yml", f"tiny: {{target: prod, outputs: {{prod: {output}}}}}")
    assert run("build").returncode == 2
    assert "Connection refused" in failing(local)["dbt build"].message


@pytest.mark.each_dbt
def test_a_source_whose_query_fails(local):
    freshness = "loaded_at_field: loaded_at, freshness: {warn_after: {count: 1, period: day}}"  # as dbt 1.8 has it
    write(
        "models/sources.yml",
        f"sources: [{{name: raw, {freshness}, tables: [{{name: lost}}, {{name: other}}]}}]",
    )
    assert run("source", "freshness", "-s", "source:raw.lost", "-o", "fresh.json").returncode == 1
    [row] = local.sql("select unique_id, status, error from dbt_source_freshness_results")
    assert (row["unique_id"], row["status"]) == ("source.tiny.raw.lost", "runtime error")
    assert "does not exist" in row["error"]
    assert list(failing(local)) == ["raw.lost.source_freshness"]


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGTERM), (os.kill, signal.SIGINT), (os.killpg, signal.SIGINT)]
)
@pytest.mark.long("kill-2", "killpg-2")
def test_a_stopped_run_keeps_what_had_finished(local, send, number):
    process = start_slow_build()
    send(process.pid, number)
    assert process.wait(60) == 2
    assert failing(local)["dbt build"].message == f"dbt was stopped by {number.name} before it finished"
    assert "first" in column(local, "select name from dbt_run_results where status = 'success'")


@pytest.mark.parametrize(
    ("number", "message"), [(signal.SIGTERM, "stopped by SIGTERM"), (signal.SIGKILL, "was killed")]
)
def test_a_killed_process_group_leaves_a_record(local, number, message):
    process = start_slow_build()
    assert local.status().scopes == []
    os.killpg(process.pid, number)
    assert process.wait(60) == -number
    assert message in failing(local)["dbt build"].message


def test_a_command_that_does_not_exist(local):
    assert cli("run", "--", "./no/dbt", "build").returncode == 127
    assert "cannot start" in failing(local)["dbt build"].message


@pytest.mark.long
def test_dbt_outlives_a_killed_riverhead_and_its_run_counts_once(local):
    process = start_slow_build()
    process.kill()
    process.wait()
    deadline = time.monotonic() + 60
    while "Flushing usage events" not in Path("logs/dbt.log").read_text() and time.monotonic() < deadline:
        time.sleep(0.2)
    local.ingest("target")
    assert (count(local, "dbt_invocations"), count(local, "dbt_run_results")) == (1, 3)
    assert list(failing(local)) == ["positive_second_id"]


@pytest.mark.long
def test_a_failure_in_dev_is_not_put_down_to_prod(local):
    local.ingest(shop(name="tiny").build(target="prod"))
    write("models/broken.sql", "select * from {{ ref('nowhere') }}")
    run("run")
    assert run("biuld").returncode == 2
    assert {scope.environment: len(scope.failures) for scope in local.status().scopes} == {"dev": 1, "prod": 0}
