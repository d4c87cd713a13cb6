"""Answer a form: ask first, or redirect and say once what happened. The notice is in a cookie, and not in the URL."""

import base64
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from riverhead.domain.formats import truncate
from riverhead.domain.text import storable
from riverhead.web.links import Links, local_url
from riverhead.web.render import render
from riverhead.web.request import RequestContext

NOTICE_COOKIE = "riverhead_notice"
_MAX_COOKIE_BYTES, _MAX_LINE_LENGTH, _NOTICE_SECONDS = 2_800, 240, 60  # a browser keeps 4,096 bytes, after encoding


class Notice(msgspec.Struct, array_like=True):
    done: list[str] = []
    not_done: list[str] = []
    resolved: list[int] = []  # the incidents that it offers to reopen
    left_out: int = 0


def redirect(url: str, notice: Notice | None = None) -> Response:
    response = RedirectResponse(local_url(url), HTTPStatus.SEE_OTHER)
    if notice:
        value = base64.urlsafe_b64encode(_packed(notice)).decode().rstrip("=")
        response.set_cookie(NOTICE_COOKIE, value, _NOTICE_SECONDS, httponly=True, samesite="lax")
    return response


def _packed(notice: Notice) -> bytes:
    done, not_done = (
        [truncate(storable(line), _MAX_LINE_LENGTH, "…") for line in lines] for lines in (notice.done, notice.not_done)
    )
    short = Notice(done, not_done, notice.resolved)
    while len(packed := msgspec.msgpack.encode(short)) > _MAX_COOKIE_BYTES:
        (max(done, not_done, key=len) or short.resolved).pop()
        short.left_out += 1
    return packed


def notice_of(request: Request) -> Notice | None:
    try:
        return msgspec.msgpack.decode(base64.urlsafe_b64decode(request.cookies[NOTICE_COOKIE] + "=="), type=Notice)
    except (KeyError, ValueError, msgspec.DecodeError):
        return None


def ask_first(
    request: RequestContext, path: str, question: str, lines: Sequence[str], button: str, form: Mapping[str, Any]
) -> Response:
    """Show a page that sends a form to this path, marked as `sure`."""
    values = ((name, value if isinstance(value, list) else [value]) for name, value in form.items())
    fields = [(name, each) for name, several in values for each in several if each]
    to, back = Links.of(request.http), local_url(form["back"])
    page = {"title": question, "lines": lines, "button": button, "fields": fields, "back": back, "path": path}
    return HTMLResponse(render("confirm.html", to=to, person=request.person, **page))
