"""Call the API of the server at `RIVERHEAD_URL`."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, TypeVar

import msgspec

from riverhead.domain.errors import RiverheadError, ServerError
from riverhead.domain.pages import MAX_PAGE_SIZE
from riverhead.eql.errors import QueryError
from riverhead.runtime.context import Context

T = TypeVar("T")

_MAX_BYTES = 1024**3
_REQUEST_SPECIFIC_STATUSES = (400, 413, 500)  # these fail one request, and another may succeed


def call_server(
    context: Context,
    path: str,
    shape: type[T],
    query: Mapping[str, Any] | None = None,
    *,
    seconds: float = 150,
    **body: Any,
) -> T:
    """Make one request and decode its response. With `body`, which holds httpx's arguments, it is a POST."""
    from riverhead.runtime import http  # loads the HTTP client

    base, token = context.server_url or "", context.environ.get("RIVERHEAD_TOKEN", "").strip()
    if not base.lower().startswith(("http://", "https://")):
        raise RiverheadError("RIVERHEAD_URL must begin with http:// or https://")
    given = dict(zip(("project", "env"), context.names(), strict=True)) | dict(query or {})
    given["agent"] = context.environ.get("RIVERHEAD_AGENT")
    method, url = "POST" if body else "GET", f"{base.rstrip('/')}/api/v1/{path}"
    params, bearer = {name: value for name, value in given.items() if value is not None}, token and f"Bearer {token}"
    try:
        response = http.request(method, url, seconds, bearer, params=params, max_bytes=_MAX_BYTES, **body)
    except http.RequestError as error:
        raise ServerError(f"cannot reach the server at RIVERHEAD_URL ({error.cause})") from None
    try:
        if not response.is_success:
            raise _error_from_response(response.status, json.loads(response.body)["error"], given)
        for warning in json.loads(response.headers.get("X-Riverhead-Warnings", "[]")):
            context.warn(warning)
        return msgspec.json.decode(response.body, type=shape)
    except (ValueError, LookupError, TypeError, msgspec.DecodeError):
        status = response.status
        hint = ". A proxy may have refused the request as too large; raise the proxy's limit" if status == 413 else ""
        message = f"the response from RIVERHEAD_URL (status {status}) did not come from a Riverhead server{hint}"
        raise ServerError(message, lasting=status in _REQUEST_SPECIFIC_STATUSES) from None


def fetch_all_pages(
    context: Context, path: str, shape: Any, query: dict[str, Any], limit: int | None = None
) -> list[Any]:
    items: list[Any] = []
    while True:
        size = MAX_PAGE_SIZE if limit is None else min(MAX_PAGE_SIZE, limit - len(items))
        page = call_server(context, path, shape, query | {"offset": len(items), "limit": size})
        items += page.items
        if not page.items or len(items) in (limit, page.total):
            return items


def _error_from_response(status: int, error: Mapping[str, Any], query: Mapping[str, Any]) -> RiverheadError:
    if error.get("position") is not None:
        return QueryError(error["message"], query["q"], error["position"])
    if error["message"] == HTTPStatus.NOT_FOUND.phrase:  # the web framework's response to an unknown route
        return ServerError("the server has no such endpoint; upgrade the server, or check the path in RIVERHEAD_URL")
    hint = "; set RIVERHEAD_TOKEN to a valid token" if status == 401 else ""
    return ServerError(f"{error['message']}{hint}", lasting=status in _REQUEST_SPECIFIC_STATUSES)
