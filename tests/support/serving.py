"""A real server on a free port of 127.0.0.1."""

import html
import os
import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx
import uvicorn

from riverhead.runtime.context import Context
from riverhead.server import tasks
from riverhead.server.startup import hold_store_open
from riverhead.server.tokens import create_token
from riverhead.web.access import Access
from riverhead.web.server import create_app
from riverhead.workflows.worker import run_task
from tests.support.helpers import COMMAND


class Client(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, timeout=60)
        self.url = url

    def api(self, path, **query):
        return self.get(f"/api/v1/{path}", params=query or None).raise_for_status().json()

    def upload(self, folder, token=None, job=None, settings=None, **query):
        files = [("artifact", (file.name, file.read_bytes())) for file in sorted(folder.iterdir())]
        files += [("settings", ("riverhead.yml", settings))] if settings else []
        data = {"job": job} if job else None
        return self.post("/api/v1/uploads", files=files, data=data, params=query, headers=bearer(token))

    def pages(self, *starts):
        """Follow links, and give one page of each kind: by path, tab and the type of its subject."""
        waiting, seen = list(starts or ["/"]), set()
        while waiting:
            parts = urlsplit(address := waiting.pop(0))
            query = {name: values[0] for name, values in parse_qs(parts.query).items()}
            subject = query.get("id", "").partition(".")[0] if parts.path != "/run" else None
            if (kind := (parts.path, query.get("tab"), subject, "column" in query)) not in seen:
                seen.add(kind)
                response = self.get(address)
                assert response.status_code == 200, (address, response.text)
                if response.headers["content-type"].startswith("text/html"):
                    waiting += map(html.unescape, re.findall(r'(?:href|src)="(/[^"]*)"', response.text))
                    yield address, response.text


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


def token(name, *may):
    return create_token(Context(), name, may)


@contextmanager
def serving(address="127.0.0.1", on_port=0, **surroundings):
    """In a thread. It believes that it listens on `address`, and does no chores."""
    with (
        hold_store_open(Context(serving=True, **surroundings)) as context,
        socket.create_server(("127.0.0.1", on_port)) as port,
    ):
        port.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app = create_app(context, Access(context, address))
        app.state.timer.start = app.state.timer.stop = lambda: None
        server = uvicorn.Server(uvicorn.Config(app, proxy_headers=False, log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=[[port]])
        thread.start()
        try:
            with Client(f"http://127.0.0.1:{port.getsockname()[1]}") as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def command_serving(folder=Path(), command=COMMAND, **variables):
    words = [*command, "serve", "--port", "0"]
    with subprocess.Popen(words, cwd=folder, env=os.environ | variables, stdout=subprocess.PIPE, text=True) as server:
        try:
            with Client(server.stdout.readline().split()[-1]) as client:
                yield client
        finally:
            server.terminate()


def until(condition):
    deadline = time.monotonic() + 90
    while not (met := condition()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.1)
    return met


def do_chores(folder, warnings, **surroundings):
    context = Context(folder=folder, serving=True, warn=warnings.append, **surroundings)
    for lane in reversed(tasks.LANES):
        while task := tasks.claim_next(context, lane):
            run_task(context, task)
            tasks.finish(context, task, None)
