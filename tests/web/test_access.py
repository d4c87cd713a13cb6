import socket
from pathlib import Path

import pytest

from riverhead import RiverheadError
from tests.support.helpers import cli, cli_json, contents
from tests.support.project import shop
from tests.support.serving import bearer, serving, token

ACK = "/api/v1/incidents/ack"
PROXY = "server: {proxy: {header: X-User, addresses: %s, admins: [admin@example.com]}}"


@pytest.fixture(autouse=True)
def broken(local):
    local.ingest(shop().build({"unique_orders_id": "fail"}))


def actors(server, **headers):
    return [event["actor"] for event in server.get("/api/v1/incidents/1", headers=headers).json()["timeline"]]


def test_only_known_hosts_are_served():
    Path("riverhead.yml").write_text("public_url: https://Data.example.com\nserver: {hosts: riverhead.internal}")
    expected = {"localhost:80": 200, "[::1]": 200, "data.example.com": 200, "RIVERHEAD.internal:8787": 200}
    expected |= {"other.example.com": 400, "localhost.example.com": 400, "[": 400}
    with serving() as server:
        server.headers.update(bearer(token("reader", "read")))
        assert {host: server.get("/", headers={"Host": host}).status_code for host in expected} == expected
        assert server.get("/healthz", headers={"Host": "other.example.com"}).status_code == 200


def test_another_address_needs_sign_in():
    with pytest.raises(RiverheadError, match="nobody can sign in"), serving("192.0.2.1"):
        pass
    secret = token("reader", "read")
    with serving("192.0.2.1") as server:
        assert server.get("/api/v1/status").status_code == 401
        assert server.get("/api/v1/status", headers=bearer(secret)).status_code == 200


@pytest.mark.parametrize("settings", ["public_url: https://data.example.com", "server: {hosts: data.example.com}"])
def test_a_server_with_another_name_needs_sign_in_and_says_how(local, warnings, settings):
    Path("riverhead.yml").write_text(settings)
    with serving(warn=warnings.append) as server:
        for headers in ({"Host": "data.example.com"}, {}):  # a proxy may keep the name or replace it
            answer = server.post(ACK, json={"ids": [1]}, headers=headers)
            assert (answer.status_code, "riverhead tokens create" in answer.text) == (401, True)
        assert "riverhead tokens create" in server.get("/", follow_redirects=True).text
        assert "riverhead tokens create" in warnings[0]
        assert local.incidents()[0].status == "open"
        assert server.get("/api/v1/status", headers=bearer(token("reader", "read"))).status_code == 200


def test_a_forwarded_request_needs_sign_in_where_a_direct_one_does_not():
    Path("riverhead.yml").write_text("public_url: http://localhost:8787")
    names = ["Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via", "CF-Connecting-IP"]
    with serving() as server:
        assert {server.get("/api/v1/status", headers={name: "192.0.2.7"}).status_code for name in names} == {401}
        with socket.create_connection(("127.0.0.1", server.base_url.port)) as nginx:
            nginx.sendall(b"GET /api/v1/status HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")
            assert nginx.recv(12) == b"HTTP/1.1 401"
        assert server.get("/api/v1/status").status_code == 200


def test_a_token_is_stored_hashed_and_ends_when_revoked(tmp_path):
    secret = cli("tokens", "create", "on-call", "--may", "Read, triage").stdout.strip()
    assert secret.removeprefix("rh_") not in repr(contents(str(tmp_path / "store.db")))
    with serving() as server:
        assert server.post(ACK, json={"ids": [1]}, headers=bearer(secret)).status_code == 200
        assert actors(server, **bearer(secret))[-1] == "on-call"
        assert cli("tokens", "revoke", "on-call").returncode == 0
        for headers in (bearer(secret), {}):
            assert server.get("/api/v1/status", headers=headers).status_code == 401
    [listed] = cli_json("tokens", "list")
    assert listed["may"] == ["read", "triage"] and listed["revoked_at"]


def test_each_route_needs_its_permission():
    needs = {
        "read": ["GET /", "GET /catalog.csv", "GET /api/v1/search", "GET /api/v1/incidents/1"],
        "upload": ["POST /api/v1/uploads", "POST /api/v1/incidents/import"],
        "triage": [
            "POST /triage",
            "POST /mark",
            f"POST {ACK}",
            "POST /api/v1/incidents/resolve",
            "POST /api/v1/incidents/9/investigate",
        ],
        "settings": ["POST /switch"],
    }
    secrets = {may: token(may, may) for may in needs}
    with serving() as server:
        for needed, routes in needs.items():
            for method, path in map(str.split, routes):
                answers = {may: server.request(method, path, headers=bearer(secrets[may])) for may in needs}
                assert [may for may, answer in answers.items() if answer.status_code != 403] == [needed], path
                assert server.request(method, path).status_code == (401 if "/api/" in path else 303)


def test_signing_in_leads_back_to_the_link_and_never_to_another_site():
    secret = token("reader", "read")
    with serving() as server:
        assert server.get("/incidents/1").headers["location"] == "/sign-in?back=%2Fincidents%2F1"
        assert server.post("/sign-in", data={"token": "wrong"}).status_code == 403
        for back in ("//example.com", "/\\example.com", "https://example.com", "/\t/example.com"):
            assert server.post("/sign-in", data={"token": secret, "back": back}).headers["location"] == "/"
        back = server.post("/sign-in", data={"token": secret, "back": "/metric?id=orders:rows"}).headers["location"]
        assert back == "/metric?id=orders%3Arows"
        answer = server.post("/sign-in", data={"token": f" {secret}\n", "back": "/incidents/1"})
        assert answer.headers["location"] == "/incidents/1" and "HttpOnly" in answer.headers["set-cookie"]
        page = server.get("/incidents/1")
        assert page.status_code == 200 and "Acknowledge" not in page.text
        server.post("/sign-out")
        assert server.get("/").status_code == 303


def test_a_trusted_proxy_names_the_person():
    Path("riverhead.yml").write_text(PROXY % "127.0.0.0/8")
    analyst, admin = ({"X-User": f"{name}@example.com"} for name in ("analyst", "Admin"))
    with serving() as server:
        assert server.get("/api/v1/status").status_code == 401
        assert server.post(ACK, json={"ids": [1]}, headers=analyst).status_code == 200
        assert actors(server, **analyst)[-1] == "analyst@example.com"
        switch = {"action": "on", "sure": "true"}
        assert [server.post("/switch", data=switch, headers=h).status_code for h in (analyst, admin)] == [403, 303]
        assert "Admin@example.com" in server.get("/tests?tab=alerts", headers=analyst).text


def test_the_header_counts_only_from_the_proxys_address():
    Path("riverhead.yml").write_text(PROXY % "192.0.2.1")
    with serving() as server:
        headers = {"X-User": "admin@example.com", "X-Forwarded-For": "192.0.2.1"}
        assert server.get("/api/v1/status", headers=headers).status_code == 401


def test_another_site_changes_nothing(local):
    with serving() as server:
        form = {"action": "resolve", "ids": "1"}
        for name, value in (("Origin", "http://example.com"), ("Origin", "null"), ("Sec-Fetch-Site", "same-site")):
            assert server.post("/triage", data=form, headers={name: value}).status_code == 403
        assert len(local.incidents()) == 1
        assert server.post("/triage", data=form, headers={"Origin": server.url}).status_code == 303
        assert local.incidents() == []
        for path in ("/", "/absent", "/static/app.js", "/api/v1/status"):
            policy = server.get(path).headers["content-security-policy"]
            assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
