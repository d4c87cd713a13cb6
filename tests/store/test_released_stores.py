"""Stores that earlier releases wrote open whole. Each has its SQLite dump, and what that release showed of it."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime

import msgspec
import pytest

from riverhead import Riverhead, RiverheadError
from riverhead.store.database import Store
from riverhead.store.version import CURRENT
from tests.support.helpers import column
from tests.support.project import shop
from tests.support.released_stores import STORES, restore, shown


def narrowed(value, like):
    """Without the fields that were added since."""
    if isinstance(like, dict):
        return {key: narrowed(value[key], inner) for key, inner in like.items()}
    return [narrowed(*pair) for pair in zip(value, like, strict=True)] if isinstance(like, list) else value


def test_the_current_format_has_its_dump():
    assert (STORES / f"{CURRENT}.sql").exists(), "run `pytest tests/stores/write_current.py`"


@pytest.mark.parametrize("release", sorted(file.stem for file in STORES.glob("*.sql")))
@pytest.mark.first_use
def test_it_shows_what_it_showed_and_goes_on(store, release):
    restore(release, store)
    riverhead, then = Riverhead(), json.loads((STORES / f"{release}.json").read_text())
    if release < "0008":  # the command could not yet be pasted
        then["incident"] |= {"command": "riverhead run -- dbt build --select orders+ --target prod", "advice": []}
    assert narrowed(json.loads(msgspec.json.encode(shown(riverhead, then["rows"]))), then) == then

    Riverhead(env="default").ingest(shop().build(hour=1_000))
    assert riverhead.incident(2).resolution == "recovered"


@pytest.mark.first_use
def test_a_format_from_before_the_first_release_is_refused(local):
    restore("0005", "store.db", "UPDATE alembic_version SET version_num = '0004';")
    with pytest.raises(RiverheadError, match=r"has format 0004, but .* supports formats 0005 to"):
        local.status()


@pytest.mark.first_use
def test_production_keeps_the_environment_that_a_developers_runs_had_joined(store):
    renamed = "UPDATE invocations SET target_name = CASE WHEN job_name IS NULL THEN 'dev' ELSE 'prod' END;"
    restore("0005", store, renamed)
    riverhead = Riverhead(project="shop")
    [schema] = column(riverhead, "select schema_name from dbt_models where name = 'orders'")
    runs = [shop(schema=schema).build(hour=1_000 + n, target=name) for n, name in enumerate(("dev", "prod"))]
    assert [each.environment for each in riverhead.ingest(*runs).recorded] == ["dev", "default"]
    assert not any(scope.quiet for scope in riverhead.status().scopes)


@pytest.mark.parametrize("release", ["0005", "0007"])
@pytest.mark.first_use
def test_the_relations_of_metrics_and_results_keep_every_value(store, release):
    unusual = """
        UPDATE points SET public_id = 'sixteen letters!', source_value = 'x', bucket_start = NULL,
            bucket_end = substr(bucket_end, 1, 19) || '.999999'
            WHERE id = (SELECT max(id) FROM points WHERE public_id <> '');
        UPDATE results SET compile_started_at = '1969-12-31 23:59:59.000001' WHERE id % 3 = 0;
        UPDATE results SET execute_completed_at = substr(at, 1, 19) || '.999999' WHERE id % 3 = 1;
        CREATE VIEW mine AS SELECT * FROM data_monitoring_metrics, dbt_run_results;
    """
    restore(release, "before.db", unusual)
    restore(release, store, unusual)

    def texts(rows):
        cells = ([f"{v:%Y-%m-%d %H:%M:%S.%f}" if isinstance(v, datetime) else v for v in row] for row in rows)
        return sorted(([float(v) if isinstance(v, int) else v for v in row] for row in cells), key=str)

    with closing(sqlite3.connect("before.db")) as before, closing(Store(store)) as after, after.reading() as db:
        for name in (
            "data_monitoring_metrics",
            "metrics_anomaly_score",
            "anomaly_threshold_sensitivity",
            "monitors_runs",
        ):
            query = f"SELECT * FROM {name}"
            assert texts(db.exec_driver_sql(query)) == texts(before.execute(query)) != []
        for query in (
            "SELECT compile_started_at, compile_completed_at, execute_started_at, execute_completed_at "
            "FROM dbt_run_results",
            "SELECT id, detected_at, created_at FROM elementary_test_results",
            "SELECT state, sentence, low, high FROM verdicts",
            "SELECT value, row_count, mark FROM points",
        ):
            assert texts(db.exec_driver_sql(query)) == texts(before.execute(query))
