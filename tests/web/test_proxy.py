"""Sign-in by a real proxy: nginx asks for a password, and names the person in a header."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browsing import chromium, tab
from tests.support.engines import UNDER_CI
from tests.support.project import shop
from tests.support.serving import serving, until

NGINX = os.environ.get("RIVERHEAD_TEST_NGINX") or shutil.which("nginx")
CONFIG = """daemon off; master_process off; pid nginx.pid; error_log nginx.log; events {}
http {
    access_log off; client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {
        listen 127.0.0.1:%d; auth_basic riverhead; auth_basic_user_file people;
        location / { proxy_pass %s; proxy_set_header Host $http_host; proxy_set_header X-User $remote_user; }
    }
}"""


@contextmanager
def nginx(upstream):
    if not NGINX:
        (pytest.fail if UNDER_CI else pytest.skip)("needs `nginx`, or RIVERHEAD_TEST_NGINX set to its path")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    Path("people").write_text("analyst@example.com:{PLAIN}secret\n")
    Path("nginx.conf").write_text(CONFIG % (port, upstream))

    def answers():
        with suppress(httpx.ConnectError):
            return httpx.get(f"http://127.0.0.1:{port}").status_code == 401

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
