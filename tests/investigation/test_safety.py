"""What an investigation may read, spend and keep."""

from datetime import UTC, datetime

import pytest
import yaml

from riverhead.domain.errors import WarehouseError
from riverhead.warehouses.duckdb import DuckDB
from tests.support.built import Built
from tests.support.engines import on
from tests.support.helpers import cli, contents
from tests.support.project import START
from tests.support.serving import do_chores, serving, token

pytestmark = on("duckdb")
NO_AMOUNT = {"cents": ("country = 'FR'", "null")}


@pytest.fixture
def queries(monkeypatch):
    sent, query = [], DuckDB.query

    def noted(self, sql, label, *rest, **options):
        sent.extend([sql] * label.startswith("investigation"))
        return query(self, sql, label, *rest, **options)

    monkeypatch.setattr(DuckDB, "query", noted)
    return sent


@pytest.fixture
def shop(engine, local):
    return Built(engine, local).check("not_null", "sales", "amount")


def stored():
    return str(contents(".riverhead/store.db"))


def test_a_green_run_and_a_known_incident_cost_no_query(shop, queries):
    shop.night(-1)
    assert queries == []
    shop.tonight(**NO_AMOUNT).night(0)
    count = len(queries)
    assert shop.night(1).found() == ("orders", "cents", {"country": ["FR"]})
    assert len(queries) == count > 0


def test_the_first_alert_has_the_proof(shop, receiver):
    shop.settings(alerts={"tests": True, "wait_minutes": 0, "channels": {"hook": receiver.channel("webhook")}})
    shop.night(-1).tonight(**NO_AMOUNT).night(0)
    [sent] = receiver.got["webhook"]
    assert (sent["event"], sent["incident"]["title"]) == ("opened", "Nulls in the source raw.orders.cents")


@pytest.mark.parametrize(
    ("limits", "state", "words"),
    [
        ({"queries": 3}, "inconclusive", "its limit of 3 queries"),
        ({"budget_minutes": 1e-9}, "inconclusive", "did not fit its time or its budget"),
    ],
)
def test_a_limit_leaves_the_inferred_cause(shop, limits, state, words):
    shop.settings(investigation=limits)
    incident = shop.night(-1).tonight(**NO_AMOUNT).night(0).incident()
    assert (incident.investigation.state, incident.root) == (state, "model.shop.sales")
    assert words in incident.investigation.reason


def test_a_failed_query_is_inconclusive_and_it_can_be_run_again(shop, monkeypatch):
    def refuse(self, sql, label, *rest, query=DuckDB.query):
        if label == "investigation of stg_orders":
            raise WarehouseError("permission denied")
        return query(self, sql, label, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(DuckDB, "query", refuse)
        found = shop.night(-1).tonight(**NO_AMOUNT).night(0).incident().investigation
    assert (found.state, found.reason) == ("inconclusive", "A query failed: permission denied")
    assert "(confirmed)" in cli("incidents", "investigate", "1").stdout
    assert shop.found()[0] == "orders"


def test_personal_values_are_neither_read_nor_a_segment(shop, queries):
    shop.night(-1).tonight(cents=("email = 'user1@example.com'", "null")).night(0)
    assert shop.found() == ("orders", "cents", {})
    assert "email" not in "".join(queries) and "user1@" not in stored()


@pytest.mark.parametrize("settings", [{"sample_rows": 0}, {"personal_columns": {"orders.country": True}}])
@pytest.mark.parametrize("is_later", [False, True])
def test_a_segment_is_withheld_like_a_sample(shop, settings, is_later):
    if is_later and "sample_rows" in settings:
        settings = {"personal_columns": {"stg_orders.market": True}}
    shop.settings(**({} if is_later else settings))
    shop.night(-1).tonight(**NO_AMOUNT).night(0).settings(**settings)
    assert shop.night(1).found()[:2] == ("orders", "cents")
    assert "FR" not in stored().replace("FROM", "")


def test_a_root_that_a_person_chose_stands(shop):
    shop.settings(investigation={"enabled": False})
    assert shop.night(-1).tonight(**NO_AMOUNT).night(0).incident().investigation is None
    cli("incidents", "edit", "1", "--root", "stg_orders")
    incident = shop.riverhead.investigate("1")
    assert (incident.root, incident.investigation.origin) == ("model.shop.stg_orders", "source.shop.raw.orders")


@pytest.mark.parametrize(("first", "state"), [("settings", "confirmed"), ("read", "skipped")])
def test_a_server_runs_no_sql_and_reads_no_table_of_an_upload_only_token(shop, queries, tmp_path, first, state):
    folder = tmp_path.with_name(f"{tmp_path.name}-server")
    folder.mkdir()
    (folder / "riverhead.yml").write_text(yaml.safe_dump({"connection": shop.engine.connection}))
    secrets = [token("first", "upload", first), token("plain", "upload")]
    with serving(folder=folder) as server:
        shop.record = lambda run, _: (server.upload(run, secrets.pop(0)).raise_for_status(), do_chores(folder, []))
        today = (datetime.now(UTC) - START).days  # a server investigates only what is recent by its own clock
        shop.night(today - 1).singular(
            "planted", "select * from {stg_orders} where market = 'planted' or amount is null"
        )
        shop.define("report", "select *, 'planted' as note from {sales}").check("not_null", "report", "amount")
        shop.tonight(**NO_AMOUNT).night(today)
    found = [shop.riverhead.incident(each.id).investigation for each in shop.riverhead.incidents()]
    assert state in {each.state for each in found if each}
    assert not any(word in "".join(queries) for word in ("planted", "report"))
    assert bool(queries) == (state == "confirmed")
