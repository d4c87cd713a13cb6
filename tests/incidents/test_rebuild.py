"""The command that an incident gives for rebuilding."""

import pytest

from tests.support.engines import on
from tests.support.project import shop
from tests.support.watched import Watched, day


@on("duckdb")
def test_an_incident_of_a_monitor_has_the_target_that_builds_its_environment(engine, local):
    project = Watched(engine, local).table("orders", "schema")
    local.ingest(project.build(hour=-5, target="prod"))
    project.parse()
    local.monitor(as_of=day(0))
    engine.execute("alter table orders drop column amount")
    local.monitor(as_of=day(1))
    build, monitor = local.incident(1).command.split(" && ")
    assert build == "riverhead run -- dbt build --select source:raw.orders+ --target prod"
    assert monitor.startswith("riverhead monitor ") and monitor.endswith(" --target prod")


def test_a_stale_source_has_it_too_though_its_artifact_names_none(local):
    project = shop()
    local.ingest(project.build(target="prod"), project.run({"raw_orders": "error"}, which="freshness"))
    assert [step.endswith("--target prod") for step in local.incident(1).command.split(" && ")] == [True, True]


@pytest.mark.parametrize(("typed", "added"), [("dbt run", " --target prod"), ("dbt run -t prod", ""), ("make dbt", "")])
def test_a_failed_job_is_repeated_with_its_target(local, typed, added):
    project = shop()
    failure = {"operation.shop.shop-on-run-start-0": "error"}
    local.ingest(project.run(failure, which="run", target="prod", invocation_command=typed))
    assert local.incident(1).command == f"riverhead run -- {typed}{added}"
