"""Sign-in by a real proxy: nginx asks for a password, and names the person in a header."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browsing import chromium, tab
from tests.support.engines import UNDER_CI
from tests.support.project import shop
from tests.support.serving import Client, free_port, serving, until

NGINX = os.environ.get("RIVERHEAD_TEST_NGINX") or shutil.which("nginx")
CONFIG = """daemon off; master_process off; pid nginx.pid; error_log nginx.log; events {}
http {
    access_log off; client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {
        listen 127.0.0.1:%d; auth_basic riverhead; auth_basic_user_file people;
        location %s { proxy_pass %s; proxy_set_header Host $http_host; proxy_set_header X-User $remote_user; }
    }
}"""


@contextmanager
def nginx(upstream, location="/", port=None):
    if not NGINX:
        (pytest.fail if UNDER_CI else pytest.skip)("needs `nginx`, or RIVERHEAD_TEST_NGINX set to its path")
    port = port or free_port()
    Path("people").write_text("analyst@example.com:{PLAIN}secret\n")
    Path("nginx.conf").write_text(CONFIG % (port, location, upstream))

    def answers():
        with suppress(httpx.ConnectError):
            return httpx.get(f"http://127.0.0.1:{port}{location}").status_code == 401

    with subprocess.Popen([NGINX, "-p", Path.cwd(), "-c", "nginx.conf", "-e", "nginx.log"]) as proxy:
        try:
            until(answers)
            yield f"http://127.0.0.1:{port}"
        finally:
            proxy.terminate()


def test_a_person_triages_through_nginx_and_cannot_name_another(local):
    local.ingest(shop().build({"orders": "error"}))
    Path("riverhead.yml").write_text("server: {proxy: {header: X-User, addresses: [127.0.0.1], admins: [admin]}}")
    person = {"http_credentials": {"username": "analyst@example.com", "password": "secret"}}
    with serving() as server, nginx(server.url) as url, chromium() as browser:
        with tab(browser, url, extra_http_headers={"X-User": "admin"}, **person) as page:
            page.goto(f"{url}/incidents/1")
            page.get_by_role("button", name="Acknowledge").click()
            expect(page.get_by_role("status")).to_have_text("#1: Acknowledged.")
            page.goto(f"{url}/tests?tab=alerts")
            expect(page.get_by_role("button", name="Alerts off")).to_have_count(0)
        assert server.get("/api/v1/status").status_code == 401
    assert local.incident(1).timeline[-1].actor == "analyst@example.com"


@pytest.mark.parametrize("strips", [True, False])
def test_the_app_works_under_a_sub_path(local, strips):
    local.ingest(shop().build({"orders": "error"}))
    port = free_port()
    home = f"http://127.0.0.1:{port}/data/riverhead"
    Path("riverhead.yml").write_text(
        f"public_url: {home}/\nserver: {{proxy: {{header: X-User, addresses: [127.0.0.1]}}}}"
    )
    person = {"username": "analyst@example.com", "password": "secret"}
    with serving() as server, nginx(server.url + "/" * strips, "/data/riverhead/", port) as url:
        with Client(url) as proxied:
            proxied.auth = tuple(person.values())
            pages = dict(proxied.pages("/data/riverhead/"))
            assert proxied.get(f"{home}/api/v1/token").json()["name"] == "analyst@example.com"
        assert len(pages) > 25 and not any(
            re.search(r'(href|src|action)="/(?!data/riverhead/)', p) for p in pages.values()
        )
        with chromium() as browser, tab(browser, f"{home}/", http_credentials=person) as page:
            page.goto(f"{home}/incidents/1")
            page.get_by_role("button", name="Resolve").click()
            page.get_by_role("button", name="Reopen").first.click()
            expect(page.get_by_role("status")).to_have_text("#1: Reopened.")
