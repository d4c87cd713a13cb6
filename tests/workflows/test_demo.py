from pathlib import Path

import duckdb
import pytest

from riverhead import Riverhead
from tests.support.helpers import cli, count
from tests.support.manual import ROOT

_IMPORTED = "select *, 2 as copies from webshop.products where sku in ('SKU-100', 'SKU-101', 'SKU-102') order by all"


@pytest.mark.long
def test_the_demo_breaks_the_shop_and_shows_it():
    done = cli("demo", env={"RIVERHEAD_STORE": "team.db", "GITHUB_HEAD_REF": "branch", "DBT_TARGET": "other"})
    assert done.returncode == 0, done.stderr
    assert "nothing failing" in done.stdout and "dispatched_at" in done.stdout
    assert "int_delivery_times reads dispatched_at, which is not in stg_shipments." in done.stdout
    assert "It exits with 1" in done.stdout
    assert "simulated" in done.stdout and "The job stock_refresh is late" in done.stdout
    assert not Path("team.db").exists()
    incidents = Riverhead("riverhead-demo/.riverhead/store.db").incidents()
    assert {
        incident.root: [f.kind for f in incident.findings if "rows_affected" not in f.name] for incident in incidents
    } == {
        "source.roastery.webshop.products": ["test"] * 4,
        "model.roastery.int_delivery_times": ["run"],
        "source.roastery.logistics.shipments": ["monitor"],
        "job.roastery.stock_refresh": ["metric"],
    }
    [prices] = (each for each in incidents if each.root.endswith("webshop.products"))
    found = Riverhead("riverhead-demo/.riverhead/store.db").incident(prices.id).investigation
    assert (found.state, found.origin, found.bad_rows) == ("confirmed", prices.root, 3)
    with duckdb.connect("riverhead-demo/warehouse.duckdb") as warehouse:
        assert sorted(warehouse.sql(found.query).fetchall()) == warehouse.sql(_IMPORTED).fetchall()
    heading = "Duplicate rows in the source webshop.products (confirmed)"
    assert f"│ {heading}" in done.stdout and heading in (ROOT / "README.md").read_text()
    assert count(Riverhead("riverhead-demo/.riverhead/store.db"), "dbt_models") == 20
    assert cli("status", cwd="riverhead-demo").returncode == 1
    assert "To data-team" in done.stdout and done.stdout.endswith(" serve\n")


def test_the_demo_leaves_other_folders_alone():
    Path("dbt_project.yml").write_text("name: mine")
    assert "is not empty" in cli("demo", ".").stderr
    assert Path("dbt_project.yml").read_text() == "name: mine"
