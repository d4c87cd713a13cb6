"""How the terminal, alerts, the API and the pages show an investigation."""

import html
import json
import re
from textwrap import indent

import pytest

from riverhead.domain.investigations import Condition, InvestigationState, Trouble
from riverhead.incidents.core.investigation_text import segment_text, share_text
from tests.support.helpers import cli, cli_json
from tests.support.investigated import save_investigation
from tests.support.project import at
from tests.support.serving import serving

HEADING = "Duplicate rows in the source raw.raw_orders (confirmed)"
QUERY = "select *\nfrom raw_orders where status = 'paid'"
UNPROVED = {"origin": None, "trouble": None, "query": None, "reason": "The queries ran out."}


@pytest.fixture
def investigate(alerting):
    """Return a function that fails a test of orders, and saves an investigation with these fields."""

    def fail(**fields):
        alerting.riverhead.ingest(alerting.build({"unique_orders_id": "fail"}))
        save_investigation([alerting.nodes[name]["unique_id"] for name in ("raw_orders", "orders")], **fields)

    return fail


def page_of_incident():
    with serving() as server:
        markup = server.get("/incidents/1").raise_for_status().text
    return markup, " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def test_the_terminal_shows_the_trail_the_segment_and_one_query(investigate):
    investigate()
    shown = cli("incidents", "show", 1).stdout
    assert "Cause (confirmed): source." in shown and shown.count("were loaded twice") == 1
    assert re.search(r"raw\.raw_orders +148 bad rows since .* UTC\n +→ orders +296 bad rows\n", shown)
    assert "status = 'paid' has 100% of the bad rows and 16% of the same load's good rows" in shown
    assert indent(QUERY, "    ") in shown and "count(*)" not in shown and "SQL for all failing rows" not in shown
    assert all(HEADING in cli(*command).stdout for command in (["incidents", "list"], ["status"]))
    [listed] = cli_json("incidents", "list")
    assert (f"{listed['title']} (confirmed)", listed["confirmed"]) == (HEADING, True)


def test_every_channel_is_told_what_was_confirmed_and_gets_no_sql(alerting, receiver, investigate):
    alerting.settings(names := ["slack", "bot", "teams", "pagerduty", "webhook"])
    investigate()
    alerting.send()
    for name in names[:-1]:
        sent = json.dumps(receiver.got[name], ensure_ascii=False)
        assert HEADING in sent and "All have status = 'paid'." in sent and "select *" not in sent
        assert "raw.raw_orders (148 bad rows) → orders (296 bad rows)" in sent
    [body], [detail] = receiver.got["webhook"], cli_json("incidents", "show", 1)
    assert (body["incident"]["confirmed"], body["investigation"]) == (True, detail["investigation"])


@pytest.mark.parametrize(
    ("fields", "has_values", "has_query"),
    [("owners", False, False), ("test_query", False, False), ("test_query,result_message", True, True)],
)
def test_alert_fields_decide_on_the_values_and_the_query(alerting, investigate, fields, has_values, has_query):
    alerting.nodes["orders"]["meta"] |= {"alert_fields": fields}
    investigate()
    [alert] = alerting.send().alerts
    assert (alert.title, "paid" in alert.text, QUERY in alert.text) == (HEADING, has_values, has_query)


def test_an_alert_does_not_list_an_edit_that_was_cleared(alerting, investigate):
    alerting.step()
    alerting.model("orders", "select id, status from {raw_orders}, {stock}")
    investigate(cleared=("model.shop.orders",))
    [alert] = alerting.send().alerts
    assert "The edit of orders did not cause it." in alert.text and "was edited" not in alert.text


def test_the_page_draws_the_trail_and_the_shares(investigate):
    investigate()
    markup, text = page_of_incident()
    assert "Root cause confirmed" in text and text.count("were loaded twice") == 1
    assert "status = 'paid' Of the bad rows 100% Of the same load's good rows 16%" in text
    assert "Trail raw.raw_orders 148 bad rows orders 296 bad rows" in text
    assert "source · root cause 148 bad rows" in text and "model · failing 296 bad rows" in text
    assert markup.count('<path class="taken"') == 1  # the edge to revenue is not on the trail
    assert "count(*)" not in re.sub(r"<details>.*?</details>", "", markup, flags=re.DOTALL) and "count(*)" in markup


def test_the_drawn_trail_passes_through_the_models_that_were_not_queried(alerting):
    alerting.test("unique", "revenue", "id").step({"unique_revenue_id": "fail"})
    save_investigation([alerting.nodes[name]["unique_id"] for name in ("raw_orders", "revenue")])
    assert page_of_incident()[0].count('<path class="taken"') == 2


def test_a_line_break_in_a_value_survives_in_the_query_to_paste(investigate):
    investigate(value="two\nlines")
    assert "\n    from raw_orders where status = 'two\nlines'\n" in cli("incidents", "show", 1).stdout


@pytest.mark.parametrize(("trouble", "first"), [(Trouble.DUPLICATES, "148"), (Trouble.NULLS, "74")])
def test_duplicates_are_counted_in_one_way_along_the_trail(investigate, trouble, first):
    investigate(trouble=trouble, bad_rows=74)
    assert re.findall(r"(\d+) bad rows", cli("incidents", "show", 1).stdout) == [first, "296"]


def test_lost_rows_are_called_missing(investigate):
    investigate(trouble=Trouble.MISSING_ROWS)
    assert re.findall(r"\d+ \w+ rows", cli("incidents", "show", 1).stdout) == ["148 missing rows", "296 bad rows"]


def test_a_finding_that_nothing_was_asked_about_gets_no_line(investigate):
    investigate(state=InvestigationState.SKIPPED, **UNPROVED | {"reason": ""})
    assert "investigation" not in cli("incidents", "show", 1).stdout


@pytest.mark.parametrize("state", [InvestigationState.INCONCLUSIVE, InvestigationState.SKIPPED])
def test_one_that_proved_nothing_gets_one_line(alerting, investigate, state):
    investigate(state=state, **UNPROVED)
    [alert] = alerting.send().alerts
    for shown in (cli("incidents", "show", 1).stdout, alert.title + alert.text, page_of_incident()[1]):
        assert shown.count(f"The investigation was {state}. The queries ran out.") == 1
        assert "confirmed" not in shown and "Trail" not in shown


def test_a_root_that_a_person_chose_is_not_confirmed_by_another_origin(investigate):
    investigate()
    cli("incidents", "edit", 1, "--root", "orders")
    shown = cli("incidents", "show", 1).stdout
    assert "confirmed" not in shown and "148 rows were loaded twice" in shown and "Trail" in shown


def test_an_investigation_of_an_earlier_fault_confirms_nothing(local, investigate):
    investigate(origin="model.shop.orders", onset=at(-100))
    incident = local.incident(1)
    assert (incident.root, incident.confirmed, incident.investigation) == ("model.shop.orders", False, None)


def test_a_report_without_samples_has_no_queries(investigate):
    investigate()
    whole, without = (cli("report", "--out", "-", *flags).stdout for flags in ([], ["--no-samples"]))
    assert ("from raw_orders where" in whole, "from raw_orders where" in without) == (True, False)


def test_segments_and_shares_in_words():
    segment = (Condition("a", (None,)), Condition("b", ("x", None)), Condition("c", tuple("1234567")))
    assert segment_text(segment) == "a is null and b in ('x', null) and c in ('1', '2', '3', '4', '5' and 2 more)"
    assert list(map(share_text, (0, 0.001, 0.164, 0.999, 1))) == ["0%", "under 1%", "16%", "over 99%", "100%"]
