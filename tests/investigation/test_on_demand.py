"""The ways to ask for an investigation: the command, Python, the API and the page."""

from pathlib import Path

import pytest

from riverhead import RiverheadError
from tests.support.engines import on
from tests.support.helpers import cli, cli_json
from tests.support.serving import serving
from tests.support.watched import Watched, since

ORIGIN = "source.shop.raw.orders"


@pytest.fixture
def shop(local, engine):
    """Return a project whose last load was doubled. It is only ingested, so nothing has been investigated."""
    shop = Watched(engine, local).table("orders").load("orders", range(-8, 0), rows=20)
    shop.view("sales", "select id, created_at, status from {orders}").test("unique", "sales", "id")
    local.ingest(shop.build(hour=-30))
    engine.execute(f"insert into orders select * from orders where {since(-1)}")
    local.ingest(shop.build({"unique_sales_id": "fail"}, hour=-1))
    assert local.incident(1).investigation is None
    return shop


@on("duckdb")
def test_the_command_takes_dbts_options(shop, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    options = ["--project-dir", Path.cwd(), "--profiles-dir", Path.cwd(), "--target", "prod", "--vars", "{a: 1}"]
    [incident] = cli_json("incidents", "investigate", "#1", *options, cwd=elsewhere)
    assert (incident["root"], incident["confirmed"], incident["investigation"]["origin"]) == (ORIGIN, True, ORIGIN)
    refused = cli("incidents", "investigate", "1,2")
    assert (refused.returncode, "pass one incident id" in refused.stderr) == (2, True)


@on("duckdb")
def test_python_investigates(shop, local):
    assert local.investigate("1").investigation.origin == ORIGIN
    for key, words in (("first", "invalid incident id"), (9, "no incident #9")):
        with pytest.raises(RiverheadError, match=words):
            local.investigate(key)


@on("duckdb")
def test_the_command_goes_to_the_server(shop, engine, tmp_path):
    shop.settings(connection=engine.connection)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    with serving() as server:
        environ = {"RIVERHEAD_URL": server.url, "RIVERHEAD_STORE": "none.db"}
        done = cli("incidents", "investigate", 1, "--target", "dev", env=environ, cwd=elsewhere)
        assert server.post("/api/v1/incidents/9/investigate").status_code == 404
    assert f"Cause (confirmed): {ORIGIN}" in done.stdout and "dbt's options are ignored" in done.stderr


@on("duckdb")
def test_the_pages_button_investigates(shop, engine):
    shop.settings(connection=engine.connection)
    with serving() as server:
        assert ">Investigate</button>" in server.get("/incidents/1").text
        page = server.post("/incidents/1", data={"action": "investigate"}, follow_redirects=True).text
    assert all(
        words in page
        for words in ("The investigation has confirmed the cause.", "Investigate again", "badge confirmed")
    )
