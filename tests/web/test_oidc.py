"""Sign-in through a real OpenID provider, in Chromium."""

import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from playwright.sync_api import expect

from riverhead import RiverheadError
from tests.support.browsing import chromium, serious_findings
from tests.support.engines import UNDER_CI
from tests.support.helpers import cli, contents
from tests.support.manual import ROOT
from tests.support.project import shop
from tests.support.serving import free_port, serving

MODULES = os.environ.get("RIVERHEAD_TEST_OIDC")
RULES = {"groups": {"everyone": ["read"], "on-call": ["triage"]}, "emails": {"@partner.example.com": ["read"]}}


@pytest.fixture(scope="module")
def provider():
    if not MODULES:
        (pytest.fail if UNDER_CI else pytest.skip)("needs RIVERHEAD_TEST_OIDC, a folder with npm's `oidc-provider`")
    port, own_port = free_port(), free_port()
    home = f"http://127.0.0.1:{own_port}/riverhead"
    command = ["node", ROOT / "tests/support/oidc_provider.mjs", MODULES, str(port), f"{home}/sign-in/oidc/callback"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as node, chromium() as browser:
        try:
            assert "SERVER STARTED\n" in node.stdout
            yield SimpleNamespace(issuer=f"http://127.0.0.1:{port}", home=home, port=own_port, browser=browser)
        finally:
            node.terminate()


def configure(issuer, home, **changes):
    oidc = {"issuer": issuer, "client_id": "riverhead", "secret_variable": "CLIENT_SECRET", **RULES} | changes
    Path("riverhead.yml").write_text(yaml.safe_dump({"public_url": home, "server": {"oidc": oidc}}))


@pytest.fixture
def site(provider, local, warnings, monkeypatch):
    monkeypatch.setenv("CLIENT_SECRET", "the-client-secret")
    local.ingest(shop().build({"orders": "error"}))
    configure(provider.issuer, provider.home)
    site = SimpleNamespace(home=provider.home, later=timedelta(0), requested=[])
    surroundings = {"warn": warnings.append, "clock": lambda: datetime.now(UTC) + site.later}
    with serving(on_port=provider.port, **surroundings), provider.browser.new_context() as context:
        site.page = context.new_page()
        site.page.on("request", lambda request: site.requested.append(request.url))
        yield site


def sign_in(site, login):
    site.page.goto(f"{site.home}/incidents/1")
    site.page.get_by_role("link", name="Sign in with your organization").click()
    site.page.get_by_label("Login").fill(login)
    site.page.keyboard.press("Enter")
    site.page.wait_for_url(f"{site.home}/**")
    return site.page


def may(site):
    answer = site.page.request.get(f"{site.home}/api/v1/token")
    return answer.json()["may"] if answer.ok else None


def test_a_person_signs_in_triages_and_signs_out(store, site, local):
    site.page.goto(site.home)
    assert serious_findings(site.page) == []
    page = sign_in(site, "analyst")
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.get_by_role("status")).to_have_text("#1: Acknowledged.")
    assert local.incident(1).timeline[-1].actor == "analyst@example.com"
    assert any("code_challenge_method=S256" in url for url in site.requested)
    [cookie] = (each for each in page.context.cookies() if each["name"].startswith("riverhead"))
    assert (cookie["path"], cookie["httpOnly"], cookie["value"] in repr(contents(store))) == ("/riverhead", True, False)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading")).to_have_text("Sign in")
    page.context.add_cookies([cookie])
    assert may(site) is None


@pytest.mark.parametrize("login", ["viewer", "guest"])
def test_a_rule_gives_only_its_permissions(site, login):
    expect(sign_in(site, login).get_by_role("heading", level=1)).to_have_text("orders fails to build")
    assert may(site) == ["read"]


@pytest.mark.parametrize(
    ("login", "cause"),
    [
        ("wrong-audience", "aud"),
        ("wrong-issuer", "iss"),
        ("expired", "expired"),
        ("stranger", None),
        ("unverified", None),
    ],
)
def test_a_bad_token_and_a_person_without_a_rule_get_nothing(site, warnings, login, cause):
    expect(sign_in(site, login).get_by_role("alert")).to_contain_text("was refused" if cause else "is in no group")
    assert may(site) is None and (cause in warnings[-1] if cause else not warnings)


def test_a_state_cannot_be_replayed(site, warnings):
    site.page.goto(f"{site.home}/sign-in/oidc")
    flow = [each for each in site.page.context.cookies() if each["name"].startswith("riverhead_flow")]
    site.page.get_by_label("Login").fill("analyst")
    site.page.keyboard.press("Enter")
    site.page.get_by_role("button", name="Sign out").click()
    [callback] = (url for url in site.requested if "/callback?" in url)
    for cookies, cause in (([], "mismatching_state"), (flow, "invalid_grant")):
        site.page.context.add_cookies(cookies)
        assert (site.page.goto(callback).status, may(site), cause in warnings[-1]) == (403, None, True)


def test_two_tabs_can_sign_in_at_once(site):
    tabs = {site.page: "/incidents/1", site.page.context.new_page(): "/runs"}
    for tab, path in tabs.items():
        tab.goto(f"{site.home}/sign-in/oidc?back={path}")
    for tab, path in tabs.items():
        tab.get_by_label("Login").fill("analyst")
        tab.keyboard.press("Enter")
        tab.wait_for_url(site.home + path)
    assert may(site) == ["read", "triage"]


def test_a_session_ends_in_time_or_when_it_is_revoked(site):
    sign_in(site, "analyst")
    allowed = []
    for hours in (11, 13, 0):
        site.later = timedelta(hours=hours)
        allowed.append(bool(may(site)))
    assert cli("tokens", "revoke", "Analyst@example.com").returncode == 0
    assert (allowed, may(site)) == ([True, False, True], None)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"issuer": "http://id.example.com"}, "https://"),
        ({"groups": {}, "emails": {}}, "a rule"),
        ({}, "CLIENT_SECRET"),
    ],
)
def test_unsafe_settings_stop_the_server(local, changes, message):
    configure(**{"issuer": "http://127.0.0.1:1", "home": "http://127.0.0.1:2"} | changes)
    with pytest.raises(RiverheadError, match=message), serving():
        pass


def test_a_provider_that_is_down_is_named_and_lets_nobody_in(local):
    configure(f"http://127.0.0.1:{free_port()}", "http://127.0.0.1:2", secret_variable=None)
    with serving() as server:
        assert "provider cannot be reached" in server.get("/sign-in/oidc").text
        assert server.get("/api/v1/status").status_code == 401
