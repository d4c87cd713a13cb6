import csv
import gzip
import io
import json
import re
from pathlib import Path

import msgspec
import pytest

from tests.support.helpers import cli, column, count
from tests.support.project import shop
from tests.support.runs import Pipeline, when
from tests.support.serving import serving

BAD = {"unique_orders_id": "fail"}


def three_faults(riverhead):
    project = shop().model("stock").model("wages").test("not_null", "wages", "id")
    riverhead.ingest(project.build(), project.build(BAD | {"stock": "error", "not_null_wages_id": "warn"}))
    return project


def test_the_api_answers_with_the_commands_json_in_pages(riverhead):
    three_faults(riverhead)
    with serving() as server:
        assert server.get("/healthz").json() == {"status": "ok"}
        incidents, models = (
            json.loads(msgspec.json.encode(v)) for v in (riverhead.incidents(), riverhead.search("true"))
        )
        assert server.api("incidents") == {"items": incidents, "total": 3}
        assert server.api("incidents", offset=1, limit=1) == {"items": incidents[1:2], "total": 3}
        assert server.api("incidents", offset=9) == {"items": [], "total": 3}
        assert server.api("search", q="true", limit=500) == {"items": models, "total": len(models)}
        assert server.api("search", q="true", offset=2, limit=3) == {"items": models[2:5], "total": len(models)}
        assert server.api("status") == json.loads(msgspec.json.encode(riverhead.status()))

        def roots(**filters):
            return sorted(each["root"].split(".")[-1] for each in server.api("incidents", **filters)["items"])

        assert roots(kind="run") == roots(text="STOCK") == ["stock"]
        assert roots(kind="test") == ["orders", "wages"]
        assert roots(text="%") == roots(status="resolved") == roots(assignee="nobody") == []
        assert [test["history"] for test in server.api("tests", show="failing", text="unique")["items"]] == [
            ["pass", "fail"]
        ]
        last, first = server.api("runs")["items"]
        assert (last["outcome"], first["outcome"]) == ("error", "pass")
        assert server.api("run", id=last["id"])["results"][0]["name"] == "stock"


def test_triage(riverhead):
    three_faults(riverhead)
    with serving() as server:

        def post(action, **body):
            return server.post(f"/api/v1/incidents/{action}", json=body)

        assert [each["status"] for each in post("ack", ids=[1, 2]).json()["items"]] == ["acknowledged"] * 2
        assert post("assign", ids=[1], assignee="on-call").json()["items"][0]["assignee"] == "on-call"
        assert post("edit", ids=[1], ticket_id="DATA-7").json()["items"][0]["ticket_id"] == "DATA-7"
        odd = rb'{"ids": [1], "root": "a\u0000\ud800"}'
        assert (
            server.post("/api/v1/incidents/edit", content=odd, headers={"Content-Type": "application/json"}).status_code
            == 400
        )
        assert post("resolve", ids=[3, 99]).status_code == 404
        [merged] = post("merge", ids=[1, 2]).json()["items"]
        assert len(post("split", id=merged["id"], checks=[merged["findings"][0]["check"]]).json()["items"]) == 2
        assert post("resolve", ids=[3]).json()["items"][0]["status"] == "resolved"
    assert len(riverhead.incidents()) == 2


def test_every_error_has_one_shape(riverhead):
    three_faults(riverhead)
    cases = [
        ("GET", "nothing", 404, "Not Found"),
        ("DELETE", "incidents", 405, "Not Allowed"),
        ("GET", "incidents/77", 404, "77"),
        ("GET", f"incidents/{10**30}", 404, "no incident"),
        ("GET", "incidents/x", 400, "id"),
        ("GET", "incidents?limit=100000", 400, "limit"),
        ("GET", "incidents?severity=grave", 400, "severity"),
        ("GET", "incidents?project=other", 404, "the store has: shop"),
        ("GET", "search?q=nam%3D1", 400, "closest match is name"),
        ("GET", "resource?id=absent", 404, "absent"),
        ("GET", "resource?id=%00", 400, "null"),
        ("GET", "metric?id=orders:absent", 404, "absent"),
        ("GET", "run?id=absent", 404, "absent"),
        ("POST", "incidents/ack", 400, "the body"),
        ("POST", "uploads", 400, "artifact"),
    ]
    with serving() as server:
        for method, path, status, words in cases:
            response = server.request(method, f"/api/v1/{path}")
            [(key, error)] = response.json().items()
            assert (key, list(error)) == ("error", ["status", "message", "position"])
            assert response.status_code == error["status"] == status and words in error["message"], (path, error)


def test_the_openapi_document_is_whole_and_matches_the_answers(local):
    from jsonschema import validate

    Pipeline(local).chain().test("unique", "gold", "id").nights([0]).at(when(1), {"unique_gold_id": "fail"})
    with serving() as server:
        document = server.api("openapi.json")
        assert set(re.findall(r'#/components/schemas/([^"]+)', json.dumps(document))) <= set(
            document["components"]["schemas"]
        )
        ids = {"metric": "gold:execution_time", "run": server.api("runs")["items"][0]["id"]}
        reading = {path: each["get"] for path, each in document["paths"].items() if "get" in each}
        assert len(reading) == 13 and "/api/v1/uploads" in document["paths"]
        for path, operation in reading.items():
            name = path.removeprefix("/api/v1/").replace("{id}", "1")
            schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
            validate(
                server.api(name, id=ids.get(name, "model.shop.gold")), schema | {"components": document["components"]}
            )


def test_uploads(riverhead):
    folder = shop().build(BAD)
    manifest = folder / "manifest.json"
    manifest.with_suffix(".json.gz").write_bytes(gzip.compress(manifest.read_bytes()))
    manifest.unlink()
    with serving() as server:
        for is_new in (True, False):
            report = server.upload(folder, job='{"job_name": "nightly", "attempt": 1}', env="prod").json()
            assert [each["new"] for each in report["recorded"][0]["invocations"]] == [is_new]
            assert [each["root"] for each in report["incidents"]] == ["model.shop.orders"]
        assert "job_nam" in server.upload(folder, job='{"job_nam": "x"}').json()["error"]["message"]
        broken = server.post("/api/v1/uploads", files={"artifact": ("../../run_results.json", b"{")}).json()["error"]
        assert broken["status"] == 400 and broken["message"].startswith("run_results.json")
    assert column(riverhead, "select job_name from dbt_invocations") == ["nightly"]
    assert riverhead.status().scopes[0].environment == "prod"


def test_bodies_have_limits(local):
    Path("riverhead.yml").write_text("server: {max_upload_megabytes: 0.001}")
    with serving() as server:
        assert server.upload(shop().build()).status_code == 413
        unannounced = (b" " * 2**16 for _ in range(17))
        assert server.post("/api/v1/incidents/ack", content=unannounced).status_code == 413
    assert count(local, "dbt_invocations") == 0


def test_another_tools_incidents_are_imported(local):
    local.ingest(shop().build())
    rows = "incident_id,status,database,schema,object_name\nE-1,open,db,analytics,orders\n"
    with serving() as server:
        assert server.post("/api/v1/incidents/import", content=rows).json()["attached"] >= 1
        assert "E-1" in server.get("/resource?id=model.shop.orders&tab=observability").text


def test_a_spreadsheet_gets_no_formula(local):
    local.ingest(shop().model("stock", description="=1+1").build())
    with serving() as server:
        text = server.get("/catalog.csv?q=id = 'model.shop.stock'").content.decode("utf-8-sig")
    assert [row["description"] for row in csv.DictReader(io.StringIO(text))] == ["'=1+1"]


@pytest.mark.parametrize("command", ["push", "status"])
def test_a_server_that_cannot_be_reached_is_named_without_its_token(local, command):
    with serving() as server:
        pass
    done = cli(command, cwd=shop().build(), env={"RIVERHEAD_URL": server.url, "RIVERHEAD_TOKEN": "rh_secret"})
    assert done.returncode == 2 and "cannot reach the server" in done.stderr and "rh_secret" not in done.stderr
