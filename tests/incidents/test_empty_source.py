"""dbt reports the year 1 as the load time of a source without rows."""

import pytest

from tests.support.checkouts import Checkout
from tests.support.helpers import cli, column, failing
from tests.support.paths import DBT
from tests.support.project import Project
from tests.support.serving import serving

LIMIT = {"error_after": {"count": 2, "period": "day"}}
EMPTY = {"status": "error", "max_loaded_at": "0001-01-01T00:00:00+00:00", "max_loaded_at_time_ago_in_s": 6.4e10}


@pytest.mark.dbt
@pytest.mark.long
def test_real_dbt_on_an_empty_source(local, receiver):
    checkout = Checkout("runner", settings={"alerts": {"channels": {"slack": receiver.channel("slack")}}})
    checkout.execute("prod", "create table events (at_time timestamp)")
    table = {"name": "events", "loaded_at_field": "at_time", "freshness": LIMIT}
    checkout.write("models/events.yml", {"sources": [{"name": "app", "schema": "main", "tables": [table]}]})
    done = checkout.cli("run", "--", DBT, "source", "freshness")
    assert (done.returncode, "app.events has no rows" in done.stderr) == (1, True), done.stderr
    [alert] = map(str, receiver.got["slack"])
    assert "The table has no rows" in alert and "days old" not in alert


@pytest.mark.parametrize(
    ("criteria", "title"),
    [(LIMIT, "raw.orders has no rows"), (LIMIT | {"filter": "id > 1"}, "raw.orders has no rows that match its")],
)
def test_every_view_says_that_it_has_no_rows_and_elementary_keeps_dbts_values(riverhead, criteria, title):
    riverhead.ingest(Project().source("orders").run({"orders": EMPTY | {"criteria": criteria}}, which="freshness"))
    [incident] = riverhead.incidents()
    assert incident.title.startswith(title)
    assert failing(riverhead)["raw.orders.source_freshness"].message.startswith("The table has no rows")
    with serving() as server:
        shown = [cli("status").stdout, cli("incidents", "show", "1").stdout, str(list(server.pages()))]
    assert [("The table has no rows" in text, "days old" in text) for text in shown] == [(True, False)] * 3
    stored = (f"select {name} from dbt_source_freshness_results" for name in (*list(EMPTY)[1:], "error"))
    assert [column(riverhead, query)[0] for query in stored] == [*list(EMPTY.values())[1:], None]
