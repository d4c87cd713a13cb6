"""Turn an error into an error page, or under /api into a JSON body of one fixed shape."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import msgspec
from fastapi.exceptions import RequestValidationError
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from riverhead.domain.errors import NotFoundError, RiverheadError, StoreError
from riverhead.domain.text import storable
from riverhead.eql.errors import QueryError
from riverhead.web.links import Links, local_url, with_query
from riverhead.web.render import render


class Problem(Struct, frozen=True):
    status: int
    message: str
    position: int | None = None  # where the error is in an EQL query


class ErrorBody(Struct, frozen=True):
    error: Problem


def error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, StoreError):
        request.app.state.context.warn(str(error))
    problem, path = _problem(error), request.scope["path"]
    headers = dict(getattr(error, "headers", None) or {})
    if path.startswith(("/api/", "/healthz", "/mcp")):
        headers |= {"WWW-Authenticate": "Bearer"} if problem.status == HTTPStatus.UNAUTHORIZED else {}
        return Response(msgspec.json.encode(ErrorBody(problem)), problem.status, headers, "application/json")
    if problem.status == HTTPStatus.UNAUTHORIZED:
        is_form = request.method != "GET"
        wanted = urlsplit(request.headers.get("referer", "/")) if is_form else request.url
        query = {"back": f"{wanted.path}?{wanted.query}".rstrip("?"), "unsaved": "true" if is_form else None}
        return RedirectResponse(with_query("/sign-in", query), HTTPStatus.SEE_OTHER)
    title, person = HTTPStatus(problem.status).phrase, getattr(request.state, "person", None)
    message = error.message if isinstance(error, NotFoundError) else problem.message
    referer = urlsplit(request.headers.get("referer", "/"))
    back = local_url(f"{referer.path}?{referer.query}")
    page = render(
        "error.html",
        to=Links(root=request.app.state.access.root),
        title=title,
        message=message,
        person=person,
        method=request.method,
        back=back,
    )
    return HTMLResponse(page, problem.status, headers)


def _problem(error: Exception) -> Problem:
    match error:
        case HTTPException():
            return Problem(error.status_code, error.detail)
        case RequestValidationError():
            causes = map(_describe_invalid, error.errors())
            return Problem(HTTPStatus.BAD_REQUEST.value, storable("; ".join(causes))[:1_000])
        case QueryError():
            return Problem(HTTPStatus.BAD_REQUEST.value, error.message, error.position)
        case NotFoundError():
            return Problem(HTTPStatus.NOT_FOUND.value, str(error))
        case StoreError():  # the message would reveal the store's address
            message = "the server cannot use its store or its settings at the moment; see the server's log"
            return Problem(HTTPStatus.SERVICE_UNAVAILABLE.value, message)
        case RiverheadError():
            return Problem(HTTPStatus.BAD_REQUEST.value, storable(str(error)))
    return Problem(HTTPStatus.INTERNAL_SERVER_ERROR.value, "internal server error; see the server's log")


def _describe_invalid(failure: Mapping[str, Any]) -> str:
    if failure["type"] == "json_invalid" or tuple(failure["loc"]) == ("body",):
        return "the body must be a JSON object, sent with Content-Type: application/json"
    return f"{'.'.join(map(str, failure['loc'][1:]))}: {failure['msg']}"
