"""The commit that stands beside an edit. A script stands in for dbt, and copies made-up artifacts."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from riverhead.runtime.context import Context
from riverhead.workflows.run import run
from tests.support.helpers import cli, contents
from tests.support.project import shop
from tests.support.serving import serving, token

FAKE_DBT = """
import json, os, pathlib
pathlib.Path("target").mkdir(exist_ok=True)
for file in pathlib.Path(os.environ["ARTIFACTS"]).iterdir():
    document = json.loads(file.read_text())
    document["metadata"]["env"] = {"RIVERHEAD_RUN": os.environ["DBT_ENV_CUSTOM_ENV_RIVERHEAD_RUN"]}
    pathlib.Path("target", file.name).write_text(json.dumps(document))
"""
EDITED = "select distinct * from {raw_orders}"


class Repository:
    """It holds the dbt project in a subfolder, and has had one good run."""

    def __init__(self):
        self.root, self.project = Path("origin").absolute(), shop()
        self.environ = {**os.environ, "RIVERHEAD_STORE": str(Path("store.db").absolute())}
        self.program = Path("dbt").absolute()
        self.program.write_text(f"#!{sys.executable}{FAKE_DBT}")
        self.program.chmod(0o755)
        (self.root / "dbt" / "models").mkdir(parents=True)
        (self.root / "dbt" / "dbt_project.yml").write_text("name: shop")
        self.write("orders", "select * from {raw_orders}")
        self.write("revenue", "select count(*) as n from {orders}")
        self.git("init", "-b", "main")
        self.commit("Start")
        self.run()

    def git(self, *arguments, author="Ada"):
        person = ["-c", f"user.name={author}", "-c", "user.email=someone@example.com"]
        environ = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.check_output(["git", *person, *arguments], cwd=self.root, env=environ, text=True).strip()

    def write(self, name, sql):
        self.project.model(name, sql)
        (self.root / "dbt" / "models" / f"{name}.sql").write_text(sql)

    def commit(self, message, author="Ada"):
        self.git("add", "dbt/models", "dbt/dbt_project.yml")
        self.git("commit", "-m", message, author=author)
        return self.git("rev-parse", "HEAD")

    def run(self, statuses=None, **variables):
        environ = self.environ | {"ARTIFACTS": str(self.project.build(statuses)), **variables}
        context = Context(folder=self.root / "dbt", environ=environ)
        assert run(context, [str(self.program), "build"], use_env=True, alerts=False).record

    def fail(self, **variables):
        self.run({"unique_orders_id": "fail"}, **variables)


@pytest.fixture
def repository(local):
    return Repository()


def attributed(riverhead):
    [change] = [each for each in riverhead.incident(1).changes if each.resource == "model.shop.orders"]
    return change.git_sha, change.git_author, change.git_message, change.uncommitted


def test_an_edit_has_the_commit_that_made_it_and_the_run_has_the_head(local, repository):
    repository.write("orders", EDITED)
    edit = repository.commit("Drop doubles\n\nSigned-off-by: Bo <bo@example.com>", author="Bo")
    repository.write("revenue", "select count(1) as n from {orders}")
    head = repository.commit("Tidy")
    repository.fail()
    assert (attributed(local), local.incident(1).git_sha) == ((edit, "Bo", "Drop doubles", False), head)
    assert "Bo: Drop doubles" in cli("incidents", "show", "1").stdout
    with serving() as server:
        assert "by Bo: Drop doubles" in server.get("/incidents/1").text


@pytest.mark.parametrize("state", ["modified", "staged", "untracked"])
def test_an_edit_that_no_commit_holds_is_attributed_to_none(local, repository, state):
    if state == "untracked":
        repository.git("rm", "dbt/models/orders.sql")
        repository.commit("Remove orders")
    repository.write("orders", EDITED)
    if state == "staged":
        repository.git("add", "dbt/models")
    repository.fail()
    assert attributed(local) == (None, None, None, True)
    assert "not committed" in cli("incidents", "show", "1").stdout


@pytest.mark.parametrize("is_dirty", [False, True])
def test_a_change_of_config_is_not_put_on_the_last_author_of_the_models_file(local, repository, is_dirty):
    repository.project.nodes["orders"]["config"] = {"materialized": "view"}
    (repository.root / "dbt" / "dbt_project.yml").write_text("{name: shop, models: {+materialized: view}}")
    head = None if is_dirty else repository.commit("Use views")
    repository.fail()
    assert attributed(local) == (head, None, None, False)


def test_an_edit_that_a_merge_discarded_is_passed_over(local, repository):
    repository.git("branch", "side")
    repository.write("orders", EDITED)
    kept = repository.commit("Kept")
    repository.git("checkout", "-q", "side")
    for name in ("orders", "other"):
        (repository.root / "dbt" / "models" / f"{name}.sql").write_text("select 0")
    repository.commit("Discarded", author="Bo")
    repository.git("merge", "-q", "-X", "theirs", "-m", "Merge", "main")
    repository.fail()
    assert attributed(local) == (kept, "Ada", "Kept", False)


def test_a_shallow_clone_names_no_author_for_an_edit_that_it_cannot_see(local, repository):
    repository.write("orders", EDITED)
    repository.commit("Drop doubles", author="Bo")
    repository.write("revenue", "select count(1) as n from {orders}")
    head = repository.commit("Tidy")
    repository.git("clone", "-q", "--depth=1", repository.root.as_uri(), "../clone")
    repository.root = Path("clone").absolute()
    repository.fail()
    assert attributed(local) == (head, None, None, False)


def test_without_git_the_run_is_recorded_with_no_commit(local, repository):
    repository.write("orders", EDITED)
    repository.commit("Drop doubles")
    repository.fail(PATH="/nonexistent")
    assert attributed(local) == (None, None, None, False)


def test_an_upload_carries_the_commit_without_secrets_or_addresses(local, repository):
    repository.write("orders", EDITED)
    edit = repository.commit("Use hunter2hunter2, as cy@example.com asked", author="bo@example.com")
    with serving() as server:
        runner = {"RIVERHEAD_URL": server.url, "RIVERHEAD_TOKEN": token("runner", "upload"), "RIVERHEAD_STORE": ""}
        repository.fail(DBT_ENV_SECRET_KEY="hunter2hunter2", **runner)
    assert attributed(local) == (edit, "(personal data)", "Use *****, as (personal data) asked", False)
    assert "someone@example.com" not in str(contents("store.db"))
