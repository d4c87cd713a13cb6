"""Create the web app and serve it, for `riverhead serve`."""

import gc
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

import anyio
import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import JSONResponse, Response
from starlette.staticfiles import StaticFiles

from riverhead.domain.errors import MissingExtraError, RiverheadError
from riverhead.integrations.elementary.incidents.files import MAX_BYTES
from riverhead.runtime.context import Context
from riverhead.server.startup import hold_store_open, scope_names, server_settings
from riverhead.web import forms, incident_form, pages, switch_form, triage_form
from riverhead.web.access import Access, Guard
from riverhead.web.api import openapi, read, write  # noqa: F401 - they add their routes
from riverhead.web.errors import error_response
from riverhead.web.timer import Timer

_MAX_CONCURRENT_UPLOADS = 2


def serve(context: Context, address: str, port: int, on_listening: Callable[[str], None]) -> None:
    environ = {name: value for name, value in context.environ.items() if name != "RIVERHEAD_ENV"}
    with hold_store_open(replace(context, environ=environ, serving=True)) as context:
        app = create_app(context, Access(context, address))
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        try:
            listener = socket.create_server((address, port), family=family)
        except OSError as error:
            raise RiverheadError(f"cannot listen on {address}:{port}: {error.strerror}; try another --port") from None
        with listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            on_listening(f"http://{f'[{address}]' if ':' in address else address}:{listener.getsockname()[1]}")
            import_module("riverhead.alerts.rules")  # otherwise the first call of `status` would wait for it
            gc.freeze()
            gc.set_threshold(10_000)  # short pauses: one collection of many requests' garbage would stall an answer
            # The client's address decides whether the proxy header is trusted, so no header may change that address.
            config = uvicorn.Config(app, proxy_headers=False, server_header=False, log_level="warning", ws="none")
            uvicorn.Server(config).run([listener])


def create_app(context: Context, access: Access) -> FastAPI:
    settings, agents = server_settings(context).server, None
    with suppress(ImportError):  # the extra is not installed, or another package has brought an older SDK
        from riverhead.mcp.server import build_server, http_routes

        agents = build_server(context, may_triage=settings.mcp_triage)
    timer = Timer(context, settings.check_seconds)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.workers = anyio.CapacityLimiter(_MAX_CONCURRENT_UPLOADS)
        timer.start()
        async with agents.session_manager.run() if agents else nullcontext():
            yield
        await anyio.to_thread.run_sync(timer.stop)

    app = FastAPI(lifespan=lifespan, openapi_url=None, redirect_slashes=False)
    app.state.context, app.state.access, app.state.timer = context, access, timer
    for router in (
        openapi.router,
        pages.router,
        forms.router,
        incident_form.router,
        triage_form.router,
        switch_form.router,
    ):
        app.include_router(router)
    if access.has_oidc:
        try:
            from riverhead.web.oidc import oidc_router
        except ImportError:
            raise MissingExtraError("Sign-in with OIDC", "oidc") from None
        app.include_router(oidc_router(context, server_settings(context)))
    if agents:
        app.router.routes += http_routes(agents)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    document = cache(openapi.openapi_document)

    @app.get(f"{openapi.PREFIX}/openapi.json")
    def openapi_json() -> Response:
        return JSONResponse(document() | {"servers": [{"url": access.root or "/"}]})

    @app.get("/healthz")
    def health() -> Response:
        server_settings(context)
        scope_names(context)
        return JSONResponse({"status": "ok"})

    for kind in (HTTPException, RequestValidationError, RiverheadError, Exception):
        app.add_exception_handler(kind, error_response)
    limits = {"uploads": int(settings.max_upload_megabytes * 1024**2), "incidents/import": MAX_BYTES}
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.add_middleware(Guard, access=access, limits={f"{openapi.PREFIX}/{path}": n for path, n in limits.items()})
    return app
