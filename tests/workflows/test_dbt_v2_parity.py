"""dbt 1 and dbt v2 side by side."""

import os
import sysconfig
from pathlib import Path

import pytest

from riverhead import Riverhead
from tests.support.dbt_v2 import DUPLICATE, execute, program, write_project
from tests.support.helpers import cli, column
from tests.support.paths import DBT

pytestmark = [pytest.mark.dbt, pytest.mark.long]


def demo(name, folder_of_dbt):
    done = cli("demo", name, env={"PATH": os.pathsep.join([str(folder_of_dbt), os.environ["PATH"]])})
    assert done.returncode == 0, done.stderr
    store = Riverhead(f"{name}/.riverhead/store.db")
    incidents = {}
    for incident in store.incidents():
        found = store.incident(incident.id).investigation
        # dbt v2 does not count the rows of a table.
        checks = sorted(finding.name for finding in incident.findings if "rows_affected" not in finding.name)
        incidents[incident.root] = incident.title, checks, found and (found.state, found.origin, found.bad_rows)
    versions = column(store, "select dbt_version from dbt_invocations where dbt_version is not null")
    return {version[0] for version in versions}, incidents


def test_the_demo_uses_the_dbt_on_the_path_and_gives_the_same_incidents():
    versions, incidents = demo("new", Path(program()).parent)
    assert (versions, len(incidents)) == ({"2"}, 4)
    assert demo("old", sysconfig.get_path("scripts")) == ({"1"}, incidents)


def test_the_demo_falls_back_on_its_own_dbt():
    Path("dbt").write_text("#!/bin/sh\nexit 2")
    Path("dbt").chmod(0o755)
    versions, incidents = demo("demo", Path.cwd())
    assert (versions, len(incidents)) == ({"1"}, 4)


def test_moving_to_v2_is_no_edit_and_no_loss_of_rows(local):
    write_project()
    assert local.run([DBT, "build"]) == 0
    execute(DUPLICATE)
    assert local.run([program(), "build"]) == 1
    [incident] = local.incidents()
    assert incident.root == "source.shop.raw.orders"
    assert column(local, "select count(*) from changes where kind = 'shrank'") == [0]
    shown = cli("incidents", "show", incident.id).stdout.partition("What changed")[2].partition("Checks")[0]
    assert "2.0.0" in shown and "sales" not in shown, shown
