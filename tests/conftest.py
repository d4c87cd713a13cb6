import gc
import os
import shutil
from contextlib import ExitStack, contextmanager

import pytest
from sqlalchemy import make_url

from riverhead import Riverhead
from riverhead.alerts.channels.slack import SlackBot, SlackWebhook
from riverhead.alerts.channels.teams import Teams
from riverhead.store.database import Store
from riverhead.store.location import Location
from tests.support.alerting import Alerting
from tests.support.buckets import bucket  # noqa: F401 - a fixture
from tests.support.engines import (
    SLOW,
    STAND_INS,
    TRINO,
    UNDER_CI,
    duckdb_engine,
    new_postgres_database,
    postgres_engine,
    trino_engine,
)
from tests.support.receivers import receiving
from tests.support.stand_ins import stand_in

JOB_VARIABLES = (
    *("DBT_", "RIVERHEAD_", "JOB_", "ORCHESTRATOR", "AIRFLOW", "DAGSTER", "PREFECT"),
    *("GITHUB_", "GITLAB_", "CI", "TF_BUILD", "CODEBUILD_", "FORCE_COLOR", "COLUMNS"),
    *("BITBUCKET_", "BUILDKITE_", "JENKINS_", "SYSTEM_PULLREQUEST_"),
)

gc.set_threshold(200_000)  # as the command does


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the tests that are marked long")


def pytest_collection_modifyitems(config, items):
    def is_long(item):
        marker, case = item.get_closest_marker("long"), item.name.partition("[")[2]
        return (marker and not marker.args) or any(word in case for word in (*SLOW, *(marker.args if marker else ())))

    if not config.getoption("long"):
        config.hook.pytest_deselected(items=list(filter(is_long, items)))
        items[:] = [item for item in items if not is_long(item)]


@pytest.fixture(autouse=True)
def clean_surroundings(monkeypatch, tmp_path):
    """The job that runs these tests must not be taken for a dbt job."""
    for name in list(os.environ):
        if name.startswith(JOB_VARIABLES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DBT_SEND_ANONYMOUS_USAGE_STATS", "false")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def shared_statements():
    """Each test has a store of its own, and would compile every statement again."""
    make, first = Location.engine, {}

    def engine(location, lock_timeout):
        made = make(location, lock_timeout)
        dialect, statements = first.setdefault(made.name, (made.dialect, {}))
        made.dialect = dialect
        made.update_execution_options(compiled_cache=statements)
        return made

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Location, "engine", engine)
        yield


@pytest.fixture
def postgres_url():
    with new_postgres_database() as url:
        yield url


@pytest.fixture(params=["duckdb", "postgres", "trino"])
def engine(request, tmp_path):
    """A warehouse. `engines.on` chooses others, such as `dbt-postgres`: Postgres through dbt's adapter."""
    if request.param == "duckdb":
        with duckdb_engine(tmp_path) as made:
            yield made
    elif request.param in STAND_INS:
        with stand_in(request.param) as made:
            yield made
    elif request.param in ("postgres", "dbt-postgres"):
        with new_postgres_database() as url, postgres_engine(url, request.param != "postgres") as made:
            yield made
    else:
        if not TRINO:
            (pytest.fail if UNDER_CI else pytest.skip)("no Trino: set RIVERHEAD_TEST_TRINO to a server's URL")
        with trino_engine(TRINO) as made:
            yield made


@pytest.fixture(scope="session")
def empty_file(tmp_path_factory):
    """Copying an empty store is much quicker than migrating one."""
    file = tmp_path_factory.mktemp("empty") / "store.db"
    Store(str(file)).close()
    return file


@pytest.fixture(scope="session")
def empty_database():
    with new_postgres_database() as url:
        Store(url).close()
        yield make_url(url).database


@contextmanager
def chosen_store(request, kind):
    is_made = not request.node.get_closest_marker("first_use")
    with ExitStack() as stack:
        location = str(request.getfixturevalue("tmp_path") / "store.db")
        if kind == "postgres":
            template = request.getfixturevalue("empty_database") if is_made else "template1"
            location = stack.enter_context(new_postgres_database(template))
        elif is_made:
            shutil.copy(request.getfixturevalue("empty_file"), location)
        request.getfixturevalue("monkeypatch").setenv("RIVERHEAD_STORE", location)
        yield location


@pytest.fixture(params=["sqlite", "postgres"])
def store(request):
    with chosen_store(request, request.param) as location:
        yield location


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def riverhead(store, warnings):
    return Riverhead(on_warning=warnings.append)


@pytest.fixture
def local(request, warnings):
    """On SQLite alone, for what does not depend on the store."""
    with chosen_store(request, "sqlite"):
        yield Riverhead(on_warning=warnings.append)


@pytest.fixture
def receiver(monkeypatch):
    for kind in (SlackBot, SlackWebhook, Teams):
        monkeypatch.setattr(kind, "seconds_between", 0)
    with receiving() as server:
        yield server


@pytest.fixture
def alerting(local, receiver, warnings):
    return Alerting(local, receiver, warnings).shop()
