"""What the pages and the report say. `test_browser.py` has what needs a browser."""

import re
from datetime import timedelta
from pathlib import Path

import pytest

from riverhead.reports.views import NodeResult
from riverhead.web.charts import gantt
from tests.support.helpers import cli
from tests.support.library import error
from tests.support.pages import text_of
from tests.support.project import Project, shop
from tests.support.runs import Pipeline, when
from tests.support.serving import serving


def test_an_empty_store_says_what_to_do(riverhead):
    with serving() as server:
        pages = dict(server.pages())
        assert (server.head("/").status_code, server.head("/").content) == (200, b"")
        assert "riverhead incidents" not in server.get("/incidents/9").text
    for address in ("/", "/incidents", "/catalog", "/runs", "/tests"):
        assert "riverhead run -- dbt build" in pages[address]


def test_every_page_on_a_history_with_faults(riverhead):
    project = Pipeline(riverhead).chain().test("unique", "silver", "id").test("not_null", "gold", "id")
    for day in range(12):
        flaky = {"not_null_gold_id": "fail"} if day in (1, 3, 5) else {}
        project.at(when(day), flaky | ({"silver": {"seconds": 600}} if day > 8 else {}))
    project.model("silver", "select id, id as copy from {bronze}").at(when(12), {"silver": "error", "gold": "skipped"})
    project.check(when(14))
    with serving(clock=lambda: when(14)) as server:
        pages = {address: text_of(markup) for address, markup in server.pages("/", "/incidents?status=all")}
        incident = next(each for each in riverhead.incidents() if "fails to build" in each.title)
        cause = pages[f"/incidents/{incident.id}"]
        assert "-select * from" in cause and "+select id, id as copy" in cause and "model · root cause" in cause
        assert "After the fix, run riverhead run -- dbt build" in cause
        assert "Late jobs late nightly" in pages["/"]
        assert "not_null_gold_id flaky: recovered 3 times" in pages["/tests?tab=flaky"]
        assert "unique_silver_id" not in pages["/tests?tab=flaky"]
        assert "bronze" in pages["/tests?tab=gaps"] and "silver" not in pages["/tests?tab=gaps"]
        slowing = pages["/runs?tab=models"].partition("Slowing")[2]
        assert "silver" in slowing and "bronze" not in slowing
        assert len(pages) > 30


@pytest.mark.parametrize(("below", "note"), [(1, []), (40, ["12 more nodes not shown."])])
def test_the_picture_of_a_jobs_incident_counts_only_nodes_as_left_out(local, below, note):
    project = Project().model("a").model("b")
    for number in range(below):
        project.model(f"below_{number}", "select * from {a}")
    local.ingest(project.run(dict.fromkeys("ab", error("Connection refused"))))
    [incident] = local.incidents()
    with serving() as server:
        page = text_of(server.get(f"/incidents/{incident.id}").text)
    assert (incident.root.startswith("job."), re.findall(r"\d+ more nodes? not shown\.", page)) == (True, note)


def test_the_chart_of_a_run_has_a_lane_for_each_thread_and_no_bars_that_overlap():
    def ran(name, thread, start, end, outcome="pass"):
        times = (when(0) + timedelta(seconds=seconds) for seconds in (start, end))
        return NodeResult(name, name, "model", outcome, *times, end - start, f"Thread-{thread} (worker)", None, None)

    results = [ran("after", 2, 4, 10), ran("first", 2, 0, 4), ran("beside", 2, 1, 3), ran("other", 10, 2, 7)]
    chart = gantt([*results, ran("left_out", 3, 20, 20, "skipped")])
    assert (chart.lanes, chart.seconds) == (["Thread-2", "Thread-2", "Thread-10"], 10)
    bars = {bar.result.name: (bar.lane, bar.x, bar.width) for bar in chart.bars}
    assert bars == {"first": (0, 0, 40), "after": (0, 40, 60), "beside": (1, 10, 20), "other": (2, 20, 50)}


def test_a_metrics_new_level_is_accepted_and_audited(local, monkeypatch):
    monkeypatch.setenv("RIVERHEAD_USER", "on-call")
    project = Pipeline(local).chain().nights(range(12)).nights([12], {"gold": {"rows": 9_000}})
    assert project.titles()
    metric = "model.shop.gold:rows_affected"
    with serving() as server:
        assert "Accept as the new normal" in server.get("/metric", params={"id": metric}).text
        assert server.post("/mark", data={"id": metric, "mark": "new_level", "sure": "true"}).status_code == 303
        assert "on-call" in server.get("/metric", params={"id": metric, "tab": "audit"}).text
    assert project.titles() == []


def test_the_switch_of_environment_narrows_every_list(local):
    local.ingest(shop(schema="prod").build(target="prod"), shop(schema="dev").build({"orders": "error"}, target="dev"))
    with serving() as server:
        assert "1 active incident" in server.get("/").text
        page = server.get("/?project=shop&env=prod").text
        assert "Nothing is broken" in page and 'href="/incidents?project=shop&amp;env=prod"' in page
        assert server.get("/incidents/1?env=prod").status_code == 404


def test_the_report_as_markdown_keeps_text_as_text(local):
    message = "``` @team | <img src=x> [link](https://example.com)"
    local.ingest(shop().build({"unique_orders_id": {"status": "fail", "message": message}}))
    summary = cli("report", "--format", "Markdown", "--days", "3000").stdout
    assert summary.startswith("## Riverhead: 1 active incident")
    assert f"| fail | `unique_orders_id` | ```` {message.replace('|', '¦')} ```` |" in summary
    assert cli("report", "--days", "0").returncode == 2


def test_the_report_of_an_empty_store(local):
    assert cli("report", "--out", "public/index.html").returncode == 0
    assert "Nothing is recorded yet" in Path("public/index.html").read_text()
